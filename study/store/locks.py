"""Locks on a study's folder. The operating system releases them if their holder dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from study.errors import StudyError
from study.folder import Study
from study.records import Visit, VisitStatus
from study.store import Store

# About a second of writing, which is as long as a participant's answer should wait.
MOST_ROWS_BESIDE_A_KIOSK = 50_000
# A kiosk that starts just as `has_stranded_visits` holds the lock must not be turned away.
_PATIENCE_S = 0.5
_KIOSK_LOCK = ".kiosk.lock"
UPKEEP_LOCK = ".upkeep.lock"
_TRAINING_LOCK = ".training.lock"


@contextmanager
def kiosk_lock(study: Study, patience_s: float = _PATIENCE_S, refusal: str = "") -> Iterator[None]:
    """Held by the kiosk, a restore and a migration, so that only one runs on a study."""
    lock = FileLock(study.folder / _KIOSK_LOCK, timeout=patience_s)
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


def has_stranded_visits(study: Study, store: Store) -> bool:
    """Whether visits are in progress with no kiosk running: cut short, by a power cut, say.

    Readers show them as interrupted. The next kiosk to start stores them so.
    """
    if not store.count(Visit, status=VisitStatus.IN_PROGRESS):
        return False
    if not (study.folder / _KIOSK_LOCK).exists():
        return True
    try:
        with kiosk_lock(study, patience_s=0):
            return True
    except (StudyError, OSError):  # In a read-only folder, there is no telling.
        return False


@contextmanager
def room_to_write(study: Study, rows: int) -> Iterator[None]:
    """Refuse a write that would keep a running kiosk from saving answers."""
    with ExitStack() as held:
        if rows > MOST_ROWS_BESIDE_A_KIOSK:
            study.open_store().close()  # A migration needs the lock itself.
            try:
                held.enter_context(kiosk_lock(study))
            except StudyError:
                raise StudyError(
                    f"{study.folder}: a kiosk is running, and adding {rows:,} rows would stall "
                    "it. Close the kiosk first."
                ) from None
        yield


@contextmanager
def training(study: Study) -> Iterator[None]:
    """Held by `atrium train`, which then keeps the queue of suggested pairs."""
    try:
        held = FileLock(study.folder / _TRAINING_LOCK).acquire(timeout=_PATIENCE_S)
    except Timeout:
        raise StudyError(f"{study.folder}: a policy is already training on this study.") from None
    with held:
        yield


def is_training(study: Study) -> bool:
    if not (path := study.folder / _TRAINING_LOCK).exists():
        return False
    try:
        with FileLock(path, blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def upkeep_lock(study: Study) -> FileLock:
    """Held while backing up or erasing, so that no backup is made behind an erasure's back."""
    return FileLock(study.folder / UPKEEP_LOCK)
