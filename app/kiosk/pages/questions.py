"""One question and its options."""

from PySide6.QtCore import QRect

from app.kiosk.pages.page import Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Target, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, rows, stack
from study.protocol import Button
from study.protocol.screens import Question, RepeatQuestion

_MOST_IN_A_ROW = 6


class QuestionPage(Page):
    def __init__(self, context: PageContext, screen: Question | RepeatQuestion) -> None:
        super().__init__(context)
        words = self.words
        options: dict[object, str]
        if isinstance(screen, Question):
            heading = words("questionnaire.heading", number=screen.number, total=screen.total)
            question, options = screen.item.text, dict(enumerate(screen.item.options, 1))
        else:
            heading, question = "", words("repeat.question")
            options = {Button.NO: words("repeat.no"), Button.YES: words("repeat.yes")}
        self._heading = self.label(heading, 24, theme.AMBER, bold=True)
        self._question = self.label(question, 50, bold=True)
        self._options = []
        for number, (choice, text) in enumerate(options.items(), 1):
            hotkey = str(number) if number < 10 else ""
            option = self.adopt(Target(self, self.look, text, choice, size=29, hotkey=hotkey))
            if isinstance(screen, Question) and screen.chosen == choice:
                option.setCheckable(True)
                option.setChecked(True)
            self._options.append(option)
        self._links = []
        if isinstance(screen, Question):
            if screen.number > 1:
                self._links.append(
                    self.button("questionnaire.back", Button.BACK, Tone.LINK, size=22)
                )
            self._links.append(self.button("questionnaire.skip", Button.SKIP, Tone.LINK, size=22))

    def arrange(self, area: QRect) -> None:
        px, count = self.look.px, len(self._options)
        in_a_row = not self.look.portrait and count <= _MOST_IN_A_ROW
        heights = [
            px(24),
            px(44),
            px(340 if self.look.portrait else 230),
            REST,
            self.look.target(56),
        ]
        _, heading, question, options, links = rows(area, heights, px(10))
        self._heading.setGeometry(heading)
        self._question.setGeometry(centred(question, px(1100)))
        if in_a_row:
            row = centred(options, count * px(400), px(190))
            place(self._options, columns(row, [REST] * count, px(14), rtl=self.rtl))
        else:
            place(self._options, stack(options, count, px(104), px(12), rtl=self.rtl))
        back, _, skip = columns(links, [px(260), REST, px(260)], rtl=self.rtl)
        place(self._links, [back, skip][2 - len(self._links) :])
