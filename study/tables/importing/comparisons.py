"""A table of comparisons."""

import re
from pathlib import Path

import pandas as pd

from study.errors import StudyError
from study.plurals import listing
from study.records import TrialStatus
from study.tables.importing.mapping import (
    SIDE_NAMES,
    keep_trial_rows,
    map_program_columns,
    map_sides,
)
from study.tables.importing.names import distinct_names, one_spelling
from study.tables.importing.outcomes import OUTCOME_NAMES, read_outcomes, winners_outcomes
from study.tables.importing.respondents import PANEL_IDS, PARTICIPANT_NAMES, participant_column
from study.tables.importing.trials import (
    is_export,
    read_steps,
    read_trials,
    require_rows,
    seconds,
)
from study.tables.reading.columns import column_key
from study.tables.reading.numbers import readings
from study.tables.reading.options import NO_OPTIONS, TableOptions, flag
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table
from study.tables.sides import NAMING, NOT_FEATURES, PACKED, SIDES

COLUMNS = "|".join(
    (*PARTICIPANT_NAMES, *PANEL_IDS, *OUTCOME_NAMES, *SIDE_NAMES, "count|(left|right)(_.+)?")
)
_ONSETS = (".started", ".stopped")  # PsychoPy times whatever it shows.


def read_comparisons(
    path: Path, options: TableOptions = NO_OPTIONS, *, need_outcome: bool = True
) -> pd.DataFrame:
    """A row for each of the file's, in its order. `attrs["notes"]` says how it was read.

    Always there: `outcome`, `count`, `participant` (missing if not given), `simulated`, and
    `left_out`, which marks timeouts and the like: see `study.frames.fitted`. `left` and `right`
    are there if the file names items, and `left_X` and `right_X` for each X in `feature_names`.
    So are `left_start`, `left_stop` and their partners, if the file gives them.
    """
    table = read_table(path, COLUMNS, options)
    map_program_columns(table)
    participant = participant_column(table, required=False)
    comparisons, features = clean_comparisons(table, participant, need_outcome=need_outcome)
    steps = [f"{side}_{end}" for side in SIDES for end in ("start", "stop")]
    named = set(distinct_names(comparisons["left"])) - {PACKED["left"]}
    agents = [f"{side}_agent" for side in SIDES]
    unnamed = ([] if named else list(SIDES)) + agents * comparisons[
        agents
    ].isna().to_numpy().all().item()
    if not named or comparisons[steps].isna().to_numpy().all():
        unnamed += steps
    comparisons = pd.concat([comparisons.drop(columns=unnamed), features], axis=1)
    if not is_export(table):
        table.note_unread()
    comparisons.attrs["notes"] = tuple(table.notes)
    return comparisons.reset_index(drop=True)


def feature_names(comparisons: pd.DataFrame) -> list[str]:
    """The features of a table from `read_comparisons`, in the file's order."""
    names = [name.removeprefix("left_") for name in comparisons.columns if name.startswith("left_")]
    return [
        name
        for name in names
        if f"right_{name}" in comparisons
        and not ("left" in comparisons and name in ("start", "stop"))
        and pd.api.types.is_numeric_dtype(comparisons[f"left_{name}"])
    ]


