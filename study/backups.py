"""Consistent copies of the answers, in the study's `backups/`."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from study.erasure import scrub
from study.errors import StudyError
from study.folder import Study
from study.occupancy import occupy, upkeep
from study.store import DamageError, Store

_TIME = "%Y%m%dT%H%M%SZ"
# The serial number orders backups even if the clock is set back.
_NAME = "[0-9]" * 6 + "-" + "[0-9]" * 8 + "T" + "[0-9]" * 6 + "Z.sqlite"


def list_backups(study: Study) -> list[Path]:
    """Oldest first."""
    return sorted(study.backups_folder.glob(_NAME))


def back_up(study: Study) -> Path:
    """Copy the answers as they are at one moment, and remove the oldest copies beyond the limit."""
    kept = study.settings().kiosk.backups_kept
    with upkeep(study):
        backup = _copy(study)
        for old in list_backups(study)[:-kept]:
            old.unlink()
    return backup


def back_up_if_due(study: Study) -> Path | None:
    if backups := list_backups(study):
        made = datetime.strptime(backups[-1].stem.split("-")[1], _TIME).replace(tzinfo=UTC)
        age_s = abs((datetime.now(UTC) - made).total_seconds())
        if age_s < 60 * study.settings().kiosk.backup_minutes:
            return None
    return back_up(study)


def restore(study: Study, backup: Path | None = None) -> tuple[Path, Path | None]:
    """Bring back a backup, by default the latest sound one.

    Returns it, and where the answers that it replaced are now kept, if there were any.
    """
    with occupy(study):
        is_sound = _is_sound(study.store_file)
        if is_sound:
            scrub(study)
        with upkeep(study):
            candidates = [backup] if backup else reversed(list_backups(study))
            chosen = next(filter(_is_sound, candidates), None)
            if chosen is None:
                raise StudyError(f"{backup or study.backups_folder}: no sound backup there.")
            replaced = _copy(study) if is_sound else _set_damaged_aside(study)
            with Store(chosen) as source, study.open_store() as store:
                deletions = store.deletions()
                source.copy_into(store.connection)
                # A backup kept outside the folder has not heard of later deletions.
                store.apply_deletions(deletions)
        scrub(study)
    return chosen, replaced


def _copy(study: Study) -> Path:
    study.backups_folder.mkdir(exist_ok=True)
    serial = max((int(path.name[:6]) for path in list_backups(study)), default=0) + 1
    backup = study.backups_folder / f"{serial:06}-{datetime.now(UTC):{_TIME}}.sqlite"
    partial = study.backups_folder / "unfinished.sqlite"
    partial.unlink(missing_ok=True)
    try:
        with study.open_store() as store, closing(sqlite3.connect(partial)) as copy:
            store.copy_into(copy)
        # A damaged copy must not push the sound ones out.
        if not _is_sound(partial):
            raise DamageError(f"{study.store_file}: damaged, so not backed up. Run `atrium check`.")
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        return partial.replace(backup)
    finally:
        partial.unlink(missing_ok=True)


def _set_damaged_aside(study: Study) -> Path | None:
    study.backups_folder.mkdir(exist_ok=True)
    aside = study.backups_folder / f"damaged-{datetime.now(UTC):{_TIME}}.sqlite"
    for suffix in ("", "-wal", "-shm"):
        if (path := Path(f"{study.store_file}{suffix}")).exists():
            path.replace(f"{aside}{suffix}")
    Store.create(study.store_file).close()
    return aside if aside.exists() else None


def _is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with Store(path) as store:
            return not store.damage()
    except DamageError:
        return False
