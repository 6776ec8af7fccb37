"""The pages with a text to read, which scrolls rather than shrink below a readable size."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from app.kiosk.pages.page import AnimationState, Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Arrow, KioskButton, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, inset, rows
from app.kiosk.widgets.text import Label, LaidOutText, fitted
from study.protocol import Button, screens


class Scroll(Label):
    """A text that is moved by a drag, the wheel or `move_by`."""

    moved = Signal()
    offset = 0.0
    _grip = 0.0

    def _fit(self, room: QSize) -> LaidOutText:
        readable = max(16, self.look.px(21))
        return fitted(
            self.text(), room, max(readable, self.look.px(self._size)), readable, **self._style
        )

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


class ReadingPage(Page):
    """A title over a card of text. As it stands, it has `notes` and a row of `buttons` below."""

    def __init__(self, context: PageContext, title: str, text: str, size: float) -> None:
        super().__init__(context)
        words, look = self.words, self.look
        self.title = self.label(title, 48, bold=True, centre=False)
        self.notes = self.label("", 21, theme.MIST, centre=False)
        self.buttons: list[KioskButton] = []
        self._text = Scroll(self, look, text, size, centre=False)
        self._text.moved.connect(self._scrolled)
        self._arrows = [
            Arrow(self, look, words("frame.less"), -1, icon="up"),
            Arrow(self, look, words("frame.more"), 1, icon="down"),
        ]
        for arrow in self._arrows:
            arrow.chosen.connect(self._turn)
        self._card = QRect()

    def _turn(self, direction: int) -> None:
        self._text.move_by(direction * 0.8 * self._text.height())

    def _scrolled(self) -> None:
        self._arrows[0].setEnabled(self._text.offset > 0)
        self._arrows[1].setEnabled(self._text.offset < self._text.hidden_px)
        self.activity.emit()

    def take_key(self, key: int, text: str) -> bool:
        direction = {int(Qt.Key.Key_PageUp): -1, int(Qt.Key.Key_PageDown): 1}.get(key, 0)
        if direction:
            self._turn(direction)
        return bool(direction)

    def show_code(self) -> None:
        """Note whom to contact, and the code that gets the answers deleted."""
        code = self.context.code
        line = self.words("consent.code", code=self.look.code(code)) if code else ""
        self.notes.setText(f"{self.context.contact_line()}\n{line}".strip())

    def begin(self) -> None:
        self.targets += self._arrows

    def arrange(self, area: QRect) -> None:
        px, gap, count = self.look.px, self.look.px(14), len(self.buttons)
        width, margin = min(area.width(), px(1100)), 2 * px(28)
        notes_px = self.notes.height_within(width, px(130))
        rest = px(76) + notes_px + self.look.target(84) + 3 * gap + margin
        text_px = self._text.height_within(width - margin, area.height() - rest)
        column = centred(area, width, rest + text_px + 1)
        reading, buttons = rows(column, [REST, self.look.target(84)], gap)
        self.arrange_reading(reading)
        row = centred(buttons, count * px(400))
        place(self.buttons, columns(row, [REST] * count, gap, rtl=self.rtl))

    def arrange_reading(self, area: QRect) -> None:
        px = self.look.px
        notes_px = self.notes.height_within(area.width(), px(130))
        title, self._card, notes = rows(area, [px(76), REST, notes_px], px(14))
        self.title.setGeometry(title)
        self.notes.setGeometry(notes)
        self._arrange_text(inset(self._card, px(28)))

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


class TextPage(ReadingPage):
    """A page of the researcher's."""

    def __init__(self, context: PageContext, screen: screens.TextPage) -> None:
        super().__init__(context, screen.title, screen.text, 32)
        self.buttons = [self.button("questionnaire.next", Button.NEXT, Tone.MAIN, size=32)]


class DebriefingPage(ReadingPage):
    """The debriefing. Keeping and deleting look alike, and Enter alone does neither."""

    def __init__(self, context: PageContext, screen: screens.Debriefing) -> None:
        words = context.look.words
        super().__init__(context, words("debriefing.title"), words("debriefing.text"), 26)
        if screen.deleted:
            self.notes.setText(f"{words('thanks.deleted_title')}\n{context.contact_line()}".strip())
            self.buttons = [self.button("debriefing.next", Button.NEXT, Tone.MAIN, size=30)]
        else:
            self.show_code()
            self.buttons = [
                self.button("debriefing.keep", Button.KEEP, size=30),
                self.button("debriefing.delete", Button.DELETE, size=30),
            ]

    def animate(self, moment: AnimationState) -> None:
        for button in self.buttons:
            button.setEnabled(not moment.guarded)
