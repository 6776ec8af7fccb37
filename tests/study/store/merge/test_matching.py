import shutil

import pytest

from study.errors import StudyError
from study.folder import Study
from study.records import Response, derived_id
from study.store.backups import back_up, restore
from study.store.erasure import delete, delete_by_code
from study.store.imports.history import undo_import
from study.store.merge import Deletions, MergeQuestionError, Namesakes, merge
from study.tables.export import export, layout
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import OverlapError
from tests.inputs.tables_of_answers import (
    bring,
    bring_as_version_1,
    copy_of,
    files_holding,
    held,
    id_of,
)

BOTH_WAYS_OF_IMPORTING = pytest.mark.parametrize("add", [bring, bring_as_version_1])


@pytest.fixture
def copy(study):
    return copy_of(study, "copy")


@pytest.fixture
def separate(tmp_path):
    return Study.create(tmp_path / "separate")


def questions(study, *others):
    before = held(study)
    with pytest.raises(MergeQuestionError) as stopped:
        merge(study, others)
    assert held(study) == before
    return stopped.value.questions


def settle(*studies):
    """Merge each into each, twice, with no question. Gives what they all then hold."""
    for study in studies * 2:
        merge(study, studies)
    (same,) = {held(study) for study in studies}
    return same


def load(study, exported):
    return import_table("ratings", exported / layout.table_file("ratings"), study.folder)


@BOTH_WAYS_OF_IMPORTING
def test_two_studies_p1_are_two_people_and_one_studys_deletion_spares_the_other(
    study, separate, add
):
    add(study, "P1 1, P3 -1 0")
    add(separate, "P1 -2, P3 2")
    delete(separate, id_of(separate, "P3"))
    assert settle(study, separate) == "P1 -2, P1 1, P3 -1 0"
    assert id_of(study, "P1") == derived_id("participant", "p1")
    bring(study, "P1 2", append=True)
    assert settle(study, separate) == "P1 -2, P1 1 2, P3 -1 0"


@BOTH_WAYS_OF_IMPORTING
def test_a_later_deletion_finds_the_person_under_their_id_here(study, separate, add):
    add(study, "P1 1")
    add(separate, "P1 -2")
    merge(study, [separate])
    delete(separate, id_of(separate, "P1"))
    assert questions(study, separate).deletions == ["P1: 1 answer here"]
    merge(study, [separate], deletions=Deletions.APPLY)
    assert held(study) == "P1 1"


def test_another_studys_name_is_free_for_this_studys_own_person(study, separate):
    bring(separate, "P1 -2")
    merge(study, [separate])
    imported = bring(study, "P1 1")
    assert imported.participants == 1
    assert "came from another study" in str(imported)


@BOTH_WAYS_OF_IMPORTING
@pytest.mark.parametrize(
    ("reading", "people"), [(Namesakes.SAME, 1), (Namesakes.DIFFERENT, 2)], ids=["one", "two"]
)
def test_copies_that_each_imported_a_p1_ask_once(study, copy, add, reading, people):
    add(study, "P1 1")
    add(copy, "P1 -2 0")
    third = copy_of(copy, "third")
    assert questions(study, copy).namesakes == ["P1: 1 answer here, 2 there"]
    merge(study, [copy], namesakes=reading)
    for each, other in ((study, third), (copy, study), (third, copy), (study, copy)):
        merge(each, [other])
        assert held(each).count("P1") == people
        assert sorted(held(each).replace(",", "").replace("P1", "").split()) == ["-2", "0", "1"]


def test_deleting_one_of_two_namesakes_leaves_the_other(study, copy):
    bring(study, "P1 1")
    bring(copy, "P1 -2 0")
    merge(study, [copy], namesakes=Namesakes.DIFFERENT)
    with pytest.raises(StudyError, match="names 2 of the study's participants"):
        bring(study, "P1 2")
    delete(copy, id_of(copy, "P1"))
    merge(study, [copy], deletions=Deletions.APPLY)
    assert settle(study, copy) == "P1 1"


@BOTH_WAYS_OF_IMPORTING
def test_a_file_that_each_copy_imported_counts_once_however_far_it_had_grown(study, copy, add):
    third = copy_of(study, "third")
    add(study, "P1 1 1")
    add(copy, "P1 1 1, P2 0")
    add(third, "P1 1 1")
    add(third, "P1 1 1, P2 0 2")
    assert settle(study, copy, third) == "P1 1 1, P2 0 2"


