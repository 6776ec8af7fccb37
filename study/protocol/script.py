"""The stages of a visit, in order."""

from collections.abc import Iterable, Iterator

from study.protocol.comparisons import PairStage
from study.protocol.length import MOST_OVERVIEWS, pair_length_s
from study.protocol.pages import QuestionnaireStage, RepeatStage
from study.protocol.ratings import RolloutStage
from study.protocol.schedule import BlockOrder, windows
from study.protocol.screens import Instructions, Overview, Topic
from study.protocol.stage import Sitting, Stage


def script(sitting: Sitting) -> Iterator[Stage]:
    if sitting.setup.settings.visit.ask_repeat:
        yield RepeatStage(sitting)
    if sitting.setup.questionnaire.items:
        yield QuestionnaireStage(sitting)
    blocks = [_ratings, _comparisons]
    if sitting.plan.block_order == BlockOrder.COMPARISONS_FIRST:
        blocks.reverse()
    introduced: set[str] = set()
    for block in blocks:
        yield from block(sitting, introduced)


def _overviews(sitting: Sitting, tasks: Iterable[str], introduced: set[str]) -> Iterator[Stage]:
    for task in tasks:
        if task not in introduced:
            introduced.add(task)
            yield Stage("overview", Overview(sitting.setup.example(task)))


def _ratings(sitting: Sitting, introduced: set[str]) -> Iterator[Stage]:
    settings, rollouts = sitting.setup.settings, sitting.plan.rollouts
    for number, clip in enumerate(rollouts, 1):
        if clip.task not in introduced:
            yield from _overviews(sitting, [clip.task], introduced)
        elif number > 1:
            yield Stage("ratings", Instructions(Topic.NEXT_ROLLOUT, number, len(rollouts)))
        if number == 1:
            yield Stage("ratings", Instructions(Topic.RATINGS))
        if number == 1 and settings.visit.practice:
            other = sitting.schedule.practice_clip(sitting.plan, sitting.rng)
            parts = windows(other, settings)
            yield RolloutStage(sitting, other, [parts[len(parts) // 3]], practice=True)
            yield Stage("ratings", Instructions(Topic.PRACTICE_DONE))
        yield RolloutStage(sitting, clip, windows(clip, settings))


def _comparisons(sitting: Sitting, introduced: set[str]) -> Iterator[Stage]:
    if not sitting.plan.comparisons:
        return
    settings = sitting.setup.settings
    clips = [clip for clip in sitting.setup.clips if sitting.schedule.is_compared(clip)]
    tasks = sorted({clip.task for clip in clips})
    sitting.rng.shuffle(tasks)
    yield from _overviews(sitting, tasks[:MOST_OVERVIEWS], introduced)
    yield Stage("comparisons", Instructions(Topic.COMPARISONS))
    length_s = pair_length_s(clips, settings)
    if settings.visit.practice:
        yield PairStage(sitting, 0, length_s)
        yield Stage("comparisons", Instructions(Topic.PRACTICE_DONE))
    turns = sitting.schedule.active_turns(sitting.plan.comparisons, sitting.rng)
    for number, active in enumerate(turns, 1):
        yield PairStage(sitting, number, length_s, active=active)
