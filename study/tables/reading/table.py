"""A table of a user's file, whose cells are asked for as text, numbers or labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.tables.reading.numbers import marks_shown, readings

CELL_END = "\0"  # No cell holds one.
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "<na>"))
_LARGEST_WHOLE = 2**53
_GLANCE = 2_000  # Characters, or about a screenful of cells.
_SETTLE_IT = "Write it without a thousands separator, or with a fourth decimal"
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso"), False),
}


def column_key(name: str) -> str:
    """`Delay (s)`, `delay s` and `delayS` are all `delay_s`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_") or name


def _run_together(key: str) -> str:
    """`timedout` is `timed_out`, but Qualtrics' `q1_1` is not `q11`."""
    return re.sub(r"(?<![0-9])_|_(?![0-9])", "", key)


def label_key(text: str) -> str:
    """A label without its letter case, spacing, full stop and style of apostrophe."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"_|(?<=\w)-|(?<=\w)\.$", " ", plain).split())


@dataclass
class Table:
    """Trimmed cells under each `column_key`, in `rows` numbered as a spreadsheet's are.

    `headings` gives each column's name as the file spells it, and `notes` what a person should
    know about how the file was read. `separator` is empty for a workbook. A column is one string
    with `CELL_END` after each cell, which takes far less time and memory than a string a cell.
    """

    path: Path
    rows: pd.Index
    _columns: dict[str, str]
    headings: dict[str, str]
    separator: str = ""
    qualtrics: bool = False
    notes: list[str] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)
    _pools: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def find(self, *names: str) -> str | None:
        """The column under the first name or, failing that, under just one of the others."""
        spelt = {_run_together(key): key for key in self.headings}
        keys = [column_key(name) for name in names]
        found = [key if key in self else spelt.get(_run_together(key)) for key in keys]
        others = list(dict.fromkeys(filter(None, found)))
        if not found[0] and len(others) > 1:
            listed = " and ".join(repr(self.headings[key]) for key in others)
            raise StudyError(
                f"{self.path}: {listed} could each be {names[0]}. Name one {names[0]}."
            )
        return others[0] if others else None

    def require(self, *names: str) -> str:
        if column := self.find(*names):
            return column
        raise StudyError(
            f"{self.path}: no column is named {names[0]}. "
            f"The header has {listing(self.headings.values())}."
        )

    def note_unread(self) -> None:
        """Tell of the columns that nothing has asked for."""
        if unread := [heading for key, heading in self.headings.items() if key not in self._read]:
            self.notes.append(f"These columns were not read: {listing(unread, 20)}.")

    def cells(self, column: str) -> pd.Series:
        """A column's text as it stands. Looking does not count as reading it."""
        codes, distinct = self._pool(column)
        return pd.Series(distinct[codes], index=self.rows, dtype=object, copy=False)

    def distinct(self, column: str) -> np.ndarray:
        return self._pool(column)[1]

    def first_cells(self, column: str) -> list[str]:
        return self._columns[column][:_GLANCE].split(CELL_END)[:-1]

    def last_cell(self, column: str) -> str:
        packed = self._columns[column]
        return packed[packed.rfind(CELL_END, 0, -1) + 1 : -1]

    def text(self, column: str | None, *, required: bool = False) -> pd.Series:
        """Like every getter, it gives missing values for the column None. R writes one as NA."""
        if column is None:
            return pd.Series(None, index=self.rows, dtype=object)
        self._read.add(column)
        codes, distinct = self._pool(column)
        empty = distinct == ""
        if required:
            self.refuse(empty[codes], column, "is empty")
            return self.cells(column)
        texts = np.where(empty | (distinct == "NA"), np.nan, distinct)
        return pd.Series(texts[codes], index=self.rows, dtype=object, copy=False)

    def numbers(
        self, column: str | None, *, required: bool = False, whole: bool = False
    ) -> pd.Series:
        """Finite floats, NaN where a cell is empty or says NA. `whole` ones have no decimals."""
        if column is None:
            return pd.Series(np.nan, index=self.rows)
        self._read.add(column)
        values = self._plain_numbers(column)
        if values is None:
            codes, distinct = self._pool(column)
            values = self._written_numbers(column, distinct, whole)[codes]
        self.refuse(np.isinf(values), column, "is too large")
        if required:
            self.refuse(np.isnan(values), column, "is empty, and needs a number")
        return pd.Series(values, index=self.rows)

    def whole_numbers(
        self, column: str | None, *, required: bool = False, least: int = 0
    ) -> pd.Series:
        """Integers, with pandas' NA where a cell is empty."""
        if column is None:
            return self.numbers(None).astype("Int64")
        values = self.numbers(column, required=required, whole=True)
        wrong = (values % 1 > 0) | (values < least)
        self.refuse(wrong, column, f"should be a whole number from {least} up")
        self.refuse(values > _LARGEST_WHOLE, column, "is too large")
        return values.astype("Int64")

    def labelled(self, column: str | None, meanings: Mapping[str, Any], expected: str) -> pd.Series:
        """What each cell means. A number matches however it is written: "+1", "1.0" or "1"."""
        read = label_reader(meanings)
        return self.converted(column, read, f"should be {expected}")

    def converted(
        self,
        column: str | None,
        read: Callable[[str], Any],
        cause: str,
        rows: pd.Index | None = None,
    ) -> pd.Series:
        """Each cell, or those in `rows`, through `read`: KeyError or ValueError refuses one."""
        if column is None:
            return self.text(None)
        self._read.add(column)
        codes, distinct = self._pool(column)
        if rows is None:
            rows = self.rows
        else:
            codes = codes[self.rows.get_indexer(rows)]
        values = np.full(len(distinct), None, dtype=object)
        for code in pd.unique(codes):
            try:
                values[code] = read(distinct[code])
            except (KeyError, ValueError):
                self.refuse(pd.Series(codes == code, index=rows), column, cause)
        return pd.Series(values[codes], index=rows, dtype=object, copy=False)

    def truths(self, column: str | None) -> pd.Series:
        """Booleans, with pandas' NA where a cell is empty."""
        if column is None:
            unknown = np.ones(len(self), dtype=bool)
            return pd.Series(pd.arrays.BooleanArray(~unknown, unknown), index=self.rows)
        return self.labelled(column, _TRUTHS, "true or false").astype("boolean")

    def refuse(self, wrong: Any, column: str | None, cause: str) -> None:
        """Stop at the first row where `wrong` is true, if any is, naming it and the cell.

        `wrong` is an array over all rows, or a series over any of them.
        """
        if isinstance(wrong, pd.Series) and not wrong.index.equals(self.rows):
            wrong = wrong.astype("boolean").groupby(level=0).any().reindex(self.rows)
        rows = np.flatnonzero(pd.array(wrong, dtype="boolean").to_numpy(bool, na_value=False))
        if not len(rows):
            return
        place, subject = f"row {self.rows[rows[0]]}", ""
        if column is not None:
            cell = self.cells(column).iloc[rows[0]]
            place += f", column {self.headings[column]!r}"
            subject = f"{cell[:60]!r} " if cell else "the cell "
            if cell:
                cause = cause.replace("is empty", "is a missing value", 1)
        more = f" The same goes for {len(rows) - 1:,} more." if len(rows) > 1 else ""
        raise StudyError(f"{self.path}: {place}: {subject}{cause}.{more}")

    def _pool(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """A column's distinct cells, after each row's place among them."""
        if column not in self._pools:
            cells = np.array(self._columns[column].split(CELL_END)[:-1], dtype=object)
            self._pools[column] = pd.factorize(cells)
        return self._pools[column]

    def _plain_numbers(self, column: str) -> np.ndarray | None:
        """The quick way, for a column that only has numbers as programs write them."""
        packed = self._columns[column]
        mark = "," if "," in packed else "."
        settled = mark not in packed or (mark == "." and self.separator in ("", ","))
        if not settled and marks_shown(self.first_cells(column)) != {mark}:
            return None
        if packed.encode().translate(None, f"0123456789eE+-{mark}{CELL_END}".encode()):
            return None
        line = packed[:-1].replace(",", ".").replace(CELL_END, ",")
        if packed.startswith(CELL_END) or CELL_END * 2 in packed:
            line = ",".join([cell or "nan" for cell in line.split(",")])
        try:
            return np.loadtxt([line], delimiter=",", ndmin=1) if line else None
        except ValueError:
            return None

    def _written_numbers(self, column: str, texts: np.ndarray, whole: bool) -> np.ndarray:
        values = np.full(len(texts), np.nan)
        marks: set[str] | None = None
        for index, text in enumerate(texts):
            found = readings(text)
            if len(set(found.values())) > 1:
                marks = self._decimal_marks(texts, whole) if marks is None else marks
                if len(marks) != 1:
                    cause = f"could be {found['.']:g} or {found[',']:g}. {_SETTLE_IT}"
                    self.refuse(self.cells(column) == text, column, cause)
                found = {mark: found[mark] for mark in marks}
            if found:
                values[index] = next(iter(found.values()))
            elif text.casefold() not in MISSING:
                self.refuse(self.cells(column) == text, column, "is not a number")
        return values

    def _decimal_marks(self, texts: np.ndarray, whole: bool) -> set[str]:
        """What settles 1.250: the rest of its column, else of the table, else the separator."""
        everything = (cell for column in self.headings for cell in self.distinct(column))
        if shown := marks_shown(texts) or marks_shown(everything):
            return shown
        usual = "," if self.separator == ";" else "."
        if whole:
            return {usual} if self.separator in ("", ",", ";") else set()
        other = "." if usual == "," else ","
        return set() if any(other in text for text in texts) else {usual}


def label_reader(meanings: Mapping[str, Any]) -> Callable[[str], Any]:
    """A function from a cell to its meaning: None if it is missing, KeyError if it has none."""
    known = {label_key(label): meaning for label, meaning in meanings.items()}

    def read(text: str) -> Any:
        key = label_key(text)
        if key in known or key in MISSING:
            return known.get(key)
        number = min(readings(text).values(), key=abs, default=np.nan)
        return known[f"{number + 0.0:.17g}"]

    return read


def listing(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
