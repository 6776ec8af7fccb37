"""Drawing until the draws can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modeling.inference.chains import Chains
from modeling.inference.convergence import Convergence
from modeling.inference.target import FunctionTarget, LogDensity

_LEAST_GROWTH, _MOST_GROWTH = 1.3, 3.0
_HOPELESS = 4  # Times the rounds allowed.

# From draws (rounds, chains, size) to the quantities that must converge (rounds, chains, any).
Monitor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Sample:
    """Draws (rounds, chains, size), and how far they converged."""

    draws: np.ndarray
    convergence: Convergence


def sample(
    log_density: LogDensity,
    starts: np.ndarray,
    rng: np.random.Generator,
    *,
    warm_up_rounds: int = 60,
    most_rounds: int = 2_000,
) -> Sample:
    """Run a chain from each of `starts` (chains, size), until they converge or `most_rounds`.

    `log_density` takes positions (chains, size), and returns their log densities and gradients.
    """
    chains = Chains(
        FunctionTarget(log_density),
        starts,
        rng,
    )
    chains.warm_up(warm_up_rounds)
    first = np.array([chains.advance() for _ in range(min(warm_up_rounds, most_rounds))])
    return run_to_convergence(chains, first, most_rounds)


def run_to_convergence(
    chains: Chains, draws: np.ndarray, most_rounds: int, monitor: Monitor = lambda draws: draws
) -> Sample:
    """Add to the chains' `draws` so far, until they converge or `most_rounds` have been run.

    Each time they fall short, the earliest are dropped, since those may not have left the start.
    """
    rounds = len(draws)
    while not (convergence := Convergence.of(monitor(draws))).is_reached and rounds < most_rounds:
        if convergence.shortfall * len(draws) > _HOPELESS * most_rounds:
            break
        growth = np.clip(1.1 * convergence.shortfall, _LEAST_GROWTH, _MOST_GROWTH)
        dropped = len(draws) // 5
        more = min(int(len(draws) * (growth - 1)) + dropped, most_rounds - rounds)
        chains.retune(draws)
        # Adaptation dies away, so that it cannot bias the draws.
        fresh = [chains.advance(adaptation=1 / (5 + done)) for done in range(more)]
        draws, rounds = np.concatenate([draws[min(dropped, more) :], fresh]), rounds + more
    return Sample(draws, convergence)


def thinned(draws: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of (draws, ...), shifted so that they keep the mean of all."""
    if len(draws) <= count:
        return draws
    few = draws[np.sort(np.random.default_rng(0).choice(len(draws), count, replace=False))]
    return few + (draws.mean(axis=0) - few.mean(axis=0))
