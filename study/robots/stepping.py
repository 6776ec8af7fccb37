"""A cheaper control loop for robosuite's single-arm environments."""

from typing import Any

import mujoco
import numpy as np

CONTROL_UPDATES = 5
PHYSICS_STEPS = 2
_ROBOSUITE_UPDATES = 25


class CoarseStepping:
    """A mixin that runs the controller at 100 Hz and the physics at 200 Hz, not both at 500 Hz.

    robosuite also solves the dynamics three times and polls every sensor at each physics step.
    The controller, the gripper's speed and the contact model stay as they are.
    """

    def step(self: Any, action: np.ndarray) -> tuple[dict[str, np.ndarray], float, bool, dict]:
        robot = self.robots[0]
        model, data = self.sim.model._model, self.sim.data._data
        model.opt.timestep = self.control_timestep / (CONTROL_UPDATES * PHYSICS_STEPS)
        robot.controller.set_goal(action[:6])
        low, high = robot.torque_limits
        for _ in range(CONTROL_UPDATES):
            torques = robot.controller.run_controller()
            data.ctrl[robot._ref_joint_actuator_indexes] = np.clip(torques, low, high)
            # The fingers' target moves by a fixed amount at each call.
            for _ in range(_ROBOSUITE_UPDATES // CONTROL_UPDATES - 1):
                robot.gripper.format_action(action[6:])
            robot.grip_action(robot.gripper, action[6:])
            mujoco.mj_step(model, data, PHYSICS_STEPS)
        mujoco.mj_kinematics(model, data)
        self.timestep += 1
        reward, done, info = self._post_action(action)
        return self._get_observations(force_update=True), reward, done, info
