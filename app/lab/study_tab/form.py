"""Rows of labelled controls, each with its description and any mistake beside it."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from app.lab.study_tab.editors import Editor, Number, OneOf, Switch
from app.lab.widgets.parts import column, label, row


class Form(QFrame):
    edited = Signal(str, object)

    def __init__(self, heading: str = "", label_width: int = 190) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.editors: dict[str, Editor] = {}
        self.mistakes: dict[str, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(10)
        self._grid.setContentsMargins(18, 14, 18, 16)
        self._grid.setColumnMinimumWidth(0, label_width)
        self._grid.setColumnStretch(1, 1)
        if heading:
            self._grid.addWidget(label(heading, "heading"), 0, 0, 1, 2)

    def add(self, key: str, title: str, description: str, editor: Editor) -> None:
        editor.control.setAccessibleName(title)
        editor.control.setAccessibleDescription(description)
        editor.edited.connect(lambda value: self.edited.emit(key, value))
        self.editors[key], self.mistakes[key] = editor, label(kind="mistake")
        name, about = label(title, wrap=False), label(description, "muted")
        name.setContentsMargins(0, 6, 0, 0)
        if isinstance(editor, Number | OneOf | Switch):
            beside = row(editor, about, spacing=10)
            beside.setStretch(1, 1)
            editor.setFixedWidth(editor.sizeHint().width())
            cell = column(beside, self.mistakes[key], spacing=3)
        else:
            cell = column(editor, self.mistakes[key], about, spacing=3)
        self.mistakes[key].hide()
        if not description:
            about.hide()
        line = self._grid.rowCount()
        self._grid.addWidget(name, line, 0, Qt.AlignmentFlag.AlignTop)
        self._grid.addLayout(cell, line, 1)

    def display(self, key: str, value: Any, fix: str = "") -> None:
        self.editors[key].show_value(value)
        self.mistakes[key].setText(f"⚠ {fix[:1].upper()}{fix[1:]}" if fix else "")
        self.mistakes[key].setVisible(bool(fix))
