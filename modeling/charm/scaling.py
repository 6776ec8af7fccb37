"""Putting inputs and delays on a common scale. Each is fitted to training rows alone."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from modeling.charm.ratings import Ratings

LIMIT = 4.0
_KNOTS = np.linspace(0.01, 0.99, 33)
_KNOT_SCORES = np.array([NormalDist().inv_cdf(knot) for knot in _KNOTS])
TOP_SCORE = float(_KNOT_SCORES[-1])
_FEWEST_REWARDS = 10
_SHORTEST_DELAY_S = 0.01


@dataclass(frozen=True)
class Standardizer:
    """Standard scores within ±`LIMIT`. An unknown value, or one that never varied, scores 0."""

    centre: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> "Standardizer":
        known = np.isfinite(values)
        count = np.maximum(known.sum(axis=0), 1)
        centre = np.where(known, values, 0).sum(axis=0, dtype=float) / count
        spread = np.sqrt((np.where(known, values - centre, 0) ** 2).sum(axis=0) / count)
        varies = spread > 1e-6 * np.abs(centre)
        return cls(centre, varies / np.where(varies, spread, 1))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scores = np.minimum(np.maximum((values - self.centre) * self.gain, -LIMIT), LIMIT)
        scores[np.isnan(scores)] = 0
        return scores


@dataclass(frozen=True)
class RewardScale:
    """A fitted scale of rewards.

    A reward a step becomes its normal score within its task, so no unit or long tail matters.

    A task with no `quantiles` is scored against the windows of it that the person has seen so far.
    """

    quantiles: dict[str, np.ndarray]

    @classmethod
    def fit(cls, ratings: Ratings) -> "RewardScale":
        scale = cls({})
        rewards = ratings.scenes.reindex(columns=["reward"])["reward"][ratings.rated].dropna()
        for task, known in rewards.groupby(ratings.prompts["task"]):
            if len(known) >= _FEWEST_REWARDS:
                scale = scale.with_task(str(task), known.to_numpy())
        return scale

    def with_task(self, task: str, rewards: np.ndarray) -> "RewardScale":
        return RewardScale({**self.quantiles, task: np.quantile(rewards, _KNOTS)})

    def of_task(self, task: str, rewards: np.ndarray) -> np.ndarray:
        knots = self.quantiles[task]
        # From both ends, so that a reward which many windows share gets the middle of their ranks.
        upper = np.interp(rewards, knots, _KNOT_SCORES)
        return (upper - np.interp(-rewards, -knots[::-1], _KNOT_SCORES)) / 2

    def __call__(self, ratings: Ratings, measures: tuple[str, ...] = ("reward",)) -> np.ndarray:
        """(rows, measures), the first of which is `reward`; NaN where unknown."""
        rewards = ratings.scenes.reindex(columns=measures).to_numpy(dtype=float)
        scores = np.empty_like(rewards)
        for task, rows in ratings.prompts.groupby("task").indices.items():
            if task in self.quantiles:
                scores[rows] = self.of_task(str(task), rewards[rows])
            else:
                mean = rewards[rows, 0]
                powers = np.nan_to_num(np.column_stack([np.isfinite(mean), mean, mean**2]))
                sums = pd.DataFrame(powers).groupby(ratings.person[rows]).cumsum().to_numpy()
                scores[rows] = running_scores(rewards[rows], sums)
        return scores


def running_scores(rewards: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Score (rows, measures) against (rows, 3): the count, sum and sum of squares so far."""
    count = np.maximum(sums[:, :1], 1)
    mean = sums[:, 1:2] / count
    variance = sums[:, 2:] / count - mean**2
    spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, np.inf))
    return ((rewards - mean) / spread).clip(_KNOT_SCORES[0], _KNOT_SCORES[-1])


@dataclass(frozen=True)
class DelayScale:
    """Delays after Box-Cox, as standard scores."""

    power: float
    centre: float
    spread: float
    shortest_s: float
    longest_s: float

    @classmethod
    def fit(cls, delays_s: np.ndarray) -> "DelayScale":
        """Where no delay is known, every field is 0 but `spread`, and so is every sampled delay."""
        known = np.maximum(delays_s[np.isfinite(delays_s)], _SHORTEST_DELAY_S)
        if len(known) == 0:
            return cls(0.0, 0.0, 1.0, 0.0, 0.0)
        varied = len(np.unique(known)) >= 10
        power = _likeliest_power(known) if varied else 0.0
        bent = scipy.special.boxcox(known, power)
        spread = float(bent.std()) if np.ptp(known) else 1.0
        return cls(power, float(bent.mean()), spread, float(known.min()), float(known.max()))

    def __call__(self, delays_s: np.ndarray | float) -> np.ndarray:
        bent = scipy.special.boxcox(np.maximum(delays_s, _SHORTEST_DELAY_S), self.power)
        return (bent - self.centre) / self.spread

    @cached_property
    def _bounds(self) -> np.ndarray:
        return self(np.array([self.shortest_s, self.longest_s]))

    def seconds(self, scores: np.ndarray | float) -> np.ndarray:
        """The inverse, kept within the delays that were seen."""
        within = np.minimum(np.maximum(scores, self._bounds[0]), self._bounds[1])
        delays_s = scipy.special.inv_boxcox(within * self.spread + self.centre, self.power)
        return np.minimum(delays_s, self.longest_s)


def _likeliest_power(delays_s: np.ndarray) -> float:
    """Box-Cox's, within ±2. `scipy.stats.boxcox_normmax` takes longer than a small fold's fit."""
    # With a geometric mean of 1 the transform's Jacobian is 1, and only the variance is left.
    relative = delays_s / np.exp(np.log(delays_s).mean())
    boxcox = scipy.special.boxcox
    found = scipy.optimize.minimize_scalar(lambda p: boxcox(relative, p).var(), bounds=(-2, 2))
    return float(found.x)
