"""Kills a kiosk in mid-visit, again and again: `python -m tests.kills KILLS [PRESET [SEED]]`."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from random import Random

from study.clips.clip import STEPS_FILE, write_description
from study.folder import Study
from tests import museum
from tests.xserver import BRISK, START_BUTTON, virtual_desktop

SETTINGS = BRISK | {"ratings.window_steps": 3, "ratings.timeout_s": 120, "comparisons.count": 0}
# The digit that gave each of the last visit's answers.
STORED_DIGITS = """
    SELECT digit FROM (
        SELECT visit, at, value AS digit FROM responses
        UNION ALL SELECT visit, at, value + 3 FROM ratings
        UNION ALL SELECT visit, at, CASE outcome
            WHEN 'left' THEN 1 WHEN 'equal' THEN 2 WHEN 'incomparable' THEN 3 END FROM comparisons
    ) WHERE visit = (SELECT id FROM visits ORDER BY rowid DESC) ORDER BY at"""


def ratings_due(screen):
    screen.walk_to_prompt()
    while True:
        screen.wait_for_prompt()
        yield museum.RATING


def answer_until_killed(screen, study, rng):
    """The digits pressed, and how many of them the screen had moved on from."""
    pressed, accepted = [], 0
    with screen.kiosk(study, "--windowed") as kiosk:
        if not screen.wait(START_BUTTON):
            screen.kill(kiosk)
            raise AssertionError(f"the study did not open: {kiosk.stderr.read()}")
        if study.settings().languages:
            screen.wait_for_frames()
            due, most = museum.answers_due(screen, rng.choice("12")), museum.ANSWERS
        else:
            due, most = ratings_due(screen), 3
        for left, kind in zip(reversed(range(rng.randint(1, most))), due, strict=False):
            pressed.append(rng.randint(1, 3))
            screen.key(str(pressed[-1]))
            # Most kills land within the few milliseconds in which the answer is being written.
            patience_s = 30 if left else rng.uniform(0, rng.choice((0.002, 0.01, 0.1)))
            accepted += museum.moved_on(screen, kind, patience_s) is not None
        time.sleep(rng.choice((0, 0, 0, rng.uniform(0, 0.3))))
        screen.kill(kiosk)
    return pressed, accepted


def hasten(study):
    """`compare` keeps its design, with its clips cut short. Any other only has ratings."""
    if not study.settings().languages:
        study.change_settings(SETTINGS)
        return
    for clip in study.clips():
        (clip.folder / STEPS_FILE).unlink()
        write_description(clip.folder, replace(clip, steps=3))


def kill_repeatedly(screen, study, kills, seed=0):
    """Fails on a lost or altered answer. Gives the numbers pressed, accepted and stored."""
    hasten(study)
    rng, totals = Random(seed), [0, 0, 0]
    for visits in range(1, kills + 1):
        pressed, accepted = answer_until_killed(screen, study, rng)
        with study.open_store() as store:
            assert store.scalar("PRAGMA integrity_check") == "ok"
            assert store.scalar("SELECT count(*) FROM visits") == visits
            stored = [digit for (digit,) in store.query(STORED_DIGITS)]
        assert len(stored) >= accepted and stored == pressed[: len(stored)], (pressed, stored)
        totals = [a + b for a, b in zip(totals, (len(pressed), accepted, len(stored)), strict=True)]
    return totals


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, virtual_desktop() as screen:
        study = Study.create(Path(folder) / "study", *sys.argv[2:3])
        counts = kill_repeatedly(screen, study, int(sys.argv[1]), *map(int, sys.argv[3:]))
    print("None lost: {} answers pressed, {} accepted on screen, {} stored.".format(*counts))
