import pickle

import pytest

from study.errors import StudyError
from study.frames import read_frames
from study.records import derived_id
from study.store.backups import back_up, list_backups, restore
from study.store.erasure import delete
from study.store.imports.history import list_imports, undo_import
from study.store.imports.records import ImportPart
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import OverlapError
from tests.inputs.tables_of_answers import bring, bring_as_version_1, files_holding, held, id_of

VOTES = "left,right,outcome\na,b,left\nb,c,right\na,c,equal\n"
SURVEY = (
    "ResponseId,Q1,panel_id\nResponse ID,Q1,panel_id\n"
    '"{""ImportId"":""x""}","{""ImportId"":""x""}","{""ImportId"":""x""}"\n'
    "R_1,4,kim\nR_2,2,lee\nR_3,3,max\n"
)


def sitting(session, *values):
    return "participant,session,value\n" + "".join(f"Ada,{session},{v}\n" for v in values)


def overlaps(study, *table, **more):
    before = held(study)
    with pytest.raises(OverlapError) as stopped:
        bring(study, *table, **more)
    assert held(study) == before
    return stopped.value


def test_the_same_rows_add_nothing_and_the_import_that_has_them_is_named(study):
    bring(study, "Cy 0", "other.csv")
    bring(study, "Ada 1 2, Bo -1", "monday.csv")
    again = bring(study, "BO -1, ada 2 1", "sorted.csv")
    assert (again.added, again.number) == (0, 2)
    assert "import 2 (monday.csv)" in str(again)


def test_only_a_file_of_the_same_name_can_have_grown(study):
    bring(study, "Ada 1 2", "log.csv")
    overlaps(study, "Ada 1 2 0", "another.csv")
    assert bring(study, "Ada 1 2 0, Bo 1", "log.csv").added == 2
    assert bring(study, "Ada 1 2 0, Bo 1 1", "log.csv").added == 1
    assert bring(study, "Ada 1 2 0, Bo 1", "log.csv").added == 0
    assert held(study) == "Ada 1 2 0, Bo 1 1"
    assert [each.continues for each in list_imports(study)] == [None, 1, 1]


@pytest.mark.parametrize(
    "later",
    [
        "Ada 1",
        "Ada 1 2, Bo 0",
        "Cy 1, Ada 1 2, Bo -1",
        "participant,value,reward\nBo,-1,3\nAda,2,1\nAda,1,2\n",
        sitting("retest", 1, 2),
    ],
)
def test_other_answers_of_the_same_people_stop_with_both_readings(study, later):
    bring(study, "Ada 1 2, Bo -1")
    said = str(pickle.loads(pickle.dumps(overlaps(study, later))))
    assert all(
        part in said for part in ("import 1 (t.csv), with 3 answers", "--append", "--replace")
    )


def test_the_overlap_is_measured(study):
    bring(study, "Ada 1 2, Bo -1, Cy 0")
    said = str(overlaps(study, "Ada 1 0, Bo -1, Di 2"))
    assert "2 participants in common, and 2 of this table's 4 rows" in said
    joined = "participant,value,reward\nAda,1,3\nAda,2,1\n"
    assert "same answers with a column added" in str(overlaps(study, joined))


def test_other_people_and_other_named_sessions_are_added_though_their_answers_are_equal(study):
    bring(study, sitting(1, 1, 2), "first.csv")
    assert bring(study, sitting(2, 1, 2), "second.csv").added == 2
    assert bring(study, "Bo 1 2").added == 2
    assert [o.number for o in overlaps(study, sitting("02", 1, 0)).overlaps] == [2]
    assert len(overlaps(study, "Ada 0").overlaps) == 2


def test_append_adds_a_table_again_and_each_time_can_be_undone(study):
    bring(study, "Ada 1 2")
    assert bring(study, "Ada 1 2", append=True).added == 2
    undo_import(study, 1)
    assert held(study) == "Ada 1 2"


def test_a_replacement_removes_the_whole_import_and_its_backup_takes_it_back(study):
    bring(study, "Ada 1 2, Bo -1", "log.csv")
    bring(study, "Ada 1 2, Bo -1 0", "log.csv")
    bring(study, "Cy 0")
    with study.open_store() as store:
        store.exclude(id_of(study, "Ada"), "tired")
    assert bring(study, "Ada 1 0", replace=True).replaced == 4
    assert held(study) == "Ada 1 0, Cy 0"
    with read_frames(study) as frames:
        assert frames.participants["excluded_reason"][0] == "tired"
        assert frames.ratings["position"].tolist() == [0, 1, 0]
    restore(study)
    assert held(study) == "Ada 1 2, Bo -1 0, Cy 0"


def test_a_replacement_corrects_conditions_and_exclusions_too(study):
    header = "participant,value,condition,excluded\n"
    bring(study, header + "Ada,1,fast,yes\n")
    bring(study, header + "Ada,1,slow,no\n", replace=True)
    with study.read_store() as store:
        assert [(v.condition, v.excluded_reason) for v in store.visits()] == [("slow", None)]


def test_replace_needs_a_number_where_several_imports_overlap(study):
    bring(study, "Ada 1", "a.csv")
    bring(study, "Bo 1", "b.csv")
    assert "--replace-import N" in str(overlaps(study, "Ada 2, Bo 2", replace=True))
    with pytest.raises(StudyError, match="no import 7"):
        bring(study, "Ada 2, Bo 2", replace_import=7)
    assert list_backups(study) == []
    bring(study, "Ada 2, Bo 2", replace_import=2)
    assert held(study) == "Ada 1 2, Bo 2"


