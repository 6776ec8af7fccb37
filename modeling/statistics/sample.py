"""The answers of one measure, with who gave each, what it was about, and its factors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


class FactorKind(StrEnum):
    """What a factor is a property of: a clip (agent, task), a person (condition) or a turn."""

    AGENT = "agent"
    CONDITION = "condition"
    TASK = "task"
    ORDER = "order"


@dataclass(frozen=True, eq=False)
class Factor:
    """Something whose levels are compared. `codes` gives each answer's place in `levels`."""

    name: str
    kind: FactorKind
    levels: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, kind: FactorKind, labels: ArrayLike, name: str = "") -> Self:
        levels, codes = np.unique(labels, return_inverse=True)
        return cls(name or kind.value, kind, tuple(map(str, levels)), codes)


@dataclass(frozen=True)
class Sample:
    """Answers, a row each. `people` and each of `clips` hold whole numbers from 0.

    A rating is about one clip and a comparison about two, which `clips` holds by name. `counts`
    says how many like answers a row stands for.
    """

    values: np.ndarray
    people: np.ndarray
    clips: Mapping[str, np.ndarray] = field(default_factory=dict)
    factors: Sequence[Factor] = ()
    covariate: np.ndarray | None = None
    counts: np.ndarray | None = None

    def averaged(self) -> "Sample":
        """One row for each person, clip and cell. Answers to one showing are not independent."""
        units = crossed(self.people, *self.clips.values(), *(f.codes for f in self.factors))
        first = np.unique(units, return_index=True)[1]
        return Sample(
            self.mean_by(units),
            crossed(self.people[first]),
            {name: crossed(clips[first]) for name, clips in self.clips.items()},
            [replace(factor, codes=factor.codes[first]) for factor in self.factors],
            None if self.covariate is None else self.covariate[first],
        )

    def mean_by(self, groups: np.ndarray) -> np.ndarray:
        counts = np.ones(len(groups)) if self.counts is None else self.counts
        return np.bincount(groups, counts * self.values) / np.bincount(groups, counts)

    def pooled_sd(self, factors: Iterable[Factor]) -> float:
        """The SD of single answers about the mean of their cell, or 0 if it cannot be measured."""
        cells = crossed(np.zeros(len(self.values), dtype=int), *(f.codes for f in factors))
        counts = np.ones(len(cells)) if self.counts is None else self.counts
        squares = counts @ (self.values - self.mean_by(cells)[cells]) ** 2
        return float(np.sqrt(squares / max(counts.sum() - cells.max() - 1, 1)))


def crossed(*groupings: np.ndarray) -> np.ndarray:
    """Number, from 0, the combinations that occur."""
    combined = np.zeros(len(groupings[0]), dtype=np.int64)
    for grouping in groupings:
        size = int(grouping.max()) + 1
        if int(combined.max()) * size > 2**62:
            combined = np.unique(combined, return_inverse=True)[1]
        combined = combined * size + grouping
    return np.unique(combined, return_inverse=True)[1]


def distinct_by(cells: np.ndarray, members: np.ndarray, size: int) -> np.ndarray:
    """How many different members, such as people, each of `size` cells has."""
    stride = int(members.max()) + 1
    return np.bincount(np.unique(cells * stride + members) // stride, minlength=size)
