"""The default fit's prior, whose scales and tails are learned along with the weights.

Each entry of W, on unit-free features, follows a Student's t. Heavy tails suit objectives that
lean on a few features each, and light ones suit objectives that use them all. Quality and
conflict have a scale each, so that objectives may mostly agree or mostly conflict.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from modeling.mobt.likelihood import to_objectives

# Before any answer, a pair is expected to differ in utility by this much, within a factor of e.
_TYPICAL_DIFFERENCE = 1.5
_SETTING_SPREADS = np.array([1.0, 1.0, 1.5])
_TYPICAL_TAIL = 4.0
_METROPOLIS_STEPS = 3
# α, β and the root of the odds of a mistake each follow a Cauchy distribution.
_OFFSET_CENTRES = np.array([0.0, -1.0, 0.0])
_OFFSET_SCALES = np.array([2.0, 2.0, 0.6])


class _Shape(NamedTuple):
    standardise: np.ndarray  # (chains, d, d): from coordinates to entries of W with scale 1.
    degrees: np.ndarray  # (chains, 1, 1)
    log_volume: np.ndarray


class WeightPrior:
    """Weights here are coordinates (see `likelihood`), shaped (chains, d, features).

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

    def slopes(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss (chains,), up to a term in the settings alone, and its slopes."""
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
        """Multiply each chain's scales by exp(`growth`). Returns the rise in the scales' loss."""
        before = self._settings_loss(self.settings)
        self.settings[:, :2] += growth[:, None]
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
        each += gammaln(degrees / 2) - gammaln((degrees + 1) / 2) + np.log(degrees) / 2
        return each.sum(axis=(1, 2)) + weights.shape[2] * log_volume + self._settings_loss(settings)


def offset_loss_and_gradient(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The prior's loss and its slopes at `offsets` (chains, 3)."""
    away = offsets - _OFFSET_CENTRES
    widths = _OFFSET_SCALES**2 + away**2
    return np.log(widths).sum(axis=1), 2 * away / widths


def offset_precision(offsets: np.ndarray) -> np.ndarray:
    return (2 / (_OFFSET_SCALES**2 + (offsets - _OFFSET_CENTRES) ** 2)).mean(axis=0)
