"""The comparisons: where the model expects each outcome, and where each was given."""

import numpy as np

from app.analysis.findings import Axis, Figure, Heatmap, Mark, Series
from modeling.mobt import OUTCOMES, Comparisons, Model
from modeling.mobt.likelihood import conflict_of, outcome_shares, to_coordinates

_MOST_POINTS = 1_500
_CELLS = 160
_NUDGE = 0.012


def regions_figure(model: Model, comparisons: Comparisons) -> Figure:
    rows = np.arange(0, len(comparisons.counts), -(-len(comparisons.counts) // _MOST_POINTS))
    basis = to_coordinates(model.objectives)
    coordinates = (comparisons.differences[rows] @ (basis @ model.term_weights).T).T
    quality, conflict = coordinates[0], conflict_of(coordinates)
    outcomes = comparisons.outcomes[rows]
    reach, top = _roomy(np.abs(quality).max()), _roomy(conflict.max())
    cells = (np.arange(_CELLS) + 0.5) / _CELLS
    across, up = np.meshgrid((2 * cells - 1) * reach, cells * top * (model.objectives > 1))
    likeliest = outcome_shares(across, up, model.alpha, model.beta).argmax(axis=0)
    # Many people answer the same pair, and their points would hide each other.
    nudges = np.random.default_rng(0).uniform(-1, 1, (len(rows), 2)).T
    quality = quality + _NUDGE * 2 * reach * nudges[0]
    if model.objectives > 1:
        heights = np.abs(conflict + _NUDGE * 1.5 * top * nudges[1])
        y = Axis("Conflict (log odds)", limits=(0.0, top))
    else:
        heights = outcomes + 0.3 * nudges[1]
        y = Axis("Answer", OUTCOMES, limits=(-0.5, 3.5))
    assert y.limits is not None
    reading = (
        "Each point is an answer, nudged so that it hides no other. Each region shows the outcome "
        "that is likeliest there from the average person, so points should gather on their own "
        "colour."
    )
    if len(rows) < len(comparisons.counts):
        reading += f" {len(rows):,} of the {len(comparisons.counts):,} rows are drawn."
    if comparisons.counts.max() > 1:
        reading += " A point may stand for many answers."
    return Figure(
        "reward.regions",
        "The four outcomes",
        reading,
        Axis("Left's lead in overall quality (log odds)", limits=(-reach, reach)),
        y,
        [
            Series(name, Mark.POINTS, quality[given].tolist(), heights[given].tolist(), colour=i)
            for i, name in enumerate(OUTCOMES)
            if (given := outcomes == i).any()
        ],
        Heatmap("Likeliest", likeliest.tolist(), (-reach, reach, *y.limits), categories=OUTCOMES),
        detail=True,
    )


def _roomy(value: float) -> float:
    """The next of 4, 6, 9, 13.5, ...: a limit that seldom changes between updates."""
    return 4 * 1.5 ** float(np.ceil(np.log(max(value * 1.04 / 4, 1.0)) / np.log(1.5)))
