"""Finding where the chains should start."""

from collections.abc import Iterator

import numpy as np

from modeling.mobt.posterior.density import OFFSETS, Posterior
from modeling.threads import one_thread

_STAGES = ((4.0, 40), (2.0, 10), (1.0, 10), (0.3, 10), (0.05, 10))  # Smoothing, steps.
_MOMENTUM = 0.7


def climb(posterior: Posterior, rng: np.random.Generator, groups: int = 1) -> Iterator[np.ndarray]:
    """Carry each chain from small random weights to a mode, yielding the positions on the way.

    The conflict starts out smoothed. That makes it quadratic near 0, where ascent turns towards
    the directions that best explain `incomparable` wherever it started. Chains form `groups` equal
    runs that see the same answers, and in each the hopeless modes are given up at the end.
    """
    design, prior = posterior.design, posterior.prior
    size = prior.objectives * design.width + OFFSETS
    positions = rng.normal(scale=0.3 / design.typical_length, size=(len(prior.settings), size))
    positions[:, -OFFSETS:] = 0.0, -1.0, 0.3 * posterior.learn_mistakes
    # With one objective there is no conflict to smooth.
    for smoothing, steps in _STAGES if prior.objectives > 1 else [(0.0, 8)] * 3:
        heights = _ascend(posterior, positions, smoothing, steps)
        yield positions
    margin = 3.0 + np.sqrt(size) / 2
    for members in np.split(np.arange(len(heights)), groups):
        is_close = heights[members] > heights[members].max() - margin
        positions[members[~is_close]] = positions[np.resize(members[is_close], (~is_close).sum())]


@one_thread()
def _ascend(
    posterior: Posterior, positions: np.ndarray, smoothing: float, steps: int
) -> np.ndarray:
    """Steps with momentum, of which only those uphill are kept. Returns the log densities."""
    metric = posterior.metric(positions)
    heights, gradient = posterior.evaluate(positions, smoothing)
    rates = np.full((len(heights), 1), 0.5)
    velocity = np.zeros_like(gradient)
    for _ in range(steps):
        velocity = _MOMENTUM * velocity + rates * metric.whiten(gradient)
        moved = positions + metric.colour(velocity)
        new_heights, new_gradient = posterior.evaluate(moved, smoothing)
        rose = new_heights > heights
        positions[rose], gradient[rose] = moved[rose], new_gradient[rose]
        heights[rose], velocity[~rose] = new_heights[rose], 0.0
        rates *= np.where(rose, 1.1, 0.5)[:, None]
    return heights
