"""What a fitted reward says that people preferred, in words that need no statistics."""

import numpy as np

from app.analysis.mobt.fitted import Fitted
from modeling.mobt.posterior.orientation import conflict_axes
from study.plurals import listed

_MOST_NAMED = 3


def what_people_preferred(fitted: Fitted) -> str:
    """Only features whose interval leaves out zero are named. A point estimate names none."""
    model = fitted.model
    if fitted.rough or len(model.weight_draws) == 1:
        return ""
    who = "The simulated participants" if fitted.answers.simulated else "People"
    if model.itemised:
        ranked = [f"“{model.features[i]}”" for i in np.argsort(-model.weights.mean(axis=0))]
        best = ranked[: min(_MOST_NAMED, len(ranked) - 1)]
        return f"{who} ranked {' then '.join(best)} highest, and {ranked[-1]} lowest."
    more, less = _clear_features(fitted, model.weight_draws.mean(axis=1))
    wanted = [f"{way} {names}" for way, names in (("more", more), ("less", less)) if names]
    said = (
        f"{who} preferred clips with {', and '.join(wanted)}."
        if wanted
        else "No feature clearly decides which clip is preferred, so far."
    )
    if model.objectives > 1:
        axis = conflict_axes(model.term_weights, fitted.answers.comparisons.differences)[0]
        # An axis has no sign, so the alphabet keeps the two sides from swapping between updates.
        one, other = sorted(_clear_features(fitted, axis @ model.weight_draws))
        if one:
            said += (
                f" They saw a trade-off, with {one} on one side and {other} on the other, and "
                "called such clips better in different ways."
            )
    return said


def _clear_features(fitted: Fitted, draws: np.ndarray) -> tuple[str, str]:
    """Those clearly above zero and those clearly below, the weightiest first."""
    mean, low, high = fitted.estimate(draws * fitted.sizes)
    order, names = np.argsort(-np.abs(mean)), fitted.model.features
    above, below = [names[i] for i in order if low[i] > 0], [names[i] for i in order if high[i] < 0]
    return listed(above[:_MOST_NAMED]), listed(below[:_MOST_NAMED])
