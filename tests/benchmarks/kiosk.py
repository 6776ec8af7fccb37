"""The kiosk's speed, measured from outside its processes under Xvfb with XTEST input.

The baseline of each ratio is the target. Linux only.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np

from study.clips.clip import STEPS_FILE, write_description
from study.folder import Study
from tests import museum
from tests.xserver import (
    BRISK,
    CARD_RIM,
    FACES,
    PAIR_VIDEOS,
    START_BUTTON,
    children,
    virtual_desktop,
)

REFRESH_S = 1 / 60


def show(name, value, target, unit):
    print(f"{name}: {value:.3g} {unit} (target {target:g}, ratio {value / target:.2f})", flush=True)


def new_study(folder, changes):
    study = Study.create(tempfile.mkdtemp(dir=folder))
    study.change_settings(BRISK | changes)
    return study


def starts(screen, folder):
    study, times, returns = new_study(folder, {}), [], []
    for _ in range(3):
        with screen.kiosk(study, "--windowed") as kiosk:
            began = time.perf_counter()
            times.append(screen.wait(START_BUTTON) - began)
            time.sleep(0.3)
            began = time.perf_counter()
            os.kill(children(kiosk)[0], signal.SIGKILL)
            screen.wait(START_BUTTON, amber=False)
            returns.append(screen.wait(START_BUTTON) - began)
    show("Command to attract screen, median of 3", np.median(times), 1, "s")
    show("Crash to attract screen, worst of 3", max(returns), 3, "s")


def ratings(screen, folder, count=30):
    study = new_study(folder, {"ratings.window_steps": 6, "comparisons.count": 0})
    rng, delays, turns, timeouts = Random(0), [], [], []
    with screen.kiosk(study, "--windowed"):
        screen.wait(START_BUTTON)
        opened = screen.walk_to_prompt()
        for trial in range(count):
            screen.point_at(FACES[0])
            time.sleep(rng.uniform(0.15, 0.3))
            pressed = screen.click() if trial % 2 else screen.key("3")
            delays.append(pressed - opened)
            turns.append(screen.wait(CARD_RIM, amber=False) - pressed)
            opened = screen.wait(CARD_RIM)
        for _ in range(2):
            timeouts.append(screen.wait(CARD_RIM, amber=False) - opened)
            opened = screen.wait(CARD_RIM)
    with study.open_store() as store:
        rows = store.query("SELECT delay_s FROM ratings ORDER BY position LIMIT ?", [count])
    errors = np.abs(np.array(rows, dtype=float)[:, 0] - delays) * 1000
    show(
        f"Error of the recorded delay, 95th centile of {count}", np.quantile(errors, 0.95), 2, "ms"
    )
    show(
        "Timeout's distance from 5 s, worst of 2", max(abs(t - 5) for t in timeouts) * 1e3, 20, "ms"
    )
    show(f"Rating to next frame, worst of {count}", max(turns) * 1000, 50, "ms")


@contextmanager
def fit_running(folder):
    """Fits CHARM to a simulated study over and over, in a process of its own."""
    atrium = [sys.executable, "-m", "app"]
    study, quiet = (
        new_study(folder, {"comparisons.count": 0}),
        dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL),
    )
    simulate = [*atrium, "simulate", study.folder, "--participants", "40"]
    subprocess.run(simulate, check=True, **quiet)
    fits, finished = [], threading.Event()

    def fit():
        while not finished.is_set():
            fits.append(subprocess.Popen([*atrium, "fit", "charm", study.folder], **quiet))
            if fits[-1].wait() > 0:
                return

    thread = threading.Thread(target=fit)
    thread.start()
    try:
        yield
        assert thread.is_alive(), "the fit failed"
    finally:
        finished.set()
        fits[-1].kill()
        thread.join()


def frame_times(screen):
    """When each of the two videos was drawn, until the prompt opens."""
    times = [], []
    while not screen.is_amber(CARD_RIM):
        at, areas = screen.drawn(1)
        for video, (x, y) in zip(times, PAIR_VIDEOS, strict=True):
            if any(0 <= x - left < wide and 0 <= y - top < high for left, top, wide, high in areas):
                video.append(at)
    return times


def late_frames(times, began, frames, fps):
    """A frame is late unless it is drawn within one refresh of a 60 Hz display of its time."""
    lateness = np.subtract.outer(times, began + np.arange(1, frames) / fps)
    return int((np.abs(lateness) > REFRESH_S).all(axis=0).sum())


def pairs(screen, folder, count=4):
    study = new_study(folder, {"ratings.rollouts": 0})
    frames, fps = study.settings().comparisons.segment_steps, study.clips()[0].fps
    late, turns = 0, []
    with fit_running(folder), screen.kiosk(study, "--windowed") as kiosk:
        screen.wait(START_BUTTON)
        screen.walk_to_prompt()
        for _ in range(count):
            time.sleep(0.6)
            pressed = screen.key("1")
            began = screen.wait(CARD_RIM, amber=False)
            assert min(screen.colour(point) for point in PAIR_VIDEOS) != (0x0E, 0x18, 0x25)
            turns.append(began - pressed)
            late += sum(late_frames(times, began, frames, fps) for times in frame_times(screen))
        peak = memory_mb(kiosk, "VmHWM")
    show(
        f"Comparison to the next pair's first frames, worst of {count}", max(turns) * 1e3, 50, "ms"
    )
    total = 2 * count * (frames - 1)
    show(f"Late frames of {total}, with two clips and a fit", 100 * late / total, 0.5, "%")
    show("Peak memory, both processes", peak, 250, "MB")


def compare(screen, folder):
    """One visit of the preset `compare`, as it comes, up to its last pair."""
    study, times, turns = Study.create(tempfile.mkdtemp(dir=folder), "compare"), [], {}
    for _ in range(3):
        with screen.kiosk(study, "--windowed"):
            began = time.perf_counter()
            times.append(screen.wait(START_BUTTON) - began)
    show("compare: command to attract screen, median of 3", np.median(times), 1, "s")
    with screen.kiosk(study, "--windowed") as kiosk:
        screen.wait(START_BUTTON)
        screen.wait_for_frames()
        for kind in museum.answers_due(screen, "2"):
            pressed = screen.key("2")
            turns.setdefault(kind, []).append(museum.moved_on(screen, kind) - pressed)
        peak = memory_mb(kiosk, "VmHWM")
    for kind, seconds in turns.items():
        show(
            f"compare: {kind} to next frame, worst of {len(seconds)}", max(seconds) * 1e3, 50, "ms"
        )
    show("compare: peak memory, both processes", peak, 250, "MB")


def memory_mb(kiosk, field):
    texts = (Path(f"/proc/{pid}/status").read_text() for pid in (kiosk.pid, *children(kiosk)))
    return sum(int(re.search(rf"{field}:\s*(\d+)", text)[1]) for text in texts) * 1024 / 1e6


def endurance(screen, folder, clips=2000, warm_up=100):
    """Pairs of two frames each, that time out at once, in two visits."""
    changes = {"ratings.rollouts": 0, "comparisons.count": (clips + warm_up) // 4 + 5}
    changes |= {"comparisons.segment_steps": 2, "comparisons.timeout_s": 0.001}
    study = new_study(folder, changes | {"kiosk.timeouts_in_a_row": 10_000})
    originals = study.clips()
    for number, clip in zip(range(16), cycle(originals)):
        copy = shutil.copytree(clip.folder, study.clips_folder / f"short-{number}")
        (copy / STEPS_FILE).unlink()
        write_description(copy, replace(clip, task="short", agent=str(number), steps=6, fps=500))
    study.change_settings({"visit.tasks": ["short"]})
    shown, sizes = 0, []
    with screen.kiosk(study, "--windowed") as kiosk, study.open_store() as store:
        while shown < clips + warm_up:
            screen.key("Return")
            time.sleep(0.2)
            screen.drawn(0)
            shown = 2 * store.scalar("SELECT count(*) FROM comparisons WHERE status = 'timed_out'")
            if shown >= warm_up:
                sizes.append(memory_mb(kiosk, "VmRSS"))
    growth = np.median(sizes[-7:]) - np.median(sizes[:7])
    show(f"Growth of memory over {clips} clips", growth, 10, "MB")


MEASURES = {measure.__name__: measure for measure in (starts, ratings, pairs, compare, endurance)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, virtual_desktop() as x_server:
        for name in sys.argv[1:] or MEASURES:
            MEASURES[name](x_server, scratch)
