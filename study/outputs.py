"""The guard on every file that a command writes at a place which the user chose."""

from pathlib import Path

from study.errors import StudyError
from study.folder import Study

_HEAD_BYTES = 1024
# By a file's ending, what one of that kind has near its start.
_SIGNS = {
    ".html": b"<!doctype html",
    ".htm": b"<!doctype html",
    ".npz": b"pk",
    ".png": b"\x89png",
    ".svg": b"<svg",
}


def require_safe_output(path: Path, *inputs: Path) -> None:
    """Refuse an output that would replace an input, a study's own file or one of another kind."""
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise StudyError(f"{path}: is the input, so it is not replaced. Choose another name.")
    real = path.resolve()
    for place in (real, *real.parents):
        study = Study(place.parent)
        if study.settings_file.is_file() and study.owns(place.name):
            raise StudyError(
                f"{path}: is part of the study {study.folder}, so nothing is written there. "
                "Choose another name."
            )
    if path.is_file() and not _is_as_named(path):
        raise StudyError(
            f"{path}: holds something else than its name says, so it is not replaced. "
            "Choose another name."
        )


def _is_as_named(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).lower()
    if path.suffix.lower() == ".csv":
        return b"\0" not in head
    return not head or _SIGNS.get(path.suffix.lower(), b"") in head
