"""The clips that a study shows, cut into windows to rate and segments to compare."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import comb

from study.clips.clip import Clip, Segment
from study.design.settings import ComparisonSettings, Settings
from study.errors import StudyError
from study.trials import TRIAL_KINDS

SegmentPair = tuple[Segment, Segment]


def shown_clips(clips: Iterable[Clip], settings: Settings) -> list[Clip]:
    """The clips that `[visit]` lets through. Copies of one clip count once."""
    visit = settings.visit

    def wanted(clip: Clip) -> bool:
        named = (clip.task, visit.tasks), (clip.agent, visit.agents), (clip.name, visit.clips)
        return all(name in names for name, names in named if names)

    return list({clip.id: clip for clip in clips if wanted(clip)}.values())


def clips_in_any_condition(clips: Sequence[Clip], settings: Settings) -> list[Clip]:
    variants = map(settings.in_condition, settings.condition_names)
    return list({c.id: c for variant in variants for c in shown_clips(clips, variant)}.values())


def rated_clips(clips: Iterable[Clip], settings: Settings) -> list[Clip]:
    agents = settings.ratings.agents
    return [clip for clip in shown_clips(clips, settings) if not agents or clip.agent in agents]


def windows(clip: Clip, settings: Settings) -> list[Segment]:
    """A rollout's windows. A remainder under a third of a window is too brief to judge."""
    length = settings.ratings.steps_between_prompts(clip.steps, clip.fps)
    starts = range(0, max(1, clip.steps - (length - 1) // 3), length)
    return [
        Segment(clip.id, start, min(start + length, clip.steps))
        for start in starts[: settings.ratings.max_windows or None]
    ]


class PairRule:
    """Which two segments of a group make a pair: those of different clips, or different agents."""

    def __init__(self, clips: Iterable[Clip], settings: ComparisonSettings) -> None:
        self._sides = {c.id: c.agent if settings.different_agents else c.id for c in clips}

    def allows(self, first: Segment, second: Segment) -> bool:
        return self._sides[first.clip] != self._sides[second.clip]

    def count(self, groups: Iterable[Sequence[Segment]], without: Collection[str] = ()) -> int:
        """The pairs in these groups that show none of the clips `without`."""
        pairs = 0
        for group in groups:
            alike = Counter(self._sides[s.clip] for s in group if s.clip not in without)
            pairs += comb(alike.total(), 2) - sum(comb(count, 2) for count in alike.values())
        return pairs


def comparable_groups(clips: Iterable[Clip], settings: Settings) -> list[list[Segment]]:
    """Groups of segments, of which any two in one group may be compared, agents permitting.

    A group is different clips of one task, equally long into the same stage of it: at its start,
    or a multiple of half a segment later. A task is one stage unless all its clips know their
    `stages`, and also if they share too few for one visit's pairs. Steps are counted at the task's
    commonest frame rate, so that a clip at another rate plays in step. A clip shorter than a
    segment takes part whole, in the first group. If its episode ends, a clip's last segments stop
    there, down to a quarter of the length, since only they show what a step is worth.
    """
    by_task = defaultdict(list)
    for clip in shown_clips(clips, settings):
        by_task[clip.task].append(clip)
    groups = []
    for members in by_task.values():
        rule = PairRule(members, settings.comparisons)
        if settings.comparisons.whole_clips:
            matched = [[Segment(clip.id, 0, clip.steps) for clip in members]]
        else:
            matched = _groups(members, settings.comparisons, staged=all(c.stages for c in members))
            if rule.count(matched) < settings.comparisons.count:
                by_time = _groups(members, settings.comparisons, staged=False)
                matched = max(matched, by_time, key=rule.count)
        groups += [group for group in matched if rule.count([group])]
    return groups


def _groups(
    clips: Sequence[Clip], settings: ComparisonSettings, *, staged: bool
) -> list[list[Segment]]:
    usual_fps = min(statistics.multimode(clip.fps for clip in clips))
    steps = settings.segment_steps
    if settings.segment_s:
        steps = max(1, round(settings.segment_s * usual_fps))
    groups = defaultdict(list)
    for clip in clips:
        scale = clip.fps / usual_fps
        length = min(max(1, round(steps * scale)), clip.steps)
        for stage, spent in enumerate((staged and clip.stages) or [range(clip.steps)]):
            for turn, start in enumerate(_every((steps + 1) // 2 * scale, spent)):
                if start + length <= clip.steps:
                    groups[stage, turn].append(Segment(clip.id, start, start + length))
                elif clip.terminated and clip.steps - start >= length / 4:
                    groups[stage, turn].append(Segment(clip.id, start, clip.steps))
    return list(groups.values())


def _every(stride: float, steps: Sequence[int]) -> Iterator[int]:
    turn = 0
    while (index := round(turn * stride)) < len(steps):
        yield steps[index]
        turn += 1


def require_enough(clips: Sequence[Clip], settings: Settings, source: object) -> None:
    """Refuse settings that these clips cannot serve. `source` is named in the message."""
    causes = {c: _shortfall(clips, settings.in_condition(c)) for c in settings.condition_names}
    alike = len(set(causes.values())) == 1
    for condition, cause in causes.items():
        if cause:
            where = source if alike else f"{source}: in the condition {condition!r}"
            raise StudyError(f"{where}: {cause}")


def _shortfall(clips: Sequence[Clip], settings: Settings) -> str | None:
    if not any(kind.is_asked(settings) for kind in TRIAL_KINDS):
        *first, last = (str(kind.setting) for kind in TRIAL_KINDS)
        return f"{', '.join(first)} and {last} are {'both' if len(first) == 1 else 'all'} 0."
    if not clips:
        return "the study has no clips. `atrium clips add` adds videos."
    shown = shown_clips(clips, settings)
    rated_agents = settings.ratings.agents if settings.ratings.rollouts else ()
    for key, wanted, known in (
        ("visit.tasks", settings.visit.tasks, {clip.task for clip in clips}),
        ("visit.agents", settings.visit.agents, {clip.agent for clip in clips}),
        ("visit.clips", settings.visit.clips, {clip.name for clip in clips}),
        ("ratings.agents", rated_agents, {clip.agent for clip in shown}),
    ):
        if missing := [name for name in wanted if name not in known]:
            return f"{key}: no clip has {missing[0]!r}. The clips have {', '.join(sorted(known))}."
    if not shown:
        return "no clip is in all of visit.tasks, visit.agents and visit.clips."
    if settings.comparisons.count and not comparable_groups(clips, settings):
        agents = ", by different agents" * settings.comparisons.different_agents
        return (
            f"comparisons need two clips of one task{agents}. Add a clip, or set "
            "comparisons.count to 0."
        )
    return None
