"""The Visit page."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from app.lab.frame.context import LabContext
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.outline import PLACES, Row, Target, drop, outline_rows, preview_step
from app.lab.study_tab.drafts.questions import Position, QuestionEdits, is_bare_question
from app.lab.study_tab.drafts.texts import language_names
from app.lab.study_tab.drafts.toml_text import Values
from app.lab.study_tab.forms.editors import ComboBox
from app.lab.study_tab.visit.outline_list import OutlineList
from app.lab.study_tab.visit.scale_dialog import ScaleDialog
from app.lab.study_tab.visit.step_forms import StepForms
from app.lab.widgets.parts import STRETCH, add_entry, button, column, named, row
from study.design.design import QUESTIONNAIRE_FILE
from study.design.questionnaire import When
from study.design.questions import QUESTION_KINDS


class VisitPage(QWidget):
    """The outline of a visit, with the tools that change it and a form for the chosen rows."""

    def __init__(self, context: LabContext, draft: DesignDraft) -> None:
        super().__init__()
        self._context, self._draft, self.edits = context, draft, QuestionEdits(draft)
        self.outline = OutlineList()
        self._kinds = QMenu("A &question", self)
        for name, kind in QUESTION_KINDS.items():
            add_entry(self._kinds, kind.title, partial(self.add_question, name))
        offers: dict[str, Callable[[], object]] = {
            "Add a question": lambda: self._kinds.popup(QCursor.pos()),
            "Add a scale…": self.add_scale,
            "Add a page of text": self.add_text_page,
        }
        self.forms = StepForms(draft, self.edits, offers, self.add_to_page)
        self.add, self.arrange = button("Add"), button("Arrange")
        self.add.setMenu(self._add_menu())
        self.arrange.setMenu(self._arrange_menu())
        self.up = named(button("↑", partial(self.shift, -1)), "Move up")
        self.down = named(button("↓", partial(self.shift, 1)), "Move down")
        self.remove = button("Remove", self._remove)
        self.condition = named(ComboBox(), "Condition to preview")
        self.language = named(ComboBox(), "Language to preview")
        self.preview = button("Preview from here", self._preview)
        tools = row(self.add, self.arrange, self.up, self.down, STRETCH, self.remove, spacing=6)
        previews = row(self.preview, self.condition, self.language, STRETCH, spacing=6)
        layout = row(spacing=12)
        layout.addLayout(column(tools, self.outline, previews), 4)
        layout.addWidget(self.forms, 5)
        layout.setContentsMargins(0, 12, 12, 10)
        self.setLayout(layout)
        self.outline.itemSelectionChanged.connect(self._show_chosen)
        self.outline.dropped.connect(self.drop_above)
        self.outline.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.outline.customContextMenuRequested.connect(self._offer_menu)
        for keys, control in (("Del", self.remove), ("Alt+Up", self.up), ("Alt+Down", self.down)):
            shortcut = QShortcut(QKeySequence(keys), self.outline, control.click)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            control.setToolTip(f"{control.accessibleName() or control.text()} ({keys})")

    def refresh(self) -> None:
        chosen = [row.target for row in self.outline.chosen]
        self.choose(chosen)
        conditions = self._draft.design.settings.condition_names
        _offer(self.condition, {None: "Any condition", **{n: n for n in conditions if n}})
        _offer(self.language, language_names(self._draft))
        self.condition.setVisible(len(conditions) > 1)
        self.language.setVisible(self.language.count() > 1)

    def choose(self, targets: Sequence[Target]) -> None:
        bare = {id_ for id_, page in self.edits.pages.items() if is_bare_question(page)}
        # A question that is alone on its page has no row but the page's.
        shown = {
            Position(t.page) if isinstance(t, Position) and t.page in bare else t for t in targets
        }
        self.outline.fill(outline_rows(self._draft), shown)
        self._show_chosen()

    def add_question(self, kind: str) -> None:
        self.choose([self.edits.add_question(kind, *self._place())])
        self.forms.item_form.rows["text"].editor.setFocus()

    def add_to_page(self) -> None:
        self.choose([self.edits.add_question_to(self._positions[-1].page)])
        self.forms.item_form.rows["text"].editor.setFocus()

    def add_text_page(self) -> None:
        self.write_page(self.edits.add_text_page(*self._place()))

    def write_page(self, position: Position) -> None:
        self.choose([position])
        self.forms.page_form.rows["title"].editor.setFocus()

    def add_scale(self) -> None:
        def add(items: list[Values], title: str) -> None:
            self.choose([self.edits.add_scale(items, title, *self._place())])

        ScaleDialog(self._context, add).run()

    def shift(self, by: int) -> None:
        self.choose(self.edits.shift(self._positions, by))

    def drop_above(self, index: int) -> None:
        self.choose(drop(self.edits, self.outline.rows, self._positions, index))

    @property
    def _positions(self) -> list[Position]:
        return [row.target for row in self.outline.chosen if isinstance(row.target, Position)]

    def _place(self) -> tuple[When, str | None]:
        """Where something new goes: after the chosen page, or last in the chosen place."""
        last: Row = (self.outline.chosen or self.outline.rows)[-1]
        return last.when, last.target.page if isinstance(last.target, Position) else None

    def _add_menu(self) -> QMenu:
        menu = QMenu("Add", self)
        add_entry(menu, "A &page of text", self.add_text_page)
        add_entry(menu, "A whole &scale, pasted or from a table…", self.add_scale)
        menu.addSeparator()
        menu.addAction("One question:").setEnabled(False)
        menu.addActions(self._kinds.actions())
        return menu

    def _arrange_menu(self) -> QMenu:
        menu, edits = QMenu("Arrange", self), self.edits

        def apply(edit: Callable[..., list[Position]], *arguments: When) -> None:
            self.choose(edit(self._positions, *arguments))

        moves, self._repeats = menu.addMenu("&Move to"), menu.addMenu("&Ask again")
        for when, title in PLACES.items():
            add_entry(moves, title, partial(apply, edits.move, when))
            add_entry(self._repeats, title, partial(apply, edits.ask_again, when))
        self._join = add_entry(menu, "Put on &one page", partial(apply, edits.join))
        self._split = add_entry(menu, "Give &each its own page", partial(apply, edits.split))
        return menu

    def _offer_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.add.isEnabled():
            menu.addMenu(self.add.menu())
        if self._positions:
            menu.addActions(self.arrange.menu().actions())
            add_entry(menu, "&Remove", self._remove)
        menu.popup(self.outline.viewport().mapToGlobal(point))

    def _remove(self) -> None:
        self.edits.remove(self._positions)

    def _show_chosen(self) -> None:
        positions = self._positions
        self.forms.show_rows(self.outline.chosen, self._context.open.snapshot.clips)
        self.add.setEnabled(not self._draft.needs_text_editor(QUESTIONNAIRE_FILE))
        for tool in (self.arrange, self.up, self.down, self.remove):
            tool.setEnabled(bool(positions))
        pages = self.edits.pages
        self._repeats.setEnabled(bool(self.edits.items_at(positions)))
        self._join.setEnabled(len({position.page for position in positions}) > 1)
        self._split.setEnabled(any(len(pages[p.page].get("items", ())) > 1 for p in positions))

    def _preview(self) -> None:
        rows = self.outline.rows
        start = {
            "step": preview_step(rows, (self.outline.chosen or rows)[0]),
            "condition": self.condition.currentData(),
            "language": self.language.currentData(),
        }
        options = [f"--{name}={value}" for name, value in start.items() if value]
        self._context.kiosk_wanted.emit(["--preview", *options])


def _offer(box: QComboBox, titles: dict[str | None, str]) -> None:
    if list(titles.items()) != [(box.itemData(i), box.itemText(i)) for i in range(box.count())]:
        chosen = box.currentData()
        box.clear()
        for value, title in titles.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(box.findData(chosen), 0))
