"""Everything that a reward is learned from: comparisons and ratings, and who gave them when."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError
from modeling.mobt.comparisons import Comparisons
from modeling.mobt.terms import LENGTH, Terms
from modeling.reward.steps import StepBasis, Steps

if TYPE_CHECKING:
    import pandas as pd


LEVELS = np.arange(-2, 3)
NO_PREVIOUS = -1
# With fewer people than this, nothing can be learned of how people differ.
FEWEST_PEOPLE = 5


@dataclass(frozen=True)
class Ratings:
    """Ratings of what φ (rows, terms) describes. `levels` index `LEVELS`.

    `previous` is the level that the same person gave just before in the same clip, if any.
    `participants` numbers who answered, and `times` orders one person's answers of both kinds.
    """

    shown: np.ndarray
    levels: np.ndarray
    previous: np.ndarray
    tasks: np.ndarray
    participants: np.ndarray
    times: np.ndarray

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, rows: np.ndarray) -> Ratings:
        return Ratings(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Answers:
    """Comparisons, ratings or both, in the same terms. Their participants index `people`.

    `times` orders one person's comparisons among their ratings; by default they come after, in
    the order given. With a `basis`, the features are its functions of the raw steps.
    """

    terms: Terms
    comparisons: Comparisons | None
    ratings: Ratings | None = None
    people: tuple[str, ...] = ()
    times: np.ndarray | None = None
    basis: StepBasis | None = None

    def __post_init__(self) -> None:
        if self.comparisons is None and not self.ratings:
            raise ModelError("There are no ratings or comparisons to fit.")

    @classmethod
    def of(cls, comparisons: Comparisons, ratings: Ratings | None = None) -> Answers:
        """With the people named by their numbers."""
        known = [each.participants for each in (comparisons, ratings) if each is not None]
        count = max((int(people.max()) + 1 for people in known if people is not None), default=0)
        return cls(comparisons.terms, comparisons, ratings, tuple(map(str, range(count))))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, terms: Terms | None = None) -> Answers:
        """From a comparisons table: see `Comparisons.of_frame`."""
        comparisons = Comparisons.of_frame(frame, terms)
        answers = cls.of(comparisons)
        return replace(answers, people=comparisons.names or answers.people)

    @classmethod
    def of_steps(
        cls,
        left: Sequence[Steps],
        right: Sequence[Steps],
        outcomes: ArrayLike,
        participants: ArrayLike | None = None,
    ) -> Answers:
        """From the `(observations, actions)` of each segment compared."""
        if len(left) != len(right) or not len(left):
            raise ModelError(f"There are {len(left)} left segments and {len(right)} right ones.")
        basis = StepBasis.of([*left, *right])
        totals = [
            np.r_[(v := basis.values(*steps)).sum(axis=0), len(v)] for steps in (*left, *right)
        ]
        differences = np.subtract(totals[: len(left)], totals[len(left) :])
        terms = Terms(features=basis.names, extras=(LENGTH,) * bool(differences[:, -1].any()))
        found = Comparisons.checked(
            differences[:, : len(terms)], outcomes, None, terms, participants
        )
        return cls(terms, found, people=found.names, basis=basis)

    @property
    def count(self) -> int:
        return (self.comparisons.answers if self.comparisons else 0) + len(self.ratings or ())

    @property
    def answers_by_person(self) -> np.ndarray:
        found = np.zeros(len(self.people))
        if self.comparisons and self.comparisons.participants is not None:
            found += np.bincount(self.comparisons.participants, self.comparisons.counts, len(found))
        if self.ratings and self.people:
            found += np.bincount(self.ratings.participants, minlength=len(found))
        return found

    @property
    def has_people(self) -> bool:
        """Whether enough known people answered to tell how they differ."""
        return bool(np.count_nonzero(self.answers_by_person) >= FEWEST_PEOPLE)

    def of_people(self, kept: np.ndarray) -> Answers:
        """The answers of the people marked in `kept` (people,), who keep their numbers."""
        comparisons, ratings, times = self.comparisons, self.ratings, self.times
        if comparisons and comparisons.participants is not None:
            rows = np.flatnonzero(kept[comparisons.participants])
            comparisons = comparisons.take(rows) if len(rows) else None
            times = None if times is None else times[rows]
        if ratings:
            ratings = ratings.take(kept[ratings.participants]) or None
        return replace(self, comparisons=comparisons, ratings=ratings, times=times)
