"""What a visit holds and how long it takes, found by laying one out with nobody there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random
from statistics import fmean

from study.clips.clip import Clip
from study.design.design import Design
from study.design.questionnaire import Page
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.protocol.schedule import Schedule
from study.protocol.script import script
from study.protocol.segments import clips_in_any_condition
from study.protocol.setup import Setup
from study.protocol.stages.stage import ActiveVisit, Stage, reading_s
from study.trials import TRIAL_KINDS

_VISITS_AVERAGED = 8


@dataclass(frozen=True)
class OutlineStep:
    """A part of a visit. A preview can start at its `id`.

    `page` is the page of the questionnaire that it shows, if any. Steps that take turns, as clips
    and the page after each do, are listed once, with all their time in `seconds`.
    """

    id: str
    title: str
    detail: str = ""
    seconds: float = 0.0
    page: Page | None = None


@dataclass(frozen=True)
class PreviewStart:
    """Where a preview begins. Whatever is None is as it would be for a participant."""

    step: str | None = None
    condition: str | None = None
    language: str | None = None

    def checked(self, setup: Setup) -> "PreviewStart":
        """The same, with a condition that has the step. An unknown name is a `StudyError`."""
        design = setup.design
        conditions = design.settings.condition_names
        _require("condition", self.condition, conditions)
        _require("language", self.language, design.languages)
        if self.step is None:
            return self
        found: dict[str, str | None] = {}
        for condition in [self.condition] if self.condition else conditions:
            found = {step.id: condition for step in outline(design, setup.clips, condition)} | found
        _require("step", self.step, list(found))
        return PreviewStart(self.step, found[self.step], self.language)


def _require(what: str, name: str | None, known: Sequence[str | None]) -> None:
    if name is not None and name not in known:
        listed = ", ".join(repr(other) for other in known if other) or "none"
        raise StudyError(f"There is no {what} {name!r}. The study has: {listed}.")


def _lay_out(setup: Setup, schedule: Schedule, condition: str | None, seed: int) -> list[Stage]:
    rng = Random(seed)
    plan = schedule.plan(rng, condition)
    for clip in plan.rollouts:
        schedule.count_rollout(clip)
    own = setup.for_visit(plan.condition, setup.language)
    return list(script(ActiveVisit("", own, plan, schedule, rng)))


def _reading_s(design: Design) -> float:
    texts = design.settings.consent.text, design.settings.debriefing.text
    return sum(reading_s(text) for text in texts if text)


def visit_length_s(design: Design, clips: Sequence[Clip]) -> float:
    """The expected time from consent to thanks."""
    setup = Setup(design, tuple(clips_in_any_condition(clips, design.settings)))
    schedule = Schedule(setup.clips, design)
    conditions = islice(cycle(design.settings.condition_names), _VISITS_AVERAGED)
    visits = (_lay_out(setup, schedule, name, seed) for seed, name in enumerate(conditions))
    return _reading_s(design) + fmean(sum(s.remaining_s() for s in visit) for visit in visits)


def outline(
    design: Design, clips: Sequence[Clip], condition: str | None = None, language: str | None = None
) -> list[OutlineStep]:
    """A visit in order. With no `condition` or `language`, it is in the first."""
    condition = condition or design.settings.condition_names[0]
    shown = tuple(clips_in_any_condition(clips, design.settings))
    setup, words = Setup(design, shown, language=language), design.words(language, condition)
    by_step: dict[str, list[Stage]] = {}
    for stage in _lay_out(setup, Schedule(shown, design), condition, 0):
        by_step.setdefault(stage.step, []).append(stage)
    pages = {f"page:{page.id}": page for page in design.asked.all_pages()}
    nouns = {kind.name: kind.noun for kind in TRIAL_KINDS}
    consent_s = reading_s(design.settings.consent.text)
    steps = [
        OutlineStep("attract", "Attract screen", words("attract.title")),
        OutlineStep("consent", "Consent", words("consent.text"), consent_s),
    ]
    for step, stages in by_step.items():
        seconds = sum(stage.remaining_s() for stage in stages)
        if page := pages.get(step):
            own = [words.texts.get(f"pages.{page.id}.{part}") for part in ("title", "text")]
            title, *rest = filter(None, [*own, *(words(f"items.{i}.text") for i in page.items)])
            steps.append(OutlineStep(step, title, " · ".join(rest), seconds, page))
        elif step in nouns:
            trials = counted(sum(stage.trials for stage in stages), nouns[step])
            steps.append(OutlineStep(step, step.capitalize(), trials, seconds))
        else:
            steps.append(OutlineStep(step, "Earlier visits", words("repeat.question"), seconds))
    if design.settings.debriefing.text:
        text = words("debriefing.text")
        steps.append(OutlineStep("debriefing", "Debriefing", text, reading_s(text)))
    return [*steps, OutlineStep("thanks", "Thanks", words("thanks.text"))]


def study_outline(study: Study, condition: str | None, language: str | None) -> list[OutlineStep]:
    """The outline of a study as it is saved. An unknown name is a `StudyError`."""
    setup = Setup.read(study)
    PreviewStart(None, condition, language).checked(setup)
    return outline(setup.design, setup.clips, condition, language)
