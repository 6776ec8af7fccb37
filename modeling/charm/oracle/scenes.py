"""What a person could see in a window, as numbers that mean the same on any task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from math import acos, exp, isfinite, log, log1p

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError

REWARD_MEASURES = ("reward", "reward_worst", "reward_best", "reward_at_start", "reward_at_end")
CLOCK_MEASURES = ("window", "first_window")
MOTION_MEASURES = (
    *("path", "travel", "straightness", "rise", "height", "final_speed", "stillness", "turn"),
    *("jerk", "effort", "blocked", "grip_command", "mean_grip_command", "grip_reversals"),
    *("grip_gap", "grip_activity", "grip_opening", "grips_nothing", "gripped_nothing"),
    *("reach", "closest_reach", "approach", "object_travel", "object_path", "object_rise"),
    *("object_drop", "object_fall", "carrying", "carrying_at_end", "displacement", "share_moved"),
    *("progress", "nearest_lift", "nearest_displacement", "idle_windows", "goals", "new_goals"),
)
GENERAL_MEASURES = REWARD_MEASURES + CLOCK_MEASURES + MOTION_MEASURES

_SHAPES = {"robot0_eef_pos": (3,), "robot0_eef_quat": (4,), "object_positions": (None, 3)}
_SETTLING_STEPS = 10  # Objects are dropped onto the table as a rollout starts.
_STILL_M = 0.001
_MOVED_M = 0.02
_SHUT_M = 0.004
_METRES_PER_ACTION = 0.0125  # What a free arm travels in a step under a full command.


@dataclass(frozen=True)
class Window:
    """The steps between two prompts, each array's first axis. Any part may be absent.

    reward: (steps,). actions: (steps, size), the gripper's last. features: name → (steps,).
    observations: any of `robot0_eef_pos`, `robot0_eef_quat`, `robot0_gripper_qpos`,
    `object_positions` (steps, objects, 3) and `sparse_reward`, in metres.
    """

    reward: ArrayLike | None = None
    actions: ArrayLike | None = None
    observations: Mapping[str, ArrayLike] = field(default_factory=dict)
    features: Mapping[str, ArrayLike] = field(default_factory=dict)

    def cut(self, start: int, stop: int) -> "Window":
        def part(values: ArrayLike) -> np.ndarray:
            return np.asarray(values)[start:stop]

        return Window(
            None if self.reward is None else part(self.reward),
            None if self.actions is None else part(self.actions),
            {name: part(values) for name, values in self.observations.items()},
            {name: part(values) for name, values in self.features.items()},
        )


@dataclass(frozen=True)
class Scene:
    """A window's `measures`, and what the next window's need to know of the rollout so far.

    A measure with a slash in its name, such as an object's position, belongs to its task alone.
    """

    measures: Mapping[str, float] = field(default_factory=dict)
    windows: int = 0
    start_height_m: float | None = None
    start_positions: np.ndarray | None = None

    def then(self, window: Window) -> "Scene":
        """The scene after one more window. `Scene()` is the scene before a rollout."""
        found = clock_measures(self.windows)
        height, origin = self.start_height_m, self.start_positions
        seen = window.observations
        for name, values in window.features.items():
            if (feature := _steps(values, name)) is not None:
                found[f"feature/{name}"] = _mean(feature)
        if (reward := _steps(window.reward, "reward")) is not None:
            found |= _reward_measures(reward.ravel())
        if (goals := _steps(seen.get("sparse_reward"), "sparse_reward")) is not None:
            found["goals"] = goals.flat[-1]
            found["new_goals"] = goals.flat[-1] - self.measures.get("goals", 0)
        if (turns := _observed(seen, "robot0_eef_quat")) is not None:
            found["turn"] = log1p(acos(min(1, abs(turns[0] @ turns[-1]))) / 0.05)
        if (fingers := _observed(seen, "robot0_gripper_qpos")) is not None:
            found |= _grip_measures(np.abs(fingers.reshape(len(fingers), -1)).sum(axis=1))
        hand = _observed(seen, "robot0_eef_pos")
        if hand is not None and len(hand) > 1:
            height = hand[0, 2] if height is None else height
            found |= _hand_measures(hand, height)
            objects = _observed(seen, "object_positions")
            if objects is not None and len(objects) == len(hand):
                if origin is None or origin.shape != objects[0].shape:
                    settled = min(_SETTLING_STEPS, len(hand) - 2)
                    origin, objects, hand = objects[settled], objects[settled:], hand[settled:]
                found |= _object_measures(hand, objects, origin)
                idle = found["object_travel"] < log1p(_MOVED_M / 0.01)
                found["idle_windows"] = idle * log(1 + exp(self.measures.get("idle_windows", 0)))
        actions = _steps(window.actions, "actions")
        if actions is not None and actions.ndim == 2 and len(actions) > 1 and actions.shape[1] > 3:
            found |= _action_measures(actions, found.get("path"))
        return Scene(found, self.windows + 1, height, origin)


def clock_measures(window: int) -> dict[str, float]:
    return {"window": log1p(window), "first_window": float(window == 0)}


def _steps(values: ArrayLike | None, name: str) -> np.ndarray | None:
    if values is None or (steps := np.array(values, float, copy=None, ndmin=1)).size == 0:
        return None
    if not isfinite(_sum(steps)):
        raise ModelError(f"A window's {name} holds a number that is not finite.")
    return steps


def _observed(observations: Mapping[str, ArrayLike], name: str) -> np.ndarray | None:
    steps, shape = _steps(observations.get(name), name), _SHAPES.get(name)
    if steps is not None and shape and (steps.ndim, steps.shape[-1]) != (len(shape) + 1, shape[-1]):
        wanted = ", ".join(str(size or "objects") for size in shape)
        raise ModelError(f"A window's {name} must be (steps, {wanted}), not {steps.shape}.")
    return steps


def _sum(values: np.ndarray) -> float:
    """An array's own `sum` and `mean` take longer to call than to add, and a sample has thirty."""
    return float(np.add.reduce(values, None))


