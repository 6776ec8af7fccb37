"""What each step adds to the quantities by which people might compare two clips."""

import copy

import mujoco
import numpy as np

from study.robots.episodes import Episode
from study.robots.simulation import STEPS_PER_SECOND
from study.robots.subgoals import completion
from study.robots.tasks import Task

# Beyond this, more room makes the robot look no safer.
MAX_CLEARANCE_M = 0.15
_FINGERTIPS_RADIUS_M = 0.013
_SUPPORTS = ("table_collision", "machine_tray")
_STEP_S = 1 / STEPS_PER_SECOND


def step_features(task: Task, episode: Episode, model: mujoco.MjModel) -> dict[str, np.ndarray]:
    """Six arrays of shape (steps,), in units that sum to about 1 over 90 steps.

    progress: share of the task gained. speed: metres that the gripper travels.
    smoothness: minus its change of velocity, in m/s. effort: squared arm command × seconds.
    clearance: decimetres from the fingertips to the nearest obstacle, averaged over 90 steps.
    collisions: seconds in which the robot, or what it holds, touches an obstacle.
    """
    gripper = episode.observations["robot0_eef_pos"]
    moves = np.diff(gripper, axis=0, prepend=gripper[:1])
    velocity_changes = np.diff(moves, axis=0, prepend=moves[:1]) / _STEP_S
    done = completions(task, episode)
    clearance, colliding = _proximity(model, episode.qpos)
    return {
        "progress": np.diff(done, prepend=done[:1]),
        "speed": np.linalg.norm(moves, axis=1),
        "smoothness": -np.linalg.norm(velocity_changes, axis=1),
        "effort": np.square(episode.actions[:, :6]).sum(axis=1) * _STEP_S,
        "clearance": clearance * 10 / 90,
        "collisions": colliding * _STEP_S,
    }


def completions(task: Task, episode: Episode) -> np.ndarray:
    """The share of the task done at each step; the simulator's reward if its parts are unknown."""
    if task.layout is None:
        return episode.observations["sparse_reward"]
    subgoals = task.layout.subgoals
    return np.array([completion(subgoals(step), step["robot0_eef_pos"]) for step in episode])


def _proximity(model: mujoco.MjModel, qpos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Obstacles are the table, whatever is fixed to it, and the coffee machine."""
    body = model.geom_bodyid
    owners = np.array([model.body(index).name for index in body])
    solid = (model.geom_contype | model.geom_conaffinity) > 0
    gripper = np.char.startswith(owners, "gripper0")
    robot = gripper | np.char.startswith(owners, "robot0") | np.char.startswith(owners, "mount0")
    fixed = (model.body_weldid[body] == 0) & ~robot
    obstacle = solid & (fixed | np.isin(owners, ("machine", "holder")))
    # ObjectLayout are picked up from the table and put down on the tray: neither is a collision.
    support = np.array([model.geom(i).name.endswith(_SUPPORTS) for i in range(model.ngeom)])
    # MuJoCo's distances between boxes are unreliable, so a geom that is only drawn becomes a ball.
    model = copy.copy(model)
    ball = model.geom(np.flatnonzero(gripper & ~solid)[0])
    ball.type, ball.size = mujoco.mjtGeom.mjGEOM_SPHERE, _FINGERTIPS_RADIUS_M
    data = mujoco.MjData(model)
    clearance, colliding = np.empty(len(qpos)), np.empty(len(qpos))
    for step, pose in enumerate(qpos):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        one, other = np.concatenate([data.contact.geom, data.contact.geom[:, ::-1]]).T
        held = np.isin(body, body[other[gripper[one] & ~obstacle[other]]])
        colliding[step] = (obstacle[other] & (robot[one] | (held[one] & ~support[other]))).any()
        data.geom_xpos[ball.id] = data.site("gripper0_grip_site").xpos
        clearance[step] = min(
            mujoco.mj_geomDistance(model, data, ball.id, near, MAX_CLEARANCE_M, None)
            for near in np.flatnonzero(obstacle)
        )
    return clearance.clip(min=0), colliding
