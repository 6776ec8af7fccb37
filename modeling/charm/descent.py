"""Gradient descent on many small networks at once, pausing often to report.

It runs on NumPy, with gradients worked out by hand. Importing torch takes longer than most of
these fits, and on batches this small its autograd costs more than the arithmetic.
"""

from collections.abc import Callable, Generator, Mapping, Sequence

import numpy as np

from modeling.charm.fitting import FitProgress
from modeling.threads import one_thread

BATCH = 128
_MOST_STEPS_A_REPORT = 25
_FEWEST_REPORTS = 6  # So that a short fit's loss is still a curve.
_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-25

Weights = dict[str, np.ndarray]
# Given the weights and a batch, it returns the loss and writes the gradient into its last argument.
Backpropagation = Callable[[Weights, np.ndarray, Weights], float]


class AdamW:
    """`torch.optim.AdamW`'s rule. The named `weights` and `gradient` are views of flat arrays."""

    def __init__(self, initial: Mapping[str, np.ndarray], decay: Mapping[str, float]) -> None:
        self._flat = np.concatenate([weight.ravel() for weight in initial.values()])
        self._gradient, self._sum, self._squares = np.zeros((3, len(self._flat)), self._flat.dtype)
        self._decay, self._steps = decay, 0
        ends = np.cumsum([weight.size for weight in initial.values()])

        def named(flat: np.ndarray) -> Weights:
            parts = zip(initial.items(), np.split(flat, ends[:-1]), strict=True)
            return {name: part.reshape(weight.shape) for (name, weight), part in parts}

        self.weights, self.gradient = named(self._flat), named(self._gradient)

    def step(self, rate: float) -> None:
        """Uses up `gradient`. The moments are kept as fading sums, which saves two passes."""
        self._steps += 1
        mean_scale = (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**self._steps)
        root_scale = ((1 - _SQUARE_DECAY) / (1 - _SQUARE_DECAY**self._steps)) ** 0.5
        for name, decay in self._decay.items():
            self.weights[name] *= 1 - rate * decay
        change = self._gradient
        self._sum *= _MEAN_DECAY
        self._sum += change
        self._squares *= _SQUARE_DECAY
        self._squares += np.square(change, out=change)
        np.sqrt(self._squares, out=change)
        change += _EPSILON / root_scale
        np.divide(self._sum, change, out=change)
        change *= rate * mean_scale / root_scale
        self._flat -= change
        if self._steps % 50 == 0:  # An idle unit's sum would fade to subnormal, which is slow.
            self._sum *= np.abs(self._sum) > _NEGLIGIBLE


def batches(rows: Sequence[np.ndarray], steps: int, rng: np.random.Generator) -> np.ndarray:
    """(steps, networks, BATCH): each network passes over its own `rows`, reshuffled each time."""
    needed = steps * BATCH
    passes = (np.tile(own, (-(-needed // len(own)), 1)) for own in rows)
    orders = [rng.permuted(each, axis=1).ravel()[:needed].reshape(steps, BATCH) for each in passes]
    return np.stack(orders, axis=1)


def descend(
    optimiser: AdamW, backpropagate: Backpropagation, rows: np.ndarray, peak_rate: float
) -> Generator[FitProgress, None, Weights]:
    """One step for each batch of `rows`, at a rate that climbs to its peak and falls to 0."""
    rates = np.interp(np.linspace(0, 1, len(rows)), [0, 0.1, 1], [peak_rate / 25, peak_rate, 0])
    every = min(-(-len(rows) // _FEWEST_REPORTS), _MOST_STEPS_A_REPORT)
    for start in range(0, len(rows), every):
        steps, total = range(start, min(start + every, len(rows))), 0.0
        with one_thread():
            for step in steps:
                total += backpropagate(optimiser.weights, rows[step], optimiser.gradient)
                optimiser.step(float(rates[step]))
        yield FitProgress(steps.stop / len(rows), steps.stop, total / len(steps))
    return optimiser.weights
