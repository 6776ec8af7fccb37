"""Answered comparisons, checked, from arrays or from a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from modeling.errors import ModelError
from modeling.mobt.likelihood import OUTCOMES

if TYPE_CHECKING:
    import pandas as pd

MAX_FEATURES = 1_000
MAX_ITEMS = 10_000
MAX_ANSWERS = 10**10
# A difference this small beside the values subtracted is their rounding error.
_ROUNDING = 1e-12
_PROBE_PAIRS = 400

Differences: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Comparisons:
    """Row i says that `counts[i]` answers gave `outcomes[i]` for φ(left) − φ(right).

    Where each item has a utility of its own, φ is the item's indicator, `features` names the
    items and `differences` is sparse. `participants` numbers who answered, where that is known.
    """

    differences: Differences
    outcomes: np.ndarray
    counts: np.ndarray
    features: tuple[str, ...]
    participants: np.ndarray | None = None

    @classmethod
    def of_features(
        cls,
        left: ArrayLike,
        right: ArrayLike,
        outcomes: ArrayLike,
        *,
        features: Sequence[str] | None = None,
        counts: ArrayLike | None = None,
        participants: ArrayLike | None = None,
    ) -> Comparisons:
        """`left` and `right` are (rows, features). Outcomes are words, or indexes of `OUTCOMES`."""
        differences = feature_differences(left, right)
        width = differences.shape[1]
        names = [f"feature {i + 1}" for i in range(width)] if features is None else list(features)
        if len(names) != width:
            raise ModelError(f"{len(names)} feature names were given for {width} features.")
        return cls._checked(differences, outcomes, counts, names, participants)

    @classmethod
    def of_items(
        cls,
        left: ArrayLike,
        right: ArrayLike,
        outcomes: ArrayLike,
        *,
        items: Sequence[str] | None = None,
        counts: ArrayLike | None = None,
        participants: ArrayLike | None = None,
    ) -> Comparisons:
        """`left` and `right` name an item in each row. `items` may add some never compared."""
        names = sorted({*_names(left), *_names(right)}) if items is None else list(items)
        if len(names) > MAX_ITEMS:
            raise ModelError(f"There are {len(names):,} items; the limit is {MAX_ITEMS:,}.")
        differences = item_differences(left, right, names)
        return cls._checked(differences, outcomes, counts, names, participants)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Comparisons:
        """Read `outcome`, optional `participant` and `count`, and the two sides.

        The sides are pairs of feature columns (`left_speed`, `right_speed`, ...) or, where there
        are none, item names in `left` and `right`.
        """
        (outcomes,) = columns_of(frame, ["outcome"]).T
        extras = {"counts": frame.get("count"), "participants": frame.get("participant")}
        sided = (str(column).partition("_") for column in frame.columns)
        features = list(dict.fromkeys(n for s, _, n in sided if n and s in ("left", "right")))
        if features:
            return cls.of_features(
                *sides_of(frame, features), outcomes, features=features, **extras
            )
        return cls.of_items(*sides_of(frame, None), outcomes, **extras)

    @classmethod
    def _checked(
        cls,
        differences: Differences,
        outcomes: ArrayLike,
        counts: ArrayLike | None,
        features: Sequence[str],
        participants: ArrayLike | None,
    ) -> Comparisons:
        rows = differences.shape[0]
        for name, values in ("outcomes", outcomes), ("counts", counts), ("people", participants):
            if values is not None and np.shape(values) != (rows,):
                raise ModelError(f"There are {rows} pairs, but {name} of shape {np.shape(values)}.")
        weights = np.ones(rows) if counts is None else _numbers(counts, "counts")
        if (weights < 0).any() or (weights % 1).any():
            raise ModelError("Counts must be whole numbers, and not negative.")
        if not weights.any():
            raise ModelError("There are no comparisons to fit.")
        if weights.sum() > MAX_ANSWERS:
            raise ModelError(f"The counts add up to more than the limit of {MAX_ANSWERS:,}.")
        people = None
        if participants is not None:
            # Rows with no name count as one person's, since they may be.
            names = np.asarray(participants, dtype=object).astype(str)
            people = np.unique(names, return_inverse=True)[1]
        return cls(differences, outcome_indexes(outcomes), weights, tuple(features), people)

    @property
    def itemised(self) -> bool:
        return sparse.issparse(self.differences)

    @property
    def answers(self) -> int:
        return round(self.counts.sum())

    def outcome_counts(self) -> np.ndarray:
        return np.bincount(self.outcomes, self.counts, minlength=4)

    def probe(self) -> Differences:
        """A few hundred of the pairs, spread evenly: enough to tell what weights do."""
        return self.differences[:: -(-len(self.counts) // _PROBE_PAIRS)]

    def with_counts(self, counts: np.ndarray) -> Comparisons:
        """The same pairs, of which a count of 0 leaves one out."""
        return replace(self, counts=counts)

    def includes(self, other: Comparisons) -> bool:
        """Whether every answer of `other` is among these, in whatever order."""
        if (self.features, self.itemised) != (other.features, other.itemised):
            return False
        mix = np.random.default_rng(0).normal(size=len(self.features))
        keys = [(each.differences * mix).sum(axis=1) + 1j * each.outcomes for each in (self, other)]
        _, kinds = np.unique(np.concatenate(keys), return_inverse=True)
        return bool((np.bincount(kinds, np.r_[self.counts, -other.counts]) >= 0).all())

    def log_loss(self, predicted: np.ndarray) -> float:
        """Nats an answer, for probabilities (rows, 4)."""
        given = predicted[np.arange(len(predicted)), self.outcomes]
        return float(-self.counts @ np.log(given) / self.counts.sum())


def as_comparisons(source: Comparisons | pd.DataFrame) -> Comparisons:
    if isinstance(source, Comparisons):
        return source
    if not hasattr(source, "columns"):
        raise ModelError("Give a data frame, or `Comparisons.of_features(left, right, outcomes)`.")
    return Comparisons.of_frame(source)


def differences_for(
    left: ArrayLike | pd.DataFrame, right: ArrayLike | None, features: Sequence[str], itemised: bool
) -> Differences:
    """φ(left) − φ(right) as a model with these features needs it. `left` may be a whole table."""
    if right is None:
        if not hasattr(left, "columns"):
            raise ModelError("Give a comparisons table as a data frame, or both sides as arrays.")
        left, right = sides_of(left, None if itemised else features)
    if itemised:
        return item_differences(left, right, features)
    differences = feature_differences(left, right)
    if differences.shape[1] != len(features):
        raise ModelError(f"The model has {len(features)} features, not {differences.shape[1]}.")
    return differences


def columns_of(frame: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    if missing := [name for name in names if name not in frame.columns]:
        raise ModelError(f"The comparisons have no column {', '.join(map(repr, missing[:5]))}.")
    return frame[list(names)].to_numpy()


def sides_of(frame: pd.DataFrame, features: Sequence[str] | None) -> tuple[np.ndarray, np.ndarray]:
    """The left and right sides of a table: these features, or else item names."""
    if features is None:
        left, right = columns_of(frame, ["left", "right"]).T
        return left, right
    return (
        columns_of(frame, [f"left_{name}" for name in features]),
        columns_of(frame, [f"right_{name}" for name in features]),
    )


def feature_differences(left: ArrayLike, right: ArrayLike) -> np.ndarray:
    first, second = _numbers(left, "left features"), _numbers(right, "right features")
    if first.ndim != 2 or first.shape != second.shape or not first.shape[1]:
        raise ModelError(
            f"Both sides must be (rows, features), not {first.shape} and {second.shape}."
        )
    if first.shape[1] > MAX_FEATURES:
        raise ModelError(f"There are {first.shape[1]:,} features; the limit is {MAX_FEATURES:,}.")
    differences = first - second
    differences[np.abs(differences) <= _ROUNDING * np.abs(first)] = 0.0
    return differences


def item_differences(left: ArrayLike, right: ArrayLike, items: Sequence[str]) -> sparse.csr_array:
    position = {name: index for index, name in enumerate(items)}
    first, second = _names(left), _names(right)
    if len(first) != len(second):
        raise ModelError(
            f"There are {len(first)} items on the left and {len(second)} on the right."
        )
    try:
        columns = np.array([position[name] for name in first + second], dtype=int)
    except KeyError as error:
        raise ModelError(f"The item {error} is not one that the model knows.") from None
    rows = np.tile(np.arange(len(first)), 2)
    signs = np.repeat([1.0, -1.0], len(first))
    return sparse.csr_array((signs, (rows, columns)), shape=(len(first), len(items)))


def outcome_indexes(outcomes: ArrayLike) -> np.ndarray:
    known: dict[Any, int] = {name: i for i, word in enumerate(OUTCOMES) for name in (word, i)}
    given = np.asarray(outcomes, dtype=object).tolist()
    for row, outcome in enumerate(given):
        if outcome not in known or isinstance(outcome, bool):
            raise ModelError(
                f"Row {row + 1}: the outcome {outcome!r} is none of {', '.join(OUTCOMES)}."
            )
    return np.array([known[outcome] for outcome in given], dtype=int)


def _names(values: ArrayLike) -> list[str]:
    given = np.asarray(values, dtype=object).ravel().tolist()
    names = list(map(str, given))
    for row, name in enumerate(names):
        if name in ("None", "nan", "<NA>") and not isinstance(given[row], str):
            raise ModelError(f"Row {row + 1}: an item's name is missing.")
    return names


def _numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"The {what} must be numbers ({error}).") from error
    if len(bad := np.argwhere(~np.isfinite(np.atleast_1d(numbers)))):
        raise ModelError(f"Row {bad[0][0] + 1}: one of the {what} is missing or infinite.")
    return numbers
