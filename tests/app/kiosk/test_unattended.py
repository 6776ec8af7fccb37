"""The real command, seen from outside on an X server of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from Xlib import X
from Xlib.ext import screensaver

from app.kiosk.supervision import new_clips, supervisor
from app.kiosk.supervision.child import ScreensProcess
from study.errors import StudyError
from study.frames import read_frames
from study.pin import read_pin
from study.records import Source
from study.store import Store
from study.store.backups import list_backups
from tests.inputs.films import write_clip
from tests.kills import kill_repeatedly
from tests.platforms import ON_WINDOWS
from tests.xserver import (
    BRISK,
    CARD_RIM,
    PATIENCE_S,
    START_BUTTON,
    children,
    eventually,
    virtual_desktop,
)

NO_XVFB = "needs Xvfb, which Wine cannot start: `tests.windows` drives the kiosk from outside it"
RATINGS = BRISK | {"comparisons.count": 0, "ratings.window_steps": 10, "ratings.timeout_s": 120}
RATINGS |= {"kiosk.idle_s": 600}
STOP_BUTTON, DELETE_BUTTON = (1265, 39), (1090, 480)


@pytest.fixture(scope="module")
def screen():
    if not shutil.which("Xvfb"):
        pytest.skip(NO_XVFB)
    with virtual_desktop() as opened:
        yield opened


def rows(study, sql):
    with study.open_store() as store:
        return store.query(sql)


def answer(screen):
    """Give the first prompt a 2."""
    screen.walk_to_prompt()
    screen.wait_for_prompt()
    screen.key("5")


def stored(study):
    return eventually(lambda: rows(study, "SELECT value FROM ratings"))


def stop_and_delete(screen, study):
    """The dialogue's "Carry on" lies where the attract screen's button does."""
    screen.click(STOP_BUTTON)
    assert screen.wait(START_BUTTON)
    eventually(lambda: rows(study, "SELECT 1 FROM deletions") or not screen.click(DELETE_BUTTON))


def crash(screen, study, kiosk, how):
    """Kill the screens, and wait until the supervisor has noticed."""
    crashes = "SELECT id FROM events WHERE kind = 'crash'"
    before = rows(study, crashes)
    screen.wait_for_frames()
    os.kill(children(kiosk)[0], how)
    eventually(lambda: rows(study, crashes) != before)


def test_kills_lose_no_accepted_answer(screen, study):
    assert kill_repeatedly(screen, study, 3)[2] > 0


def test_after_a_crash_it_is_back_and_a_second_kiosk_is_refused_meanwhile(screen, study):
    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed", "--name", "foyer") as kiosk:
        with read_frames(study):
            answer(screen)
            stored(study)
        second = subprocess.run(kiosk.args, env=screen.env, capture_output=True, text=True)
        assert second.returncode == 1
        assert "already running" in second.stderr
        loaded = Path(f"/proc/{children(kiosk)[0]}/maps").read_text()
        assert not any(name in loaded for name in ("torch", "pandas", "numpy"))
        crash(screen, study, kiosk, signal.SIGSEGV)
        assert screen.wait(START_BUTTON)
        assert rows(study, "SELECT status FROM visits") == [("interrupted",)]
        kiosk.terminate()
        assert kiosk.wait(PATIENCE_S) == 0
    assert rows(study, "SELECT value, kiosk, device FROM ratings") == [(2, "foyer", "keyboard")]
    assert ("crash",) in rows(study, "SELECT kind FROM events")


def test_a_fault_that_recurs_ends_in_a_message(screen, study):
    with screen.kiosk(study, "--windowed") as kiosk:
        for _ in range(3):
            assert screen.wait(START_BUTTON)
            crash(screen, study, kiosk, signal.SIGKILL)
        assert any("keeps failing" in line for line in kiosk.stderr)
        eventually(lambda: screen.colour(START_BUTTON) == (0x0E, 0x18, 0x25))
        assert not screen.is_amber(START_BUTTON)


def test_screens_that_hang_are_replaced(study, monkeypatch):
    started = []

    class Hanging(ScreensProcess):
        def __init__(self):
            super().__init__()
            monkeypatch.setattr(supervisor, "HANG_S", PATIENCE_S if started else 1)
            started.append(self.process)
            hear, self.lines.put = (
                self.lines.put,
                lambda line: interfere(self.process, line) or hear(line),
            )

    def interfere(process, line):
        if line == "idle" and process is started[0]:
            psutil.Process(process.pid).suspend()
        elif line == "idle":
            process.stdin.close()

    monkeypatch.setattr(supervisor, "ScreensProcess", Hanging)
    supervisor.Supervisor(study, "hall", locked=False, preview=False).run(Hanging())
    assert (len(started), started[0].returncode) == (2, 1 if ON_WINDOWS else -signal.SIGKILL)
    assert ("hang",) in rows(study, "SELECT kind FROM events")


def test_a_key_held_on_a_real_keyboard_answers_once_and_a_dead_disk_is_not_hidden(screen, study):
    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed") as kiosk:
        screen.walk_to_prompt()
        screen.wait_for_prompt()
        screen.send((X.KeyPress, screen.code("1")))
        stored(study)
        time.sleep(1.5)  # How long the key is held: the server has begun to repeat it by then.
        screen.wait_for_prompt()
        screen.send((X.KeyRelease, screen.code("1")))
        psutil.Process(children(kiosk)[0]).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        eventually(lambda: screen.key("5") and not screen.is_amber(CARD_RIM), 0.2)
        assert screen.wait(CARD_RIM, timeout_s=1) is None
    assert rows(study, "SELECT value FROM ratings") == [(-2,)]


def test_answers_deleted_at_the_kiosk_leave_no_byte_in_the_folder_or_its_backups(screen, study):
    def holds(text):
        paths = [*study.folder.glob("answers*"), *study.backups_folder.glob("*")]
        try:
            return any(text.encode() in path.read_bytes() for path in paths)
        except FileNotFoundError:
            return True

    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed"):
        answer(screen)
        assert stored(study) == [(2,)]
        ((visit, code),) = rows(study, "SELECT id, code FROM visits")
        assert holds(visit)
        stop_and_delete(screen, study)
        eventually(lambda: list_backups(study))
        eventually(lambda: not holds(visit) and not holds(code))


def test_closing_the_terminal_ends_the_visit_and_backs_it_up(screen, study):
    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed") as kiosk:
        answer(screen)
        stored(study)
        # A shell passes the signal on, and the terminal sends it again once the shell has gone.
        os.killpg(kiosk.pid, signal.SIGHUP)
        eventually(lambda: rows(study, "SELECT 1 FROM visits WHERE status = 'interrupted'"), 0.005)
        os.killpg(kiosk.pid, signal.SIGHUP)
        assert kiosk.wait(PATIENCE_S) == 0
    with Store(list_backups(study)[-1]) as backup:
        assert backup.query("SELECT value FROM ratings") == [(2,)]


def test_a_preview_stores_nothing(screen, study, tmp_path, monkeypatch):
    def previewed():
        with Store(next(tmp_path.glob("atrium-preview-*/answers.sqlite"))) as scratch:
            return scratch.query("SELECT value FROM ratings")

    monkeypatch.setitem(screen.env, "TMPDIR", str(tmp_path))
    study.change_settings(RATINGS)
    before = study.store_file.read_bytes()
    with screen.kiosk(study, "--preview") as kiosk:
        answer(screen)
        eventually(previewed)
        kiosk.terminate()
        assert kiosk.wait(PATIENCE_S) == 0
    assert study.store_file.read_bytes() == before
    assert not list_backups(study)


@pytest.mark.skipif(not all(map(shutil.which, ("Xvfb", "openbox"))), reason=f"Openbox {NO_XVFB}")
def test_a_first_locked_start_asks_for_a_pin_and_then_only_that_closes_it(study):
    def type_keys(*names):
        for name in names:
            screen.key(name)

    def is_active():
        active = screen.root.get_full_property(screen.x.intern_atom("_NET_ACTIVE_WINDOW"), 0)
        return active and active.value[0]

    def holds_the_keyboard():
        status = screen.root.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
        screen.x.ungrab_keyboard(X.CurrentTime)
        screen.x.sync()
        return status == X.AlreadyGrabbed

    study.change_settings(RATINGS)
    with virtual_desktop(window_manager=True) as screen, screen.kiosk(study) as kiosk:
        eventually(lambda: is_active() and screen.colour((683, 384)) != (0, 0, 0))
        type_keys(*"lab", "Tab", *"2468", "Tab", *"2468", "Return")
        assert screen.wait(START_BUTTON)
        assert read_pin(study) and study.settings().consent.contact == "lab"
        screen.x.force_screen_saver(X.ScreenSaverActive)
        eventually(lambda: screen.root.screensaver_query_info().state != screensaver.StateOn)
        eventually(holds_the_keyboard)
        assert screen.wait(START_BUTTON)
        for keys in (
            ["Escape"],
            ["Alt_L", "F4"],
            ["Super_L", "d"],
            ["Control_L", "Alt_L", "Right"],
        ):
            screen.key(*keys)
        assert screen.wait(START_BUTTON, amber=False, timeout_s=1) is None
        answer(screen)
        assert stored(study) == [(2,)]
        assert not rows(study, "SELECT 1 FROM ratings WHERE flag = 'focus_lost'")
        stop_and_delete(screen, study)
        screen.wait_for_frames()
        assert screen.wait(START_BUTTON)
        screen.key("Control_L", "q")
        type_keys(*"2468", "Return")
        assert kiosk.wait(PATIENCE_S) == 0


def test_a_damaged_or_incomplete_clip_is_found_before_the_start(study):
    new_clips.prepare(study, preview=False)
    clip = study.clips()[3]
    for name, content in (("steps.npz", b"x"), ("video.mp4", b"x"), ("clip.toml", None)):
        (clip.folder / name).write_bytes(content) if content else (clip.folder / name).unlink()
        with pytest.raises(StudyError, match=f"{clip.name}.*{name}"):
            new_clips.prepare(study, preview=False)


def test_a_simulated_study_is_refused_in_one_line(study, add_visit):
    add_visit(study, source=Source.SIMULATED)
    command = [sys.executable, "-m", "app", "kiosk", study.folder, "--windowed"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "Traceback" not in refused.stderr
    assert "simulated participants" in refused.stderr.splitlines()[-1]


def test_a_running_kiosk_shows_a_clip_that_was_added_meanwhile(screen, study):
    study.change_settings(RATINGS | {"ratings.rollouts": 100, "ratings.max_windows": 1})
    with screen.kiosk(study, "--windowed"):
        assert screen.wait(START_BUTTON)
        write_clip(draft := study.folder.parent / "new", task="pour", agent="new", steps=30)
        draft.rename(study.clips_folder / "new")
        eventually(lambda: rows(study, "SELECT 1 FROM clips WHERE name = 'new'"))
        time.sleep(1.5)  # Three of the screens' signs of life, at the first of which it is sent.
        screen.walk_to_prompt()
    assert rows(study, "SELECT planned_trials FROM visits") == [(len(study.clips()),)]
