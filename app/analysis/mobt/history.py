"""Curves that grow: the loss as the fit runs, and the distance from the truth as answers come."""

import numpy as np

from app.analysis.findings import NEUTRAL, Axis, Figure, Mark, Series
from app.analysis.mobt.answers import Answers
from app.analysis.mobt.fitted import Fitted
from modeling.mobt import Model
from modeling.mobt.learner import fit_subsets
from modeling.mobt.likelihood import divergence

_MOST_LOSSES = 200
_EARLIER_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_DRAWN = 10
_MOST_PAIRS = 400


class History:
    """The points of those curves so far."""

    def __init__(self) -> None:
        self._losses: list[float] = []
        self._distances: dict[int, float] = {}

    def loss_figure(self, fitted: Fitted) -> Figure:
        model, comparisons = fitted.model, fitted.answers.comparisons
        if [loss := model.log_loss(comparisons)] != self._losses[-1:]:
            self._losses.append(loss)
        steps = range(len(self._losses))[-_MOST_LOSSES:]
        blind = np.full(len(steps), np.log(4)).tolist()
        return Figure(
            "mobt.loss",
            "The loss as the fit runs",
            "The first points are stages of the fit, from a random start, and each later one is an "
            "update on more answers. Being on fitted answers, it flatters any model.",
            Axis("Stage of the fit"),
            Axis("Training loss (nats an answer)"),
            [
                Series("MOBT", Mark.LINE, steps, self._losses[-_MOST_LOSSES:]),
                Series("A blind guess", Mark.DASHED, steps, blind, colour=NEUTRAL),
            ],
            detail=True,
        )

    def look_back(self, fitted: Fitted, learn_mistakes: bool) -> None:
        """Fit the answers that came first, where nobody watched the curve's start."""
        comparisons = fitted.answers.comparisons
        sizes = [round(share * comparisons.answers) for share in _EARLIER_SHARES]
        sizes = [size for size in sizes if _FEWEST_DRAWN <= size < min(self._distances) / 1.5]
        if sizes:
            counts = comparisons.counts * (comparisons.counts.cumsum() <= np.c_[sizes])
            objectives = fitted.model.objectives
            models = fit_subsets(comparisons, counts, objectives, learn_mistakes=learn_mistakes)
            for size, model in zip(sizes, models, strict=True):
                self._distances[size] = _distance(model, fitted.answers)

    def distance_figure(self, fitted: Fitted) -> Figure:
        self._distances[fitted.answers.comparisons.answers] = _distance(
            fitted.model, fitted.answers
        )
        sizes, distances = zip(*sorted(self._distances.items()), strict=True)
        return Figure(
            "mobt.convergence",
            "Closing in on the planted truth",
            "How far the model's predictions are from those of the planted reward. It levels off "
            "above 0, since each simulated participant departs a little from that reward.",
            Axis("Answers", log=True),
            Axis("KL from the truth (nats)", log=True),
            [Series("", Mark.LINE, sizes, distances)],
        )


def _distance(model: Model, answers: Answers) -> float:
    assert answers.truth is not None
    # The same typical pairs at every update. Suggested ones are those that the model knows least.
    rows = np.argsort(~answers.at_random, kind="stable")[: answers.at_random.sum() or None]
    pairs = answers.comparisons.differences[rows[:_MOST_PAIRS]]
    return divergence(
        answers.truth.probabilities(pairs), model.probabilities(pairs, mistakes=False)
    )
