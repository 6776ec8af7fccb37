"""A study's plan: its own design, the spreads to assume, and the people and clips needed."""

import time
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import fmean, harmonic_mean
from typing import Any

import numpy as np

from app.analysis.planning.question import MOST_CLIPS, SPREADS, PlanQuestion
from app.analysis.results.answers import read_study
from app.analysis.results.measures import RATING, measures_of
from modeling.statistics.differences import find_effects
from modeling.statistics.power import MOST_PEOPLE, PowerCurve, is_found, pilot_spreads
from modeling.statistics.sample import FactorKind
from modeling.statistics.simulation import Layout, RatingCrowd, Spreads
from modeling.statistics.terms import MOST_LEVELS
from modeling.threads import one_thread
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.protocol import Setup, visit_length_s
from study.protocol.segments import rated_clips, windows

FEWEST_PILOTS = 4
LARGEST_DIFFERENCE = 3.0
_CLIP_COUNTS = (3, 4, 6, 8, 10, 12, 16, 20, 30, 50, 100, MOST_CLIPS)
_REASONABLE_PEOPLE = 200
_HIGHEST_MEAN = 1.6
_MOST_STUDIES, _FEWEST_STUDIES, _SIMULATING_S = 200, 30, 4.0


@dataclass(frozen=True)
class Size:
    """The people needed with so many clips. If none is enough, `power` is the most there is."""

    clips_per_agent: int
    participants: int | None
    power: float
    kiosk_hours: float | None


@dataclass(frozen=True)
class SimulatedStudies:
    """How many whole simulated studies were run, and how many found the difference."""

    studies: int
    found: int


@dataclass(frozen=True)
class Plan:
    """A design and the simulated crowd that it is planned for.

    `pilots` counts the people whose ratings gave the spreads, and `changed` names those that the
    researcher set.
    """

    crowd: RatingCrowd
    layout: Layout
    visit_s: float
    pilots: int
    changed: tuple[str, ...]
    simulated_pilots: bool

    @classmethod
    def of(cls, study: Study, question: PlanQuestion) -> "Plan":
        _require_sound(question)
        setup = Setup.read(study)
        layout = _layout(setup, study)
        layout = replace(layout, clips_per_agent=question.clips_per_agent or layout.clips_per_agent)
        factor = _factor(question.factor, layout, study)
        answers = read_study(study)
        ratings = next((m for m in measures_of(answers).scored if m.name == RATING), None)
        crowd, pilots = RatingCrowd(Spreads(), question.difference, factor=factor), 0
        if ratings and (people := ratings.rows["participant"].nunique()) >= FEWEST_PILOTS:
            sample = ratings.sample()
            with one_thread():
                model = find_effects(sample).model
            if model:
                spreads = pilot_spreads(sample, model, crowd.spreads)
                crowd, pilots = replace(crowd, spreads=spreads, mean=sample.values.mean()), people
        room = max(_HIGHEST_MEAN - question.difference / 2, 0)
        crowd = replace(
            crowd,
            spreads=replace(crowd.spreads, **question.spreads),
            mean=float(np.clip(crowd.mean, -room, room)),
        )
        visit_s = visit_length_s(setup.design, setup.clips)
        return cls(crowd, layout, visit_s, pilots, tuple(question.spreads), answers.simulated)

    @cached_property
    def size(self) -> Size:
        return self.size_with(self.layout.clips_per_agent)

    @cached_property
    def more_clips(self) -> Size | None:
        """Where too many people are needed, the fewest clips with which that changes."""
        if (self.size.participants or MOST_PEOPLE) <= _REASONABLE_PEOPLE:
            return None
        best = None
        for size in (self.size_with(n) for n in self.larger_clip_counts):
            if size.participants and size.participants <= _REASONABLE_PEOPLE:
                return size
            if size.participants and size.participants < 0.8 * (_people(best or self.size)):
                best = size
        return best

    @property
    def larger_clip_counts(self) -> list[int]:
        return [count for count in _CLIP_COUNTS if count > self.layout.clips_per_agent]

    def curve(self, clips: int, clip_spread: float | None = None) -> PowerCurve:
        crowd = self.crowd
        if clip_spread is not None:
            crowd = replace(crowd, spreads=replace(crowd.spreads, **{self.clip_part: clip_spread}))
        return PowerCurve(crowd, replace(self.layout, clips_per_agent=clips))

    @property
    def clip_part(self) -> str:
        """The spread that more people cannot make up for."""
        return "clips" if self.crowd.factor is FactorKind.AGENT else "conditions"

    def size_with(self, clips: int, clip_spread: float | None = None) -> Size:
        if clips == 1:  # The agent cannot be told from its clip.
            return Size(clips, None, 0.0, None)
        curve = self.curve(clips, clip_spread)
        people = curve.people_needed()
        hours = people and round(people * self.visit_s / 3600, 1)
        return Size(clips, people, curve.at(people or MOST_PEOPLE), hours)

    @property
    def advised(self) -> Size | None:
        return self.size if self.size.participants else self.more_clips

    @cached_property
    def simulated(self) -> SimulatedStudies | None:
        """Whole studies of the advised size, as many as a few seconds allow."""
        if not (size := self.advised) or not size.participants:
            return None
        layout = replace(self.layout, clips_per_agent=size.clips_per_agent)
        rng, deadline = np.random.default_rng(0), time.monotonic() + _SIMULATING_S
        found: list[bool] = []
        with one_thread():
            while len(found) < _MOST_STUDIES and time.monotonic() < deadline:
                found.append(is_found(self.crowd, layout, size.participants, rng))
                # A size that is too slow for enough studies is given up at once.
                if len(found) == 1 and deadline - time.monotonic() < 0.85 * _SIMULATING_S:
                    return None
        return SimulatedStudies(len(found), sum(found)) if len(found) >= _FEWEST_STUDIES else None

    def as_json(self) -> dict[str, Any]:
        return {
            **asdict(self.size),
            "difference": self.crowd.difference,
            "factor": self.crowd.factor.value,
            "more_clips": self.more_clips and asdict(self.more_clips),
            "spreads": asdict(self.crowd.spreads),
            "pilot_participants": self.pilots,
            "simulated_studies": self.simulated and asdict(self.simulated),
        }


