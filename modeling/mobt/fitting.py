"""Fitting MOBT in one call."""

from __future__ import annotations

from typing import TYPE_CHECKING

from modeling.mobt.comparisons import Comparisons, as_comparisons
from modeling.mobt.evaluation.held_out import Folds
from modeling.mobt.evaluation.objectives import ObjectiveChoice, try_objectives
from modeling.mobt.learner import Learner
from modeling.mobt.model import Model

if TYPE_CHECKING:
    import pandas as pd


def fit(
    comparisons: Comparisons | pd.DataFrame,
    objectives: int | None = None,
    *,
    learn_mistakes: bool = False,
    seed: int = 0,
) -> Model:
    """Draw from the posterior. With no `objectives`, their number is chosen from held-out answers.

    There is nothing to tune, and the predictions do not depend on the features' units. With
    `learn_mistakes`, a share of the answers, itself learned, is taken to be random. The
    chains run until they converge, and the model's `convergence` says whether they did.
    """
    comparisons = as_comparisons(comparisons)
    if objectives is None:
        choice = choose_objectives(comparisons, learn_mistakes=learn_mistakes, seed=seed)
        objectives = choice.objectives
    return Learner(objectives, learn_mistakes=learn_mistakes, seed=seed).update(
        comparisons, converge=True
    )


def choose_objectives(
    comparisons: Comparisons | pd.DataFrame, *, learn_mistakes: bool = False, seed: int = 0
) -> ObjectiveChoice:
    """The number of objectives that `fit` would take, and whether the answers settle it."""
    folds = Folds.by_participant(as_comparisons(comparisons), seed)
    *_, choice = try_objectives(folds, learn_mistakes=learn_mistakes, seed=seed)
    return choice
