"""A pool of trajectories with a known multi-objective reward."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modeling.mobt import Comparisons, Model, probabilities

# Every world's objectives are scaled to differ by this much (a standard deviation) between two
# random trajectories. With these α and β, all four outcomes are then common.
SPREAD = 2.0
ALPHA = 0.5
BETA = -1.5


@dataclass(frozen=True)
class World:
    """Trajectories (trajectories, steps, features) and true `weights` (objectives, features)."""

    name: str
    features: tuple[str, ...]
    objectives: tuple[str, ...]
    steps: np.ndarray
    weights: np.ndarray
    alpha: float = ALPHA
    beta: float = BETA

    @cached_property
    def totals(self) -> np.ndarray:
        """φ of each trajectory."""
        return self.steps.sum(axis=1)

    @property
    def truth(self) -> Model:
        return Model.of_estimate(self.weights, self.alpha, self.beta, self.features)

    def comparisons(
        self, pairs: np.ndarray, tally: np.ndarray, people: np.ndarray | None = None
    ) -> Comparisons:
        """From the counts (pairs, 4) of each outcome."""
        rows, outcomes = np.nonzero(tally)
        left, right = self.totals[pairs[rows].T]
        return Comparisons.of_features(
            left,
            right,
            outcomes,
            features=self.features,
            counts=tally[rows, outcomes],
            participants=None if people is None else people[rows],
        )

    def random_pairs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 2) indexes of two different trajectories."""
        left = rng.integers(len(self.steps), size=count)
        right = (left + rng.integers(1, len(self.steps), size=count)) % len(self.steps)
        return np.column_stack([left, right])

    def differences(self, pairs: np.ndarray) -> np.ndarray:
        return self.totals[pairs[:, 0]] - self.totals[pairs[:, 1]]

    def probabilities(self, pairs: np.ndarray) -> np.ndarray:
        """How the rational expert answers."""
        return probabilities(self.differences(pairs) @ self.weights.T, self.alpha, self.beta)


def scaled_to_spread(weights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    returns = steps.sum(axis=1) @ weights.T
    return weights * (SPREAD / np.sqrt(2 * returns.var(axis=0)))[:, None]
