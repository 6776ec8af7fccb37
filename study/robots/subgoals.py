"""A task as a row of subgoals, each of the form: take hold of something and bring it somewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Waypoint:
    """Where the gripper should go, and the height in metres at which it is safe to travel there.

    `yaw` turns the downward gripper about the vertical, and `tilt` leans it towards that heading.
    """

    position: np.ndarray
    yaw: float
    travel_height: float
    tilt: float = 0.0


@dataclass(frozen=True)
class Subgoal:
    """One subgoal, as it stands in one observation.

    `remaining` is how far the thing still has to move, in metres.
    """

    done: bool
    held: bool
    grasp: Waypoint
    carry: Waypoint
    remaining: float


def current(subgoals: Sequence[Subgoal]) -> Subgoal | None:
    return next((subgoal for subgoal in subgoals if not subgoal.done), None)


def completion(subgoals: Sequence[Subgoal], gripper: np.ndarray) -> float:
    """The share of the task that is done, from 0 to 1, with part marks for the current subgoal."""
    marks = float(sum(subgoal.done for subgoal in subgoals))
    if subgoal := current(subgoals):
        if subgoal.held:
            marks += 0.5 + 0.5 * _nearness(subgoal.remaining)
        else:
            marks += 0.5 * _nearness(math.dist(gripper, subgoal.grasp.position))
    return marks / len(subgoals)


def _nearness(distance: float) -> float:
    return max(0.0, 1 - distance / 0.4)
