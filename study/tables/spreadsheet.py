"""CSV that Excel, LibreOffice, R and pandas all read alike.

A missing value is an empty cell, numbers keep every digit, and text that a spreadsheet would run
gets an apostrophe in front. A file starts with a byte-order mark, without which Excel garbles
accents. A stream does not, which is how an export is written.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes in front count too, or a text that starts with one would not read back as it was.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$')
_PLAIN = re.compile(r"(?: [0-9A-Za-z][0-9A-Za-z.:+-]{0,99}+)*+")
_ROWS_AT_ONCE = 20_000


def write_rows(
    header: Sequence[str], rows: Iterable[Sequence[object]], target: Path | TextIO
) -> None:
    """None and NaN are missing."""
    _write(header, (map(_cell, row) for row in rows), target)


def write_csv(frame: "pd.DataFrame", target: Path | TextIO) -> None:
    """Write a data frame's columns, without its index."""
    _write([str(name) for name in frame.columns], _frame_rows(frame), target)


def unguarded(text: str) -> str:
    """The text that was given for a written cell."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def plain_texts(column: "pd.Series", distinct: Iterable[object]) -> list[str]:
    """A column's distinct values, if all are like ids and times and need no quoting; else none."""
    texts = list(map(str, distinct)) if column.dtype == "str" else []
    joined = " ".join(["", *texts])
    return texts if joined.count(" ") == len(texts) and _PLAIN.fullmatch(joined) else []


def _write(header: Sequence[str], rows: Iterable[Iterable[str]], target: Path | TextIO) -> None:
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8-sig", newline="") as file:
            _write(header, rows, file)
        return
    target.write(",".join(map(_cell, header)) + "\n")
    # Readers pass over an empty line, so a lone column's missing value is spelt out.
    target.writelines((",".join(row) or '""') + "\n" for row in rows)


def _frame_rows(frame: "pd.DataFrame") -> Iterator[tuple[str, ...]]:
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        yield from zip(*(_cells(column) for _, column in part.items()), strict=True)


def _cells(column: "pd.Series") -> list[str]:
    """Each distinct value is spelt once."""
    if column.dtype == object:  # Mixed types cannot be pooled: True equals 1.
        return [_cell(value) for value in column.where(column.notna(), None)]
    codes, distinct = column.factorize()
    if column.dtype.kind in "iuf":
        values = list(map(repr, distinct.tolist()))
    elif not (values := plain_texts(column, distinct.tolist())):
        values = list(map(_cell, distinct.tolist()))
    spelt: list[str] = np.array([*values, ""], dtype=object)[codes].tolist()
    return spelt


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    text = str(value)
    if isinstance(value, str) and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
