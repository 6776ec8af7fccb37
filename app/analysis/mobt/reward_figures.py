"""The learned reward: its weights, and what the answers identify of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.analysis.findings import Axis, Figure, Mark, Series, Table
from app.analysis.mobt.fitted import Fitted
from modeling.mobt import Model
from modeling.mobt.posterior.intervals import conflict_index
from modeling.mobt.posterior.orientation import conflict_axes
from modeling.mobt.terms import ENDING, LENGTH

_MOST_BARS = 25
EXTRA_LABELS = {LENGTH: "Each step (length)", ENDING: "An ending"}


def weights_figure(fitted: Fitted) -> Figure:
    model, truth = fitted.model, fitted.truth
    reading = (
        "Each bar is an item's utility, with its 95% interval. Only differences mean anything."
        if model.itemised
        else "Each bar is what a typical difference in a feature is worth to an objective, with "
        "its 95% interval."
    )
    reading += fitted.orientation_caveat
    planted = None if truth is None else truth.weights
    if truth is not None:
        reading += " Markers are the planted truth"
        reading += ", turned to face the estimate." if model.objectives > 2 else "."
    elif fitted.answers.truth is not None:
        count = fitted.answers.truth.objectives
        reading += f" The planted truth has {count} objectives, so is not drawn here."
    title = "Learned utilities" if model.itemised else "Learned reward"
    if model.objectives > 2:
        title += ", in one orientation of many"
    names = fitted.objective_names
    return _bars(fitted, "mobt.weights", title, reading, names, model.weight_draws, planted, 0)


def identified_figure(fitted: Fitted, axes: np.ndarray) -> Figure:
    """`axes` comes from `steady_axes`."""
    model, truth = fitted.model, fitted.truth
    directions = np.vstack([np.full(model.objectives, 1 / model.objectives), axes])
    names = ["Overall quality", *(f"Conflict, axis {i + 1}" for i in range(len(axes)))]
    planted = None
    if truth is not None:
        planted = directions @ truth.weights
    elif fitted.answers.truth is not None:
        planted = fitted.answers.truth.weights.mean(axis=0, keepdims=True)
    reading = (
        "Overall quality decides between left and right. Clips that differ along an axis of "
        "conflict are called incomparable; an axis has no sign. No rotation of the objectives "
        "changes these bars. Intervals are 95%."
    )
    if planted is not None:
        reading += " Markers are the planted truth."
    draws = directions @ model.weight_draws
    title = "What the answers identify"
    bars = _bars(fitted, "mobt.identified", title, reading, names, draws, planted, model.objectives)
    return replace(bars, detail=True)


def steady_axes(fitted: Fitted, last: np.ndarray | None) -> np.ndarray:
    """The axes of conflict, with the signs that they had last time."""
    # Every pair counts: axes of like strength would swing round whenever a sample changed.
    axes = conflict_axes(fitted.model.term_weights, fitted.answers.comparisons.differences)
    if last is None or last.shape != axes.shape:
        last = np.tile(np.arange(axes.shape[1], 0, -1), (len(axes), 1))
    return axes * np.where((axes * last).sum(axis=1, keepdims=True) < 0, -1, 1)


def weights_table(fitted: Fitted) -> Table:
    model = fitted.model
    draws, names = model.term_draws, fitted.objective_names
    if model.objectives > 1:
        draws = np.concatenate([draws.mean(axis=1, keepdims=True), draws], axis=1)
        names = ["Overall quality", *names]
    shown, which = _shown(fitted, most=200)
    labels = [*model.features, *(EXTRA_LABELS[name] for name in model.terms.extras)]
    columns = [*shown, *range(len(model.features), len(labels))]
    rows = [[labels[i], *_worded(fitted, draws[:, :, i], ".3g")] for i in columns]
    what = "Utilities" if model.itemised else "Weights, in each feature's own units"
    return Table(
        "mobt.weights_table",
        what,
        f"{_estimates(model)}{which}{fitted.orientation_caveat}",
        ["Item" if model.itemised else "Feature", *names],
        rows,
        detail=True,
    )


def parameters_table(fitted: Fitted) -> Table:
    model, answers = fitted.model, fitted.answers
    comparisons = answers.comparisons
    # The index describes pairs as they come, and suggested ones are anything but typical.
    shares = comparisons.counts * answers.at_random
    rows = []

    def add(name: str, draws: np.ndarray, planted: float | None) -> None:
        truth = [] if answers.truth is None else ["" if planted is None else signed(planted, ".2f")]
        rows.append([name, *_worded(fitted, draws[:, None], ".2f"), *truth])

    truth = answers.truth
    if shares.any():
        pairs, weights = comparisons.differences[np.flatnonzero(shares)], shares[shares > 0]
        planted = None if truth is None else conflict_index(truth, pairs, weights)[0]
        add("Index of conflict, mean std(δ)", conflict_index(model, pairs, weights), planted)
    add("α, the pull of “equal”", model.alpha_draws, truth.alpha if truth else None)
    add("β, the pull of “incomparable”", model.beta_draws, truth.beta if truth else None)
    if model.mistake_rate:
        add("Share of random answers", model.mistake_draws, None)
    return Table(
        "mobt.parameters",
        "Conflict and thresholds",
        f"{_estimates(model)} The index is taken over randomly chosen pairs, and is 0 where the "
        "objectives always agree.",
        ["Quantity", "Estimate", *([] if truth is None else ["Planted"])],
        rows,
        detail=True,
    )


def _bars(
    fitted: Fitted,
    key: str,
    title: str,
    reading: str,
    names: Sequence[str],
    draws: np.ndarray,
    planted: np.ndarray | None,
    first_colour: int,
) -> Figure:
    model = fitted.model
    shown, which = _shown(fitted, _MOST_BARS)
    places, sizes = range(len(shown)), fitted.sizes[shown]
    series = []
    for row, name in enumerate(names):
        colour = first_colour + row
        mean, low, high = fitted.estimate(draws[:, row, shown] * sizes)
        series.append(Series(name, Mark.BARS, places, mean, low, high, colour))
        if planted is not None and row < len(planted):
            values = (planted[row, shown] * sizes).tolist()
            series.append(Series(f"{name}, planted", Mark.POINTS, places, values, colour=colour))
    return Figure(
        key,
        title,
        reading + which,
        Axis("Item" if model.itemised else "Feature", [model.features[i] for i in shown]),
        Axis("Utility (log odds)" if model.itemised else "Typical effect (log odds)"),
        series,
    )


def _shown(fitted: Fitted, most: int) -> tuple[np.ndarray, str]:
    """Which features there is room for, and a sentence if that is not all."""
    model = fitted.model
    count = len(model.features)
    if count <= most:
        return np.arange(count), ""
    if model.itemised:
        return np.argsort(-model.weights.mean(axis=0))[:most], f" The best {most} of {count}."
    strength = np.linalg.norm(model.weights * fitted.sizes, axis=0)
    return np.sort(np.argsort(-strength)[:most]), f" The weightiest {most} of {count}."


def _estimates(model: Model) -> str:
    return "Estimates." if len(model.weight_draws) == 1 else "Means, with 95% intervals."


def _worded(fitted: Fitted, draws: np.ndarray, style: str) -> list[str]:
    if len(draws) == 1:
        return [signed(value, style) for value in draws[0]]
    return [with_interval(*found) for found in zip(*fitted.estimate(draws), strict=True)]


def with_interval(mean: float, low: float, high: float) -> str:
    """Rounded to a tenth of the interval or finer, so that sampling noise does not show."""
    decimals = 1 - int(np.floor(np.log10(high - low))) if high > low else 2
    style = f".{max(decimals, 0)}f" if -6 < decimals < 7 else "g"
    return "{} ({} to {})".format(*(signed(round(v, decimals), style) for v in (mean, low, high)))


def signed(value: float, style: str) -> str:
    return f"{value:z{style}}".replace("-", "−")