def _share(truths: np.ndarray) -> float:
    return np.count_nonzero(truths) / truths.size


def _mean(values: np.ndarray) -> float:
    return _sum(values) / values.size


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))


def _reward_measures(reward: np.ndarray) -> dict[str, float]:
    edge = max(len(reward) // 6, 1)
    values = _mean(reward), reward.min(), reward.max(), _mean(reward[:edge]), _mean(reward[-edge:])
    return dict(zip(REWARD_MEASURES, values, strict=True))


def _hand_measures(hand: np.ndarray, start_height_m: float) -> dict[str, float]:
    speeds = _lengths(hand[1:] - hand[:-1])
    path, travel = _sum(speeds), _lengths(hand[-1] - hand[0])
    return {
        "path": log1p(path / 0.03),
        "travel": log1p(travel / 0.03),
        "straightness": travel / (path + _STILL_M),
        "rise": hand[-1, 2] - hand[0, 2],
        "height": hand[-1, 2] - start_height_m,
        "final_speed": log1p(_mean(speeds[-8:]) / _STILL_M),
        "stillness": _share(speeds < _STILL_M),
        **dict(zip(("hand/x", "hand/y", "hand/z"), hand[-1].tolist(), strict=True)),
    }


def _grip_measures(gap: np.ndarray) -> dict[str, float]:
    return {
        "grip_gap": gap[-1],
        "grip_activity": log1p(_sum(np.abs(gap[1:] - gap[:-1])) / 0.01),
        "grip_opening": gap[-1] - gap[0],
        "grips_nothing": float(gap[-1] < _SHUT_M),
        "gripped_nothing": _share(gap < _SHUT_M),
    }


def _action_measures(actions: np.ndarray, log_path: float | None) -> dict[str, float]:
    arm, grip = actions[:, :-1], actions[:, -1]
    found = {
        "jerk": log1p(_mean(_lengths(arm[1:] - arm[:-1])) / 0.05),
        "effort": _mean(_lengths(arm)),
        "grip_command": grip[-1],
        "mean_grip_command": _mean(grip),
        "grip_reversals": min(np.count_nonzero(grip[1:] * grip[:-1] < 0), 3),
    }
    if log_path is not None:
        commanded_m = _sum(_lengths(arm[:, :3])) * _METRES_PER_ACTION
        found["blocked"] = log1p(commanded_m / 0.03) - log_path
    return found


def _object_measures(hand: np.ndarray, objects: np.ndarray, origin: np.ndarray) -> dict[str, float]:
    hand_steps, object_steps = (hand[1:] - hand[:-1])[:, None], objects[1:] - objects[:-1]
    speeds, reaches = _lengths(object_steps), _lengths(objects - hand[:, None])
    follows_hand = _lengths(object_steps - hand_steps) < _lengths(hand_steps) / 2
    carrying = (follows_hand & (speeds > _STILL_M)).any(axis=1)
    moves, offsets = objects[-1] - objects[0], objects[-1] - origin
    travel, displacement, nearest = _lengths(moves), _lengths(offsets), reaches[-1].argmin()
    fall = (np.minimum(hand_steps[..., 2], 0) - object_steps[..., 2]).max()
    distances = np.array([reaches[-1] / 2, displacement / 2, travel, np.abs(offsets[:, 2])])
    each = np.concatenate([objects[-1].T, np.log1p(distances / 0.01)]).tolist()
    return {
        "reach": each[3][nearest],
        "closest_reach": log1p(reaches.min() / 0.02),
        "approach": reaches[0, nearest] - reaches[-1, nearest],
        "object_travel": max(each[5]),
        "object_path": log1p(_sum(speeds) / 0.01),
        "object_rise": moves[:, 2].max(),
        "object_drop": (objects[..., 2] - objects[-1, :, 2]).max(),
        "object_fall": log1p(max(fall, 0) / 0.002),
        "carrying": _share(carrying),
        "carrying_at_end": _share(carrying[-8:]),
        "displacement": _mean(displacement),
        "share_moved": _share(displacement > 2 * _MOVED_M),
        "progress": _sum(displacement - _lengths(objects[0] - origin)),
        "nearest_lift": offsets[nearest, 2],
        "nearest_displacement": each[4][nearest],
        **dict(zip(_object_names(len(origin)), chain(*each), strict=True)),
    }


@cache
def _object_names(count: int) -> list[str]:
    """The count is in each name, so that a scene with other objects is not taken for this one."""
    names = ("x", "y", "z", "reach", "displacement", "travel", "lift")
    return [f"object {n + 1} of {count}/{name}" for name in names for n in range(count)]
