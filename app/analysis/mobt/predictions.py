"""A saved model's probabilities for the comparisons of a study or a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.mobt.answers import StudyReader
from app.analysis.mobt.feature_cache import name_with_id
from modeling.errors import ModelError
from modeling.mobt import OUTCOMES, Model
from modeling.mobt.terms import SIDES, Terms
from study.folder import Study
from study.frames import fitted
from study.tables.importing.comparisons import read_comparisons
from study.tables.importing.names import name_key
from study.tables.reading.options import NO_OPTIONS, TableOptions


def predict(model: Model, source: Path, options: TableOptions = NO_OPTIONS) -> pd.DataFrame:
    """A row for each of a table's, in its order, or for each comparison that a study would fit.

    `p_left`, `p_right`, `p_equal` and `p_incomparable` follow whichever of `participant`, `left`,
    `right` and `outcome` the source has. `attrs["notes"]` says how a table was read.
    """
    if source.is_dir():
        options.refuse_for_study(source)
        reader = StudyReader(Study.open(source))
        table = fitted(reader.frame())
        if table.empty:
            table = reader.feature_cache.table(table, model.terms.features)
        for side in SIDES:
            # Format 1 told clips of one name apart by their ids, whatever their tasks, and
            # named the step where just one was shown.
            clips = table[f"{side}_clip"].astype(object)
            with_id = clips.map(lambda clip: name_with_id(reader.feature_cache[clip].clip))
            with_step = table[side].astype(str) + ", step " + table[f"{side}_start"].astype(str)
            for older in with_id, with_step:
                table[side] = older.where(older.isin(model.terms.items), table[side])
    else:
        table = read_comparisons(source, options, need_outcome=False)
    try:
        predicted = model.predict_proba(in_the_spelling_of(model.terms, table))
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from error
    return beside_their_rows(predicted, table)


def beside_their_rows(predicted: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    known = table.filter(["participant", "left", "right", "outcome"]).dropna(axis=1, how="all")
    result = known.assign(**{f"p_{name}": predicted[:, i] for i, name in enumerate(OUTCOMES)})
    result.attrs["notes"] = table.attrs.get("notes", ())
    return result


def in_the_spelling_of(terms: Terms, table: pd.DataFrame) -> pd.DataFrame:
    """A comparisons table, with its items and its features' columns spelt as in `terms`."""
    columns = [f"{side}_{name}" for side in SIDES for name in terms.features]
    spelling = {_column_key(column): column for column in columns}
    table = table.rename(columns=lambda c: c if c in columns else spelling.get(_column_key(c), c))
    if terms.items:
        items, exact = {name_key(name): name for name in terms.items}, set(terms.items)
        for side in table.columns.intersection(list(SIDES)):
            names = table[side].dropna().unique()
            table[side] = table[side].map(
                {name: name if name in exact else items.get(name_key(name), name) for name in names}
            )
    return table


def _column_key(name: str) -> str:
    return "_".join(name.casefold().split())
