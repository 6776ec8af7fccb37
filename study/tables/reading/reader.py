"""The one reader of users' tables: CSV, TSV and xlsx as people save them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.plurals import counted, listing
from study.tables.reading import qualtrics
from study.tables.reading.columns import Column, column_key, keyed_columns
from study.tables.reading.numbers import readings
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.tables.reading.sheets import ABSENT, Sheet, open_sheets
from study.tables.reading.table import CELL_END, Table
from study.tables.spreadsheet import unguarded

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
_HEADER_WITHIN = 50
_ROWS_AT_ONCE = 500  # Few enough to stay in the cache, and not to wake the garbage collector.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_SPACES = [space for space in map(chr, range(128)) if space.isspace()]
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    """A row that may hold the columns' names.

    `row` counts from 1. `known` and `worded` count the names expected, and those not numbers.
    """

    sheet: Sheet
    row: int
    names: list[str]
    known: int
    worded: int


def read_table(path: Path, expected: str = "", options: TableOptions = NO_OPTIONS) -> Table:
    """Read a table, passing over a title, empty rows and Qualtrics' extra header rows.

    `expected` is a regular expression for the `column_key` of columns that the caller hopes for.
    The header is the early row with most of these or, failing that, with most words.
    """
    named = [re.escape(column_key(name)) for name in options.columns.values() if name]
    hoped_for = re.compile("|".join([expected or "(?!)", *named]))
    with open_sheets(path, options.encoding) as sheets:
        header = _find_header(path, sheets, hoped_for)
        if len(header.names) > MAX_COLUMNS:
            raise StudyError(f"{path}: has more than the limit of {MAX_COLUMNS:,} columns.")
        questions, last_row = _qualtrics_rows(header)
        rows, columns = _body(path, header, last_row)
    names = qualtrics.column_names(header.names, questions)
    found = map(Column, names, columns, questions or repeat(""))
    table = Table(
        path,
        rows,
        keyed_columns(path, [column for column in found if column.heading], options.columns),
        options,
        header.sheet.separator,
        header.sheet.encoding,
        qualtrics=last_row > header.row,
    )
    if header.sheet.name and len(sheets) > 1:
        table.notes.append(f"Only the sheet {header.sheet.name!r} was read.")
    if header.row > 1:
        table.notes.append(f"The header is row {header.row}, and what is above it was not read.")
    for index, name in enumerate(header.names):
        if not name and columns[index].strip(CELL_END + ABSENT):
            table.notes.append(f"Column {index + 1} has no name, and was not read.")
    table.keep_chosen_rows(options.where)
    _refuse_summary(table)
    return table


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
    for number, row in enumerate(islice(sheet.rows(), _HEADER_WITHIN), 1):
        names = [_clean(cell) for cell in row]
        while names and not names[-1]:
            names.pop()
        if found and qualtrics.is_question_row(found[-1].names, names):
            break
        short = [name[:200] for name in names[: MAX_COLUMNS + 1]]
        words = [n for n in short if re.search(r"[^\W\d_eE]|^[eE]", n) and not readings(n)]
        known = {key for key in map(column_key, words) if expected.fullmatch(key)}
        if words:
            found.append(_Header(sheet, number, names, len(known), len(words)))
    return found


def _body(path: Path, header: _Header, done: int) -> tuple[pd.Index, list[str]]:
    """The numbers of the rows below row `done` that hold anything, and each column's cells."""
    width = len(header.names)
    last_allowed = done + min(MAX_ROWS, MAX_CELLS // width)
    numbers, parts = [np.arange(0)], []
    for block in _blocks(path, header, done):
        here = np.arange(len(block[0])) + done + 1
        done += len(here)
        if done > last_allowed:
            raise StudyError(
                f"{path}: has more than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells."
            )
        columns = list(map(_packed, block))
        _refuse_swallowed_rows(path, header, columns, here)
        leading = CELL_END + columns[0]
        if any(CELL_END + cell + CELL_END in leading for cell in ("", header.names[0])):
            here, columns = _without_blanks(header, here, columns)
        numbers.append(here)
        parts.append(columns)
    joined = ["".join(part[index] for part in parts) for index in range(width)]
    return pd.Index(np.concatenate(numbers)), joined


def _blocks(path: Path, header: _Header, done: int) -> Iterator[Sequence[Sequence[str]]]:
    """The columns of a few rows at a time."""
    sheet, width = header.sheet, len(header.names)
    source: Iterator[Any] = islice((sheet.lines or sheet.rows)(), done, None)
    for first in count(done + 1, _ROWS_AT_ONCE):
        if not (block := list(islice(source, _ROWS_AT_ONCE))):
            return
        if sheet.lines:
            if set(map(str.count, block, repeat(sheet.separator))) == {width - 1}:
                cells = "".join(block).replace("\n", sheet.separator).split(sheet.separator)
                yield [cells[index : len(block) * width : width] for index in range(width)]
                continue
            block = [line.removesuffix("\n").split(sheet.separator) for line in block]
        if set(map(len, block)) != {width}:
            block = [_fitted_row(path, header, row, n) for n, row in enumerate(block, first)]
        yield list(zip(*block, strict=True))


def _packed(cells: Sequence[str]) -> str:
    """Clean cells, as a `Table` holds them."""
    text = CELL_END.join(cells)
    if not text.isascii() or "'" in text:
        cleaned = {cell: _clean(cell) for cell in set(cells)}
        text = CELL_END.join(map(cleaned.__getitem__, cells))
    elif any(map(text.__contains__, _SPACES)):
        text = CELL_END.join(map(str.strip, cells))
    return text + CELL_END


def _without_blanks(
    header: _Header, numbers: np.ndarray, columns: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Drop empty rows, and the header where files that were joined repeat it."""
    cells = [column.split(CELL_END) for column in columns]
    names = tuple(header.names)
    kept = [any(row) and row != names for row in zip(*cells, strict=True)]
    return numbers[kept[:-1]], [CELL_END.join([*compress(column, kept), ""]) for column in cells]


def _fitted_row(path: Path, header: _Header, row: list[str], number: int) -> list[str]:
    width = len(header.names)
    if len(row) == width:
        return row
    short = bool(header.sheet.separator) and len(row) < width and any(map(_clean, row))
    if any(map(_clean, row[width:])):
        hint = "Name every column, and put quotes around a cell that holds the separator."
    elif short and len(row[-1].splitlines()) > 1 and header.sheet.separator in row[-1]:
        hint = "Is a closing quote missing?"
    else:
        return row[:width] + [ABSENT if short else ""] * (width - len(row))
    raise StudyError(
        f"{path}: row {number}: has {counted(len(row), 'cell')}, but the header in row "
        f"{header.row} has {width}. {hint}"
    )


def _refuse_swallowed_rows(
    path: Path, header: _Header, columns: list[str], numbers: np.ndarray
) -> None:
    """A quote that is never closed takes the rows below into its cell, and they would be lost."""
    separator, width = header.sheet.separator, len(header.names)
    if not separator or width < 2:
        return
    for name, column in zip(header.names, columns, strict=True):
        if "\n" not in column and "\r" not in column:
            continue
        for number, cell in zip(numbers, column.split(CELL_END), strict=False):
            lines = [line for line in cell.splitlines()[1:] if line]
            if lines and all(
                line.count(separator) >= width - 1 > line.count(separator + " ") for line in lines
            ):
                raise StudyError(
                    f"{path}: row {number}, column {name!r}: a quote opens here and takes in the "
                    "rows below. Close or remove it."
                )


def _qualtrics_rows(header: _Header) -> tuple[list[str], int]:
    """The questions' text, if the file has it, and the number of the header's last row."""
    below = islice(enumerate(header.sheet.rows(), 1), header.row, header.row + _HEADER_WITHIN)
    cleaned = ((number, list(map(_clean, row))) for number, row in below)
    first_two = list(islice(((number, row) for number, row in cleaned if any(row)), 2))
    has_ids = [qualtrics.is_import_id_row(row) for _, row in first_two]
    if not first_two or has_ids[0]:
        return [], first_two[0][0] if first_two else header.row
    number, questions = first_two[0]
    if not has_ids[-1] and not qualtrics.is_question_row(header.names, questions):
        return [], header.row
    width = len(header.names)
    return (questions + [""] * width)[:width], first_two[1][0] if has_ids[-1] else number


def _refuse_summary(table: Table) -> None:
    if len(table) < 2:
        return
    filled = [(column, last) for column in table.headings if (last := table.last_cell(column))]
    filled = [(column, last) for column, last in filled if last != ABSENT]
    if not filled or not all(readings(cell) for _, cell in filled[1:]):
        return
    column, label = filled[0]
    if _SUMMARY.fullmatch(label) and (same := table.cells(column) == label).sum() == 1:
        table.refuse(same, column, "looks like a summary of the rows above. Remove the row")
