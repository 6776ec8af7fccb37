"""Running a policy in a task's environment."""

import copy

import mujoco
import numpy as np
import robosuite

from study.clips.observations import OBSERVED
from study.robots.episodes import Episode
from study.robots.poses import Observation, Policy
from study.robots.tasks import Task

STEPS_PER_SECOND = 20
# A rollout goes on this long after its success, so that a viewer sees the outcome.
STEPS_AFTER_SUCCESS = 15


class Simulation:
    """One task's environment. The same seed and policy give the same episode."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._environment = robosuite.make(
            task.environment,
            robots=task.robot,
            controller_configs=robosuite.load_controller_config(default_controller="OSC_POSE"),
            control_freq=STEPS_PER_SECOND,
            has_offscreen_renderer=False,
            use_camera_obs=False,
            ignore_done=True,
        )

    def run(self, policy: Policy, seed: int, driver: str) -> Episode:
        """Roll `policy` out from the start that `seed` draws. `driver` says what it is."""
        observation = self._reset(seed)
        actions: list[np.ndarray] = []
        seen, qpos, rewards = [], [], []
        last_step, success = self.task.horizon, False
        while len(actions) < last_step:
            seen.append(observation)
            qpos.append(self._environment.sim.data.qpos.copy())
            actions.append(np.clip(policy(observation), -1, 1))
            readings, reward, _, _ = self._environment.step(actions[-1])
            observation = self._observe(readings)
            rewards.append(reward)
            if not success and self._environment._check_success():
                last_step, success = len(actions) + STEPS_AFTER_SUCCESS, True
        observations = _stacked(seen, rewards)
        return Episode(observations, np.array(actions), np.array(qpos), success, driver, seed)

    def observe(self, model_xml: str, qpos: np.ndarray) -> dict[str, np.ndarray]:
        """What would be seen at each row of `qpos`, in the scene that `model_xml` describes."""
        environment = self._environment
        environment.reset_from_xml_string(self._relocated(model_xml))
        seen, rewards = [], []
        for pose in qpos:
            environment.sim.data.qpos[:] = pose
            environment.sim.forward()
            seen.append(self._observe(environment._get_observations(force_update=True)))
            rewards.append(environment.reward())
        return _stacked(seen, rewards)

    def model(self, seed: int = 0, model_xml: str = "") -> mujoco.MjModel:
        """A copy of the scene as `seed` lays it out, or the scene that `model_xml` describes."""
        if model_xml:
            relocated = self._relocated(model_xml)
            return _disable_base_collisions(mujoco.MjModel.from_xml_string(relocated))
        self._reset(seed)
        return copy.copy(self._environment.sim.model._model)

    def _relocated(self, model_xml: str) -> str:
        """A file names meshes and textures by their paths on the computer that made it."""
        return self._environment.edit_model_xml(model_xml.replace("\\", "/"))  # It knows only /.

    def _reset(self, seed: int) -> Observation:
        # robosuite draws from NumPy's global generator and takes no other.
        np.random.seed(seed)  # noqa: NPY002
        readings = self._environment.reset()
        _disable_base_collisions(self._environment.sim.model._model)
        return self._observe(readings)

    def _observe(self, readings: Observation) -> Observation:
        joints = self._environment.robots[0]._joint_positions
        known = {**readings, "object": readings["object-state"], "robot0_joint_pos": joints}
        return {name: known[name] for name in OBSERVED}


def _stacked(seen: list[Observation], rewards: list[float]) -> dict[str, np.ndarray]:
    observations = {name: np.array([step[name] for step in seen]) for name in OBSERVED}
    return {**observations, "sparse_reward": np.array(rewards, float)}


def _disable_base_collisions(model: mujoco.MjModel) -> mujoco.MjModel:
    """Sawyer's base collides with its own first link on this MuJoCo, which spoils the dynamics."""
    base = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, "robot0_base_col")
    if base >= 0:
        model.geom_contype[base] = model.geom_conaffinity[base] = 0
    return model
