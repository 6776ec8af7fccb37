"""Linear mixed models fitted by REML, with Satterthwaite's degrees of freedom.

The tests are those of R's lmerTest (Kuznetsova, Brockhoff and Christensen, 2017): the variance of
a contrast is taken as a scaled χ², whose spread comes from the curvature of the deviance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from modeling.errors import ModelError
from modeling.statistics.reml import Evaluation, RestrictedLikelihood

LEVEL = 0.05
_LARGEST_RATIO = 1e6
_STEP = 1e-5
_FLAT_GRADIENT = 0.02


class NoVarianceError(ModelError):
    """The model explains every answer exactly, so nothing measures the noise."""


@dataclass(frozen=True)
class Estimate:
    """A contrast with its standard error, and the t test that it is zero."""

    value: float
    error: float
    df: float

    @property
    def low(self) -> float:
        return self.value - self._margin

    @property
    def high(self) -> float:
        return self.value + self._margin

    @property
    def t(self) -> float:
        return self.value / self.error

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.t)))

    @property
    def _margin(self) -> float:
        return float(special.stdtrit(self.df, 1 - LEVEL / 2)) * self.error


@dataclass(frozen=True)
class FTest:
    """The test that several contrasts are all zero."""

    f: float
    df_numerator: int
    df: float

    @property
    def p(self) -> float:
        return float(special.fdtrc(self.df_numerator, self.df, self.f))


@dataclass(frozen=True)
class MixedFit:
    """A fitted model. `ratios` are the terms' variances over the residual variance."""

    ratios: np.ndarray
    residual_df: int
    optimum: Evaluation
    ratio_covariance: np.ndarray

    @property
    def residual_variance(self) -> float:
        return self.optimum.rss / self.residual_df

    @property
    def variances(self) -> np.ndarray:
        return self.ratios * self.residual_variance

    def estimate(self, contrast: np.ndarray) -> Estimate:
        at = self.optimum
        variance = contrast @ at.covariance @ contrast
        gradient = at.covariance_gradient @ contrast @ contrast / variance + at.log_rss_gradient
        log_variance_spread = 2 / self.residual_df + gradient @ self.ratio_covariance @ gradient
        error = np.sqrt(self.residual_variance * variance)
        return Estimate(
            float(contrast @ at.coefficients), float(error), 2 / float(log_variance_spread)
        )

    def test(self, contrasts: np.ndarray) -> FTest:
        """`contrasts` are independent rows. The degrees of freedom are Fai and Cornelius's."""
        rotation = np.linalg.eigh(contrasts @ self.optimum.covariance @ contrasts.T)[1]
        parts = [self.estimate(contrast) for contrast in rotation.T @ contrasts]
        dfs = np.array([part.df for part in parts])
        if len(parts) == 1 or dfs.min() <= 2:
            df = min(dfs[0], 2.0) if len(parts) > 1 else dfs[0]
        else:
            expected = (dfs / (dfs - 2)).sum()
            df = 2 * expected / (expected - len(parts))
        return FTest(float(np.mean([part.t**2 for part in parts])), len(parts), float(df))


def fit_mixed(y: np.ndarray, fixed: np.ndarray, groupings: Sequence[np.ndarray]) -> MixedFit:
    """Fit a random intercept for each level of each grouping, whose levels are numbered from 0.

    `fixed` is (rows, coefficients) and of full rank.
    """
    likelihood = RestrictedLikelihood(y, fixed, groupings)
    terms = len(groupings)
    least_squares = likelihood.evaluate(np.zeros(terms))
    if likelihood.residual_df < 1 or least_squares.rss <= 1e-12 * (y @ y + 1e-12):
        raise NoVarianceError("The answers do not vary.")
    if not terms:
        return MixedFit(np.zeros(0), likelihood.residual_df, least_squares, np.zeros((0, 0)))

    # The search runs over √levels · log(1 + γ · rows a level), in which the deviance is about
    # equally curved in every direction.
    levels = np.array([grouping.max() + 1 for grouping in groupings])
    size, stretch = len(y) / levels, np.sqrt(levels)

    def ratios_at(point: np.ndarray) -> np.ndarray:
        return np.expm1(point / stretch) / size

    def ratio_gradient(point: np.ndarray) -> np.ndarray:
        return np.exp(point / stretch) / (stretch * size)

    def deviance(point: np.ndarray) -> tuple[float, np.ndarray]:
        at = likelihood.evaluate(ratios_at(point))
        return at.deviance - least_squares.deviance, at.gradient * ratio_gradient(point)

    ceiling = stretch * np.log1p(_LARGEST_RATIO * size)
    found = optimize.minimize(
        deviance,
        stretch * np.log1p(0.3 * size),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(np.zeros(terms), ceiling),
        options={"gtol": 1e-4, "ftol": 1e-13},
    )
    point = found.x
    if ratios_at(point).max() > _LARGEST_RATIO / 10:
        raise NoVarianceError("The answers do not vary, once people and clips are allowed for.")
    # As in lmerTest, a variance that is estimated as zero is taken as known.
    free = np.flatnonzero(point > _STEP)
    value, gradient = deviance(point)
    if not np.isfinite(value) or np.abs(gradient[free]).max(initial=0) > _FLAT_GRADIENT:
        raise ModelError("The mixed model did not converge.")
    steps = _STEP * np.eye(terms)[free]
    curvature = np.reshape(
        [(deviance(point + step)[1] - gradient)[free] / _STEP for step in steps], (len(free),) * 2
    )
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
    # Where two terms cannot be told apart, the deviance is flat and the contrasts do not move.
    curved = values > 1e-4
    directions = np.zeros((terms, curved.sum()))
    directions[free] = vectors[:, curved] * ratio_gradient(point)[free, None]
    covariance = 2 * (directions / values[curved]) @ directions.T
    ratios = ratios_at(point)
    return MixedFit(ratios, likelihood.residual_df, likelihood.evaluate(ratios), covariance)
