"""The default fit's prior, whose scales and tails are learned along with the weights.

Each entry of W, on unit-free features, follows a Student's t. Heavy tails suit objectives that
lean on a few features each, and light ones suit objectives that use them all. Quality and
conflict have a scale each, so that objectives may mostly agree or mostly conflict.
"""

from typing import NamedTuple

import numpy as np
import scipy

from modeling.mobt.likelihood import to_objectives

# Before any answer, a pair is expected to differ in utility by this much, within a factor of e.
_TYPICAL_DIFFERENCE = 1.5
_SETTING_SPREADS = np.array([1.0, 1.0, 1.5])
_TYPICAL_TAIL = 4.0
_METROPOLIS_STEPS = 3
# α and β follow a logistic distribution, so that they have a mean even where an outcome is never
# given. The root of the odds of a mistake follows a Cauchy distribution.
THRESHOLD_CENTRES = np.array([0.0, -1.0])
_THRESHOLD_SCALE = 1.5
_ROOT_ODDS_SCALE = 0.6


class _Shape(NamedTuple):
    """The prior on W at given settings."""

    standardise: np.ndarray  # (chains, d, d): from coordinates to entries of W with scale 1.
    degrees: np.ndarray  # (chains, 1, 1)
    log_volume: np.ndarray


class WeightPrior:
    """The prior on each chain's weights, given as coordinates (chains, d, features).

    `settings` (chains, 3) holds the logarithms of quality's scale, of conflict's scale, and of the
    degrees of freedom less 1.
    """

    def __init__(
        self,
        chains: int,
        objectives: int,
        typical_length: float,
        settings: np.ndarray | None = None,
    ) -> None:
        scale = _TYPICAL_DIFFERENCE / typical_length
        self.objectives = objectives
        self._basis = to_objectives(objectives)
        self._centres = np.log([scale, scale, _TYPICAL_TAIL])
        self.settings = np.tile(self._centres, (chains, 1)) if settings is None else settings.copy()
        self._shape = self._shape_of(self.settings)

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss (chains,), up to a term in the settings alone, and its gradient."""
        standardise, degrees, _ = self._shape
        entries = standardise @ weights
        widths = degrees + entries**2
        loss = (degrees[:, 0, 0] + 1) / 2 * np.log(widths).sum(axis=(1, 2))
        return loss, standardise.mT @ (entries * (degrees + 1) / widths)

    def precision(self, weights: np.ndarray) -> np.ndarray:
        """(d, features): that of the Gaussian that pulls as hard, averaged over the chains."""
        standardise, degrees, _ = self._shape
        local = (degrees + 1) / (degrees + (standardise @ weights) ** 2)
        return (standardise.mT**2 @ local).mean(axis=0)

    def scale_precision(self) -> np.ndarray:
        """(chains, d): 1 / scale², for each row of coordinates."""
        return np.exp(-2 * self.settings[:, [0] + [1] * (self.objectives - 1)])

    def resample(self, weights: np.ndarray, rng: np.random.Generator) -> None:
        """Move the settings by Metropolis steps, given the weights."""
        energy = self._energy(self.settings, weights)
        stride = np.array([1.0, 1.0, 5.0]) / np.sqrt(weights.shape[2] + 2)
        for _ in range(_METROPOLIS_STEPS):
            proposal = self.settings + stride * rng.normal(size=self.settings.shape)
            proposed = self._energy(proposal, weights)
            accepted = rng.exponential(size=len(energy)) > proposed - energy
            self.settings[accepted], energy[accepted] = proposal[accepted], proposed[accepted]
        self._shape = self._shape_of(self.settings)

    def widen(self, growth: np.ndarray) -> np.ndarray:
        """Multiply the two scales by exp(`growth`) (chains, 2). Returns the rise in their loss."""
        before = self._settings_loss(self.settings)
        self.settings[:, :2] += growth
        self._shape = self._shape_of(self.settings)
        return self._settings_loss(self.settings) - before

    def _settings_loss(self, settings: np.ndarray) -> np.ndarray:
        return (((settings - self._centres) / _SETTING_SPREADS) ** 2).sum(axis=1) / 2

    def _shape_of(self, settings: np.ndarray) -> _Shape:
        log_scales = settings[:, [0] + [1] * (self.objectives - 1)]
        return _Shape(
            self._basis * np.exp(-log_scales)[:, None, :],
            1 + np.exp(settings[:, 2, None, None]),
            log_scales.sum(axis=1),
        )

    def _energy(self, settings: np.ndarray, weights: np.ndarray) -> np.ndarray:
        standardise, degrees, log_volume = self._shape_of(settings)
        each = (degrees + 1) / 2 * np.log1p((standardise @ weights) ** 2 / degrees)
        each += (
            scipy.special.gammaln(degrees / 2)
            - scipy.special.gammaln((degrees + 1) / 2)
            + np.log(degrees) / 2
        )
        return each.sum(axis=(1, 2)) + weights.shape[2] * log_volume + self._settings_loss(settings)


def offset_loss_and_gradient(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The prior's loss and its gradient at `offsets` (chains, 3)."""
    away, root_odds = (offsets[:, :2] - THRESHOLD_CENTRES) / (2 * _THRESHOLD_SCALE), offsets[:, 2]
    widths = _ROOT_ODDS_SCALE**2 + root_odds**2
    loss = 2 * np.logaddexp(away, -away).sum(axis=1) + np.log(widths)
    return loss, np.column_stack([np.tanh(away) / _THRESHOLD_SCALE, 2 * root_odds / widths])


def offset_precision(offsets: np.ndarray) -> np.ndarray:
    of_root_odds = (2 / (_ROOT_ODDS_SCALE**2 + offsets[:, 2] ** 2)).mean()
    return np.r_[np.full(2, 3 / (np.pi * _THRESHOLD_SCALE) ** 2), of_root_odds]
