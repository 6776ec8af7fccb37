"""Settings as they are being edited. Only what was edited is ever written back."""

from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from study.design.settings import Settings
from study.design.tomlfiles import Mistake, MistakesError, read_toml, validate
from study.errors import StudyError
from study.folder import Study


def fields_of(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Each setting, under its dotted key."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from fields_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


FIELDS = {key: f for key, f in fields_of(Settings) if key not in ("languages", "factors")}


def field_of(mistake: Mistake) -> str | None:
    """The setting that a mistake is in, or None if only the file's text can mend it."""
    return next((key for key in FIELDS if f"{mistake.key}.".startswith(f"{key}.")), None)


class SettingsDraft:
    """`unreadable` says why the file could not be read. With mistakes, `settings` is None."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.edits: dict[str, Any] = {}
        self.unreadable = ""
        self.settings: Settings | None = None
        self.mistakes: list[Mistake] = []
        self._saved: dict[str, Any] = {}
        self.reload()

    def reload(self) -> None:
        """Take in what the file now says, and keep the edits."""
        try:
            self._saved, self.unreadable = read_toml(self.study.settings_file), ""
        except StudyError as error:
            self._saved, self.unreadable = {}, str(error)
        self.edits = {key: new for key, new in self.edits.items() if new != self._saved_value(key)}
        self._check()

    def value(self, key: str) -> Any:
        return self.edits[key] if key in self.edits else self._saved_value(key)

    def edit(self, key: str, value: Any) -> None:
        self.edits[key] = value
        if value == self._saved_value(key):
            del self.edits[key]
        self._check()

    def revert(self) -> None:
        self.edits = {}
        self.reload()

    def save(self) -> None:
        if self.edits:
            self.study.change_settings(self.edits)
        self.revert()

    def _saved_value(self, key: str) -> Any:
        try:
            return reduce(lambda table, name: table[name], key.split("."), self._saved)
        except (KeyError, TypeError):
            default = FIELDS[key].get_default(call_default_factory=True)
            return list(default) if isinstance(default, tuple) else default

    def _check(self) -> None:
        values = deepcopy(self._saved)
        for key, value in self.edits.items():
            *sections, name = key.split(".")
            table = reduce(lambda outer, inner: outer.setdefault(inner, {}), sections, values)
            if isinstance(table, dict):
                table[name] = value
        try:
            settings = validate(Settings, values, self.study.settings_file)
            self.settings, self.mistakes = None if self.unreadable else settings, []
        except MistakesError as error:
            self.settings, self.mistakes = None, error.mistakes
