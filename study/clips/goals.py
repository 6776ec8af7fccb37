"""A task's goal: the sentence in `wording.toml` that tells people what the robot should do."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from study.design.tomlfiles import read_text, read_toml, write_text
from study.design.wording import BUNDLED_WORDING
from study.errors import StudyError
from study.folder import Study


def task_goals(study: Study) -> dict[str, str]:
    """By task, for those that have one."""
    tables = _tasks(BUNDLED_WORDING) | _tasks(study.wording_file)
    return {task: str(table["goal"]) for task, table in tables.items() if "goal" in table}


def checked_goal(goal: str) -> str:
    if not (goal := " ".join(goal.split())) or re.search(r"\{\w+\}|[\ud800-\udfff]", goal):
        raise StudyError(f"A goal is a sentence, with no word in braces, not {goal!r}.")
    return goal


def set_goal(study: Study, task: str, goal: str) -> None:
    goal = checked_goal(goal)
    if task_goals(study).get(task) != goal:
        document: Any = tomlkit.parse(read_text(study.wording_file))
        _task_table(document, task)["goal"] = goal
        write_text(study.wording_file, tomlkit.dumps(document))


def carry_wording(study: Study, old: str, new: str) -> None:
    """When a task's last clip becomes another's, its goal follows, in every language.

    Its name does not, and the new task keeps any goal of its own.
    """
    bundled = _tasks(BUNDLED_WORDING)
    for path in study.folder.glob("wording*.toml"):
        if old in (tasks := _tasks(path)):
            document: Any = tomlkit.parse(read_text(path))
            if "goal" in tasks[old] and "goal" not in (bundled | tasks).get(new, {}):
                _task_table(document, new)["goal"] = tasks[old]["goal"]
            if old not in bundled:  # Left there, it would be taken for a misspelling.
                del document["tasks"][old]
            write_text(path, tomlkit.dumps(document))


def _tasks(path: Path) -> dict[str, dict[str, object]]:
    tasks = read_toml(path).get("tasks", {})
    if not isinstance(tasks, dict) or not all(isinstance(t, dict) for t in tasks.values()):
        raise StudyError(f"{path}: each task needs a table of its own, such as [tasks.pouring].")
    return tasks


def _task_table(document: Any, task: str) -> Any:
    if "tasks" not in document:
        document["tasks"] = tomlkit.table(is_super_table=True)
    if task not in document["tasks"]:
        document["tasks"][task] = {}
    return document["tasks"][task]