def _people(size: Size) -> float:
    return size.participants or np.inf


def _require_sound(question: PlanQuestion) -> None:
    if not 0 < question.difference <= LARGEST_DIFFERENCE:
        raise StudyError(
            f"The difference should be above 0 and at most {LARGEST_DIFFERENCE:g} rating points, "
            f"not {question.difference:g}."
        )
    if question.clips_per_agent is not None and not 1 <= question.clips_per_agent <= MOST_CLIPS:
        raise StudyError(f"A plan takes 1 to {MOST_CLIPS} clips an agent.")
    if unknown := [name for name in question.spreads if name not in SPREADS]:
        raise StudyError(f"No spread is called {unknown[0]!r}. They are {', '.join(SPREADS)}.")


def _layout(setup: Setup, study: Study) -> Layout:
    settings = setup.settings
    variants = [
        v for v in map(settings.in_condition, settings.condition_names) if v.ratings.rollouts
    ]
    if not variants:
        raise StudyError(
            f"{study.folder}: a plan is in rating points, and this study has no ratings."
        )
    shown = [rated_clips(setup.clips, variant) for variant in variants]
    clips = list({clip.id: clip for own in shown for clip in own}.values())
    by_agent = Counter(clip.agent for clip in clips)
    if len(by_agent) > MOST_LEVELS:
        raise StudyError(f"{study.folder}: a plan takes up to {counted(MOST_LEVELS, 'agent')}.")
    one_agent_each = len(by_agent) > 1 and all(len({c.agent for c in own}) == 1 for own in shown)
    levels = [len(names) for names in settings.crossed.values() if len(names) > 1]
    tasks = len({clip.task for clip in clips})
    answers = (len(windows(c, v)) for v, own in zip(variants, shown, strict=True) for c in own)
    return Layout(
        clips_per_agent=min(int(harmonic_mean(by_agent.values()) + 1e-9), MOST_CLIPS),
        clips_rated=round(fmean(variant.ratings.rollouts for variant in variants)),
        agents=len(by_agent),
        # The model leaves out tasks that are only other names for the clips, and too many.
        tasks=tasks if tasks < len(clips) and tasks <= MOST_LEVELS else 1,
        conditions=levels[0] if levels and not one_agent_each else 1,
        answers_per_clip=round(fmean(answers)),
        one_agent_each=one_agent_each,
    )


def _factor(asked: str | None, layout: Layout, study: Study) -> FactorKind:
    levels = {FactorKind.AGENT: layout.agents, FactorKind.CONDITION: layout.conditions}
    if asked is not None and asked not in levels:
        raise StudyError(f"A plan is for a difference by agent or by condition, not by {asked!r}.")
    for kind, count in levels.items():
        if count > 1 and asked in (None, kind):
            return kind
    lacking = f"one {asked}" if asked else "one agent and one condition"
    raise StudyError(
        f"{study.folder}: its ratings have {lacking}, so there is no difference to plan."
    )
