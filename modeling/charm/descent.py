"""Gradient descent on many small networks at once, pausing often to report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from modeling.charm.fitting import FitProgress

BATCH = 128
_MOST_STEPS_A_REPORT = 25
_FEWEST_REPORTS = 6  # So that a short fit's loss is still a curve.


def batches(rows: Sequence[np.ndarray], steps: int, rng: np.random.Generator) -> torch.Tensor:
    """(steps, networks, BATCH): each network passes over its own `rows`, reshuffled each time."""
    needed = steps * BATCH
    passes = (np.tile(own, (-(-needed // len(own)), 1)) for own in rows)
    orders = np.stack([rng.permuted(each, axis=1).ravel()[:needed] for each in passes])
    return torch.from_numpy(orders.reshape(len(rows), steps, BATCH)).transpose(0, 1)


def descend(
    optimiser: torch.optim.Optimizer,
    loss: Callable[[torch.Tensor], torch.Tensor],
    rows: torch.Tensor,
    peak_rate: float,
) -> Iterator[FitProgress]:
    """One step for each batch of `rows`, at a rate that climbs to its peak and falls to 0."""
    rates = np.interp(np.linspace(0, 1, len(rows)), [0, 0.1, 1], [peak_rate / 25, peak_rate, 0])
    every = min(-(-len(rows) // _FEWEST_REPORTS), _MOST_STEPS_A_REPORT)
    for start in range(0, len(rows), every):
        steps, total = range(start, min(start + every, len(rows))), 0.0
        with _small_tensors():
            for step in steps:
                for group in optimiser.param_groups:
                    group["lr"] = float(rates[step])
                optimiser.zero_grad()
                value = loss(rows[step])
                value.backward()
                optimiser.step()
                total += value.item()
        yield FitProgress(steps.stop / len(rows), steps.stop, total / len(steps))


@contextmanager
def _small_tensors() -> Iterator[None]:
    """A second thread would only wait, and subnormal moments of idle units are very slow."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
