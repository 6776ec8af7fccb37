"""The multi-objective Bradley-Terry likelihood. Every fit, torch's included, goes through it.

With δ = u(left) − u(right) in d objectives, the outcome is a softmax of four scores:

    left  mean(δ) / 2     right  −mean(δ) / 2     equal  α     incomparable  ‖δ − mean(δ)‖ + β

and, at the mistake rate ε, a uniformly random outcome instead. The scores see δ only through its
*coordinates*: first its quality, mean(δ), then its d − 1 components across the main diagonal,
whose length is its conflict.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# Scores further than this below the best are raised to it, so that no probability is ever 0.
_SCORE_RANGE = 60.0


class Outcome(IntEnum):
    """An answer to a pair, as an index."""

    LEFT = 0
    RIGHT = 1
    EQUAL = 2
    INCOMPARABLE = 3


OUTCOMES = tuple(outcome.name.lower() for outcome in Outcome)


@cache
def to_coordinates(objectives: int) -> np.ndarray:
    """The (d, d) matrix that takes δ to its coordinates: a mean, then Helmert's contrasts."""
    basis = np.full((objectives, objectives), 1 / objectives)
    for row in range(1, objectives):
        basis[row] = np.r_[np.ones(row), -row, np.zeros(objectives - row - 1)]
        basis[row] /= np.linalg.norm(basis[row])
    basis.flags.writeable = False
    return basis


def to_objectives(objectives: int) -> np.ndarray:
    """The inverse of `to_coordinates`."""
    return np.linalg.inv(to_coordinates(objectives))


def conflict_of(coordinates: np.ndarray, smoothing: float = 0.0) -> np.ndarray:
    """‖δ − mean(δ)‖ from coordinates (d, ...). `smoothing` rounds off its kink at 0."""
    across = coordinates[1:]
    return np.sqrt(np.einsum("i...,i...->...", across, across) + smoothing**2)


def outcome_shares(
    quality: np.ndarray, conflict: ArrayLike, alpha: ArrayLike, beta: ArrayLike
) -> np.ndarray:
    """The probabilities (4, ...) of a deliberate answer. All else broadcasts to `quality`."""
    scores = np.empty((4, *quality.shape), dtype=quality.dtype)
    np.multiply(quality, 0.5, out=scores[Outcome.LEFT, ...])
    np.multiply(quality, -0.5, out=scores[Outcome.RIGHT, ...])
    scores[Outcome.EQUAL] = alpha
    np.add(conflict, beta, out=scores[Outcome.INCOMPARABLE, ...])
    scores -= scores.max(axis=0)
    np.exp(scores.clip(-_SCORE_RANGE, 0.0, out=scores), out=scores)
    scores *= 1 / scores.sum(axis=0)
    return scores


def with_mistakes(
    shares: np.ndarray, mistake_rate: float | np.ndarray, chance: float | np.ndarray = 0.25
) -> np.ndarray:
    """`chance` is how likely a mistake is to give each outcome."""
    answered = shares * (1 - mistake_rate)
    answered += mistake_rate * chance
    return answered


def probabilities(
    delta: ArrayLike, alpha: ArrayLike, beta: ArrayLike, mistake_rate: float = 0.0
) -> np.ndarray:
    """The probabilities (..., 4) of `OUTCOMES`, for utility differences `delta` (..., d)."""
    delta = np.asarray(delta, dtype=float)
    coordinates = np.moveaxis(delta @ to_coordinates(delta.shape[-1]).T, -1, 0)
    shares = outcome_shares(coordinates[0, ...], conflict_of(coordinates), alpha, beta)
    return np.moveaxis(with_mistakes(shares, mistake_rate), 0, -1)


def outcome_odds(delta: Sequence[float], alpha: float, beta: float) -> list[float]:
    """Numbers in proportion to the `probabilities` of one pair, for which arrays are slow."""
    quality = sum(delta) / len(delta)
    conflict = math.hypot(*(each - quality for each in delta))
    scores = quality / 2, -quality / 2, alpha, conflict + beta
    highest = max(scores)
    return [math.exp(score - highest) for score in scores]


def divergence(true: np.ndarray, predicted: np.ndarray) -> float:
    """The KL divergence of `predicted` from `true`, both (pairs, 4), in nats a pair."""
    return float((true * np.log(true / predicted)).sum(axis=1).mean())


class LossAndGradient(NamedTuple):
    """The negative log-likelihood, summed over the pairs, and its derivatives."""

    loss: np.ndarray
    coordinates: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray
    mistake_rate: np.ndarray


def loss_and_gradient(
    coordinates: np.ndarray,
    alpha: ArrayLike,
    beta: ArrayLike,
    tally: np.ndarray,
    mistake_rate: float | np.ndarray | None = None,
    *,
    smoothing: float = 0.0,
    with_loss: bool = True,
) -> LossAndGradient:
    """Differentiate the loss of `tally` (4, ..., pairs) answers at `coordinates` (d, ..., pairs).

    The conflict has no derivative at 0; it is given the subgradient 0 there. Logarithms are a
    good part of the work, and without `with_loss` they are skipped and the loss reads 0.
    """
    conflict = conflict_of(coordinates, smoothing)
    shares = outcome_shares(coordinates[0], conflict, alpha, beta)
    answered = shares if mistake_rate is None else with_mistakes(shares, mistake_rate)
    loss = np.zeros(conflict.shape[:-1])
    if with_loss:
        loss -= (tally * np.log(answered)).sum(axis=0).sum(axis=-1, dtype=float)

    if mistake_rate is None:
        by_score = np.multiply(shares, tally.sum(axis=0), out=shares)
        by_score -= tally
        by_rate = np.zeros_like(loss)
    else:
        pull = np.divide(tally, answered, out=answered)
        mean_pull = np.einsum("o...,o...->...", pull, shares)
        by_rate = (mean_pull - pull.sum(axis=0) * 0.25).sum(axis=-1)
        by_score = np.subtract(mean_pull, pull, out=pull)
        by_score *= shares
        by_score *= 1 - mistake_rate

    by_coordinate = np.empty_like(coordinates)
    by_coordinate[0] = (by_score[Outcome.LEFT] - by_score[Outcome.RIGHT]) * 0.5
    if len(coordinates) > 1:
        conflict += 1e-20
        np.multiply(coordinates[1:], by_score[Outcome.INCOMPARABLE], out=by_coordinate[1:])
        by_coordinate[1:] /= conflict
    by_alpha, by_beta = by_score[Outcome.EQUAL :].sum(axis=-1)
    return LossAndGradient(loss, by_coordinate, by_alpha, by_beta, by_rate)
