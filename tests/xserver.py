"""A kiosk seen from outside: an X server of its own, real input events, and the pixels."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import damage, xtest

from study.protocol.stages.stage import DOUBLE_PRESS_S

# Only a failing test waits this long.
PATIENCE_S = 180.0
AMBER = (0xFF, 0xC8, 0x57)
# Points on a screen of 1366 by 768.
START_BUTTON = (100, 525)
CARD_RIM = (683, 742)
FACES = {value: (890 + 172 * value, 640) for value in range(-2, 3)}
PAIR_VIDEOS = (356, 340), (1010, 340)
# Straight from consent to the trials, with a prompt that does not blink.
BRISK = {
    "visit.questionnaire": False,
    "visit.ask_repeat": False,
    "visit.practice": False,
    "ratings.blink_hz": 0,
}


def eventually(condition, pause_s=0.05, patience_s=PATIENCE_S):
    until = time.monotonic() + patience_s
    while not (result := condition()):
        if time.monotonic() > until:
            raise TimeoutError
        time.sleep(pause_s)
    return result


class XScreen:
    def __init__(self, name):
        self.x = Display(name)
        self.root = self.x.screen().root
        self.env = os.environ | {
            "DISPLAY": name,
            "QT_QPA_PLATFORM": "xcb",
            "PYTHONDONTWRITEBYTECODE": "",
            "WAKEPY_FAKE_SUCCESS": "yes",  # Leaves the real desktop's power settings alone.
        }
        self.x.damage_query_version()
        self.root.damage_create(damage.DamageReportRawRectangles)
        self.x.sync()

    def colour(self, point):
        data = self.root.get_image(*point, 1, 1, X.ZPixmap, 0xFFFFFFFF).data
        # python-xlib hands over as text any bytes that happen to be valid UTF-8.
        blue, green, red, _ = data.encode() if isinstance(data, str) else data
        return red, green, blue

    def is_amber(self, point):
        return self.colour(point) == AMBER

    def drawn(self, timeout_s):
        """Wait for drawing, and give the time and the areas drawn, as (x, y, width, height)."""
        if not self.x.pending_events():
            select.select([self.x], [], [], max(0, timeout_s))
        at = time.perf_counter()
        events = [self.x.next_event() for _ in range(self.x.pending_events())]
        areas = [event.area for event in events if hasattr(event, "area")]
        return at, [(area.x, area.y, area.width, area.height) for area in areas]

    def wait(self, point, *, amber=True, timeout_s=PATIENCE_S):
        """When the point turned amber, or stopped being so; None if it did not in time."""
        at = time.perf_counter()
        until = at + timeout_s
        while self.is_amber(point) != amber:
            if at > until:
                return None
            at, _ = self.drawn(min(0.05, until - at))
        return at

    def wait_for_frames(self):
        """Wait for fresh drawing, which shows that the kiosk is past what it drew before.

        Thrice, since one frame can arrive in parts.
        """
        for _ in range(3):
            self.x.sync()
            self.drawn(0)
            eventually(lambda: self.drawn(0.05)[1], 0)

    def wait_for_prompt(self):
        """Wait until a press is sure to count: the prompt's clock starts after its first paint."""
        assert self.wait(CARD_RIM)
        time.sleep(DOUBLE_PRESS_S + 0.01)
        self.wait_for_frames()

    def send(self, *events):
        """Send XTEST events, and give the time at which they left."""
        for kind, detail in events:
            xtest.fake_input(self.x, kind, detail)
        at = time.perf_counter()
        self.x.flush()
        return at

    def code(self, name):
        return self.x.keysym_to_keycode(XK.string_to_keysym(name))

    def key(self, *names):
        codes = [self.code(name) for name in names]
        return self.send(
            *((X.KeyPress, c) for c in codes), *((X.KeyRelease, c) for c in codes[::-1])
        )

    def point_at(self, point):
        xtest.fake_input(self.x, X.MotionNotify, x=point[0], y=point[1])
        self.x.sync()

    def click(self, point=None):
        if point:
            self.point_at(point)
        return self.send((X.ButtonPress, 1), (X.ButtonRelease, 1))

    def walk_to_prompt(self):
        """Press Enter, which does nothing in a trial, until the first prompt opens."""
        return eventually(lambda: self.key("Return") and self.wait(CARD_RIM, timeout_s=0.1), 0)

    @contextmanager
    def kiosk(self, study, *options):
        """Gives the running command. Leaving kills whatever is left of it."""
        self.wait(START_BUTTON, amber=False)
        self.point_at((5, 400))
        # Under `nohup` or in the background, the tests would pass on signals that are ignored.
        command = ["env", "--default-signal", sys.executable, "-m", "app", "kiosk"]
        command += [str(study.folder), *options]
        with subprocess.Popen(
            command, env=self.env, stderr=subprocess.PIPE, text=True, process_group=0
        ) as process:
            try:
                yield process
            finally:
                self.kill(process)

    def kill(self, kiosk):
        with suppress(ProcessLookupError):
            os.killpg(kiosk.pid, signal.SIGKILL)


def children(process):
    """The ids of a kiosk command's own processes. The screens come first."""
    listed = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [int(pid) for pid in listed.split()]


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def virtual_desktop(*, window_manager=False, screen=XScreen):
    """A kiosk is 768 high on it: in full screen, or in a window that leaves room for a title."""
    size = "1366x768x24" if window_manager else "1366x808x24"
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", size, "-nolisten", "tcp"]
    with _running(command, stdout=subprocess.PIPE, text=True) as server:
        opened = screen(f":{server.stdout.readline().strip()}")
        try:
            if window_manager:
                with _running(["openbox"], env=opened.env):
                    check = opened.x.intern_atom("_NET_SUPPORTING_WM_CHECK")
                    eventually(lambda: opened.root.get_full_property(check, X.AnyPropertyType))
                    yield opened
            else:
                yield opened
        finally:
            opened.x.close()
