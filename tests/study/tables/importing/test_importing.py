from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study.check import check
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.store import Store
from study.store.erasure import delete
from study.store.locks import kiosk_lock
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import Relation
from study.tables.reading.options import TableOptions

RATINGS = "participant,value,delay_s\nAda,1,0.5\nAda,1,0.5\nBo,-2,1.5\nAda,,\n"
VOTES = "left,right,outcome\na,b,left\na,b,left\nb,c,tie\nc,a,right\na,c,left\n"
QUALTRICS = (
    "Status,IPAddress,ResponseId,RecipientEmail,Q1 ,Q3,Q99\n"
    'Type,IP Address,Response ID,Email,"First\nitem",Third,Comments\n'
    + ",".join(['"{""ImportId"":""x""}"'] * 7)
    + "\n0,192.0.2.7,R_secret1,ada@example.org,Strongly Agree,2,Call me on 5550100\n"
    "1,192.0.2.7,R_secret2,bo@example.org,Neither agree nor disagree,,\n"
)


@pytest.fixture
def bring(study, tmp_path):
    def bring(kind, text, into=study.folder, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return import_table(kind, tmp_path / "t.csv", into, **options)

    return bring


def frame(study, name):
    with read_frames(study) as frames:
        return getattr(frames, name)


def test_equal_rows_are_two_answers_and_a_second_import_adds_nothing(study, bring):
    first, second = bring("ratings", RATINGS), bring("ratings", RATINGS)
    assert (first.added, first.participants) == (4, 2)
    assert (second.added, second.participants, second.already_there) == (0, 0, 4)
    ratings = frame(study, "ratings")
    assert fitted(ratings)["value"].tolist() == [1, 1, -2]
    assert ratings["timed_out"].tolist() == [False, False, True, False]
    assert not check(study).problems


def test_a_file_saved_another_way_and_sorted_adds_nothing(bring):
    bring("ratings", RATINGS)
    again = (
        "Delay (s);Rating;PARTICIPANT\n1,50;Very dissatisfied;BO\n;;ada\n0,5;1;ada\n0,5;+1;ada\n"
    )
    assert bring("ratings", again).added == 0


@pytest.mark.parametrize(
    ("kind", "text", "more"),
    [
        ("ratings", RATINGS, "Ada,1,0.5\nCy,0,2\n"),
        ("comparisons", VOTES, "a,b,left\nd,a,incomparable\n"),
        ("comparisons", "left_x,right_x,outcome\n1,2,left\n", "1,2,left\n5,3,right\n"),
    ],
)
def test_a_grown_file_adds_only_its_new_rows(study, bring, kind, text, more):
    before = bring(kind, text).added
    assert bring(kind, text + more).added == 2
    assert bring(kind, text).added == 0
    assert len(frame(study, kind)) == before + 2
    assert not check(study).problems


@settings(max_examples=8)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(-2, 2)), min_size=1, max_size=12),
    st.lists(st.integers(1, 12), max_size=2),
)
def test_importing_a_log_as_it_grows_stores_each_row_once(tmp_path_factory, rows, lengths):
    folder = tmp_path_factory.mktemp("log")
    for length in [*lengths, len(rows)]:
        lines = [f"{name},{value}\n" for name, value in rows[:length]]
        (folder / "t.csv").write_text("participant,value\n" + "".join(lines))
        import_table("ratings", folder / "t.csv", folder / "study")
    study = Study.open(folder / "study")
    stored = frame(study, "ratings").merge(frame(study, "participants"), on="participant")
    for name in Counter(name for name, _ in rows):
        assert stored[stored["label"] == name]["value"].tolist() == [
            v for n, v in rows if n == name
        ]


def test_a_bad_row_leaves_the_study_as_it_was_and_makes_no_new_one(study, bring, tmp_path):
    for into in (study.folder, tmp_path / "new"):
        with pytest.raises(StudyError, match="row 6"):
            bring("ratings", RATINGS + "Cy,7,1\n", into)
    assert frame(study, "participants").empty
    assert not (tmp_path / "new").exists()


