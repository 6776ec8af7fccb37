"""The questionnaire as it is being edited. An item's comments move and stay with it."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

import tomlkit
from tomlkit.items import AoT, Comment, Whitespace

from study.design.questionnaire import Item, Questionnaire
from study.design.tomlfiles import (
    Mistake,
    MistakesError,
    read_text,
    read_toml,
    validate,
    write_text,
)
from study.errors import StudyError
from study.folder import Study

_NEW_OPTIONS = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]


@dataclass
class Entry:
    """`origin` is the item's place in the file, or None for a new one."""

    values: dict[str, Any] = field(default_factory=dict)
    origin: int | None = None


class ItemsDraft:
    """`unreadable` says what in the file only its text can mend."""

    def __init__(self, study: Study) -> None:
        self._path = study.questionnaire_file
        self.revert()

    @property
    def edited(self) -> bool:
        return [entry.values for entry in self.entries] != self._saved

    @property
    def overtaken(self) -> bool:
        """Whether something else has changed the file since it was read."""
        return self._read() != self._text

    def revert(self) -> None:
        self._text, self.unreadable = self._read(), ""
        self._saved: list[dict[str, Any]] = []
        self._pages: list[dict[str, Any]] = []
        try:
            content = read_toml(self._path)
            try:
                validate(Questionnaire, content, self._path)
            except MistakesError as error:
                if any(m.key and not place_of(m) for m in error.mistakes):
                    raise
            self._saved, self._pages = content.get("items", []), content.get("pages", [])
        except StudyError as error:
            self.unreadable = str(error)
        self.entries = [Entry(dict(values), i) for i, values in enumerate(self._saved)]

    def questionnaire(self) -> Questionnaire:
        items = [entry.values for entry in self.entries]
        return validate(Questionnaire, {"items": items, "pages": self._pages}, self._path)

    def mistakes(self) -> list[Mistake]:
        try:
            self.questionnaire()
        except MistakesError as error:
            return error.mistakes
        return []

    def edit(self, index: int, name: str, value: Any) -> None:
        entry = self.entries[index]
        entry.values[name] = value
        written = self._saved[entry.origin] if entry.origin is not None else {}
        if name not in written and value == Item.model_fields[name].default:
            del entry.values[name]

    def insert(self, index: int) -> None:
        """A new item takes the domain and options of the one before it, and an unused id."""
        before = self.entries[index - 1].values if index else {}
        taken = {
            str(v.get("id")).casefold() for v in [*self._saved, *(e.values for e in self.entries)]
        }
        values = {
            "id": next(f"Q{n}" for n in count(len(self.entries) + 1) if f"q{n}" not in taken),
            "domain": before.get("domain", "general"),
            "text": "",
            "options": before.get("options", _NEW_OPTIONS),
        }
        self.entries.insert(index, Entry(values))

    def save(self) -> None:
        if self.edited:
            if mistakes := self.mistakes():
                raise MistakesError(self._path, mistakes)
            write_text(self._path, self._rewritten())
        self.revert()

    def _read(self) -> str:
        try:
            return read_text(self._path)
        except (OSError, StudyError):
            return ""

    def _rewritten(self) -> str:
        document = tomlkit.parse(self._text)
        tables = document.get("items")
        head, tail = _opening_comments(document)
        above, originals = [tail], list(tables) if isinstance(tables, AoT) else []
        for table in originals:
            # tomlkit keeps the comments above an item at the end of the item before it.
            body, loose = table.value.body, ""
            while body and isinstance(body[-1][1], Comment | Whitespace):
                loose = body.pop()[1].as_string() + loose
            above.append(loose)
        parts = [head]
        for entry in self.entries:
            if entry.origin is not None and originals:
                table, comments = originals[entry.origin], above[entry.origin]
            else:
                table, comments = tomlkit.table(), ""
            for name, value in entry.values.items():
                if table.get(name) != value:
                    table[name] = value
            heading = f"[[items]]{table.trivia.comment_ws}{table.trivia.comment}"
            parts.append(f"{comments.strip()}\n{heading}\n{table.as_string()}")
        parts.append(above[-1] if originals else tail)
        if self._pages:
            parts.append(tomlkit.dumps({"pages": document["pages"]}))
        return "\n\n".join(part.strip() for part in parts if part.strip()) + "\n"


def _opening_comments(document: tomlkit.TOMLDocument) -> tuple[str, str]:
    """The file's opening comments, and those of them that stand directly above the first item."""
    text = "".join(item.as_string() for name, item in document.body if name is None)
    head, gap, tail = text.rpartition("\n\n")
    return (head, tail) if gap else (text, "")


def place_of(mistake: Mistake) -> tuple[int, str] | None:
    """The index of the item that a mistake is in, and its field."""
    table, number, name, *_ = [*mistake.key.split("."), "", ""]
    name = name or "options"
    placed = table == "items" and number.isdigit() and name in Item.model_fields
    return (int(number) - 1, name) if placed else None
