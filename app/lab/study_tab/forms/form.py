"""Rows of labelled controls, each with its description and any mistake beside it."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from app.lab.study_tab.forms.editors import Editor, Number, OneOf, Switch
from app.lab.widgets.parts import STRETCH, ElidedLabel, column, frame, label, row

_LABEL_WIDTH = 128


@dataclass(frozen=True)
class FormRow:
    """The widgets of one field. `cell` holds all but its `title`.

    A `narrow` control has its description beside it.
    """

    title: QLabel
    cell: QWidget
    editor: Editor
    about: QLabel
    mistake: QLabel
    narrow: bool


class Form(QFrame):
    """A card of fields, by key. `edited` gives the key and what was typed."""

    edited = Signal(str, object)

    def __init__(self, heading: str = "", *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.rows: dict[str, FormRow] = {}
        self.heading = ElidedLabel("heading")
        self.heading.setText(heading)
        self._typing: str | None = None
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(9)
        self._grid.setContentsMargins(18, 12, 18, 14)
        self._grid.setColumnStretch(1, 1)
        self._grid.addLayout(row(self.heading, STRETCH, *tools), 0, 0, 1, 2)

    def add(self, key: str, title: str, description: str, editor: Editor, *tools: QWidget) -> None:
        editor.control.setAccessibleName(title)
        editor.control.setAccessibleDescription(description)
        editor.edited.connect(lambda value: self._pass_on(key, value))
        name, about, mistake = label(title), label(description, "muted"), label(kind="mistake")
        name.setContentsMargins(0, 5, 0, 0)
        name.setFixedWidth(_LABEL_WIDTH)
        short_list = isinstance(editor, OneOf) and editor.control.minimumWidth() > 0
        if narrow := short_list or isinstance(editor, Number | Switch):
            beside = row(editor, about, *tools, spacing=10)
            beside.setStretch(1, 1)
            editor.setFixedWidth(editor.sizeHint().width())
            cell = frame(column(beside, mistake, spacing=3))
        else:
            cell = frame(column(row(editor, *tools), mistake, about, spacing=3))
            if not description:
                about.hide()
        mistake.hide()
        line = self._grid.rowCount()
        self._grid.addWidget(name, line, 0, Qt.AlignmentFlag.AlignTop)
        self._grid.addWidget(cell, line, 1, Qt.AlignmentFlag.AlignTop)
        self.rows[key] = FormRow(name, cell, editor, about, mistake, narrow)

    def add_note(self, title: str, text: str, *tools: QWidget) -> None:
        """A row with nothing to edit."""
        name, note, line = label(title), ElidedLabel(), self._grid.rowCount()
        note.setText(text)
        self._grid.addWidget(name, line, 0)
        self._grid.addLayout(cell := row(note, *tools), line, 1)
        cell.setStretch(0, 1)

    def add_below(self, widget: QWidget) -> None:
        self._grid.addWidget(widget, self._grid.rowCount(), 0, 1, 2)

    def display(self, key: str, value: Any, fix: str = "", *, shown: bool = True) -> None:
        """What is being typed is left as it is. A field with a mistake is always shown."""
        field = self.rows[key]
        if key != self._typing and (shown or fix):
            field.editor.show_value(value)
        for widget in (field.title, field.cell):
            widget.setVisible(shown or bool(fix))
        self.complain(key, fix)

    def complain(self, key: str, fix: str) -> None:
        """A mistake takes the place of a description below the control, so that nothing jumps."""
        field = self.rows[key]
        field.mistake.setText(f"⚠ {fix}" if fix else "")
        field.mistake.setVisible(bool(fix))
        if not field.narrow:
            field.about.setVisible(bool(field.about.text()) and not fix)

    def _pass_on(self, key: str, value: Any) -> None:
        self._typing = key
        try:
            self.edited.emit(key, value)
        finally:
            self._typing = None
