"""Whether draws describe their distribution, by the diagnostics of Vehtari et al. (2021)."""

from dataclasses import dataclass

import numpy as np

HIGHEST_R_HAT = 1.05
# The noise in a mean is then at most 7% of a standard deviation: 2% of a 90% interval's width.
FEWEST_EFFECTIVE_DRAWS = 200
_STUCK = 99.0  # For an R-hat that is infinite, which JSON cannot hold.


@dataclass(frozen=True)
class Convergence:
    """The worst rank-normalised split R-hat, and the fewest effective draws, of any quantity."""

    r_hat: float
    effective_draws: float

    @classmethod
    def of(cls, quantities: np.ndarray) -> "Convergence":
        """`quantities` is (rounds, chains, quantities)."""
        from arviz_stats.base import array_stats  # It loads scipy.stats, which is slow.

        varying = quantities[..., np.ptp(quantities, axis=(0, 1)) > 0]
        if not varying.size:  # The chains never moved.
            return cls(_STUCK, 0.0)
        with np.errstate(all="ignore"):
            r_hats = array_stats.rhat(varying, chain_axis=1, draw_axis=0)
            sizes = array_stats.ess(varying, chain_axis=1, draw_axis=0)
        return cls(
            float(np.nan_to_num(r_hats, nan=_STUCK, posinf=_STUCK).max()),
            float(np.nan_to_num(sizes).min()),
        )

    @property
    def is_reached(self) -> bool:
        return self.r_hat < HIGHEST_R_HAT and self.effective_draws >= FEWEST_EFFECTIVE_DRAWS

    @property
    def shortfall(self) -> float:
        """About how many times as many draws it would take."""
        return max(
            (self.r_hat**2 - 1) / (HIGHEST_R_HAT**2 - 1),
            FEWEST_EFFECTIVE_DRAWS / max(self.effective_draws, 1.0),
        )
