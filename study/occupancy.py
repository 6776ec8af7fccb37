"""Locks on a study's folder. The operating system releases them if their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from study.errors import StudyError
from study.folder import Study


@contextmanager
def occupy(study: Study) -> Iterator[None]:
    """Held by the kiosk and by a restore, so that only one runs on a study."""
    lock = FileLock(study.folder / ".kiosk.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise StudyError(
            f"{study.folder}: a kiosk is already running on this study. For a second kiosk, copy "
            "the folder, and join the two later with `atrium merge`."
        ) from None
    try:
        yield
    finally:
        lock.release()


def upkeep(study: Study) -> FileLock:
    """Held while backing up or erasing, so that no backup is made behind an erasure's back."""
    return FileLock(study.folder / ".upkeep.lock")
