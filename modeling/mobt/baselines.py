"""Models with one utility: Bradley-Terry, Thurstone, Rao-Kupper (1967) and Davidson (1970)."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import log_expit, log_ndtr

from modeling.errors import ModelError
from modeling.mobt.comparisons import Comparisons, as_comparisons
from modeling.mobt.design import DENSE_FEATURES, Design
from modeling.mobt.evaluation.held_out import View
from modeling.mobt.likelihood import outcome_shares
from modeling.mobt.terms import Differences, Terms
from modeling.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

_MOST_STEPS = 300
_TIE_PRECISION = 0.04
_NUDGE = 1e-5


class Family(StrEnum):
    """A kind of model with one utility."""

    BRADLEY_TERRY = "Bradley-Terry"
    THURSTONE = "Thurstone"
    RAO_KUPPER = "Rao-Kupper"
    DAVIDSON = "Davidson"

    @property
    def has_ties(self) -> bool:
        return self in (Family.RAO_KUPPER, Family.DAVIDSON)

    def log_probabilities(self, lead: np.ndarray, tie: float) -> np.ndarray:
        """Of left, right and, with ties, equal: (2 or 3, pairs), where left leads by `lead`."""
        if self is Family.DAVIDSON:
            return np.log(outcome_shares(lead, 0.0, tie, -np.inf)[:3])
        if self is Family.RAO_KUPPER:
            margin = np.logaddexp(0.0, tie)  # The logarithm of their θ, which exceeds 1.
            left, right = log_expit([lead - margin, -lead - margin])
            return np.array([left, right, left + right + np.log(np.expm1(2 * margin))])
        return (log_ndtr if self is Family.THURSTONE else log_expit)([lead, -lead])


@dataclass(frozen=True)
class Baseline:
    """A family, and what it does with `incomparable`: drops it, or counts it as `equal`.

    A family with no ties likewise drops both, or counts both as half a win for each side.
    """

    family: Family
    incomparable_as_equal: bool = False

    def __str__(self) -> str:
        if self.family.has_ties:
            handling = (
                "incomparable as equal" if self.incomparable_as_equal else "incomparable dropped"
            )
        else:
            handling = "ties as half wins" if self.incomparable_as_equal else "ties dropped"
        return f"{self.family}, {handling}"

    @property
    def views(self) -> tuple[View, ...]:
        """Those on which its predictions mean something."""
        if not self.family.has_ties:
            return (View.LEFT_OR_RIGHT,)
        if self.incomparable_as_equal:
            return View.INCOMPARABLE_AS_EQUAL, View.LEFT_OR_RIGHT
        return View.INCOMPARABLE_DROPPED, View.LEFT_OR_RIGHT

    def fit(
        self, comparisons: Comparisons | pd.DataFrame, penalty: float | None = None
    ) -> ScalarModel:
        """Fit by Fisher scoring, with `penalty` · ‖w‖² / 2 on the unit-free weights.

        With None, the evidence chooses the penalty (MacKay 1992), so that a baseline is not
        beaten merely by overfitting.
        """
        comparisons = as_comparisons(comparisons)
        design = Design.of(comparisons)
        tally = design.tally(comparisons.counts)
        undecided = (tally[2] + tally[3]) * self.incomparable_as_equal
        if not self.family.has_ties:
            tally = tally[:2] + undecided / 2
        else:
            tally = np.array([*tally[:2], undecided if self.incomparable_as_equal else tally[2]])
        values = _fisher_scoring(self.family, design, tally, penalty)
        weights, tie = values[:-1] * design.per_unit, float(values[-1])
        return ScalarModel(self, comparisons.terms, weights, tie)


BASELINES = tuple(Baseline(family, as_equal) for family in Family for as_equal in (False, True))


@dataclass(frozen=True, eq=False)
class ScalarModel:
    """A fitted baseline."""

    baseline: Baseline
    terms: Terms
    weights: np.ndarray
    tie: float

    def predict_proba(
        self, left: ArrayLike | pd.DataFrame, right: ArrayLike | None = None
    ) -> np.ndarray:
        """(rows, 4), with 0 for the outcomes that the family does not have."""
        return self.probabilities(self.terms.differences_of(left, right))

    def probabilities(self, differences: Differences) -> np.ndarray:
        known = self.baseline.family.log_probabilities(differences @ self.weights, self.tie)
        return np.pad(np.exp(known.clip(-700)).T, ((0, 0), (0, 4 - len(known))))


@one_thread()
def _fisher_scoring(
    family: Family, design: Design, tally: np.ndarray, penalty: float | None
) -> np.ndarray:
    """The weights, then the tie parameter."""
    pairs = design.pairs.astype(float)
    expected_square = 1 / design.typical_length**2
    ridge = 1 / expected_square if penalty is None else max(penalty, 1e-9)
    values = np.zeros(design.width + 1)

    def loss_at(values: np.ndarray) -> float:
        fit = (tally * family.log_probabilities(pairs @ values[:-1], values[-1])).sum()
        return precisions @ values**2 / 2 - fit

    for _ in range(_MOST_STEPS):
        precisions = np.append(np.full(design.width, ridge), _TIE_PRECISION)
        lead, tie = pairs @ values[:-1], values[-1]
        log_p = family.log_probabilities
        by_lead = (log_p(lead + _NUDGE, tie) - log_p(lead - _NUDGE, tie)) / (2 * _NUDGE)
        by_tie = (log_p(lead, tie + _NUDGE) - log_p(lead, tie - _NUDGE)) / (2 * _NUDGE)
        expected = tally.sum(axis=0) * np.exp(log_p(lead, tie))
        downhill = np.append((tally * by_lead).sum(axis=0) @ pairs, (tally * by_tie).sum())
        downhill -= precisions * values
        edge = np.append(
            (expected * by_lead * by_tie).sum(axis=0) @ pairs, (expected * by_tie**2).sum()
        )
        step, variances = _solve(
            design, (expected * by_lead**2).sum(axis=0), edge, precisions, downhill
        )
        promised, before, last_ridge = step @ downhill, loss_at(values), ridge
        while loss_at(values + step) > before and np.abs(step).max() > 1e-12:
            step /= 2
        values += step
        if penalty is None:
            determined = design.width - ridge * variances[:-1].sum()
            ridge = (determined + 2) / (values[:-1] @ values[:-1] + 2 * expected_square)
        if promised < 1e-6 + 1e-12 * abs(before) and abs(ridge / last_ridge - 1) < 1e-2:
            return values
    raise ModelError(f"The {family} fit does not converge. A penalty would make it.")


def _solve(
    design: Design,
    information: np.ndarray,
    edge: np.ndarray,
    precisions: np.ndarray,
    downhill: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's step, and each parameter's variance. `edge` is the tie's row of the curvature."""
    if design.width <= DENSE_FEATURES:
        curvature = np.pad(design.gram(information), (0, 1))
        curvature[-1] = curvature[:, -1] = edge
        covariance = np.linalg.inv(curvature + np.diag(precisions))
        return covariance @ downhill, np.diag(covariance)

    def times(vector: np.ndarray) -> np.ndarray:
        inner = (information * (design.pairs @ vector[:-1])) @ design.pairs
        return np.append(inner + edge[:-1] * vector[-1], edge @ vector) + precisions * vector

    variances = 1 / (np.append(design.gram_diagonal(information), edge[-1]) + precisions)
    shape = (len(downhill),) * 2
    step, _ = cg(LinearOperator(shape, matvec=times), downhill, M=diags_array(variances))
    return step, variances
