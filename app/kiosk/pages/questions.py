"""The pages of questions: one item, several that share a screen, and "Have you taken part?"."""

from dataclasses import replace

from PySide6.QtCore import QRect

from app.kiosk.pages.controls import CONTROLS, AnswerControl, place_options
from app.kiosk.pages.page import Page, PageContext
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Option, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, rows
from study.design.questions import Control, Reply
from study.protocol import Button
from study.protocol.screens import Entry, Question, RepeatQuestion, Screen


class RepeatPage(Page):
    """The question whether somebody took part before."""

    def __init__(self, context: PageContext, screen: RepeatQuestion) -> None:
        super().__init__(context)
        self._question = self.label(self.words("repeat.question"), 50, bold=True)
        self.button("repeat.no", Button.NO, size=29, hotkey="1")
        self.button("repeat.yes", Button.YES, size=29, hotkey="2")

    def arrange(self, area: QRect) -> None:
        px = self.look.px
        heights = [px(78), px(340 if self.look.portrait else 230), REST, self.look.target(56)]
        _, question, options, _ = rows(area, heights, px(10))
        self._question.setGeometry(centred(question, px(1100)))
        place_options(self, self.targets, options)


class QuestionPage(Page):
    """One or more items, each with the control for its kind, above Back, Skip and Next."""

    def __init__(self, context: PageContext, screen: Question) -> None:
        super().__init__(context)
        words, self._screen = self.words, screen
        self._shared = shared = len(screen.items) > 1
        count = words("questionnaire.heading", number=screen.number, total=screen.total)
        heading = screen.title or (count if screen.total > 1 else "")
        size, colour = (36, theme.PAPER) if shared and screen.title else (24, theme.AMBER)
        self._heading = self.label(heading, size, colour, bold=True)
        self._text = self.label(screen.text, 24, theme.MIST)
        self._text.setVisible(bool(screen.text))
        self._questions = [
            self.label(words(f"items.{item.id}.text"), 25, centre=False)
            if shared
            else self.label(words(f"items.{item.id}.text"), 50, bold=True)
            for item in screen.items
        ]
        # Where no row has more to say than its two ends, the scales take the whole width.
        self._only_ends = shared and all(item.is_only_its_ends for item in screen.items)
        for item, question in zip(screen.items, self._questions, strict=True):
            question.setVisible(not (shared and item.is_only_its_ends))
        self.controls: list[AnswerControl] = []
        self._declining: dict[int, KioskButton] = {}
        for index, item in enumerate(screen.items):
            self.controls.append(CONTROLS[item.control](self, screen, index))
            if item.prefer_not_to_say:
                entry, text = Entry(index, Reply(declined=True)), words("questionnaire.declined")
                option = Option(self, self.look, text, entry, Tone.QUIET, size=18 if shared else 22)
                self._declining[index] = self.adopt(option)
        self._back = self._link("back", Button.BACK) if screen.can_go_back else None
        self._skip = self._link("skip", Button.SKIP) if screen.can_skip else None
        self._next = None
        if not screen.one_press:
            self._next = self.button("questionnaire.next", Button.NEXT, Tone.MAIN, size=28)

    def _link(self, key: str, choice: Button) -> KioskButton:
        return self.button(f"questionnaire.{key}", choice, Tone.LINK, size=22)

    def follow(self, screen: Screen) -> bool:
        own = self._screen
        if not (isinstance(screen, Question) and replace(screen, replies=own.replies) == own):
            return False
        self._screen, current = screen, self._current(screen)
        for index, (control, reply) in enumerate(zip(self.controls, screen.replies, strict=True)):
            control.show_reply(reply, takes_keys=control is current)
            if index in self._declining:
                self._declining[index].setChecked(reply.declined)
        if self._next:
            self._next.setEnabled(screen.can_go_on)
            empty_text = screen.items[0].control == Control.TEXT_BOX and not screen.can_go_on
            self.default = self._skip if empty_text else self._next
        return True

    def _current(self, screen: Question) -> AnswerControl | None:
        """The control that digits go to: the only one, or else the first with no answer."""
        pairs = zip(self.controls, screen.replies, strict=True)
        return next((c for c, reply in pairs if reply.skipped or not self._shared), None)

    def take_focus(self) -> None:
        self.controls[0].take_focus()

    def take_key(self, key: int, text: str) -> bool:
        focused = (c for c in self.controls if any(target.hasFocus() for target in c.targets))
        control = next(focused, None) or self._current(self._screen)
        return bool(control and control.take_key(key, text))

    def arrange(self, area: QRect) -> None:
        px, portrait = self.look.px, self.look.portrait
        text_px = self._text.height_within(area.width(), px(90)) if self._screen.text else 1
        declined = None if self._shared else self._declining.get(0)
        # On a narrow screen, four buttons need two rows.
        footer_rows = 2 if portrait and declined else 1
        heights = [px(52), text_px, REST, footer_rows * (self.look.target(64) + px(10)) - px(10)]
        heading, text, body, footer = rows(area, heights, px(8))
        self._heading.setGeometry(heading)
        self._text.setGeometry(text)
        if self._shared:
            self._arrange_rows(body)
        else:
            share = 0.42 if self._screen.one_press and len(self.controls[0].targets) < 8 else 0.27
            question_px = min(px(340), round(share * body.height()))
            question, control = rows(body, [question_px, REST], px(10))
            self._questions[0].setGeometry(centred(question, px(1100)))
            self.controls[0].arrange(control.adjusted(0, 0, 0, -px(8)))
        lines = rows(footer, [REST] * footer_rows, px(10))
        side = px(215 if portrait else 250)
        widths = [side, REST, side, side] if self._next else [side, REST, side]
        back, middle, *onward = columns(lines[-1], widths, px(12), rtl=self.rtl)
        between = centred(lines[0] if portrait else middle, px(340))
        for button, cell in (
            (self._back, back),
            (declined, between),
            (self._skip, onward[0]),
            (self._next, onward[-1]),
        ):
            if button:
                button.setGeometry(cell)

    def _arrange_rows(self, area: QRect) -> None:
        px, count, gap = self.look.px, len(self.controls), self.look.px(12)
        tallest = px(210) if self.look.portrait else self.look.target(104)
        lines = rows(centred(area, height=count * (tallest + gap) - gap), [REST] * count, gap)
        for index, line in enumerate(lines):
            if self.look.portrait:
                question, control = rows(line, [line.height() * 2 // 5, REST], px(4))
            elif self._only_ends:
                question = control = centred(line, px(1000))
            else:
                question, control = columns(line, [px(330), REST], gap, rtl=self.rtl)
            if self._declining:
                control, declined = columns(control, [REST, px(125)], gap, rtl=self.rtl)
                if index in self._declining:
                    self._declining[index].setGeometry(declined)
            self._questions[index].setGeometry(question)
            self.controls[index].arrange(control)
        options = [t for c in self.controls for t in c.targets if isinstance(t, Option) and t.words]
        for size in {option.size_px for option in options}:
            alike = [option for option in options if option.size_px == size]
            place(alike, [option.geometry() for option in alike])
