import shutil
import time
from contextlib import ExitStack

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.kiosk.controller import KioskController
from app.kiosk.widgets.buttons import Arrow, KioskButton
from app.kiosk.window import KioskWindow
from study.folder import Study
from study.protocol.stages.stage import LEAST_REACTION_S
from tests.visits import opened, tiny_study, usual_choice
from tests.xserver import PATIENCE_S


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return tiny_study(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def study(template, tmp_path):
    return Study(shutil.copytree(template.folder, tmp_path / "study"))


class Kiosk:
    """A real window on a manual clock, and a visitor's three ways of pressing things."""

    def __init__(self, protocol, size, pin):
        self.protocol = protocol
        self.window = KioskWindow(protocol.setup, pin)
        self.window.hold_screen = lambda: None
        self.window.resize(*size)
        self.window.show()
        QTest.qWaitForWindowActive(self.window, round(1000 * PATIENCE_S))
        self.controller = KioskController(protocol, self.window)
        self._glass = QTest.createTouchDevice()

    def settle(self):
        until = time.monotonic() + PATIENCE_S
        while time.monotonic() < until:
            self.controller.pulse()
            QApplication.processEvents()
            if not self.protocol.awaits_paint:
                return
            time.sleep(0.001)  # QTest.qWait keeps the GIL, and so starves the decoding thread.
        raise TimeoutError(f"{self.protocol.screen} was never painted")

    def wait(self, seconds=None):
        """By default, until the next deadline."""
        self.settle()
        clock = self.protocol.clock
        clock.seconds = self.protocol.deadline if seconds is None else clock.seconds + seconds
        self.settle()

    def visible(self, kind=KioskButton):
        return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

    def target(self, choice):
        targets = sorted(self.visible(), key=lambda target: isinstance(target, Arrow))
        return next(target for target in targets if target.choice == choice)

    def point(self, choice, offset=None):
        target = self.target(choice)
        return target.mapTo(self.window, target.rect().center() + (offset or QPoint()))

    def mouse(self, choice, offset=None):
        QTest.mouseClick(self.window.windowHandle(), Qt.LeftButton, pos=self.point(choice, offset))

    def touch(self, choice, offset=None):
        point, handle = self.point(choice, offset), self.window.windowHandle()
        QTest.touchEvent(handle, self._glass).press(0, point).commit()
        QTest.touchEvent(handle, self._glass).release(0, point).commit()

    def key(self, key, modifier=Qt.NoModifier):
        QTest.keyClick(self.window.windowHandle(), key, modifier)

    def keyboard(self, choice):
        for _ in range(20):
            if self.target(choice).hasFocus():
                return self.key(Qt.Key_Return)
            self.key(Qt.Key_Tab)
        raise AssertionError(f"Tab never reaches {choice}")

    def skip_to(self, reached, inspect=lambda: None):
        """As `walk`, but straight through the protocol."""
        while inspect() or not reached(screen := self.protocol.screen):
            self.wait(1)
            assert self.protocol.press(usual_choice(screen))
            self.settle()

    def walk(self, until, device="mouse", inspect=lambda: None):
        reached = (lambda screen: isinstance(screen, until)) if isinstance(until, type) else until
        self.settle()
        while inspect() or not reached(screen := self.protocol.screen):
            if (choice := usual_choice(screen)) is None:
                self.wait()
            else:
                self.wait(max(0.5, self.protocol.guarded_s + 0.01))
                getattr(self, device)(choice)
                self.settle()
                assert self.protocol.screen != screen
        if self.protocol.asking:
            self.wait(1.5 * LEAST_REACTION_S)


@pytest.fixture
def start(study, qtbot):
    def start(changes=None, size=(1366, 768), pin=None):
        kiosk = Kiosk(stack.enter_context(opened(study, changes)), size, pin)
        stack.callback(kiosk.window.deleteLater)
        stack.callback(kiosk.window.leave)
        return kiosk

    with ExitStack() as stack:
        yield start
