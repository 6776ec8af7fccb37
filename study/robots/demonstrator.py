"""The scripted demonstrator: a feedback law with no memory, so that it recovers from any slip."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from study.robots.poses import (
    Observation,
    Policy,
    Pose,
    finger_gap,
    gripper_pose,
    level_distance,
    wrap,
)
from study.robots.subgoals import Subgoal, Waypoint, current

# What an action of 1 asks of robosuite's operational-space controller.
METRES_PER_ACTION = 0.05
RADIANS_PER_ACTION = 0.5
OPEN, CLOSE = -1.0, 1.0
_FUMBLE_CHANCE, _FUMBLE_STEPS = 0.012, 10
_NOISE_MEMORY = 0.7
_NOISE_SHARES = np.array([1, 1, 1, 0.3, 0.3, 0.3, 0])


@dataclass(frozen=True)
class Style:
    """How the demonstrator moves.

    `speed` is its largest command, `gain` how hard it steers, `headroom_m` what it adds to the
    safe travelling height, and `shake` the noise on its commands.
    """

    description: str
    speed: float = 0.8
    gain: float = 1.8
    headroom_m: float = 0.0
    shake: float = 0.0


STEADY = Style("steady")
STYLES = {
    "hasty": Style("quick but rough", speed=1.4, gain=3.2, headroom_m=-0.02, shake=0.22),
    "careful": Style("slow but careful", speed=0.55, gain=1.4, headroom_m=0.03),
}


@dataclass(frozen=True)
class Demonstrator:
    """A scripted policy, which steers towards the first subgoal that is not met.

    `open_gap` is the finger gap beyond which the gripper has let go of anything it held.
    """

    subgoals: Callable[[Observation], Sequence[Subgoal]]
    open_gap: float
    style: Style = STEADY

    def __call__(self, observation: Observation) -> np.ndarray:
        gripper = gripper_pose(observation)
        subgoal = current(self.subgoals(observation))
        if subgoal and subgoal.held:
            return self._steer(gripper, subgoal.carry, CLOSE)
        gap = finger_gap(observation)
        is_open = gap > self.open_gap
        if subgoal:
            # Once the fingers have begun to close, a little drift is no reason to start again.
            tolerance = 0.009 if is_open else 0.016
            if math.dist(gripper.position, subgoal.grasp.position) < tolerance:
                return self._steer(gripper, subgoal.grasp, CLOSE)
        if not is_open:
            return np.array([0, 0, 0, 0, 0, 0, OPEN])
        if subgoal:
            return self._steer(gripper, subgoal.grasp, OPEN)
        return np.array([0, 0, min(self.style.speed, 1.0), 0, 0, 0, OPEN])

    def _steer(self, gripper: Pose, goal: Waypoint, fingers: float) -> np.ndarray:
        """Rise, cross, and come down through a funnel that narrows onto the goal."""
        style = self.style
        offset = goal.position - gripper.position
        misalignment = level_distance(offset) + 0.08 * abs(wrap(goal.yaw - gripper.yaw))
        ceiling = goal.travel_height - goal.position[2]
        if ceiling > 0.03:
            ceiling += style.headroom_m
        offset[2] += np.clip(2.0 * (misalignment - 0.008), 0, max(ceiling, 0))
        move = _limit(offset[:2] * style.gain / METRES_PER_ACTION, style.speed)
        if ceiling > 0:
            move *= np.clip(1.3 - offset[2] / 0.04, 0.05, 1)
        climb = np.clip(offset[2] * style.gain / METRES_PER_ACTION, -style.speed, style.speed)
        wanted = Rotation.from_euler("ZYX", [goal.yaw, goal.tilt, math.pi]).as_matrix()
        turn = Rotation.from_matrix(wanted @ gripper.rotation.T, assume_valid=True).as_rotvec()
        turn = _limit(turn * 0.7 * style.gain / RADIANS_PER_ACTION, 0.6 * style.speed)
        return np.clip([*move, climb, *turn, fingers], -1, 1)


def shaken(policy: Policy, shake: float, seed: int) -> Policy:
    """`policy` with slowly wandering noise, of standard deviation `shake`, on its arm commands."""
    random = np.random.default_rng(seed)
    drift = np.zeros(len(_NOISE_SHARES))

    def act(observation: Observation) -> np.ndarray:
        kick = shake * _NOISE_SHARES * random.normal(size=len(drift))
        drift[:] = _NOISE_MEMORY * drift + math.sqrt(1 - _NOISE_MEMORY**2) * kick
        return policy(observation) + drift

    return act


def fumbling(policy: Policy, seed: int) -> Policy:
    """`policy`, except that now and then the open gripper snatches at the air and rises."""
    random = np.random.default_rng([seed, 1])
    steps_left = 0

    def act(observation: Observation) -> np.ndarray:
        nonlocal steps_left
        action = policy(observation)
        if not steps_left and action[-1] == OPEN and random.random() < _FUMBLE_CHANCE:
            steps_left = _FUMBLE_STEPS
        if steps_left:
            steps_left -= 1
            return np.array([0, 0, 0.3, 0, 0, 0, CLOSE])
        return action

    return act


def _limit(vector: np.ndarray, length: float) -> np.ndarray:
    return vector * length / max(float(np.linalg.norm(vector)), length)