def test_undoing_a_file_that_each_copy_imported_undoes_both(study, copy):
    bring(study, "P1 1", "here.csv")
    bring(copy, "P1 1", "there.csv")
    merge(study, [copy])
    undo_import(study, 1)
    assert settle(study, copy) == ""


def test_one_file_in_two_separate_studies_is_a_question(study, separate):
    for each in (study, separate):
        bring(each, "P1 1 2")
    assert "the same in both" in questions(study, separate).namesakes[0]
    merge(study, [separate], namesakes=Namesakes.SAME)
    assert settle(study, separate) == "P1 1 2"


def test_each_copys_own_correction_is_a_question_but_named_sessions_are_not(study):
    bring(study, "participant,session,value\nP1,1,0\n")
    copy = copy_of(study, "copy")
    bring(study, "participant,session,value\nP1,2,1\n")
    bring(copy, "participant,session,value\nP1,3,1\n")
    assert settle(study, copy) == "P1 0 1 1"
    bring(study, "participant,session,value\nP1,1,2\n", replace=True)
    bring(copy, "participant,session,value\nP1,1,-2\n", replace=True)
    assert len(questions(study, copy).imported_twice) == 1


@BOTH_WAYS_OF_IMPORTING
def test_an_older_copy_or_export_never_brings_replaced_rows_back(study, add, tmp_path):
    add(study, "P1 1 2, P2 0")
    older, oldest = copy_of(study, "older"), copy_of(study, "oldest")
    export(study, tmp_path / "out")
    bring(study, "P1 1 -1, P2 0", replace=True)
    assert load(study, tmp_path / "out").added == 0
    merge(study, [oldest])
    merge(older, [study])
    merge(oldest, [older])
    assert held(study) == held(oldest) == "P1 1 -1, P2 0"


def test_emptying_a_copy_erases_nothing_unasked_but_a_withdrawal_travels(study, add_visit):
    visits = [add_visit(study) for _ in range(3)]
    copy = copy_of(study, "copy")
    delete_by_code(copy, visits[0].code)
    for visit in visits[1:]:
        delete(copy, visit.id)
    assert len(questions(study, copy).deletions) == 2
    merged = merge(study, [copy], deletions=Deletions.KEEP)
    assert (merged.deleted, merged.kept, held(study)) == (1, 2, "? 1, ? 1")
    assert files_holding(study, visits[0].id.encode()) == []
    assert merge(study, [copy], deletions=Deletions.APPLY).deleted == 2
    assert files_holding(study, visits[1].id.encode()) == []


def test_one_sources_deletion_does_not_keep_anothers_answers_out_unasked(study, copy, add_visit):
    visit = add_visit(copy)
    emptied = copy_of(copy, "emptied")
    delete(emptied, visit.id)
    assert len(questions(study, emptied, copy).deletions) == 1


def test_a_deletion_of_somebody_who_is_only_in_a_backup_is_asked_about(study, separate, add_visit):
    empty = back_up(study)
    visit = add_visit(study)
    merge(separate, [study])
    delete(separate, visit.id)
    restore(study, empty)
    assert "only in a backup" in questions(study, separate).deletions[0]
    merge(study, [separate], deletions=Deletions.APPLY)
    assert files_holding(study, visit.id.encode()) == []


def test_an_export_keeps_its_people_apart_from_namesakes_and_a_merge_knows_them(
    study, separate, tmp_path
):
    bring(study, "P1 1")
    bring(separate, "P1 -2")
    export(separate, tmp_path / "out")
    load(study, tmp_path / "out")
    merge(study, [separate])
    assert held(study) == "P1 -2, P1 1"


def test_the_export_of_a_copy_that_imported_the_same_file_is_not_counted_twice(
    study, copy, tmp_path
):
    for each in (study, copy):
        bring(each, "P1 1")
    export(copy, tmp_path / "out")
    with pytest.raises(OverlapError):
        load(study, tmp_path / "out")


def test_an_export_that_names_no_study_finds_its_people_by_their_rows(study, separate, tmp_path):
    for each, value in ((study, 1), (separate, 5)):
        bring_as_version_1(each, "P1")
        with each.open_store() as store:
            visit = id_of(each, "P1")
            store.add(Response(id=f"{visit}-q1", visit=visit, item="Q1", value=value))
    merge(study, [separate])
    export(separate, tmp_path / "out")
    moved = shutil.copy(tmp_path / "out" / layout.table_file("questionnaire"), tmp_path)
    assert import_table("questionnaire", moved, study.folder).already_there == 1
