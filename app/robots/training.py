"""The second step: one run of behaviour cloning, with an agent saved at each of three epochs."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from app.analysis.findings import Progress
from app.robots.recipe import LEVELS
from app.robots.task_folder import TaskFolder, short_hash
from modeling.agents.cloning import BehaviourCloning
from modeling.agents.network import KIND
from modeling.saved import SavedModel
from study.errors import StudyError
from study.robots.tasks import find_task


def check_epochs(epochs: Sequence[int]) -> None:
    if not 0 < epochs[0] < epochs[1] < epochs[2]:
        raise StudyError(f"The three epochs must be positive and rising, not {tuple(epochs)}.")


def train(task_folder: TaskFolder, epochs: Sequence[int]) -> Iterator[Progress]:
    """`epochs` says when the minimally, medium and well trained agents are saved."""
    check_epochs(epochs)
    task = find_task(task_folder.task)
    ingredients = [*epochs, *map(short_hash, task_folder.demonstration_files())]
    plan = hashlib.sha256(repr(ingredients).encode()).hexdigest()[:12]
    if all(_plan_of(task_folder, level) == plan for level in LEVELS):
        return
    yield Progress(0, f"Reading the demonstrations of {task.name}")
    demonstrations = task_folder.demonstrations()
    inputs = [np.array([task.policy_input(step) for step in shown]) for shown in demonstrations]
    cloning = BehaviourCloning(inputs, [shown.actions for shown in demonstrations], epochs[-1])
    levels = dict(zip(epochs, LEVELS, strict=True))
    state = task_folder.training_file(plan)
    state.parent.mkdir(exist_ok=True)
    # Another plan's run is about to lose its agents, and could not be resumed without them.
    for other in set(state.parent.glob("training-*.pt")) - {state}:
        other.unlink()
    if state.exists():
        cloning.restore(state)
    while cloning.epoch < epochs[-1]:
        loss = cloning.train_epoch()
        if level := levels.get(cloning.epoch):
            details = {"plan": plan, "epochs": cloning.epoch, "demonstrations": len(inputs)}
            cloning.network.saved(details).write(task_folder.agent_file(level))
        cloning.save(state)
        text = f"Training on {task.name}: epoch {cloning.epoch} of {epochs[-1]}, loss {loss:.2f}"
        yield Progress(cloning.epoch / epochs[-1], text)
    state.unlink()


def _plan_of(task_folder: TaskFolder, level: str) -> str | None:
    path = task_folder.agent_file(level)
    return SavedModel.read(path, KIND).details["plan"] if path.exists() else None
