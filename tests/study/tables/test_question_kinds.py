"""Every kind of question, from a researcher's table into a study, out again, and back."""

import shutil
import zipfile

import pandas as pd
import pytest

from app.simulation import simulate
from study.clips.editing import relabel
from study.errors import StudyError
from study.folder import Study
from study.frames import read_frames
from study.records import DeletionReason, Response, Visit, VisitStatus
from study.store.merge import merge
from study.tables.export import export, layout
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import Relation

QUESTIONNAIRE = """
items = [
  {id = "age", kind = "number", text = "Age?", minimum = 18, maximum = 99},
  {id = "job", kind = "choice", text = "Job?", options = ["Cook", "Pilot"]},
  {id = "pets", kind = "choices", text = "Pets?", options = ["Cat", "Fish, small", "Dog"]},
  {id = "mood", kind = "slider", domain = "mood", text = "Mood?", ends = ["Low", "High"]},
  {id = "grace", kind = "ends", domain = "look", text = "It moves", ends = ["Stiffly", "Well"]},
  {id = "safe", domain = "safety", text = "Safe?", options = ["No", "Yes"]},
  {id = "note", kind = "text", text = "Anything else?"},
]
pages = [
  {id = "robot", when = "after_agent", items = ["grace"]},
  {id = "clip", when = "after_clip", items = ["safe"]},
  {id = "last", when = "end", items = ["note"]},
]
"""
TABLE = (
    "participant,age,job,pets,mood,agent,grace,clip,safe,note\n"
    'a,31,Pilot,"Dog,Fish, small",0,ppo,Well,x,Yes,"=Ask Wilhelmina, next door"\n'
    "a,31,Pilot,2;3,0,sac,2,y,No,\n"
    "b,-99,Prefer not to say,1,100,ppo,Stiffly,x,1,NA\n"
)
SAID = ["item", "asked", "agent", "answer"]


