"""Putting a recorded rollout's poses back into a scene. Its actions would not reproduce them."""

import mujoco
import numpy as np

from study.clips.clip import Clip
from study.clips.observations import NUMBERS_PER_OBJECT, OBSERVED
from study.clips.steps import StepData
from study.errors import StudyError
from study.robots.episodes import Episode
from study.robots.poses import TO_WXYZ
from study.robots.tasks import Task

MAX_GRIPPER_ERROR_M = 0.002
_ARM, _FINGERS = slice(0, 7), slice(7, 9)


def recorded_episode(task: Task, model: mujoco.MjModel, clip: Clip, steps: StepData) -> Episode:
    """The episode that `steps` records, or an error if `model` cannot show it faithfully."""
    layout, seen = task.layout, steps.observations
    sizes = dict(zip(OBSERVED, (layout and layout.objects.size, 3, 4, 2, 7), strict=True))
    fits = all(np.shape(seen.get(name, ()))[1:] == (size,) for name, size in sizes.items())
    if layout is None or steps.actions is None or not fits:
        raise StudyError(f"{clip.name}: its record lacks the poses that {task.name} needs.")
    qpos = np.tile(model.qpos0, (clip.steps, 1))
    qpos[:, _ARM], qpos[:, _FINGERS] = seen["robot0_joint_pos"], seen["robot0_gripper_qpos"]
    for joint, index in layout.free_joints.items():
        start = model.joint(joint).qposadr[0]
        numbers = seen["object"][:, index * NUMBERS_PER_OBJECT :]
        qpos[:, start : start + 3] = numbers[:, :3]
        qpos[:, start + 3 : start + 7] = numbers[:, 3:7][:, TO_WXYZ]
    for joint, index in layout.joints.items():
        qpos[:, model.joint(joint).qposadr[0]] = seen["object"][:, index]
    driver = f"A replay of the recorded poses of {clip.driver or clip.name}"
    kept = {name: seen[name] for name in (*OBSERVED, "sparse_reward") if name in seen}
    episode = Episode(kept, steps.actions, qpos, clip.success, driver)
    if not (error := gripper_error_m(model, episode)) <= MAX_GRIPPER_ERROR_M:
        raise StudyError(
            f"{clip.name}: the replayed gripper would be {error * 1000:.1f} mm from the record. "
            f"It was not recorded with {task.robot} at this table."
        )
    return episode


def gripper_error_m(model: mujoco.MjModel, episode: Episode) -> float:
    """The farthest that the gripper, posed from `qpos`, is from where it was seen."""
    data = mujoco.MjData(model)
    posed = []
    for pose in episode.qpos:
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        posed.append(data.site("gripper0_grip_site").xpos.copy())
    return float(np.linalg.norm(posed - episode.observations["robot0_eef_pos"], axis=1).max())
