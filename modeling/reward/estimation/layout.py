"""Where each parameter is, in the population's vector and in a person's.

Both hold rows of weights, and then habits. The rows are overall quality, each axis of conflict and,
where there are both kinds of answer, what the ratings follow. The population's weights are on the
terms, freed of their units. A person's are departures from those, along `directions`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from modeling.errors import ModelError
from modeling.mobt.design import typical_sizes
from modeling.mobt.terms import Terms, dense
from modeling.reward.answers import Answers
from modeling.reward.estimation.likelihood import (
    ComparisonLikelihood,
    Habit,
    Likelihood,
    RatingLikelihood,
)
from modeling.reward.motion import is_motion

MAX_TERMS = 1_500
_MOST_TASKS = 8
_SAMPLED_ROWS = 4_000
# People times the cube of a person's parameters: the cost of integrating them out.
_PEOPLE_WORK = 3e8
_STEP_DIRECTIONS = 6


class Kind(NamedTuple):
    """A kind of answer's likelihood, and the rows of weights and the habits that it uses."""

    likelihood: Likelihood
    rows: np.ndarray
    habits: np.ndarray


@dataclass(frozen=True, eq=False)
class Layout:
    """The shape of a fit's parameters, and the scales that free them of units.

    `directions` (terms, any) are orthonormal. `typical_length` is that of a unit-free φ. Ratings
    are centred on their task's row of `centres`, and there are no `tasks` without ratings.
    """

    objectives: int
    rows: int
    per_unit: np.ndarray
    typical_length: float
    directions: np.ndarray
    chance: np.ndarray
    tasks: tuple[str, ...]
    centres: np.ndarray

    @classmethod
    def of(cls, answers: Answers, objectives: int) -> "Layout":
        terms, comparisons, ratings = answers.terms, answers.comparisons, answers.ratings
        check_terms(terms)
        tasks: tuple[str, ...] = ()
        centres, samples, offered = np.zeros((0, len(terms))), [], np.ones(4)
        if comparisons:
            step = -(-len(comparisons.counts) // (10 * _SAMPLED_ROWS))
            samples.append(dense(comparisons.differences[::step]))
            offered = np.maximum(comparisons.outcome_counts() > 0, [1, 1, 1e-3, 1e-3])
        if ratings:
            names, counts = np.unique(ratings.tasks.astype(str), return_counts=True)
            tasks = tuple(names[np.argsort(-counts, kind="stable")[:_MOST_TASKS]].tolist())
            task = _task_numbers(tasks, ratings.tasks)
            centres = np.array([ratings.shown[task == i].mean(0, float) for i in range(len(tasks))])
            step = -(-len(ratings) // (10 * _SAMPLED_ROWS))
            centred = ratings.shown[::step] - centres[task[::step]]
            samples.append(centred * (np.abs(centred) > 1e-6 * np.abs(ratings.shown[::step])))
        sizes = typical_sizes(samples[0])
        sizes = np.where(sizes > 0, sizes, typical_sizes(samples[-1]))
        sizes[: len(terms.items)] = 1.0
        if answers.basis and (of_steps := sizes[: len(terms.features)]).any():
            of_steps[:] = np.sqrt(np.mean(of_steps**2))  # They are on one scale already.
        elif is_motion(terms):
            # By its own size, the jitter of a resting object would look as large as its fall.
            sizes[: len(terms.features)] = sizes[: len(terms.features)] > 0
        per_unit = np.divide(1.0, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        scaled = [sample[:: -(-len(sample) // _SAMPLED_ROWS)] * per_unit for sample in samples]
        length = max(float(np.sqrt(np.median((scaled[0] ** 2).sum(axis=1)))), 1.0)
        rows = objectives + bool(comparisons and ratings)
        directions = _directions(answers, np.concatenate(scaled), rows)
        chance = offered / offered.sum()
        return cls(objectives, rows, per_unit, length, directions, chance, tasks, centres)

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """Comparisons, and then ratings if there are any."""
        pairs = ComparisonLikelihood(self.chance)
        found = [Kind(pairs, np.arange(self.objectives), np.arange(len(pairs.habits)))]
        if self.tasks:
            ratings = RatingLikelihood(len(self.tasks))
            habits = len(pairs.habits) + np.arange(len(ratings.habits))
            found.append(Kind(ratings, np.array([self.rows - 1]), habits))
        return tuple(found)

    @cached_property
    def habits(self) -> tuple[Habit, ...]:
        return tuple(habit for kind in self.kinds for habit in kind.likelihood.habits)

    @property
    def has_rating_row(self) -> bool:
        return self.rows > self.objectives

    @property
    def size(self) -> int:
        return self.rows * len(self.per_unit) + len(self.habits)

    @property
    def person_size(self) -> int:
        return self.rows * self.directions.shape[1] + len(self.habits)

    def split(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights (..., rows, any) and habits (..., habits) of either kind of vector."""
        cut = vectors.shape[-1] - len(self.habits)
        shape = *vectors.shape[:-1], self.rows, cut // self.rows
        return vectors[..., :cut].reshape(shape), vectors[..., cut:]

    def join(self, weights: np.ndarray, habits: np.ndarray) -> np.ndarray:
        return np.concatenate([weights.reshape(*habits.shape[:-1], -1), habits], axis=-1)

    def places(self, kind: Kind, width: int) -> np.ndarray:
        """Where a kind's parameters are, in a vector whose rows of weights are so wide."""
        weights = kind.rows[:, None] * width + np.arange(width)
        return np.r_[weights.ravel(), self.rows * width + kind.habits]

    def to_person(self, vectors: np.ndarray) -> np.ndarray:
        """The departures that come closest to vectors of the population's."""
        weights, habits = self.split(vectors)
        return self.join(weights @ self.directions, habits)

    def to_population(self, departures: np.ndarray) -> np.ndarray:
        weights, habits = self.split(departures)
        return self.join(weights @ self.directions.T, habits)

    def task_numbers(self, tasks: np.ndarray) -> np.ndarray:
        return _task_numbers(self.tasks, tasks)


def check_terms(terms: Terms) -> None:
    if len(terms) > MAX_TERMS:
        raise ModelError(
            f"There are {len(terms):,} items and features; the limit is {MAX_TERMS:,}. "
            "`fit mobt` takes more, with one reward for everyone."
        )


def _task_numbers(known: tuple[str, ...], tasks: np.ndarray) -> np.ndarray:
    """Any other task counts as the last."""
    names, at = np.unique(tasks.astype(str), return_inverse=True)
    return np.array([known.index(n) if n in known else len(known) - 1 for n in names], int)[at]


def _directions(answers: Answers, sample: np.ndarray, rows: int) -> np.ndarray:
    """Every term or, if that would cost too much, the directions in which clips differ most."""
    width = sample.shape[1]
    if not answers.has_people:
        return np.zeros((width, 0))
    affordable = int(np.clip((_PEOPLE_WORK / len(answers.people)) ** (1 / 3) / rows, 8, 48))
    count = _STEP_DIRECTIONS if answers.basis else affordable
    if width <= count:
        return np.eye(width)
    return linalg.eigh(sample.T @ sample, subset_by_index=(width - count, width - 1))[1]
