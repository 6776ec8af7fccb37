"""One TOML file as it is being edited."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from app.lab.study_tab.drafts.toml_text import Values, rewritten
from study.design.tomlfiles import read_text, read_toml
from study.errors import StudyError

KeyPath = tuple[str, ...]


class FileDraft:
    """A file's `values`, with any edits, beside those that are `saved`. A missing file is empty.

    `unreadable` says why the file cannot be read. `clashes` is true once another program has
    changed a value that is edited here too.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: Values = {}
        self.saved: Values = {}
        self.former_names: dict[str, str] = {}
        self.unreadable = ""
        self.clashes = False
        self._parsed: bytes | None = None
        self._written: tuple[str, str] | None = None
        self.reload()

    @property
    def edited(self) -> bool:
        return self.values != self.saved and _leaves(self.values) != _leaves(self.saved)

    def reload(self) -> bool:
        """Take in what the file now says, and keep the edits. Whether it had changed."""
        stored = _stored(self.path)
        if stored is not None and stored == self._parsed:  # Parsing a long file is slow.
            return False
        self._parsed = None
        try:
            now, self.unreadable = read_toml(self.path) if self.path.exists() else {}, ""
        except StudyError as error:
            self.unreadable = str(error)
            return False
        self._parsed = stored if stored == _stored(self.path) else None
        if now == self.saved:
            return False
        before, ours, theirs = _leaves(self.saved), _leaves(self.values), _leaves(now)
        self.saved, self.values = now, copied(now)
        for path in before | ours:
            if ours.get(path) != before.get(path):
                self.clashes |= theirs.get(path) not in (before.get(path), ours.get(path))
                _put(self.values, path, ours.get(path))
        return True

    def revert(self) -> None:
        self.values, self.former_names, self.clashes = copied(self.saved), {}, False

    def get(self, key: str, default: Any = None) -> Any:
        """The value under a dotted key."""
        return next((v for p, v in _walk(self.values, (), key) if ".".join(p) == key), default)

    def set(self, key: str, value: Any, default: Any = None) -> None:
        """None removes the key. A default that the file does not spell out is not written."""
        saved = next((p for p, _ in _walk(self.saved, (), key) if ".".join(p) == key), None)
        path = saved or _new_path(key)
        _put(self.values, path, None if value == default and not saved else value)

    def note_renaming(self, old: str, new: str) -> None:
        self.former_names[new] = self.former_names.get(old, old)

    def text(self) -> str:
        """What saving would write."""
        return self.text_writer()()

    def text_writer(self) -> Callable[[], str]:
        """A call that gives `text` as it now is. It is slow on a long file, so it suits a thread.

        Its result is remembered, and serves until the file or the values change.
        """
        before = read_text(self.path) if self.path.exists() else ""
        edit = before, copied(self.values), dict(self.former_names)

        def write() -> str:
            if (written := self._written) is None or written[0] != repr(edit):
                written = self._written = repr(edit), _checked_text(self.path, *edit)
            return written[1]

        return write


def copied(value: Any) -> Any:
    """A deep copy of what a TOML file can hold, several times as quick as `deepcopy`."""
    if isinstance(value, dict):
        return {key: copied(inner) for key, inner in value.items()}
    return [copied(inner) for inner in value] if isinstance(value, list) else value


def _checked_text(path: Path, before: str, values: Values, former_names: dict[str, str]) -> str:
    text = rewritten(before, values, former_names)
    if _leaves(tomllib.loads(text)) != _leaves(values):
        raise StudyError(f"{path}: its layout cannot take this change. Edit it as text.")
    return text


def _stored(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _walk(table: Values, above: KeyPath, towards: str = "") -> Iterator[tuple[KeyPath, Any]]:
    for name, value in table.items():
        path = (*above, name)
        if not isinstance(value, dict):
            yield path, value
        elif not towards or towards.startswith(".".join(path)):
            yield from _walk(value, path, towards)


def _leaves(table: Values) -> dict[KeyPath, Any]:
    return dict(_walk(table, ()))


def _new_path(key: str) -> KeyPath:
    """The names of labels, items, pages and tasks may hold dots of their own."""
    section, _, rest = key.partition(".")
    name, _, part = ("", "", rest) if section in ("labels", "conditions") else rest.rpartition(".")
    return tuple(filter(None, (section, name, part)))


def _put(table: Values, path: KeyPath, value: Any) -> None:
    name, rest = path[0], path[1:]
    if rest and isinstance(inner := table.setdefault(name, {}), dict):
        _put(inner, rest, value)
        if not inner:
            del table[name]
    elif not rest and value is None:
        table.pop(name, None)
    elif not rest:
        table[name] = value
