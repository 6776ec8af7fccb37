"""Who is shown what: conditions, block orders, rollouts and pairs, in balance across people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import permutations, product
from random import Random
from typing import Any, TypeVar

from study.clips.clip import Clip, Segment
from study.design.conditions import PAUSING
from study.design.design import Design
from study.design.settings import Settings
from study.protocol.segments import PairRule, SegmentPair, comparable_groups, rated_clips
from study.store import Store, balance
from study.trials.comparisons import PairSource

T = TypeVar("T")
# With more agents, the orders are the rotations of one order and of its reverse.
_MOST_AGENTS_IN_EVERY_ORDER = 4
AGENT_SEPARATOR = ", "


class BlockOrder(StrEnum):
    """Which kind of trial comes first."""

    RATINGS_FIRST = "ratings_first"
    COMPARISONS_FIRST = "comparisons_first"


@dataclass(frozen=True)
class Plan:
    """What one visit is to show. Its pairs are chosen one by one. None marks what does not apply.

    `agent_order` names the agents in turn, where each one's rollouts come together.
    """

    condition: str | None
    block_order: BlockOrder | None
    agent_order: str | None
    rollouts: tuple[Clip, ...]
    comparisons: int


class _AvailableClips:
    """The clips and pairs that one condition can show."""

    def __init__(self, clips: Sequence[Clip], settings: Settings) -> None:
        self.rated = rated_clips(clips, settings)
        self.groups = comparable_groups(clips, settings)
        self.rule = PairRule(clips, settings.comparisons)
        self.group_of = {segment: group for group in self.groups for segment in group}
        self.segments_of = defaultdict(list)
        for segment in self.group_of:
            self.segments_of[segment.clip].append(segment)
        self._pairs = self.rule.count(self.groups)

    def count_pairs(self, broken: Collection[str]) -> int:
        return self.rule.count(self.groups, broken) if broken else self._pairs


def _available_by_condition(
    clips: Sequence[Clip], conditions: Mapping[str | None, Settings]
) -> dict[str | None, _AvailableClips]:
    """Conditions that show the same share the work."""
    shared: dict[object, _AvailableClips] = {}
    available = {}
    for name, settings in conditions.items():
        key = settings.visit, settings.ratings.agents, settings.comparisons
        if key not in shared:
            shared[key] = _AvailableClips(clips, settings)
        available[name] = shared[key]
    return available


def _least(options: Iterable[T], key: Callable[[T], Any], rng: Random) -> T:
    keyed = [(key(option), option) for option in options]
    lowest = min(score for score, _ in keyed)
    return rng.choice([option for score, option in keyed if score == lowest])


def _least_used(arms: Sequence[tuple[T, ...]], use: Counter[Any], rng: Random) -> tuple[T, ...]:
    """The least used combination and, of those, the one whose parts have been used least."""
    parts: Counter[tuple[int, T]] = Counter()
    for arm in arms:
        parts.update(dict.fromkeys(enumerate(arm), use[arm]))
    return _least(arms, lambda arm: (use[arm], sum(parts[part] for part in enumerate(arm))), rng)


def _agent_orders(agents: Sequence[str]) -> list[Sequence[str]]:
    if len(agents) <= _MOST_AGENTS_IN_EVERY_ORDER:
        return list(permutations(agents))
    return [[*way[i:], *way[:i]] for way in (agents, agents[::-1]) for i in range(len(agents))]


class Schedule:
    """The chooser of conditions, orders, rollouts and pairs. It gives whatever was shown least.

    Only what people got as far as seeing is counted, so those who leave early upset no balance.
    The store is counted at the first `plan`, and the protocol reports each showing from then on.
    """

    def __init__(self, clips: Sequence[Clip], design: Design, store: Store | None = None) -> None:
        self._design = design
        self._store = store
        names = design.settings.condition_names
        self._settings = {name: design.settings.in_condition(name) for name in names}
        self._available = _available_by_condition(clips, self._settings)
        self._by_agent = {name: design.groups_by_agent(name) for name in names}
        self.broken: set[str] = set()
        self._arms: Counter[tuple[str | None, ...]] = Counter()
        self._rollouts: Counter[str] = Counter()
        self._segments: Counter[Segment] = Counter()
        self._compared: Counter[str] = Counter()
        self._has_counted = False

    def _count_stored(self, store: Store) -> None:
        self._has_counted = True
        self._arms.update(balance.visits_by_arm(store))
        self._rollouts.update(balance.rollouts_by_clip(store))
        for segment, count in balance.randomly_compared(store).items():
            self._segments[segment] += count
            self._compared[segment.clip] += count

    def is_compared(self, plan: Plan, clip: Clip) -> bool:
        return clip.id in self._available[plan.condition].segments_of

    def count_visit(self, plan: Plan) -> None:
        self._arms[plan.condition, plan.block_order, plan.agent_order] += 1

    def count_rollout(self, clip: Clip) -> None:
        self._rollouts[clip.id] += 1

    def count_random_pair(self, pair: SegmentPair) -> None:
        self._segments.update(pair)
        self._compared.update(segment.clip for segment in pair)

    def plan(self, rng: Random, condition: str | None = None) -> Plan:
        """The next visit's. With `condition`, it is in that one."""
        if self._store and not self._has_counted:
            self._count_stored(self._store)
        conditions = [condition] if condition else self._next_conditions(rng)
        settings, available = self._settings[conditions[0]], self._available[conditions[0]]
        by_agent = self._by_agent[conditions[0]]
        rollouts = self._choose_rollouts(available.rated, settings.ratings.rollouts, by_agent, rng)
        # Nobody is shown one pair twice, so few clips make for fewer comparisons.
        pairs = min(settings.comparisons.count, available.count_pairs(self.broken))
        block_orders: Sequence[str | None] = [None]
        if rollouts and pairs:
            order = settings.visit.block_order
            block_orders = list(BlockOrder) if order == "balanced" else [order]
        agents = sorted({clip.agent for clip in rollouts if by_agent})
        turns = {AGENT_SEPARATOR.join(order) or None: order for order in _agent_orders(agents)}
        arms = list(product(conditions, block_orders, turns))
        condition, block_order, agent_order = _least_used(arms, self._arms, rng)
        if agent_order:
            rollouts.sort(key=lambda clip: turns[agent_order].index(clip.agent))
        blocks = BlockOrder(block_order) if block_order else None
        return Plan(condition, blocks, agent_order, tuple(rollouts), pairs)

    def _next_conditions(self, rng: Random) -> list[str | None]:
        """The researcher's least used condition, with each way of pausing.

        Pausing changes no clip, and so can be balanced along with the orders, once those are known.
        """
        settings = self._design.settings
        if not settings.factors:
            return settings.condition_names

        def own(condition: str | None) -> tuple[str, ...]:
            levels = settings.levels(condition)
            return tuple(name for factor, name in levels.items() if factor != PAUSING)

        use: Counter[tuple[str, ...]] = Counter()
        for (condition, *_), visits in self._arms.items():
            use[own(condition)] += visits
        chosen = _least_used(list(dict.fromkeys(map(own, self._settings))), use, rng)
        return [condition for condition in self._settings if own(condition) == chosen]

    def _choose_rollouts(
        self, clips: Iterable[Clip], count: int, by_agent: bool, rng: Random
    ) -> list[Clip]:
        """Spread over tasks, then over agents; shown task by task, in a random order.

        `by_agent` spreads them over agents first, and gives each agent the same tasks.
        """
        left = [clip for clip in clips if clip.id not in self.broken]
        chosen: list[Clip] = []
        tasks: Counter[str] = Counter()
        agents: Counter[str] = Counter()
        both: Counter[tuple[str, str]] = Counter()

        def use(clip: Clip) -> tuple[int, ...]:
            alike, shown = both[clip.task, clip.agent], self._rollouts[clip.id]
            if by_agent:
                return agents[clip.agent], alike, -tasks[clip.task], shown
            return tasks[clip.task], alike, shown

        while left and len(chosen) < count:
            clip = _least(left, use, rng)
            left.remove(clip)
            chosen.append(clip)
            tasks[clip.task] += 1
            agents[clip.agent] += 1
            both[clip.task, clip.agent] += 1
        rng.shuffle(chosen)
        place = {task: rng.random() for task in tasks}
        return sorted(chosen, key=lambda clip: place[clip.task])

    def practice_clip(self, plan: Plan, rng: Random) -> Clip:
        """Of the first rollout's task and, if possible, not one that the person goes on to rate."""
        task = plan.rollouts[0].task
        rated = self._available[plan.condition].rated
        clips = [c for c in rated if c.task == task and c.id not in self.broken]
        return _least(clips, lambda clip: clip in plan.rollouts, rng)

    def next_pair(
        self, plan: Plan, seen: Collection[frozenset[Segment]], rng: Random, *, active: bool
    ) -> tuple[SegmentPair, PairSource] | None:
        """A pair that is not in `seen`, with random sides; None if there is none left."""
        available = self._available[plan.condition]

        def fresh(first: Segment, second: Segment) -> bool:
            return (
                available.rule.allows(first, second)
                and self.broken.isdisjoint((first.clip, second.clip))
                and frozenset((first, second)) not in seen
            )

        queue = self._store.suggestions() if active and self._store else []
        shown = ((a, b) for a, b in queue if b in available.group_of.get(a, ()) and fresh(a, b))
        pair, source = next(shown, None), PairSource.ACTIVE
        if pair is None:
            pair, source = self._random_pair(available, fresh, rng), PairSource.RANDOM
        if pair is None:
            return None
        return (pair if rng.random() < 0.5 else (pair[1], pair[0])), source

    def active_turns(self, count: int, rng: Random) -> list[bool]:
        """Which of a visit's pairs are to be suggested ones: the random ones are evenly spread."""
        settings = self._design.settings.comparisons
        share, phase = settings.random_share if settings.active else 1.0, rng.random()
        return [int(phase + (i + 1) * share) == int(phase + i * share) for i in range(count)]

    def _random_pair(
        self, available: _AvailableClips, fresh: Callable[[Segment, Segment], bool], rng: Random
    ) -> SegmentPair | None:
        def by_use(options: Iterable[T], use: Counter[T]) -> list[T]:
            return sorted(options, key=lambda option: use.get(option, 0) + rng.random())

        sound = (clip for clip in available.segments_of if clip not in self.broken)
        for clip in by_use(sound, self._compared):
            for first in by_use(available.segments_of[clip], self._segments):
                if partners := [
                    other for other in available.group_of[first] if fresh(first, other)
                ]:
                    # Always taking the least used partner too would make the same clips meet.
                    few = rng.sample(partners, min(2, len(partners)))
                    return first, min(few, key=lambda other: self._compared[other.clip])
        return None
