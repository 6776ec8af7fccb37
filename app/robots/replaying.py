"""Clips from other people's rollouts: those of an imported study, or of a robomimic file."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from app.analysis.findings import Progress, Role, Statement
from app.robots.jobs import simulation_of
from app.robots.render_jobs import RenderJob, film_all
from modeling.agents.density import DensityReward, state_actions
from study.clips.steps import StepData
from study.clips.writing import folder_name
from study.errors import StudyError
from study.folder import Study
from study.records import StoredClip
from study.robots.replay import recorded_episode
from study.robots.robomimic import RobomimicFile
from study.robots.tasks import TASKS

# The reward keeps a few thousand steps, so more demonstrations than this would add nothing.
_MOST_DEMONSTRATIONS = 50


def replay_study(
    study: Study,
    clips_folder: Path,
    pattern: str,
    size: tuple[int, int],
    workers: int = 1,
    replace: bool = False,
) -> Iterator[Progress]:
    """Render the imported rollouts whose names match `pattern`, each with the reward it has."""
    jobs: list[RenderJob] = []
    with study.read_store() as store:
        unseen = store.keys(StoredClip, had_video=False)
        clips = [clip for clip in store.clips() if clip.id in unseen and clip.task in TASKS]
        packed = {clip: data for clip in clips if (data := store.step_bytes(clip.id))}
    if not packed:
        raise StudyError(
            f"{study.folder}: has no imported rollouts of {' or '.join(TASKS)} to replay. "
            "`atrium import charm` brings them in."
        )
    chosen = _matching([clip.name for clip in packed], pattern, study.folder)
    models = {task: simulation_of(task).model() for task in {clip.task for clip in packed}}
    for clip in (clip for clip in packed if clip.name in chosen):
        yield Progress(len(jobs) / len(chosen), f"Posing {clip.name}")
        steps = StepData.from_bytes(packed[clip])
        episode = recorded_episode(TASKS[clip.task], models[clip.task], clip, steps)
        folder = clips_folder / folder_name(clip.name)
        if any(job.folder == folder for job in jobs):
            folder = folder.with_name(f"{folder.name}-{folder_name(clip.id)[:8]}")
        jobs.append(RenderJob(folder, clip.task, clip.agent, episode, steps.reward))
    yield from film_all(jobs, size, workers, replace)


def replay_file(
    source: Path,
    clips_folder: Path,
    pattern: str,
    size: tuple[int, int],
    workers: int = 1,
    replace: bool = False,
    agent: str | None = None,
    demonstrations: Path | None = None,
) -> Iterator[Progress | Statement]:
    """Render a robomimic file's episodes whose names match `pattern`.

    Their reward is fitted to the successes in `demonstrations`, or else to the others in `source`.
    """
    file = RobomimicFile.open(source)
    reference = RobomimicFile.open(demonstrations) if demonstrations else file
    if reference.task != file.task:
        raise StudyError(f"{demonstrations}: demonstrates {reference.task}, not {file.task}.")
    names = _matching(list(file.episodes), pattern, source)
    simulation = simulation_of(file.task)
    shown: dict[str, np.ndarray] = {}
    for name in reference.episodes:
        yield Progress(len(shown) / _MOST_DEMONSTRATIONS, f"Fitting the reward: {name}")
        if (episode := reference.episode(name, simulation)).success:
            shown[name] = state_actions(episode.observations, episode.actions)
        if len(shown) == _MOST_DEMONSTRATIONS:
            break
    if len(shown) < 2 and demonstrations:
        raise StudyError(f"{demonstrations}: a reward needs two successful episodes.")
    reward = DensityReward.fit(list(shown.values())) if len(shown) >= 2 else None
    if reward is None:
        yield Statement(
            "replay.unscored",
            Role.LIMIT,
            f"The clips have no reward, since fewer than two episodes of {source.name} succeed. "
            "--demonstrations gives it others to learn from.",
        )
    own = {name: number for number, name in enumerate(shown)} if reference == file else {}
    jobs: list[RenderJob] = []
    for name in names:
        yield Progress(len(jobs) / len(names), f"Reading {name}")
        episode = file.episode(name, simulation)
        steps = state_actions(episode.observations, episode.actions)
        jobs.append(
            RenderJob(
                clips_folder / f"{folder_name(source.stem)}-{name}",
                file.task,
                agent or source.stem,
                episode,
                reward.score(steps, own.get(name)) if reward else None,
            )
        )
    yield from film_all(jobs, size, workers, replace)


def _matching(names: list[str], pattern: str, source: Path) -> list[str]:
    if matching := [name for name in names if fnmatchcase(name, pattern)]:
        return matching
    raise StudyError(f"{source}: no rollout matches {pattern!r}. They have names like {names[0]}.")
