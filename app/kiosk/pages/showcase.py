"""The pages on which a robot plays beside some words: the attract screen and a task's overview."""

import math
from collections import deque
from random import shuffle

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from app.kiosk.pages.page import AnimationState, Page, PageContext
from app.kiosk.presses import age_s, device_of
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone, place
from app.kiosk.widgets.gauges import FaceRow
from app.kiosk.widgets.geometry import REST, centred, columns, rows
from app.kiosk.widgets.header import whole_minutes
from study.protocol import Button, Device
from study.protocol.screens import Attract, Language, Overview, PlayableSegment

_MOST_OTHER_TITLES = 2


class _VideoAndWordsPage(Page):
    """A page with a video on one side and a pile of words on the other."""

    def beside_video(self, area: QRect) -> QRect:
        """Place the video, and give the area that is left for the words."""
        px = self.look.px
        if self.look.portrait:
            _, video, words = rows(area, [px(50), area.width() * 3 // 4, REST], px(12))
        else:
            words, video = columns(area, [area.width() * 2 // 5, REST], px(40), rtl=self.rtl)
        self.show_pane(0, video)
        return words

    def pile(self, area: QRect, parts: list[tuple[QWidget, int]]) -> None:
        """Set widgets of these heights one under another, in the middle of the area."""
        gap, heights = self.look.px(18), [height for _, height in parts]
        column = centred(area, height=sum(heights) + gap * (len(parts) - 1))
        for (widget, _), row in zip(parts, rows(column, heights, gap), strict=True):
            widget.setGeometry(row)


class AttractPage(_VideoAndWordsPage):
    """The page between visits. A study in several languages has a start button for each."""

    def __init__(self, context: PageContext, screen: Attract) -> None:
        super().__init__(context)
        setup, words = context.setup, self.words
        languages = {code: setup.design.words(code) for code in setup.design.languages}
        self._choosing = len(languages) > 1
        subtitle = words("attract.subtitle")
        hint = words("attract.length", minutes=whole_minutes(context.visit_s))
        if self._choosing:
            others = [other("attract.title") for other in languages.values()][1:]
            subtitle = "\n".join(others) if len(others) <= _MOST_OTHER_TITLES else subtitle
            for key, (code, other) in enumerate(languages.items(), 1):
                name, choice = other("language.name"), Language(code)
                self.adopt(
                    KioskButton(self, self.look, name, choice, Tone.MAIN, size=34, hotkey=str(key))
                )
            self.default = self.targets[0]
        else:
            self.button("attract.start", Button.NEXT, Tone.MAIN, size=38)
            hint += f"\n{words('attract.hint')}"
        self._faces = FaceRow(self)
        self._title = self.label(words("attract.title"), 62, bold=True, centre=False)
        self._subtitle = self.label(
            subtitle, 32 if self._choosing else 26, theme.MIST, centre=False
        )
        self._hint = self.label(hint, 20, theme.MIST)
        self._buttons = QWidget(self)  # Only holds their place in the pile.
        self._buttons.hide()
        examples = [setup.example(task) for task in {clip.task for clip in setup.clips}]
        shuffle(examples)
        self._examples = deque(examples)
        self._retry_at = 0.0

    def arrange(self, area: QRect) -> None:
        column, px = self.beside_video(area), self.look.px
        width, gap = column.width(), px(10)
        across = min(len(self.targets), 2 if len(self.targets) <= 4 else 3)
        down = math.ceil(len(self.targets) / across)
        self.pile(
            column,
            [
                (self._faces, px(84)),
                (self._title, self._title.height_within(width, px(230 if down < 3 else 150))),
                (self._subtitle, self._subtitle.height_within(width, px(120))),
                (self._buttons, down * (self.look.target(92 if down == 1 else 60) + gap) - gap),
                (self._hint, px(60)),
            ],
        )
        lines = rows(self._buttons.geometry(), [REST] * down, gap)
        cells = [
            cell for line in lines for cell in columns(line, [REST] * across, gap, rtl=self.rtl)
        ]
        place(self.targets, cells[: len(self.targets)])
        faces = columns(self._faces.geometry(), [px(380), REST], rtl=self.rtl)[0]
        self._faces.setGeometry(faces)

    def animate(self, moment: AnimationState) -> float:
        self._faces.move_to(moment.now)
        pane = self.context.panes[0]
        # The video waits for the first paint, since loading its decoder would hold that up.
        if moment.asked_s and not pane.playing and moment.now >= self._retry_at:
            self._retry_at = moment.now + 1
            pane.load(self._examples[0])
            pane.play()
            self._examples.rotate()
            pane.prepare(PlayableSegment(self._examples[0], 0, self._examples[0].steps))
        return 1 / 30

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._choosing:
            self.chosen.emit(Button.NEXT, device_of(event), age_s(event))

    def take_key(self, key: int, text: str) -> bool:
        starts = not self._choosing and key not in (
            Qt.Key.Key_Tab,
            Qt.Key.Key_Backtab,
            Qt.Key.Key_Return,
            Qt.Key.Key_Enter,
        )
        if starts:
            self.chosen.emit(Button.NEXT, Device.KEYBOARD, 0.0)
        return starts


class OverviewPage(_VideoAndWordsPage):
    """The page that introduces a task."""

    def __init__(self, context: PageContext, screen: Overview) -> None:
        super().__init__(context)
        self._example, task = screen.example, screen.example.task
        heading = self.words("overview.heading")
        self._heading = self.label(heading, 24, theme.AMBER, bold=True, centre=False)
        self._name = self.label(self.words.task_name(task), 54, bold=True, centre=False)
        self._goal = self.label(self.words.task_goal(task), 29, centre=False)
        self._next = self.button("overview.next", Button.NEXT, Tone.MAIN, size=32)

    def arrange(self, area: QRect) -> None:
        column, px = self.beside_video(area), self.look.px
        width = column.width()
        self.pile(
            column,
            [
                (self._heading, self._heading.height_within(width, px(60))),
                (self._name, self._name.height_within(width, px(140))),
                (self._goal, self._goal.height_within(width, px(250)) + px(16)),
                (self._next, self.look.target(84)),
            ],
        )

    def begin(self) -> None:
        self.context.panes[0].load(self._example)
        self.context.panes[0].play(loop=True)
