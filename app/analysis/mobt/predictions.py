"""A saved model's probabilities for the comparisons of a study or a table."""

from pathlib import Path

import pandas as pd

from app.analysis.mobt.answers import StudyReader
from modeling.errors import ModelError
from modeling.mobt import OUTCOMES, Model
from study.folder import Study
from study.frames import fitted
from study.tables.importing.comparisons import read_comparisons
from study.tables.importing.trials import name_key


def predict(model: Model, source: Path) -> pd.DataFrame:
    """A row for each of a table's, in its order, or for each comparison that a study would fit.

    `p_left`, `p_right`, `p_equal` and `p_incomparable` follow whichever of `participant`, `left`,
    `right` and `outcome` the source has. `attrs["notes"]` says how a table was read.
    """
    if source.is_dir():
        reader = StudyReader(Study.open(source))
        trials = fitted(reader.trials()[0])
        features, _ = reader.feature_cache.features({*trials["left_clip"], *trials["right_clip"]})
        table = reader.feature_cache.table(trials, features if len(trials) else model.features)
    else:
        table = read_comparisons(source, need_outcome=False)
    try:
        predicted = model.predict_proba(_in_the_models_spelling(table, model))
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from error
    known = table.filter(["participant", "left", "right", "outcome"]).dropna(axis=1, how="all")
    result = known.assign(**{f"p_{name}": predicted[:, i] for i, name in enumerate(OUTCOMES)})
    result.attrs["notes"] = table.attrs.get("notes", ())
    return result


def _in_the_models_spelling(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    if model.itemised:
        spelling = {name_key(name): name for name in model.features}
        exact = set(model.features)
        return table.filter(["left", "right"]).map(
            lambda name: name if name in exact else spelling.get(name_key(name), name)
        )
    columns = [f"{side}_{name}" for side in ("left", "right") for name in model.features]
    spelling = {_column_key(column): column for column in columns}
    return table.rename(columns=lambda c: c if c in columns else spelling.get(_column_key(c), c))


def _column_key(name: str) -> str:
    return "_".join(name.casefold().split())
