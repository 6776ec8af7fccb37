import pytest

from study.errors import StudyError
from study.folder import Study
from study.store.backups import back_up, back_up_if_due, list_backups, restore
from study.store.locks import kiosk_lock


def visits(study):
    with study.open_store() as store:
        return store.visits()


def test_a_destroyed_store_comes_back_from_the_latest_sound_backup(study, add_visit):
    visit = add_visit(study)
    sound = back_up(study)
    back_up(study).write_bytes(b"rot" * 999)
    study.store_file.write_bytes(b"rubble" * 999)
    restored = restore(study)
    used, replaced = restored.backup, restored.replaced
    assert (used, visits(study)) == (sound, [visit])
    assert replaced.read_bytes() == b"rubble" * 999


def test_a_missing_store_comes_back(study, add_visit):
    visit = add_visit(study)
    back_up(study)
    study.store_file.unlink()
    restore(study)
    assert visits(study) == [visit]
    with study.open_store() as store:
        assert store.scalar("PRAGMA journal_mode") == "wal"


def test_a_restore_can_be_undone(study, add_visit):
    first = add_visit(study)
    back_up(study)
    second = add_visit(study)
    replaced = restore(study).replaced
    assert visits(study) == [first]
    restore(study, replaced)
    assert visits(study) == [first, second]


def test_a_restore_with_no_backup_changes_nothing(study, add_visit):
    visit = add_visit(study)
    with pytest.raises(StudyError, match="no sound backup"):
        restore(study)
    assert visits(study) == [visit]


def test_a_restore_is_refused_while_a_kiosk_runs(study):
    back_up(study)
    with kiosk_lock(study), pytest.raises(StudyError, match="already running"):
        restore(study)


def test_only_the_newest_backups_are_kept(study):
    study.change_settings({"kiosk.backups_kept": 2})
    made = [back_up(study) for _ in range(4)]
    assert list_backups(study) == made[2:]


def test_a_backup_is_due_once_an_interval(study):
    backup = back_up_if_due(study)
    assert back_up_if_due(study) is None
    backup.rename(backup.with_name("000001-20200101T000000Z.sqlite"))
    assert back_up_if_due(study) is not None


def test_the_answers_that_a_restore_replaced_outlast_later_backups(study, add_visit):
    study.change_settings({"kiosk.backups_kept": 1})
    backup = back_up(study)
    visit = add_visit(study)
    replaced = restore(study).replaced
    assert restore(study).backup == backup
    back_up(study)
    restore(study, replaced)
    assert visits(study) == [visit]


def test_another_studys_file_is_not_restored(study, add_visit, tmp_path):
    visit = add_visit(study)
    with pytest.raises(StudyError, match=r"another study.*atrium merge"):
        restore(study, back_up(Study.create(tmp_path / "other")))
    assert visits(study) == [visit]


def test_a_backup_that_cannot_be_written_is_a_plain_error(study, monkeypatch):
    monkeypatch.setattr("pathlib.Path.mkdir", lambda *_, **__: None)
    with pytest.raises(StudyError, match="backups"):
        back_up(study)
