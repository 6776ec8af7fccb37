import shutil

import pytest

from study.errors import StudyError
from study.folder import Study
from study.store.backups import back_up, list_backups, restore
from study.store.erasure import delete, delete_by_code, scrub
from study.store.merge import merge


def files_holding(study, *texts):
    files = [p for p in study.folder.rglob("*") if p.is_file() and p.suffix != ".mp4"]
    return [p.name for p in files if any(text.encode() in p.read_bytes() for text in texts)]


def test_no_byte_of_a_deleted_visit_stays_in_the_store_its_log_or_the_backups(study, add_visit):
    with study.open_store() as kiosk:
        visits = [add_visit(study, values=(1, -1) * 10) for _ in range(12)]
        back_up(study)
        back_up(study)
        gone = visits.pop(5)
        assert len(files_holding(study, gone.id)) >= 3
        delete_by_code(study, gone.code.lower().replace("-", " "))
        assert files_holding(study, gone.id, gone.code) == []
        assert kiosk.visits() == visits
    assert len(list_backups(study)) == 2


def test_an_erasure_cut_short_is_finished_later(study, add_visit):
    gone = add_visit(study)
    back_up(study)
    with study.open_store() as store:
        store.delete_visit(gone.id)
    assert files_holding(study, gone.id)
    scrub(study)
    assert files_holding(study, gone.id) == []


def test_a_damaged_backup_does_not_keep_deleted_answers(study, add_visit):
    gone = add_visit(study)
    backup = back_up(study)
    backup.write_bytes(bytes(100) + backup.read_bytes()[100:])
    delete(study, gone.id)
    assert files_holding(study, gone.id) == []


def test_neither_a_merge_a_restore_nor_an_import_brings_a_visit_back(study, add_visit, tmp_path):
    gone = add_visit(study)
    back_up(study)
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"))
    delete(study, gone.id)
    assert merge(study, [copy]).participants == 0
    restore(study, list_backups(copy)[0])
    with study.open_store() as store:
        assert store.add(gone) == 0
    assert files_holding(study, gone.id) == []


def test_a_deletion_at_one_kiosk_reaches_the_merged_study(study, add_visit, tmp_path):
    kiosk = Study.create(tmp_path / "kiosk")
    gone = add_visit(kiosk)
    merge(study, [kiosk])
    delete_by_code(kiosk, gone.code)
    assert merge(study, [kiosk]).deleted == 1
    assert files_holding(study, gone.id) == []


def test_an_unknown_code_deletes_nothing(study, add_visit):
    visit = add_visit(study)
    with pytest.raises(StudyError, match="no visit has the code"):
        delete_by_code(study, "%")
    assert files_holding(study, visit.id)


def test_a_visit_that_only_a_backup_holds_can_be_deleted(study, add_visit):
    back_up(study)
    gone = add_visit(study)
    restore(study)
    delete_by_code(study, gone.code)
    assert files_holding(study, gone.id, gone.code) == []


def test_a_deletion_outlives_the_store_that_recorded_it(study, add_visit, tmp_path):
    gone = add_visit(study)
    outside = shutil.copy(back_up(study), tmp_path / "outside.sqlite")
    delete(study, gone.id)
    study.store_file.write_bytes(b"rubble" * 999)
    replaced = restore(study, outside).replaced
    assert files_holding(study, gone.id) == []
    assert replaced.exists()


def test_a_deletion_that_comes_with_a_restore_reaches_the_backups(study, add_visit, tmp_path):
    gone = add_visit(study)
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"))
    delete(copy, gone.id)
    restore(study, back_up(copy))
    assert files_holding(study, gone.id) == []
