"""Changing `.venv` all or not at all, and one launcher at a time.

The change is made in place, since a virtual environment cannot be moved and the app may be running
from it. Beforehand it is copied as hard links, which costs no space: pip replaces files, and never
writes into them.
"""

import filecmp
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.launcher.checkout import Checkout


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
    """Make `target` the same as `source`, absent if that is, and touch nothing that already is."""
    if _kind(source) != _kind(target) or not _same_content(source, target):
        if _kind(target) == "folder":
            shutil.rmtree(target)
        else:
            target.unlink(missing_ok=True)
    if _kind(source) == "folder":
        target.mkdir(exist_ok=True)
        for name in {entry.name for folder in (source, target) for entry in folder.iterdir()}:
            if name != "__pycache__":  # A running app writes these, and Python checks them itself.
                _mirror(source / name, target / name)
    elif _kind(source) == "link" and not _kind(target):
        target.symlink_to(source.readlink())
    elif _kind(source) == "file" and not _kind(target):
        try:
            target.hardlink_to(source)
        except OSError:  # Another disk, or one without hard links.
            shutil.copy2(source, target)


def _kind(path: Path) -> str | None:
    if path.is_symlink():
        return "link"
    return "folder" if path.is_dir() else "file" if path.exists() else None


def _same_content(one: Path, other: Path) -> bool:
    if one.is_symlink():
        return one.readlink() == other.readlink()
    return not one.is_file() or filecmp.cmp(one, other)
