"""Turning an episode into a clip."""

from pathlib import Path

import mujoco
import numpy as np

from study.clips.clip import STEPS_FILE, VIDEO_FILE, Clip, write_description
from study.clips.steps import StepData
from study.clips.writing import new_clip_folder, write_video
from study.robots.episodes import Episode
from study.robots.features import step_features
from study.robots.rendering import render_frames
from study.robots.simulation import STEPS_PER_SECOND
from study.robots.tasks import Task


def step_data(
    task: Task, episode: Episode, model: mujoco.MjModel, reward: np.ndarray | None
) -> StepData:
    observations = dict(episode.observations)
    if task.layout:
        observations["object_positions"] = task.layout.objects.positions(observations["object"])
    return StepData(
        features=step_features(task, episode, model),
        reward=reward,
        actions=episode.actions.astype(np.float32),
        observations={name: values.astype(np.float32) for name, values in observations.items()},
    )


def film(
    folder: Path,
    task: Task,
    agent: str,
    episode: Episode,
    model: mujoco.MjModel,
    reward: np.ndarray | None,
    size: tuple[int, int],
) -> None:
    """Write the clip `folder`, whole or not at all, in place of any that is there."""
    frames = render_frames(model, episode.qpos, task.camera, size)
    with new_clip_folder(folder, replace=True) as draft:
        (draft / STEPS_FILE).write_bytes(step_data(task, episode, model, reward).to_bytes())
        steps = write_video(draft / VIDEO_FILE, frames, STEPS_PER_SECOND, compact=True)
        write_description(
            draft,
            Clip(
                folder.name,
                task.name,
                agent,
                steps,
                STEPS_PER_SECOND,
                episode.driver,
                episode.success,
            ),
        )
