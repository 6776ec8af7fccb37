"""What the sampler needs to know of a distribution. Positions are always (chains, size)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Evaluation(NamedTuple):
    """A log density (chains,), up to a constant, and its gradient (chains, size)."""

    log_density: np.ndarray
    gradient: np.ndarray


LogDensity = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Metric:
    """A change of variables under which a distribution is roughly round, with a spread of 1.

    `factor` is F, with F Fᵀ the covariance, or a vector of standard deviations. A row of zeros
    holds its variable still. `stretch` (chains, size) multiplies each chain's round variables.
    """

    def __init__(self, factor: np.ndarray, stretch: np.ndarray | float = 1.0) -> None:
        self.factor, self._stretch = factor, stretch

    @classmethod
    def of_draws(cls, draws: np.ndarray) -> "Metric":
        """From the covariance of (draws, size), shrunk to its diagonal while they are few."""
        count, size = draws.shape
        variances = draws.var(axis=0) + 1e-12
        if size > count:
            return cls(np.sqrt(variances))
        trust = count / (count + size + 5)
        covariance = trust * np.cov(draws.T) + (1 - trust) * np.diag(variances)
        return cls(np.linalg.cholesky(covariance))

    def whiten(self, gradient: np.ndarray) -> np.ndarray:
        whitened = gradient @ self.factor if self.factor.ndim == 2 else gradient * self.factor
        return whitened * self._stretch

    def colour(self, moves: np.ndarray) -> np.ndarray:
        moves = moves * self._stretch
        return moves @ self.factor.T if self.factor.ndim == 2 else moves * self.factor


class Target(ABC):
    """A distribution to draw from. Only `evaluate` is needed; the rest makes sampling quicker."""

    @abstractmethod
    def evaluate(self, positions: np.ndarray) -> Evaluation: ...

    def gradient(self, positions: np.ndarray) -> np.ndarray:
        return self.evaluate(positions).gradient

    def metric(self, positions: np.ndarray) -> Metric | None:
        """From the curvature near `positions`. With None, the chains' own draws give one."""
        return None

    def after_jump(self, metric: Metric) -> Metric:
        """The metric for the next path. It may depend on what only `jump` moves."""
        return metric

    def jump(
        self, positions: np.ndarray, current: Evaluation, rng: np.random.Generator
    ) -> Evaluation:
        """Move `positions` in place, by any steps that preserve the distribution."""
        return current


class FunctionTarget(Target):
    """A target given as a plain function."""

    def __init__(self, log_density: LogDensity) -> None:
        self._log_density = log_density

    def evaluate(self, positions: np.ndarray) -> Evaluation:
        return Evaluation(*self._log_density(positions))