def test_a_failure_while_writing_stores_nothing(study, bring, monkeypatch):
    monkeypatch.setattr(Store, "add_rows", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bring("ratings", RATINGS)
    assert frame(study, "clips").empty


def test_a_preview_shows_what_was_understood_and_stores_nothing(study, bring, tmp_path):
    for into in (study.folder, tmp_path / "new"):
        preview = bring("ratings", "Subject,Rating,Mood\nAda,Satisfied,fine\n", into, dry_run=True)
        shown = dict(zip(preview.columns, preview.rows[0], strict=True))
        assert (shown["row"], shown["participant"], shown["value"]) == ("2", "Ada", "1")
        assert str(preview) == (
            "Would add 1 rating and 1 participant, as import 1.\n"
            "Columns read: 'Subject' as participant, 'Rating' as value.\n"
            "These columns were not read: 'Mood'."
        )
    assert frame(study, "participants").empty
    assert not (tmp_path / "new").exists()


def test_one_persons_three_tables_join_up(study, bring):
    bring("ratings", "participant,value\n007,1\n")
    bring("questionnaire", "participant,Q1,q3\n7,5,Disagree\n")
    bring("comparisons", "participant,left,right,outcome\n7,a,b,left\n")
    with read_frames(study) as frames:
        (person,) = frames.participants["participant"]
        assert frames.questionnaire("score").loc[person, ["Q1", "Q3"]].tolist() == [5, 4]
        assert (frames.ratings["position"][0], frames.comparisons["position"][0]) == (0, 1)


def test_answers_join_a_kiosk_visit_by_its_id_but_never_double_its_ratings(study, bring, add_visit):
    visit = add_visit(study)
    assert bring("questionnaire", f"participant,item,value\n{visit.id},q2,4\n").participants == 0
    with pytest.raises(StudyError, match="came from a kiosk"):
        bring("ratings", f"participant,clip,window,value\n{visit.id},a,0,1\n")


def test_a_deleted_participant_does_not_come_back(study, bring):
    bring("ratings", RATINGS)
    delete(study, frame(study, "participants")["participant"][0])
    again = bring("ratings", RATINGS)
    assert again.added == 0
    assert "deleted from this study stay out: 3" in str(again)


def test_features_reach_the_study_exactly(study, bring):
    bring("comparisons", "left_x,right_x,outcome,count\n0.1,0.7,left,3\n1e9,-0.3,right,1\n")
    bring("comparisons", "participant,left,right,left_x,right_x,outcome\np,a,b,0.2,0.4,tie\n")
    with read_frames(study) as frames:
        assert frames.comparisons["count"].tolist() == [3, 1, 1]
        sums = frames.features(frames.comparisons)["x"]
    assert sums.tolist() == [[0.1, 0.7], [1e9, -0.3], [0.2, 0.4]]


def test_a_rating_of_a_known_clip_gets_its_windows_reward(study, bring, add_visit):
    add_visit(study, values=())
    bring("ratings", "participant,clip,window,value\np,A,0,1\np,a,2,1\np,other,0,1\n")
    rewards = frame(study, "ratings")["reward"].fillna(-1).tolist()
    assert rewards == [sum(range(30)), sum(range(60, 90)), -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,clip,window,value\np,a,1,1\n", "from 0 or from 1"),
        ("participant,clip,window,value\np,a,0,1\np,a,30,1\n", "row 3.*past the end"),
        ("participant,clip,value\np,a,1\np,a,1\n", "row 3.*needs a window column"),
        ("participant,value,excluded\np,1,yes\np,1,no\n", "row 3.*Exclude all or none"),
        ("participant,value,simulated\np,1,true\n", "holds real people's answers"),
    ],
)
def test_what_would_have_to_be_guessed_is_refused(study, bring, add_visit, text, message):
    add_visit(study, values=())
    with pytest.raises(StudyError, match=message):
        bring("ratings", text)


