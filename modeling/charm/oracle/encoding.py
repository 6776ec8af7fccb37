"""From ratings to the rows of numbers that the oracle's network reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modeling.charm.oracle import history
from modeling.charm.oracle.scenes import GENERAL_MEASURES, MOTION_MEASURES, REWARD_MEASURES
from modeling.charm.oracle.traits import HABITS
from modeling.charm.ratings import Ratings
from modeling.charm.scaling import DelayScale, RewardScale, Standardizer

MOST_TASKS = 8  # With inputs of their own. Any others are treated as new tasks are.
MOST_TASK_MEASURES = 64
RECALLED = history.SUMMARIES + 5 * history.CUES
_REWARDS, _MOTIONS = len(REWARD_MEASURES), len(MOTION_MEASURES)


@dataclass(frozen=True)
class TaskMeasures:
    """The measures that mean something on one task only."""

    names: tuple[str, ...]
    scale: Standardizer


@dataclass(frozen=True)
class Encoder:
    """The fitted scales that turn ratings into rows of the network's input.

    A row is `history.scene_memory`, then the context, then `history.recall`.

    The context is the share of the motion that is known, the habits that the questionnaire
    predicts, and a block for each task: a 1 and its measures, or all 0 on another task.
    """

    rewards: RewardScale
    general: Standardizer
    tasks: dict[str, TaskMeasures]
    delays: DelayScale

    @classmethod
    def fit(cls, ratings: Ratings) -> "Encoder":
        rewards, rated = RewardScale.fit(ratings), ratings.rated
        own = ratings.scenes.filter(like="/")[rated]
        tasks = {}
        for task in ratings.prompts["task"][rated].value_counts().index[:MOST_TASKS]:
            known = own[ratings.tasks[rated] == task].dropna(axis=1, how="all")
            known = known.iloc[:, :MOST_TASK_MEASURES]
            tasks[str(task)] = TaskMeasures(
                tuple(known), Standardizer.fit(known.to_numpy(dtype=float))
            )
        general = Standardizer.fit(_general_measures(ratings, rewards)[rated])
        return cls(rewards, general, tasks, DelayScale.fit(ratings.delays_s[rated]))

    @cached_property
    def _blocks(self) -> dict[str, slice]:
        ends = np.cumsum([1 + len(HABITS), *(1 + len(t.names) for t in self.tasks.values())])
        return {task: slice(ends[n], ends[n + 1]) for n, task in enumerate(self.tasks)}

    @cached_property
    def _motion_shares(self) -> np.ndarray:
        learned = self.general.gain[-_MOTIONS:] > 0
        return learned / max(learned.sum(), 1)

    @cached_property
    def context_size(self) -> int:
        return 1 + len(HABITS) + sum(1 + len(task.names) for task in self.tasks.values())

    @cached_property
    def tiers(self) -> np.ndarray:
        """For each input: 0 if any source has it, 1 if it needs motion, 2 if it needs the task."""
        general = [int(name in MOTION_MEASURES) for name in GENERAL_MEASURES]
        own = [2] * (self.context_size - 1 - len(HABITS))
        return np.array([*general * 3, 1, *[0] * len(HABITS), *own, *[0] * RECALLED])

    def context(
        self, task: str, general: np.ndarray, own: np.ndarray, habits: np.ndarray
    ) -> np.ndarray:
        """(rows, context_size) for rows of one task, from their unscaled measures."""
        context = np.zeros((len(general), self.context_size), dtype="f")
        context[:, 0] = np.isfinite(general[:, -_MOTIONS:]) @ self._motion_shares
        context[:, 1 : 1 + len(HABITS)] = 2 * habits
        if block := self._blocks.get(task):
            context[:, block.start] = np.isfinite(own).any(axis=1) if own.shape[1] else 1
            context[:, block.start + 1 : block.stop] = self.tasks[task].scale(own)
        return context

    def own_measures(self, task: str) -> tuple[str, ...]:
        return self.tasks[task].names if task in self.tasks else ()

    def scenes(self, ratings: Ratings) -> np.ndarray:
        """(rows, general measures), scaled."""
        return self.general(_general_measures(ratings, self.rewards))

    def inputs(
        self, ratings: Ratings, rows: np.ndarray, habits: np.ndarray, *, adaptive: bool
    ) -> np.ndarray:
        """The inputs of the numbered `rows`, given (people, HABITS)."""
        general = _general_measures(ratings, self.rewards)
        trace = self._history(ratings, self.general(general).astype("f", order="C"))
        context = np.empty((len(rows), self.context_size), dtype="f")
        for task, among in ratings.prompts.iloc[rows].groupby("task").indices.items():
            of_task, names = rows[among], self.own_measures(str(task))
            own = ratings.scenes.iloc[of_task].reindex(columns=names).to_numpy(dtype=float)
            context[among] = self.context(
                str(task), general[of_task], own, habits[ratings.person[of_task]]
            )
        inputs = np.empty((len(rows), len(self.tiers)), dtype="f")
        for start in range(0, len(rows), 256):
            part = slice(start, start + 256)
            inputs[part] = assemble(trace, rows[part], context[part], adaptive=adaptive)
        return inputs

    def _history(self, ratings: Ratings, scenes: np.ndarray) -> history.History:
        prompts, rollout = ratings.prompts, ratings.starts_rollout.cumsum()
        places: list[pd.Series | np.ndarray] = [
            prompts.groupby(ratings.person).cumcount(),
            prompts.groupby(rollout).cumcount(),
            prompts["window"],
            pd.factorize(prompts["task"])[0],
        ]
        classes, previous = ratings.classes, ratings.previous_classes
        missed, delay = prompts["missed"].to_numpy(dtype=bool), self.delays(ratings.delays_s)
        marks = np.ascontiguousarray(history.marks(classes, previous, delay, missed, scenes[:, 0]))
        likeness = np.ascontiguousarray(history.likeness(scenes))
        places_array = np.column_stack(places).astype(np.int32)
        return history.History(scenes, likeness, places_array, marks, classes, previous)


def assemble(
    trace: history.History, rows: np.ndarray, context: np.ndarray, *, adaptive: bool
) -> np.ndarray:
    recalled = history.recall(trace, rows) if adaptive else np.zeros((len(rows), RECALLED), "f")
    return np.concatenate([history.scene_memory(trace, rows), context, recalled], axis=1)


def _general_measures(ratings: Ratings, rewards: RewardScale) -> np.ndarray:
    others = ratings.scenes.reindex(columns=GENERAL_MEASURES[_REWARDS:]).to_numpy(dtype=float)
    return np.hstack([rewards(ratings, REWARD_MEASURES), others])