@pytest.fixture
def bring(study, tmp_path):
    study.questionnaire_file.write_text(QUESTIONNAIRE, encoding="utf-8")

    def bring(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return import_table("questionnaire", tmp_path / "t.csv", study.folder)

    return bring


def responses(study):
    with read_frames(study) as frames:
        return frames.responses


def table(folder, name):
    return pd.read_csv(folder / layout.table_file(name))


def every_byte(folder):
    with zipfile.ZipFile(folder / layout.WORKBOOK) as workbook:
        sheets = [workbook.read(name) for name in workbook.namelist()]
    return b"".join([*sheets, *(p.read_bytes() for p in folder.rglob("*") if p.is_file())])


def test_every_kind_of_question_is_imported_with_what_it_was_about(study, bring):
    bring(TABLE)
    assert sorted(responses(study)[SAID].fillna("").values.tolist()) == [
        ["age", "before", "", "31"],
        ["grace", "after_agent", "ppo", "1"],
        ["grace", "after_agent", "ppo", "5"],
        ["grace", "after_agent", "sac", "2"],
        ["job", "before", "", "Pilot"],
        ["job", "before", "", "Prefer not to say"],
        ["mood", "before", "", "0"],
        ["mood", "before", "", "100"],
        ["note", "end", "", "=Ask Wilhelmina, next door"],
        ["note", "end", "", "NA"],
        ["pets", "before", "", "Cat"],
        ["pets", "before", "", "Fish, small | Dog"],
        ["safe", "after_clip", "unknown", "No"],
        ["safe", "after_clip", "unknown", "No"],
        ["safe", "after_clip", "unknown", "Yes"],
    ]
    assert bring(TABLE).added == 0


def test_a_column_may_name_the_agent_that_it_is_about(study, bring, add_visit):
    agent = add_visit(study) and next(iter(study.all_clips().values())).agent
    bring(f"participant,grace_{agent}\na,4\n")
    assert responses(study)[SAID].values.tolist() == [["grace", "after_agent", agent, "4"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,age\na,17\n", "'17' should be a whole number from 18 to 99"),
        ("participant,mood\na,50.5\n", "whole number from 0 to 100"),
        ("participant,pets\na,Cat;Horse\n", "or an option of pets"),
        ("participant,grace\na,3\n", "grace is asked about each agent"),
        ("participant,agent,grace\na,,3\n", "is empty, but grace is about it"),
    ],
)
def test_an_answer_that_its_question_cannot_have_is_refused(bring, text, message):
    with pytest.raises(StudyError, match=message):
        bring(text)


def test_every_kind_survives_an_export_and_its_import(study, bring, tmp_path):
    bring(TABLE)
    export(study, tmp_path / "out")
    file = tmp_path / "out" / layout.table_file("questionnaire")
    import_table("questionnaire", file, tmp_path / "copy")
    pd.testing.assert_frame_equal(responses(Study.open(tmp_path / "copy")), responses(study))
    assert import_table("questionnaire", file, study.folder).added == 0


def test_a_persons_row_has_a_column_for_each_agent_and_never_averages_choices(
    study, bring, tmp_path
):
    bring(TABLE)
    export(study, tmp_path / "out")
    people = pd.read_excel(tmp_path / "out" / layout.WORKBOOK).set_index("label")
    shown = ["age", "job", "pets", "grace_ppo", "grace_sac", "mean_look_sac", "safe_x"]
    assert people.loc["a", shown].tolist() == [31, "Pilot", "Fish, small | Dog", 5, 2, 2, 2]
    assert set(table(tmp_path / "out", "scores")["domain"]) == {"mood", "look", "safety"}


def test_no_byte_of_free_text_is_published(study, bring, tmp_path):
    bring(TABLE)
    export(study, tmp_path / "full")
    export(study, tmp_path / "public", publication=True)
    assert b"Wilhelmina" in every_byte(tmp_path / "full")
    assert b"Wilhelmina" not in every_byte(tmp_path / "public")


@pytest.mark.parametrize(("last", "alone"), [("30,Cook", None), ("30,Pilot", "2 participants")])
def test_a_publication_warns_of_background_answers_that_single_someone_out(
    study, bring, tmp_path, last, alone
):
    bring(f"participant,mood,age,job\na,1,40,Pilot\nb,2,40,Pilot\nc,3,30,Cook\nd,4,{last}\n")
    warnings = export(study, tmp_path / "out", publication=True).warnings
    expected = f"{alone} can be singled out by their answers to 'age', 'job' together"
    assert [expected in warning for warning in warnings] == [True] * bool(alone)


@pytest.fixture(scope="module")
def museum(tmp_path_factory):
    """A misleading study, of whose visits the first was never debriefed and the last withdrew."""
    study = Study.create(tmp_path_factory.mktemp("museum") / "study", "compare")
    list(simulate(study, 4))
    with study.open_store() as store:
        first, *others, last = store.visits()
        for visit in (first, *others):
            store.update(Visit, visit.id, debriefed=visit != first)
        store.delete_visit(last.id, DeletionReason.WITHDRAWN)
    return study, first, last


def test_whoever_was_misled_and_never_debriefed_is_not_published(museum, tmp_path):
    study, first, _ = museum
    export(study, tmp_path / "full")
    said = str(export(study, tmp_path / "public", publication=True))
    assert "never debriefed: 1 visit" in said
    for name in ("participants", "ratings", "comparisons", "questionnaire", "scores"):
        full = table(tmp_path / "full", name)
        kept = full[full["participant"] != first.id]
        if name == "questionnaire":
            kept = kept[kept["question_kind"] != "text"]
        assert len(table(tmp_path / "public", name)) == len(kept) < len(full)
    assert len(pd.read_excel(tmp_path / "public" / layout.WORKBOOK)) == 2


def test_withdrawals_are_counted_by_condition(museum, tmp_path):
    study, _, last = museum
    export(study, tmp_path, publication=True)
    counts = table(tmp_path, "withdrawals")[["condition", "withdrawn"]]
    assert counts.values.tolist() == [[last.condition, 1]]


@pytest.mark.usefixtures("either_string_storage")
def test_a_whole_experiment_comes_back_from_its_export(museum, tmp_path):
    study, *_ = museum
    export(study, tmp_path / "out")
    for kind in ("questionnaire", "ratings", "comparisons"):
        import_table(kind, tmp_path / "out" / layout.table_file(kind), tmp_path / "copy")
    with read_frames(study) as theirs, read_frames(Study.open(tmp_path / "copy")) as ours:
        for name in ("participants", "ratings", "comparisons", "responses"):
            pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))


