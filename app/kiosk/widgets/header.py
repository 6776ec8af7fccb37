"""The strip above each screen of a visit: progress, time left, the code, and the way out."""

import math

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone
from app.kiosk.widgets.gauges import ProgressLine
from app.kiosk.widgets.geometry import REST, centred, columns, rows
from app.kiosk.widgets.text import Label
from app.kiosk.widgets.theme import Look
from study.protocol import Button


def whole_minutes(seconds: float) -> int:
    return max(1, math.floor(seconds / 60 + 0.5))


class Header(QWidget):
    """The strip above a visit's pages. It hides outside a visit."""

    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent)
        self._look = look
        self._bar = ProgressLine(self, look)
        self._time = Label(self, look, "", 19, theme.MIST, centre=False)
        self._code = Label(self, look, "", 19, theme.MIST)
        self.stop = KioskButton(
            self, look, look.words("frame.stop"), Button.STOP, Tone.QUIET, size=20, icon="close"
        )

    def show_state(self, progress: tuple[float, float] | None, code: str | None) -> None:
        words = self._look.words
        done, left_s = progress or (0.0, 0.0)
        self._bar.setValue(round(done * self._bar.maximum()))
        self._time.setText(words("frame.time_left", minutes=whole_minutes(left_s)))
        self._code.setText(words("frame.code", code=self._look.code(code)) if code else "")
        self.setVisible(progress is not None)

    def arrange(self, area: QRect) -> None:
        self.setGeometry(area)
        look = self._look
        widths = [REST, look.px(240), look.px(130)]
        progress, code, stop = columns(
            self.rect(), widths, look.px(24), rtl=look.words.right_to_left
        )
        if look.portrait:
            time, bar = rows(progress, [REST, look.px(12)])
        else:
            widths = [REST, look.px(230)]
            bar, time = columns(progress, widths, look.px(20), rtl=look.words.right_to_left)
        self._bar.setGeometry(centred(bar, height=look.px(10)))
        self._time.setGeometry(time)
        self._code.setGeometry(code)
        self.stop.setGeometry(stop)
