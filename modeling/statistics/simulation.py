"""Simulated studies of five-point ratings, with a difference planted in rating points."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from modeling.errors import ModelError
from modeling.statistics.sample import Factor, FactorKind, Sample

LOWEST, HIGHEST = -2, 2
_CALIBRATION_DRAWS = 50_000
_CALIBRATION_ROUNDS = 40


@dataclass(frozen=True)
class Spreads:
    """The SD of each part of a rating, in rating points.

    `liking` is a person's own taste for one agent, `conditions` how unequally a condition affects
    clips, `viewings` what one person's answers about one clip share, and `answers` the rest.
    """

    people: float = 0.5
    liking: float = 0.25
    clips: float = 0.3
    conditions: float = 0.1
    viewings: float = 0.4
    answers: float = 0.6

    def __post_init__(self) -> None:
        if not all(0 <= spread <= HIGHEST for spread in astuple(self)):
            raise ModelError(f"A spread is an SD in rating points, from 0 to {HIGHEST}.")


@dataclass(frozen=True)
class Layout:
    """Who rates what. Each person rates `clips_rated` clips, with the agents taking turns.

    With `one_agent_each`, a person sees only one agent.
    """

    clips_per_agent: int
    clips_rated: int
    agents: int = 2
    tasks: int = 1
    conditions: int = 1
    answers_per_clip: int = 1
    one_agent_each: bool = False

    @property
    def viewings_each(self) -> int:
        return min(
            self.clips_rated, (1 if self.one_agent_each else self.agents) * self.clips_per_agent
        )

    @property
    def clip_cells(self) -> int:
        """How many means the model gives the clips' agents and tasks."""
        tasks = min(self.tasks, self.clips_per_agent)
        is_crossed = self.clips_per_agent >= 2 * tasks
        return self.agents * tasks if is_crossed else self.agents + tasks - 1

    @property
    def imbalance(self) -> float:
        """How far a variance grows when tasks with unequal numbers of clips count equally."""
        if self.clips_per_agent < 2 * self.tasks:
            return 1.0
        sizes = np.bincount(np.arange(self.clips_per_agent) % self.tasks)
        return float(sizes.mean() * (1 / sizes).mean())

    def assign(self, people: int, rng: np.random.Generator) -> Sample:
        """A row for each viewing, in the order seen and with no answers yet."""
        seen = 1 if self.one_agent_each else self.agents
        rated = self.viewings_each
        person, turn = np.divmod(np.arange(people * rated), rated)
        condition, arrival = person % self.conditions, person // self.conditions
        # Each run of people goes once round a shuffled order, which keeps the agents in balance.
        orders = rng.random((people, self.agents)).argsort(axis=1)
        agent = orders[arrival // self.agents, (arrival + turn % seen) % self.agents]
        # As at a kiosk, an agent's clips are dealt out in turn, and reshuffled now and then.
        pick, clips = np.zeros_like(agent), self.clips_per_agent
        for cell in range(self.agents * self.conditions):
            rows = np.flatnonzero(agent * self.conditions + condition == cell)
            deal = np.unique(person[rows], return_inverse=True)[1] // clips
            decks = rng.random((len(rows) // clips + 1, clips)).argsort(axis=1)
            pick[rows] = decks[deal, np.arange(len(rows)) % clips]
        factors = [
            Factor.of(FactorKind.AGENT, agent),
            Factor.of(FactorKind.CONDITION, condition),
            Factor.of(FactorKind.TASK, pick % self.tasks),
        ]
        clip = agent * self.clips_per_agent + pick
        return Sample(np.zeros(len(person)), person, {"clip": clip}, factors)


@dataclass(frozen=True)
class RatingCrowd:
    """Simulated people who round an impression to five points.

    The first level of `factor` is rated `difference` above the others, around `mean`. Rounding and
    the ends of the scale change every spread, so the impressions are scaled until the answers
    themselves have the given mean, difference and spreads, as nearly as five points allow.
    """

    spreads: Spreads
    difference: float
    mean: float = 0.4
    factor: FactorKind = FactorKind.AGENT

    def study(self, layout: Layout, people: int, rng: np.random.Generator) -> Sample:
        viewings = layout.assign(people, rng)
        agent, condition, _ = (factor.codes for factor in viewings.factors)
        person, clip, spreads = viewings.people, viewings.clips["clip"], self.spreads

        def drawn(spread: float, *keys: np.ndarray) -> np.ndarray:
            return rng.normal(0, spread, [key.max() + 1 for key in keys])[keys]

        shared = drawn(spreads.people, person) + drawn(spreads.liking, person, agent)
        shared += drawn(spreads.clips, clip) + drawn(spreads.conditions, clip, condition)
        shared += rng.normal(0, spreads.viewings, len(person))
        upper, lower, gain, noise = self._calibration
        is_raised = (agent if self.factor is FactorKind.AGENT else condition) == 0
        rows = np.repeat(np.arange(len(person)), layout.answers_per_clip)
        impression = (np.where(is_raised, upper, lower) + gain * shared)[rows]
        return Sample(
            _five_points(impression + rng.normal(0, noise, len(rows))),
            person[rows],
            {"clip": clip[rows]},
            [Factor(f.name, f.kind, f.levels, f.codes[rows]) for f in viewings.factors],
        )

    @cached_property
    def _calibration(self) -> tuple[float, float, float, float]:
        """The two levels' mean impressions, the gain on the shared parts, and the noise's SD."""
        *parts, answers = astuple(self.spreads)
        spread = float(np.linalg.norm(parts))
        wanted = self.mean + np.array([0.5, -0.5]) * self.difference
        draws = np.random.default_rng(0).standard_normal((2, _CALIBRATION_DRAWS))
        shared, own = np.hstack([draws, -draws])
        centres, gain, noise = wanted.copy(), 1.0, answers
        for _ in range(_CALIBRATION_ROUNDS):
            given = _five_points(centres[:, None] + gain * spread * shared + noise * own)
            means = given.mean(axis=1)
            slope = float((given @ shared).mean() / (shared @ shared))
            rest = float(given.var(axis=1).mean()) - slope**2
            centres += gain * (wanted - means)
            gain = float(np.clip(gain * spread / slope, 0.5, 3)) if spread and slope > 0 else 1.0
            noise = float(np.sqrt(np.clip(noise**2 + answers**2 - rest, 0, 9)))
        if np.abs(wanted - means).max() > 0.02 or np.abs(wanted).max() >= HIGHEST:
            raise ModelError(
                f"Ratings from {LOWEST} to {HIGHEST} cannot differ by {self.difference:g} points "
                f"around a mean of {self.mean:.2g} with these spreads."
            )
        return float(centres[0]), float(centres[1]), gain, noise


def _five_points(impressions: np.ndarray) -> np.ndarray:
    return impressions.round().clip(LOWEST, HIGHEST)
