"""The forms for the chosen questions, and for the pages that they are on."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.outline import PLACES
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import QuestionEdits, fields_of, value_of
from app.lab.study_tab.drafts.toml_text import Values
from app.lab.study_tab.forms.editors import (
    Editor,
    Lines,
    Name,
    OneOf,
    Paragraphs,
    Range,
    Suggested,
    Text,
    editor_for,
)
from app.lab.study_tab.forms.form import Form
from study.design.questionnaire import Page
from study.design.questions import QUESTION_KINDS, Item
from study.design.settings import Pausing
from study.errors import StudyError
from study.plurals import counted

_FIRST = ("text", "kind", "options", "ends", "points", "minimum", "maximum", "required")
_LAST = ("domain", "reversed", "trait", "id")
_ITS_OWN = ("id", "text", "ends")


def _shared(entries: Sequence[Values], name: str, model: type[Item | Page]) -> Any:
    """The value that all of them have, or None if they differ."""
    first, *others = (value_of(entry, name, model) for entry in entries)
    return first if all(other == first for other in others) else None


class ItemForm(Form):
    """The fields of one question, or those that several share, by their kinds' declarations."""

    def __init__(self, draft: DesignDraft, edits: QuestionEdits) -> None:
        super().__init__()
        self._draft, self._edits = draft, edits
        self._ids: Sequence[str] = ()
        own: dict[str, Editor] = {
            "text": Paragraphs(2),
            "kind": OneOf({name: kind.title for name, kind in QUESTION_KINDS.items()}),
            "options": Lines(5, keep_gaps=True),
            "ends": Range(Text(), Text()),
            "domain": Suggested(),
            "id": Name(),
        }
        between = [name for name in Item.model_fields if name not in (*_FIRST, *_LAST)]
        for name in (*_FIRST, *between, *_LAST):
            field = Item.model_fields[name]
            about = "" if name == "kind" else str(field.description)
            self.add(name, str(field.title), about, own.get(name) or editor_for(field))
        self.edited.connect(self._edit)

    def show_items(self, ids: Sequence[str]) -> None:
        self._ids, known = ids, self._edits.items
        items = [known[id_] for id_ in ids]
        shown = set.intersection(*map(fields_of, items)) - set(_ITS_OWN if ids[1:] else ())
        fixes = {} if ids[1:] else self._draft.problems_in(Part.ITEM, ids[0])
        if "right" in fixes and "right" not in shown:
            fixes["right_range"] = fixes.pop("right")
        options = _shared(items, "options", Item) or []
        self.heading.setText(f"All {len(ids)} questions" if ids[1:] else "Question")
        self.rows["right"].editor.offer(filter(None, options))
        if self._typing != "domain":
            scales = (item.get("domain", "") for item in known.values())
            self.rows["domain"].editor.offer(dict.fromkeys(["", *scales]))
        for name in self.rows:
            value = _shared(items, name, Item)
            self.display(name, value, fixes.get(name, ""), shown=name in shown)
        ordered = all(QUESTION_KINDS[value_of(item, "kind")].ordered for item in items)
        self.rows["options"].about.setText(_about_answers(options, ordered=ordered))
        differ = _shared(items, "options", Item) is None
        hint = "They differ. What you write here replaces them all." * differ
        self.rows["options"].editor.control.setProperty("placeholderText", hint)

    def _edit(self, name: str, value: Any) -> None:
        if name != "id":
            self._edits.set_on_items(self._ids, name, value)
            return
        try:
            self._edits.rename_item(self._ids[0], value)
        except StudyError as error:
            self.complain(name, f"{error} It is still called {self._ids[0]}.")


def _about_answers(options: Sequence[str], *, ordered: bool) -> str:
    if not ordered:
        return "One on each line. They are counted, never averaged."
    if gaps := options.count(""):
        return f"{counted(len(options), 'point')}: the empty lines are {gaps} with no label."
    return "One on each line, from least to most."


class PageForm(Form):
    """The fields of one page, or the place and conditions of several."""

    def __init__(self, draft: DesignDraft, edits: QuestionEdits, add_question: QWidget) -> None:
        super().__init__("", add_question)
        self._add_question = add_question
        self._draft, self._edits = draft, edits
        self._ids: Sequence[str] = ()
        own: dict[str, Editor] = {
            "title": Text(),
            "text": Paragraphs(4),
            "when": OneOf({when.value: title for when, title in PLACES.items()}),
        }
        for name in (*own, "conditions"):
            field = Page.model_fields[name]
            about = "" if name in own else "Who sees it. With none ticked, everybody does."
            self.add(name, str(field.title), about, own.get(name) or editor_for(field))
        self.rows["title"].editor.control.setProperty("placeholderText", "Optional")
        self.edited.connect(lambda name, value: edits.set_on_pages(self._ids, name, value))

    def show_pages(self, ids: Sequence[str]) -> None:
        self._ids, known, settings = ids, self._edits.pages, self._draft.design.settings
        pages = [known[id_] for id_ in ids]
        fixes = {} if ids[1:] else self._draft.problems_in(Part.PAGE, ids[0])
        names = [condition.name for condition in settings.named_conditions]
        names += [str(name) for name in Pausing if len(settings.ratings.conditions) > 1]
        self.rows["conditions"].editor.offer(names)
        hint = "Optional, above the questions" if pages[0].get("items") else "What people read"
        self.rows["text"].editor.control.setProperty("placeholderText", hint)
        self.heading.setText(f"All {len(ids)} pages" if ids[1:] else "Page")
        self._add_question.setVisible(not ids[1:])
        shown = {"when": True, "conditions": bool(names)}
        for name in self.rows:
            value = _shared(pages, name, Page)
            self.display(name, value, fixes.get(name, ""), shown=shown.get(name, not ids[1:]))
