"""The live reconstruction of a study's reward."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from copy import copy
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.analysis.findings import UNFINISHED, Finding, Progress, Role, Shown, Statement
from app.analysis.kept.fits import KeptFits
from app.analysis.live_reward import statements
from app.analysis.live_reward.checks import Converged, baseline_findings, converge, own_copy
from app.analysis.live_reward.clip_figures import along_figures, front_figure
from app.analysis.live_reward.fit import Fit
from app.analysis.live_reward.history import error, error_figure
from app.analysis.live_reward.opinions import Opinions
from app.analysis.live_reward.outcome_figure import regions_figure
from app.analysis.live_reward.people_figures import Cloud, accord_figure, cloud_figure
from app.analysis.live_reward.weight_figures import identified_figure, steady_axes, weights_figure
from app.analysis.mobt.statements import FEWEST_ANSWERS
from app.analysis.mobt.tables import shares_table
from app.analysis.mobt.validation import objectives_table
from app.analysis.reward import findings
from app.analysis.reward.held_out import CrossValidation
from app.analysis.reward.reading import Reading, RewardReader
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.reward import RewardLearner
from study.folder import Study
from study.selection import EVERYTHING, Selection

# A check costs as much as many updates, so it waits for the answers to grow by this factor.
_GROWTH = 1.25
# While answers keep coming, the one check is for a second objective, after this much growth.
_GROWTH_WHILE_BUSY = 2.0
# An update with nothing else to do waits this long for a check, and so may a click.
_WAIT_S = 0.8


class _Check(StrEnum):
    """A piece of slow work, in the order in which they are done."""

    COUNT = "Counting the objectives"
    CONVERGE = "Checking the fit"
    HOLD_OUT = "Fitting the baselines"


@dataclass(frozen=True)
class _Running:
    """A check under way on so many answers, and what to do with its result."""

    check: _Check
    answers: int
    future: Future[Any]
    adopt: Callable[[Any], None]


class RewardAnalysis:
    """The findings on a study's reward and people, brought up to date by each `update`.

    A `live` one runs its checks in a thread, so that new answers and clicks need not wait for them,
    and is `UNFINISHED` until they are done. Otherwise one update does everything. Its
    cross-validations are shared through `kept`, for as long as the study stays as it was.
    """

    def __init__(
        self,
        folder: Path,
        selection: Selection = EVERYTHING,
        *,
        live: bool = True,
        kept: KeptFits | None = None,
    ) -> None:
        self._validation = CrossValidation(kept, selection)
        self._shortfall = statements.too_few(0)
        self._reader, self._is_live = RewardReader(Study.open(folder), selection), live
        self._thread = ThreadPoolExecutor(1)
        self._set_objectives = 0
        self._ids: frozenset[str] = frozenset()
        self._followed: list[str] = []
        self._person, self._was_clicked = "", False
        self._forget()

    def follow(self, clip: str) -> None:
        """From the next update, draw the reward along the clip with this id."""
        self._was_clicked |= self._followed[:1] != [clip]
        self._followed = [clip, *(other for other in self._followed if other != clip)]

    def single_out(self, person: str) -> None:
        """From the next update, draw the reward of the person with this id, if there is one."""
        self._was_clicked |= person != self._person
        self._person = person

    def _forget(self) -> None:
        # Counting takes long, so the first picture has one objective.
        self._learner = RewardLearner(self._set_objectives or 1)
        self._fit: Fit | None = None
        self._choice: ObjectiveChoice | None = None
        self._verdicts = ""
        self._baselines: list[Shown] = []
        self._errors: dict[int, float] = {}
        self._conflict_axes: np.ndarray | None = None
        self._cloud_axes: list[str] = []
        self._checked_answers = dict.fromkeys(_Check, 0)
        self._running: _Running | None = None

    def update(self) -> Iterator[Finding]:
        objectives, reading = self._reader.study.settings().analysis.objectives, self._reader.read()
        ids = reading.ids if reading else frozenset()
        # Nothing learned from an answer may outlast its exclusion or deletion. An update can be
        # dropped at any yield, so this comes before the first.
        is_outdated = objectives != self._set_objectives or not self._ids <= ids
        has_news = ids != self._ids
        self._set_objectives, self._ids = objectives, ids
        if is_outdated or (self._fit and reading and _kinds(self._fit.reading) != _kinds(reading)):
            self._forget()
        if reading is None or reading.answers.count < FEWEST_ANSWERS:
            self._shortfall = statements.too_few(reading.answers.count if reading else 0)
            yield self._shortfall
            return
        if reading.answers.comparisons is None and self._learner.objectives > 1:
            self._learner = RewardLearner()
        if not self._is_live:
            while check := self._due(reading):
                yield Progress(list(_Check).index(check) / len(_Check), check.value)
                self._finish(self._start(check, reading))
        elif self._fit:
            check = self._due(reading)
            if has_news and not self._seeks_second(reading):
                check = None
            if check and not self._running:
                self._running = self._start(check, reading)
            if running := self._running:
                yield Progress(list(_Check).index(running.check) / len(_Check), running.check.value)
                if wait([running.future], 0 if has_news or self._was_clicked else _WAIT_S).done:
                    self._finish(running)
        elif not self._set_objectives and (choice := self._validation.kept_choice(reading.answers)):
            self._checked_answers[_Check.COUNT] = reading.answers.count
            self._adopt_choice(choice)
        yield from self._findings(self._fitted(reading))
        self._was_clicked = False
        if self._due(reading) or self._running:
            yield UNFINISHED

    def unclicked_findings(self) -> list[Shown]:
        """The last update's, as if nobody had clicked and no earlier picture had set the axes."""
        unseen = copy(self)
        unseen._followed, unseen._person = [], ""
        unseen._conflict_axes, unseen._cloud_axes = None, []
        return list(unseen._findings(self._fit)) if self._fit else [self._shortfall]

    @property
    def _is_chosen(self) -> bool:
        """Whether held-out answers picked among several numbers of objectives."""
        return self._choice is not None and len(self._choice.predicted) > 1

    def _due(self, reading: Reading) -> _Check | None:
        for check, answers in self._checked_answers.items():
            is_needless = check is _Check.COUNT and self._set_objectives
            if not is_needless and reading.answers.count >= _GROWTH * answers:
                return check
        return None

    def _seeks_second(self, reading: Reading) -> bool:
        has_grown = (
            reading.answers.count >= _GROWTH_WHILE_BUSY * self._checked_answers[_Check.COUNT]
        )
        is_sure = self._learner.objectives > 1 and self._choice and not self._choice.could_be_fewer
        return has_grown and not (is_sure or self._set_objectives)

    def _start(self, check: _Check, reading: Reading) -> _Running:
        work: Callable[[], Any]
        adopt: Callable[[Any], None]
        if check is _Check.COUNT:
            work, adopt = partial(self._validation.choice, reading.answers), self._adopt_choice
        elif check is _Check.CONVERGE:
            fit = self._fitted(reading)
            learner, first_drawn = own_copy(self._learner, fit), min(self._errors, default=0)
            work, adopt = partial(converge, learner, fit, first_drawn), self._adopt_converged
        else:
            work = partial(
                baseline_findings, self._fitted(reading), self._is_chosen, self._validation
            )
            adopt = partial(setattr, self, "_baselines")
        return _Running(check, reading.answers.count, self._thread.submit(work), adopt)

    def _finish(self, running: _Running) -> None:
        self._running, self._checked_answers[running.check] = None, running.answers
        running.adopt(running.future.result())

    def _adopt_choice(self, choice: ObjectiveChoice | None) -> None:
        self._choice = choice
        # Changing the number redraws every plot, so an objective goes only on clear evidence.
        if choice and not choice.allows(self._learner.objectives):
            self._learner, self._baselines = RewardLearner(choice.objectives), []
            self._checked_answers |= {_Check.CONVERGE: 0, _Check.HOLD_OUT: 0}

    def _adopt_converged(self, found: Converged) -> None:
        self._verdicts = found.verdicts
        self._errors |= found.errors
        if found.fit.reading.ids == self._ids:
            self._learner = found.learner
            self._show(found.fit)

    def _fitted(self, reading: Reading) -> Fit:
        last = self._fit
        if last and last.reward is self._learner.model and last.reading.ids == reading.ids:
            return replace(last, reading=reading)
        return self._show(Fit(self._learner.update(reading.answers), reading, self._reader.clips))

    def _show(self, fit: Fit) -> Fit:
        self._fit = fit
        if fit.planted is not None:
            self._errors[fit.reading.answers.count] = error(fit.reward, fit)
        return fit

    def _findings(self, fit: Fit) -> Iterator[Shown]:
        reward, cloud = fit.reward, None
        if reward.people:
            cloud = Cloud(fit, Opinions(reward.people, fit.subjects.probes), self._person)
        self._conflict_axes = steady_axes(fit, self._conflict_axes)
        yield from statements.found(fit, cloud.opinions if cloud else None, self._choice)
        if fit.reading.answers.comparisons and not (self._choice or self._set_objectives):
            uncounted = "Whether there is more than one objective has not been checked yet."
            yield Statement("reward.uncounted", Role.RESULT, uncounted)
        if not reward.basis:
            yield weights_figure(fit)
        if cloud:
            yield cloud_figure(cloud, self._steady_cloud_axes(cloud))
        yield from along_figures(fit, self._followed, cloud)
        if cloud:
            yield accord_figure(cloud)
        # With one objective, the items' bars already rank them.
        if fit.clips and (reward.objectives > 1 or not reward.itemised):
            yield front_figure(fit, self._conflict_axes)
        if fit.planted is not None:
            yield error_figure(self._errors)
        if self._verdicts:
            yield Statement("reward.traits", Role.RESULT, self._verdicts, "Who values what")
        yield from self._details(fit, self._conflict_axes)
        yield from findings.limits(reward, fit.reading)
        yield from statements.method(fit, self._is_chosen)

    def _details(self, fit: Fit, conflict_axes: np.ndarray) -> Iterator[Shown]:
        reward, comparisons = fit.reward, fit.reading.answers.comparisons
        if reward.objectives > 1 and not reward.basis:
            yield identified_figure(fit, conflict_axes)
        if comparisons:
            yield regions_figure(reward, comparisons)
        yield from self._baselines
        if self._choice and self._is_chosen:
            yield objectives_table(self._choice)
        if comparisons:
            yield findings.parameters_table(reward)
            yield shares_table(comparisons, fit.reading.at_random)
        yield replace(findings.weights_table(reward), detail=True)

    def _steady_cloud_axes(self, cloud: Cloud) -> list[int]:
        names = cloud.fit.subjects.names
        axes = cloud.opinions.most_disputed(
            [names.index(n) for n in self._cloud_axes if n in names]
        )
        self._cloud_axes = [names[i] for i in axes]
        return axes


def _kinds(reading: Reading) -> tuple[object, ...]:
    """What, if it changes, leaves nothing of an earlier fit true. Items come and go freely."""
    answers = reading.answers
    features = None if answers.basis else answers.terms.features
    return features, bool(answers.terms.items), bool(answers.comparisons)
