"""Two videos side by side, above the four outcomes."""

from PySide6.QtCore import QRect, Qt

from app.kiosk.pages.page import PageContext
from app.kiosk.pages.trial import TrialPage
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, inset, rows
from study.protocol import Button
from study.protocol.screens import Pair, Screen
from study.trials.comparisons import Outcome

_ORDER = Outcome.LEFT, Outcome.EQUAL, Outcome.INCOMPARABLE, Outcome.RIGHT


class PairPage(TrialPage):
    """The page of a comparison."""

    def __init__(self, context: PageContext, screen: Pair) -> None:
        super().__init__(context, "comparisons.watch", "comparisons.prompt", blink_hz=0)
        self._heading = self.label("", 24, theme.AMBER, bold=True, centre=False)
        self._goal = self.label("", 21, theme.MIST, centre=False)
        self._outcomes = [
            self.button(f"comparisons.{outcome}", outcome, size=25, icon=outcome, hotkey=str(key))
            for key, outcome in enumerate(_ORDER, 1)
        ]
        self._replay = self.button(
            "comparisons.replay", Button.REPLAY, Tone.QUIET, size=21, icon="replay", hotkey="5"
        )
        self._skip = self.button(
            "comparisons.cant_tell", Button.CANT_TELL, Tone.LINK, size=20, hotkey="0"
        )

    def follow(self, screen: Screen) -> bool:
        if not isinstance(screen, Pair):
            return False
        heading = self.words("comparisons.heading", number=screen.number, total=screen.total)
        self._heading.setText("" if screen.practice else heading)
        self._goal.setText(self.words.task_goal(screen.left.clip.task))
        self.ask(asking=screen.asking, practice=screen.practice)
        return True

    def first_focus(self, key: int) -> KioskButton | None:
        return self._outcomes[-1 if key == Qt.Key.Key_Right else 0]

    def arrange(self, area: QRect) -> None:
        px, target, gap = self.look.px, self.look.target, self.look.px(12)
        # Left and right keep their places in every language.
        if self.look.portrait:
            heights = [px(170), area.width() * 3 // 8 + px(40), px(520)]
            caption, videos, self.card = rows(
                centred(area, height=sum(heights) + 2 * gap), heights, gap
            )
            heading, goal = rows(caption, [px(44), REST], gap)
            heading = columns(heading, [px(240), REST], rtl=self.rtl)[0]
            inner = inset(self.card, px(16))
            asking, sides, others, extras = rows(inner, [px(84), REST, REST, target(64)], px(16))
            left, right = columns(sides, [REST, REST], gap)
            cells = [left, *columns(others, [REST, REST], gap), right]
            replay, skip = columns(extras, [REST, REST], gap, rtl=self.rtl)
        else:
            card_px = target(54) + target(80) + 3 * gap
            caption, videos, self.card = rows(area, [px(48), REST, card_px], px(10))
            heading, goal = columns(caption, [px(190), REST], px(20), rtl=self.rtl)
            upper, lower = rows(inset(self.card, gap), [target(54), REST], gap)
            cells = columns(lower, [REST] * 4, gap)
            widths = [px(250), REST, px(250)]
            replay, asking, skip = columns(upper, widths, px(70), rtl=self.rtl)
        self._heading.setGeometry(heading)
        self.practice.setGeometry(centred(heading, height=px(40)))
        self._goal.setGeometry(goal)
        for index, half in enumerate(columns(videos, [REST, REST], gap)):
            self.show_pane(index, half, f"comparisons.{('left', 'right')[index]}_video")
        prompt, countdown = columns(asking, [REST, asking.height()], gap, rtl=self.rtl)
        self.watch.setGeometry(asking)
        self.prompt.setGeometry(prompt)
        self.countdown.setGeometry(countdown)
        place(self._outcomes, cells)
        self._replay.setGeometry(replay)
        self._skip.setGeometry(skip)
