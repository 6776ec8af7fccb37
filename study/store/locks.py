"""Locks on a study's folder. The operating system releases them if their holder dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from study.errors import StudyError
from study.folder import Study
from study.records import VisitStatus
from study.store import Store

# About a second of writing, which is as long as a participant's answer should wait.
MOST_ROWS_BESIDE_A_KIOSK = 50_000
# A kiosk that starts just as `close_stranded` holds the lock must not be turned away.
_PATIENCE_S = 0.5


@contextmanager
def occupy(study: Study, patience_s: float = _PATIENCE_S, refusal: str = "") -> Iterator[None]:
    """Held by the kiosk and by a restore, so that only one runs on a study."""
    lock = FileLock(study.folder / ".kiosk.lock", timeout=patience_s)
    try:
        lock.acquire()
    except Timeout:
        raise StudyError(
            refusal
            or f"{study.folder}: a kiosk is already running on this study. For a second "
            "kiosk, copy the folder, and join the two later with `atrium merge`."
        ) from None
    try:
        yield
    finally:
        lock.release()


def close_stranded(study: Study, store: Store) -> None:
    """With no kiosk running, a visit in progress was cut short: by a power cut, say.

    A read-only study is left as it is.
    """
    if store.query("SELECT 1 FROM visits WHERE status = ? LIMIT 1", [VisitStatus.IN_PROGRESS]):
        with suppress(StudyError, OSError), occupy(study, patience_s=0):
            store.close_unfinished()


@contextmanager
def room_to_write(study: Study, rows: int) -> Iterator[None]:
    """Refuse a write that would keep a running kiosk from saving answers."""
    with ExitStack() as held:
        if rows > MOST_ROWS_BESIDE_A_KIOSK:
            study.open_store().close()  # A migration needs the lock itself.
            try:
                held.enter_context(occupy(study))
            except StudyError:
                raise StudyError(
                    f"{study.folder}: a kiosk is running, and adding {rows:,} rows would stall "
                    "it. Close the kiosk first."
                ) from None
        yield


def upkeep(study: Study) -> FileLock:
    """Held while backing up or erasing, so that no backup is made behind an erasure's back."""
    return FileLock(study.folder / ".upkeep.lock")
