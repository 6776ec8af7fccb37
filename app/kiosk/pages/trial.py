"""What the rating and comparison pages share: the card on which the prompt appears."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from app.kiosk.pages.page import AnimationState, Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.gauges import Countdown
from app.kiosk.widgets.geometry import inset
from app.kiosk.widgets.icons import round_pen
from app.kiosk.widgets.text import Label


class Badge(Label):
    """Dark words on a bright pill."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.colour)
            painter.drawRoundedRect(self.rect(), self.look.px(8), self.look.px(8))
            self.typeset().draw_within(painter, self.rect(), theme.NIGHT)


class TrialPage(Page):
    """A page with a prompt. `watch` and `prompt` are the keys of its words before and during it.

    While `lit`, the prompt is in colour and the card has a bright rim.
    """

    def __init__(self, context: PageContext, watch: str, prompt: str, blink_hz: float) -> None:
        super().__init__(context)
        self._blink_hz = blink_hz
        self._asking = self.lit = self.mirrored = False
        self.card = QRect()
        self.watch = self.label(self.words(watch), 28, theme.MIST)
        self.prompt = self.label(self.words(prompt), 36, theme.AMBER, bold=True)
        practice = self.words("frame.practice")
        self.practice = Badge(self, self.look, practice, 22, theme.SKY, bold=True)
        self.countdown = Countdown(self, self.look)

    def ask(self, *, asking: bool, practice: bool) -> None:
        self._asking = asking
        self.watch.setVisible(not asking)
        self.prompt.setVisible(asking)
        self.practice.setVisible(practice)
        if self.window().focusWidget() in self.targets:
            self.window().setFocus()  # Where the last answer was must not suggest the next.
        for target in self.targets:
            if asking and target.isCheckable():
                target.setChecked(False)
            target.setEnabled(asking)

    def animate(self, moment: AnimationState) -> float | None:
        self.countdown.show_time(moment.countdown)
        halves = moment.asked_s * 2 * self._blink_hz
        if (lit := self._asking and int(halves) % 2 == 0) != self.lit:
            self.lit = lit
            self.prompt.colour = theme.AMBER if lit else theme.PAPER
            self.update(self.card)
        if self._blink_hz and self._asking:
            return (1 - halves % 1) / (2 * self._blink_hz)
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.rect().intersects(self.card):
            with QPainter(self) as painter:
                self.draw_card(painter, self.card)
                if self.lit:
                    rim, radius = self.look.px(2), self.look.px(20)
                    painter.setPen(round_pen(theme.AMBER, 2 * rim))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(inset(self.card, rim), radius, radius)
