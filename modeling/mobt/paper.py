"""The paper's own fit, kept as the named baseline: Adam from one start, with no penalty."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modeling.mobt.comparisons import Comparisons, as_comparisons
from modeling.mobt.design import Design
from modeling.mobt.learner import check_objectives
from modeling.mobt.likelihood import loss_slopes, to_coordinates
from modeling.mobt.model import Model
from modeling.mobt.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

LEARNING_RATE = 0.02
STEPS = 1_000
START_SPREAD = 0.1
_DECAYS = (0.9, 0.999)


@one_thread()
def fit_as_published(
    comparisons: Comparisons | pd.DataFrame, objectives: int, *, seed: int = 0
) -> Model:
    """Take full-batch steps on the features in their own units.

    This is `torch.optim.Adam` step for step, without the seconds that importing torch takes.
    """
    comparisons, rng = as_comparisons(comparisons), np.random.default_rng(seed)
    check_objectives(objectives)
    design = Design.of(comparisons)
    differences = comparisons.differences[np.unique(design.pair_of_row, return_index=True)[1]]
    across = differences.T.copy()
    tally = design.tally(comparisons.counts) / comparisons.counts.sum()
    basis = to_coordinates(objectives)
    values = np.r_[rng.normal(scale=START_SPREAD, size=objectives * design.width), 0.0, 0.0]
    weights = values[:-2].reshape(objectives, -1)
    mean, square = np.zeros((2, len(values)))
    for step in range(1, STEPS + 1):
        coordinates = np.ascontiguousarray(basis @ weights @ across)
        slopes = loss_slopes(coordinates, values[-2], values[-1], tally, with_loss=False)
        by_weight = basis.T @ (slopes.coordinates @ differences)
        slope = np.append(by_weight, (slopes.alpha, slopes.beta))
        mean += (1 - _DECAYS[0]) * (slope - mean)
        square += (1 - _DECAYS[1]) * (slope**2 - square)
        size = np.sqrt(square / (1 - _DECAYS[1] ** step)) + 1e-8
        values -= LEARNING_RATE * mean / (1 - _DECAYS[0] ** step) / size
    alpha, beta = values[-2:]
    return Model.of_estimate(weights, alpha, beta, comparisons.features, comparisons.itemised)
