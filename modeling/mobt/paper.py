"""The paper's own fit, kept as the named baseline: Adam from one start, with no penalty."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modeling.mobt.comparisons import Comparisons, as_comparisons
from modeling.mobt.design import Design
from modeling.mobt.learner import check_objectives
from modeling.mobt.likelihood import loss_and_gradient, to_coordinates
from modeling.mobt.model import Model
from modeling.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

LEARNING_RATE = 0.02
STEPS = 1_000
START_SPREAD = 0.1
_DECAYS = (0.9, 0.999)


def fit_as_published(
    comparisons: Comparisons | pd.DataFrame, objectives: int, *, seed: int = 0
) -> Model:
    """Take full-batch steps on the features in their own units.

    This is `torch.optim.Adam` step for step, without the seconds that importing torch takes.
    """
    comparisons = as_comparisons(comparisons)
    return fit_subsets_as_published(comparisons, comparisons.counts[None], objectives, seed=seed)[0]


@one_thread()
def fit_subsets_as_published(
    comparisons: Comparisons, counts: np.ndarray, objectives: int, *, seed: int = 0
) -> list[Model]:
    """A fit to each row of `counts` (subsets, rows), all in one batch."""
    check_objectives(objectives)
    design, rng = Design.of(comparisons), np.random.default_rng(seed)
    differences = comparisons.differences[np.unique(design.pair_of_row, return_index=True)[1]]
    across = differences.T.copy()
    tally = np.stack([design.tally(subset) / subset.sum() for subset in counts], axis=1)
    basis = to_coordinates(objectives)
    start = rng.normal(scale=START_SPREAD, size=(objectives, 1, design.width))
    values = np.r_[start.repeat(len(counts), axis=1).ravel(), np.zeros(2 * len(counts))]
    weights = values[: -2 * len(counts)].reshape(objectives, -1)
    alpha, beta = values[-2 * len(counts) :].reshape(2, -1, 1)
    mean, square = np.zeros((2, len(values)))
    for step in range(1, STEPS + 1):
        rows = (basis @ weights).reshape(-1, design.width)
        coordinates = np.ascontiguousarray(rows @ across).reshape(objectives, len(counts), -1)
        gradient = loss_and_gradient(coordinates, alpha, beta, tally, with_loss=False)
        by_row = gradient.coordinates.reshape(len(rows), -1) @ differences
        by_weight = basis.T @ by_row.reshape(objectives, -1)
        derivative = np.append(by_weight, (gradient.alpha, gradient.beta))
        mean += (1 - _DECAYS[0]) * (derivative - mean)
        square += (1 - _DECAYS[1]) * (derivative**2 - square)
        size = np.sqrt(square / (1 - _DECAYS[1] ** step)) + 1e-8
        values -= LEARNING_RATE * mean / (1 - _DECAYS[0] ** step) / size
    each = weights.reshape(objectives, len(counts), -1).swapaxes(0, 1)
    return [
        Model.of_estimate(own, a, b, comparisons.terms)
        for own, a, b in zip(each, alpha.ravel(), beta.ravel(), strict=True)
    ]
