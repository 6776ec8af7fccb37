"""A control for each type of field. Each passes on what was typed, right or wrong."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from app.analysis.visits import in_words
from app.lab.widgets.parts import STRETCH, label, row

_DECIMAL_COMMA = re.compile(r"-?(\d+,\d{1,2}|0,\d+)")
_MOST_TICK_ROWS = 6


def whole_text(box: QPlainTextEdit) -> str:
    # toPlainText would turn the no-break spaces of French and other texts into plain ones.
    return re.sub("[\u2028\u2029]", "\n", box.document().toRawText())


def lines_of(text: str, *, keep_gaps: bool = False) -> list[str]:
    """With `keep_gaps`, an empty line between two others is an entry too."""
    lines = [line.strip() for line in text.strip().split("\n")]
    return lines if keep_gaps and any(lines) else [line for line in lines if line]


class Editor(QWidget):
    """A control for one value. Shown None, it is blank: the chosen things differ."""

    edited = Signal(object)
    control: QWidget

    def show_value(self, value: Any) -> None:
        raise NotImplementedError

    def offer(self, options: Iterable[str]) -> None:
        """Set what there is to choose from, where that depends on the study."""

    def _hold(self, control: QWidget, width: int = 0) -> None:
        self.control = control
        self.setFocusProxy(control)
        control.setAcceptDrops(False)  # A dropped file is for the window, not a path to type in.
        self.setLayout(row(control, STRETCH) if width else row(control))
        if width:
            control.setFixedWidth(width)


class Switch(Editor):
    """A tick-box."""

    control: QCheckBox

    def __init__(self) -> None:
        super().__init__()
        self._hold(QCheckBox())
        self.control.setMinimumSize(20, 28)  # With no text, Qt leaves no room for the border.
        self.control.clicked.connect(lambda: self.edited.emit(self.control.isChecked()))

    def show_value(self, value: Any) -> None:
        self.control.setChecked(value is True)
        if value is None:
            self.control.setCheckState(Qt.CheckState.PartiallyChecked)
        self.control.setTristate(value is None)


class Text(Editor):
    """A line of text."""

    control: QLineEdit

    def __init__(self, width: int = 0) -> None:
        super().__init__()
        self._hold(QLineEdit(), width)
        self.control.textEdited.connect(lambda: self.edited.emit(self.value()))

    def show_value(self, value: Any) -> None:
        if self.value() != value:
            self.control.setText(self._written(value))
            self.control.setCursorPosition(0)

    def value(self) -> object:
        return self.control.text()

    def _written(self, value: Any) -> str:
        return "" if value is None else str(value)


class Name(Text):
    """A name that other things refer to, which is passed on only once it is typed in full."""

    def __init__(self) -> None:
        super().__init__()
        self.control.textEdited.disconnect()
        self.control.editingFinished.connect(self._finish)

    def show_value(self, value: Any) -> None:
        if not self.control.isModified():
            super().show_value(value)

    def _finish(self) -> None:
        if self.control.isModified():
            self.control.setModified(False)
            self.edited.emit(self.control.text().strip())


class Number(Text):
    """A number, with a decimal point or comma."""

    def __init__(self) -> None:
        super().__init__(width=80)

    def value(self) -> object:
        """`2,5` is a number. `1,000` could be either of two, so it stays text, and is refused."""
        text = self.control.text().strip()
        for kind in (int, float):
            try:
                return kind(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
            except ValueError:
                continue
        return text

    def _written(self, value: Any) -> str:
        # A double click on 5.0 would choose the 0 alone, and typing 20 would make it 5.20.
        return super()._written(value).removesuffix(".0")


class Range(Editor):
    """Two values side by side: a low one and a high one."""

    def __init__(self, low: Text, high: Text) -> None:
        super().__init__()
        self.sides, self.control = (low, high), low.control
        self.setFocusProxy(low)
        self.setLayout(row(low, label("to", "muted", wrap=False), high))
        high.control.setAccessibleName("High end")
        for side in self.sides:
            side.edited.connect(lambda: self.edited.emit([low.value(), high.value()]))

    def show_value(self, value: Any) -> None:
        for side, shown in zip(self.sides, [*(value or ()), None, None], strict=False):
            side.show_value(shown)


class Paragraphs(Editor):
    """Several lines of text."""

    control: QPlainTextEdit

    def __init__(self, lines: int) -> None:
        super().__init__()
        self._hold(QPlainTextEdit(tabChangesFocus=True))
        self.control.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 20)
        self.control.textChanged.connect(lambda: self.edited.emit(self.value()))

    def show_value(self, value: Any) -> None:
        if self.value() != value:
            with QSignalBlocker(self):
                lines = value if isinstance(value, list) else [] if value is None else [value]
                self.control.setPlainText("\n".join(map(str, lines)))

    def value(self) -> object:
        return whole_text(self.control)


class Lines(Paragraphs):
    """A list, with an entry on each line."""

    def __init__(self, lines: int, *, keep_gaps: bool = False) -> None:
        self._keep_gaps = keep_gaps
        super().__init__(lines)

    def value(self) -> list[str]:
        return lines_of(whole_text(self.control), keep_gaps=self._keep_gaps)


class ComboBox(QComboBox):
    """A drop-down list that leaves the wheel to the page, so that scrolling changes nothing."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class OneOf(Editor):
    """One of several values, each under its title."""

    control: QComboBox

    def __init__(self, titles: Mapping[str, str], width: int = 0) -> None:
        super().__init__()
        self._options = list(titles)
        self._hold(ComboBox(), width)
        self.control.addItems(list(titles.values()))
        self.control.activated.connect(lambda i: self.edited.emit(self._options[i]))

    def show_value(self, value: Any) -> None:
        self.control.setCurrentIndex(self._options.index(value) if value in self._options else -1)


