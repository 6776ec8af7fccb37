"""The live reconstruction of a study's reward."""

from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from app.analysis.findings import Finding, Progress
from app.analysis.mobt import statements
from app.analysis.mobt.answers import Answers, StudyReader
from app.analysis.mobt.clip_figures import along_figures, front_figure
from app.analysis.mobt.fitted import Fitted
from app.analysis.mobt.history import History
from app.analysis.mobt.outcome_figures import regions_figure, shares_table
from app.analysis.mobt.reward_figures import (
    identified_figure,
    parameters_table,
    steady_axes,
    weights_figure,
    weights_table,
)
from app.analysis.mobt.validation import validate
from modeling.mobt import Learner
from modeling.mobt.evaluation.held_out import Folds
from modeling.mobt.evaluation.objectives import MOST_TRIED, ObjectiveChoice, try_objectives
from study.folder import Study
from study.selection import EVERYTHING, Selection

# Cross-validation costs as much as dozens of updates, so it waits for this much growth.
_REVALIDATION_GROWTH = 1.25


class MobtAnalysis:
    """The findings on a study's comparisons, brought up to date by each `update`."""

    def __init__(self, folder: Path, selection: Selection = EVERYTHING) -> None:
        self._reader = StudyReader(Study.open(folder), selection)
        self._settings = self._reader.study.settings().analysis
        self._ids: frozenset[str] = frozenset()
        self._followed: list[str] = []
        self._forget()

    def follow(self, clip: str) -> None:
        """From the next update, draw the reward along the clip with this id."""
        self._followed = [clip, *(other for other in self._followed if other != clip)]

    def _forget(self) -> None:
        self._learner: Learner | None = None
        self._choice: ObjectiveChoice | None = None
        self._validation: list[Finding] = []
        self._validated_answers = 0
        self._history = History()
        self._axes: np.ndarray | None = None

    def update(self) -> Iterator[Finding]:
        settings, answers = self._reader.study.settings().analysis, self._reader.read()
        ids = answers.ids if answers else frozenset()
        # Nothing learned from an answer may outlast its exclusion or deletion. An update can be
        # dropped at any yield, so this comes before the first.
        if settings != self._settings or not self._ids <= ids:
            self._forget()
        self._settings, self._ids = settings, ids
        count = answers.comparisons.answers if answers else 0
        if answers is None or count < statements.FEWEST_ANSWERS:
            yield statements.too_few(count)
            if answers:
                yield shares_table(answers)
            return
        learner, fitted = self._learner, None
        if learner and learner.model and learner.model.terms != answers.comparisons.terms:
            self._validated_answers = 0
        is_due = count >= _REVALIDATION_GROWTH * self._validated_answers

        if learner:
            fitted = yield from self._fit(learner, answers)
        if is_due:
            objectives = yield from self._choose(answers, learner)
            if not learner or learner.objectives != objectives:
                self._learner = Learner(objectives, learn_mistakes=settings.learn_mistakes)
                yield from self._fit(self._learner, answers)
            assert self._learner is not None
            # The first update is all that a report takes, so it is always among these.
            fitted = Fitted(self._learner.update(answers.comparisons, converge=True), answers)
            yield from self._figures(fitted)
        assert fitted is not None
        if is_due:
            yield from statements.result(fitted, self._choice)
            yield from self._validate(fitted)
        else:
            yield from self._validation
        yield parameters_table(fitted)
        yield shares_table(answers)
        yield weights_table(fitted)
        yield from statements.limits(fitted)
        yield from statements.method(fitted, not settings.objectives, settings.learn_mistakes)

    def _choose(self, answers: Answers, shown: Learner | None) -> Generator[Finding, None, int]:
        self._choice = None
        if self._settings.objectives:
            return self._settings.objectives
        folds = Folds.by_participant(answers.comparisons)
        for choice in try_objectives(folds, learn_mistakes=self._settings.learn_mistakes):
            yield Progress(0.4 * len(choice.predicted) / MOST_TRIED, "Counting the objectives")
        self._choice = choice
        # Changing the number redraws every plot, so an objective goes only on clear evidence.
        return shown.objectives if shown and choice.allows(shown.objectives) else choice.objectives

    def _fit(self, learner: Learner, answers: Answers) -> Generator[Finding, None, Fitted]:
        is_first = learner.model is None
        yield Progress(0.4, "Fitting the reward")
        for model in learner.stages(answers.comparisons):
            fitted = Fitted(model, answers, rough=model is not learner.model)
            # A finished picture is never swapped for a rough one.
            if is_first or not fitted.rough:
                yield from statements.result(fitted, self._choice)
                yield from self._figures(fitted)
        return fitted

    def _figures(self, fitted: Fitted) -> Iterator[Finding]:
        self._axes = steady_axes(fitted, self._axes)
        yield weights_figure(fitted)
        if fitted.answers.truth is not None:
            yield self._history.distance_figure(fitted)
        yield regions_figure(fitted)
        if fitted.answers.clips:
            yield front_figure(fitted, self._axes)
        yield from along_figures(fitted, self._followed)
        yield identified_figure(fitted, self._axes)
        yield self._history.loss_figure(fitted)

    def _validate(self, fitted: Fitted) -> Iterator[Finding]:
        answers, learn_mistakes = fitted.answers, self._settings.learn_mistakes
        if answers.truth is not None:
            self._history.look_back(fitted, learn_mistakes)
            yield self._history.distance_figure(fitted)
        self._validation = []
        for finding in validate(answers, fitted.model.objectives, learn_mistakes, self._choice):
            if not isinstance(finding, Progress):
                self._validation.append(finding)
            yield finding
        self._validated_answers = answers.comparisons.answers
