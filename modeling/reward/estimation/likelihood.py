"""How likely each answer is, given one person's weights and habits.

Both kinds of answer are a softmax of scores, mixed with answers that ignore the clip. `signals` are
(rows of weights, ...): what the person's weights make of φ. `habits` are (habits, ...).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from modeling.mobt.likelihood import conflict_of, outcome_shares, with_mistakes
from modeling.reward.answers import LEVELS, NO_PREVIOUS

_FLOOR = 1e-12


class Habit(NamedTuple):
    """A number that each person has, with priors on its mean and on how far people differ in it.

    `firmness` is how many people's evidence the prior on `spread` is worth.
    """

    name: str
    centre: float
    doubt: float
    spread: float
    firmness: float = 1.0


class Context(NamedTuple):
    """What a rating depends on besides the clip: the level before it, and its task's number."""

    previous: np.ndarray
    task: np.ndarray


class Likelihood(ABC):
    """The model of one kind of answer."""

    @property
    @abstractmethod
    def habits(self) -> tuple[Habit, ...]: ...

    @abstractmethod
    def probabilities(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> np.ndarray:
        """(outcomes, ...)"""

    @abstractmethod
    def derivatives(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The probabilities, and their derivative by each signal and then by each habit."""


@dataclass(frozen=True)
class ComparisonLikelihood(Likelihood):
    """MOBT, whose signals are the coordinates of δ. Random answers follow `chance` (4,)."""

    chance: np.ndarray

    @property
    def habits(self) -> tuple[Habit, ...]:
        return (
            Habit("side", 0.0, 0.3, 0.1),
            Habit("alpha", 0.0, 3.0, 0.3),
            Habit("beta", -1.0, 3.0, 0.3),
            Habit("mistakes", -4.5, 1.0, 1.0, firmness=30.0),  # Log odds.
        )

    def probabilities(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> np.ndarray:
        shares = self._shares(signals, habits)
        return with_mistakes(shares, expit(habits[3]), _by_outcome(self.chance, shares)) + _FLOOR

    def derivatives(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        shares, conflict, rate = (
            self._shares(signals, habits),
            conflict_of(signals),
            expit(habits[3]),
        )
        chance = _by_outcome(self.chance, shares)
        lead, equal, apart = (
            _shift(shares, _by_outcome(scores, shares), 1 - rate)
            for scores in np.array([[0.5, -0.5, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        )
        return with_mistakes(shares, rate, chance) + _FLOOR, [
            lead,
            *(apart * (across / (conflict + _FLOOR)) for across in signals[1:]),
            lead,
            equal,
            apart,
            (chance - shares) * (rate * (1 - rate)),
        ]

    def _shares(self, signals: np.ndarray, habits: np.ndarray) -> np.ndarray:
        return outcome_shares(signals[0] + habits[0], conflict_of(signals), habits[1], habits[2])


@dataclass(frozen=True)
class RatingLikelihood(Likelihood):
    """An adjacent-category logit, in which level k scores k times the signal, plus the habits.

    A person may also just repeat their last rating.
    """

    tasks: int

    @property
    def habits(self) -> tuple[Habit, ...]:
        return (
            Habit("repeats", -1.0, 2.0, 0.7),  # Log odds.
            Habit("leniency", 0.0, 2.0, 0.4),
            Habit("extremes", 0.0, 2.0, 0.3),
            Habit("sign", 0.0, 1.0, 0.2),
            Habit("neutral", 0.0, 1.0, 0.3),
            Habit("nearness", 0.0, 1.0, 0.2),  # To the last rating.
            *(Habit(f"task {task}", 0.0, 2.0, 0.2) for task in range(1, self.tasks)),
        )

    def probabilities(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> np.ndarray:
        return self.derivatives(signals, habits, context)[0]

    def derivatives(
        self, signals: np.ndarray, habits: np.ndarray, context: Context
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        follows = context.previous != NO_PREVIOUS
        rate = expit(habits[0]) * follows
        levels = _by_outcome(LEVELS, signals)
        away = np.abs(levels - LEVELS[context.previous].astype(levels.dtype))
        patterns = [levels**2, np.sign(levels), (levels == 0).astype(levels.dtype), -away * follows]
        in_task = [context.task == task for task in range(1, self.tasks)]
        leniency = habits[1] + sum(h * mask for h, mask in zip(habits[6:], in_task, strict=True))
        scores = levels * (signals[0] + leniency)
        for habit, pattern in zip(habits[2:6], patterns, strict=True):
            scores += habit * pattern
        shares = np.exp(scores - scores.max(axis=0))
        shares /= shares.sum(axis=0)
        same, higher = (away == 0).astype(levels.dtype), _shift(shares, levels, 1 - rate)
        return with_mistakes(shares, rate, same) + _FLOOR, [
            higher,
            (same - shares) * (rate * (1 - rate)),
            higher,
            *(_shift(shares, pattern, 1 - rate) for pattern in patterns),
            *(higher * mask for mask in in_task),
        ]


def _by_outcome(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    return values.astype(like.dtype).reshape(-1, *[1] * (like.ndim - 1))


def _shift(shares: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`weight` times the derivative of a softmax along `scores`."""
    moved = scores - (shares * scores).sum(axis=0)
    moved *= shares
    moved *= weight
    return moved
