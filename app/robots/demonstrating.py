"""The first step: demonstrations, from the script or from a robomimic file."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.analysis.findings import Progress
from app.robots.jobs import run_jobs, simulation_of
from app.robots.task_folder import TaskFolder, short_hash
from study.errors import StudyError
from study.robots.demonstrator import fumbling, shaken
from study.robots.robomimic import RobomimicFile
from study.robots.tasks import find_task

_SHAKES = (0.05, 0.1, 0.15, 0.2)


def demonstrate(task_folder: TaskFolder, count: int) -> Iterator[Progress]:
    """Let the scripted demonstrator try the starts of seeds 0 to `count`."""
    find_task(task_folder.task).demonstrator()
    files = {seed: task_folder.demonstration_file(f"scripted-{seed:06}") for seed in range(count)}
    jobs = [
        partial(_attempt, task_folder.task, seed, path)
        for seed, path in files.items()
        if not path.exists()
    ]
    yield from run_jobs(f"Demonstrating {task_folder.task}", jobs, task_folder.workers)


def _attempt(task: str, seed: int, path: Path) -> None:
    """Noise and fumbles push the arm off course, and the record keeps what the script meant to do.

    An agent thus sees how to come back from its own slips (DART: Laskey et al., CoRL 2017).
    """
    simulation = simulation_of(task)
    script = simulation.task.demonstrator()
    policy = shaken(script, _SHAKES[seed % len(_SHAKES)], seed)
    if seed % len(_SHAKES) == 0:
        policy = fumbling(policy, seed)
    episode = simulation.run(policy, seed, "The scripted demonstrator")
    replace(episode, actions=np.array([script(step) for step in episode])).write(path)


def take_demonstrations(
    task_folder: TaskFolder, source: Path, count: int | None
) -> Iterator[Progress]:
    """Copy in the first `count` episodes of a robomimic file, or all of them."""
    file = RobomimicFile.open(source)
    if file.task != task_folder.task:
        raise StudyError(f"{source}: demonstrates {file.task}, not {task_folder.task}.")
    origin = short_hash(source)
    jobs = [
        partial(_copy, file, name, path)
        for number, name in enumerate(file.episodes[:count])
        if not (path := task_folder.demonstration_file(f"{origin}-{number:06}")).exists()
    ]
    yield from run_jobs(f"Reading {source.name}", jobs, task_folder.workers)


def _copy(file: RobomimicFile, name: str, path: Path) -> None:
    episode = file.episode(name, simulation_of(file.task))
    # Some files stop each demonstration one step short of its success.
    replace(episode, success=episode.success or None).write(path)
