"""Poses as robosuite's observations hold them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from study.clips.observations import NUMBERS_PER_OBJECT

Observation = Mapping[str, np.ndarray]
Policy = Callable[[Observation], np.ndarray]

TO_WXYZ = [3, 0, 1, 2]
TO_XYZW = [1, 2, 3, 0]


@dataclass(frozen=True)
class Pose:
    """A position in metres, (3,), and a rotation matrix, (3, 3), in the world's frame."""

    position: np.ndarray
    rotation: np.ndarray

    @classmethod
    def of(cls, position: np.ndarray, xyzw: np.ndarray) -> "Pose":
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, np.asarray(xyzw, float)[TO_WXYZ])
        return cls(np.asarray(position, float), rotation.reshape(3, 3))

    @property
    def yaw(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])

    def point(self, local: tuple[float, float, float] | np.ndarray) -> np.ndarray:
        """Where a point of this frame lies in the world."""
        return self.position + self.rotation @ local


def object_pose(observation: Observation, index: int) -> Pose:
    numbers = observation["object"][index * NUMBERS_PER_OBJECT :]
    return Pose.of(numbers[:3], numbers[3:7])


def gripper_pose(observation: Observation) -> Pose:
    return Pose.of(observation["robot0_eef_pos"], observation["robot0_eef_quat"])


def finger_gap(observation: Observation) -> float:
    """How far the two finger joints are apart, in metres."""
    left, right = observation["robot0_gripper_qpos"]
    return float(left - right)


def wrap(angle: float, period: float = math.tau) -> float:
    """The angle nearest to zero that equals `angle` modulo `period`."""
    return math.remainder(angle, period)


def level_distance(offset: np.ndarray) -> float:
    return math.hypot(offset[0], offset[1])
