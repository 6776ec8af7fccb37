"""A model together with the answers that it was fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.analysis.mobt.answers import ComparisonsToFit
from modeling.mobt import Model
from modeling.mobt.design import typical_sizes
from modeling.mobt.posterior.intervals import Uncertainty

SHOWN_LEVEL = 0.95


@dataclass(frozen=True)
class Fitted:
    """A model and its answers."""

    model: Model
    answers: ComparisonsToFit

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.model, self.answers.comparisons)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The typical difference in each of the model's `features`."""
        sizes = typical_sizes(self.answers.comparisons.differences, len(self.model.terms.items))
        return sizes[: len(self.model.features)]

    def estimate(self, draws: np.ndarray) -> tuple[list[float], list[float], list[float]]:
        """The means of `draws` (draws, values), and the ends of their intervals."""
        found = self.uncertainty.interval(draws, SHOWN_LEVEL)
        return found.mean.tolist(), found.low.tolist(), found.high.tolist()

    @property
    def objective_names(self) -> list[str]:
        count = self.model.objectives
        return ["Utility"] if count == 1 else [f"Objective {i + 1}" for i in range(count)]
