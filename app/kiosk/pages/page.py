"""What all pages have in common."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone
from app.kiosk.widgets.text import Label
from app.kiosk.widgets.theme import Look
from app.kiosk.widgets.video_pane import VideoPane
from study.protocol import Setup
from study.protocol.screens import Screen


@dataclass(frozen=True)
class PageContext:
    """What a page is built from. The panes outlive pages, so that the next video can be ready."""

    parent: QWidget
    look: Look
    setup: Setup
    panes: tuple[VideoPane, VideoPane]
    code: str | None
    visit_s: float

    def contact_line(self) -> str:
        contact = self.setup.settings.consent.contact.strip()
        return contact and self.look.words("consent.contact", contact=self.look.verbatim(contact))


@dataclass(frozen=True)
class AnimationState:
    """What changes while a screen stays. `asked_s` is how long the prompt has been open.

    While it is `guarded`, presses are taken to be meant for the screen before.
    """

    now: float
    countdown: tuple[float, float] | None
    asked_s: float
    guarded: bool


class Page(QWidget):
    """One screen, drawn over the whole window.

    `default` is the button that Enter presses if no other has the focus.
    """

    chosen = Signal(object, object, float)
    activity = Signal()

    def __init__(self, context: PageContext) -> None:
        super().__init__(context.parent)
        self.context = context
        self.look = context.look
        self.words = context.look.words
        self.rtl = self.words.right_to_left
        # Whether its buttons run from right to left, as the arrow keys then must.
        self.mirrored = self.rtl
        self.targets: list[KioskButton] = []
        self.default: KioskButton | None = None

    def label(self, text: str, size: float, colour: QColor = theme.PAPER, **style: bool) -> Label:
        return Label(self, self.look, text, size, colour, **style)

    def button(
        self, key: str, choice: object, tone: Tone = Tone.PLAIN, **style: Any
    ) -> KioskButton:
        return self.adopt(KioskButton(self, self.look, self.words(key), choice, tone, **style))

    def adopt(self, target: KioskButton) -> KioskButton:
        target.chosen.connect(self.chosen)
        self.targets.append(target)
        if target.tone == Tone.MAIN:
            self.default = target
        return target

    def show_pane(self, index: int, area: QRect, name: str = "frame.video") -> None:
        pane = self.context.panes[index]
        pane.setAccessibleName(self.words(name))
        pane.setGeometry(area)
        pane.show()

    def draw_card(self, painter: QPainter, area: QRect, colour: QColor = theme.CARD) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRoundedRect(area, self.look.px(22), self.look.px(22))

    def arrange(self, area: QRect) -> None:
        raise NotImplementedError

    def begin(self) -> None:
        """Called once it has been arranged, so that video is decoded at the right size."""

    def take_focus(self) -> None:
        """Called once it is on show."""
        if self.look.keys and self.default:
            self.default.setFocus()

    def follow(self, screen: Screen) -> bool:
        """Show a new state of the same screen. False means that it needs a page of its own."""
        return False

    def animate(self, moment: AnimationState) -> float | None:
        """Draw the moment, and say in how many seconds the next is due if that matters."""
        return None

    def acknowledge(self, choice: object) -> None:
        """The protocol has accepted this choice, and stored it."""

    def first_focus(self, key: int) -> KioskButton | None:
        """Where this key puts the focus if no button has it, if not on the first or the last."""
        return None

    def take_key(self, key: int, text: str) -> bool:
        """Whether the page has a use of its own for the key."""
        return False
