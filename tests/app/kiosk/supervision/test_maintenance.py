from app.kiosk.supervision.maintenance import Maintenance
from study.store.backups import list_backups


def busy_upkeep(study):
    upkeep_lock = Maintenance(study, "hall", study.settings().kiosk)
    upkeep_lock.note(busy=True)
    return upkeep_lock


def test_a_mistake_saved_in_the_settings_stops_no_backup(study):
    upkeep_lock = busy_upkeep(study)
    study.settings_file.write_text("[kiosk")
    upkeep_lock.close()
    assert len(list_backups(study)) == 1


def test_a_folder_that_was_moved_away_is_reported_and_not_made_again(study, capsys):
    upkeep_lock = busy_upkeep(study)
    study.folder.rename(study.folder.with_name("moved"))
    upkeep_lock.close()
    assert "missing" in capsys.readouterr().err
    assert not study.folder.exists()
