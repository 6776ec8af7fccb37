"""The pages that are a title, a sentence and a few buttons."""

from dataclasses import dataclass

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.kiosk.pages.page import AnimationState, Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Tone, place
from app.kiosk.widgets.gauges import Countdown, FaceRow
from app.kiosk.widgets.geometry import REST, centred, columns, rows
from app.kiosk.widgets.icons import draw_icon
from study.protocol import Button
from study.protocol.screens import (
    ConfirmStop,
    Ending,
    Instructions,
    OutOfOrder,
    Screen,
    StillThere,
    Thanks,
)
from study.trials.comparisons import Outcome


@dataclass(frozen=True)
class _Notice:
    """What a notice says, with its buttons' keys in the wording.

    `emblem` is faces, outcomes, countdown or nothing.
    """

    title: str
    text: str
    buttons: dict[Button, str]
    emblem: str = ""
    small_print: str = ""


def _notice(screen: Screen, context: PageContext) -> _Notice:
    words = context.look.words
    match screen:
        case Instructions():
            title = words(screen.title, number=screen.number, total=screen.total)
            note = words("practice.first") if screen.practice_follows else ""
            buttons = {Button.NEXT: screen.button}
            return _Notice(title, words(screen.text), buttons, screen.emblem, note)
        case StillThere():
            buttons = {Button.YES: "still_there.yes", Button.NO: "still_there.new"}
            text = words("still_there.text")
            return _Notice(words("still_there.title"), text, buttons, "countdown")
        case ConfirmStop():
            buttons = {
                Button.BACK: "stop.resume",
                Button.KEEP: "stop.keep",
                Button.DELETE: "stop.delete",
            }
            return _Notice(words("stop.title"), words("stop.text"), buttons)
        case Thanks(ending):
            key = "thanks." if ending == Ending.SAVED else f"thanks.{ending.name.lower()}_"
            title, text, done = (
                words(f"{key}title"),
                words(f"{key}text"),
                {Button.NEXT: "thanks.done"},
            )
            if not ending.keeps_answers:
                return _Notice(title, text, done)
            return _Notice(title, text, done, "faces", context.contact_line())
        case OutOfOrder(trouble, detail):
            text = words(f"out_of_order.{trouble}")
            if context.code:
                text += "\n" + words("out_of_order.last_not_saved")
            return _Notice(words("out_of_order.title"), text, {}, small_print=detail)
    raise ValueError(f"{screen} is not a notice")


class _OutcomeRow(QWidget):
    """The icons of the four outcomes."""

    def paintEvent(self, event: QPaintEvent) -> None:
        order = Outcome.LEFT, Outcome.EQUAL, Outcome.INCOMPARABLE, Outcome.RIGHT
        side = self.height() * 3 // 5
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for outcome, cell in zip(order, columns(self.rect(), [REST] * 4), strict=True):
                draw_icon(painter, centred(cell, side, side), outcome, theme.AMBER)


class NoticePage(Page):
    """The page of instructions, dialogues, thanks and apologies."""

    def __init__(self, context: PageContext, screen: Screen) -> None:
        super().__init__(context)
        notice = _notice(screen, context)
        self._emblem: QWidget | None = None
        if notice.emblem == "countdown":
            self._emblem = Countdown(self, self.look)
        elif notice.emblem:
            self._emblem = FaceRow(self) if notice.emblem == "faces" else _OutcomeRow(self)
        # Each label comes with the most height that it may take.
        self._labels = [
            (self.label(notice.title, 58, bold=True), 120),
            (self.label(notice.text, 30), 170),
        ]
        self._shows_code = bool(context.code) and isinstance(screen, Thanks | OutOfOrder)
        if context.code and self._shows_code:
            self._labels.append((self.label(context.code, 72, theme.AMBER, bold=True), 100))
        if notice.small_print:
            self._labels.append((self.label(notice.small_print, 22, theme.MIST), 60))
        # No digit presses these, or a rating that came just too late could end the visit.
        for choice, key in notice.buttons.items():
            self.button(key, choice, Tone.PLAIN if self.targets else Tone.MAIN, size=30)

    def arrange(self, area: QRect) -> None:
        px, count, gap = self.look.px, len(self.targets), self.look.px(18)
        width, taller = min(area.width(), px(1000)), 1.7 if self.look.portrait else 1
        widgets: list[QWidget] = [label for label, _ in self._labels]
        heights = [label.height_within(width, px(most * taller)) for label, most in self._labels]
        if self._emblem:
            widgets.insert(0, self._emblem)
            heights.insert(0, px(100))
        down = count if self.look.portrait else min(count, 1)
        buttons_px = down * (self.look.target(92) + gap) or 1
        column = centred(area, height=sum(heights) + gap * len(heights) + buttons_px)
        *places, buttons = rows(column, [*heights, buttons_px], gap)
        for widget, row in zip(widgets, places, strict=True):
            widget.setGeometry(centred(row, px(460) if widget is self._emblem else width))
        buttons.adjust(0, gap, 0, 0)
        if self.look.portrait:
            place(self.targets, rows(centred(buttons, px(560)), [REST] * count, gap))
        elif count:
            row = centred(buttons, count * px(400))
            place(self.targets, columns(row, [REST] * count, gap, rtl=self.rtl))

    def animate(self, moment: AnimationState) -> float | None:
        if self._shows_code and self.default:
            self.default.setEnabled(not moment.guarded)
        if isinstance(self._emblem, Countdown):
            self._emblem.show_time(moment.countdown)
        elif isinstance(self._emblem, FaceRow):
            self._emblem.move_to(moment.now)
            return 1 / 30
        return None
