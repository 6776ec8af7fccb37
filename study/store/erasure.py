"""Deleting a participant's answers so that no byte of them stays in the study's folder."""

from collections.abc import Iterable
from pathlib import Path

from study.errors import StudyError
from study.folder import Study
from study.records import Deletion, DeletionReason, Visit
from study.store import DamageError, Store, StoreError
from study.store.locks import upkeep

_ERASED = "deletions_erased"


def delete(study: Study, participant: str) -> None:
    with study.open_store() as store:
        store.require_visit(participant)
        store.delete_visit(participant)
    scrub(study)


def delete_by_code(study: Study, code: str) -> None:
    """Letter case, spaces and dashes in the code do not matter."""
    typed = "".join(filter(str.isalnum, code)).upper()
    # After a restore, a visit may be in a backup alone.
    with upkeep(study):
        found = study.ask_every_copy(
            lambda store: [
                visit
                for visit, code in store.rows(Visit, ["id", "code"])
                if code and code.replace("-", "") == typed
            ]
        )
    with study.open_store() as store:
        for participant in found:
            store.delete_visit(participant, DeletionReason.WITHDRAWN)
    scrub(study)
    if not found:
        raise StudyError(
            f"{study.folder}: no visit has the code {code!r}. It may be mistyped, deleted "
            "already, or on a kiosk that has not been merged."
        )


def scrub(study: Study) -> None:
    """Clear what deleted visits left in the store, its log and the backups.

    Quick when there is nothing to clear. Work that was interrupted is finished by the next call.
    """
    with study.open_store() as store:
        if awaits_erasure(store):
            with upkeep(study):
                erase_traces(store, study.backup_files())


def erase_traces(store: Store, backups: Iterable[Path]) -> None:
    """Carry the store's deletions into the backups, and rewrite them all. Hold `upkeep` for it."""
    if deletions := store.deletions():
        for path in backups:
            _scrub_backup(path, deletions.values())
        _rewrite(store, len(deletions))


def awaits_erasure(store: Store) -> bool:
    return bool(store.scalar("SELECT count(*) FROM deletions") != (store.note(_ERASED) or 0))


def _scrub_backup(path: Path, deletions: Iterable[Deletion]) -> None:
    try:
        with Store(path) as backup:
            backup.apply_deletions(deletions)
            _rewrite(backup, len(backup.deletions()))
    except DamageError:
        # One person cannot be taken out of a damaged file, so all of it goes.
        for suffix in ("", "-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)


def _rewrite(store: Store, erased: int) -> None:
    # secure_delete zeroes a row where it lies, but not the stale copies that splitting pages left.
    store.query("VACUUM")
    if not store.empty_log():
        raise StoreError(
            f"{store.path}: the answers are deleted, but another program is reading the file, so "
            "their traces are not yet erased. Close it and run `atrium delete STUDY`."
        )
    store.set_note(_ERASED, erased)
