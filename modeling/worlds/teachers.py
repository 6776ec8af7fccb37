"""Simulated teachers, after those of B-Pref (Lee et al. 2021), and simulated crowds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.likelihood import Outcome, probabilities, with_mistakes
from modeling.worlds.world import SPREAD, World


@dataclass(frozen=True)
class Teacher:
    """A simulated judge: by default the paper's expert, who samples the model.

    discount: each step counts this much less than the next.
    skip_below: no answer where both mean returns are in this lowest share of the pool's.
    equal_within: `equal` where no objective's returns differ by more than this.
    """

    likeliest: bool = False
    mistake_rate: float = 0.0
    discount: float = 1.0
    skip_below: float = 0.0
    equal_within: float = 0.0

    def probabilities(self, world: World, pairs: np.ndarray) -> np.ndarray:
        """(pairs, 4), with a row of zeros for a pair that is skipped."""
        memory = self.discount ** np.arange(world.steps.shape[1])[::-1]
        returns = (world.totals if self.discount == 1 else memory @ world.steps) @ world.weights.T
        delta = returns[pairs[:, 0]] - returns[pairs[:, 1]]
        shares = probabilities(delta, world.alpha, world.beta)
        if self.likeliest:
            shares = np.eye(4)[shares.argmax(axis=1)]
        shares[np.abs(delta).max(axis=1) < self.equal_within] = np.eye(4)[Outcome.EQUAL]
        quality = returns.mean(axis=1)
        is_worth_asking = quality[pairs].max(axis=1) >= np.quantile(quality, self.skip_below)
        return with_mistakes(shares, self.mistake_rate) * is_worth_asking[:, None]

    def answer(
        self, world: World, pairs: np.ndarray, rng: np.random.Generator, labels: int = 1
    ) -> np.ndarray:
        """(pairs, 4) counts of `labels` answers to each pair."""
        shares = self.probabilities(world, pairs)
        return rng.multinomial(labels, shares) * shares.any(axis=1, keepdims=True)

    def ask(
        self, world: World, pairs: int, rng: np.random.Generator, labels: int = 1
    ) -> Comparisons:
        """The answers to so many random pairs."""
        chosen = world.random_pairs(pairs, rng)
        return world.comparisons(chosen, self.answer(world, chosen, rng, labels))


EXPERT = Teacher()
TEACHERS = {
    "oracle": Teacher(likeliest=True),
    "noisy": EXPERT,
    "mistake": Teacher(mistake_rate=0.1),
    "myopic": Teacher(discount=0.9),
    "skip": Teacher(skip_below=0.3),
    "equal": Teacher(equal_within=SPREAD / 2),
}


def simulated_person(world: World, rng: np.random.Generator) -> World:
    """The world as one person sees it, with their own sharpness, tastes and thresholds."""
    spreads = world.totals.std(axis=0)
    quirks = rng.normal(size=world.weights.shape) / np.where(spreads > 0, spreads, np.inf)
    quirks *= 0.3 * SPREAD / np.sqrt(2 * (world.totals @ quirks.T).var(axis=0))[:, None]
    alpha, beta = rng.normal([world.alpha, world.beta], 0.5)
    weights = rng.lognormal(0.0, 0.25) * (world.weights + quirks)
    return replace(world, weights=weights, alpha=alpha, beta=beta)


def ask_crowd(world: World, people: int, pairs_each: int, rng: np.random.Generator) -> Comparisons:
    pairs = world.random_pairs(people * pairs_each, rng)
    tallies = [
        EXPERT.answer(simulated_person(world, rng), own, rng) for own in np.split(pairs, people)
    ]
    return world.comparisons(pairs, np.concatenate(tallies), np.arange(people).repeat(pairs_each))


def crowd_probabilities(crowd: Sequence[World], pairs: np.ndarray) -> np.ndarray:
    """How somebody picked at random would answer."""
    return np.mean([person.probabilities(pairs) for person in crowd], axis=0)
