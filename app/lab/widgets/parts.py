"""The theme's building blocks. Text given to them is always shown as text, never as markup."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QMenu,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Part = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
_BAR_STEPS = 1000


def label(text: str = "", kind: str = "", *, wrap: bool = True) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("kind", kind)
    if wrap:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def named(widget: Widget, name: str) -> Widget:
    """Name a control that has no label of its own, for screen readers."""
    widget.setAccessibleName(name)
    return widget


def name_list(name: str) -> QListWidget:
    widget = named(QListWidget(), name)
    widget.setUniformItemSizes(True)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def button(text: str, action: Callable[[], object] | None = None, kind: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setProperty("kind", kind)
    widget.setProperty("menu", action is None)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def add_entry(menu: QMenu, text: str, action: Callable[[], object], shortcut: str = "") -> QAction:
    entry = menu.addAction(text)
    entry.setShortcut(shortcut)
    entry.triggered.connect(lambda: action())
    return entry


def row(*parts: Part, spacing: int = 8, margin: int | tuple[int, int] = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int | tuple[int, int] = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def frame(layout: QLayout, kind: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("kind", kind)
    widget.setLayout(layout)
    return widget


def card(*parts: Part) -> QFrame:
    return frame(column(*parts, margin=(18, 14)), "card")


def scrolled(layout: QLayout, widest: int = 0) -> QScrollArea:
    area, content = QScrollArea(widgetResizable=True), frame(layout)
    if widest:
        content.setMaximumWidth(widest)
    area.setWidget(content)
    return area


def ask(parent: QWidget, title: str, text: str, *choices: str) -> str | None:
    """The choice made, or None for Cancel, which Enter and Esc both mean."""
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    buttons = {box.addButton(c, QMessageBox.ButtonRole.AcceptRole): c for c in choices}
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return next((c for pressed, c in buttons.items() if pressed is box.clickedButton()), None)


class ElidedLabel(QLabel):
    """A one-line label, which ends in an ellipsis where it has too little room."""

    def __init__(
        self, kind: str = "", elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self._elide = elide

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._elide, self.width() + 1)
        self.setToolTip("" if text == self.text() else tooltip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class ProgressBar(QProgressBar):
    """A slim progress bar."""

    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setFixedWidth(110)
        self.set_fraction(None)

    def set_fraction(self, fraction: float | None) -> None:
        """None is work of unknown length."""
        self.setMaximum(0 if fraction is None else _BAR_STEPS)
        self.setValue(round((fraction or 0) * _BAR_STEPS))


def _filled(box: Box, parts: tuple[Part, ...], spacing: int, margin: int | tuple[int, int]) -> Box:
    across, down = (margin, margin) if isinstance(margin, int) else margin
    box.setContentsMargins(across, down, across, down)
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
