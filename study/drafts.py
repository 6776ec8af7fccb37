"""Hidden folders for work that is not finished, and sweeping up those that a kill left behind."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from study.system.files import remove_tree

_PREFIX = ".unfinished-"
_LOCK = ".draft.lock"
# What shows that a folder with no lock is a draft, which Atrium 0.1 left.
_UNLOCKED = (".atrium-*/answers.sqlite", f"{_PREFIX}*/*/video.mp4")


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A new, empty folder on the disk of `parent`. Whatever is still in it afterwards is removed.

    It is two levels down, where nothing that lists studies or clips will find it.
    """
    from filelock import FileLock  # It is slow to import, and the kiosk's screens make no drafts.

    parent.mkdir(parents=True, exist_ok=True)
    sweep_drafts(parent)
    # Not `mkdtemp`: on Windows, what is moved out of one stays closed to every other account.
    hidden = parent / f"{_PREFIX}{secrets.token_hex(4)}"
    hidden.mkdir()
    try:
        with FileLock(hidden / _LOCK):
            (hidden / "draft").mkdir()
            yield hidden / "draft"
    finally:
        remove_tree(hidden)


def sweep_drafts(parent: Path) -> None:
    """Remove the drafts in a folder that no process is working on."""
    from filelock import FileLock

    # A draft is made only once its lock is held, so one that is just starting is not found.
    for sign in [found for p in (f"{_PREFIX}*/draft", *_UNLOCKED) for found in parent.glob(p)]:
        hidden = parent / sign.relative_to(parent).parts[0]
        with suppress(OSError):  # Which filelock's Timeout is.
            with FileLock(hidden / _LOCK, blocking=False):
                pass
            shutil.rmtree(hidden)
