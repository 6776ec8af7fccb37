"""Consistent copies of the answers, in the study's `backups/`."""

import os
from datetime import UTC, datetime
from pathlib import Path

from study.design.settings import KioskSettings
from study.errors import StudyError
from study.folder import Study
from study.store import DamageError, Store
from study.store.erasure import erase_traces
from study.store.locks import occupy, upkeep
from study.store.store import LINEAGE

_TIME = "%Y%m%dT%H%M%SZ"
# The serial number orders backups even if the clock is set back.
_SERIAL = "[0-9]" * 6 + "-"
_NAME = _SERIAL + "[0-9]" * 8 + "T" + "[0-9]" * 6 + "Z.sqlite"


def list_backups(study: Study) -> list[Path]:
    """The routine ones, oldest first. What a restore replaced is not among them."""
    return sorted(study.backups_folder.glob(_NAME))


def back_up(study: Study, limits: KioskSettings | None = None) -> Path:
    """Copy the answers as they are at one moment, and remove the oldest copies beyond the limit.

    A running kiosk gives the `limits` that it started with, since the file may be in mid-edit.
    """
    kept = (limits or study.settings().kiosk).backups_kept
    study.read_store().close()  # Taking the lock would recreate a folder that was moved away.
    with upkeep(study):
        backup = _copy(study)
        for old in list_backups(study)[:-kept]:
            old.unlink()
    return backup


def back_up_if_due(study: Study, limits: KioskSettings | None = None) -> Path | None:
    limits = limits or study.settings().kiosk
    if backups := list_backups(study):
        made = datetime.strptime(backups[-1].stem.split("-")[1], _TIME).replace(tzinfo=UTC)
        age_s = abs((datetime.now(UTC) - made).total_seconds())
        if age_s < 60 * limits.backup_minutes:
            return None
    return back_up(study, limits)


def upgrade(study: Study) -> None:
    """Back up a study of an older format, and then migrate it."""
    with upkeep(study), Store(study.store_file) as store:
        if not store.outdated:
            return  # Another command did it meanwhile.
        refusal = (
            f"{study.folder}: a kiosk of an older Atrium is running on this study, which must be "
            "brought up to date before this one can write to it. Close the kiosk first."
        )
        with occupy(study, refusal=refusal):
            _copy(study, f"-format-{store.format}")
            store.migrate()


def restore(study: Study, backup: Path | None = None) -> tuple[Path, Path | None]:
    """Bring back a backup, by default the latest sound one.

    Returns it, and where the answers that it replaced are now kept, if there were any.
    """
    with occupy(study), upkeep(study):
        candidates = [backup] if backup else reversed(list_backups(study))
        chosen = next(filter(_is_sound, candidates), None)
        if chosen is None:
            raise StudyError(f"{backup or study.backups_folder}: no sound backup there.")
        _require_own(study, chosen)
        # A backup kept outside the folder has not heard of later deletions.
        deletions = study.ask_every_copy(lambda store: store.deletions().values())
        is_sound = _is_sound(study.store_file)
        replaced = _copy(study, "-replaced") if is_sound else _set_damaged_aside(study)
        with Store(chosen) as source:
            source.copy_to(study.store_file)
        with Store(study.store_file) as store:
            if store.outdated:
                store.migrate()
            store.apply_deletions(deletions)
            # Erasing would remove a damaged file whole, before anybody could salvage it.
            erase_traces(store, [p for p in study.backup_files() if is_sound or p != replaced])
    return chosen, replaced


def _require_own(study: Study, backup: Path) -> None:
    ours = study.ask_every_copy(lambda store: filter(None, [store.note(LINEAGE)]))
    with Store(backup) as store:
        if ours and store.note(LINEAGE) not in ours:
            raise StudyError(
                f"{backup}: holds another study's answers, so it is not restored. "
                "`atrium merge` joins two studies."
            )


def _copy(study: Study, remark: str = "") -> Path:
    folder = study.backups_folder
    folder.mkdir(exist_ok=True)
    serial = max((int(path.name[:6]) for path in folder.glob(f"{_SERIAL}*")), default=0) + 1
    backup = folder / f"{serial:06}-{datetime.now(UTC):{_TIME}}{remark}.sqlite"
    partial = folder / "unfinished.sqlite"
    partial.unlink(missing_ok=True)
    try:
        with study.read_store() as store:
            store.copy_to(partial)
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
    return aside if aside.exists() else None


def _is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with Store(path) as store:
            return not store.damage()
    except DamageError:
        return False
