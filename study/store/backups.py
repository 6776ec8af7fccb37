"""Consistent copies of the answers, in the study's `backups/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from study.derived import discard_fits
from study.design.settings import KioskSettings
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.records import Deletion, DeletionReason
from study.store import DamageError, Store, withdrawals
from study.store.database import file_parts
from study.store.erasure import DAMAGED, ERASED, UNFINISHED, Erased, erase_traces, remove_whole
from study.store.imports.restoring import carry_over
from study.store.locks import kiosk_lock, upkeep_lock
from study.store.store import LINEAGE
from study.system.files import flush_file, flush_folder, move

_TIME = "%Y%m%dT%H%M%SZ"
# The serial number orders backups even if the clock is set back.
_SERIAL = "[0-9]" * 6 + "-"
_NAME = _SERIAL + "[0-9]" * 8 + "T" + "[0-9]" * 6 + "Z.sqlite"


@dataclass(frozen=True)
class Restored:
    """What a restore did. `replaced` is where the answers that were there are now kept, if any.

    `undone` counts the backup's answers that stay out, as their import was undone or replaced.
    """

    backup: Path
    replaced: Path | None
    erased: Erased
    undone: int

    def __str__(self) -> str:
        kept = f" What it replaced is now {self.replaced}." if self.replaced else ""
        undone = bool(self.undone) * (
            f"\nLeft out {counted(self.undone, 'answer')} of imports that were undone or replaced "
            "after that backup. If a corrected table replaced them, import it again."
        )
        return f"Restored {self.backup}.{kept}{undone}{self.erased}"


def list_backups(study: Study) -> list[Path]:
    """The routine ones, oldest first. What a restore replaced is not among them."""
    return sorted(study.backups_folder.glob(_NAME))


def back_up(study: Study, limits: KioskSettings | None = None) -> Path:
    """Copy the answers as they are at one moment, and remove the oldest copies beyond the limit.

    A running kiosk gives the `limits` that it started with, since the file may be in mid-edit.
    """
    kept = (limits or study.settings().kiosk).backups_kept
    study.read_store().close()  # Taking the lock would recreate a folder that was moved away.
    with upkeep_lock(study):
        backup = _copy(study)
        for old in list_backups(study)[:-kept]:
            remove_whole(old)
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
    with upkeep_lock(study):
        with study.read_store() as store:
            if not store.outdated:
                return  # Another command did it meanwhile.
        refusal = (
            f"{study.folder}: a kiosk of an older Atrium is running on this study, which must be "
            "brought up to date before this one can write to it. Close the kiosk first."
        )
        with kiosk_lock(study, refusal=refusal):
            _copy(study, f"-format-{store.format}")
            with Store(study.store_file) as outdated:
                outdated.migrate()


def restore(study: Study, backup: Path | None = None) -> Restored:
    """Bring back a backup, by default the latest sound one, without anybody deleted since."""
    with kiosk_lock(study), upkeep_lock(study):
        candidates = [backup] if backup else reversed(list_backups(study))
        chosen = next(filter(_is_sound, candidates), None)
        if chosen is None:
            raise StudyError(f"{backup or study.backups_folder}: no sound backup there.")
        _require_own(study, chosen)
        is_sound = _is_sound(study.store_file)
        replaced = None
        if is_sound:
            replaced = _copy(study, "-replaced")
            with Store(study.store_file) as store:
                # A kill may leave a draft with deleted visits in it, for the next erasure to clear.
                store.set_note(ERASED, 0)
        with _unfinished(study) as draft:
            undone = _prepare(study, chosen, draft)
            if is_sound:
                with Store(study.store_file) as store, Store(draft, read_only=True) as source:
                    store.replace_with(source)
            else:
                replaced = _set_damaged_aside(study)
                _put_in_place(draft, study.store_file)
        with study.open_store() as store:
            # Removing the damaged file now would leave nobody time to salvage it.
            erased = erase_traces(study, store, spared=None if is_sound else replaced)
    discard_fits(study)
    return Restored(chosen, replaced, erased, undone)


def _prepare(study: Study, backup: Path, draft: Path) -> int:
    """Make the file that will go live, so that no kill can leave a deleted visit in the study.

    Returns `Restored.undone`.
    """
    # A backup kept outside the folder has not heard of later deletions.
    deletions = study.ask_every_copy(lambda store: store.deletions().values())
    for digest in withdrawals.pending(study.store_file):
        deletions.add(Deletion(digest=digest, reason=DeletionReason.WITHDRAWN))
    with Store(backup, read_only=True) as source:
        deletions.update(source.deletions().values())
        source.copy_to(draft)
    with Store(draft, alone=True) as store:
        if store.outdated:
            store.migrate()
        undone = carry_over(study, backup, store)
        store.apply_deletions(deletions)
        store.set_note(ERASED, 0)
        store.rewrite()
    return undone


def _require_own(study: Study, backup: Path) -> None:
    ours = study.ask_every_copy(lambda store: filter(None, [store.note(LINEAGE)]))
    with Store(backup, read_only=True) as store:
        if ours and store.note(LINEAGE) not in ours:
            raise StudyError(
                f"{backup}: holds another study's answers, so it is not restored. "
                "`atrium merge` joins two studies."
            )


def _copy(study: Study, remark: str = "") -> Path:
    folder = study.backups_folder
    serial = max((int(path.name[:6]) for path in folder.glob(f"{_SERIAL}*")), default=0) + 1
    with _unfinished(study) as draft:
        with study.read_store() as store:
            store.copy_to(draft)
        # A damaged copy must not push the sound ones out.
        if not _is_sound(draft):
            raise DamageError(f"{study.store_file}: damaged, so not backed up. Run `atrium check`.")
        return _put_in_place(
            draft, folder / f"{serial:06}-{datetime.now(UTC):{_TIME}}{remark}.sqlite"
        )


@contextmanager
def _unfinished(study: Study) -> Iterator[Path]:
    """Where a copy is made. One that a kill leaves goes with the next backup or erasure."""
    study.backups_folder.mkdir(exist_ok=True)
    draft = study.backups_folder / UNFINISHED
    remove_whole(draft)
    try:
        yield draft
    finally:
        remove_whole(draft)


def _put_in_place(draft: Path, target: Path) -> Path:
    flush_file(draft)
    move(draft, target)
    flush_folder(target.parent)
    return target


def _set_damaged_aside(study: Study) -> Path | None:
    """A log whose store is gone is kept too, since it may hold the latest answers."""
    stem, taken = f"{DAMAGED}{datetime.now(UTC):{_TIME}}", study.backup_files()
    names = (f"{stem}{f'-{number}' * (number > 1)}.sqlite" for number in count(1))
    aside = next(path for name in names if (path := study.backups_folder / name) not in taken)
    for part, moved in zip(file_parts(study.store_file), file_parts(aside), strict=True):
        if part.exists():
            move(part, moved)
    return aside if aside.exists() else None


def _is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with Store(path, read_only=True) as store:
            return not store.damage()
    except DamageError:
        return False