def test_a_second_table_that_names_nobody_is_a_question(study):
    bring(study, VOTES, "one.csv", "comparisons")
    shorter = VOTES.removesuffix("a,c,equal\n")
    overlaps(study, shorter, "two.csv", "comparisons")
    named = "participant," + VOTES.replace("\na", "\np,a").replace("\nb", "\nq,b")
    assert "once with names" in str(overlaps(study, named, "named.csv", "comparisons"))
    added = bring(study, shorter, "two.csv", "comparisons", append=True)
    assert (added.added, added.participants) == (2, 1)


def test_a_deleted_person_whom_no_table_named_stays_out(study):
    bring(study, VOTES, kind="comparisons")
    with study.read_store() as store:
        (visit,) = store.visits()
    # The id that version 1 gave this table's one person.
    assert visit.id == "t0c0fd2b79bcaaf761ea5"
    delete(study, visit.id)
    assert bring(study, VOTES, kind="comparisons").added == 0


def test_the_same_cells_under_another_mapping_are_not_other_people(study):
    bring(study, SURVEY, kind="questionnaire")
    by_panel = {"kind": "questionnaire", "columns": {"participant": "panel_id"}}
    assert "the same cells" in str(overlaps(study, SURVEY, **by_panel))
    bring(study, SURVEY, replace=True, **by_panel)
    assert held(study) == "kim, lee, max"


@pytest.mark.parametrize(("first", "second"), [("7", "7.0"), ("007", "7,0"), ("100000", "1e+05")])
def test_a_number_is_one_person_however_a_program_saves_it(study, first, second):
    bring(study, f"{first} 1")
    assert bring(study, f'participant,Q1\n"{second}",3\n', kind="questionnaire").participants == 0
    assert id_of(study, first) == derived_id("participant", first.lstrip("0"))


def test_an_id_that_a_spreadsheet_rounded_is_refused(study):
    with pytest.raises(StudyError, match=r"row 3.*lost digits"):
        bring(study, "1e5 1, 1.23457E+11 1")


def test_a_questionnaire_is_corrected_by_replacing_it(study):
    bring(study, "participant,Q1,Q2\nAda,1,2\n", kind="questionnaire")
    bring(study, "participant,Q1,Q2\nAda,5,2\n", kind="questionnaire", replace=True)
    assert (
        bring(study, "participant,Q2,Q3\nAda,2,4\n", kind="questionnaire", append=True).added == 1
    )
    with read_frames(study) as frames:
        assert frames.responses["value"].tolist() == [5, 2, 4]


def test_version_1s_rows_are_a_question_and_only_the_tables_people_are_replaced(study):
    bring_as_version_1(study, "Ada 1 2, Bo -1")
    assert overlaps(study, "Ada 1 2").overlaps[0].number == 0
    bring(study, "Ada 1 0", replace=True)
    assert held(study) == "Ada 1 0, Bo -1"
    undo_import(study, 0)
    assert held(study) == "Ada 1 0"


def test_undoing_removes_the_people_and_items_that_only_it_brought(study):
    bring(study, "Ada 1")
    bring(study, "participant,left,right,outcome\nAda,a,b,left\nBo,a,b,tie\n", kind="comparisons")
    assert undo_import(study, 2).participants == 1
    with read_frames(study) as frames:
        assert (len(frames.comparisons), frames.clips["name"].tolist()) == (0, ["unknown"])
    with pytest.raises(StudyError, match="holds no import 2"):
        undo_import(study, 2)
    assert bring(study, "Bo 2").number == 3
    assert held(study) == "Ada 1, Bo 2"


def test_an_older_backup_does_not_bring_an_undone_import_back(study):
    bring(study, "Ada 1", "a.csv")
    bring(study, "Bo 1", "b.csv")
    older = back_up(study)
    undo_import(study, 1)
    assert "Left out 1 answer of imports that were undone" in str(restore(study, older))
    assert held(study) == "Bo 1"


def test_the_record_keeps_nothing_of_a_deleted_person_and_still_knows_the_file(study):
    name = "zuleika-and-bo.csv"
    bring(study, "Zuleika 1 2, Bo -1", name)
    bring(study, "Zuleika 1 2, Bo -1 0", name)
    with study.read_store() as store:
        (part,) = store.records(ImportPart, visit=id_of(study, "Zuleika"))
    back_up(study)
    delete(study, part.visit)
    assert bring(study, "Bo 0 -1, Zuleika 1 2", "sorted.csv").added == 0
    assert bring(study, "Zuleika 1 2, Bo -1 0 2, Zuleika 0", name).added == 1
    traces = (b"uleika", part.visit.encode(), part.digests[:8], part.first_cells.encode())
    assert files_holding(study, *traces) == []


def test_a_preview_tells_of_an_overlap_and_changes_nothing(study, tmp_path):
    bring(study, "Ada 1")
    (tmp_path / "new.csv").write_text("participant,value\nAda,2\n")
    preview = import_table("ratings", tmp_path / "new.csv", study.folder, dry_run=True)
    assert preview.overlap.overlaps[0].number == 1
    assert preview.rows[0][:2] == ("2", "Ada")
