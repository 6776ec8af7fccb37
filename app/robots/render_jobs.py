"""Rendering a list of episodes, less those that are rendered already."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from app.analysis.findings import Progress
from app.robots.jobs import run_jobs, simulation_of
from study.clips.clip import DESCRIPTION_FILE, read_clip
from study.clips.playback import pictures
from study.clips.steps import StepData
from study.errors import StudyError
from study.robots.episodes import Episode
from study.robots.filming import film


@dataclass(frozen=True)
class RenderJob:
    """A clip that is yet to be rendered into `folder`."""

    folder: Path
    task: str
    agent: str
    episode: Episode
    reward: np.ndarray | None


def film_all(
    jobs: Sequence[RenderJob], size: tuple[int, int], workers: int, replace: bool
) -> Iterator[Progress]:
    """Unless `replace` is set, another clip under a job's name stops all of them."""
    wanted = [job for job in jobs if not _is_filmed(job, size)]
    taken = [job.folder for job in wanted if job.folder.exists()]
    if taken and not replace:
        raise StudyError(
            f"{taken[0]}: another clip has this name. Choose another folder, or give --replace."
        )
    if others := [folder for folder in taken if not (folder / DESCRIPTION_FILE).exists()]:
        raise StudyError(f"{others[0]}: is not a clip, so it is not replaced. Move it away.")
    yield from run_jobs("Rendering", [partial(_film, job, size) for job in wanted], workers)


def _film(job: RenderJob, size: tuple[int, int]) -> None:
    simulation = simulation_of(job.task)
    model = simulation.model(job.episode.seed, job.episode.model_xml)
    film(job.folder, simulation.task, job.agent, job.episode, model, job.reward, size)


def _is_filmed(job: RenderJob, size: tuple[int, int]) -> bool:
    try:
        clip = read_clip(job.folder)
        steps = StepData.from_bytes(clip.read_step_bytes() or b"")
        (first,) = pictures(clip, stop=1)
    except StudyError:
        return False
    return (
        (clip.agent, clip.driver) == (job.agent, job.episode.driver)
        and (first.width, first.height) == size
        and _same(steps.actions, job.episode.actions)
        and _same(steps.reward, job.reward)
    )


def _same(stored: np.ndarray | None, fresh: np.ndarray | None) -> bool:
    if stored is None or fresh is None:
        return stored is fresh
    return stored.shape == fresh.shape and np.allclose(stored, fresh, atol=1e-4)
