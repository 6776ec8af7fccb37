"""Kills a kiosk in mid-visit, again and again: `python -m tests.kills 200`."""

import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from study.folder import Study
from tests.xserver import BRISK, CARD_RIM, START_BUTTON, desk

SETTINGS = BRISK | {"ratings.window_steps": 3, "ratings.timeout_s": 120, "comparisons.count": 0}


def answer_until_killed(screen, study, rng):
    """The ratings pressed, and how many of them the screen had moved on from."""
    pressed, accepted = [], 0
    with screen.kiosk(study, "--windowed") as kiosk:
        if not screen.wait(START_BUTTON):
            os.killpg(kiosk.pid, signal.SIGKILL)
            raise AssertionError(f"the study did not open: {kiosk.stderr.read()}")
        screen.walk_to_prompt()
        for left in reversed(range(rng.randint(1, 3))):
            screen.wait_for_prompt()
            pressed.append(rng.randint(-2, 2))
            screen.key(str(pressed[-1] + 3))
            # Most kills land within the few milliseconds in which the answer is being written.
            patience_s = 30 if left else rng.uniform(0, rng.choice((0.002, 0.01, 0.1)))
            accepted += screen.wait(CARD_RIM, amber=False, timeout_s=patience_s) is not None
        time.sleep(rng.choice((0, 0, 0, rng.uniform(0, 0.3))))
        os.killpg(kiosk.pid, signal.SIGKILL)
    return pressed, accepted


def kill_repeatedly(screen, study, kills):
    """Fails on a lost or altered answer. Gives the numbers pressed, accepted and stored."""
    study.change_settings(SETTINGS)
    rng, totals = Random(0), [0, 0, 0]
    for visits in range(1, kills + 1):
        pressed, accepted = answer_until_killed(screen, study, rng)
        with study.open_store() as store:
            assert store.scalar("PRAGMA integrity_check") == "ok"
            assert store.scalar("SELECT count(*) FROM visits") == visits
            rows = store.query(
                "SELECT value FROM ratings WHERE visit = "
                "(SELECT id FROM visits ORDER BY rowid DESC) ORDER BY position"
            )
        stored = [value for (value,) in rows]
        assert len(stored) >= accepted and stored == pressed[: len(stored)], (pressed, stored)
        totals = [a + b for a, b in zip(totals, (len(pressed), accepted, len(stored)), strict=True)]
    return totals


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, desk() as screen:
        counts = kill_repeatedly(screen, Study.create(Path(folder) / "study"), int(sys.argv[1]))
    print("None lost: {} answers pressed, {} accepted on screen, {} stored.".format(*counts))