class Suggested(Editor):
    """A name to type, or to pick from those in use."""

    control: QComboBox

    def __init__(self) -> None:
        super().__init__()
        self._hold(ComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert))
        self.control.setCompleter(None)  # type: ignore[arg-type]
        self.control.currentTextChanged.connect(lambda text: self.edited.emit(text.strip()))

    def complete_names(self) -> None:
        """Finish a name as it is typed, where few others than those offered make sense."""
        completer = QCompleter(self.control.model(), self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
        self.control.setCompleter(completer)

    def offer(self, options: Iterable[str]) -> None:
        with QSignalBlocker(self):
            text = self.control.currentText()
            self.control.clear()
            self.control.addItems(list(options))
            self.control.setCurrentText(text)

    def show_value(self, value: Any) -> None:
        with QSignalBlocker(self):
            self.control.setCurrentText("" if value is None else str(value))


class SomeOf(Editor):
    """A list with a tick-box for each option, and for anything else that the file names."""

    control: QListWidget

    def __init__(self, options: Sequence[str] = ()) -> None:
        super().__init__()
        self.options, self._names = list(options), list[str]()
        self._hold(QListWidget())
        self.control.setProperty("kind", "ticks")
        self.control.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.control.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.control.itemChanged.connect(self._emit)
        self.control.itemPressed.connect(self._note_press)
        self.control.itemClicked.connect(self._tick_by_its_words)
        self._state_at_press = Qt.CheckState.Unchecked

    def offer(self, options: Iterable[str]) -> None:
        self.options = list(options)

    def box(self, name: str) -> QListWidgetItem:
        return self.control.item(self._names.index(name))

    def show_value(self, value: Any) -> None:
        ticked = dict.fromkeys(map(str, value if isinstance(value, list) else ()))
        names = list(dict.fromkeys([*self.options, *ticked]))
        height = self.fontMetrics().height() + 8
        with QSignalBlocker(self.control):
            if names != self._names:
                self._names = names
                self.control.clear()
                self.control.addItems(names)
            for index, name in enumerate(names):
                state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
                self.control.item(index).setCheckState(state)
                self.control.item(index).setSizeHint(QSize(0, height))
        self.control.setFixedHeight(min(max(len(names), 1), _MOST_TICK_ROWS) * height + 12)

    def _note_press(self, box: QListWidgetItem) -> None:
        self._state_at_press = box.checkState()

    def _tick_by_its_words(self, box: QListWidgetItem) -> None:
        if box.checkState() == self._state_at_press:
            was = box.checkState() == Qt.CheckState.Checked
            box.setCheckState(Qt.CheckState.Unchecked if was else Qt.CheckState.Checked)

    def _emit(self) -> None:
        states = (self.control.item(i).checkState() for i in range(len(self._names)))
        pairs = zip(self._names, states, strict=True)
        self.edited.emit([name for name, state in pairs if state == Qt.CheckState.Checked])


def editor_for(field: FieldInfo) -> Editor:
    """The control that a field's type and default call for."""
    kind = field.annotation
    if kind is bool:
        return Switch()
    if kind in (int, float):
        return Number()
    if get_origin(kind) is Literal:
        return OneOf({option: in_words(option) for option in get_args(kind)}, 170)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return OneOf({member.value: in_words(member.value) for member in kind}, 170)
    if get_origin(kind) is tuple:
        entry = get_args(kind)[0]
        if entry is int:
            return Range(Number(), Number())
        if isinstance(entry, type) and issubclass(entry, Enum):
            return SomeOf([member.value for member in entry])
        # A list that is empty by default picks among names that the study has.
        return Lines(3) if field.default else SomeOf()
    return Text()