def test_a_table_moved_out_of_its_export_leaves_the_same_people_out(museum, tmp_path):
    study, first, _ = museum
    export(study, tmp_path / "out")
    moved = (tmp_path / "out" / layout.table_file("ratings")).rename(tmp_path / "t.csv")
    import_table("ratings", moved, tmp_path / "copy")
    with read_frames(Study.open(tmp_path / "copy")) as frames:
        assert frames.participants.set_index("participant")["left_out"][first.id] == "not_debriefed"


def reasons(folder):
    with read_frames(Study.open(folder)) as frames:
        return frames.participants.set_index("participant")["left_out"].fillna("").to_dict()


def test_an_exports_ratings_alone_leave_out_whoever_failed_a_check(museum, tmp_path):
    study = Study(shutil.copytree(museum[0].folder, tmp_path / "study"))
    with study.open_store() as store:
        careless = store.visits()[1].id
        (answer,) = store.keys(Response, visit=careless, item="attention")
        store.update(Response, answer, value=5)
    export(study, tmp_path / "out")
    for kind in ("ratings", "comparisons", "questionnaire"):
        import_table(kind, tmp_path / "out" / layout.table_file(kind), tmp_path / "copy")
        assert reasons(tmp_path / "copy")[careless] == "failed_attention"
    ours, theirs = (
        responses(each).set_index("id").sort_index()
        for each in (Study.open(tmp_path / "copy"), study)
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_later_export_brings_the_debriefing_of_a_visit_that_was_under_way(museum, tmp_path):
    study, first = Study(shutil.copytree(museum[0].folder, tmp_path / "study")), museum[1]
    for status, reason in ((VisitStatus.IN_PROGRESS, "not_debriefed"), (VisitStatus.COMPLETED, "")):
        with study.open_store() as store:
            store.update_visit(first.id, status=status, debriefed=not reason)
        export(study, tmp_path / "out")
        import_table("ratings", tmp_path / "out" / layout.table_file("ratings"), tmp_path / "copy")
        assert reasons(tmp_path / "copy")[first.id] == reason


def test_answers_about_agents_follow_their_clips_when_the_labels_are_swapped(museum, tmp_path):
    study = Study(shutil.copytree(museum[0].folder, tmp_path / "study"))
    kiosk = Study(shutil.copytree(study.folder, tmp_path / "kiosk"))
    list(simulate(kiosk, 1, seed=1))
    swap = {"careful": "hasty", "hasty": "careful"}
    for old, new in swap.items():
        relabel(study, f"*{old}*", agent=new)
    merge(study, [kiosk])
    expected = responses(kiosk).set_index("id")["agent"].dropna().map(swap).to_dict()
    export(study, tmp_path / "out")
    file = tmp_path / "out" / layout.table_file("questionnaire")
    assert import_table("questionnaire", file, study.folder).added == 0
    import_table("questionnaire", file, tmp_path / "copy")
    for each in (study, Study.open(tmp_path / "copy")):
        assert responses(each).set_index("id")["agent"].dropna().to_dict() == expected != {}
        assert responses(each)["clip"].isna().all()


def test_imported_answers_about_an_agent_follow_when_all_its_clips_are_relabelled(study, bring):
    bring("participant,agent,grace\na,careful,2\na,hasty,3\n")
    relabel(study, "*careful*", agent="gentle")
    relabel(study, "nut*hasty*", agent="quick")
    assert responses(study)["agent"].tolist() == ["gentle", "hasty"]


def test_a_study_marked_as_misleading_afterwards_leaves_the_same_people_out_of_its_copy(
    study, add_visit, tmp_path
):
    study.change_settings({"debriefing.text": "We made that up."})
    visit = add_visit(study, debriefed=False)
    study.change_settings({"debriefing.misleading": True})
    export(study, tmp_path / "out")
    import_table("ratings", tmp_path / "out" / layout.table_file("ratings"), tmp_path / "copy")
    assert reasons(tmp_path / "copy") == {visit.id: "not_debriefed"}


def test_a_table_does_not_double_an_answer_about_a_relabelled_agent(study, bring):
    bring("participant,agent,grace\na,careful,2\n")
    relabel(study, "*careful*", agent="gentle")
    (file := study.folder.parent / "again.csv").write_text("participant,agent,grace\na,gentle,2\n")
    import_table("questionnaire", file, study.folder, relation=Relation(append=True))
    assert len(responses(study)) == 1
