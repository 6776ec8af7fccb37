"""The kiosk: a whole visit, its recorded delays, and kills."""

import time
from random import Random

import numpy as np

from study.folder import Study
from study.store.backups import list_backups
from tests import museum
from tests.kills import SETTINGS, hasten, kill_repeatedly
from tests.windows.wine import PIN
from tests.xserver import CARD_RIM, FACES, PATIENCE_S, START_BUTTON, eventually

MOST_ERROR_MS = 20
KEEP_BUTTON = (480, 676)


def rows(study, sql):
    with study.read_store() as store:
        return store.query(sql)


def close_with_the_pin(screen, kiosk):
    assert screen.wait(START_BUTTON)
    museum.settle(screen)
    screen.xdotool("key", "ctrl+q")
    museum.settle(screen)
    screen.xdotool("key", "--delay", 50, *PIN, "Return")
    assert kiosk.wait(PATIENCE_S) == 0, kiosk.stdout.read()


def visit(screen, folder):
    """The preset `compare` with its clips cut short, in Spanish, from first screen to first."""
    study = Study.create(folder / "visita ñ 研究", "compare")
    hasten(study)
    screen.key = lambda *names: screen.xdotool("key", "+".join(names)) or time.perf_counter()
    with screen.kiosk(study) as kiosk:
        assert screen.wait(START_BUTTON)
        screen.wait_for_frames()
        screen.photograph("attract")
        for kind in museum.answers_due(screen, "2"):
            screen.photograph(kind)
            screen.key("2")
            assert museum.moved_on(screen, kind)
        while rows(study, "SELECT status FROM visits") == [("in_progress",)]:
            museum.settle(screen)
            screen.key("2")
            museum.settle(screen)
            screen.key("Return")
        museum.settle(screen)
        screen.photograph("debriefing")
        # It ignores presses for its first 3 s.
        screen.xdotool("mousemove", *KEEP_BUTTON, "sleep", 4, "click", 1)
        close_with_the_pin(screen, kiosk)
    assert rows(study, "SELECT status, language FROM visits") == [("completed", "es")]
    assert rows(study, "SELECT value FROM ratings") == [(-1,)] * 8
    assert rows(study, "SELECT outcome FROM comparisons") == [("equal",)] * 3
    assert list_backups(study)
    return f"8 ratings, 3 pairs and {len(rows(study, 'SELECT 1 FROM responses'))} replies stored"


def delays(screen, folder, count=30):
    """From the prompt's pixels to the press leaving, by keys and clicks in turn.

    Every fifth press waits in the queue of a kiosk that is frozen for 0.25 s.
    """
    study, rng, measured = Study.create(folder / "delays"), Random(0), []
    study.change_settings(SETTINGS | {"ratings.window_steps": 6})
    with screen.kiosk(study):
        assert screen.wait(START_BUTTON)
        screen.walk_to_prompt()
        screen.wait_for_prompt()
        screen.key("3")
        (screens,) = screen.pythons("app.kiosk")
        screen.point_at(FACES[0])
        for trial in range(count):
            screen.wait(CARD_RIM, amber=False)
            opened = screen.wait(CARD_RIM)
            time.sleep(rng.uniform(0.4, 1))
            if is_frozen := trial % 5 == 0:
                screens.suspend()
            measured.append((screen.click() if trial % 2 else screen.key("3")) - opened)
            if is_frozen:
                time.sleep(0.25)
                screens.resume()
        eventually(lambda: len(rows(study, "SELECT 1 FROM ratings")) > count)
    recorded = np.array(rows(study, "SELECT delay_s FROM ratings ORDER BY position"), float)
    errors_ms = 1000 * (recorded[1:, 0] - measured)
    errors_ms = errors_ms[~np.isnan(errors_ms)]  # A flagged trial has no delay.
    worst_ms = np.abs(errors_ms).max()
    assert worst_ms < MOST_ERROR_MS and len(errors_ms) >= 0.9 * count, errors_ms.round(1)
    return (
        f"{len(errors_ms)} of {count} unflagged, with a mean error of {errors_ms.mean():.1f} ms, "
        f"and {worst_ms:.1f} at worst"
    )


def kills(screen, folder, count=10):
    """All its processes at once; then only the screens, which must come back."""
    study = Study.create(folder / "kills")
    pressed, accepted, stored = kill_repeatedly(screen, study, count)
    with screen.kiosk(study) as kiosk:
        assert screen.wait(START_BUTTON)
        screen.walk_to_prompt()
        screen.pythons("app.kiosk")[0].kill()
        eventually(lambda: rows(study, "SELECT 1 FROM events WHERE kind = 'crash'"))
        close_with_the_pin(screen, kiosk)
    assert set(rows(study, "SELECT status FROM visits")) == {("interrupted",)}
    return f"in {count}, {pressed} answers pressed, {accepted} accepted on screen, {stored} stored"
