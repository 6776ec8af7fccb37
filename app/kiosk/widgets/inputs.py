"""The two things that are not pressed: a slider, and a box to type in."""

from PySide6.QtCore import QEvent, QMimeData, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QEventPoint,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QTextCursor,
    QTouchEvent,
)
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from app.kiosk.presses import age_s, device_of
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone
from app.kiosk.widgets.icons import round_pen
from app.kiosk.widgets.text import fitted
from app.kiosk.widgets.theme import Look
from study.design.questions import MOST_CHARACTERS
from study.protocol import Device

Key = Qt.Key
_FOR_THE_WINDOW = (Key.Key_Tab, Key.Key_Backtab, Key.Key_Return, Key.Key_Enter, Key.Key_Escape)


class Slider(KioskButton):
    """A line to touch or drag along.

    `moved` gives the value, the device and the press's age, as the finger lands and as it lifts.
    """

    moved = Signal(int, object, float)

    def __init__(self, parent: QWidget, look: Look, name: str, values: range) -> None:
        super().__init__(parent, look, "", None, Tone.QUIET)
        self.setAccessibleName(name)
        self._values = values
        self._value: int | None = None
        self._dragged: int | None = None
        self._held = False

    def show_value(self, value: int | None) -> None:
        self._value = value
        self.setAccessibleDescription("" if value is None else self.look.words.number(value))
        self.update()

    def _span(self) -> tuple[float, float]:
        """Where the lowest value lies, and the highest."""
        ends = self.look.px(44), self.width() - self.look.px(44)
        return ends[::-1] if self.look.words.right_to_left else ends

    def _at_share(self, share: float) -> int:
        return self._values[round(min(max(share, 0), 1) * (len(self._values) - 1))]

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QTouchEvent) and event.points():
            point = event.points()[-1]
        elif isinstance(event, QMouseEvent):
            point = event.point(0)
        else:
            return super().event(event)
        event.accept()
        low, high = self._span()
        value = self._at_share((point.position().x() - low) / (high - low))
        landed = point.state() == QEventPoint.State.Pressed
        lifted = point.state() == QEventPoint.State.Released
        # A finger that was already down when the page turned has not answered.
        if landed or self._held:
            self._held, self._dragged = not lifted, None if landed or lifted else value
            if landed or lifted:
                self.moved.emit(value, device_of(event), age_s(event))
            self.update()
        return True

    def take_key(self, key: int, text: str, *, arrows: bool) -> bool:
        """Arrows move it by one and the page keys by a tenth. A digit goes to that many tenths."""
        tenth, ahead = max(1, len(self._values) // 10), -1 if self.look.words.right_to_left else 1
        moves: dict[int, int] = {Key.Key_PageUp: tenth, Key.Key_PageDown: -tenth}
        if arrows:
            moves |= {Key.Key_Right: ahead, Key.Key_Left: -ahead}
        shares: dict[int, float] = {Key.Key_Home: 0, Key.Key_End: 1}
        if text.isdecimal() or key in shares:
            value = self._at_share(shares[key] if key in shares else int(text) / 10)
        elif key in moves:
            value = self._at_share(0.5) if self._value is None else self._value + moves[key]
        else:
            return False
        self.moved.emit(min(max(value, self._values[0]), self._values[-1]), Device.KEYBOARD, 0.0)
        return True

    def draw_content(self, painter: QPainter, ink: QColor) -> None:
        (low, high), middle, px = self._span(), self.height() / 2, self.look.px
        painter.setPen(round_pen(theme.EDGE, px(6)))
        painter.drawLine(QPointF(low, middle), QPointF(high, middle))
        for end in (low, high):
            painter.drawLine(QPointF(end, middle - px(14)), QPointF(end, middle + px(14)))
        if (value := self._value if self._dragged is None else self._dragged) is not None:
            x = low + (high - low) * (value - self._values[0]) / (len(self._values) - 1)
            radius = min(px(34), middle - px(6))
            handle = QRectF(x - radius, middle - radius, 2 * radius, 2 * radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.AMBER)
            painter.drawEllipse(handle)
            number = fitted(
                self.look.words.number(value), handle.toRect().size(), px(24), bold=True
            )
            number.draw_within(painter, handle.toRect(), theme.NIGHT)


class TextBox(QPlainTextEdit):
    """A paragraph of plain text. Nothing can be pasted, since it might be the last visitor's."""

    edited = Signal(str)

    def __init__(self, parent: QWidget, look: Look, text: str) -> None:
        super().__init__(parent)
        self._look = look
        if look.words.right_to_left:
            self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet(
            f"QPlainTextEdit {{ background: {theme.CARD.name()}; color: {theme.PAPER.name()}; "
            f"border: 2px solid {theme.EDGE.name()}; border-radius: 14px; padding: 12px; }}"
            f"QPlainTextEdit:focus {{ border-color: {theme.SKY.name()}; }}"
        )
        self.textChanged.connect(self._changed)

    def _changed(self) -> None:
        if len(self.toPlainText()) > MOST_CHARACTERS:
            self.textCursor().deletePreviousChar()
        else:
            self.edited.emit(self.toPlainText())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFont(theme.font(max(16, self._look.px(28)), bold=False))
        super().resizeEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        pass

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _FOR_THE_WINDOW:
            event.ignore()
        else:
            super().keyPressEvent(event)
            event.accept()
