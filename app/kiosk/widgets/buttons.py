"""Things to press. Each acts as the finger goes down, never as it lifts."""

from collections.abc import Sequence
from enum import Enum

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QEventPoint, QMouseEvent, QPainter, QPaintEvent, QTouchEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from app.kiosk.presses import age_s, device_of
from app.kiosk.widgets import theme
from app.kiosk.widgets.geometry import REST, centred, columns, inset, rows
from app.kiosk.widgets.icons import FACES, draw_face, draw_icon, round_pen
from app.kiosk.widgets.text import LaidOutText, fitted
from app.kiosk.widgets.theme import Look

_GHOST = 0.3


class Tone(Enum):
    """The names of a button's fill, edge and ink in the theme."""

    MAIN = ("AMBER", None, "NIGHT")
    PLAIN = ("RAISED", "EDGE", "PAPER")
    QUIET = (None, "EDGE", "PAPER")
    LINK = (None, None, "MIST")

    def colours(self) -> tuple[QColor | None, QColor | None, QColor]:
        fill, edge, ink = self.value
        return (
            getattr(theme, fill or "", None),
            getattr(theme, edge or "", None),
            getattr(theme, ink),
        )


class KioskButton(QAbstractButton):
    """A button of the kiosk. `chosen` gives the choice, the device and the press's age.

    `hotkey` is a digit that presses it.
    """

    chosen = Signal(object, object, float)

    def __init__(
        self,
        parent: QWidget,
        look: Look,
        text: str,
        choice: object,
        tone: Tone = Tone.PLAIN,
        *,
        size: float = 28,
        icon: str = "",
        hotkey: str = "",
    ) -> None:
        super().__init__(parent)
        self.look, self.choice, self.tone, self.hotkey = look, choice, tone, hotkey
        self.words = text
        self.most_px: int | None = None
        self.size_px, self._icon = size, icon
        self._set: tuple[object, LaidOutText] | None = None
        self.setAccessibleName(text)
        self.setAttribute(Qt.WidgetAttribute.WA_AcceptTouchEvents)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # Only assistive technology clicks: the mouse and the keys never reach the base class.
        self.clicked.connect(self._assisted)

    def _assisted(self) -> None:
        self.chosen.emit(self.choice, None, 0.0)

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            event.ignore()  # The window deals with keys.
            return False
        if isinstance(event, QTouchEvent):
            # Taken as touches, not as a mouse, so that a hand resting on the glass blocks nothing.
            pressed = any(point.state() == QEventPoint.State.Pressed for point in event.points())
        elif isinstance(event, QMouseEvent):
            pressed = kind == QEvent.Type.MouseButtonPress
            pressed |= kind == QEvent.Type.MouseButtonDblClick and self.takes_double_clicks()
            pressed &= event.button() == Qt.MouseButton.LeftButton
        else:
            return super().event(event)
        event.accept()
        if pressed and self.isEnabled():
            self.chosen.emit(self.choice, device_of(event), age_s(event))
        return True

    def takes_double_clicks(self) -> bool:
        return False

    def areas(self) -> tuple[QRect, QRect]:
        """Where the icon goes, and the text."""
        inner = self.rect().adjusted(self.look.px(14), self.look.px(5), 0, -self.look.px(5))
        inner.setRight(self.width() - self.look.px(14))
        if self.hotkey and not self._icon:
            inner.adjust(self.look.px(18), 0, -self.look.px(18), 0)
        if not self._icon:
            return QRect(), inner
        side = self.look.px(self.size_px * 1.15)
        # An arrow stays on the side that it points to, whichever way the language runs.
        rtl = {"left": False, "right": True}.get(self._icon, self.look.words.right_to_left)
        icon, text = columns(inner, [side, REST], self.look.px(6), rtl=rtl)
        return centred(icon, side, side), text

    def typeset(self) -> LaidOutText:
        room, most = self.areas()[1].size(), self.most_px or self.look.px(self.size_px)
        if self._set is None or self._set[0] != (room, most):
            typeset = fitted(
                self.words,
                room,
                most,
                bold=self.tone == Tone.MAIN,
                centre=not isinstance(self, TickBox),
                rtl=self.look.words.right_to_left,
            )
            self._set = (room, most), typeset
        return self._set[1]

    def colours(self) -> tuple[QColor | None, QColor | None, QColor]:
        waiting = self.tone == Tone.MAIN and not self.isEnabled()
        return (Tone.PLAIN if waiting else self.tone).colours()

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, edge, ink = self.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1.0 if self.isEnabled() or self.isChecked() else _GHOST)
            line, radius = self.look.px(1.5), self.look.px(16)
            if self.isChecked():
                edge, line = theme.AMBER, self.look.px(3)
            if fill and self.underMouse() and self.isEnabled():
                fill = fill.lighter(112)
            outline = QRectF(self.rect()).adjusted(line / 2, line / 2, -line / 2, -line / 2)
            if self.look.keys and self.hasFocus():
                ring = self.look.px(4)
                painter.setPen(round_pen(theme.SKY, ring))
                painter.drawRoundedRect(inset(self.rect(), ring // 2 + 1), radius, radius)
                outline, radius = QRectF(inset(self.rect(), 2 * ring)), radius - ring
                edge = None
            painter.setPen(round_pen(edge, line) if edge else Qt.PenStyle.NoPen)
            painter.setBrush(fill or Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(outline, radius, radius)
            self.draw_content(painter, ink)
            if self.look.keys and self.hotkey and self.isEnabled():
                self._draw_hotkey(painter, ink)

    def _draw_hotkey(self, painter: QPainter, ink: QColor) -> None:
        px = self.look.px
        cap = QRect(px(9), px(6), px(18), px(24))
        if self.tone == Tone.LINK:
            cap.moveRight(max(cap.right(), (self.width() - int(self.typeset().width)) // 2 - px(6)))
        elif self._icon and self.areas()[0].x() < self.width() / 2:
            cap.moveRight(self.width() - px(9))
        fitted(self.hotkey, cap.size(), px(17), bold=True).draw_within(painter, cap, ink)

    def draw_content(self, painter: QPainter, ink: QColor) -> None:
        icon, text = self.areas()
        if self._icon:
            draw_icon(painter, icon, self._icon, ink)
        typeset = self.typeset()
        typeset.draw_within(painter, text, ink)
        if self.tone == Tone.LINK:
            under = centred(text, int(typeset.width), int(typeset.height))
            painter.fillRect(under.x(), under.bottom(), under.width(), self.look.px(1), ink)


class Option(KioskButton):
    """One answer of several, which stays lit once it is chosen."""

    def __init__(
        self,
        parent: QWidget,
        look: Look,
        text: str,
        choice: object,
        tone: Tone = Tone.PLAIN,
        *,
        size: float,
    ) -> None:
        super().__init__(parent, look, text, choice, tone, size=size)
        self.setCheckable(True)

    def nextCheckState(self) -> None:
        """The protocol decides."""

    def colours(self) -> tuple[QColor | None, QColor | None, QColor]:
        return (Tone.MAIN if self.isChecked() else self.tone).colours()

    def areas(self) -> tuple[QRect, QRect]:
        margin = min(self.look.px(32), self.width() // 14)
        return QRect(), self.rect().adjusted(margin, self.look.px(4), -margin, -self.look.px(4))


class TickBox(KioskButton):
    """A button with a box beside its words."""

    def __init__(self, parent: QWidget, look: Look, text: str, index: int) -> None:
        hotkey = str(index + 1) if index < 9 else ""
        super().__init__(parent, look, text, index, size=25, hotkey=hotkey)
        self.setCheckable(True)

    def nextCheckState(self) -> None:
        """The protocol decides."""

    def areas(self) -> tuple[QRect, QRect]:
        side, margin = self.look.px(34), self.look.px(28)
        inner = self.rect().adjusted(margin, self.look.px(4), -margin, -self.look.px(4))
        box, text = columns(inner, [side, REST], side // 2, rtl=self.look.words.right_to_left)
        return centred(box, side, side), text

    def draw_content(self, painter: QPainter, ink: QColor) -> None:
        box = self.areas()[0]
        painter.setPen(round_pen(theme.AMBER if self.isChecked() else ink, self.look.px(2.5)))
        painter.setBrush(theme.AMBER if self.isChecked() else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box, self.look.px(7), self.look.px(7))
        if self.isChecked():
            draw_icon(painter, box, "tick", theme.NIGHT)
        super().draw_content(painter, ink)


class Face(KioskButton):
    """The button for one rating."""

    def __init__(self, parent: QWidget, look: Look, value: int) -> None:
        name = look.words(f"ratings.{FACES[value]}")
        super().__init__(parent, look, name, value, size=19, hotkey=str(value + 3))
        self._value = value
        self.setCheckable(True)

    def nextCheckState(self) -> None:
        """The page marks the face that was accepted."""

    def areas(self) -> tuple[QRect, QRect]:
        inner = inset(self.rect(), self.look.px(6))
        side = min(inner.width() - self.look.px(24), int(inner.height() * 0.6))
        _, face, text = rows(inner, [self.look.px(6), side, REST])
        return centred(face, side, side), text

    def draw_content(self, painter: QPainter, ink: QColor) -> None:
        draw_face(painter, self.areas()[0], self._value)
        super().draw_content(painter, ink)


class RepeatableButton(KioskButton):
    """A button that people press twice running on purpose: a digit, or a step of scrolling."""

    def takes_double_clicks(self) -> bool:
        return True


class Arrow(RepeatableButton):
    """An icon alone. Its text is for screen readers."""

    def draw_content(self, painter: QPainter, ink: QColor) -> None:
        side = self.height() // 2
        draw_icon(painter, centred(self.rect(), side, side), self._icon, ink)


def place(targets: Sequence[KioskButton], areas: Sequence[QRect]) -> None:
    """Put buttons in their areas, all in one size of type, so that none looks preferred."""
    for target, area in zip(targets, areas, strict=True):
        target.setGeometry(area)
        target.most_px = None
    smallest = min((target.typeset().pixels for target in targets), default=None)
    for target in targets:
        target.most_px = smallest
