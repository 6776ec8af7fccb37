"""The Conditions page: the factors, their conditions, and what each changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidgetItem, QMenu, QWidget

from app.lab.frame.context import LabContext
from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.conditions import Changed, ConditionEdits
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.fields import FIELDS, STEPS_OF, description_of, full_title
from app.lab.study_tab.drafts.outline import PLACES, page_title
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import Position, QuestionEdits, when_of
from app.lab.study_tab.forms.apply_dialog import ApplyDialog
from app.lab.study_tab.forms.editors import Lines, Name, Paragraphs, Switch, Text
from app.lab.study_tab.forms.form import Form
from app.lab.study_tab.forms.settings_form import (
    SettingsForm,
    offer_names,
    setting_editor,
    shown_setting,
)
from app.lab.study_tab.guides import guide
from app.lab.widgets.parts import (
    STRETCH,
    add_entry,
    ask,
    button,
    column,
    label,
    name_list,
    named,
    scrolled,
)
from study.design.design import SAME_IN_EVERY_CONDITION, SETTINGS_FILE
from study.design.questionnaire import When
from study.design.settings import CONDITION_SETTINGS
from study.errors import StudyError
from study.plurals import counted

_ABOUT = (
    "A factor is something that you vary between people, such as what they are told.\n"
    "Each person gets one of its conditions, in balance. Several factors cross."
)
_WIDTH = 900


class ConditionsPage(QWidget):
    """A card for each factor and each of its conditions. `page_wanted` asks for a page's form."""

    page_wanted = Signal(object)

    def __init__(self, context: LabContext, draft: DesignDraft) -> None:
        super().__init__()
        self._context, self._draft = context, draft
        self.edits, self._questions = ConditionEdits(draft), QuestionEdits(draft)
        self.forms: dict[str, Form] = {}
        self._cards: list[QFrame] = []
        self._shape: object = None
        self._groups, self._stack = label(kind="muted"), column(spacing=10)
        self.add = button("Add a factor…", self.add_factor)
        self.pausing = SettingsForm(draft, "Paused or unpaused", ["ratings.conditions"])
        head = guide("Conditions", _ABOUT, self.add, self._groups)
        self._groups.setWordWrap(False)
        layout = column(head, self._stack, self.pausing, STRETCH, spacing=10)
        layout.setContentsMargins(0, 12, 16, 12)
        self.setLayout(column(scrolled(layout, _WIDTH)))

    def refresh(self) -> None:
        draft, edits, clips = self._draft, self.edits, self._context.open.snapshot.clips
        shape = [
            (
                factor,
                name,
                *edits.changes(name, "settings"),
                *edits.changes(name, "wording"),
                [(page["id"], self._link(page)) for page in edits.pages_of(name)],
            )
            for factor, values in edits.factors.items()
            for name in (condition["name"] for condition in values["conditions"])
        ]
        if shape != self._shape:
            self._shape = shape
            self._lay_out()
        for name, form in self.forms.items():
            fixes = draft.problems_in(Part.CONDITION, name)
            for what in ("settings", "wording"):
                for key, value in edits.changes(name, what).items():
                    offer_names(form.rows[f"{what}:{key}"].editor, key, draft, clips)
                    form.display(f"{what}:{key}", value, fixes.pop(key, ""))
            form.display("name", name, " ".join(fixes.values()))
        groups = len(draft.design.settings.condition_names)
        self._groups.setText(f"People are shared among {groups} groups." if groups > 1 else "")
        self.add.setEnabled(not draft.needs_text_editor(SETTINGS_FILE))
        self.pausing.refresh(clips)

    def add_factor(self) -> None:
        form, name, names, pages = Form("Factor"), Text(), Lines(4), Switch()
        form.add("name", "Name", "What differs, such as “told”. Only you see these names.", name)
        form.add("names", "Conditions", "One on each line, such as “alone” and “steered”.", names)
        form.add(
            "pages", "A page for each", "Each reads a text of its own before the trials.", pages
        )
        pages.show_value(True)
        added: list[Position] = []

        def add() -> None:
            with self._draft.change():
                self.edits.add_factor(name.control.text().strip(), names.value())
                for condition in names.value() if pages.control.isChecked() else ():
                    added.append(self._questions.add_text_page(When.BEFORE, None, [condition]))

        if ApplyDialog(self, "Add a factor", "Add", add, form).run() and added:
            self.page_wanted.emit(added[0])

    def add_condition(self, factor: str) -> None:
        form, name = Form(f"Another condition of {factor}"), Text()
        form.add("name", "Name", "Its name in results and exports.", name)

        def add() -> None:
            self.edits.add_condition(factor, name.control.text().strip())

        ApplyDialog(self, "Add a condition", "Add", add, form).run()

    def change_text(self, condition: str) -> None:
        draft, tasks = self._draft, {clip.task for clip in self._context.open.snapshot.clips}
        search, found = named(QLineEdit(placeholderText="Search"), "Search"), name_list("Texts")
        fixed = (
            *SAME_IN_EVERY_CONDITION,
            "conditions.",
            *self.edits.changes(condition, "wording"),
        )
        for text in texts.text_rows(draft, tasks):
            if text.needed and not text.key.startswith(fixed):
                words = " ".join(texts.text_of(draft, text.key).split())
                item = QListWidgetItem(f"{text.where}:  {words}", found)
                item.setData(Qt.ItemDataRole.UserRole, text.key)

        def narrow(words: str) -> None:
            items = [found.item(index) for index in range(found.count())]
            for item in items:
                item.setHidden(words.casefold() not in item.text().casefold())
            found.setCurrentRow(next((i for i, x in enumerate(items) if not x.isHidden()), -1))

        def change() -> None:
            if not found.selectedItems():
                raise StudyError("Choose the text that is to differ.")
            key = found.selectedItems()[0].data(Qt.ItemDataRole.UserRole)
            self.edits.change(condition, "wording", key, texts.text_of(draft, key))

        search.textChanged.connect(narrow)
        dialog = ApplyDialog(self, f"Reword a text in {condition}", "Reword", change, search, found)
        found.itemDoubleClicked.connect(dialog.accept)
        dialog.resize(760, 480)
        dialog.run()

    def remove(self, names: list[str]) -> None:
        pages = self.edits.pages_only_of(names)
        question = f"Remove {', '.join(names)}, and {counted(len(pages), 'page')} for nobody else?"
        if not pages or ask(self, "Remove", question, "Remove"):
            self.edits.remove(names)

    def _lay_out(self) -> None:
        for card in self._cards:
            card.hide()
            card.deleteLater()
        self._cards, self.forms = [], {}
        for name, factor in self.edits.factors.items():
            names = [condition["name"] for condition in factor["conditions"]]
            form = Form(
                f"Factor: {name}",
                button("Add a condition…", partial(self.add_condition, name), "quiet"),
                button("Remove", partial(self.remove, names), "quiet"),
            )
            self._add_name(form, name, self.edits.rename_factor)
            for condition in names:
                self.forms[condition] = self._condition_form(condition)
                form.add_below(self.forms[condition])
            self._cards.append(form)
            self._stack.addWidget(form)

    def _condition_form(self, name: str) -> Form:
        change = button("Change", kind="quiet")
        change.setMenu(menu := QMenu(change))
        menu.aboutToShow.connect(partial(self._list_changes, name, menu))
        form = Form(name, change, button("Remove", partial(self.remove, [name]), "quiet"))
        self._add_name(form, name, self.edits.rename_condition)

        def undo(what: Changed, key: str) -> QWidget:
            return button("As for all", partial(self.edits.change, name, what, key, None), "quiet")

        for key in self.edits.changes(name, "settings"):
            known = key in FIELDS
            editor = setting_editor(key) if known else Text()
            title, about = (full_title(key), description_of(key)) if known else (key, "")
            form.add(f"settings:{key}", title, about, editor, undo("settings", key))
        for key in self.edits.changes(name, "wording"):
            about = f"Otherwise: {texts.text_of(self._draft, key)[:200]}"
            title = texts.where_shown(key)
            form.add(f"wording:{key}", title, about, Paragraphs(2), undo("wording", key))
        for page in self.edits.pages_of(name):
            go = button("Edit", partial(self.page_wanted.emit, Position(page["id"])), "quiet")
            form.add_note("Sees", self._link(page), go)
        form.edited.connect(partial(self._edit, name))
        return form

    def _list_changes(self, name: str, menu: QMenu) -> None:
        def add_page() -> None:
            self.page_wanted.emit(self._questions.add_text_page(When.BEFORE, None, [name]))

        def change(key: str) -> None:
            value = shown_setting(self._draft, key, self._context.open.snapshot.clips)
            self.edits.change(name, "settings", key, value)

        menu.clear()
        add_entry(menu, "Add a &page of its own", add_page)
        add_entry(menu, "&Reword a text…", partial(self.change_text, name))
        menu.addSeparator()
        sections: dict[str, QMenu] = {}
        for key in CONDITION_SETTINGS:
            if key not in (*STEPS_OF.values(), *self.edits.changes(name, "settings")):
                section, title = full_title(key).split(" › ")
                sections[section] = sections.get(section) or menu.addMenu(section)
                add_entry(sections[section], title, partial(change, key))

    def _add_name(self, form: Form, name: str, rename: Callable[[str, str], None]) -> None:
        def edit(key: str, new: str) -> None:
            try:
                if key == "name":
                    rename(name, new)
            except StudyError as error:
                form.complain("name", f"{error} It is still called {name}.")

        about = "Visits already made keep the old name, and count as another group."
        form.add("name", "Name", about * bool(self._context.open.snapshot.visits), Name())
        form.display("name", name)
        form.edited.connect(edit)

    def _edit(self, condition: str, field: str, value: Any) -> None:
        what, _, key = field.partition(":")
        if what in ("settings", "wording"):
            self.edits.change(
                condition, "settings" if what == "settings" else "wording", key, value
            )

    def _link(self, page: dict[str, Any]) -> str:
        return f"{PLACES[when_of(page)]}: {page_title(page, self._questions.items)}"
