"""A table of ratings."""

from pathlib import Path

import pandas as pd

from study.records import TrialStatus
from study.tables.importing.answer_cells import (
    answer_reader,
    ask_for_labels,
    label_flags,
    numbers_in,
)
from study.tables.importing.mapping import is_jspsych, keep_trial_rows, map_program_columns
from study.tables.importing.names import one_spelling
from study.tables.importing.respondents import PANEL_IDS, PARTICIPANT_NAMES, participant_column
from study.tables.importing.trials import (
    UNANSWERED_LABELS,
    is_export,
    read_steps,
    read_trials,
    require_rows,
    seconds,
)
from study.tables.reading.labels import label_reader
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table
from study.trials.ratings import RATING_LABELS

COLUMNS = "|".join(
    (*PARTICIPANT_NAMES, *PANEL_IDS, "value|rating|delay(_m?s)?|reward|clip|window|timed_out")
)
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
    map_program_columns(table)
    ratings = clean_ratings(table, participant_column(table, required=True)).reset_index(drop=True)
    if not is_export(table):
        table.note_unread()
    ratings.attrs["notes"] = tuple(table.notes)
    return ratings


def clean_ratings(table: Table, participant: str | None) -> pd.DataFrame:
    column = table.require("value", "rating")
    clips = table.find("clip", "rollout", "item", "video")
    require_rows(table)
    keep_trial_rows(table, column, [clips] if clips else [])
    values = _values(table, column)
    ratings = read_trials(table, participant, values, column)
    ratings["value"] = values.where(ratings["status"] == TrialStatus.ANSWERED).astype("Int64")
    ratings["delay_s"] = seconds(table, "delay", "rt", "response_time")
    ratings["reward"] = table.numbers(table.find("reward"))
    ratings["clip"] = one_spelling(table, table.text(clips))
    ratings["agent"] = one_spelling(table, table.text(table.find("agent")))
    ratings["window"] = table.whole_numbers(table.find("window"), required=True)
    ratings["start"], ratings["stop"] = read_steps(table)
    ratings["full_window"] = table.truths(table.find("full_window")).fillna(True).astype(bool)
    ratings.loc[ratings["left_out"].isna() & ~ratings["full_window"], "left_out"] = "short_window"
    return ratings


def _values(table: Table, column: str) -> pd.Series:
    """Each row's rating, or the status that its cell gives instead."""
    numbers = set(numbers_in(table.distinct(column)))
    # jsPsych stores a button's place, so its 0, 1 and 2 are not Atrium's.
    places = is_jspsych(table) and table.headings[column] in ("response", "button_pressed")
    places = places and any("button" in name for name in table.distinct("trial_type"))
    if places and numbers and not table.options.labels:
        cause = "is a button's place, counted from 0"
        table.refuse(table.cells(column).str.isdecimal(), column, cause, _five_points(0))

    def advise(cells: list[str]) -> str:
        for lowest in (1, 0):
            if len(numbers_in(cells)) == len(cells) and numbers <= set(range(lowest, lowest + 5)):
                return _five_points(lowest)
        if numbers_in(cells) and min(numbers) >= 0:  # On another scale, 1 and 2 are not Atrium's.
            cells = list(dict.fromkeys([*numbers_in(table.distinct(column)).values(), *cells]))
        return ask_for_labels(cells, "RATING")

    cause = "should be a whole number from -2 to 2, or a face's label"
    if table.options.labels:
        cause = "has no --label that makes it a whole number from -2 to 2, or a face's label"
    return table.converted(column, answer_reader(table, label_reader(_VALUES)), cause, None, advise)


def _five_points(lowest: int) -> str:
    flags = label_flags([str(lowest + place) for place in range(5)], sorted(RATING_LABELS))
    return f"If the scale runs from {lowest} (worst) to {lowest + 4} (best), add {flags}."
