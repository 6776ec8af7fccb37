"""Replacing several files of a folder together, and no others."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from study.errors import StudyError
from study.system.files import flush_file, move, remove_file

_SCRATCH = ".atrium-export"
_OLD, _NONE, _NEW = ".old", ".none", ".new"


@contextmanager
def replacing(folder: Path) -> Iterator[Callable[[Path], Path]]:
    """Gives a function from a file's place in `folder` to where its new content should be written.

    The files take their places only if the block succeeds. If the process is killed while they
    move, the next call puts the old ones back.
    """
    if folder.exists() and not folder.is_dir():
        raise StudyError(f"{folder}: is a file. An export needs a folder.")
    made_here = not folder.exists()
    scratch = folder / _SCRATCH
    work = scratch / "work"
    scratch.mkdir(parents=True, exist_ok=True)
    lock = FileLock(scratch / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise StudyError(f"{folder}: another export is being written here.") from None
    try:
        _undo(folder, work)
        work.mkdir()
        yield lambda place: work / (quote(place.as_posix(), safe="") + _NEW)
        _swap(folder, work)
        move(work, scratch / "done")  # From here on there is nothing to undo.
    finally:
        try:
            _undo(folder, work)
        finally:
            lock.release()
        shutil.rmtree(scratch, ignore_errors=True)
        if made_here and not any(folder.iterdir()):
            folder.rmdir()


def _swap(folder: Path, work: Path) -> None:
    staged = sorted(work.glob(f"*{_NEW}"))
    for new in staged:
        flush_file(new)
    for new in staged:
        target = folder / unquote(new.stem)
        target.parent.mkdir(exist_ok=True)
        if target.is_dir():
            raise StudyError(f"{target}: is a folder, where the export needs a file.")
        if target.exists():
            move(target, new.with_suffix(_OLD))
        else:
            new.with_suffix(_NONE).touch()
        move(new, target)


def _undo(folder: Path, work: Path) -> None:
    for old in work.glob(f"*{_OLD}"):
        move(old, folder / unquote(old.stem))
    for none in work.glob(f"*{_NONE}"):
        remove_file(folder / unquote(none.stem))
    for leftover in (work, work.with_name("done")):
        shutil.rmtree(leftover, ignore_errors=True)
