"""Answered comparisons, checked, from arrays or from a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError
from modeling.mobt.likelihood import OUTCOMES
from modeling.mobt.terms import (
    LENGTH,
    Differences,
    Terms,
    as_frame,
    check_width,
    feature_differences,
    in_order,
    numbers,
    require_columns,
    texts,
)

if TYPE_CHECKING:
    import pandas as pd

MAX_ANSWERS = 10**10
_PROBE_PAIRS = 400


@dataclass(frozen=True)
class Comparisons:
    """Answers to pairs: `counts[i]` of them gave `outcomes[i]` for `differences[i]`.

    A difference is φ(left) − φ(right), and `terms` names its columns. `participants` numbers who
    answered, where that is known, and `names` are theirs.
    """

    differences: Differences
    outcomes: np.ndarray
    counts: np.ndarray
    terms: Terms
    participants: np.ndarray | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of_features(
        cls,
        left: ArrayLike,
        right: ArrayLike,
        outcomes: ArrayLike,
        *,
        features: Sequence[str] | None = None,
        lengths: tuple[ArrayLike, ArrayLike] | None = None,
        counts: ArrayLike | None = None,
        participants: ArrayLike | None = None,
    ) -> Comparisons:
        """`left` and `right` are (rows, features). Outcomes are words, or indexes of `OUTCOMES`.

        Where clips differ in length, give the steps of each side as `lengths`.
        """
        if features is None and hasattr(left, "columns"):
            features = list(left.columns) if all(isinstance(c, str) for c in left.columns) else None
            right = in_order(right, features) if features else right
        differences = feature_differences(left, right)
        check_width(width := differences.shape[1])
        names = [f"feature {i + 1}" for i in range(width)] if features is None else list(features)
        if len(names) != width:
            raise ModelError(f"{len(names)} feature names were given for {width} features.")
        terms = Terms(features=tuple(names))
        if lengths is not None:
            lead = numbers(lengths[0], "lengths") - numbers(lengths[1], "lengths")
            if lead.shape != (len(differences),):
                raise ModelError(f"There are {len(differences)} pairs, but {lead.size} lengths.")
            if lead.any():
                differences, terms = np.c_[differences, lead], replace(terms, extras=(LENGTH,))
        return cls.checked(differences, outcomes, counts, terms, participants)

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
        terms = Terms(tuple(sorted({*texts(left), *texts(right)}) if items is None else items))
        return cls.checked(terms.differences_of(left, right), outcomes, counts, terms, participants)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, terms: Terms | None = None) -> Comparisons:
        """Read `outcome`, optional `participant` and `count`, and the two sides.

        The sides are pairs of feature columns (`left_speed`, `right_speed`, ...), item names in
        `left` and `right`, or both: see `Terms.of_frame`. Rows with a reason in `left_out`, as a
        study's frame has, are left out.
        """
        if "left_out" in frame.columns and "right_out" not in frame.columns:
            frame = frame[frame["left_out"].isna()]
        require_columns(frame, ["outcome"])
        terms = Terms.of_frame(frame) if terms is None else terms
        people = frame.get("participant")
        people = None if people is None or people.isna().all() else people
        differences = terms.differences(frame)
        return cls.checked(differences, frame["outcome"], frame.get("count"), terms, people)

    @classmethod
    def checked(
        cls,
        differences: Differences,
        outcomes: ArrayLike,
        counts: ArrayLike | None,
        terms: Terms,
        participants: ArrayLike | None,
    ) -> Comparisons:
        """From differences in any terms."""
        rows = differences.shape[0]
        for name, values in ("outcomes", outcomes), ("counts", counts), ("people", participants):
            if values is not None and np.shape(values) != (rows,):
                raise ModelError(f"There are {rows} pairs, but {name} of shape {np.shape(values)}.")
        weights = np.ones(rows) if counts is None else numbers(counts, "counts")
        if (weights < 0).any() or (weights % 1).any():
            raise ModelError("Counts must be whole numbers, and not negative.")
        if not weights.any():
            raise ModelError("There are no comparisons to fit.")
        if weights.sum() > MAX_ANSWERS:
            raise ModelError(f"The counts add up to more than the limit of {MAX_ANSWERS:,}.")
        people, known = None, ()
        if participants is not None:
            # Rows with no name count as one person's, since they may be.
            names = np.asarray(participants, dtype=object).astype(str)
            distinct, people = np.unique(names, return_inverse=True)
            known = tuple(distinct.tolist())
        return cls(differences, outcome_indexes(outcomes), weights, terms, people, known)

    @property
    def features(self) -> tuple[str, ...]:
        return self.terms.names

    @property
    def answers(self) -> int:
        return round(self.counts.sum())

    def outcome_counts(self) -> np.ndarray:
        return np.bincount(self.outcomes, self.counts, minlength=4)

    def probe(self) -> Differences:
        """A few hundred of the pairs, spread evenly: enough to tell what weights do."""
        return self.differences[:: -(-len(self.counts) // _PROBE_PAIRS)]

    def take(self, rows: np.ndarray) -> Comparisons:
        people = None if self.participants is None else self.participants[rows]
        kept = self.differences[rows], self.outcomes[rows], self.counts[rows]
        return Comparisons(*kept, self.terms, people, self.names)

    def with_counts(self, counts: np.ndarray) -> Comparisons:
        """The same pairs, of which a count of 0 leaves one out."""
        return replace(self, counts=counts)

    def includes(self, other: Comparisons) -> bool:
        """Whether every answer of `other` is among these, in whatever order."""
        if self.terms != other.terms:
            return False
        mix = np.random.default_rng(0).normal(size=len(self.terms))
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
    return Comparisons.of_frame(as_frame(source))


def outcome_indexes(outcomes: ArrayLike) -> np.ndarray:
    known = {name: i for i, word in enumerate(OUTCOMES) for name in (word, i)}
    given = np.asarray(outcomes, dtype=object).tolist()
    for row, outcome in enumerate(given):
        if isinstance(outcome, float | np.floating) and np.isfinite(outcome):
            raise ModelError(
                f"Row {row + 1}: the outcome {outcome} is a float, and programs differ in which "
                "side 1.0 favours. Give words. If 1.0 means left, as in imitation: "
                'np.select([y == 1, y == 0], ["left", "right"], "equal").'
            )
        if isinstance(outcome, bool | np.bool_ | list) or outcome not in known:
            raise ModelError(
                f"Row {row + 1}: the outcome {outcome!r} is none of {', '.join(OUTCOMES)}."
            )
    return np.array([known[outcome] for outcome in given], dtype=int)
