"""Writing what is worked out from answers, so that none of it outlasts their erasure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from study.folder import Study
from study.store.locks import upkeep_lock
from study.system.files import remove_tree


class AnswersGoneError(Exception):
    """The answers that some work rests on are no longer those of the study."""


@contextmanager
def writing_derived(study: Study, folder: Path, still_holds: Callable[[], bool]) -> Iterator[None]:
    """Held for each write to `folder`, which is in the study's derived folder.

    `still_holds` says whether the answers behind the write are all still there. It is asked under
    the lock that an erasure holds, so nothing fitted before a deletion is written after it.
    """
    with upkeep_lock(study):
        if not still_holds():
            raise AnswersGoneError
        folder.mkdir(parents=True, exist_ok=True)
        yield


def fits_folder(study: Study) -> Path:
    """Where the fits are kept that the report, the window and the `fit` commands share."""
    return study.derived_folder / "fits"


def discard_fits(study: Study) -> None:
    """Call it once answers have gone without anybody being deleted, as in an undo or a restore."""
    with upkeep_lock(study), suppress(NotADirectoryError):
        if not is_linked(study):
            remove_tree(fits_folder(study))


def is_linked(study: Study) -> bool:
    """Whether the fits' folder leads out of the study, as it may in one from a stranger."""
    inside = fits_folder(Study(study.folder.resolve()))
    return inside.resolve() != inside
