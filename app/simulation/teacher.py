"""A teacher: the reward that simulated answers follow."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from math import isfinite
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from study.clips.clip import Clip
from study.clips.steps import OBSERVATION, StepData
from study.errors import StudyError

REWARD = "reward"
# In log odds, for one standard deviation of the segments' returns.
SLOPE = 3.0

TeacherChoice: TypeAlias = str | Mapping[str, float] | Callable[[Any, Any], ArrayLike]


@dataclass(frozen=True)
class Teacher:
    """A source of each step's true reward."""

    _rewards: Callable[[StepData], ArrayLike]

    @classmethod
    def of(cls, choice: TeacherChoice) -> "Teacher":
        """From "reward", weights on features, or a function of a clip's observations and actions.

        As text, weights are "speed=1,effort=-2" and a function is "module:function".
        """
        if choice == REWARD:
            return cls(_own_reward)
        given = _parsed(choice) if isinstance(choice, str) else choice
        if isinstance(given, Mapping):
            if not any(given.values()) or not all(map(isfinite, given.values())):
                raise StudyError("A teacher's weights must be finite, and not all 0.")
            return cls(lambda data: _weighted(data, given))

        def called(data: StepData) -> ArrayLike:
            is_plain = data.observations.keys() == {OBSERVATION}
            seen = data.observations[OBSERVATION] if is_plain else data.observations
            return given(seen, data.actions)

        return cls(called)

    def rewards(self, clip: Clip, data: StepData) -> np.ndarray:
        """(steps, objectives)"""
        try:
            rewards = np.asarray(self._rewards(data), dtype=float)
        except StudyError as error:
            raise StudyError(f"The teacher cannot judge the clip {clip.name}: {error}") from error
        if rewards.ndim not in (1, 2) or len(rewards) != clip.steps or not rewards.size:
            raise StudyError(
                f"The teacher must give a reward for each of the {clip.steps} steps of "
                f"{clip.name}, not shape {rewards.shape}."
            )
        if not np.isfinite(rewards).all():
            raise StudyError(f"The teacher's reward for a step of {clip.name} is not finite.")
        return rewards.reshape(clip.steps, -1)


def utilities(returns: np.ndarray) -> np.ndarray:
    """Segments' returns (segments, objectives) in log odds. An objective that never varies is 0."""
    spread = returns.std(axis=0)
    return SLOPE * returns / np.where(spread > 1e-9 * np.abs(returns).max(axis=0), spread, np.inf)


def _own_reward(data: StepData) -> np.ndarray:
    """A recorded vector reward is kept in the features `objective_1`, `objective_2` and so on."""
    if data.reward is not None:
        return data.reward
    names = list(takewhile(data.features.__contains__, (f"objective_{i}" for i in count(1))))
    if not names:
        raise StudyError("it has no reward column.")
    return np.column_stack([data.features[name] for name in names])


def _weighted(data: StepData, weights: Mapping[str, float]) -> np.ndarray:
    if missing := [name for name in weights if name not in data.features]:
        has = ", ".join(data.features) or "none"
        raise StudyError(f"it has no feature {missing[0]!r}. Its features are: {has}.")
    return np.sum([weight * data.features[name] for name, weight in weights.items()], axis=0)


def _parsed(text: str) -> Mapping[str, float] | Callable[[Any, Any], ArrayLike]:
    try:
        if "=" in text:
            parts = [part.rpartition("=") for part in text.split(",")]
            if len(weights := {name.strip(): float(w) for name, _, w in parts}) < len(parts):
                raise ValueError("a feature is named twice")
            return weights
        if ":" in text and callable(function := pkgutil.resolve_name(text)):
            return function
    except (ValueError, ImportError, AttributeError) as error:
        raise StudyError(f"The teacher {text!r} cannot be used: {error}.") from error
    raise StudyError(
        f"A simulated teacher is the clips' reward, weights such as speed=1,effort=-2, or a "
        f"module:function, not {text!r}."
    )
