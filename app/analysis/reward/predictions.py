"""A saved reward's probabilities for the comparisons of a study or a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.mobt import predictions
from app.analysis.reward.reading import RewardReader, table_answers
from modeling.errors import ModelError
from modeling.mobt import OUTCOMES, Model
from modeling.reward import Reward
from study.folder import Study
from study.tables.importing.comparisons import read_comparisons
from study.tables.reading.options import NO_OPTIONS, TableOptions


def predict(
    model: Model, source: Path, options: TableOptions = NO_OPTIONS, *, personal: bool = False
) -> pd.DataFrame:
    """As `app.analysis.mobt.predictions.predict`, for someone unknown.

    If `personal`, each row uses that person's earlier answers, never its own or later ones.
    """
    reward = model if isinstance(model, Reward) else Reward.of_pooled(model)
    needs_steps = reward.inputs in ("steps", "motion")
    if not needs_steps and (reward.is_pooled or not personal):
        predicted = predictions.predict(model, source, options)
    elif source.is_dir():
        options.refuse_for_study(source)
        predicted = _of_study(reward, source, personal)
    elif needs_steps:
        raise ModelError(f"{source}: this reward takes raw steps, which only a study holds.")
    else:
        predicted = _of_table(reward, source, options)
    if personal and reward.is_pooled:
        same = "This model takes everyone to be the same, so earlier answers change nothing."
        predicted.attrs["notes"] = (*predicted.attrs["notes"], same)
    return predicted


def _of_study(reward: Reward, folder: Path, personal: bool) -> pd.DataFrame:
    reader = RewardReader(Study.open(folder))
    pairs, rated = reader.trials()
    found = np.empty((0, len(OUTCOMES)))
    if len(pairs):
        if not (personal and reward.crowd and reward.crowd.layout.tasks):
            rated = rated[:0]
        try:
            answers = reader.answers(pairs, rated, reward.terms, reward.basis)
        except ModelError as error:
            raise ModelError(f"{folder}: {error}") from error
        assert answers.comparisons is not None
        found = (
            reward.personal_probabilities(answers)
            if personal
            else reward.probabilities(answers.comparisons.differences)
        )
    return predictions.beside_their_rows(found, reader.clips.features.table(pairs, ()))


def _of_table(reward: Reward, path: Path, options: TableOptions) -> pd.DataFrame:
    table = read_comparisons(path, options, need_outcome=False)
    known = (table["outcome"].notna() & table["left_out"].isna()).to_numpy()
    rows = predictions.in_the_spelling_of(reward.terms, table)
    # A row with no answer is predicted like any other, and teaches nothing.
    rows = rows.assign(
        outcome=rows["outcome"].where(known, OUTCOMES[0]), count=rows["count"].clip(1)
    )
    try:
        found = reward.personal_probabilities(table_answers(rows, reward.terms), known)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    predicted = predictions.beside_their_rows(found, table)
    if table["participant"].isna().all():
        nameless = "No column is named participant, so the table counts as one person."
        predicted.attrs["notes"] = (*predicted.attrs["notes"], nameless)
    return predicted
