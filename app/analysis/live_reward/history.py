"""A curve that grows: how far the learned reward is from the planted one, as answers come."""

import numpy as np

from app.analysis.findings import Axis, Figure, Mark, Series
from app.analysis.live_reward.fit import Fit
from modeling.reward import Reward, RewardLearner

_EARLIER_SHARES = (1 / 27, 1 / 9, 1 / 3)
_MOST_PAIRS = 400


class History:
    """The points of that curve so far, by the number of answers."""

    def __init__(self) -> None:
        self._errors: dict[int, float] = {}

    def add(self, fit: Fit) -> None:
        self._errors[fit.reading.answers.count] = _error(fit.reward, fit)

    def look_back(self, fit: Fit) -> None:
        """Fit the people who came first, where nobody watched the curve's start."""
        answers, first = fit.reading.answers, min(self._errors)
        people = np.arange(len(answers.people))
        for count in {round(share * len(people)) for share in _EARLIER_SHARES} - {0}:
            earlier = answers.of_people(people < count)
            if earlier.comparisons and earlier.count < first / 1.5:
                reward = RewardLearner(fit.reward.objectives).update(earlier)
                self._errors[earlier.count] = _error(reward, fit)

    def figure(self) -> Figure:
        sizes, errors = zip(*sorted(self._errors.items()), strict=True)
        return Figure(
            "reward.convergence",
            "Closing in on the planted truth",
            "How far off the learned reward is, in how much better one clip is than another, as a "
            "share of a typical true difference. It falls as answers come in.",
            Axis("Answers", log=True),
            Axis("Error (%)", log=True),
            [Series("", Mark.LINE, sizes, errors)],
        )


def _error(reward: Reward, fit: Fit) -> float:
    comparisons, at_random = fit.reading.answers.comparisons, fit.reading.at_random
    assert fit.planted is not None and comparisons is not None
    # The same typical pairs at every update. Suggested ones are those that the model knows least.
    rows = np.argsort(~at_random, kind="stable")[: at_random.sum() or None]
    pairs = comparisons.differences[rows[:_MOST_PAIRS]]
    learned, true = (pairs @ model.term_weights.mean(axis=0) for model in (reward, fit.planted))
    return float(100 * np.linalg.norm(learned - true) / max(np.linalg.norm(true), 1e-300))
