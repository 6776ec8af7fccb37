"""How far a clip's sound is from its picture, through a PulseAudio server of our own.

The server's one sink is a null sink. A flash is timed when it is painted, and a beep when
`parec` hands it over from the sink's monitor. It needs Debian's pulseaudio, pulseaudio-utils and
libasound2-plugins.
"""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from app.kiosk.controller import KioskController
from app.kiosk.window import KioskWindow
from app.speaker import Speaker
from app.video import VideoView
from study.folder import Study
from study.protocol import Button, Device
from study.protocol.screens import Instructions
from tests.inputs.films import add_beeps, write_clip
from tests.visits import PAIRS_ONLY, opened, walk

BEEPS = 20
SIZE = 960, 720


@contextmanager
def null_sink(folder):
    """Until the block ends, this process and its children play into a private server."""
    socket = folder / "socket"
    (folder / "alsa.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }\n")
    os.environ.update(PULSE_SERVER=f"unix:{socket}", ALSA_CONFIG_PATH=str(folder / "alsa.conf"))
    modules = [
        "module-null-sink rate=48000 norewinds=1",
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
    ]
    command = ["pulseaudio", "-n", "--use-pid-file=no", "--exit-idle-time=-1", "--log-level=0"]
    private = {**os.environ, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
    with subprocess.Popen([*command, *(f"--load={m}" for m in modules)], env=private) as server:
        try:
            while not socket.exists() and server.poll() is None:
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


@contextmanager
def beeps_heard():
    """A list that gains the time at which each beep reaches the sink."""
    command = ["parec", "-d", "null.monitor", "--rate=48000", "--channels=1", "--latency-msec=5"]
    heard_s = []

    def listen():
        while block := recorder.stdout.read(240):
            now_s = time.perf_counter()
            loud = abs(np.frombuffer(block, np.int16)).max() > 4000
            if loud and (not heard_s or now_s > heard_s[-1] + 0.5):
                heard_s.append(now_s)

    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as recorder:
        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield heard_s
        finally:
            recorder.terminate()
            listener.join()


def in_the_player(application, folder):
    view = VideoView()
    view.resize(960, 720)
    view.show()
    view.load(add_beeps(write_clip(folder / "clip", steps=20 * BEEPS, size=SIZE)))
    view.finished.connect(application.quit)
    view.play(sound=True)
    application.exec()


def in_the_kiosk(application, folder):
    """One pair, of which each side has half of the beeps."""
    study = Study.create(folder / "study")
    shutil.rmtree(study.clips_folder)
    for name in "ab":
        add_beeps(write_clip(study.clips_folder / name, agent=name, steps=10 * BEEPS, size=SIZE))
    changes = PAIRS_ONLY | {"comparisons.whole_clips": True, "comparisons.count": 1}
    with opened(study, changes) as protocol:
        walk(protocol, lambda screen: isinstance(screen, Instructions))
        clock, started_s = protocol.clock, time.perf_counter() - protocol.clock.seconds - 5
        clock.now = lambda: time.perf_counter() - started_s
        window = KioskWindow(protocol.setup)
        window.open()
        controller = KioskController(protocol, window)
        protocol.press(Button.NEXT, Device.TOUCH)
        controller.pulse()
        QTimer.singleShot(1000 * BEEPS + 200, application.quit)
        application.exec()
        window.leave()


def main():
    if not shutil.which("pulseaudio"):
        print("Skipped: this needs pulseaudio.")
        return
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application, painted_s, paint = QApplication([]), {}, VideoView.paintEvent

    def timed_paint(view, event):
        paint(view, event)
        if view.step is not None and view.step % 20 == 10:
            painted_s.setdefault((id(view), view.step), time.perf_counter())

    VideoView.paintEvent = timed_paint
    with tempfile.TemporaryDirectory() as scratch, null_sink(Path(scratch)):
        started_s, before_mb = time.process_time(), resident_mb()
        speaker = Speaker()
        speaker.open()
        speaker.close()
        print(
            f"Loading and opening PortAudio: {time.process_time() - started_s:.3f} s of CPU, "
            f"{resident_mb() - before_mb:.0f} MB"
        )
        for name, play in (("The window's player", in_the_player), ("The kiosk", in_the_kiosk)):
            painted_s.clear()
            with beeps_heard() as heard_s:
                play(application, Path(scratch))
            late_ms = [1000 * min(np.array(heard_s) - at_s, key=abs) for at_s in painted_s.values()]
            print(
                f"{name}: {len(heard_s)} of {BEEPS} beeps. After the frame: median "
                f"{np.median(late_ms):+.0f} ms, from {min(late_ms):+.0f} to {max(late_ms):+.0f}"
            )


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


if __name__ == "__main__":
    main()
