"""The second step of reading a table: other programs' columns and rows, put in Atrium's terms.

A program is known by columns that only it writes. `--column` always has the last word.
"""

from collections import Counter

import pandas as pd

from study.errors import StudyError
from study.plurals import listing
from study.tables.reading.columns import column_key
from study.tables.reading.labels import MISSING
from study.tables.reading.options import flag
from study.tables.reading.table import Table
from study.tables.sides import NAMING, SIDES

_PAIRED = ("", "model", "item", "clip", "video", "option", "stimulus")
# The columns of two sides that leave no doubt. In the first two, the left one won.
WINNER_FIRST = (("winner", "loser"), ("chosen", "rejected"))
_A_AND_B = tuple((f"{noun}_a".lstrip("_"), f"{noun}_b".lstrip("_")) for noun in _PAIRED)
SIDE_NAMES = tuple(name for pair in (*WINNER_FIRST, *_A_AND_B) for name in pair if len(name) > 1)


def map_program_columns(table: Table) -> None:
    if "response_id" in table and ("finished" in table or "recorded_date" in table):
        table.qualtrics = True  # Someone removed the extra header rows.
    if is_mturk(table):
        if "reward" not in table.chosen:
            table.rename({"reward": "payment"})
        given = {
            key: key.partition("_")[2]
            for key in table.columns
            if key.startswith(("input_", "answer_"))
        }
        names = Counter(given.values())
        table.rename({key: name for key, name in given.items() if names[name] == 1})
    if is_jspsych(table):
        table.rename({"rt": "rt_ms"})


def is_mturk(table: Table) -> bool:
    return "worker_id" in table and any(key in table for key in ("assignment_id", "hitid"))


def is_jspsych(table: Table) -> bool:
    return all(key in table for key in ("trial_type", "trial_index", "time_elapsed"))


def is_psychopy(table: Table) -> bool:
    return "psychopy_version" in table or "exp_name" in table


def map_sides(table: Table) -> bool:
    """Rename another layout's two sides `left` and `right`. True if the left one always won."""
    if any(side + suffix in table for side in SIDES for suffix in ("", *(f"_{n}" for n in NAMING))):
        return False
    pairs = [pair for pair in (*WINNER_FIRST, *_A_AND_B) if all(key in table for key in pair)]
    chosen = [pair for pair in pairs if all(map(table.chosen.get, pair))]
    pairs = chosen or [pair for pair in pairs if pair in _A_AND_B] or pairs
    if len(pairs) > 1:
        ours = WINNER_FIRST[0] if pairs[0] in WINNER_FIRST else SIDES
        readings = (
            " ".join(flag("column", s, table.headings[k]) for s, k in zip(ours, p, strict=True))
            for p in pairs
        )
        raise StudyError(f"{table.path}: has several pairs of items. Add {' or '.join(readings)}.")
    for name, side in zip(pairs[0] if pairs else (), SIDES, strict=False):
        own = [key for key in table.columns if key == name or key.startswith(f"{name}_")]
        table.rename({key: side + key.removeprefix(name) for key in own})
    return bool(pairs) and pairs[0] in WINNER_FIRST


def keep_trial_rows(table: Table, answer: str | None, shown: list[str]) -> None:
    """Drop the rows that experiment software writes for instructions, breaks and the like.

    `shown` are the columns that say what a trial showed.
    """
    if shown:
        # In PsychoPy's and jsPsych's files, any screen may have an answer.
        marks = [] if is_psychopy(table) or is_jspsych(table) else [answer, "timed_out"]
        of_a_trial = pd.Series(False, index=table.rows)
        for column in (*marks, *shown):
            if column and column in table and not of_a_trial.all():
                of_a_trial |= _filled(table, column)
        if of_a_trial.any():
            table.keep_rows(of_a_trial, "show nothing to judge")
    elif is_psychopy(table) and answer and _filled(table, answer).any():
        table.keep_rows(_filled(table, answer), f"have no {table.headings[answer]}")
    if is_jspsych(table) and answer:
        _keep_one_trial_type(table, answer)


def _keep_one_trial_type(table: Table, answer: str) -> None:
    types = table.cells("trial_type")
    answered = list(types[_filled(table, answer)].unique())
    if len(answered) > 1 and column_key(table.headings[answer]) in ("response", "button_pressed"):
        flags = " or ".join(flag("where", "trial_type", name) for name in answered[:8])
        raise StudyError(
            f"{table.path}: screens of several types have a response: {listing(answered)}. "
            f"Say which are the trials with {flags}."
        )
    if answered:
        table.keep_rows(types.isin(answered), "are of a trial_type with no answers")


def _filled(table: Table, column: str) -> pd.Series:
    empty = [cell for cell in table.distinct(column) if cell.casefold() in MISSING]
    return ~table.cells(column).isin(empty)
