"""The third step: rollouts from starts that no agent has seen, and how they went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from app.analysis.findings import Progress, Table
from app.robots.jobs import run_jobs, simulation_of
from app.robots.recipe import FIRST_UNSEEN_SEED, LEVELS
from app.robots.task_folder import TaskFolder
from modeling.agents.network import KIND, Agent, BcRnn
from modeling.saved import SavedModel
from study.robots.episodes import Episode
from study.robots.features import completions
from study.robots.tasks import find_task


@dataclass(frozen=True)
class AgentResult:
    """How one agent did. `completion` is the mean share of the task done, at a rollout's best."""

    task: str
    agent: str
    demonstrations: int
    epochs: int
    rollouts: int
    successes: int
    completion: float
    mean_steps: float


def unseen_seeds(count: int) -> range:
    return range(FIRST_UNSEEN_SEED, FIRST_UNSEEN_SEED + count)


def roll_out(task_folder: TaskFolder, count: int) -> Iterator[Progress]:
    jobs = [
        partial(_roll_out, task_folder, level, seed, path)
        for level in LEVELS
        for seed, path in task_folder.rollout_files(level, unseen_seeds(count)).items()
        if not path.exists()
    ]
    yield from run_jobs(f"Rolling out {task_folder.task}", jobs, task_folder.workers)


def _roll_out(task_folder: TaskFolder, level: str, seed: int, path: Path) -> None:
    simulation = simulation_of(task_folder.task)
    saved = SavedModel.read(task_folder.agent_file(level), KIND)
    agent = Agent(BcRnn.from_saved(saved), seed)
    driver = ("BC-RNN, {}: epoch {epochs} of training on {demonstrations} demonstrations").format(
        LEVELS[level], **saved.details
    )
    with threadpool_limits(1):  # One step at a time is too little work to share.
        episode = simulation.run(
            lambda seen: agent.act(simulation.task.policy_input(seen)), seed, driver
        )
    episode.write(path)


def records(task_folder: TaskFolder, count: int) -> list[AgentResult]:
    """Call it after `roll_out`."""
    task = find_task(task_folder.task)
    found = []
    for level in LEVELS:
        files = task_folder.rollout_files(level, unseen_seeds(count))
        episodes = [Episode.read(path) for path in files.values()]
        details = SavedModel.read(task_folder.agent_file(level), KIND).details
        found.append(
            AgentResult(
                task=task.name,
                agent=level,
                demonstrations=details["demonstrations"],
                epochs=details["epochs"],
                rollouts=count,
                successes=sum(bool(episode.success) for episode in episodes),
                completion=float(np.mean([completions(task, run).max() for run in episodes])),
                mean_steps=float(np.mean([len(episode) for episode in episodes])),
            )
        )
    return found


def table(found: Sequence[AgentResult]) -> Table:
    return Table(
        key=f"agents.{found[0].task}",
        title=f"Agents on {found[0].task}",
        reading="Task done is the share reached at a rollout's best moment, on average.",
        columns=("Agent", "Demonstrations", "Epochs", "Successes", "Task done", "Mean steps"),
        rows=[
            (
                record.agent,
                str(record.demonstrations),
                str(record.epochs),
                f"{record.successes} of {record.rollouts}",
                f"{record.completion:.0%}",
                f"{record.mean_steps:.0f}",
            )
            for record in found
        ],
    )
