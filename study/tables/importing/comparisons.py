"""A table of comparisons."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from study.errors import StudyError
from study.records import TrialStatus
from study.tables.importing.trials import (
    PARTICIPANT_NAMES,
    UNANSWERED_LABELS,
    distinct_names,
    is_export,
    name_key,
    one_spelling,
    read_steps,
    read_trials,
    require_rows,
    seconds,
)
from study.tables.reading.numbers import readings
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table, label_reader, listing
from study.trials.comparisons import Outcome

_OUTCOME_NAMES = ("outcome", "choice", "preference", "winner")
COLUMNS = "|".join((*PARTICIPANT_NAMES, *_OUTCOME_NAMES, "count|(left|right)(_.+)?"))
SIDES = ("left", "right")
# The clips whose steps are a study's nameless items.
PACKED = {side: f"{side} items" for side in SIDES}
# After `left_` and `right_`, these name the item. With one of them, start and stop are its steps.
_NAMING = ("clip", "item", "name", "id", "video")
NOT_FEATURES = frozenset((*_NAMING, "start", "stop"))
_SYNONYMS = {
    Outcome.LEFT: ("l", "left is better", "left better"),
    Outcome.RIGHT: ("r", "right is better", "right better"),
    Outcome.EQUAL: ("tie", "tied", "draw", "same", "about equal", "equally good", "="),
    Outcome.INCOMPARABLE: ("better in different ways", "not comparable"),
}
_OUTCOMES = {
    **{label: str(outcome) for outcome, more in _SYNONYMS.items() for label in (outcome, *more)},
    **UNANSWERED_LABELS,
}


def read_comparisons(
    path: Path, options: TableOptions = NO_OPTIONS, *, need_outcome: bool = True
) -> pd.DataFrame:
    """A row for each of the file's, in its order. `attrs["notes"]` says how it was read.

    Always there: `outcome`, `count`, `participant` (missing if not given), `simulated`, and
    `left_out`, which marks timeouts and the like: see `study.frames.fitted`. `left` and `right`
    are there if the file names items, and `left_X` and `right_X` for each X in `feature_names`.
    """
    table = read_table(path, COLUMNS, options)
    comparisons, features = clean_comparisons(table, need_outcome=need_outcome)
    steps = [f"{side}_{end}" for side in SIDES for end in ("start", "stop")]
    named = set(distinct_names(comparisons["left"])) - {PACKED["left"]}
    unnamed = [] if named else list(SIDES)
    comparisons = pd.concat([comparisons.drop(columns=steps + unnamed), features], axis=1)
    if not is_export(table):
        table.note_unread()
    comparisons.attrs["notes"] = tuple(table.notes)
    return comparisons.reset_index(drop=True)


def feature_names(comparisons: pd.DataFrame) -> list[str]:
    """The features of a table from `read_comparisons`, in the file's order."""
    names = [name.removeprefix("left_") for name in comparisons if name.startswith("left_")]
    return [name for name in names if f"right_{name}" in comparisons]


def clean_comparisons(
    table: Table, people: Sequence[str] = PARTICIPANT_NAMES, *, need_outcome: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The comparisons, and their feature columns."""
    require_rows(table)
    named = _item_columns(table)
    features = _features(table, named)
    if not named and features.columns.empty:
        raise StudyError(
            f"{table.path}: needs item names in columns left and right, or features in pairs such "
            f"as left_speed and right_speed. The header has {listing(table.headings.values())}."
        )
    items = [table.text(column, required=True) for column in named or (None, None)]
    spelt = one_spelling(table, pd.concat(items))
    left, right = spelt.iloc[: len(table)], spelt.iloc[len(table) :]
    find = table.require if need_outcome else table.find
    column = find(*_OUTCOME_NAMES)
    if not need_outcome and table.text(column).isna().all():
        column = None
    outcomes = _outcomes(table, column, left, right)
    comparisons = read_trials(table, table.find(*people), outcomes, column)
    comparisons["outcome"] = outcomes.where(comparisons["status"] == TrialStatus.ANSWERED)
    counts = table.whole_numbers(table.find("count"), required=True)
    comparisons["count"] = counts.fillna(1).astype("int64")
    comparisons.loc[comparisons["count"] == 0, "left_out"] = "zero_count"
    comparisons["decision_s"] = seconds(table, "decision", "rt", "response_time")
    comparisons["replays"] = table.whole_numbers(table.find("replays")).fillna(0).astype("int64")
    for side, names in zip(SIDES, (left, right), strict=True):
        comparisons[side] = names
        steps = read_steps(table, f"{side}_" if named else "no such column")
        comparisons[f"{side}_start"], comparisons[f"{side}_stop"] = steps
    return comparisons, features


def _item_columns(table: Table) -> tuple[str, str] | None:
    for suffix in ("", *(f"_{name}" for name in _NAMING)):
        if any(side + suffix in table for side in SIDES):
            return table.require("left" + suffix), table.require("right" + suffix)
    return None


def _features(table: Table, named: tuple[str, str] | None) -> pd.DataFrame:
    features: dict[str, pd.Series] = {}
    gaps = is_export(table)  # An export leaves a feature empty for a clip that lacks it.
    for key, heading in table.headings.items():
        side, _, feature = key.partition("_")
        if side not in SIDES or not feature or (named and feature in NOT_FEATURES):
            continue
        pair = [f"{side}_{feature}" for side in SIDES]
        absent = [column for column in pair if column not in table]
        if key == "left_out" and absent:
            continue
        if absent:
            raise StudyError(f"{table.path}: the column {heading!r} needs a partner, {absent[0]}.")
        if side == "left" and any(_has_numbers(table, column) for column in pair):
            name = _feature_name(heading)
            for each, column in zip(SIDES, pair, strict=True):
                features[f"{each}_{name}"] = table.numbers(column, required=not gaps)
        elif side == "left":
            table.notes.append(f"{heading!r} and its partner hold no numbers, so are no feature.")
    return pd.DataFrame(features, index=table.rows)


def _feature_name(heading: str) -> str:
    name = re.sub(r"^\W*left[\W_]*", "", heading, flags=re.IGNORECASE)
    return "_".join(name.casefold().split())


def _has_numbers(table: Table, column: str) -> bool:
    return any(map(readings, table.first_cells(column))) or any(
        map(readings, table.distinct(column))
    )


def _outcomes(table: Table, column: str | None, left: pd.Series, right: pd.Series) -> pd.Series:
    """An outcome is a label or the name of the winning item."""
    read_label = label_reader(_OUTCOMES)

    def read(text: str) -> str | None:
        try:
            return read_label(text)
        except KeyError:
            return "?"

    outcomes = table.converted(column, read, "")
    unknown = outcomes == "?"
    if column and unknown.any():
        winner = table.cells(column).map(name_key)
        wins = [winner == names.map(name_key, na_action="ignore") for names in (left, right)]
        # Numbers may as well be codes for the sides.
        names_winner = (wins[0] != wins[1]) & ~winner.str.isdecimal()
        table.refuse(unknown & ~names_winner, column, f"should be one of {', '.join(Outcome)}")
        # Among names, L is the item called L, on whichever side it stood.
        named = names_winner & ~winner.isin(list(Outcome))
        outcomes = outcomes.mask(named & wins[0], "left").mask(named & wins[1], "right")
    return outcomes
