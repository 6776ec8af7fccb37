"""One simulated person, who remembers their own answers as a real one does."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import nan
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from modeling.charm.oracle import history
from modeling.charm.oracle.encoding import assemble
from modeling.charm.oracle.scenes import GENERAL_MEASURES, REWARD_MEASURES, Scene, Window
from modeling.charm.ratings import NO_ANSWER, VALUES
from modeling.charm.scaling import TOP_SCORE, running_scores
from modeling.errors import ModelError

if TYPE_CHECKING:
    from modeling.charm.oracle.model import Forecast, Oracle

_ROWS = 4 * history.MEMORY
_REWARDS = len(REWARD_MEASURES)


@dataclass(frozen=True)
class Feedback:
    """A rating from −2 to 2 and its delay, or None for both if the prompt was missed."""

    value: int | None
    delay_s: float | None

    @property
    def missed(self) -> bool:
        return self.value is None


class Participant:
    """A simulated person, who rates windows.

    Made by `Oracle.participant`. Call `watch` as each rollout starts, and `rate` each window.
    """

    def __init__(
        self, oracle: "Oracle", answers: Mapping[str, float] | None, rng: np.random.Generator
    ) -> None:
        names = [question.name for question in oracle.questions]
        if answers is None:
            answers = dict(zip(names, map(int, oracle.traits.draw(rng)), strict=True))
        for name, answer in answers.items():
            if name not in names:
                known = ", ".join(names) or "none"
                raise ModelError(f"The oracle has no item {name!r}. Its items are: {known}.")
            if not isinstance(answer, Real):
                raise ModelError(
                    f"The answer to {name} must be an option's number, not {answer!r}."
                )
        self.answers = dict(answers)
        self._oracle, self._rng = oracle, rng
        self._habits = oracle.traits(np.array([[answers.get(name, nan) for name in names]]))
        scenes = np.zeros((_ROWS, len(GENERAL_MEASURES)), dtype="f")
        classes, nothing = np.full(_ROWS, NO_ANSWER), np.zeros(_ROWS)
        marks = history.marks(classes, classes, nothing, nothing > 0, nothing)
        places = np.zeros((_ROWS, 4), dtype=int)
        self._history = history.History(
            scenes, history.likeness(scenes), places, marks.copy(), classes, classes.copy()
        )
        self._row, self._last = 0, NO_ANSWER
        self._reward_score = nan
        self._reward_sums: dict[str, np.ndarray] = {}
        self.watch()

    def watch(self, task: str = "", clip: str = "") -> None:
        """Start a rollout. A `task` or `clip` id from the oracle's study adds what it knows."""
        self._task, self._clip, self._scene, self._shown = task, clip, Scene(), 0

    def rate(self, window: Window, discernment: float = 0.0) -> Feedback:
        """Sample the answer to the rollout's next window.

        Real people hardly tell good from very good. `discernment` is the share of answers that
        come instead from a judge who spreads the task's rewards over the whole scale.
        """
        self._scene = self._scene.then(window)
        return self.rate_measures(self._scene.measures, self._scene.windows - 1, discernment)

    def expected_rating(self, window: Window, discernment: float = 0.0) -> float:
        """The mean of what `rate` would answer. The person does not remember it."""
        self._scene = self._scene.then(window)
        forecast = self._see(self._scene.measures, self._scene.windows - 1)
        return float(self._probabilities(forecast, discernment) @ VALUES)

    def rate_measures(
        self, measures: Mapping[str, float], window: int, discernment: float = 0.0
    ) -> Feedback:
        """As `rate`, for the numbered window, already measured."""
        forecast = self._see(measures, window)
        miss, choice = self._rng.random(2)
        if miss < forecast.miss[0]:
            return self._remember(Feedback(None, None))
        drawn = int(self._probabilities(forecast, discernment)[:-1].cumsum().searchsorted(choice))
        score = self._rng.normal(forecast.delays[0, drawn], forecast.delay_spread[0])
        delay_s = float(self._oracle.encoder.delays.seconds(score))
        return self._remember(Feedback(int(VALUES[drawn]), delay_s))

    def observe(self, window: Window, feedback: Feedback) -> np.ndarray:
        """Take a real person's answer as one's own. Returns the five probabilities it was given."""
        if not feedback.missed and feedback.value not in VALUES:
            raise ModelError(f"A rating is a whole number from -2 to 2, not {feedback.value!r}.")
        self._scene = self._scene.then(window)
        forecast = self._see(self._scene.measures, self._scene.windows - 1)
        self._remember(feedback)
        return forecast.probabilities[0]

    def _probabilities(self, forecast: "Forecast", discernment: float) -> np.ndarray:
        if not (discernment and np.isfinite(self._reward_score)):
            return forecast.probabilities[0]
        # The judge gives one of the two ratings beside the exact one, and is right on average.
        judge = (1 - np.abs(VALUES - VALUES[-1] * self._reward_score / TOP_SCORE)).clip(0)
        return (1 - discernment) * forecast.probabilities[0] + discernment * judge

    def _see(self, measures: Mapping[str, float], window: int) -> "Forecast":
        encoder, trace, task = self._oracle.encoder, self._history, self._task
        if self._row == _ROWS:
            for array in (getattr(trace, field.name) for field in fields(trace)):
                array[: history.MEMORY] = array[-history.MEMORY :]
            self._row = history.MEMORY
        general = np.array([[measures.get(name, nan) for name in GENERAL_MEASURES]])
        own = np.array([[measures.get(name, nan) for name in encoder.own_measures(task)]])
        general[:, :_REWARDS] = self._scored(general[:, :_REWARDS])
        row, self._reward_score = self._row, general[0, 0]
        trace.scenes[row] = encoder.general(general)
        trace.likeness[row] = history.likeness(trace.scenes[row : row + 1])
        trace.places[row] = row, self._shown, window, list(self._reward_sums).index(task)
        trace.previous[row] = self._last
        context = encoder.context(task, general, own, self._habits)
        inputs = assemble(trace, np.array([row]), context, adaptive=self._oracle.adaptive)
        return self._oracle.run(inputs, np.array([self._oracle.effects.rows(self._clip, window)]))

    def _scored(self, rewards: np.ndarray) -> np.ndarray:
        scale, mean = self._oracle.encoder.rewards, rewards[0, 0]
        sums = self._reward_sums.setdefault(self._task, np.zeros((1, 3)))
        if self._task in scale.quantiles:
            return scale.of_task(self._task, rewards)
        if np.isfinite(mean):
            sums += (1, mean, mean**2)
        return running_scores(rewards, sums)

    def _remember(self, feedback: Feedback) -> Feedback:
        trace, row = self._history, slice(self._row, self._row + 1)
        given = NO_ANSWER if feedback.value is None else int(feedback.value - VALUES[0])
        delay_s = nan if feedback.delay_s is None else feedback.delay_s
        trace.classes[row] = given
        trace.marks[row] = history.marks(
            trace.classes[row],
            trace.previous[row],
            self._oracle.encoder.delays(np.array([delay_s])),
            np.array([feedback.missed]),
            trace.scenes[row, 0],
        )
        self._last = self._last if feedback.missed else given
        self._row, self._shown = self._row + 1, self._shown + 1
        return feedback
