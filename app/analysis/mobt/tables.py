"""A MOBT fit in tables: its weights, its thresholds and the outcomes that it was given."""

import numpy as np

from app.analysis.findings import Table
from app.analysis.mobt.fitted import Fitted
from modeling.mobt import OUTCOMES, Comparisons, Model
from modeling.mobt.posterior.intervals import conflict_index
from modeling.mobt.terms import ENDING, LENGTH

_MOST_ROWS = 200
EXTRA_LABELS = {LENGTH: "Each step (length)", ENDING: "An ending"}


def weights_table(fitted: Fitted) -> Table:
    model = fitted.model
    draws, names = model.term_draws, fitted.objective_names
    if model.objectives > 1:
        draws = np.concatenate([draws.mean(axis=1, keepdims=True), draws], axis=1)
        names = ["Overall quality", *names]
    shown, which = weightiest(model.weights * fitted.sizes, model.itemised, _MOST_ROWS)
    labels = [*model.features, *(EXTRA_LABELS[name] for name in model.terms.extras)]
    columns = [*shown, *range(len(model.features), len(labels))]
    rows = [[labels[i], *_worded(fitted, draws[:, :, i], ".3g")] for i in columns]
    what = "Utilities" if model.itemised else "Weights, in each feature's own units"
    return Table(
        "mobt.weights_table",
        what,
        f"{_estimates(model)}{which}{orientation_caveat(model.objectives)}",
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


def shares_table(comparisons: Comparisons, at_random: np.ndarray) -> Table:
    every = comparisons.outcome_counts()
    random = comparisons.with_counts(comparisons.counts * at_random).outcome_counts()
    rows = [
        [name, f"{every[i]:,.0f}", f"{random[i] / random.sum():.1%}" if random.any() else ""]
        for i, name in enumerate(OUTCOMES)
    ]
    reading = f"Shares are of the {random.sum():,.0f} answers to randomly chosen pairs."
    if not at_random.all():
        reading += " Actively chosen pairs are fitted too, but would distort them."
    return Table(
        "mobt.shares", "Outcomes", reading, ["Outcome", "Answers", "Share"], rows, detail=True
    )


def weightiest(worth: np.ndarray, itemised: bool, most: int) -> tuple[np.ndarray, str]:
    """The columns of `worth` (objectives, any) that have room, and a sentence if not all."""
    count = worth.shape[1]
    if count <= most:
        return np.arange(count), ""
    if itemised:
        return np.argsort(-worth.mean(axis=0))[:most], f" The best {most} of {count}."
    strength = np.linalg.norm(worth, axis=0)
    return np.sort(np.argsort(-strength)[:most]), f" The weightiest {most} of {count}."


def orientation_caveat(objectives: int) -> str:
    """What a figure or table that shows single objectives must say of them."""
    if objectives == 1:
        return ""
    if objectives == 2:
        return " Which objective is called the first is arbitrary."
    return (
        " The single objectives are a choice, not a finding: any rotation about overall "
        "quality fits equally well. This one was the sparsest at the first fit, and is held "
        "still since."
    )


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
