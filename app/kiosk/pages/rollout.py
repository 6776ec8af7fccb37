"""A rollout, above the five faces that rate it."""

from PySide6.QtCore import QRect, QTimer

from app.kiosk.pages.page import PageContext
from app.kiosk.pages.trial import TrialPage
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Face, KioskButton, place
from app.kiosk.widgets.geometry import REST, centred, columns, inset, rows
from app.kiosk.widgets.icons import FACES
from study.protocol.screens import Rollout, Screen

_ACKNOWLEDGE_MS = 350


class RolloutPage(TrialPage):
    """The page of a rating."""

    def __init__(self, context: PageContext, screen: Rollout) -> None:
        settings = context.setup.settings.ratings
        prompt = "ratings.whole_prompt" if settings.whole_clips else "ratings.prompt"
        super().__init__(context, "ratings.watch", prompt, settings.blink_hz)
        self._segment, task = screen.segment, screen.segment.clip.task
        self._name = self.label(self.words.task_name(task), 38, bold=True, centre=False)
        self._goal = self.label(self.words.task_goal(task), 23, theme.MIST, centre=False)
        for value in FACES:
            self.adopt(Face(self, self.look, value))
        self._fade = QTimer(self, singleShot=True, interval=_ACKNOWLEDGE_MS)
        self._fade.timeout.connect(self._unmark)

    def follow(self, screen: Screen) -> bool:
        if not (isinstance(screen, Rollout) and screen.segment == self._segment):
            return False
        self.ask(asking=screen.prompt is not None, practice=screen.practice)
        return True

    def first_focus(self, key: int) -> KioskButton | None:
        return self.targets[len(FACES) // 2]

    def acknowledge(self, choice: object) -> None:
        for face in self.targets:
            face.setChecked(face.choice == choice)
        self._fade.start()

    def _unmark(self) -> None:
        self.acknowledge(None)
        self._fade.stop()

    def arrange(self, area: QRect) -> None:
        px, gap = self.look.px, self.look.px(14)
        if self.look.portrait:
            heights = [px(250), area.width() * 3 // 4, px(330)]
            caption, video, self.card = rows(
                centred(area, height=sum(heights) + 2 * gap), heights, gap
            )
            asking, faces = rows(inset(self.card, gap), [px(92), REST], gap)
        else:
            upper, self.card = rows(area, [REST, px(172)], gap)
            caption, video = columns(upper, [px(400), REST], px(28), rtl=self.rtl)
            asking, faces = columns(inset(self.card, gap), [px(400), REST], gap, rtl=self.rtl)
        self.show_pane(0, video)
        self._arrange_caption(caption)
        prompt, countdown = columns(asking, [REST, px(84)], gap, rtl=self.rtl)
        self.watch.setGeometry(asking)
        self.prompt.setGeometry(centred(prompt, height=px(116)))
        self.countdown.setGeometry(countdown)
        # The scale runs the same way in every language, as its keys do.
        place(self.targets, columns(faces, [REST] * len(FACES), px(10)))

    def _arrange_caption(self, area: QRect) -> None:
        px, width = self.look.px, area.width()
        name_px = self._name.height_within(width, area.height() // 4)
        heights = [px(44), name_px, self._goal.height_within(width, area.height() * 9 // 20)]
        column = centred(area, height=sum(heights) + 2 * px(10))
        practice, name, goal = rows(column, heights, px(10))
        self.practice.setGeometry(columns(practice, [px(180), REST], rtl=self.rtl)[0])
        self._name.setGeometry(name)
        self._goal.setGeometry(goal)
