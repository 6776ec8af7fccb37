"""Deleting a participant's answers so that no byte of them stays in the study's folder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from study.drafts import sweep_drafts
from study.errors import StudyError
from study.folder import Study
from study.records import Deletion, Visit
from study.store import DamageError, Store, StoreError, traces, withdrawals
from study.store.database import file_parts
from study.store.locks import upkeep_lock
from study.system.files import remove_file, remove_tree

# The note that says how many deletions there were when their traces were last erased.
ERASED = "deletions_erased"
DAMAGED = "damaged-"
UNFINISHED = "unfinished.sqlite"


@dataclass(frozen=True)
class Erased:
    """What an erasure did that the researcher must be told: the damaged files that it removed."""

    removed: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return "".join(
            f"\nRemoved {path} whole: it held a deleted visit, and was too damaged to take one out."
            for path in self.removed
        )


def delete(study: Study, participant: str) -> Erased:
    """The researcher's own deletion. One that a participant asks for is `delete_by_code`."""
    with study.open_store() as store, upkeep_lock(study):
        store.require_visit(participant)
        store.delete_visit(participant)
    return scrub(study)


def delete_by_code(study: Study, code: str) -> Erased:
    """A participant's withdrawal. Letter case, spaces and dashes in the code do not matter."""
    typed = "".join(filter(str.isalnum, code)).upper()

    def with_code(store: Store) -> list[str]:
        codes = store.rows(Visit, ["id", "code"])
        return [visit for visit, own in codes if own and own.replace("-", "") == typed]

    with study.read_store() as store, upkeep_lock(study):
        # After a restore, a visit may be in a backup alone, or in the damaged file alone.
        found = study.ask_every_copy(with_code)
        for path in filter(_is_set_aside, study.backup_files()):
            found |= traces.visits_with_code(path, typed)
        for participant in found:
            store.request_withdrawal(participant)
    try:
        erased = scrub(study)
    except StudyError as error:
        if not found:
            raise
        raise StudyError(
            f"{error}\nThe withdrawal is kept, and `atrium delete STUDY` finishes it."
        ) from error
    if not found:
        raise StudyError(
            f"{study.folder}: no visit has the code {code!r}. It may be mistyped, deleted "
            f"already, or on a kiosk that has not been merged.{erased}"
        )
    return erased


def scrub(study: Study) -> Erased:
    """Carry out the withdrawals that wait, and clear what deleted visits left anywhere.

    Quick when there is nothing to clear. Work that was interrupted is finished by the next call.
    """
    with study.read_store() as store:
        if not awaits_erasure(store):
            return Erased()
    with study.open_store() as store, upkeep_lock(study):
        return erase_traces(study, store)


def awaits_erasure(store: Store) -> bool:
    unerased = store.count(Deletion) != (store.note(ERASED) or 0)
    return bool(unerased or store.pending_withdrawals())


def erase_traces(study: Study, store: Store, spared: Path | None = None) -> Erased:
    """Carry the store's deletions into the backups, and rewrite them all. Hold `upkeep_lock`.

    If the damaged file that is `spared` holds a deleted visit, the erasure is left unfinished.
    """
    if asked := store.pending_withdrawals():
        store.apply_deletions(asked.values())
    if not (deletions := store.deletions()):
        return Erased()
    _clear_leftovers(study)
    backups = [path for path in study.backup_files() if path != spared]
    removed = tuple(path for path in backups if not _erase_from(path, deletions))
    for path in removed:
        remove_whole(path)
    _rewrite(store)
    if not (spared and traces.holds_any(spared, deletions)):
        store.set_note(ERASED, len(deletions))
    for digest in asked:
        withdrawals.forget(store.path, digest)
    return Erased(removed)


def remove_whole(path: Path) -> None:
    """Remove a copy of the answers, with its logs."""
    for part in reversed(file_parts(path)):
        remove_file(part)


def _clear_leftovers(study: Study) -> None:
    remove_tree(study.derived_folder)
    remove_whole(study.backups_folder / UNFINISHED)
    sweep_drafts(study.clips_folder)
    sweep_drafts(study.folder.absolute().parent)


def _erase_from(path: Path, deletions: Mapping[str, Deletion]) -> bool:
    """Whether the backup is now free of them. A damaged one is left as it is, for salvage."""
    if path.is_file() and not _is_set_aside(path):
        with suppress(DamageError), Store(path, alone=True) as backup:
            _erase(backup, deletions.values())
            return True
    return not traces.holds_any(path, deletions)


def _erase(backup: Store, deletions: Iterable[Deletion]) -> None:
    backup.apply_deletions(deletions)
    _rewrite(backup)
    backup.set_note(ERASED, backup.count(Deletion))


def _is_set_aside(path: Path) -> bool:
    return path.name.startswith(DAMAGED)


def _rewrite(store: Store) -> None:
    if not store.rewrite():
        raise StoreError(
            f"{store.path}: the answers are deleted, but another program is reading the file, so "
            "their traces are not yet erased. Close it and run `atrium delete STUDY`."
        )
