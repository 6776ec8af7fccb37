"""Fitting a reward in one call, and judging it on people whom it did not see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.evaluation.held_out import Folds, Score
from modeling.mobt.evaluation.objectives import ObjectiveChoice, grow_objectives, try_objectives
from modeling.mobt.learner import fit_subsets
from modeling.mobt.terms import as_frame
from modeling.reward.answers import FEWEST_PEOPLE, Answers
from modeling.reward.learner import RewardLearner
from modeling.reward.model import Reward

if TYPE_CHECKING:
    import pandas as pd

# With more people than this, a sample of them is test enough, and so is one fold.
_MOST_TESTED_PEOPLE = 1_000
_ONE_FOLD_PEOPLE = 300


def fit_reward(
    answers: Answers | Comparisons | pd.DataFrame, objectives: int | None = None, *, seed: int = 0
) -> Reward:
    """Learn a reward. With no `objectives`, held-out answers choose their number."""
    if isinstance(answers, Comparisons):
        answers = Answers.of(answers)
    elif not isinstance(answers, Answers):
        answers = Answers.of_frame(as_frame(answers))
    if objectives is None:
        choice = choose_objectives(answers, seed)
        objectives = choice.objectives if choice else 1
    return RewardLearner(objectives, seed=seed).update(answers, converge=True)


def choose_objectives(answers: Answers, seed: int = 0) -> ObjectiveChoice | None:
    """None with no comparisons."""
    choices = list(try_reward_objectives(answers, seed))
    return choices[-1] if choices else None


def try_reward_objectives(answers: Answers, seed: int = 0) -> Iterator[ObjectiveChoice]:
    """As `try_objectives`, with each held-out answer predicted from that person's earlier ones.

    Ratings say nothing of conflict, so they stay out of it.
    """
    if answers.comparisons is None:
        return
    answers, folds = split_people(replace(answers, ratings=None), seed)
    if not folds.comparisons.outcome_counts()[-1]:
        yield ObjectiveChoice(folds)
    elif not (answers.has_people or answers.basis):
        yield from try_objectives(folds, seed=seed)
    else:
        yield from grow_objectives(folds, lambda count: _predict(answers, folds, count, seed)[0])


@dataclass(frozen=True)
class HeldOut:
    """Predictions of held-out comparisons, in the order of `Folds.predict`.

    `personal` ones use that person's earlier answers, and `unknown` ones do not. `pooled` are
    `fit mobt`'s, with the same objectives; there are none for raw steps.
    """

    folds: Folds
    personal: np.ndarray
    unknown: np.ndarray
    pooled: np.ndarray | None

    @classmethod
    def of(cls, answers: Answers, objectives: int, seed: int = 0) -> HeldOut | None:
        """None if the comparisons are too few to split."""
        if answers.comparisons is None:
            return None
        answers, folds = split_people(answers, seed)
        if not len(folds):
            return None
        pooled = None
        if not answers.basis:
            pooled = folds.predict(
                fit_subsets(folds.comparisons, folds.train, objectives, seed=seed)
            )
            if not (answers.has_people or answers.ratings):
                return cls(folds, pooled, pooled, pooled)
        personal, models = _predict(answers, folds, objectives, seed)
        return cls(folds, personal, folds.predict(models), pooled)

    def loss(self, predicted: np.ndarray, less: np.ndarray | None = None) -> Score:
        score = self.folds.score(predicted, less=less)
        assert score is not None
        return score


def split_people(answers: Answers, seed: int) -> tuple[Answers, Folds]:
    """The answers that are cross-validated, and the folds of their comparisons."""
    assert answers.comparisons is not None
    people = answers.comparisons.participants
    compared = np.zeros(0, dtype=int) if people is None else np.unique(people)
    if len(compared) > _MOST_TESTED_PEOPLE:
        some = np.random.default_rng(seed).choice(compared, _MOST_TESTED_PEOPLE, replace=False)
        answers = answers.of_people(np.isin(np.arange(len(answers.people)), some))
    assert answers.comparisons is not None
    folds = Folds.by_participant(answers.comparisons, seed)
    if len(compared) > _ONE_FOLD_PEOPLE:
        folds = replace(folds, train=folds.train[:1], test=folds.test[:1])
    return answers, folds


def _predict(
    answers: Answers, folds: Folds, objectives: int, seed: int
) -> tuple[np.ndarray, list[Reward]]:
    """The personal predictions of the test rows, and each fold's model."""
    comparisons, predicted, models = folds.comparisons, [], []
    people = comparisons.participants
    for train, test in zip(folds.train, folds.test, strict=True):
        learner = RewardLearner(objectives, seed=seed)
        if people is not None and len(np.unique(people)) >= FEWEST_PEOPLE:
            is_tested = np.isin(np.arange(len(answers.people)), people[test > 0])
            models.append(learner.update(answers.of_people(~is_tested)))
            tested = answers.of_people(is_tested)
            rows = test[is_tested[people]] > 0
            predicted.append(models[-1].personal_probabilities(tested)[rows])
        else:
            models.append(
                learner.update(replace(answers, comparisons=comparisons.with_counts(train)))
            )
            predicted.append(
                models[-1].probabilities(comparisons.differences[np.flatnonzero(test)])
            )
    return np.concatenate(predicted), models
