"""Choosing the number of objectives from held-out answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from modeling.mobt.evaluation.held_out import Folds, Score
from modeling.mobt.learner import fit_subsets
from modeling.mobt.likelihood import Outcome

MOST_TRIED = 5
# One more objective must gain this many nats over all the held-out answers: odds of 20 to 1.
_LEAST_TOTAL_GAIN = 3.0
# A further one is ruled out only if its gain is surely below this, in nats an answer, and there
# were answers enough, for each of its weights, to have learned it.
_NEGLIGIBLE_GAIN = 0.01
_ANSWERS_A_WEIGHT = 20


@dataclass(frozen=True)
class ObjectiveChoice:
    """The evidence on how many objectives there are.

    `predicted[i]` is what i + 1 objectives predicted of the held-out answers.
    """

    folds: Folds
    predicted: tuple[np.ndarray, ...] = ()

    def gain(self, objectives: int) -> Score:
        """How much lower the held-out loss is with this many objectives than with one fewer."""
        fewer, more = self.predicted[objectives - 2 : objectives]
        gain = self.folds.score(fewer, less=more)
        assert gain is not None
        return gain

    @property
    def objectives(self) -> int:
        least = _LEAST_TOTAL_GAIN / max(self.folds.test.sum(), 1.0)
        for objectives in range(2, len(self.predicted) + 1):
            if self.gain(objectives).mean <= least:
                return objectives - 1
        return max(len(self.predicted), 1)

    @property
    def could_be_fewer(self) -> bool:
        if self.objectives == 1:
            return False
        gain = self.gain(self.objectives)
        return gain.mean < 2 * gain.error

    @property
    def could_be_more(self) -> bool:
        if self.objectives >= len(self.predicted):
            return True
        gain = self.gain(self.objectives + 1)
        is_short = self.folds.comparisons.answers < self.answers_needed
        return is_short or gain.mean + 2 * gain.error > _NEGLIGIBLE_GAIN

    @property
    def is_settled(self) -> bool:
        return not (self.could_be_fewer or self.could_be_more)

    def allows(self, objectives: int) -> bool:
        """Whether this is the number chosen, or one more that the answers leave room for."""
        is_next = objectives == self.objectives + 1 == len(self.predicted)
        return objectives == self.objectives or (is_next and self.could_be_more)

    @property
    def answers_needed(self) -> int:
        """The fewest answers with which a further objective can be ruled out."""
        return _ANSWERS_A_WEIGHT * (self.objectives + 1) * len(self.folds.comparisons.features)


def try_objectives(
    folds: Folds, *, learn_mistakes: bool = False, seed: int = 0
) -> Iterator[ObjectiveChoice]:
    """`grow_objectives`, for the pooled fit."""

    def predict(objectives: int) -> np.ndarray:
        return folds.predict(
            fit_subsets(
                folds.comparisons, folds.train, objectives, learn_mistakes=learn_mistakes, seed=seed
            )
        )

    return grow_objectives(folds, predict)


def grow_objectives(
    folds: Folds, predict: Callable[[int], np.ndarray]
) -> Iterator[ObjectiveChoice]:
    """Add objectives until one fails to help, yielding the choice so far; the last is final.

    Only `incomparable` answers can reveal a second objective, so with none, one is all it tries.
    """
    choice = ObjectiveChoice(folds)
    yield choice
    if not len(folds):
        return
    has_conflict = folds.comparisons.outcome_counts()[Outcome.INCOMPARABLE] > 0
    for objectives in range(1, MOST_TRIED + 1 if has_conflict else 2):
        choice = ObjectiveChoice(folds, (*choice.predicted, predict(objectives)))
        yield choice
        if choice.objectives < objectives:
            return


def choose_in_each_fold(folds: Folds, *, learn_mistakes: bool = False, seed: int = 0) -> list[int]:
    """The number that each fold's training answers choose, with no sight of its test answers.

    Fold i less fold j is fold j less fold i, so ten fits serve twenty inner folds.
    """
    choices = [ObjectiveChoice(inner) for inner in folds.inner()]
    for objectives in range(1, MOST_TRIED + 1):
        growing = {
            fold: choice
            for fold, choice in enumerate(choices)
            if len(choice.folds) and choice.objectives >= objectives - 1
        }
        subsets = {row.tobytes(): row for each in growing.values() for row in each.folds.train}
        if not subsets:
            break
        counts = np.array(list(subsets.values()))
        models = fit_subsets(
            folds.comparisons, counts, objectives, learn_mistakes=learn_mistakes, seed=seed
        )
        model_of = dict(zip(subsets, models, strict=True))
        for fold, choice in growing.items():
            predicted = choice.folds.predict([model_of[r.tobytes()] for r in choice.folds.train])
            choices[fold] = ObjectiveChoice(choice.folds, (*choice.predicted, predicted))
    return [choice.objectives for choice in choices]
