"""A curve that grows: how far the learned reward is from the planted one, as answers come."""

import numpy as np

from app.analysis.findings import Axis, Figure, Mark, Series
from app.analysis.live_reward.fit import Fit
from modeling.reward import Reward, RewardLearner

_EARLIER_SHARES = (1 / 27, 1 / 9, 1 / 3)
_MOST_PAIRS = 400


def earlier_errors(fit: Fit, first_drawn: int) -> dict[int, float]:
    """The `error` of fits to the people who came first, by their number of answers.

    They give the curve its start, where nobody watched it before `first_drawn` answers.
    """
    answers, errors = fit.reading.answers, {}
    people = np.arange(len(answers.people))
    for count in {round(share * len(people)) for share in _EARLIER_SHARES} - {0}:
        earlier = answers.of_people(people < count)
        if earlier.comparisons and earlier.count < first_drawn / 1.5:
            errors[earlier.count] = error(RewardLearner(fit.reward.objectives).update(earlier), fit)
    return errors


def error_figure(errors: dict[int, float]) -> Figure:
    sizes, values = zip(*sorted(errors.items()), strict=True)
    return Figure(
        "reward.convergence",
        "Closing in on the planted truth",
        "How far off the learned reward is, in how much better one clip is than another, as a "
        "share of a typical true difference.",
        Axis("Answers", log=True),
        Axis("Error (%)", log=True),
        [Series("", Mark.LINE, sizes, values)],
    )


def error(reward: Reward, fit: Fit) -> float:
    """The root mean square error in a pair's overall quality, in % of the planted one's."""
    comparisons, at_random = fit.reading.answers.comparisons, fit.reading.at_random
    assert fit.planted is not None and comparisons is not None
    # The same typical pairs at every update. Suggested ones are those that the model knows least.
    rows = np.argsort(~at_random, kind="stable")[: at_random.sum() or None]
    pairs = comparisons.differences[rows[:_MOST_PAIRS]]
    learned, true = (pairs @ model.term_weights.mean(axis=0) for model in (reward, fit.planted))
    return float(100 * np.linalg.norm(learned - true) / max(np.linalg.norm(true), 1e-300))
