"""Tables of questionnaire answers, from the file to checked answers."""

import pytest

from study.design.questionnaire import Questionnaire
from study.errors import StudyError
from study.tables.importing.checking import check, read
from study.tables.reading.options import TableOptions

AGREE = ["Disagree", "Neither", "Agree"]
ITEMS = [
    {"id": "Q1", "domain": "trust", "text": "Robots keep their word.", "options": AGREE},
    {"id": "Q2", "domain": "trust", "text": "I would lend a robot my keys.", "options": AGREE},
]


def qualtrics(names, questions, *rows):
    ids = ",".join(['"{""ImportId"":""x""}"'] * len(names.split(",")))
    return "\n".join([names, questions, ids, *rows])


@pytest.fixture
def answers(tmp_path):
    def answers(text, *columns, items=ITEMS, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        table = read("questionnaire", tmp_path / "t.csv", TableOptions(**options))
        rows = check("questionnaire", table, {}, Questionnaire(items=items), 30).rows
        return rows[list(columns or ("item", "value"))].astype(object).fillna("").values.tolist()

    return answers


def test_another_surveys_first_question_is_not_scored_as_ours(answers):
    text = qualtrics("ResponseId,Q1,Q2", "Response ID,How tall are you?,Any pets?", "R_1,2,3")
    offered = "add --column Q1=Q1 --column Q2=Q2; to leave them out, add --column Q1= --column Q2="
    with pytest.raises(StudyError, match=f"'Q1' asks 'How tall are you.*{offered}"):
        answers(text)
    assert answers(text, columns={"Q1": "", "Q2": "Q2"}) == [["Q2", 3]]


def test_a_questions_text_finds_its_item_under_any_name(answers):
    questions = (
        "Response ID,Do you agree? - I would lend a robot my keys.,1. Robots keep their word"
    )
    text = qualtrics("ResponseId,Q1,Q7", questions, "R_1,Agree,Disagree")
    assert answers(text) == [["Q1", 1], ["Q2", 3]]


def test_a_long_table_that_words_an_item_otherwise_is_refused(answers):
    with pytest.raises(StudyError, match="'Any pets\\?' is not this item's text"):
        answers("participant,item,question,value\na,Q1,Any pets?,2\n")


def test_the_legacy_layout_is_read_with_its_shortened_questions(answers):
    text = "V1,V7,V10,Q2,\nResponseID,Status,Finished,I would lend a robot...,\nR_1,0,0,2,\n"
    assert answers(text, "item", "value", "visit_status") == [["Q2", 2, "abandoned"]]


def test_a_workbooks_two_header_rows_are_known_in_any_language(answers):
    text = "StartDate,ResponseId,Q1\nAnfangsdatum,Antwort-ID,Robots keep their word.\n2024,R_1,3\n"
    assert answers(text) == [["Q1", 3]]


def test_seen_but_unanswered_is_missing(answers):
    assert answers(qualtrics("ResponseId,Q1,Q2", "Response ID,,", "R_1,-99,1")) == [["Q2", 1]]


@pytest.mark.parametrize(
    ("status", "left_out"),
    [
        *((real, "") for real in ("IP Address", "Imported", "Offline", "0", "4", "16")),
        *(
            (other, "excluded")
            for other in ("Survey Preview Spam", "Imported Spam", "Offline Survey Preview", "12")
        ),
    ],
)
def test_only_real_responses_count(answers, status, left_out):
    text = qualtrics("Status,ResponseId,Q1", "Response Type,Response ID,", f"{status},R_1,1")
    assert answers(text, "left_out") == [[left_out]]


def test_whoever_never_finished_is_abandoned_and_a_preview_excludes_no_real_person(answers):
    text = qualtrics(
        "Status,Finished,ResponseId,participant,Q1,Q2",
        "Response Type,Finished,Response ID,participant,,",
        "0,False,R_1,ann,1,",
        "0,True,R_2,ann,,2",
        "0,False,R_3,ben,3,",
        "1,True,R_4,ann,3,",
        "0,True,R_5,,2,",
    )
    assert answers(text, "visit_status", "left_out") == [
        ["completed", ""],
        ["completed", ""],
        ["abandoned", ""],
        ["completed", "excluded"],
        ["completed", ""],
    ]
    assert len({name for (name,) in answers(text, "participant")}) == 4


def test_labels_turn_other_words_and_codes_into_options(answers):
    labels = {"Ja": "Agree", "Nein": "1", "99": ""}
    assert answers("pid,Q1,Q2\na,Ja,99\nb,nein,\n", labels=labels) == [["Q1", 3], ["Q1", 1]]


def test_an_answer_given_twice_counts_once_and_must_not_differ(answers):
    assert answers("participant,Q1\na,2\nA,Neutral\n") == [["Q1", 2]]
    with pytest.raises(StudyError, match=r"row 3.*in a row above"):
        answers("participant,Q1\na,2\nA,3\n")
