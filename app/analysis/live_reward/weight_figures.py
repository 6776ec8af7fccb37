"""The learned reward's weights, and what the answers identify of them."""

from collections.abc import Sequence

import numpy as np

from app.analysis.findings import Axis, Figure, Mark, Series
from app.analysis.live_reward.fit import Fit, estimate
from app.analysis.mobt.tables import orientation_caveat, weightiest
from modeling.mobt.posterior.orientation import conflict_axes

_MOST_BARS = 25


def weights_figure(fit: Fit) -> Figure:
    reward, truth = fit.reward, fit.truth
    what = "an item" if reward.itemised else "a typical difference in a feature"
    reading = f"Each bar is what {what} is worth to {fit.whose}, with its 95% interval."
    if reward.itemised:
        reading += " Only differences mean anything."
    reading += orientation_caveat(reward.objectives)
    planted = None if truth is None else truth.term_weights
    if truth is not None:
        reading += " Markers are the planted truth"
        reading += ", turned to face the estimate." if reward.objectives > 2 else "."
    elif fit.planted is not None:
        reading += f" The planted truth has {fit.planted.objectives} objectives, so is not drawn."
    title = "The learned reward" + ", in one orientation of many" * (reward.objectives > 2)
    which, x, y, series = _bars(fit, fit.objective_names, reward.term_draws, planted, 0)
    return Figure("reward.weights", title, reading + which, x, y, series)


def identified_figure(fit: Fit, axes: np.ndarray) -> Figure:
    """For several objectives. `axes` comes from `steady_axes`."""
    count = fit.reward.objectives
    directions = np.vstack([np.full(count, 1 / count), axes])
    names = ["Overall quality", *(f"Conflict, axis {i + 1}" for i in range(len(axes)))]
    planted = None
    if fit.truth is not None:
        planted = directions @ fit.truth.term_weights
    elif fit.planted is not None:
        planted = fit.planted.term_weights.mean(axis=0, keepdims=True)
    reading = (
        "Overall quality decides between left and right. One person calls clips that differ along "
        "an axis of conflict incomparable; an axis has no sign. No rotation of the objectives "
        "changes these bars. Intervals are 95%."
    )
    if planted is not None:
        reading += " Markers are the planted truth."
    which, x, y, series = _bars(fit, names, directions @ fit.reward.term_draws, planted, count)
    title = "What the answers identify"
    return Figure("reward.identified", title, reading + which, x, y, series, detail=True)


def steady_axes(fit: Fit, last: np.ndarray | None) -> np.ndarray:
    """The axes of conflict, with the signs that they had last time."""
    comparisons = fit.reading.answers.comparisons
    if comparisons is None:
        return np.zeros((0, 1))
    # Every pair counts: axes of like strength would swing round whenever a sample changed.
    axes = conflict_axes(fit.reward.term_weights, comparisons.differences)
    if last is None or last.shape != axes.shape:
        last = np.tile(np.arange(axes.shape[1], 0, -1), (len(axes), 1))
    return axes * np.where((axes * last).sum(axis=1, keepdims=True) < 0, -1, 1)


def _bars(
    fit: Fit, names: Sequence[str], draws: np.ndarray, planted: np.ndarray | None, first_colour: int
) -> tuple[str, Axis, Axis, list[Series]]:
    """A sentence if there is no room for every bar, the axes, and a series for each of `names`."""
    reward, subjects = fit.reward, fit.subjects
    shown, which = weightiest(reward.term_weights @ subjects.probes, reward.itemised, _MOST_BARS)
    places, probes = range(len(shown)), subjects.probes[:, shown]
    series = []
    for row, name in enumerate(names):
        colour = first_colour + row
        series.append(Series(name, Mark.BARS, places, *estimate(draws[:, row] @ probes), colour))
        if planted is not None and row < len(planted):
            values = (planted[row] @ probes).tolist()
            series.append(Series(f"{name}, planted", Mark.POINTS, places, values, colour=colour))
    x = Axis("Item" if reward.itemised else "Feature", [subjects.names[i] for i in shown])
    return which, x, Axis("Worth (log odds)"), series
