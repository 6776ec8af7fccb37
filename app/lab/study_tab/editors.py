"""A control for each kind of setting. Each passes on what was typed, right or wrong."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from app.analysis.visits import in_words
from app.lab.widgets.parts import STRETCH, row

_TICKS_IN_A_ROW = 5
_DECIMAL_COMMA = re.compile(r"-?(\d+,\d{1,2}|0,\d+)")


def whole_text(box: QPlainTextEdit) -> str:
    # toPlainText would turn the no-break spaces of French and other texts into plain ones.
    return re.sub("[\u2028\u2029]", "\n", box.document().toRawText())


class Editor(QWidget):
    edited = Signal(object)
    control: QWidget

    def show_value(self, value: Any) -> None:
        raise NotImplementedError

    def _hold(self, control: QWidget, width: int = 0) -> None:
        self.control = control
        self.setFocusProxy(control)
        control.setAcceptDrops(False)  # A dropped file is for the window, not a path to type in.
        self.setLayout(row(control, STRETCH) if width else row(control))
        if width:
            control.setFixedWidth(width)


class Switch(Editor):
    control: QCheckBox

    def __init__(self) -> None:
        super().__init__()
        self._hold(QCheckBox())
        self.control.setMinimumSize(20, 28)  # With no text, Qt leaves no room for the border.
        self.control.clicked.connect(lambda: self.edited.emit(self.control.isChecked()))

    def show_value(self, value: Any) -> None:
        self.control.setChecked(value is True)


class Text(Editor):
    control: QLineEdit

    def __init__(self, width: int = 0) -> None:
        super().__init__()
        self._hold(QLineEdit(), width)
        self.control.textEdited.connect(lambda text: self.edited.emit(self._read(text)))

    def show_value(self, value: Any) -> None:
        if self._read(self.control.text()) != value:
            self.control.setText(str(value))

    def _read(self, text: str) -> object:
        return text


class Number(Text):
    def __init__(self) -> None:
        super().__init__(width=110)

    def _read(self, text: str) -> object:
        """`2,5` is a number. `1,000` could be either of two, so it stays text, and is refused."""
        text = text.strip()
        for kind in (int, float):
            try:
                return kind(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
            except ValueError:
                continue
        return text


class Paragraphs(Editor):
    control: QPlainTextEdit

    def __init__(self, lines: int) -> None:
        super().__init__()
        self._hold(QPlainTextEdit(tabChangesFocus=True))
        self.control.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 20)
        self.control.textChanged.connect(lambda: self.edited.emit(self._read()))

    def show_value(self, value: Any) -> None:
        if self._read() != value:
            with QSignalBlocker(self):
                self.control.setPlainText(self._written(value))

    def _read(self) -> object:
        return whole_text(self.control)

    def _written(self, value: Any) -> str:
        return str(value)


class Lines(Paragraphs):
    """A list, with an entry on each line."""

    def _read(self) -> object:
        return [line.strip() for line in str(super()._read()).split("\n") if line.strip()]

    def _written(self, value: Any) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list) else str(value)


class Options(Lines):
    """A scale's answers. An empty line between two others is a point with no label."""

    def _read(self) -> object:
        return [line.strip() for line in whole_text(self.control).strip().split("\n")]


class _StillBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the page must not change a setting on the way.


class OneOf(Editor):
    control: QComboBox

    def __init__(self, options: Sequence[str]) -> None:
        super().__init__()
        self._options = list(options)
        self._hold(_StillBox(), 200)
        self.control.addItems([in_words(option) for option in options])
        self.control.activated.connect(lambda i: self.edited.emit(self._options[i]))

    def show_value(self, value: Any) -> None:
        self.control.setCurrentIndex(self._options.index(value) if value in self._options else -1)


class SomeOf(Editor):
    """A tick-box for each option, and for anything else that the file names."""

    def __init__(self, options: Sequence[str] = ()) -> None:
        super().__init__()
        self.control, self.options = self, list(options)
        self.boxes: dict[str, QCheckBox] = {}
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(18)
        self._grid.setContentsMargins(0, 5, 0, 2)
        self._grid.setColumnStretch(_TICKS_IN_A_ROW, 1)

    def show_value(self, value: Any) -> None:
        ticked = [str(name) for name in value] if isinstance(value, list) else []
        names = list(dict.fromkeys([*self.options, *ticked]))
        if names != list(self.boxes):
            for box in self.boxes.values():
                box.hide()
                box.deleteLater()
            self.boxes = {name: QCheckBox(name.replace("&", "&&")) for name in names}
            for i, box in enumerate(self.boxes.values()):
                self._grid.addWidget(box, *divmod(i, _TICKS_IN_A_ROW))
                box.clicked.connect(self._ticked)
        for name, box in self.boxes.items():
            box.setChecked(name in ticked)

    def _ticked(self) -> None:
        self.edited.emit([name for name, box in self.boxes.items() if box.isChecked()])


def editor_for(field: FieldInfo) -> Editor:
    kind = field.annotation
    if kind is bool:
        return Switch()
    if kind in (int, float):
        return Number()
    if get_origin(kind) is Literal:
        return OneOf(get_args(kind))
    if get_origin(kind) is tuple:
        entry = get_args(kind)[0]
        if issubclass(entry, Enum):
            return SomeOf([member.value for member in entry])
        # Lists that are empty by default pick among the clips' tasks or agents.
        return Lines(4) if field.default else SomeOf()
    return Paragraphs(13) if str(field.title).endswith(" text") else Text()
