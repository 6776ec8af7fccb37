"""The kiosk's window: it holds one page at a time, takes the keys, and stays shut if locked."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QKeyEvent,
    QMouseEvent,
    QPalette,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from app.kiosk import x11
from app.kiosk.pages import PAGES, Page, PageContext
from app.kiosk.pages.pin_pad import PinCheck, PinPage
from app.kiosk.presses import HeldKeys, age_s
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Tone
from app.kiosk.widgets.geometry import REST, columns, rows
from app.kiosk.widgets.header import Header
from app.kiosk.widgets.text import Label
from app.kiosk.widgets.video_pane import VideoPane
from study.pin import Pin
from study.protocol import Device, Setup, visit_length_s
from study.protocol.screens import Attract, ConfirmStop, OutOfOrder, Screen, StillThere

Key = Qt.Key
Modifier = Qt.KeyboardModifier
_TITLE_BAR_PX = 40
_SHORTCUT = Modifier.ControlModifier | Modifier.AltModifier | Modifier.MetaModifier
_IGNORED = (Key.Key_Escape, Key.Key_Shift, Key.Key_Meta, Key.Key_Super_L, Key.Key_Super_R)
_ACCEPTING = (Key.Key_Return, Key.Key_Enter, Key.Key_Space)
_MOVES: dict[int, int] = {
    **dict.fromkeys((Key.Key_Tab, Key.Key_Down, Key.Key_Right), 1),
    **dict.fromkeys((Key.Key_Backtab, Key.Key_Up, Key.Key_Left), -1),
}


def _next_focus(
    page: Page, targets: list[KioskButton], focused: KioskButton | None, key: int
) -> KioskButton:
    step = _MOVES[key] * (-1 if page.mirrored and key in (Key.Key_Left, Key.Key_Right) else 1)
    if focused:
        return targets[(targets.index(focused) + step) % len(targets)]
    first = page.first_focus(key)
    return first if first and first in targets else targets[min(step, 0)]


class KioskWindow(QWidget):
    """The participants' window. With a `pin` it fills the screen, and only the PIN closes it.

    `chosen` gives each choice with its device and age. `closing` comes before it goes.
    """

    chosen = Signal(object, object, float)
    activity = Signal()
    focus_changed = Signal(bool)
    closing = Signal()

    def __init__(self, setup: Setup, pin: Pin | None = None, *, preview: bool = False) -> None:
        super().__init__()
        self.look = look = theme.Look(setup.wording)
        self.page: Page | None = None
        self._setup = setup
        self._lock = PinCheck(pin) if pin else None
        self._screen: Screen | None = None
        self._code: str | None = None
        self._keys = HeldKeys()
        self.setWindowTitle(f"{setup.settings.title} – Atrium kiosk")
        self.setPalette(QPalette(theme.NIGHT, theme.NIGHT))
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(480, 480)
        self.panes = VideoPane(self, look), VideoPane(self, look)
        self._visit_s = visit_length_s(setup.design, setup.clips)
        self.header = self._new_header()
        self._staff = KioskButton(self, look, look.words("lock.staff"), None, Tone.LINK, size=16)
        self._staff.chosen.connect(self._ask_pin)
        self._preview = Label(self, look, look.words("frame.preview"), 15, theme.SKY, bold=True)
        self._preview.setVisible(preview)

    def _new_header(self) -> Header:
        header = Header(self, self.look)
        header.hide()
        header.stop.chosen.connect(self.chosen)
        return header

    def use(self, setup: Setup) -> None:
        """Take the language and condition of the screens to come."""
        if setup is not self._setup:
            self._setup, self.look.words = setup, setup.wording
            self.header.show_state(None, None)
            self.header.deleteLater()
            self.header = self._new_header()
            self._screen = None

    def open(self) -> None:
        room = self.screen().availableGeometry().size()
        if not self._lock:
            self.resize(min(1366, room.width()), min(768, room.height() - _TITLE_BAR_PX))
            self.show()
        else:
            self.setWindowFlags(
                Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
            )
            self.setGeometry(self.screen().geometry())
            self.showFullScreen()
        self.activateWindow()

    def present(
        self, screen: Screen, progress: Callable[[], tuple[float, float] | None], code: str | None
    ) -> None:
        """`progress` is asked only if the screen is a new one."""
        if screen is self._screen or (screen == self._screen and code == self._code):
            return
        self._screen, self._code = screen, code
        if isinstance(screen, Attract):
            self.look.keys = False
        self.header.show_state(progress(), code)
        self.header.stop.setVisible(not isinstance(screen, StillThere | ConfirmStop))
        if isinstance(self.page, PinPage) and isinstance(screen, Attract | OutOfOrder):
            return
        if not (self.page and self.page.follow(screen)):
            self._show_screen()

    def paint_now(self) -> None:
        """Draw whatever has changed, and hand it to the display, before returning."""
        QCoreApplication.sendEvent(self, QEvent(QEvent.Type.UpdateRequest))
        x11.wait_until_drawn()

    def _context(self) -> PageContext:
        return PageContext(self, self.look, self._setup, self.panes, self._code, self._visit_s)

    def _show_screen(self) -> None:
        assert self._screen is not None
        page = PAGES[type(self._screen)](self._context(), self._screen)
        page.chosen.connect(self.chosen)
        page.activity.connect(self.activity)
        self._turn_to(page)
        page.follow(self._screen)
        self._staff.setVisible(bool(self._lock) and isinstance(self._screen, Attract | OutOfOrder))

    def _turn_to(self, page: Page) -> None:
        self.setFocus()
        if self.page:
            self.page.hide()
            self.page.deleteLater()
        for pane in self.panes:
            pane.unload()
            pane.hide()
        self.page = page
        self._arrange()
        page.lower()
        page.show()
        page.begin()
        page.take_focus()

    def _arrange(self) -> None:
        look, px = self.look, self.look.px
        look.fit(self.size())
        area = self.rect().adjusted(px(36), px(14), -px(36), -px(24))
        if not self.header.isHidden():
            strip, area = rows(area, [look.target(50), REST], px(12))
            self.header.arrange(strip)
        corner = rows(self.rect(), [look.target(48), REST])[0]
        self._staff.setGeometry(columns(corner, [REST, px(110)], rtl=look.words.right_to_left)[1])
        self._preview.setGeometry(QRect(0, self.height() - px(24), self.width(), px(24)))
        if self.page:
            self.page.setGeometry(self.rect())
            self.page.arrange(area)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _ask_pin(self) -> None:
        if self._lock and self._staff.isVisible():
            page = PinPage(self._context(), self._lock)
            page.unlocked.connect(self.leave)
            page.dismissed.connect(self._show_screen)
            self._staff.hide()
            self._turn_to(page)

    def leave(self) -> None:
        self._lock = None
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(not self._lock)
        if not self._lock:
            self.closing.emit()
            for pane in self.panes:
                pane.clear()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self.focus_changed.emit(self.isActiveWindow())
        if self._lock and event.type() in (
            QEvent.Type.ActivationChange,
            QEvent.Type.WindowStateChange,
        ):
            QTimer.singleShot(200, self, self.hold_screen)

    def hold_screen(self) -> None:
        """If locked, take back the screen and the keyboard from whatever has taken them."""
        if not (self._lock and self.isVisible()):
            return
        if self.isMinimized() or not self.isFullScreen():
            self.showFullScreen()
        if not self.isActiveWindow():
            self.raise_()
            self.activateWindow()
        if self.windowHandle().isExposed() and x11.in_use():
            self.windowHandle().setKeyboardGrabEnabled(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.activity.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return False  # Tab comes to `keyPressEvent` like any other key.

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._keys.release(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, page = event.key(), self.page
        if not (page and self._keys.is_fresh(event)) or key in _IGNORED:
            return
        if event.modifiers() & _SHORTCUT or key in (Key.Key_Control, Key.Key_Alt):
            if key == Key.Key_Q:
                self._ask_pin()
            return
        if not self.look.keys:
            self.look.keys = True
            self.update()
        self.activity.emit()
        if page.take_key(key, event.text()):
            return
        targets = [
            target
            for target in (*page.targets, self.header.stop, self._staff)
            if target.isVisible() and target.isEnabled()
        ]
        focused = next((target for target in targets if target is self.focusWidget()), None)
        if key in _MOVES and targets:
            _next_focus(page, targets, focused, key).setFocus()
            return
        digit = str(int(event.text())) if event.text().isdecimal() else None
        chosen = next((target for target in targets if target.hotkey == digit), None)
        if chosen := (focused or page.default) if key in _ACCEPTING else chosen:
            chosen.chosen.emit(chosen.choice, Device.KEYBOARD, age_s(event))
