"""The consent page. Its text scrolls rather than shrink below a readable size."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from app.kiosk.pages.page import Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Arrow, TickBox, Tone, place
from app.kiosk.widgets.geometry import REST, columns, inset, rows, stack
from app.kiosk.widgets.text import Label, Typeset, fitted
from study.protocol import Button
from study.protocol.screens import Consent, Screen


class Scroll(Label):
    """Moved by a drag, the wheel or `move_by`."""

    moved = Signal()
    offset = 0.0
    _grip = 0.0

    def _fit(self, room: QSize) -> Typeset:
        readable = max(16, self.look.px(21))
        return fitted(self.text(), room, max(readable, self.look.px(26)), readable, **self._style)

    @property
    def hidden_px(self) -> float:
        return max(0.0, self.typeset().height - self.height())

    def move_by(self, pixels: float) -> None:
        self.offset = min(max(0.0, self.offset + pixels), self.hidden_px)
        self.update()
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.move_by(-event.angleDelta().y() * self.look.unit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position().y()
        self.moved.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.move_by(self._grip - event.position().y())
            self._grip = event.position().y()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.typeset().draw(painter, 0, -self.offset, self.colour)


class ConsentPage(Page):
    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        consent, words, look = context.setup.settings.consent, self.words, self.look
        self._title = self.label(words("consent.title"), 48, bold=True, centre=False)
        self._text = Scroll(self, look, consent.text, 26, centre=False)
        self._text.moved.connect(self._scrolled)
        code = words("consent.code", code=look.code(context.code or ""))
        self._notes = self.label(
            f"{context.contact_line()}\n{code}".strip(), 21, theme.MIST, centre=False
        )
        self._boxes = [
            self.adopt(TickBox(self, look, text, i)) for i, text in enumerate(consent.tick_boxes)
        ]
        self._hint = self.label(words("consent.tick_first"), 22, theme.MIST)
        self._agree = self.button("consent.agree", Button.NEXT, Tone.MAIN, size=32)
        self._decline = self.button("consent.decline", Button.DECLINE, Tone.QUIET, size=24)
        self._arrows = [
            Arrow(self, look, words("frame.less"), -1, icon="up"),
            Arrow(self, look, words("frame.more"), 1, icon="down"),
        ]
        for arrow in self._arrows:
            arrow.struck.connect(self._turn)
        self.targets += self._arrows
        self._card = QRect()

    def _turn(self, direction: int) -> None:
        self._text.move_by(direction * 0.8 * self._text.height())

    def _scrolled(self) -> None:
        self._arrows[0].setEnabled(self._text.offset > 0)
        self._arrows[1].setEnabled(self._text.offset < self._text.hidden_px)
        self.stirred.emit()

    def take_key(self, key: int, text: str) -> bool:
        direction = {int(Qt.Key.Key_PageUp): -1, int(Qt.Key.Key_PageDown): 1}.get(key, 0)
        if direction:
            self._turn(direction)
        return bool(direction)

    def follow(self, screen: Screen) -> bool:
        if not isinstance(screen, Consent):
            return False
        for box, ticked in zip(self._boxes, screen.ticked, strict=True):
            box.setChecked(ticked)
        self._agree.setEnabled(all(screen.ticked))
        self.default = (
            self._agree if all(screen.ticked) else self._boxes[screen.ticked.index(False)]
        )
        if self.look.keys:
            self.default.setFocus()
        return True

    def arrange(self, area: QRect) -> None:
        px, target, gap = self.look.px, self.look.target, self.look.px(14)
        boxes_px = len(self._boxes) * (target(76) + gap) - gap
        heights = [px(40), REST, target(84), target(60)]
        wanted = sum(heights) + boxes_px + 3 * gap
        if self.look.portrait:
            reading, choosing = rows(area, [REST, min(wanted, area.height() // 2)], gap)
        else:
            reading, choosing = columns(area, [REST, px(440)], px(40), rtl=self.rtl)
            spare = max(0, choosing.height() - wanted)
            choosing.adjust(0, spare // 2, 0, -spare // 2)
        notes_px = self._notes.height_within(reading.width(), px(130))
        title, self._card, notes = rows(reading, [px(76), REST, notes_px], gap)
        self._title.setGeometry(title)
        self._notes.setGeometry(notes)
        self._arrange_text(inset(self._card, px(28)))
        hint, boxes, agree, decline = rows(choosing, heights, gap)
        self._hint.setGeometry(hint)
        place(self._boxes, stack(boxes, len(self._boxes), target(76), px(10), rtl=self.rtl))
        self._agree.setGeometry(agree)
        self._decline.setGeometry(decline)

    def _arrange_text(self, area: QRect) -> None:
        self._text.setGeometry(area)
        scrolls, side = self._text.hidden_px > 0, self.look.target(60)
        if scrolls:
            text, rail = columns(area, [REST, side], self.look.px(20), rtl=self.rtl)
            self._text.setGeometry(text)
            place(self._arrows, rows(rail, [side, REST, side])[::2])
        for arrow in self._arrows:
            arrow.setVisible(scrolls)
        self._text.move_by(0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw_card(painter, self._card)
