"""The fit's iteration: people, the population's mean and its spread, each in turn."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from modeling.reward.estimation.batches import Batch
from modeling.reward.estimation.layout import Layout
from modeling.reward.estimation.people import DAMPING, Beliefs, Quadratics
from modeling.reward.estimation.population import Evidence, Population, Relevance
from modeling.reward.estimation.spread import Spread

_SETTING_STEPS = 12
# Until something has been learned, everyone would seem to answer at random.
_TRUSTING_STEPS = 3
_LONGEST_MOVE = 2.0  # In log odds, of a typical answer or of a habit.


@dataclass(frozen=True)
class Estimate:
    """Where a fit has got to. `change` is its last step, in the mean's standard errors."""

    population: Population
    settings: np.ndarray
    mean: np.ndarray
    spread: Spread
    beliefs: Beliefs
    memberships: np.ndarray
    change: float = np.inf
    steps: int = 0

    @classmethod
    def initial(
        cls, layout: Layout, relevance: Relevance, mean: np.ndarray, people: int, pooled: bool
    ) -> "Estimate":
        population = Population(
            layout, relevance, Evidence(np.zeros((0, layout.size)), np.zeros(0))
        )
        spread = Spread.none(layout) if pooled else Spread.initial(layout).around(layout, mean)
        memberships = np.tile(spread.shares, (people, 1))
        settings = np.zeros(population.setting_count)
        return cls(population, settings, mean, spread, Beliefs.initial(people, spread), memberships)

    @property
    def layout(self) -> Layout:
        return self.population.layout

    def for_people(self, earlier: np.ndarray) -> "Estimate":
        """With a person for each of `earlier`: their number so far, or −1 for someone new."""
        fresh = Beliefs.initial(1, self.spread)
        beliefs = Beliefs(*(np.concatenate(both) for both in zip(self.beliefs, fresh, strict=True)))
        memberships = np.vstack([self.memberships, self.spread.shares])[earlier]
        return replace(self, beliefs=beliefs.take(earlier), memberships=memberships, change=np.inf)

    def improved(self, batches: list[Batch]) -> "Estimate":
        """After one more step, which is Newton's for the mean and the people together."""
        layout, spread = self.layout, self.spread
        precision, gradient = np.zeros((layout.size, layout.size)), np.zeros(layout.size)
        parts, squares = [], []
        for batch in batches:
            beliefs = self.beliefs.take(batch.people)
            found = Quadratics.of(batch, layout, self.mean, spread, beliefs)
            if self.steps < _TRUSTING_STEPS:
                found = replace(found, memberships=self.memberships[batch.people])
            more_precision, more_gradient = found.about_the_mean(layout, spread, beliefs)
            precision += more_precision
            gradient += more_gradient
            parts.append((batch.people, found.precisions, found.pulls, found.memberships))
        people, precisions, pulls, memberships = map(np.concatenate, zip(*parts, strict=True))

        evidence = Evidence.of(precision + self._against_turning(), gradient, self.mean)
        population = replace(self.population, evidence=evidence)
        settings = population.likeliest_settings(self.settings, _SETTING_STEPS)
        move = population.means(settings[None])[0] - self.mean
        change = float(
            np.sqrt(np.sum((evidence.design @ move) ** 2) / max(len(evidence.targets), 1))
        )
        weights, habits = layout.split(move)
        for rows in batches[-1].kinds:
            squares.append(((rows.values @ weights[rows.kind.rows].T) ** 2).mean())
        move *= DAMPING / max(np.sqrt(max(*squares, *habits**2)) / _LONGEST_MOVE, 1.0)
        mean = self.mean + move

        pulls -= precisions @ layout.to_person(move)
        if not spread.is_pooled:
            if self.steps >= _TRUSTING_STEPS:
                spread = spread.rescaled(layout, precisions, pulls, memberships)
                spread = spread.refitted(layout, mean, precisions, pulls, memberships)
            growth = np.log(np.diag(spread.covariance) / np.diag(self.spread.covariance))
            change = max(
                change,
                float(np.abs(growth).max()) / 3,
                float(self.steps < _TRUSTING_STEPS),
            )
        beliefs = Beliefs(*(array.copy() for array in self.beliefs))
        moved = self.beliefs.take(people).towards(precisions, pulls, spread)
        for whole, part in zip(beliefs, moved, strict=True):
            whole[people] = part
        everyone = self.memberships.copy()
        everyone[people] = memberships
        return Estimate(
            population, settings, mean, spread, beliefs, everyone, change, self.steps + 1
        )

    def _against_turning(self) -> np.ndarray | float:
        """A precision that stops the axes of conflict from turning, which no answer would see."""
        layout, precision = self.layout, 0.0
        weights, habits = layout.split(self.mean)
        for first, second in combinations(range(1, layout.objectives), 2):
            turn = np.zeros_like(weights)
            turn[first], turn[second] = weights[second], -weights[first]
            tangent = layout.join(turn, 0 * habits)
            precision = (
                precision + 400 * np.outer(tangent, tangent) / (tangent @ tangent + 1e-9) ** 2
            )
        return precision
