"""What a user asks of a training run. Importing this loads nothing heavy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import TYPE_CHECKING

from study.errors import StudyError

if TYPE_CHECKING:
    import gymnasium

    from app.simulation.teacher import TeacherChoice

PEOPLE, SIMULATED = "people", "simulated"
PRESET = "train"
LABELS, STEPS = 100, 100_000
MOST_LABELS, MOST_STEPS, MOST_OBJECTIVES = 100_000, 1_000_000_000, 4
_ROUNDS = 10
_FEWEST_STEPS_A_ROUND = 2048
# The share of the answers that come before any training, and of the rounds that ask for some.
_FIRST_SHARE, _ASKING_SHARE = 0.2, 0.8


@dataclass(frozen=True)
class TrainingRequest:
    """A run: `labels` answers in all, and `steps` steps for each policy.

    `environment` is a Gymnasium id, or a function that makes one. `teacher` is `PEOPLE`,
    `SIMULATED`, which follows the environment's reward, or another that `Teacher.of` takes.
    """

    environment: str | Callable[[], gymnasium.Env]
    teacher: TeacherChoice = PEOPLE
    labels: int = LABELS
    steps: int = STEPS
    seed: int = 0
    objectives: int | None = None
    goal: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.environment, str) or callable(self.environment)):
            raise StudyError(
                "Training needs many copies of the environment, so give its id, or a function "
                "that makes one."
            )
        for name, value, low, high in (
            ("labels", self.labels, 1, MOST_LABELS),
            ("steps", self.steps, 1, MOST_STEPS),
            ("seed", self.seed, 0, 2**31 - 1),
            ("objectives", 1 if self.objectives is None else self.objectives, 1, MOST_OBJECTIVES),
        ):
            if not (low <= value <= high and isinstance(value, int)):
                raise StudyError(f"{name} is a whole number from {low} to {high:,}, not {value}.")

    def rounds(self) -> list[Round]:
        count = min(max(self.steps // _FEWEST_STEPS_A_ROUND, 1), _ROUNDS)
        last_to_ask = ceil(_ASKING_SHARE * count) - 1
        shares = [min(i / last_to_ask, 1) if last_to_ask else 1 for i in range(count)]
        return [
            Round(
                max(round(self.labels * (_FIRST_SHARE + (1 - _FIRST_SHARE) * share)), 1),
                self.steps * (i + 1) // count,
            )
            for i, share in enumerate(shares)
        ]


@dataclass(frozen=True)
class Round:
    """One turn of the loop: it waits for `answers` in all, and then trains up to `steps` in all."""

    answers: int
    steps: int


def front_weights(objectives: int) -> list[tuple[float, ...]]:
    """Each policy's shares of the objectives: alone, halved with another, and all alike."""
    if objectives == 2:
        return [(1 - quarter / 4, quarter / 4) for quarter in range(5)]
    every = range(objectives)
    groups = dict.fromkeys([*combinations(every, 1), *combinations(every, 2), tuple(every)])
    return [tuple((i in group) / len(group) for i in every) for group in groups]
