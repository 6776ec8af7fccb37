"""Which side won, in the many ways that tables of comparisons say it."""

from collections.abc import Sequence

import pandas as pd

from study.tables.importing.answer_cells import (
    answer_reader,
    ask_for_labels,
    label_flags,
    numbers_in,
)
from study.tables.importing.names import distinct_names, name_key
from study.tables.importing.trials import UNANSWERED_LABELS
from study.tables.reading.columns import column_key
from study.tables.reading.labels import label_key, label_reader, value_key
from study.tables.reading.options import flag
from study.tables.reading.table import Table
from study.tables.sides import SIDES
from study.trials.comparisons import Outcome

OUTCOME_NAMES = ("outcome", "choice", "preference", "winner")
_BOTH_BAD = ("tie (bothbad)", "both bad")  # Chatbot Arena's, which counts them as ties.
_SYNONYMS = {
    Outcome.LEFT: ("l", "left is better", "left better"),
    Outcome.RIGHT: ("r", "right is better", "right better"),
    Outcome.EQUAL: ("tie", "tied", "draw", "same", "about equal", "equally good", "=", *_BOTH_BAD),
    Outcome.INCOMPARABLE: ("better in different ways", "not comparable"),
}
_OUTCOMES = {
    **{label: str(outcome) for outcome, more in _SYNONYMS.items() for label in (outcome, *more)},
    **UNANSWERED_LABELS,
}
_UNKNOWN = "?"


def winners_outcomes(table: Table) -> pd.Series:
    """Of a table with the winner on the left, unless a column marks the row as a tie."""
    tied = table.truths(table.find("tie", "tied", "draw")).fillna(False)
    return tied.map({True: str(Outcome.EQUAL), False: str(Outcome.LEFT)}).astype(object)


def read_outcomes(
    table: Table,
    column: str | None,
    left: pd.Series,
    right: pd.Series,
    item_columns: tuple[str, str] | None,
) -> pd.Series:
    """An outcome is a label, the name of the winning item, or the heading of its column."""
    if column is None:
        return table.text(None)
    meanings = {**_side_labels(table, item_columns, pd.concat([left, right])), **_OUTCOMES}
    read_label = answer_reader(table, label_reader(meanings))

    def read(text: str) -> str | None:
        try:
            return read_label(text)
        except KeyError:
            return _UNKNOWN

    outcomes = table.converted(column, read, "")
    _note_both_bad(table, column)
    unknown = outcomes == _UNKNOWN
    if not unknown.any():
        return outcomes
    cells = table.cells(column)
    winner = _keys(cells)
    wins = [winner == _keys(names) for names in (left, right)]
    labelled = {value_key(theirs) for theirs in table.options.labels}
    names_winner = (wins[0] != wins[1]) & ~cells.isin(
        [cell for cell in table.distinct(column) if value_key(cell) in labelled]
    )
    if len(numbers := numbers_in(table.distinct(column))) <= len(Outcome):
        names_winner &= ~cells.isin(list(numbers.values()))  # So few may be codes for the sides.
    wrong = unknown & ~names_winner
    advice = _advice(list(cells[wrong].unique())) if wrong.any() else ""
    table.refuse(wrong, column, f"should be one of {', '.join(Outcome)}", advice)
    # Among names, L is the item called L, on whichever side it stood.
    named = names_winner & ~winner.isin(list(Outcome))
    return outcomes.mask(named & wins[0], "left").mask(named & wins[1], "right")


def _keys(names: pd.Series) -> pd.Series:
    return names.map({name: name_key(name) for name in distinct_names(names)})


def _side_labels(table: Table, columns: tuple[str, str] | None, items: pd.Series) -> dict[str, str]:
    """Under the headings model_a and model_b, "model_a" and "A" both mean the left one."""
    if columns is None:
        return {}
    headings = [table.headings[column] for column in columns]
    labels = dict(zip(headings, SIDES, strict=True))
    letters = [column_key(heading).rpartition("_")[2] for heading in headings]
    if sorted(letters) == ["a", "b"]:
        labels |= dict(zip(letters, SIDES, strict=True))
    names = set(map(label_key, distinct_names(items)))
    return {} if names & set(map(label_key, labels)) else labels


def _note_both_bad(table: Table, column: str) -> None:
    for cell in table.distinct(column):
        if label_key(cell) in _BOTH_BAD and cell not in table.options.labels:
            other = flag("label", cell, Outcome.INCOMPARABLE)
            table.notes.append(f"{cell!r} is read as equal. {other} reads it otherwise.")


def _advice(cells: Sequence[str]) -> str:
    """Both readings of a pair of codes, such as 0 and 1, with any that lies halfway as a tie."""
    numbers = numbers_in(cells)
    codes = list(numbers.values()) if len(numbers) == len(cells) else list(cells)
    middle = 0.5 if 0.5 in numbers else sum(numbers) / 3 if len(numbers) == 3 else None
    tie = [numbers[middle]] if middle in numbers and middle is not None else []
    codes = [code for code in codes if code not in tie]
    if not 1 <= len(codes) <= 2 or {0, 1, 2} == set(numbers):
        return ask_for_labels(cells, "OUTCOME")
    readings = [
        label_flags([*codes, *tie], [*sides[: len(codes)], *[Outcome.EQUAL] * len(tie)])
        for sides in (SIDES, SIDES[::-1])
    ]
    return (
        f"If {codes[0]} means that the left one won, add {readings[0]}. "
        f"If the right one did, add {readings[1]}."
    )
