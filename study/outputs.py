"""The guard on every file that a command writes at a place which the user chose.

An output replaces only an earlier output of its kind, and so never a table that was read. Saved
models have that rule in `modeling.saved`.
"""

import csv
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError
from study.folder import Study

_HEAD_BYTES = 1024
# By a file's ending, what one of that kind has near its start.
_SIGNS = {
    ".html": b"<!doctype html",
    ".htm": b"<!doctype html",
    ".pdf": b"%pdf",
    ".png": b"\x89png",
    ".svg": b"<svg",
}


def require_safe_output(path: Path, header: Sequence[str] | None = None) -> None:
    """Refuse an output that would replace a study's own file or one of another kind.

    A table gives its `header`: one with other columns is of another kind.
    """
    real = path.resolve()
    for place in (real, *real.parents):
        study = Study(place.parent)
        if study.settings_file.is_file() and study.owns(place.name):
            raise StudyError(
                f"{path}: is part of the study {study.folder}, so nothing is written there. "
                "Choose another name."
            )
    if not path.is_file() or not path.stat().st_size:
        return
    if not (_is_as_named(path) if header is None else _has_header(path, header)):
        raise StudyError(
            f"{path}: holds something else, so it is not replaced. Choose another name."
        )


def _is_as_named(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNS.get(path.suffix.lower(), b"") in file.read(_HEAD_BYTES).lower()


def _has_header(path: Path, header: Sequence[str]) -> bool:
    from study.tables.spreadsheet import unguarded

    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            return [*map(unguarded, next(csv.reader(file), []))] == [*header]
        except csv.Error:
            return False
