"""`wording.toml`: the words on the participant's screens."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study.design.tomlfiles import Mistake, MistakesError, read_toml
from study.folder import BUNDLED_WORDING

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_TASK_KEY = re.compile(r"tasks\..+\.(name|goal)", re.DOTALL)


@dataclass(frozen=True)
class Wording:
    """`texts` is by dotted key, such as `consent.agree`."""

    texts: Mapping[str, str]

    def __call__(self, key: str, **values: str | int) -> str:
        filled = {k: self.number(v) if isinstance(v, int) else v for k, v in values.items()}
        return _PLACEHOLDER.sub(lambda match: filled.get(match[1], match[0]), self.texts[key])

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


def read_wording(path: Path = BUNDLED_WORDING) -> Wording:
    """A key that the file lacks takes the bundled text. An unknown key is a mistake."""
    bundled = dict(_flatten(tomllib.loads(BUNDLED_WORDING.read_text(encoding="utf-8"))))
    given = dict(_flatten(read_toml(path)))
    mistakes = [
        Mistake(key, fix) for key, text in given.items() if (fix := _fix(key, text, bundled))
    ]
    if mistakes:
        raise MistakesError(path, mistakes)
    return Wording(bundled | given)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _fix(key: str, text: object, bundled: Mapping[str, str]) -> str | None:
    if about_task := _TASK_KEY.fullmatch(key):
        key = f"other_tasks.{about_task[1]}"
    if key not in bundled:
        if key.startswith("tasks."):
            return "unknown key. A task has a name and a goal."
        close = difflib.get_close_matches(key.lower(), bundled, n=1)
        return f"unknown key. Did you mean {close[0]}?" if close else "unknown key."
    if not isinstance(text, str):
        return f"should be text in quotes, not {text!r}."
    if not text.strip():
        return "is empty. Remove the line to use the bundled text."
    if key == "language.direction" and text.lower() not in ("auto", "ltr", "rtl"):
        return f'should be "auto", "ltr" or "rtl", not {text!r}.'
    if key == "language.digits" and len(text) != 10:
        return "should be ten digits, from zero to nine."
    known, used = _PLACEHOLDER.findall(bundled[key]), _PLACEHOLDER.findall(text)
    if unknown := [name for name in used if name not in known]:
        offered = ", ".join(f"{{{name}}}" for name in known) or "none"
        return f"{{{unknown[0]}}} is not filled in here. This text can use: {offered}."
    if "code" in known and "code" not in used:
        return "must hold {code}, or participants cannot have their answers deleted later."
    return None
