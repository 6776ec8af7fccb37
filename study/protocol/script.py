"""The stages of a visit, in order."""

from collections.abc import Iterable, Iterator

from study.protocol.comparisons import PairStage
from study.protocol.length import MOST_OVERVIEWS, pair_length_s
from study.protocol.pages import QuestionnaireStage, RepeatStage
from study.protocol.ratings import RolloutStage
from study.protocol.schedule import BlockOrder, windows
from study.protocol.screens import Instructions, Overview, Topic
from study.protocol.stage import ActiveVisit, Stage


def script(active_visit: ActiveVisit) -> Iterator[Stage]:
    if active_visit.setup.settings.visit.ask_repeat:
        yield RepeatStage(active_visit)
    if active_visit.setup.questionnaire.items:
        yield QuestionnaireStage(active_visit)
    blocks = [_ratings, _comparisons]
    if active_visit.plan.block_order == BlockOrder.COMPARISONS_FIRST:
        blocks.reverse()
    introduced: set[str] = set()
    for block in blocks:
        yield from block(active_visit, introduced)


def _overviews(
    active_visit: ActiveVisit, tasks: Iterable[str], introduced: set[str]
) -> Iterator[Stage]:
    for task in tasks:
        if task not in introduced:
            introduced.add(task)
            yield Stage("overview", Overview(active_visit.setup.example(task)))


def _ratings(active_visit: ActiveVisit, introduced: set[str]) -> Iterator[Stage]:
    settings, rollouts = active_visit.setup.settings, active_visit.plan.rollouts
    for number, clip in enumerate(rollouts, 1):
        if clip.task not in introduced:
            yield from _overviews(active_visit, [clip.task], introduced)
        elif number > 1:
            yield Stage("ratings", Instructions(Topic.NEXT_ROLLOUT, number, len(rollouts)))
        if number == 1:
            yield Stage("ratings", Instructions(Topic.RATINGS))
        if number == 1 and settings.visit.practice:
            other = active_visit.schedule.practice_clip(active_visit.plan, active_visit.rng)
            parts = windows(other, settings)
            yield RolloutStage(active_visit, other, [parts[len(parts) // 3]], practice=True)
            yield Stage("ratings", Instructions(Topic.PRACTICE_DONE))
        yield RolloutStage(active_visit, clip, windows(clip, settings))


def _comparisons(active_visit: ActiveVisit, introduced: set[str]) -> Iterator[Stage]:
    if not active_visit.plan.comparisons:
        return
    settings = active_visit.setup.settings
    clips = [clip for clip in active_visit.setup.clips if active_visit.schedule.is_compared(clip)]
    tasks = sorted({clip.task for clip in clips})
    active_visit.rng.shuffle(tasks)
    yield from _overviews(active_visit, tasks[:MOST_OVERVIEWS], introduced)
    yield Stage("comparisons", Instructions(Topic.COMPARISONS))
    length_s = pair_length_s(clips, settings)
    if settings.visit.practice:
        yield PairStage(active_visit, 0, length_s)
        yield Stage("comparisons", Instructions(Topic.PRACTICE_DONE))
    turns = active_visit.schedule.active_turns(active_visit.plan.comparisons, active_visit.rng)
    for number, active in enumerate(turns, 1):
        yield PairStage(active_visit, number, length_s, active=active)
