"""The consent page."""

from PySide6.QtCore import QRect

from app.kiosk.pages.page import PageContext
from app.kiosk.pages.reading import ReadingPage
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import TickBox, Tone, place
from app.kiosk.widgets.geometry import REST, columns, rows, stack
from study.protocol import Button
from study.protocol.screens import Consent, Screen


class ConsentPage(ReadingPage):
    """The consent text, beside its tick-boxes and the two ways on."""

    def __init__(self, context: PageContext, screen: Consent) -> None:
        words, look = context.look.words, context.look
        super().__init__(context, words("consent.title"), words("consent.text"), 26)
        self.show_code()
        labels = map(words.label, context.setup.settings.consent.tick_boxes)
        self._boxes = [self.adopt(TickBox(self, look, text, i)) for i, text in enumerate(labels)]
        self._hint = self.label(words("consent.tick_first"), 22, theme.MIST)
        self._agree = self.button("consent.agree", Button.NEXT, Tone.MAIN, size=32)
        self._decline = self.button("consent.decline", Button.DECLINE, Tone.QUIET, size=24)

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
        self.arrange_reading(reading)
        hint, boxes, agree, decline = rows(choosing, heights, gap)
        self._hint.setGeometry(hint)
        place(self._boxes, stack(boxes, len(self._boxes), target(76), px(10), rtl=self.rtl))
        self._agree.setGeometry(agree)
        self._decline.setGeometry(decline)
