"""The researcher window: it fits, exports and reports."""

import time

import pandas as pd

from app import api
from tests.windows.wine import windows_path
from tests.xserver import PATIENCE_S, eventually

# Points in a window that fills a screen of 1366 by 768.
PAGES = {"results": (50, 118), "reward": (145, 118), "charm": (268, 118)}
EMPTY_MENU_BAR = (700, 31)


def wait_for(condition):
    """A fit under Wine takes minutes, on a busy machine."""
    return eventually(condition, 1, 5 * PATIENCE_S)


def active_title(screen):
    return screen.xdotool("getactivewindow", "getwindowname").strip()


def save_to(screen, shortcut, path):
    """Wine gives the window no focus when a dialog closes, so it is clicked first."""
    screen.xdotool("mousemove", *EMPTY_MENU_BAR, "click", 1, "sleep", 1, "key", shortcut)
    wait_for(lambda: (title := active_title(screen)) and "Atrium" not in title)
    screen.xdotool("sleep", 3, "key", "Home", "shift+End", "BackSpace")
    screen.xdotool("type", "--delay", 30, windows_path(path))
    screen.xdotool("key", "Return")


def window(screen, folder, people=20):
    study, report = api.Study.new(folder / "étude"), folder / "report.html"
    study.simulate(people)
    with screen.python("-m", "app", windows_path(study.folder)) as process:
        wait_for(lambda: "(simulated)" in active_title(screen))
        screen.photograph("window")
        screen.xdotool("key", "ctrl+3", "sleep", 2)
        for name, page in PAGES.items():
            screen.xdotool("mousemove", *page, "click", 1)
            wait_for(lambda name=name: any(study.folder.glob(f"derived/fits/*-{name}-*")))
            time.sleep(3)
            screen.photograph(name)
        save_to(screen, "ctrl+e", folder)
        wait_for(
            (exported := folder / "étude-export" / "data" / "description-ratings_data.csv").exists
        )
        save_to(screen, "ctrl+r", report)
        wait_for(report.exists)
        screen.xdotool("mousemove", *EMPTY_MENU_BAR, "click", 1, "sleep", 2)
        screen.photograph("reported")
        screen.xdotool("key", "ctrl+q")
        assert process.wait(PATIENCE_S) == 0, process.stdout.read()
    ratings, page = len(study.ratings()), report.read_text(encoding="utf-8")
    assert len(pd.read_csv(exported)) == ratings
    assert f"{people} simulated participants" in page
    return f"{len(PAGES)} pages fitted, {ratings} ratings exported, and the report written"
