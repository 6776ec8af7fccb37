"""Nut assembly: robosuite's own scene, with Sawyer. Each nut goes onto the peg of its shape."""

import math
from typing import Any

import numpy as np
from robosuite.environments.manipulation.nut_assembly import NutAssembly

from study.clips.observations import ROUND, SQUARE
from study.robots.poses import (
    Observation,
    finger_gap,
    gripper_pose,
    level_distance,
    object_pose,
    wrap,
)
from study.robots.stepping import CoarseStepping
from study.robots.subgoals import Subgoal, Waypoint

OPEN_GAP = 0.012
_HELD_GAP = -0.001
_HANDLES = {SQUARE: (0.06, 0.0, 0.0), ROUND: (0.068, 0.0, 0.0)}
# Where each nut is let go: threaded on its peg, whose top is at 0.95 m.
_RELEASES = {SQUARE: np.array([0.23, 0.1, 0.89]), ROUND: np.array([0.23, -0.1, 0.89])}
_PEG_TOP = 0.95


class AtriumNutAssembly(CoarseStepping, NutAssembly):
    """robosuite's environment of nut assembly, with the cheaper control loop."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(hard_reset=False, **settings)


def subgoals(observation: Observation) -> list[Subgoal]:
    return [_thread(observation, SQUARE), _thread(observation, ROUND)]


def _thread(observation: Observation, index: int) -> Subgoal:
    gripper, nut = gripper_pose(observation), object_pose(observation, index)
    handle = nut.point(_HANDLES[index])
    to_peg = _RELEASES[index] - nut.position
    held = finger_gap(observation) < _HELD_GAP and math.dist(gripper.position, handle) < 0.025
    threaded = level_distance(to_peg) < 0.025 and nut.position[2] < _PEG_TOP - 0.005
    squared_up = gripper.yaw - wrap(nut.yaw, math.pi / 2) if index == SQUARE else gripper.yaw
    above_peg = gripper.position + to_peg
    if threaded:
        above_peg[:2] = gripper.position[:2] + to_peg[:2] / 2
    # Until the nut is threaded, it comes down onto the peg's top and no farther.
    else:
        above_peg[2] += _PEG_TOP - 0.02 - _RELEASES[index][2]
    return Subgoal(
        done=threaded and (not held or nut.position[2] < 0.91),
        held=held,
        grasp=Waypoint(
            handle + np.array([0, 0, 0.007]),
            gripper.yaw + wrap(nut.yaw - gripper.yaw, math.pi),
            travel_height=0.99,
        ),
        carry=Waypoint(above_peg, squared_up, travel_height=0 if threaded else 1.0),
        remaining=float(np.linalg.norm(to_peg)),
    )


def landmarks(observation: Observation) -> tuple[list[np.ndarray], list[float]]:
    """The offsets and angles that matter to this task, for a policy to read."""
    gripper = gripper_pose(observation)
    offsets, angles = [], []
    for index in (SQUARE, ROUND):
        nut = object_pose(observation, index)
        offsets += [nut.point(_HANDLES[index]) - gripper.position, _RELEASES[index] - nut.position]
        angles.append(2 * (nut.yaw - gripper.yaw))
    return offsets, [*angles, 4 * object_pose(observation, SQUARE).yaw]
