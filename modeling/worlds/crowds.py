"""Simulated people who differ, and who rate and compare by one truth."""

from dataclasses import dataclass

import numpy as np

from modeling.reward.answers import LEVELS, NO_PREVIOUS, Answers, Ratings
from modeling.worlds.teachers import EXPERT, simulated_person
from modeling.worlds.world import World

_CUTS = np.array([-1.6, -0.95, -0.3, 0.65])
_WINDOWS_A_CLIP = 15


@dataclass(frozen=True)
class SimulatedCrowd:
    """How a crowd answers. By default its raters are about as noisy and repetitive as CHARM's.

    `differ` is whether each person has a reward of their own. A `random_share` of the people press
    buttons at random, and a `contrary_share` want the opposite. With `ratings_follow`, ratings
    follow those weights on the features, and not the reward. They are of the world's trajectories
    or else of `windows` (any, features), which people watch in runs.
    """

    comparisons: int = 15
    ratings: int = 0
    differ: bool = True
    random_share: float = 0.0
    contrary_share: float = 0.0
    rating_noise: float = 0.4
    repeat_rate: float = 0.45
    ratings_follow: np.ndarray | None = None
    windows: np.ndarray | None = None

    def ask(
        self, world: World, people: int, rng: np.random.Generator
    ) -> tuple[Answers, np.ndarray]:
        """The answers, and each person's true weights. The random people come last."""
        own = [simulated_person(world, rng) if self.differ else world for _ in range(people)]
        signs = np.where(np.arange(people) < round(self.contrary_share * people), -1, 1)
        is_random = np.arange(people) >= people - round(self.random_share * people)
        pairs = world.random_pairs(people * self.comparisons, rng)
        tallies = [
            rng.multinomial(1, np.full((len(asked), 4), 0.25))
            if random
            else EXPERT.answer(person, asked[:, ::sign], rng)
            for person, sign, random, asked in zip(
                own, signs, is_random, np.split(pairs, people), strict=True
            )
        ]
        who = np.arange(people).repeat(self.comparisons)
        comparisons = world.comparisons(
            pairs, np.concatenate(tallies), np.char.zfill(who.astype(str), 9)
        )
        weights = np.array([person.weights for person in own]) * signs[:, None, None]
        ratings = self._rate(world, weights, is_random, rng) if self.ratings else None
        return Answers.of(comparisons, ratings), weights

    def _rate(
        self, world: World, weights: np.ndarray, is_random: np.ndarray, rng: np.random.Generator
    ) -> Ratings:
        shape = len(weights), self.ratings
        windows = world.totals if self.windows is None else self.windows
        clip, window = np.divmod(np.arange(self.ratings), _WINDOWS_A_CLIP)
        shown = windows[(rng.integers(len(windows), size=shape)[:, clip] + window) % len(windows)]
        followed = weights.mean(axis=1)
        if self.ratings_follow is not None:
            followed = np.broadcast_to(self.ratings_follow, followed.shape)
        merit = np.einsum("prk,pk->pr", shown - windows.mean(axis=0), followed)
        felt = merit / max(merit.std(), 1e-9) + self.rating_noise * rng.normal(size=shape)
        levels = np.searchsorted(_CUTS, felt + 0.6 * rng.normal(size=(len(felt), 1)))
        previous = np.full(shape, NO_PREVIOUS)
        repeats = rng.random(shape) < self.repeat_rate
        repeats[is_random] = False
        levels[is_random] = rng.integers(len(LEVELS), size=levels[is_random].shape)
        for at in np.flatnonzero(window):
            previous[:, at] = levels[:, at - 1]
            levels[:, at] = np.where(repeats[:, at], previous[:, at], levels[:, at])
        people, times = np.indices(shape).reshape(2, -1)
        shown = shown.reshape(len(people), -1)
        return Ratings(
            shown, levels.ravel(), previous.ravel(), np.full(len(people), ""), people, times
        )
