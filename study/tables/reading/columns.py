"""A file's columns, under the names by which Atrium asks for them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from study.errors import StudyError
from study.plurals import listing

_MOST_HEADINGS = 20


@dataclass(frozen=True)
class Column:
    """One column of a file.

    `heading` is its name as the file spells it, and `question` its text in a file from Qualtrics.
    `cells` is one string with `CELL_END` after each cell, which takes far less time and memory than
    a string a cell. `twin` is the heading of another column of the same name, if there is one.
    """

    heading: str
    cells: str
    question: str = ""
    twin: str = ""


def column_key(name: str) -> str:
    """`Delay (s)`, `delay s` and `delayS` are all `delay_s`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_") or name


def run_together(key: str) -> str:
    """`timedout` is `timed_out`, but Qualtrics' `q1_1` is not `q11`."""
    return re.sub(r"(?<![0-9])_|_(?![0-9])", "", key)


def matching(name: str, columns: Sequence[Column]) -> list[int]:
    """The places of the columns that a user means by a name, or by a question's text."""
    key = run_together(column_key(name))
    for fits in (
        lambda column: column.heading == name,
        lambda column: run_together(column_key(column.heading)) == key,
        lambda column: column.question and column_key(column.question) == column_key(name),
    ):
        if places := [place for place, column in enumerate(columns) if fits(column)]:
            return places
    return []


def no_such_column(name: str, columns: Iterable[Column]) -> str:
    headings = dict.fromkeys(column.heading for column in columns)
    alike = sorted(
        headings, key=lambda h: -SequenceMatcher(None, name.lower(), h.lower()[:99]).ratio()
    )
    shown = listing(headings if len(headings) <= _MOST_HEADINGS else alike, _MOST_HEADINGS)
    return f"no column is named {name}. The header has {shown}."


def keyed_columns(
    path: Path, columns: Sequence[Column], chosen: Mapping[str, str]
) -> dict[str, Column]:
    """Each column under its `column_key`, or under the name that `--column` gives it.

    A column whose name is taken gets a key that starts with a space, which nothing asks for.
    """
    given: dict[int, list[str]] = {}
    for ours, theirs in chosen.items():
        places = matching(theirs, columns) if theirs else []
        if theirs and not places:
            raise StudyError(f"{path}: --column {ours}: {no_such_column(theirs, columns)}")
        if len(places) > 1:
            raise StudyError(f"{path}: {len(places)} columns are named {theirs!r}. Rename one.")
        for place in places:
            given.setdefault(place, []).append(column_key(ours))
    taken = {run_together(column_key(ours)) for ours in chosen}
    keyed: dict[str, Column] = {}
    for place, column in enumerate(columns):
        key = column_key(column.heading)
        if place in given:
            keyed.update(dict.fromkeys(given[place], column))
        elif run_together(key) in taken:
            keyed[f" {place}"] = column
        elif key in keyed:
            keyed[key] = replace(keyed[key], twin=column.heading)
            keyed[f" {place}"] = column
        else:
            keyed[key] = column
    return keyed
