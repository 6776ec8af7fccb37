"""The one reader of users' tables: CSV, TSV and xlsx as people save them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.importers.numbers import readings
from study.importers.sheets import Sheet, open_sheets
from study.importers.table import Table, column_key, listing
from study.spreadsheet import unguarded

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
_HEADER_WITHIN = 50
_CELLS_AT_ONCE = 50_000
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    """`row` counts from 1. `known` and `worded` count the names expected, and those not numbers."""

    sheet: Sheet
    row: int
    names: list[str]
    known: int
    worded: int


def read_table(path: Path, expected: str = "") -> Table:
    """Read a table, passing over a title, empty rows and Qualtrics' extra header rows.

    `expected` is a regular expression for the `column_key` of columns that the caller hopes for.
    The header is the early row with most of these or, failing that, with most words.
    """
    with open_sheets(path) as sheets:
        header = _find_header(path, sheets, re.compile(expected or "(?!)"))
        headings = _headings(path, header)
        blocks = list(_blocks(path, header))
    cells = np.concatenate([np.empty((0, len(header.names)), dtype=object), *blocks])
    del blocks
    rows = np.arange(len(cells)) + header.row + 1
    kept = ~(_rows_equal_to(cells, [""] * len(header.names)) | _rows_equal_to(cells, header.names))
    qualtrics = _qualtrics_rows(cells, np.flatnonzero(kept)[:2])
    kept[:qualtrics] = False
    named = [index for index, name in enumerate(header.names) if name]
    frame = pd.DataFrame(
        {key: cells[kept, index] for key, index in zip(headings, named, strict=True)},
        index=rows[kept],
        dtype=object,
        copy=False,
    )
    table = Table(path, frame, headings, header.sheet.separator, bool(qualtrics))
    if header.sheet.name and len(sheets) > 1:
        table.notes.append(f"Only the sheet {header.sheet.name!r} was read.")
    if header.row > 1:
        table.notes.append(f"The header is row {header.row}, and what is above it was not read.")
    for index, name in enumerate(header.names):
        if not name and (cells[kept, index] != "").any():
            table.notes.append(f"Column {index + 1} has no name, and was not read.")
    _refuse_summary(table)
    return table


def _rows_equal_to(cells: np.ndarray, row: list[str]) -> np.ndarray:
    equal = cells[:, 0] == row[0]
    equal[equal] = (cells[equal] == np.array(row, dtype=object)).all(axis=1)
    return equal


def _clean(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    cell = cell.strip()
    return unguarded(cell) if cell.startswith("'") else cell


def _find_header(path: Path, sheets: list[Sheet], expected: re.Pattern[str]) -> _Header:
    def rank(header: _Header) -> tuple[int, int]:
        return header.known, header.worded

    best = [max(found, key=rank) for s in sheets if (found := _candidates(s, expected))]
    if not best:
        raise StudyError(f"{path}: empty, or has no row of column names at its top.")
    header = max(best, key=rank)
    rivals = [h.sheet.name for h in best if h.sheet.name and h.known == header.known]
    if len(rivals) > 1:
        raise StudyError(
            f"{path}: the sheets {listing(rivals)} could each be the table. "
            "Save the one that you mean as a file of its own."
        )
    return header


def _candidates(sheet: Sheet, expected: re.Pattern[str]) -> list[_Header]:
    found: list[_Header] = []
    try:
        for number, row in enumerate(islice(sheet.rows(), _HEADER_WITHIN), 1):
            names = [_clean(cell) for cell in row]
            while names and not names[-1]:
                names.pop()
            short = [name[:200] for name in names[: MAX_COLUMNS + 1]]
            words = [n for n in short if re.search(r"[^\W\d_eE]|^[eE]", n) and not readings(n)]
            known = {key for key in map(column_key, words) if expected.fullmatch(key)}
            if words:
                found.append(_Header(sheet, number, names, len(known), len(words)))
    except StudyError:
        if not sheet.separator:
            raise  # Under a wrong separator, though, a sound file may well fail to parse.
    return found


def _headings(path: Path, header: _Header) -> dict[str, str]:
    if len(header.names) > MAX_COLUMNS:
        raise StudyError(f"{path}: has more than the limit of {MAX_COLUMNS:,} columns.")
    headings: dict[str, str] = {}
    for name in filter(None, header.names):
        if (key := column_key(name)) in headings:
            raise StudyError(
                f"{path}: row {header.row}: the columns {headings[key]!r} and {name!r} have the "
                "same name. Rename or remove one."
            )
        headings[key] = name
    return headings


def _blocks(path: Path, header: _Header) -> Iterator[np.ndarray]:
    """The rows under the header, a block at a time, so that equal cells share one string."""
    width = len(header.names)
    rows = islice(header.sheet.rows(), header.row, None)
    most_rows = min(MAX_ROWS, MAX_CELLS // width)
    done = 0
    while block := list(islice(rows, _CELLS_AT_ONCE // width)):
        if done + len(block) > most_rows:
            raise StudyError(
                f"{path}: has more than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells."
            )
        for index in [index for index, row in enumerate(block) if len(row) != width]:
            block[index] = _fitted_row(path, header, block[index], header.row + done + index + 1)
        flat = np.fromiter(chain.from_iterable(block), dtype=object, count=len(block) * width)
        codes, distinct = pd.factorize(flat)
        together = "".join(distinct)
        clean = str.strip if together.isascii() and "'" not in together else _clean
        cleaned = np.fromiter(map(clean, distinct), dtype=object, count=len(distinct))
        if "\n" in together or "\r" in together:
            _refuse_swallowed_rows(path, header, cleaned, codes, done)
        yield cleaned[codes].reshape(-1, width)
        done += len(block)


def _fitted_row(path: Path, header: _Header, row: list[str], number: int) -> list[str]:
    width = len(header.names)
    too_long = any(map(_clean, row[width:]))
    too_short = header.sheet.separator and len(row) < width and any(map(_clean, row))
    if too_long or too_short:
        hint = (
            "Name every column, and put quotes around a cell that holds the separator."
            if too_long
            else "Is it a note or cut short, or is a closing quote missing?"
        )
        raise StudyError(
            f"{path}: row {number}: has {len(row)} cell{'s' * (len(row) != 1)}, but the header "
            f"in row {header.row} has {width}. {hint}"
        )
    return row[:width] + [""] * (width - len(row))


def _refuse_swallowed_rows(
    path: Path, header: _Header, distinct: np.ndarray, codes: np.ndarray, done: int
) -> None:
    """A quote that is never closed takes the rows below into its cell, and they would be lost."""
    separator, width = header.sheet.separator, len(header.names)
    if not separator or width < 2:
        return
    for code in [code for code, cell in enumerate(distinct) if "\n" in cell or "\r" in cell]:
        lines = [line for line in distinct[code].splitlines()[1:] if line]
        if lines and all(
            line.count(separator) >= width - 1 > line.count(separator + " ") for line in lines
        ):
            row, column = divmod(int(np.argmax(codes == code)), width)
            raise StudyError(
                f"{path}: row {header.row + done + row + 1}, column {header.names[column]!r}: "
                "a quote opens here and takes in the rows below. Close or remove it."
            )


def _qualtrics_rows(cells: np.ndarray, first_rows: np.ndarray) -> int:
    """How many rows under the header belong to it: the questions' text, then their import ids."""
    for index in first_rows:
        if any(cell.startswith('{"ImportId"') for cell in cells[index]):
            return int(index) + 1
    return 0


def _refuse_summary(table: Table) -> None:
    if len(table) < 2:
        return
    last = table.cells.iloc[-1]
    column = last.index[last != ""][0] if (last != "").any() else None
    if column and _SUMMARY.fullmatch(last[column]):
        same = table.cells[column] == last[column]
        if same.sum() == 1:
            table.refuse(same, column, "looks like a summary of the rows above. Remove the row")
