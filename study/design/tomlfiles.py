"""The study's editable files: TOML checked against a model, with mistakes named by key."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from study.errors import StudyError
from study.system.files import flush_to_disk, move

MAX_BYTES = 2**20
# By the first word of pydantic's name for the error.
_WANTED = {
    "int": "should be a whole number",
    "float": "should be a number",
    "bool": "should be true or false",
    "tuple": "should be a list in square brackets",
}


class Section(BaseModel):
    """A table of a file. A misspelt key is a mistake, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Mistake:
    """Something wrong in a file. `key` is dotted, as in `items.3.text`. Lists count from 1."""

    key: str
    fix: str


class MistakesError(StudyError):
    """The mistakes in one file, which is `source`."""

    def __init__(self, source: object, mistakes: list[Mistake]) -> None:
        super().__init__(source, mistakes)
        self.source = source
        self.mistakes = mistakes

    def __str__(self) -> str:
        listed = " ".join(f"{m.key}: {m.fix}".removeprefix(": ") for m in self.mistakes)
        return f"{self.source}: {listed}"


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise StudyError(f"{path}: larger than the limit of 1 MiB.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(f"{path}: not saved as UTF-8, which TOML requires. Save it so.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except OSError as error:
        raise StudyError(f"{path}: cannot be read: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise StudyError(f"{path}: not valid TOML: {error}.") from error


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values in nested tables, by dotted key."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        values |= flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return values


def set_dotted(table: Any, key: str, value: object) -> None:
    *sections, name = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
    table[name] = value


def validate(model: type[Model], values: Mapping[str, Any], source: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise MistakesError(source, [_mistake(model, e) for e in error.errors()]) from error


def write_text(path: Path, text: str) -> None:
    """Replace the file whole, or leave it as it was."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            flush_to_disk(file.fileno())
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def update_toml(path: Path, model: type[Model], changes: Mapping[str, Any]) -> Model:
    """Set dotted keys and keep the file's comments. Nothing is written if a value is wrong."""
    import tomlkit  # Only writers need it, and the kiosk must start quickly.

    read_toml(path)
    document = tomlkit.parse(read_text(path))
    for key, value in changes.items():
        set_dotted(document, key, toml_value(value))
    checked = validate(model, document.unwrap(), path)
    write_text(path, tomlkit.dumps(document))
    return checked


def toml_value(value: Any) -> Any:
    """The value as it is pleasant to edit: paragraphs keep their line breaks."""
    import tomlkit

    if isinstance(value, str) and "\n" in value.strip() and value == value.strip():
        return tomlkit.string(value, multiline=True)
    return list(value) if isinstance(value, tuple) else value


def _mistake(model: type[BaseModel], error: Any) -> Mistake:
    location = error["loc"]
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in location)
    if error["type"] == "extra_forbidden":
        known = _keys_at(model, location[:-1])
        close = difflib.get_close_matches(location[-1].lower(), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."
        return Mistake(key, f"unknown key. {hint}")
    if error["type"] == "missing":
        return Mistake(key, "must be given.")
    if error["type"] == "value_error":
        return Mistake(key, f"{error['ctx']['error']}.")
    if error["type"] == "string_too_short":
        return Mistake(key, "must not be empty.")
    wanted = _WANTED.get(error["type"].split("_")[0], error["msg"].removeprefix("Input "))
    return Mistake(key, f"{wanted}, not {error['input']!r}.")


def _keys_at(model: type[BaseModel], location: tuple[str | int, ...]) -> list[str]:
    for part in location:
        if part in model.model_fields:
            annotation = model.model_fields[str(part)].annotation
            for inner in (annotation, *get_args(annotation)):
                if isinstance(inner, type) and issubclass(inner, BaseModel):
                    model = inner
    return list(model.model_fields)
