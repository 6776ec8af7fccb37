"""`wording.toml`: the words on the participant's screens."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from assets import ASSETS
from study.design.tomlfiles import Mistake, MistakesError, flatten, read_toml

BUNDLED_WORDING = ASSETS / "wording.toml"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_TASK_KEY = re.compile(r"tasks\.(.+)\.(name|goal)", re.DOTALL)


def label_key(label: str) -> str:
    """The key of an option, a scale's end or a tick-box, from its words in the first language."""
    return f"labels.{label}"


@dataclass(frozen=True)
class Wording:
    """The texts of one language and condition, by dotted key, such as `consent.agree`."""

    texts: Mapping[str, str]

    def __call__(self, key: str, **values: str | int) -> str:
        filled = {k: self.number(v) if isinstance(v, int) else v for k, v in values.items()}
        return _PLACEHOLDER.sub(lambda match: filled.get(match[1], match[0]), self.texts[key])

    def label(self, label: str) -> str:
        return self.texts.get(label_key(label), label)

    def number(self, value: int) -> str:
        return str(value).translate(str.maketrans("0123456789", self.texts["language.digits"]))

    def task_name(self, task: str) -> str:
        return self._about_task(task, "name")

    def task_goal(self, task: str) -> str:
        return self._about_task(task, "goal")

    def _about_task(self, task: str, part: str) -> str:
        key = f"tasks.{task}.{part}"
        readable = task[:1].upper() + task[1:].replace("_", " ")
        return self(key if key in self.texts else f"other_tasks.{part}", task=readable)

    @property
    def right_to_left(self) -> bool:
        if (direction := self.texts["language.direction"].lower()) != "auto":
            return direction == "rtl"
        kinds = map(unicodedata.bidirectional, self.texts["attract.title"])
        return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


@cache
def bundled_texts() -> Mapping[str, str]:
    return flatten(tomllib.loads(BUNDLED_WORDING.read_text(encoding="utf-8")))


def read_wording(path: Path = BUNDLED_WORDING) -> Wording:
    """A key that the file lacks takes the bundled text. An unknown key is a mistake."""
    given = flatten(read_toml(path))
    if mistakes := wording_mistakes(given, bundled_texts()):
        raise MistakesError(path, mistakes)
    return Wording({**bundled_texts(), **given})


def wording_mistakes(given: Mapping[str, Any], known: Collection[str]) -> list[Mistake]:
    return [Mistake(key, fix) for key, text in given.items() if (fix := _fix(key, text, known))]


def task_mistakes(given: Collection[str], tasks: Collection[str]) -> list[Mistake]:
    """The tables that name no clip's task, while some task goes without one.

    The bundled tasks' tables are in every study, whatever became of its clips.
    """

    def named(keys: Collection[str]) -> set[str]:
        return {match[1] for match in map(_TASK_KEY.fullmatch, keys) if match}

    bundled = named(bundled_texts())
    lacking = sorted(set(tasks) - named(given) - bundled)
    mistakes = []
    for stray in sorted(named(given) - set(tasks) - bundled):
        by_spelling = {task.casefold(): task for task in lacking or tasks}
        likeness = 0 if lacking else 0.8
        for close in difflib.get_close_matches(stray.casefold(), by_spelling, 1, likeness):
            task = by_spelling[close]
            if task not in named(given) - bundled:
                fix = f'no clip has this task. For the task {task!r}, write [tasks."{task}"].'
                mistakes.append(Mistake(f"tasks.{stray}", fix))
    return mistakes


def _fix(key: str, text: object, keys: Collection[str]) -> str | None:
    if about_task := _TASK_KEY.fullmatch(key):
        key = f"other_tasks.{about_task[2]}"
    if key not in keys:
        if key.startswith("tasks."):
            return "unknown key. A task has a name and a goal."
        close = difflib.get_close_matches(key.lower(), keys, n=1)
        return f"unknown key. Did you mean {close[0]}?" if close else "unknown key."
    if not isinstance(text, str):
        return f"should be text in quotes, not {text!r}."
    if not text.strip():
        return "is empty. Write the text, or remove the line."
    if key == "language.direction" and text.lower() not in ("auto", "ltr", "rtl"):
        return f'should be "auto", "ltr" or "rtl", not {text!r}.'
    if key == "language.digits" and len(text) != 10:
        return "should be ten digits, from zero to nine."
    if key not in bundled_texts():
        return None  # Nothing is filled in to a researcher's own text, so braces are its own.
    known, used = _PLACEHOLDER.findall(bundled_texts()[key]), _PLACEHOLDER.findall(text)
    if unknown := [name for name in used if name not in known]:
        offered = ", ".join(f"{{{name}}}" for name in known) or "none"
        return f"{{{unknown[0]}}} is not filled in here. This text can use: {offered}."
    if "code" in known and "code" not in used:
        return "must hold {code}, or participants cannot have their answers deleted later."
    return None
