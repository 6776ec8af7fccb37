"""Fitting an oracle to a whole study, and asking a saved one about a study or a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.charm.reading import StudyRatings, table_ratings
from app.analysis.charm.statements import too_few
from modeling.charm.fitting import finish
from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.training import train_oracle
from modeling.errors import ModelError
from study.folder import Study
from study.selection import EVERYTHING, Selection
from study.tables.reading.options import NO_OPTIONS, TableOptions


def fit_oracle(folder: str | Path, selection: Selection = EVERYTHING, seed: int = 0) -> Oracle:
    """The `adaptive` oracle of the study in `folder`, with no cross-validation."""
    reading = StudyRatings.of(Study.open(folder), selection)
    if shortfall := too_few(reading.ratings):
        raise ModelError(f"{folder}: {shortfall.text}")
    return finish(train_oracle(reading.with_scenes(), seed))


def predict(oracle: Oracle, source: str | Path, options: TableOptions = NO_OPTIONS) -> pd.DataFrame:
    """A row for each rating that a study would fit, or for each such row of a table, in its order.

    Each row's probabilities use that person's earlier answers only. `attrs["notes"]` says how a
    table was read and what was left out.
    """
    if Path(source).is_dir():
        options.refuse_for_study(source)
        reading = StudyRatings.of(Study.open(source))
        rows, ratings, notes = reading.rows, reading.with_scenes(), []
    else:
        rows, ratings = table_ratings(Path(source), options)
        notes = list(rows.attrs["notes"])
        if left_out := rows.attrs["rows"] - int(ratings.rated.sum()):
            notes.append(
                f"Timeouts, practice, short windows and excluded rows are left out: {left_out:,}."
            )
    known = rows[["participant", "task", "clip", "window", "value"]]
    predicted = known.join(oracle.predict(ratings).set_axis(rows.index))[ratings.rated]
    if oracle.traits.coefficients.any() and np.isnan(oracle.answers_of(ratings)).all():
        notes.append("Nobody answered the oracle's questionnaire, so all count as average on it.")
    predicted = predicted.sort_index().reset_index(drop=True)
    predicted.attrs = {"notes": tuple(notes)}
    return predicted
