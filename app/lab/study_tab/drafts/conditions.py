"""Edits to the factors and conditions of a draft."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal

from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.questions import Position, QuestionEdits
from app.lab.study_tab.drafts.toml_text import Values
from study.design.conditions import PAUSING, SEPARATOR
from study.design.design import SETTINGS_FILE
from study.design.settings import MOST_CONDITIONS, Pausing
from study.design.tomlfiles import flatten
from study.errors import StudyError

Changed = Literal["settings", "wording"]


class ConditionEdits:
    """What the Conditions page can do to a draft. A name that cannot be is a `StudyError`."""

    def __init__(self, draft: DesignDraft) -> None:
        self._draft = draft
        self._questions = QuestionEdits(draft)

    @property
    def factors(self) -> dict[str, Values]:
        return {factor["name"]: factor for factor in self._draft.entries("factors")}

    @property
    def conditions(self) -> dict[str, Values]:
        return {condition["name"]: condition for condition in texts.conditions_in(self._draft)}

    def pages_of(self, condition: str) -> list[Values]:
        pages = self._questions.pages.values()
        return [page for page in pages if condition in page.get("conditions", ())]

    def pages_only_of(self, names: Sequence[str]) -> list[str]:
        """The pages that would have nobody left to see them without these conditions."""
        return [
            page["id"]
            for factor in self.factors.values()
            for page in self._questions.pages.values()
            if (seen := set(_names(factor)) & set(page.get("conditions", ())))
            and seen <= set(names)
        ]

    def changes(self, condition: str, what: Changed) -> Values:
        return flatten(self.conditions[condition].get(what, {}))

    def add_factor(self, name: str, conditions: Sequence[str]) -> None:
        _require_free(name, [PAUSING, *self.factors], "factor")
        if len(conditions) < 2:
            raise StudyError("Write two conditions or more, one on each line.")
        for index, condition in enumerate(conditions):
            _require_free(condition, [*Pausing, *self.conditions, *conditions[:index]], "condition")
        self._store([*self.factors.values(), _factor(name, conditions)])

    def add_condition(self, factor: str, name: str) -> None:
        _require_free(name, [*Pausing, *self.conditions], "condition")
        factors = self.factors
        added = [*factors[factor]["conditions"], {"name": name}]
        self._store(list((factors | {factor: factors[factor] | {"conditions": added}}).values()))

    def rename_factor(self, old: str, new: str) -> None:
        _require_free(new, [PAUSING, *(self.factors.keys() - {old})], "factor")
        with self._draft.change():
            self.factors[old]["name"] = new
            self._draft.file(SETTINGS_FILE).note_renaming(old, new)

    def rename_condition(self, old: str, new: str) -> None:
        _require_free(new, [*Pausing, *(self.conditions.keys() - {old})], "condition")
        with self._draft.change():
            for key in self.changes(old, "wording"):
                keys = f"conditions.{old}.{key}", f"conditions.{new}.{key}"
                texts.move_translations(self._draft, *keys)
            for page in self.pages_of(old):
                page["conditions"] = [new if name == old else name for name in page["conditions"]]
            self.conditions[old]["name"] = new
            self._draft.file(SETTINGS_FILE).note_renaming(old, new)

    def remove(self, names: Sequence[str]) -> None:
        """Remove conditions, with the pages that only they see, and any factor left with none."""
        with self._draft.change():
            self._questions.remove([Position(page) for page in self.pages_only_of(names)])
            for name in names:
                for key in self.changes(name, "wording"):
                    texts.move_translations(self._draft, f"conditions.{name}.{key}", None)
                for page in self.pages_of(name):
                    page["conditions"] = [other for other in page["conditions"] if other != name]
            for factor in self.factors.values():
                factor["conditions"] = [c for c in factor["conditions"] if c["name"] not in names]
            self._store([factor for factor in self.factors.values() if factor["conditions"]])

    def change(self, condition: str, what: Changed, key: str, value: Any) -> None:
        """Make a setting or a text differ in a condition, or with None, be as for everybody."""
        with self._draft.change(None if value is None else (condition, key)):
            table, changes = self.conditions[condition], self.changes(condition, what)
            table[what] = {k: v for k, v in (changes | {key: value}).items() if v is not None}
            if not table[what]:
                del table[what]
            if value is None and what == "wording":
                texts.move_translations(self._draft, f"conditions.{condition}.{key}", None)

    def _store(self, factors: list[Values]) -> None:
        pausing = len(self._draft.design.settings.ratings.conditions)
        if pausing * prod(len(factor["conditions"]) for factor in factors) > MOST_CONDITIONS:
            raise StudyError(f"The factors would cross to more than {MOST_CONDITIONS} groups.")
        with self._draft.change():
            self._draft.file(SETTINGS_FILE).set("factors", factors or None)


def _names(factor: Values) -> list[str]:
    return [condition["name"] for condition in factor["conditions"]]


def _factor(name: str, conditions: Sequence[str]) -> Values:
    return {"name": name, "conditions": [{"name": condition} for condition in conditions]}


def _require_free(name: str, taken: Sequence[str], what: str) -> None:
    if not name:
        raise StudyError(f"The {what} needs a name.")
    if name in taken:
        raise StudyError(f"The name “{name}” is taken. Give each {what} its own.")
    if SEPARATOR in f" {name} ":
        raise StudyError("A name cannot hold a slash between spaces, which joins crossed names.")
