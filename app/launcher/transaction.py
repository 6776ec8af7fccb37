"""Changing `.venv` all or not at all, and one launcher at a time.

The change is made in place, since a virtual environment cannot be moved and the app may be running
from it. Beforehand it is copied as hard links, which costs no space: pip replaces files, and never
writes into them.
"""

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.launcher.checkout import Checkout

_FOLDER = "folder"


@contextmanager
def locked(checkout: Checkout) -> Iterator[int]:
    """Wait for other launchers, and undo the work of one that was killed.

    This gives the lock's descriptor. A child that inherits it holds the lock until it ends, so
    a pip that outlives its launcher is waited for too.
    """
    if (lock := _try_lock(checkout.lock)) is None:
        print("Waiting for another launcher, which is installing.", file=sys.stderr)
    while lock is None:
        time.sleep(0.2)
        lock = _try_lock(checkout.lock)
    try:
        if checkout.unfinished.exists():
            print("Undoing an install that was cut short.", file=sys.stderr)
            _roll_back(checkout)
        yield lock
    finally:
        os.close(lock)


@contextmanager
def undone_on_failure(checkout: Checkout) -> Iterator[None]:
    """If the block raises or is interrupted, put `.venv` back as it was. Hold the lock."""
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _mirror(checkout.venv, checkout.snapshot)
        checkout.unfinished.touch()
        yield
    except BaseException:
        _roll_back(checkout)
        raise
    else:
        _discard_snapshot(checkout)
    finally:
        signal.signal(signal.SIGTERM, on_termination)


def _try_lock(file: Path) -> int | None:
    if sys.platform == "win32":
        # Windows refuses to delete a file that any process has open.
        with suppress(PermissionError):
            file.unlink(missing_ok=True)
        with suppress(FileExistsError):
            return os.open(file, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    else:
        import fcntl

        lock = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        os.close(lock)
    return None


def _roll_back(checkout: Checkout) -> None:
    if checkout.unfinished.exists():
        _mirror(checkout.snapshot, checkout.venv)
    _discard_snapshot(checkout)


def _discard_snapshot(checkout: Checkout) -> None:
    checkout.unfinished.unlink(missing_ok=True)
    # Windows may keep the links to a library that is in use. The next snapshot takes them over.
    shutil.rmtree(checkout.snapshot, ignore_errors=True)


def _mirror(source: Path, target: Path) -> None:
    """Make one folder the same as another, absent if that is, and touch no file that already is."""
    if not source.exists():
        shutil.rmtree(target, ignore_errors=True)
        return
    target.mkdir(exist_ok=True)
    wanted, present = _entries(source), _entries(target)
    for name, state in present.items():
        if state != wanted.get(name):
            (shutil.rmtree if state == _FOLDER else os.unlink)(target / name)
    for name, state in wanted.items():
        if state == _FOLDER:
            _mirror(source / name, target / name)
        elif state != present.get(name):
            _link_or_copy(source / name, target / name, is_symlink=isinstance(state, Path))


def _entries(folder: Path) -> dict[str, object]:
    """What is in it, by name: `_FOLDER`, a symbolic link's target, or a file's size and time."""
    states: dict[str, object] = {}
    for entry in list(os.scandir(folder)):
        if entry.is_symlink():
            states[entry.name] = Path(entry).readlink()
        elif not entry.is_dir():
            states[entry.name] = (entry.stat().st_size, entry.stat().st_mtime_ns)
        elif entry.name != "__pycache__":  # A running app writes these, and Python checks them.
            states[entry.name] = _FOLDER
    return states


def _link_or_copy(source: Path, target: Path, *, is_symlink: bool) -> None:
    if is_symlink:
        target.symlink_to(source.readlink())
        return
    try:
        target.hardlink_to(source)
    except OSError:  # Another disk, or one without hard links.
        shutil.copy2(source, target)
