"""The live reconstruction of a study's reward."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.analysis.findings import UNFINISHED, Finding, Progress, Role, Shown, Statement
from app.analysis.live_reward import statements
from app.analysis.live_reward.baselines import baseline_findings
from app.analysis.live_reward.clip_figures import along_figures, front_figure
from app.analysis.live_reward.fit import Fit
from app.analysis.live_reward.history import History
from app.analysis.live_reward.opinions import Opinions
from app.analysis.live_reward.outcome_figure import regions_figure
from app.analysis.live_reward.people_figures import Cloud, accord_figure, cloud_figure
from app.analysis.live_reward.weight_figures import identified_figure, steady_axes, weights_figure
from app.analysis.mobt.statements import FEWEST_ANSWERS
from app.analysis.mobt.tables import shares_table
from app.analysis.mobt.validation import objectives_table
from app.analysis.reward import findings, traits
from app.analysis.reward.reading import Reading, RewardReader
from modeling.mobt.evaluation.objectives import MOST_TRIED, ObjectiveChoice
from modeling.reward import RewardLearner
from modeling.reward.fitting import try_reward_objectives
from study.folder import Study
from study.selection import EVERYTHING, Selection

# A check costs as much as many updates, so it waits for the answers to grow by this factor.
_GROWTH = 1.25
# While answers keep coming, the one check is for a second objective, after this much growth.
_GROWTH_WHILE_BUSY = 2.0


@dataclass
class _Check:
    """Slow work, and how many answers it last saw."""

    run: Callable[[Reading], Iterator[Progress]]
    answers: int = 0

    def is_due(self, reading: Reading, growth: float = _GROWTH) -> bool:
        return reading.answers.count >= growth * self.answers


class RewardAnalysis:
    """The findings on a study's reward and people, brought up to date by each `update`.

    A `live` one answers new answers and clicks first, and leaves its checks to later updates, one
    each. Otherwise one update does everything.
    """

    def __init__(
        self, folder: Path, selection: Selection = EVERYTHING, *, live: bool = True
    ) -> None:
        self._reader, self._is_live = RewardReader(Study.open(folder), selection), live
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
        self._learner = RewardLearner()
        self._fit: Fit | None = None
        self._choice: ObjectiveChoice | None = None
        self._verdicts = ""
        self._baselines: list[Shown] = []
        self._history = History()
        self._conflict_axes: np.ndarray | None = None
        self._cloud_axes: list[str] = []
        self._checks = [_Check(run) for run in (self._count, self._converge, self._hold_out)]

    def update(self) -> Iterator[Finding]:
        objectives, reading = self._reader.study.settings().analysis.objectives, self._reader.read()
        ids = reading.ids if reading else frozenset()
        # Nothing learned from an answer may outlast its exclusion or deletion. An update can be
        # dropped at any yield, so this comes before the first.
        if objectives != self._set_objectives or not self._ids <= ids:
            self._forget()
        self._set_objectives, self._ids = objectives, ids
        if reading is None or reading.answers.count < FEWEST_ANSWERS:
            yield statements.too_few(reading.answers.count if reading else 0)
            return
        if self._fit and _kinds(self._fit.reading) != _kinds(reading):
            self._forget()
        for check in self._checks_now(reading):
            yield from check.run(reading)
            check.answers = reading.answers.count
        yield Progress(0.9, "Fitting the reward")
        yield from self._findings(self._fitted(reading))
        self._was_clicked = False
        if any(check.is_due(reading) for check in self._checks):
            yield UNFINISHED

    @property
    def _is_chosen(self) -> bool:
        """Whether held-out answers picked among several numbers of objectives."""
        return self._choice is not None and len(self._choice.predicted) > 1

    def _checks_now(self, reading: Reading) -> list[_Check]:
        due = [check for check in self._checks if check.is_due(reading)]
        if not self._is_live:
            return due
        count = self._checks[0]
        if self._fit is None:  # Counting takes long, so the first picture has one objective.
            return [count] if self._set_objectives else []
        if self._fit.reading.ids != reading.ids:
            has_second = self._learner.objectives > 1
            return [count] if not has_second and count.is_due(reading, _GROWTH_WHILE_BUSY) else []
        return [] if self._was_clicked else due[:1]

    def _fitted(self, reading: Reading, *, converge: bool = False) -> Fit:
        last = self._fit
        is_current = last and last.reward is self._learner.model and last.reading.ids == reading.ids
        if last and is_current and not converge:
            return replace(last, reading=reading)
        reward = self._learner.update(reading.answers, converge=converge)
        self._fit = Fit(reward, reading, self._reader.clips)
        if self._fit.planted is not None:
            self._history.add(self._fit)
        return self._fit

    def _count(self, reading: Reading) -> Iterator[Progress]:
        """Choose the number of objectives, unless the settings do."""
        count, choice = self._set_objectives if reading.answers.comparisons else 1, None
        if not count:
            for choice in try_reward_objectives(reading.answers):
                yield Progress(0.4 * len(choice.predicted) / MOST_TRIED, "Counting the objectives")
            assert choice is not None
            # Changing the number redraws every plot, so an objective goes only on clear evidence.
            is_kept = self._fit and choice.allows(self._learner.objectives)
            count = self._learner.objectives if is_kept else choice.objectives
        self._choice = choice
        if count != self._learner.objectives:
            self._learner, self._baselines = RewardLearner(count), []
            for later in self._checks[1:]:
                later.answers = 0

    def _converge(self, reading: Reading) -> Iterator[Progress]:
        """Run the fit until it comes to rest, and test what predicts its people's weights."""
        yield Progress(0.4, "Checking the fit")
        fit = self._fitted(reading, converge=True)
        found = traits.verdicts(fit.reward.people, reading) if fit.reward.people else {}
        self._verdicts = "\n".join(statement.text for statement in traits.statements(found))
        if fit.planted is not None:
            self._history.look_back(fit)

    def _hold_out(self, reading: Reading) -> Iterator[Progress]:
        yield Progress(0.6, "Fitting the baselines")
        self._baselines = baseline_findings(self._fitted(reading), self._is_chosen)

    def _findings(self, fit: Fit) -> Iterator[Shown]:
        reward, cloud = fit.reward, None
        if reward.people:
            cloud = Cloud(fit, Opinions(reward.people, fit.subjects.probes), self._person)
        self._conflict_axes = steady_axes(fit, self._conflict_axes)
        yield from statements.found(fit, cloud.opinions if cloud else None, self._choice)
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
            yield self._history.figure()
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
