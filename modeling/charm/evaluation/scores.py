"""How good held-out predictions are, with intervals that resample people."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modeling.charm.ratings import VALUES, Ratings
from modeling.charm.scaling import DelayScale

RESAMPLES = 2000
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Predictions:
    """One model's held-out predictions.

    For each row, NaN where there is none: `probabilities` (rows, 5), and `delays` (rows, 2).

    The delays are the predicted one and the true one, both on the Box-Cox scale of the row's fold
    and less its training mean, or the offsets between folds' scales would count as explained.
    Unless `probabilistic`, the probabilities only rank the values.
    """

    probabilities: np.ndarray
    delays: np.ndarray
    probabilistic: bool = True

    @classmethod
    def empty(cls, rows: int, *, probabilistic: bool = True) -> "Predictions":
        return cls(np.full((rows, len(VALUES)), np.nan), np.full((rows, 2), np.nan), probabilistic)

    def joined(self, other: "Predictions") -> "Predictions":
        """With those of another fold. Each row is tested in one, and is NaN in the others."""
        probabilities = np.fmax(self.probabilities, other.probabilities)
        return Predictions(probabilities, np.fmax(self.delays, other.delays), other.probabilistic)

    def set_delays(
        self, rows: np.ndarray, predicted: np.ndarray, scale: DelayScale, ratings: Ratings
    ) -> None:
        if scale.longest_s > scale.shortest_s:
            bent = np.column_stack([predicted, scale(ratings.delays_s[rows])])
            self.delays[rows] = bent * scale.spread


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    """How good one model's predictions are.

    None where a figure does not apply. Binary accuracy drops the zeros; log loss is in nats.
    """

    accuracy: Estimate | None
    binary_accuracy: Estimate | None
    log_loss: Estimate | None
    delay_r2: Estimate | None
    calibration_error: float | None


def score(ratings: Ratings, predictions: Predictions) -> Scores:
    rows = ratings.rated & ~np.isnan(predictions.probabilities[:, 0])
    chances, classes = predictions.probabilities[rows], ratings.classes[rows]
    person, delays = ratings.person[rows], predictions.delays[rows]
    right, signed, timed = right_value(chances, classes), classes != 2, ~np.isnan(delays[:, 1])
    losses = log_losses(ratings, predictions)[rows]
    truth, error = delays[timed, 1], delays[timed, 1] - delays[timed, 0]
    return Scores(
        mean_over_people(person, right),
        mean_over_people(person[signed], right_sign(chances, classes)[signed]),
        mean_over_people(person, losses) if predictions.probabilistic else None,
        over_people(person[timed], [error**2, truth, truth**2], lambda e, m, s: 1 - e / (s - m**2)),
        calibration_error(chances.max(axis=1), right) if predictions.probabilistic else None,
    )


def log_losses(ratings: Ratings, predictions: Predictions) -> np.ndarray:
    """For each row. Only those of `ratings.rated` mean anything."""
    given = predictions.probabilities[np.arange(len(ratings)), ratings.classes]
    return -np.log(np.maximum(given, 1e-12))


def right_value(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """1 where the likeliest value was given. A tie earns what a random pick would on average."""
    likeliest = probabilities == probabilities.max(axis=1, keepdims=True)
    return likeliest[np.arange(len(classes)), classes] / np.maximum(likeliest.sum(axis=1), 1)


def right_sign(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """As `right_value`, between negative and positive."""
    lean = probabilities[:, 3:].sum(axis=1) - probabilities[:, :2].sum(axis=1)
    return (1 + np.sign(lean) * np.sign(classes - 2)) / 2


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence in the likeliest value and how often that is right."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(right), 1))


def mean_over_people(person: np.ndarray, values: np.ndarray) -> Estimate | None:
    return over_people(person, [values], lambda mean: mean)


def over_people(
    person: np.ndarray, columns: list[np.ndarray], figure: Callable[..., np.ndarray]
) -> Estimate | None:
    """A `figure` of the columns' means. One person's rows are alike, so people are resampled."""
    if not len(person):
        return None
    person = np.unique(person, return_inverse=True)[1]
    sums = np.array([np.bincount(person, c) for c in (np.ones(len(person)), *columns)])
    people, rng = sums.shape[1], np.random.default_rng(0)
    draws = (rng.integers(people, size=(100, people)) for _ in range(RESAMPLES // 100))
    totals = np.vstack([sums.sum(axis=1), *(sums.take(d, axis=1).sum(axis=2).T for d in draws)])
    with np.errstate(divide="ignore", invalid="ignore"):
        figures = figure(*(totals[:, 1:] / totals[:, :1]).T)
    if not np.isfinite(figures[0]):
        return None
    low, high = np.percentile(figures[np.isfinite(figures)], [2.5, 97.5])
    return Estimate(float(figures[0]), float(low), float(high))
