"""The last step: rollouts scored by the density reward, and rendered as clips."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from app.analysis.findings import Progress
from app.robots.evaluating import roll_out, unseen_seeds
from app.robots.jobs import run_jobs, simulation_of
from app.robots.recipe import LEVELS
from app.robots.render_jobs import RenderJob, film_all
from app.robots.task_folder import TaskFolder
from modeling.agents.density import DensityReward, state_actions
from study.errors import StudyError
from study.robots.demonstrator import STYLES, shaken
from study.robots.episodes import Episode
from study.robots.tasks import find_task

_TRIES_PER_STYLED_CLIP = 10


def publish(
    task_folder: TaskFolder,
    clips_folder: Path,
    per_agent: int,
    per_style: int,
    size: tuple[int, int],
    replace: bool = False,
) -> Iterator[Progress]:
    """An agent's clips are its first rollouts, good or bad; a style's, its first successes."""
    yield from roll_out(task_folder, per_agent)
    files = {
        level: list(task_folder.rollout_files(level, unseen_seeds(per_agent)).values())
        for level in LEVELS
    }
    if find_task(task_folder.task).open_gap is not None:
        jobs = [partial(_styled_files, task_folder, style, per_style) for style in STYLES]
        yield from run_jobs(
            f"Rolling out the styles of {task_folder.task}", jobs, task_folder.workers
        )
        files |= {style: _styled_files(task_folder, style, per_style) for style in STYLES}
    yield Progress(0, f"Fitting the reward of {task_folder.task}")
    reward = DensityReward.fit(
        [state_actions(shown.observations, shown.actions) for shown in task_folder.demonstrations()]
    )
    renders = [
        RenderJob(
            clips_folder / f"{task_folder.task}-{agent}-{number}",
            task_folder.task,
            agent,
            episode,
            reward.score(state_actions(episode.observations, episode.actions)),
        )
        for agent, paths in files.items()
        for number, episode in enumerate(map(Episode.read, paths), start=1)
    ]
    yield from film_all(renders, size, task_folder.workers, replace)


def _styled_files(task_folder: TaskFolder, style: str, count: int) -> list[Path]:
    seeds = unseen_seeds(count * _TRIES_PER_STYLED_CLIP)
    successes = (seed for seed in seeds if _styled_rollout(task_folder, style, seed).success)
    files = [task_folder.styled_file(style, seed) for seed in islice(successes, count)]
    if len(files) < count:
        raise StudyError(f"The {style} style succeeded {len(files)} times in {len(seeds)}.")
    return files


def _styled_rollout(task_folder: TaskFolder, name: str, seed: int) -> Episode:
    path = task_folder.styled_file(name, seed)
    if not path.exists():
        simulation, style = simulation_of(task_folder.task), STYLES[name]
        policy = shaken(simulation.task.demonstrator(style), style.shake, seed)
        driver = f"The scripted demonstrator, set to be {style.description}"
        simulation.run(policy, seed, driver).write(path)
    return Episode.read(path)
