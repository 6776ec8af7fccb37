"""The keypad on which the researcher closes a locked kiosk."""

import math
import time
from dataclasses import dataclass

from PySide6.QtCore import QRect, Qt, QTimer, Signal

from app.kiosk.pages.page import Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import RepeatableButton, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, rows
from study.pin import MOST_DIGITS, Pin

_FREE_TRIES = 3
_WAIT_S = 30.0
_IDLE_MS = 20_000


@dataclass
class PinCheck:
    """The check of the PIN. It slows guessing, but too briefly to shut the researcher out."""

    pin: Pin
    wrong: int = 0
    open_at: float = 0.0

    def wait_s(self, now: float) -> float:
        return max(0.0, self.open_at - now)

    def opens(self, typed: str, now: float) -> bool:
        if self.wait_s(now):
            return False
        if self.pin.matches(typed):
            return True
        self.wrong += 1
        if self.wrong % _FREE_TRIES == 0:
            self.open_at = now + _WAIT_S
        return False


class PinPage(Page):
    """The keypad on which the staff close the kiosk."""

    unlocked = Signal()
    dismissed = Signal()

    def __init__(self, context: PageContext, lock: PinCheck) -> None:
        super().__init__(context)
        self._lock = lock
        self._typed = ""
        self._title = self.label(self.words("lock.title"), 32, bold=True)
        self._echo = self.label("", 30, theme.AMBER)
        for key in (*"123456789", "erase", "0", "enter"):
            digit = key.isdigit()
            text = self.words.number(int(key)) if digit else self.words(f"lock.{key}")
            tone = Tone.MAIN if key == "enter" else Tone.PLAIN
            self.adopt(RepeatableButton(self, self.look, text, key, tone, size=36 if digit else 26))
        self._cancel = self.button("lock.cancel", "cancel", Tone.LINK, size=22)
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self.dismissed)
        self._idle.start()
        self.chosen.connect(self._take)

    def _take(self, key: str) -> None:
        self._idle.start()
        if key == "cancel":
            self.dismissed.emit()
        elif key == "enter":
            self._try()
        else:
            self._typed = self._typed[:-1] if key == "erase" else (self._typed + key)[:MOST_DIGITS]
            self._echo.setText("• " * len(self._typed))

    def _try(self) -> None:
        typed, self._typed = self._typed, ""
        if self._lock.opens(typed, time.monotonic()):
            self.unlocked.emit()
        elif wait_s := self._lock.wait_s(time.monotonic()):
            self._echo.setText(self.words("lock.wait", seconds=math.ceil(wait_s)))
        else:
            self._echo.setText(self.words("lock.wrong"))

    def take_key(self, key: int, text: str) -> bool:
        if key == Qt.Key.Key_Backspace or text.isdecimal():
            self._take(str(int(text)) if text.isdecimal() else "erase")
            return True
        return False

    def arrange(self, area: QRect) -> None:
        px, gap = self.look.px, self.look.px(12)
        heights = [px(70), px(56), REST, self.look.target(56)]
        title, echo, pad, cancel = rows(centred(area, px(700), px(660)), heights, gap)
        self._title.setGeometry(title)
        self._echo.setGeometry(echo)
        lines = rows(centred(pad, px(440)), [REST] * 4, gap)
        cells = [cell for line in lines for cell in columns(line, [REST] * 3, gap)]
        for target, cell in zip(self.targets, cells, strict=False):
            target.setGeometry(cell)
        place([self._cancel], [centred(cancel, px(240))])