def clean_comparisons(
    table: Table, participant: str | None, *, need_outcome: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The comparisons, and their feature columns."""
    require_rows(table)
    left_won = map_sides(table)
    named = _item_columns(table)
    paired = _feature_columns(table, named)
    if not named and not paired:
        raise StudyError(
            f"{table.path}: needs item names in columns left and right, or features in pairs such "
            f"as left_speed and right_speed. The header has {listing(table.headings.values(), 40)}."
            " Say which name the items with --column left=NAME --column right=NAME, or with "
            "--column winner=NAME --column loser=NAME."
        )
    column = (table.require if need_outcome and not left_won else table.find)(*OUTCOME_NAMES)
    keep_trial_rows(table, column, list(named or next(iter(paired.values()))))
    features = _features(table, paired)
    items = [table.text(key, required=True) for key in named or (None, None)]
    spelt = one_spelling(table, pd.concat(items))
    left, right = spelt.iloc[: len(table)], spelt.iloc[len(table) :]
    if not need_outcome and table.text(column).isna().all():
        column = None
    if left_won and not column:
        outcomes = winners_outcomes(table)
    else:
        outcomes = read_outcomes(table, column, left, right, named)
    comparisons = read_trials(table, participant, outcomes, column)
    comparisons["outcome"] = outcomes.where(comparisons["status"] == TrialStatus.ANSWERED)
    counts = table.whole_numbers(table.find("count"), required=True)
    comparisons["count"] = counts.fillna(1).astype("int64")
    comparisons.loc[comparisons["count"] == 0, "left_out"] = "zero_count"
    comparisons["decision_s"] = seconds(table, "decision", "rt", "response_time")
    comparisons["replays"] = table.whole_numbers(table.find("replays")).fillna(0).astype("int64")
    for side, names in zip(SIDES, (left, right), strict=True):
        comparisons[side] = names
        agents = table.text(table.find(f"{side}_agent") if named else None)
        comparisons[f"{side}_agent"] = one_spelling(table, agents)
        steps = read_steps(table, f"{side}_" if named else "no such column")
        comparisons[f"{side}_start"], comparisons[f"{side}_stop"] = steps
    return comparisons, features


def _item_columns(table: Table) -> tuple[str, str] | None:
    for suffix in ("", *(f"_{name}" for name in NAMING)):
        if any(side + suffix in table for side in SIDES):
            return table.require("left", "left" + suffix), table.require("right", "right" + suffix)
    return None


def _feature_columns(table: Table, named: tuple[str, str] | None) -> dict[str, tuple[str, str]]:
    """The left and the right column of each feature."""
    paired, alone = {}, {}
    for key, heading in table.headings.items():
        side, _, feature = key.partition("_")
        if side not in SIDES or not feature or (named and feature in NOT_FEATURES):
            continue
        pair = (f"left_{feature}", f"right_{feature}")
        absent = [column for column in pair if column not in table]
        if heading.endswith(_ONSETS) or (key == "left_out" and absent):
            continue
        if absent:
            if _has_numbers(table, key) and absent[0] not in table.chosen:
                alone[key] = absent[0]
        elif side == "left" and any(_has_numbers(table, column) for column in pair):
            paired[_feature_name(heading) if column_key(heading) == key else feature] = pair
        elif side == "left":
            table.notes.append(f"{heading!r} and its partner hold no numbers, so are no feature.")
    # Beside named items and no features, a lone `left_handed` is just another column.
    if alone and (paired or not named or len({key.partition("_")[0] for key in alone}) > 1):
        key, partner = next(iter(alone.items()))
        raise StudyError(
            f"{table.path}: the column {table.headings[key]!r} needs a partner, {partner}. Name it "
            f"with {flag('column', partner, 'NAME')}, or add {flag('column', key, '')}."
        )
    return paired


def _features(table: Table, paired: dict[str, tuple[str, str]]) -> pd.DataFrame:
    gaps = is_export(table)  # An export leaves a feature empty for a clip that lacks it.
    features = {}
    for name, pair in paired.items():
        for side, column in zip(SIDES, pair, strict=True):
            features[f"{side}_{name}"] = table.numbers(table.find(column), required=not gaps)
            table.use_as(column, f"{side}_{name} (a feature)")
    return pd.DataFrame(features, index=table.rows)


def _feature_name(heading: str) -> str:
    name = re.sub(r"^\W*left[\W_]*", "", heading, flags=re.IGNORECASE)
    return "_".join(name.casefold().split())


def _has_numbers(table: Table, column: str) -> bool:
    return any(map(readings, table.first_cells(column))) or any(
        map(readings, table.distinct(column))
    )
