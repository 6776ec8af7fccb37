"""What a fitted reward says that people preferred, in words that need no statistics."""

from collections.abc import Callable, Sequence

import numpy as np

from app.analysis.mobt.fitted import Fitted
from modeling.mobt import Model
from modeling.mobt.posterior.orientation import conflict_axes
from modeling.mobt.terms import Differences
from study.plurals import listed

_MOST_NAMED = 3
# From draws (draws, values) to their means, and the ends of their intervals.
Estimator = Callable[[np.ndarray], tuple[list[float], list[float], list[float]]]


def what_people_preferred(fitted: Fitted) -> str:
    """Nothing for a point estimate, which cannot tell what is clear."""
    model, who = fitted.model, who_answered(fitted.answers.simulated)
    if len(model.weight_draws) == 1:
        return ""
    if model.itemised:
        worth = model.weight_draws.mean(axis=1)[:, : len(model.terms.items)]
        return best_and_worst(who, model.terms.items, worth, fitted.estimate)
    pairs = fitted.answers.comparisons.differences
    return features_preferred(who, model, fitted.sizes, pairs, fitted.estimate)


def who_answered(simulated: bool) -> str:
    return "The simulated participants" if simulated else "People"


def best_and_worst(who: str, names: Sequence[str], worth: np.ndarray, estimate: Estimator) -> str:
    """Only those whose interval leaves out the average are named. `worth` is (draws, names)."""
    mean, low, high = estimate(worth - worth.mean(axis=1, keepdims=True))
    order = np.argsort(mean)
    best = [f"“{names[i]}”" for i in order[::-1] if low[i] > 0][:_MOST_NAMED]
    worst = [f"“{names[i]}”" for i in order if high[i] < 0][:_MOST_NAMED]
    ends = ((best, "highest"), (worst, "lowest"))
    if ranked := [f"{listed(named)} {end}" for named, end in ends if named]:
        return f"{who} ranked {', and '.join(ranked)}."
    return "Nothing is clearly ranked above or below the rest, so far."


def features_preferred(
    who: str, model: Model, sizes: np.ndarray, pairs: "Differences | None", estimate: Estimator
) -> str:
    """Only features whose interval leaves out zero are named. `sizes` are typical differences."""

    def clear_features(draws: np.ndarray) -> tuple[str, str]:
        """Those clearly above zero and those clearly below, the weightiest first."""
        mean, low, high = estimate(draws * sizes)
        order, names = np.argsort(-np.abs(mean)), model.features
        above = [names[i] for i in order if low[i] > 0]
        below = [names[i] for i in order if high[i] < 0]
        return listed(above[:_MOST_NAMED]), listed(below[:_MOST_NAMED])

    more, less = clear_features(model.weight_draws.mean(axis=1))
    wanted = [f"{way} in {names}" for way, names in (("higher", more), ("lower", less)) if names]
    said = (
        f"{who} preferred clips that were {', and '.join(wanted)}."
        if wanted
        else "No feature clearly decides which clip is preferred, so far."
    )
    if model.objectives > 1 and pairs is not None:
        axis = conflict_axes(model.term_weights, pairs)[0]
        # An axis has no sign, so the alphabet keeps the two sides from swapping between updates.
        one, other = sorted(clear_features(axis @ model.weight_draws))
        if one:
            said += (
                f" Within one person there is a trade-off, with {one} on one side and {other} on "
                "the other: such clips were called better in different ways."
            )
    return said
