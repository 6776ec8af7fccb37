"""What a person's earlier answers say about the next one.

Everything here looks back from a row, at most `MEMORY` rows, and never at the row's own answer.
"""

from dataclasses import dataclass

import numpy as np

from modeling.charm.oracle.scenes import GENERAL_MEASURES
from modeling.charm.ratings import NO_ANSWER, VALUES

MEMORY = 96
CUES = 11  # Numbers that speak for or against each of the five values.
SUMMARIES = 44
_SCENE_MEMORY = 8
_LAGS = np.arange(1, MEMORY + 1)
_FADING = (np.array([[0.6], [0.85], [0.985]]) ** (_LAGS - 1)).astype("f")
_SCENE_DECAY = np.float32(0.75) ** np.arange(_SCENE_MEMORY, dtype="f")
_SCENE_DECAY /= _SCENE_DECAY.sum()
_LIKENESS = {
    "reward": 0.8,
    "idle_windows": 0.8,
    "carrying": 0.5,
    "travel": 0.3,
    "grips_nothing": 0.4,
}
_LIKENESS_COLUMNS = np.array([GENERAL_MEASURES.index(name) for name in _LIKENESS])
_LIKENESS_WEIGHTS = np.array(list(_LIKENESS.values()), dtype="f")
_CLASSES = np.arange(len(VALUES))
# How many imagined answers each weighting in `recall` starts from.
_PRIORS = np.array([0.01, 0.01, 0.3, 0.5, 1, 1, 0.5, 0.5], dtype="f")[:, None]


@dataclass(frozen=True)
class History:
    """People's windows, scaled; each person's rows are together and in order.

    scenes: (rows, general measures). likeness: (rows, k), the part by which windows seem alike.
    places: (rows, 4): how many rows the person has before this one, how many of those are of this
        rollout, the window's number, and a number for the task.
    marks: (rows, k), from `marks`. classes, previous: as in `Ratings`.
    """

    scenes: np.ndarray
    likeness: np.ndarray
    places: np.ndarray
    marks: np.ndarray
    classes: np.ndarray
    previous: np.ndarray


def likeness(scenes: np.ndarray) -> np.ndarray:
    return scenes.take(_LIKENESS_COLUMNS, axis=1)


def marks(
    classes: np.ndarray,
    previous: np.ndarray,
    delay: np.ndarray,
    missed: np.ndarray,
    reward: np.ndarray,
) -> np.ndarray:
    """What is remembered of each row: its class, then five totals, then what each is a total of."""
    answered, timed = classes != NO_ANSWER, ~np.isnan(delay)
    changed = answered & (previous != NO_ANSWER) & (classes != previous)
    value, delay = answered * (classes - 2), np.where(timed, delay, 0)
    totals = [
        value,
        value - 0.6 * reward * answered,
        1.5 * delay,
        3 * changed - answered,
        3 * missed,
    ]
    counts = [answered, answered, timed, answered, answered | missed]
    return np.array([*(classes == _CLASSES[:, None]), *totals, *counts], dtype="f").T


def scene_memory(trace: History, rows: np.ndarray) -> np.ndarray:
    """(rows, 3 × measures): this window, the one before it, and the rollout's fading average."""
    earlier = trace.places[:, 1][rows][:, None]
    lags = np.minimum(np.arange(_SCENE_MEMORY), earlier)
    recent = trace.scenes.take(rows[:, None] - lags, axis=0)
    average = _SCENE_DECAY @ recent
    return np.concatenate([recent[:, 0], recent[:, 1], average], axis=1)


def recall(trace: History, rows: np.ndarray) -> np.ndarray:
    """(rows, SUMMARIES + 5 × CUES): averages of the earlier answers under eight weightings.

    They are the last answer; the one before; three rates of fading; what followed the last
    answer at other times; windows that looked alike; and windows at this stage of this task.
    """
    here, last = trace.places.take(rows, axis=0), trace.previous[rows][:, None]
    lags = _LAGS[: max(here[:, 0].max(), 1)]  # Most visits are far shorter than the memory.
    fading = _FADING[:, : len(lags)]
    exists, slow = here[:, :1] >= lags, fading[-1]
    past = np.maximum(rows[:, None] - lags, 0)
    classes, there = trace.classes[past], trace.places.take(past, axis=0)
    answered = exists & (classes != NO_ANSWER)
    recency = answered.cumsum(axis=1)
    unlike = trace.likeness.take(past, axis=0) - trace.likeness.take(rows, axis=0)[:, None]
    stage = np.abs(there[..., 2] - here[:, 2:3])

    weights = np.empty((len(rows), len(_PRIORS), len(lags)), dtype="f")
    weights[:, 0], weights[:, 1] = answered & (recency == 1), answered & (recency == 2)
    weights[:, 2:5] = fading
    weights[:, 5] = slow * (trace.previous[past] == last)
    weights[:, 6] = slow * np.exp(-np.minimum(unlike**2 @ _LIKENESS_WEIGHTS**2, 20))
    weights[:, 7] = slow * (((stage == 0) & (there[..., 3] == here[:, 3:])) + 0.3 * (stage <= 1))
    weights *= exists[:, None]
    sums = weights @ trace.marks.take(past, axis=0)
    means = sums[..., 5:10] / (sums[..., 10:] + _PRIORS)
    shares = (sums[..., :5] + _PRIORS / 5) / (sums[..., 10:11] + _PRIORS)

    same_rollout = (weights[:, 0] @ lags <= here[:, 1])[:, None] & (last != NO_ANSWER)
    cues = np.empty((len(rows), CUES, len(VALUES)), dtype="f")
    cues[:, 0], cues[:, 1] = sums[:, 0, :5] * same_rollout, sums[:, 0, :5] * ~same_rollout
    cues[:, 2] = sums[:, 1, :5]
    cues[:, 3:9] = np.log(5 * shares[:, 2:]) / 2
    cues[:, 9] = np.abs(_CLASSES - last) * (last != NO_ANSWER) / 2
    cues[:, 10] = np.abs(VALUES - means[:, 3, :1]) / 2

    run = (answered & ((answered & (classes != last)).cumsum(axis=1) == 0)).sum(axis=1)
    count = recency[:, -1]
    tallies = np.array(
        [np.log1p(count) - 3, 4 / (1 + count), np.log1p(run) - 1, same_rollout[:, 0]]
    )
    flat = (len(rows), -1)
    return np.concatenate([tallies.T, means.reshape(flat), cues.reshape(flat)], axis=1, dtype="f")