@pytest.mark.parametrize("column", [None, "Recipient Email"])
def test_nothing_personal_in_a_qualtrics_file_reaches_the_study(study, bring, column):
    options = TableOptions({"Q1": "Q1", "Q3": "Q3", **({"participant": column} if column else {})})
    assert bring("questionnaire", QUALTRICS, options=options).added == 3
    with read_frames(study) as frames:
        assert frames.questionnaire()["Q1"].tolist() == [5, 3]
        assert frames.participants["left_out"].fillna("").tolist() == ["", "excluded"]
    stored = b"".join(path.read_bytes() for path in study.folder.glob("answers.sqlite*")).lower()
    for secret in (b"192.0.2.7", b"r_secret", b"example.org", b"5550100"):
        assert secret not in stored


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,Q1\nb,6\n", "row 2, column 'Q1': '6' should be 1 to 5"),
        ("participant,Q1\na,2\n", "differs from this participant's answer to Q1 in the study"),
        ("participant,Q1\nb,2\nB,3\n", "row 3.*in a row above"),
        ("participant,item,value\nb,Q77,1\n", "'Q77' is not an item"),
        ("participant,age\nb,30\n", "no column is named like an item"),
    ],
)
def test_a_wrong_questionnaire_is_refused_with_its_cause(bring, text, message):
    bring("questionnaire", "participant,Q1\na,1\n")
    with pytest.raises(StudyError, match=message):
        bring("questionnaire", text, relation=Relation(append=True))


def test_options_that_are_numbers_are_read_as_people_saw_them(study, bring):
    item = '[[items]]\nid = "n"\ndomain = "d"\ntext = "How many?"\noptions = ["0", "1", "2"]\n'
    study.questionnaire_file.write_text(item)
    bring("questionnaire", "participant,How many?\na,0\nb,2\n")
    assert frame(study, "responses")["value"].tolist() == [1, 3]


def test_a_part_of_a_matrix_question_is_not_taken_for_another_item(bring):
    imported = bring("questionnaire", "participant,Q 2,Q1_1\na,1,2\n")
    assert imported.added == 1
    assert "not read: 'Q1_1'" in str(imported)


def test_only_a_small_import_is_made_while_a_kiosk_runs(study, bring, monkeypatch):
    with kiosk_lock(study):
        assert bring("ratings", RATINGS).added == 4
        monkeypatch.setattr("study.store.locks.MOST_ROWS_BESIDE_A_KIOSK", 3)
        with pytest.raises(StudyError, match="Close the kiosk first"):
            bring("comparisons", VOTES)
    assert bring("comparisons", VOTES).added == 5


def test_an_option_that_is_a_number_is_never_taken_for_a_place(study, bring):
    item = '[[items]]\nid = "n"\ndomain = "d"\ntext = "How many?"\noptions = ["0", "1", "More"]\n'
    study.questionnaire_file.write_text(item)
    with pytest.raises(StudyError, match="row 3"):
        bring("questionnaire", "participant,n\na,1\nb,2\n")


@pytest.mark.parametrize(
    "text",
    [
        "ResponseId,Q2\nResponse ID,I would feel safe\nR_1,Agree\n",
        "participant,question,answer\na,I would feel safe working right next to a robot.,4\n",
    ],
)
def test_qualtrics_two_header_rows_and_questions_in_words_are_read(study, bring, text):
    bring("questionnaire", text)
    assert frame(study, "responses")[["item", "value"]].values.tolist() == [["Q2", 4]]


def test_a_condition_given_once_holds_for_the_person(study, bring):
    bring("ratings", "participant,value,condition\na,1,\na,2,paused\n")
    assert frame(study, "participants")["condition"].tolist() == ["paused"]
