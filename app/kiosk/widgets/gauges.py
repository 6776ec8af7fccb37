"""What only shows: the countdown, the progress bar and the moving faces."""

import math

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from app.kiosk.widgets import theme
from app.kiosk.widgets.geometry import REST, centred, columns, inset
from app.kiosk.widgets.icons import FACES, draw_face, round_pen
from app.kiosk.widgets.text import fitted
from app.kiosk.widgets.theme import Look


class Countdown(QWidget):
    """A ring that empties around the seconds left."""

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent)
        self._look = look
        self._state: tuple[int, int] | None = None

    def show_time(self, countdown: tuple[float, float] | None) -> None:
        state = countdown and (math.ceil(countdown[0]), round(360 * countdown[0] / countdown[1]))
        if state != self._state:
            self._state = state
            name = self._look.words("frame.seconds_left", seconds=state[0]) if state else ""
            if name != self.accessibleName():
                self.setAccessibleName(name)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._state:
            return
        seconds, degrees = self._state
        side = min(self.width(), self.height())
        ring = inset(centred(self.rect(), side, side), side // 16 + 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(round_pen(theme.RAISED, side / 10))
            painter.drawEllipse(ring)
            painter.setPen(round_pen(theme.AMBER, side / 10))
            painter.drawArc(ring, 90 * 16, degrees * 16)
            inner = inset(ring, side // 10)
            number = fitted(
                self._look.words.number(seconds), inner.size(), side * 2 // 5, bold=True
            )
            number.draw_within(painter, inner, theme.PAPER)


class ProgressLine(QProgressBar):
    """A thin bar that fills in the direction of reading."""

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent, maximum=1000)
        self._rtl = look.words.right_to_left
        self.setAccessibleName(look.words("frame.progress"))

    def paintEvent(self, event: QPaintEvent) -> None:
        radius = self.height() / 2
        length = max(self.height(), self.width() * self.value() // self.maximum())
        done = columns(self.rect(), [length, REST], rtl=self._rtl)[0]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for area, colour in ((self.rect(), theme.RAISED), (done, theme.AMBER)):
                painter.setBrush(colour)
                painter.drawRoundedRect(area, radius, radius)


class FaceRow(QWidget):
    """The five faces, through which a slow wave runs."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._now = 0.0

    def move_to(self, now: float) -> None:
        self._now = now
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        cells = columns(self.rect(), [REST] * len(FACES), self.width() // 30)
        side = min(cells[0].width(), self.height() * 4 // 5)
        with QPainter(self) as painter:
            for cell, value in zip(cells, FACES, strict=True):
                lift = max(0.0, math.sin(2.0 * self._now - 0.6 * value)) ** 4
                top = round((self.height() - side) * (1 - lift))
                draw_face(painter, QRect(cell.x(), top, side, side), value)
