"""A table of a user's file, whose cells are asked for as text, numbers or labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.plurals import counted, listing
from study.tables.reading.columns import (
    Column,
    column_key,
    matching,
    no_such_column,
    run_together,
)
from study.tables.reading.labels import MISSING, label_key, label_reader
from study.tables.reading.numbers import marks_shown, readings
from study.tables.reading.options import NO_OPTIONS, TableOptions, flag
from study.tables.reading.sheets import ABSENT, UNCALCULATED

CELL_END = "\0"  # No cell holds one.
_LARGEST_WHOLE = 2**53
_GLANCE = 2_000  # Characters, or about a screenful of cells.
_SETTLE_IT = "Write it without a thousands separator, or with a fourth decimal"
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso"), False),
}
_FLAWS = {
    ABSENT: "the row ends before this column. It may be a note, or cut short",
    UNCALCULATED: "holds a formula but not its result. Open and save the workbook, then try again",
}


@dataclass
class Table:
    """A user's table: trimmed cells under each column's key, in rows numbered as in a spreadsheet.

    A column's key is its `column_key`, or the name that `options.columns` gives it. `notes` is what
    a person should know about how the file was read. A workbook has no `separator` or `encoding`.
    Whatever is wrong with a column stops nothing until one of the getters reads it.
    """

    path: Path
    rows: pd.Index
    columns: dict[str, Column]
    options: TableOptions = NO_OPTIONS
    separator: str = ""
    encoding: str = ""
    qualtrics: bool = False
    notes: list[str] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)
    _roles: dict[str, str] = field(default_factory=dict)
    _optional: dict[str, str] = field(default_factory=dict)
    _pools: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    @property
    def headings(self) -> dict[str, str]:
        """Each column's name as the file spells it."""
        return {key: column.heading for key, column in self.columns.items()}

    @cached_property
    def chosen(self) -> dict[str, str]:
        """`options.columns`, by key."""
        return {column_key(ours): theirs for ours, theirs in self.options.columns.items()}

    def find(self, *names: str) -> str | None:
        """The column that the user chose, or that has the first name, or just one of the others."""
        keys = [column_key(name) for name in names]
        if chosen := [key for key in keys if self.chosen.get(key)]:
            keys = chosen
        elif keys[0] in self.chosen:
            return None
        spelt = {run_together(key): key for key in self.columns}
        found = [key if key in self else spelt.get(run_together(key)) for key in keys]
        others = list(dict.fromkeys(filter(None, found)))
        if not found[0] and len(others) > 1:
            headings = [self.columns[key].heading for key in others]
            flags = " or ".join(flag("column", names[0], heading) for heading in headings)
            listed = " and ".join(map(repr, headings))
            raise StudyError(f"{self.path}: {listed} could each be {names[0]}. Add {flags}.")
        if others:
            self._roles.setdefault(others[0], names[0])
            if not chosen:
                self._optional[others[0]] = names[0]
        return others[0] if others else None

    def require(self, *names: str) -> str:
        if column := self.find(*names):
            self._optional.pop(column, None)
            return column
        raise StudyError(
            f"{self.path}: {self.no_such_column(names[0])} "
            f"Say which it is with {flag('column', names[0], 'NAME')}."
        )

    def no_such_column(self, name: str) -> str:
        return no_such_column(name, self.columns.values())

    def rename(self, keys: Mapping[str, str]) -> None:
        """Give columns new keys, unless the new one is in use, or the user spoke of it."""
        for old, new in keys.items():
            if old in self and new not in self and new not in self.chosen:
                self.columns = {new if k == old else k: c for k, c in self.columns.items()}
                self._pools.pop(old, None)
                if old in self.chosen:
                    self.chosen[new] = self.chosen.pop(old)

    def keep_rows(self, kept: pd.Series | np.ndarray, others: str) -> None:
        """Drop the other rows, with a note that they `others`, as in "have no clip"."""
        kept = np.asarray(kept, dtype=bool)
        if kept.all():
            return
        self.notes.append(
            f"Rows that {others} were not read: {counted(int((~kept).sum()), 'row')}, "
            f"from row {self.rows[int(kept.argmin())]}."
        )
        self.rows, flags = self.rows[kept], kept.tolist()
        for key, column in self.columns.items():
            cells = compress(column.cells.split(CELL_END), flags)
            self.columns[key] = replace(column, cells=CELL_END.join([*cells, ""]))
        self._pools.clear()

    def replace_words(self, labels: Mapping[str, str]) -> None:
        """`--label` in a table with no column of answers: a word becomes a number anywhere."""
        if numbers := [theirs for theirs in labels if readings(theirs)]:
            raise StudyError(f"{self.path}: --label {numbers[0]}: here a label is for a word.")
        ours = {label_key(theirs): label for theirs, label in labels.items()}
        for key, column in self.columns.items() if labels else ():
            codes, distinct = self._pool(key)
            cells = np.array([ours.get(label_key(cell), cell) for cell in distinct], dtype=object)
            self.columns[key] = replace(column, cells=CELL_END.join([*cells[codes], ""]))
        self._pools.clear()

    def keep_chosen_rows(self, where: Mapping[str, str]) -> None:
        """Keep the rows that have the given cell in each column, named as the file names it."""
        for name, wanted in where.items():
            places = matching(name, list(self.columns.values()))
            if not places:
                raise StudyError(f"{self.path}: --where: {self.no_such_column(name)}")
            column = list(self.columns)[places[0]]
            chosen = [
                cell for cell in self.distinct(column) if cell.casefold() == wanted.casefold()
            ]
            if not chosen:
                raise StudyError(
                    f"{self.path}: --where: no row has {wanted!r} in the column {name!r}, which "
                    f"holds {listing(self.distinct(column))}."
                )
            self.keep_rows(self.cells(column).isin(chosen), f"have another {name} than {wanted!r}")

    def found(self) -> dict[str, str]:
        """The key of the column that was found, so far, for each of Atrium's names."""
        return {role.partition(" (")[0]: key for key, role in self._roles.items() if key in self}

    def use_as(self, column: str, role: str) -> None:
        """Say what a column became, where that is not the name under which it was found."""
        self._roles[column] = role
        self._read.add(column)

    def roles(self) -> list[tuple[str, str | None]]:
        """Each column's heading in the file's order, with what it became: None if not read."""
        return [
            (column.heading, self._roles.get(key, key) if key in self._read else None)
            for key, column in self.columns.items()
        ]

    def note_roles(self) -> None:
        """Tell what each column became. Call it last, in place of `note_unread`."""
        roles = [(name, role) for name, role in self.roles() if role]
        read = (
            role if role.partition(" (")[0] == name else f"{name!r} as {role}"
            for name, role in roles
        )
        self.notes.append(f"Columns read: {', '.join(read)}.")
        self.note_unread()

    def note_unread(self) -> None:
        """Tell of the columns that nothing has asked for, and refuse any that `--column` names."""
        for key, theirs in self.chosen.items():
            if theirs and key not in self._read:
                raise StudyError(
                    f"{self.path}: {flag('column', key, theirs)}: Atrium reads no column "
                    f"{key} from a table like this one."
                )
        if unread := [heading for heading, role in self.roles() if role is None]:
            self.notes.append(f"These columns were not read: {listing(unread, 20)}.")

    def cells(self, column: str) -> pd.Series:
        """A column's text as it stands. Looking does not count as reading it."""
        codes, distinct = self._pool(column)
        return pd.Series(distinct[codes], index=self.rows, dtype=object, copy=False)

    def distinct(self, column: str) -> np.ndarray:
        return self._pool(column)[1]

    def first_cells(self, column: str) -> list[str]:
        return self.columns[column].cells[:_GLANCE].split(CELL_END)[:-1]

    def last_cell(self, column: str) -> str:
        packed = self.columns[column].cells
        return packed[packed.rfind(CELL_END, 0, -1) + 1 : -1]

    def text(self, column: str | None, *, required: bool = False) -> pd.Series:
        """Like every getter, it gives missing values for the column None. R writes one as NA."""
        if column is None:
            return pd.Series(None, index=self.rows, dtype=object)
        self._start_reading(column)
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
        self._start_reading(column)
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
        advise: Callable[[list[str]], str] | None = None,
    ) -> pd.Series:
        """Each cell, or those in `rows`, through `read`: KeyError or ValueError refuses one.

        `advise` gives the message its last sentence, from the distinct cells that were refused.
        """
        if column is None:
            return self.text(None)
        self._start_reading(column)
        codes, distinct = self._pool(column)
        if rows is None:
            rows = self.rows
        else:
            codes = codes[self.rows.get_indexer(rows)]
        values = np.full(len(distinct), None, dtype=object)
        wrong = np.zeros(len(distinct), dtype=bool)
        for code in pd.unique(codes):
            try:
                values[code] = read(distinct[code])
            except (KeyError, ValueError):
                wrong[code] = True
        if wrong.any():
            advice = advise(list(distinct[wrong])) if advise else ""
            self.refuse(pd.Series(wrong[codes], index=rows), column, cause, advice)
        return pd.Series(values[codes], index=rows, dtype=object, copy=False)

    def truths(self, column: str | None) -> pd.Series:
        """Booleans, with pandas' NA where a cell is empty."""
        if column is None:
            unknown = np.ones(len(self), dtype=bool)
            return pd.Series(pd.arrays.BooleanArray(~unknown, unknown), index=self.rows)
        return self.labelled(column, _TRUTHS, "true or false").astype("boolean")

    def refuse(self, wrong: Any, column: str | None, cause: str, advice: str = "") -> None:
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
            place += f", column {self.columns[column].heading!r}"
            subject = "" if cell in _FLAWS else f"{cell[:60]!r} " if cell else "the cell "
            if cell:
                cause = cause.replace("is empty", "is a missing value", 1)
            if column in self._optional and not advice and self._optional[column] != "participant":
                advice = (
                    f"To leave the column out, add {flag('column', self._optional[column], '')}."
                )
        more = f" The same goes for {len(rows) - 1:,} more." if len(rows) > 1 else ""
        raise StudyError(f"{self.path}: {place}: {subject}{cause}.{more} {advice}".rstrip())

    def _start_reading(self, column: str) -> None:
        found = self.columns[column]
        if found.twin:
            raise StudyError(
                f"{self.path}: the columns {found.heading!r} and {found.twin!r} have the same "
                "name. Rename or remove one."
            )
        for stand_in, cause in _FLAWS.items():
            if stand_in in found.cells:
                self.refuse(self.cells(column) == stand_in, column, cause)
        self._read.add(column)

    def _pool(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """A column's distinct cells, after each row's place among them."""
        if column not in self._pools:
            cells = np.array(self.columns[column].cells.split(CELL_END)[:-1], dtype=object)
            self._pools[column] = pd.factorize(cells)
        return self._pools[column]

    def _plain_numbers(self, column: str) -> np.ndarray | None:
        """The quick way, for a column that only has numbers as programs write them."""
        packed = self.columns[column].cells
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
        wrong = np.zeros(len(texts), dtype=bool)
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
            else:
                wrong[index] = text.casefold() not in MISSING
        self.refuse(wrong[self._pool(column)[0]], column, "is not a number")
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
