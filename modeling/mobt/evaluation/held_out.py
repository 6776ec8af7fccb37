"""Splitting answers into folds, and scoring models on the answers that they did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

import numpy as np
import scipy

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.terms import Differences

FOLDS = 5
# With more rows than this, one fold is test enough.
_MANY_ROWS = 20_000


class Predictor(Protocol):
    """Any model that gives the four outcomes' probabilities."""

    def probabilities(self, differences: Differences) -> np.ndarray: ...


class View(Enum):
    """Which outcomes count, and which count as one. Only losses on the same view compare."""

    ALL_FOUR = ((0,), (1,), (2,), (3,))
    INCOMPARABLE_DROPPED = ((0,), (1,), (2,))
    INCOMPARABLE_AS_EQUAL = ((0,), (1,), (2, 3))
    LEFT_OR_RIGHT = ((0,), (1,))

    @property
    def merge(self) -> np.ndarray:
        """(4, classes): 1 where an outcome belongs to a class."""
        return np.array([[outcome in kind for kind in self.value] for outcome in range(4)], float)


@dataclass(frozen=True)
class Score:
    """A mean in nats an answer, and its standard error."""

    mean: float
    error: float
    units: float

    @property
    def interval(self) -> tuple[float, float]:
        """95%, by Student's t on the number of independent units."""
        reach = self.error * float(scipy.special.stdtrit(max(self.units - 1, 1), 0.975))
        return self.mean - reach, self.mean + reach


@dataclass(frozen=True)
class Folds:
    """A split into `train` and `test` counts (folds, rows). `unit` names what is held out."""

    comparisons: Comparisons
    train: np.ndarray
    test: np.ndarray
    unit: str

    @classmethod
    def by_participant(cls, comparisons: Comparisons, seed: int = 0) -> "Folds":
        """Whole people are held out or, with fewer people than folds, single answers."""
        rng = np.random.default_rng(seed)
        people, counts = _people(comparisons), comparisons.counts
        if people is None:
            test = rng.multinomial(counts.astype(np.int64), np.full(FOLDS, 1 / FOLDS)).T
        else:
            test = _deal(people, rng) * counts
        unit = "answers" if people is None else "participants"
        return cls._usable(comparisons, counts - test, test, unit)

    @classmethod
    def by_rollout(cls, comparisons: Comparisons, rollouts: np.ndarray, seed: int = 0) -> "Folds":
        """`rollouts` (rows, 2) names each side's. No fold trains on a pair with its own.

        Each answer is tested once, in the fold of its left rollout.
        """
        sides = _deal(rollouts.ravel(), np.random.default_rng(seed)).reshape(FOLDS, -1, 2)
        counts = comparisons.counts
        return cls._usable(
            comparisons, ~sides.any(axis=2) * counts, sides[..., 0] * counts, "rollouts"
        )

    @classmethod
    def _usable(
        cls, comparisons: Comparisons, train: np.ndarray, test: np.ndarray, unit: str
    ) -> "Folds":
        kept = np.flatnonzero(train.any(axis=1) & test.any(axis=1))
        kept = kept[:1] if train.shape[1] > _MANY_ROWS else kept
        return cls(comparisons, train[kept], test[kept].astype(float), unit)

    def __len__(self) -> int:
        return len(self.train)

    def training_sets(self) -> list[Comparisons]:
        return [self.comparisons.with_counts(counts) for counts in self.train]

    def inner(self) -> list["Folds"]:
        """Each fold's training answers, split along the other folds."""
        found = []
        for fold, outer in enumerate(self.train):
            train = (outer + np.delete(self.train, fold, axis=0) - self.comparisons.counts).clip(0)
            test = np.minimum(np.delete(self.test, fold, axis=0), outer)
            found.append(self._usable(self.comparisons, train, test, self.unit))
        return found

    def predict(self, models: Sequence[Predictor]) -> np.ndarray:
        """Each fold's model's probabilities for that fold's test rows, fold after fold."""
        differences = self.comparisons.differences
        return np.concatenate(
            [
                model.probabilities(differences[np.flatnonzero(tested)])
                for model, tested in zip(models, self.test, strict=True)
            ]
        )

    def score(
        self, predicted: np.ndarray, view: View = View.ALL_FOUR, less: np.ndarray | None = None
    ) -> Score | None:
        """The log loss of what `predict` gave, less that of `less` on the very same answers.

        None if the view leaves no answer. One person's answers count as one observation.
        """
        _, rows = np.nonzero(self.test)
        counts = self.test[self.test > 0]
        classes = view.merge[self.comparisons.outcomes[rows]]
        seen = classes.any(axis=1)
        if not seen.any():
            return None

        def losses(probabilities: np.ndarray) -> np.ndarray:
            merged = probabilities[seen] @ view.merge
            return -np.log((merged * classes[seen]).sum(axis=1) / merged.sum(axis=1))

        values = losses(predicted) - (0.0 if less is None else losses(less))
        counts, people = counts[seen], _people(self.comparisons)
        mean = counts @ values / counts.sum()
        if people is None:
            units, squares = counts.sum(), counts @ (values - mean) ** 2
        else:
            people = people[rows[seen]]
            units = len(np.unique(people))
            squares = (np.bincount(people, counts * (values - mean)) ** 2).sum()
        error = np.sqrt(squares * units / max(units - 1, 1)) / counts.sum()
        return Score(float(mean), float(error), float(units))


def _people(comparisons: Comparisons) -> np.ndarray | None:
    people = comparisons.participants
    return None if people is None or len(np.unique(people)) < FOLDS else people


def _deal(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(folds, rows): whether a row's group was dealt to a fold."""
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    return rng.permutation(len(distinct))[group_of_row] % FOLDS == np.arange(FOLDS)[:, None]
