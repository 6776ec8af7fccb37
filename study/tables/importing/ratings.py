"""A table of ratings."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from study.records import TrialStatus
from study.tables.importing.trials import (
    PARTICIPANT_NAMES,
    UNANSWERED_LABELS,
    is_export,
    one_spelling,
    read_steps,
    read_trials,
    require_rows,
    seconds,
)
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table
from study.trials.ratings import RATING_LABELS

COLUMNS = "|".join((*PARTICIPANT_NAMES, "value|rating|delay(_m?s)?|reward|clip|window|timed_out"))
_VALUES = {
    **{str(value): value for value in RATING_LABELS},
    **{label: value for value, label in RATING_LABELS.items()},
    **{label.replace("Dis", "Un"): value for value, label in RATING_LABELS.items()},
    **UNANSWERED_LABELS,
}


def read_ratings(path: Path, options: TableOptions = NO_OPTIONS) -> pd.DataFrame:
    """A row for each of the file's, in its order, with the columns of `Frames.ratings`.

    What the file does not give is missing. `attrs["notes"]` says how it was read.
    """
    table = read_table(path, COLUMNS, options)
    ratings = clean_ratings(table).reset_index(drop=True)
    if not is_export(table):
        table.note_unread()
    ratings.attrs["notes"] = tuple(table.notes)
    return ratings


def clean_ratings(table: Table, people: Sequence[str] = PARTICIPANT_NAMES) -> pd.DataFrame:
    column = table.require("value", "rating")
    require_rows(table)
    values = table.labelled(column, _VALUES, "a whole number from -2 to 2, or a face's label")
    ratings = read_trials(table, table.require(*people), values, column)
    ratings["value"] = values.where(ratings["status"] == TrialStatus.ANSWERED).astype("Int64")
    ratings["delay_s"] = seconds(table, "delay", "rt", "response_time")
    ratings["reward"] = table.numbers(table.find("reward"))
    ratings["clip"] = one_spelling(
        table, table.text(table.find("clip", "rollout", "item", "video"))
    )
    ratings["agent"] = one_spelling(table, table.text(table.find("agent")))
    ratings["window"] = table.whole_numbers(table.find("window"), required=True)
    ratings["start"], ratings["stop"] = read_steps(table)
    ratings["full_window"] = table.truths(table.find("full_window")).fillna(True).astype(bool)
    ratings.loc[ratings["left_out"].isna() & ~ratings["full_window"], "left_out"] = "short_window"
    return ratings
