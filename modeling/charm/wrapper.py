"""A Gymnasium wrapper that swaps an environment's reward for a simulated person's ratings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.participant import Participant
from modeling.charm.oracle.scenes import Window
from modeling.charm.ratings import VALUES
from modeling.errors import ModelError
from modeling.wrapping import EarlyEnding, Ending, with_feedback

Describe = Callable[[Any, Any, dict[str, Any]], Mapping[str, ArrayLike]]
_TASK = "(environment)"


@dataclass(frozen=True)
class Delivery:
    """A rating of the episode's steps `start` to `stop` (exclusive), and how long it took."""

    value: float
    delay_s: float
    start: int
    stop: int


class HumanFeedback(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """A wrapper whose reward is a simulated person's ratings.

    Every `window_steps` a person is prompted, and the rating arrives after their delay.

    The reward is the sum of the ratings that arrive on a step, so mostly 0. `info["feedback"]` is
    a tuple of those `Delivery`s, `info["missed"]` says if a prompt on this step will go unanswered,
    and `info["true_reward"]` is the environment's. A last, short window is rated too, and ratings
    still on their way arrive with the episode's final step.

    A reset with a seed brings a new participant, with `answers` if given; other resets keep the one
    who is there. `typical_rewards` are windows' mean rewards a step, from poor to good; without
    them, and unless the oracle knows `task`, a window is judged against those seen so far.
    `describe(observation, action, info)` may give a step's `Window.observations` and "actions".
    A vector reward is judged by its mean, or by its sum under `weights`.

    `discernment` is `Participant.rate`'s. With `noise=False` each window gets its expected rating
    at once, from the average person unless `answers` are given. Ratings cannot tell what an early
    ending is worth, so `ending` must: see `EarlyEnding`.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        oracle: Oracle | str | Path,
        *,
        window_steps: int = 30,
        steps_per_second: float = 20.0,
        answers: Mapping[str, float] | None = None,
        task: str = _TASK,
        typical_rewards: ArrayLike | None = None,
        describe: Describe | None = None,
        weights: ArrayLike | None = None,
        discernment: float = 0.5,
        noise: bool = True,
        ending: Ending | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            oracle=oracle,
            window_steps=window_steps,
            steps_per_second=steps_per_second,
            answers=answers,
            task=task,
            typical_rewards=typical_rewards,
            describe=describe,
            weights=weights,
            discernment=discernment,
            noise=noise,
            ending=ending,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        if window_steps < 1 or not 0 < steps_per_second < np.inf:
            raise ModelError("window_steps and steps_per_second must be positive.")
        if not 0 <= discernment <= 1:
            raise ModelError(f"discernment is from 0 to 1, not {discernment}.")
        self._ending, self._discernment, self._noise = EarlyEnding(env, ending), discernment, noise
        self._weights = None if weights is None else np.asarray(weights, dtype=float)
        answers = answers if noise else answers or {}
        oracle = oracle if isinstance(oracle, Oracle) else Oracle.load(oracle)
        self._oracle = (
            oracle if typical_rewards is None else oracle.with_task(task, typical_rewards)
        )
        self._window_steps, self._steps_per_second = window_steps, steps_per_second
        self._answers, self._task, self._describe = answers, task, describe
        self._on_the_way: list[tuple[int, Delivery]] = []
        self.participant: Participant = self._oracle.participant(answers)
        self._start_episode()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        started = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream apart from the environment's, which the same seed starts.
            self.participant = self._oracle.participant(
                self._answers, np.random.default_rng([seed, 1])
            )
        self._start_episode()
        return started

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._step += 1
        self._rewards.append(self._judged(reward))
        if self._describe:
            for name, values in self._describe(observation, action, info).items():
                self._described.setdefault(name, []).append(np.array(values, dtype=float))
        over = terminated or truncated
        missed = (over or len(self._rewards) >= self._window_steps) and not self._prompt()
        arrived = tuple(delivery for due, delivery in self._on_the_way if over or due <= self._step)
        if arrived:
            self._on_the_way = self._on_the_way[len(arrived) :]
        paid = float(sum(delivery.value for delivery in arrived))
        if terminated and not truncated:
            largest_step = VALUES[-1] / self._window_steps
            because = "ratings of windows do not say what that is worth"
            paid += float(self._ending.worth(self._step, largest_step, because))
        info = with_feedback(info, reward, arrived, bool(missed))
        return observation, paid, terminated, truncated, info

    def _judged(self, reward: Any) -> float:
        if self._weights is None:
            return float(np.mean(reward))
        if self._weights.shape != np.shape(reward):
            raise ModelError(f"weights needs a number for each part of the reward {reward}.")
        return float(np.dot(self._weights, reward))

    def _start_episode(self) -> None:
        self.participant.watch(self._task)
        self._step = 0
        self._rewards: list[float] = []
        self._described: dict[str, list[Any]] = {}
        self._on_the_way = []

    def _prompt(self) -> bool:
        """Ask about the steps since the last prompt. True if an answer is on its way."""
        actions = self._described.pop("actions", None)
        window = Window(self._rewards, actions, self._described)
        start, self._rewards, self._described = self._step - len(self._rewards), [], {}
        if self._noise:
            feedback = self.participant.rate(window, self._discernment)
            if feedback.value is None or feedback.delay_s is None:
                return False
            delivery = Delivery(feedback.value, feedback.delay_s, start, self._step)
        else:
            expected = self.participant.expected_rating(window, self._discernment)
            delivery = Delivery(expected, 0.0, start, self._step)
        due = self._step + ceil(delivery.delay_s * self._steps_per_second)
        self._on_the_way.append((due, delivery))
        self._on_the_way.sort(key=lambda waiting: waiting[0])
        return True
