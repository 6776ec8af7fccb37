"""Who is shown what: conditions, block orders, rollouts and pairs, in balance across people."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, product
from math import comb
from random import Random
from typing import Any, TypeVar

from study.clips.clip import Clip, Segment
from study.design.settings import Condition, Settings
from study.errors import StudyError
from study.store import Store
from study.trials.comparisons import PairSource

T = TypeVar("T")
Pair = tuple[Segment, Segment]


class BlockOrder(StrEnum):
    RATINGS_FIRST = "ratings_first"
    COMPARISONS_FIRST = "comparisons_first"


@dataclass(frozen=True)
class Plan:
    """A visit's share. Its pairs are chosen one by one. None marks what does not apply."""

    condition: Condition | None
    block_order: BlockOrder | None
    rollouts: tuple[Clip, ...]
    comparisons: int


def shown_clips(clips: Iterable[Clip], settings: Settings) -> list[Clip]:
    """The clips of the study's tasks. Copies of one clip count once."""
    tasks = settings.visit.tasks
    return list({clip.id: clip for clip in clips if not tasks or clip.task in tasks}.values())


def rated_clips(clips: Iterable[Clip], settings: Settings) -> list[Clip]:
    agents = settings.ratings.agents
    return [clip for clip in shown_clips(clips, settings) if not agents or clip.agent in agents]


