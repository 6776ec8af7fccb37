"""A model together with the answers that it was fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.analysis.mobt.answers import Answers
from modeling.mobt import Model
from modeling.mobt.design import typical_sizes
from modeling.mobt.posterior.intervals import Uncertainty
from modeling.mobt.posterior.orientation import turn_towards

SHOWN_LEVEL = 0.95


@dataclass(frozen=True)
class Fitted:
    """A model and its answers. A `rough` one is still being fitted, and has no intervals."""

    model: Model
    answers: Answers
    rough: bool = False

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.model, self.answers.comparisons)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The typical difference in each of the model's `features`."""
        sizes = typical_sizes(self.answers.comparisons.differences, len(self.model.terms.items))
        return sizes[: len(self.model.features)]

    @cached_property
    def truth(self) -> Model | None:
        """The truth, turned to face the estimate, if both have the same number of objectives."""
        truth = self.answers.truth
        if truth is None or truth.objectives != self.model.objectives:
            return None
        probe = self.answers.comparisons.probe()
        return truth.turned(turn_towards(truth.term_weights, self.model.term_weights, probe))

    def estimate(self, draws: np.ndarray) -> tuple[list[float], list[float], list[float]]:
        """The means of `draws` (draws, values), and the ends of their intervals, if any."""
        if self.rough:
            return draws.mean(axis=0).tolist(), [], []
        found = self.uncertainty.interval(draws, SHOWN_LEVEL)
        return found.mean.tolist(), found.low.tolist(), found.high.tolist()

    @property
    def objective_names(self) -> list[str]:
        count = self.model.objectives
        return ["Utility"] if count == 1 else [f"Objective {i + 1}" for i in range(count)]

    @property
    def orientation_caveat(self) -> str:
        """What a figure that shows single objectives must say of them."""
        if self.model.objectives == 1:
            return ""
        if self.model.objectives == 2:
            return " Which objective is called the first is arbitrary."
        return (
            " The single objectives are a choice, not a finding: any rotation about overall "
            "quality fits equally well. This one was the sparsest at the first fit, and is held "
            "still since."
        )