def windows(clip: Clip, settings: Settings) -> list[Segment]:
    """A rollout's windows. A remainder under a third of a window is too brief to judge."""
    length = settings.ratings.window_steps
    starts = range(0, max(1, clip.steps - (length - 1) // 3), length)
    return [
        Segment(clip.id, start, min(start + length, clip.steps))
        for start in starts[: settings.ratings.max_windows or None]
    ]


def comparable_groups(clips: Iterable[Clip], settings: Settings) -> list[list[Segment]]:
    """Groups of segments, of which any two in one group may be compared.

    A group is different clips of one task, equally long into the same stage of it: at its start,
    or a multiple of half a segment later. A task is one stage unless all its clips know their
    `stages`, and also if they share too few for one visit's pairs. Steps are counted at the task's
    commonest frame rate, so that a clip at another rate plays in step. A clip shorter than a
    segment takes part whole, in the first group.
    """
    by_task = defaultdict(list)
    for clip in shown_clips(clips, settings):
        by_task[clip.task].append(clip)
    steps = settings.comparisons.segment_steps
    groups = []
    for members in by_task.values():
        matched = _groups(members, steps, staged=all(clip.stages for clip in members))
        if _pair_count(matched) < settings.comparisons.count:
            matched = max(matched, _groups(members, steps, staged=False), key=_pair_count)
        groups += matched
    return groups


def _groups(clips: Sequence[Clip], steps: int, *, staged: bool) -> list[list[Segment]]:
    usual_fps = min(statistics.multimode(clip.fps for clip in clips))
    groups = defaultdict(list)
    for clip in clips:
        scale = clip.fps / usual_fps
        length = min(max(1, round(steps * scale)), clip.steps)
        for stage, spent in enumerate((staged and clip.stages) or [range(clip.steps)]):
            for turn, start in enumerate(_every((steps + 1) // 2 * scale, spent)):
                if start + length <= clip.steps:
                    groups[stage, turn].append(Segment(clip.id, start, start + length))
    return [group for group in groups.values() if len(group) > 1]


def _pair_count(groups: Iterable[Sequence[Segment]]) -> int:
    return sum(comb(len(group), 2) for group in groups)


def _every(stride: float, steps: Sequence[int]) -> Iterator[int]:
    turn = 0
    while (index := round(turn * stride)) < len(steps):
        yield steps[index]
        turn += 1


def comparable_pairs(clips: Iterable[Clip], settings: Settings) -> Iterator[Pair]:
    """Every pair that the kiosk may show, once, in either order."""
    for group in comparable_groups(clips, settings):
        yield from combinations(group, 2)


def comparisons_per_visit(groups: Iterable[Sequence[Segment]], settings: Settings) -> int:
    """Nobody is shown one pair twice, so few clips make for fewer comparisons."""
    return min(settings.comparisons.count, _pair_count(groups))


def require_enough(clips: Sequence[Clip], settings: Settings, source: object) -> None:
    """Refuse settings that these clips cannot serve. `source` is named in the message."""
    if not (settings.ratings.rollouts or settings.comparisons.count):
        raise StudyError(f"{source}: ratings.rollouts and comparisons.count are both 0.")
    if not clips:
        raise StudyError(f"{source}: the study has no clips. `atrium clips add` adds videos.")
    agents = settings.ratings.agents if settings.ratings.rollouts else ()
    for key, wanted, known in (
        ("visit.tasks", settings.visit.tasks, {clip.task for clip in clips}),
        ("ratings.agents", agents, {clip.agent for clip in shown_clips(clips, settings)}),
    ):
        if missing := [name for name in wanted if name not in known]:
            raise StudyError(
                f"{source}: {key}: no clip has {missing[0]!r}. "
                f"The clips have {', '.join(sorted(known))}."
            )
    if settings.comparisons.count and not comparable_groups(clips, settings):
        raise StudyError(
            f"{source}: comparisons need two clips of one task. Add a clip, or set "
            "comparisons.count to 0."
        )


def _least(options: Iterable[T], key: Callable[[T], Any], rng: Random) -> T:
    keyed = [(key(option), option) for option in options]
    lowest = min(score for score, _ in keyed)
    return rng.choice([option for score, option in keyed if score == lowest])


class Schedule:
    """Gives out whatever has been shown least.

    Only what people got as far as seeing is counted, so those who leave early upset no balance.
    The store is counted at the first `plan`, and the protocol reports each showing from then on.
    """

    def __init__(self, clips: Sequence[Clip], settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._rated = rated_clips(clips, settings)
        self._groups = comparable_groups(clips, settings)
        self._group_of = {segment: group for group in self._groups for segment in group}
        self._segments_of = defaultdict(list)
        for segment in self._group_of:
            self._segments_of[segment.clip].append(segment)
        self.broken: set[str] = set()
        self._arms: Counter[tuple[str | None, str | None]] = Counter()
        self._rollouts: Counter[str] = Counter()
        self._segments: Counter[Segment] = Counter()
        self._compared: Counter[str] = Counter()
        self._has_counted = False

    def _count_stored(self) -> None:
        self._has_counted = True
        query = self._store.query
        for condition, order, count in query(
            "SELECT condition, block_order, count(*) FROM visits v WHERE source != 'imported' AND ("
            "EXISTS (SELECT 1 FROM ratings WHERE visit = v.id AND NOT practice) OR "
            "EXISTS (SELECT 1 FROM comparisons WHERE visit = v.id AND NOT practice)) GROUP BY 1, 2"
        ):
            self._arms[condition, order] = count
        self._rollouts.update(
            clip for (clip,) in query("SELECT clip FROM ratings WHERE start = 0 AND NOT practice")
        )
        for side in ("left", "right"):
            for clip, start, stop, count in query(
                f"SELECT {side}_clip, {side}_start, {side}_stop, count(*) FROM comparisons "
                "WHERE NOT practice AND chosen_by = 'random' GROUP BY 1, 2, 3"
            ):
                self._segments[Segment(clip, start, stop)] += count
                self._compared[clip] += count

    def is_compared(self, clip: Clip) -> bool:
        return clip.id in self._segments_of

    def count_visit(self, plan: Plan) -> None:
        self._arms[plan.condition, plan.block_order] += 1

    def count_rollout(self, clip: Clip) -> None:
        self._rollouts[clip.id] += 1

    def count_random_pair(self, pair: Pair) -> None:
        self._segments.update(pair)
        self._compared.update(segment.clip for segment in pair)

    def plan(self, rng: Random) -> Plan:
        if not self._has_counted:
            self._count_stored()
        rollouts = self._choose_rollouts(rng)
        sound = ([s for s in group if s.clip not in self.broken] for group in self._groups)
        comparisons = comparisons_per_visit(sound, self._settings)
        conditions: Sequence[Condition | None] = [None]
        orders: Sequence[BlockOrder | None] = [None]
        if rollouts:
            conditions = self._settings.ratings.conditions
        if rollouts and comparisons:
            order = self._settings.visit.block_order
            orders = list(BlockOrder) if order == "balanced" else [BlockOrder(order)]

        def use(arm: tuple[Condition | None, BlockOrder | None]) -> tuple[int, int]:
            same_condition = sum(self._arms[arm[0], other] for other in orders)
            same_order = sum(self._arms[other, arm[1]] for other in conditions)
            return self._arms[arm], same_condition + same_order

        return Plan(*_least(product(conditions, orders), use, rng), rollouts, comparisons)

    def _choose_rollouts(self, rng: Random) -> tuple[Clip, ...]:
        """Spread over tasks, then over agents; shown task by task, in a random order."""
        left = [clip for clip in self._rated if clip.id not in self.broken]
        chosen: list[Clip] = []
        tasks: Counter[str] = Counter()
        agents: Counter[tuple[str, str]] = Counter()
        while left and len(chosen) < self._settings.ratings.rollouts:
            clip = _least(
                left, lambda c: (tasks[c.task], agents[c.task, c.agent], self._rollouts[c.id]), rng
            )
            left.remove(clip)
            chosen.append(clip)
            tasks[clip.task] += 1
            agents[clip.task, clip.agent] += 1
        rng.shuffle(chosen)
        place = {task: rng.random() for task in tasks}
        return tuple(sorted(chosen, key=lambda clip: place[clip.task]))

    def practice_clip(self, plan: Plan, rng: Random) -> Clip:
        """Of the first rollout's task and, if possible, not one that the person goes on to rate."""
        task = plan.rollouts[0].task
        clips = [c for c in self._rated if c.task == task and c.id not in self.broken]
        return _least(clips, lambda clip: clip in plan.rollouts, rng)

    def next_pair(
        self, seen: Collection[frozenset[Segment]], rng: Random, *, active: bool
    ) -> tuple[Pair, PairSource] | None:
        """A pair that is not in `seen`, with random sides; None if there is none left."""
        pair, choice = self._suggested_pair(seen) if active else None, PairSource.ACTIVE
        if pair is None:
            pair, choice = self._random_pair(seen, rng), PairSource.RANDOM
        if pair is None:
            return None
        return (pair if rng.random() < 0.5 else (pair[1], pair[0])), choice

    def active_turns(self, count: int, rng: Random) -> list[bool]:
        """Which of a visit's pairs are to be suggested ones: the random ones are evenly spread."""
        settings = self._settings.comparisons
        share, phase = settings.random_share if settings.active else 1.0, rng.random()
        return [int(phase + (i + 1) * share) == int(phase + i * share) for i in range(count)]

    def _suggested_pair(self, seen: Collection[frozenset[Segment]]) -> Pair | None:
        for left, right in self._store.suggestions():
            if (
                left != right
                and right in self._group_of.get(left, ())
                and self.broken.isdisjoint((left.clip, right.clip))
                and frozenset((left, right)) not in seen
            ):
                return left, right
        return None

    def _random_pair(self, seen: Collection[frozenset[Segment]], rng: Random) -> Pair | None:
        def by_use(options: Iterable[T], use: Counter[T]) -> list[T]:
            return sorted(options, key=lambda option: (use[option], rng.random()))

        for clip in by_use((c for c in self._segments_of if c not in self.broken), self._compared):
            for first in by_use(self._segments_of[clip], self._segments):
                partners = [
                    other
                    for other in self._group_of[first]
                    if other != first
                    and other.clip not in self.broken
                    and frozenset((first, other)) not in seen
                ]
                if partners:
                    # Always taking the least used partner too would make the same clips meet.
                    few = rng.sample(partners, min(2, len(partners)))
                    return first, min(few, key=lambda other: self._compared[other.clip])
        return None
