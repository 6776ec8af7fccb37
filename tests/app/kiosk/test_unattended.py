"""The real command, seen from outside on an X server of its own."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from Xlib import X

from app.kiosk import supervisor
from app.kiosk.child import Screens
from study.backups import list_backups
from study.errors import StudyError
from study.frames import read_frames
from study.pin import read_pin
from study.records import Source
from tests.kills import kill_repeatedly
from tests.xserver import BRISK, CARD_RIM, START_BUTTON, children, desk

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
RATINGS = BRISK | {"comparisons.count": 0, "ratings.window_steps": 10, "ratings.timeout_s": 60}
STOP_BUTTON, DELETE_BUTTON = (1265, 39), (1090, 480)


@pytest.fixture(scope="module")
def screen():
    with desk() as opened:
        yield opened


def eventually(condition):
    for _ in range(600):
        if result := condition():
            return result
        time.sleep(0.05)
    raise TimeoutError


def rows(study, sql):
    with study.open_store() as store:
        return store.query(sql)


def answer(screen, study):
    """On a busy machine a key can precede the prompt's clock, and its closing can be missed."""
    before = rows(study, "SELECT id FROM ratings")
    screen.wait(CARD_RIM)
    for _ in range(10):
        screen.key("5")
        closed = screen.wait(CARD_RIM, amber=False, timeout_s=3)
        if closed or rows(study, "SELECT id FROM ratings") != before:
            return
    raise TimeoutError("the prompt took no answer")


def confirm_deletion(screen):
    """The dialogue's "Carry on" lies where the attract screen's button does."""
    assert screen.wait(START_BUTTON)
    time.sleep(1)
    screen.click(DELETE_BUTTON)
    assert screen.wait(START_BUTTON, amber=False)


def test_kills_lose_no_accepted_answer(screen, study):
    assert kill_repeatedly(screen, study, 3)[2] > 0


def test_after_a_crash_it_is_back_and_a_second_kiosk_is_refused_meanwhile(screen, study):
    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed", "--name", "foyer") as kiosk:
        screen.walk_to_prompt()
        with read_frames(study):
            answer(screen, study)
        second = subprocess.run(kiosk.args, env=screen.env, capture_output=True, text=True)
        assert second.returncode == 1
        assert "already running" in second.stderr
        loaded = Path(f"/proc/{children(kiosk)[0]}/maps").read_text()
        assert not any(name in loaded for name in ("torch", "pandas"))
        os.kill(children(kiosk)[0], signal.SIGSEGV)
        assert screen.wait(START_BUTTON)
        assert rows(study, "SELECT status FROM visits") == [("interrupted",)]
        kiosk.terminate()
        assert kiosk.wait(30) == 0
    assert rows(study, "SELECT value, kiosk, device FROM ratings") == [(2, "foyer", "keyboard")]
    assert ("crash",) in rows(study, "SELECT kind FROM events")


def test_a_fault_that_recurs_ends_in_a_message(screen, study):
    with screen.kiosk(study, "--windowed") as kiosk:
        for _ in range(3):
            assert screen.wait(START_BUTTON)
            os.kill(children(kiosk)[0], signal.SIGKILL)
            screen.wait(START_BUTTON, amber=False)
        assert any("keeps failing" in line for line in kiosk.stderr)
        eventually(lambda: screen.colour(START_BUTTON) == (0x0E, 0x18, 0x25))
        assert not screen.is_amber(START_BUTTON)


def test_screens_that_hang_are_replaced(study, monkeypatch):
    started = []

    class Hanging(Screens):
        def __init__(self):
            super().__init__()
            started.append(self.process)
            hear, self.lines.put = (
                self.lines.put,
                lambda line: interfere(self.process, line) or hear(line),
            )

    def interfere(process, line):
        if line == "idle" and process is started[0]:
            process.send_signal(signal.SIGSTOP)
        elif line == "idle":
            process.stdin.close()

    monkeypatch.setattr(supervisor, "Screens", Hanging)
    monkeypatch.setattr(supervisor, "HANG_S", 2)
    supervisor.Supervisor(study, "hall", locked=False, preview=False).run(Hanging())
    assert [process.returncode for process in started] == [-signal.SIGKILL, 0]
    assert ("hang",) in rows(study, "SELECT kind FROM events")


def test_a_key_held_on_a_real_keyboard_answers_once_and_a_dead_disk_is_not_hidden(screen, study):
    study.change_settings(RATINGS)
    with screen.kiosk(study, "--windowed") as kiosk:
        screen.walk_to_prompt()
        time.sleep(1)
        screen.send((X.KeyPress, screen.code("1")))
        eventually(lambda: rows(study, "SELECT id FROM ratings"))
        time.sleep(2)
        screen.send((X.KeyRelease, screen.code("1")))
        assert screen.wait(CARD_RIM)
        resource.prlimit(children(kiosk)[0], resource.RLIMIT_FSIZE, (0, 0))
        answer(screen, study)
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
        screen.walk_to_prompt()
        answer(screen, study)
        ((visit, code),) = rows(study, "SELECT id, code FROM visits")
        screen.click(STOP_BUTTON)
        assert holds(visit)
        confirm_deletion(screen)
        eventually(lambda: list_backups(study))
        eventually(lambda: not holds(visit) and not holds(code))


def test_a_preview_stores_nothing(screen, study):
    study.change_settings(RATINGS)
    before = study.store_file.read_bytes()
    with screen.kiosk(study, "--preview") as kiosk:
        screen.walk_to_prompt()
        answer(screen, study)
        kiosk.terminate()
        assert kiosk.wait(30) == 0
    assert study.store_file.read_bytes() == before
    assert not list_backups(study)


@pytest.mark.skipif(not shutil.which("openbox"), reason="needs a window manager")
def test_a_first_locked_start_asks_for_a_pin_and_then_only_that_closes_it(study):
    def type_keys(*names):
        for name in names:
            screen.key(name)
            time.sleep(0.02)

    study.change_settings(RATINGS)
    with desk(window_manager=True) as screen, screen.kiosk(study) as kiosk:
        eventually(lambda: screen.colour((683, 384)) != (0, 0, 0))
        time.sleep(0.5)
        type_keys(*"lab", "Tab", *"2468", "Tab", *"2468", "Return")
        assert screen.wait(START_BUTTON)
        assert read_pin(study) and study.settings().consent.contact == "lab"
        screen.x.set_screen_saver(2, 0, X.PreferBlanking, X.AllowExposures)
        time.sleep(1)
        for keys in (
            ["Escape"],
            ["Alt_L", "F4"],
            ["Super_L", "d"],
            ["Control_L", "Alt_L", "Right"],
        ):
            screen.key(*keys)
        assert screen.wait(START_BUTTON, amber=False, timeout_s=3) is None
        screen.walk_to_prompt()
        answer(screen, study)
        assert rows(study, "SELECT value FROM ratings") == [(2,)]
        assert not rows(study, "SELECT 1 FROM ratings WHERE flag = 'focus_lost'")
        screen.click(STOP_BUTTON)
        confirm_deletion(screen)
        assert screen.wait(START_BUTTON)
        screen.key("Control_L", "q")
        screen.wait(START_BUTTON, amber=False)
        type_keys(*"2468", "Return")
        assert kiosk.wait(30) == 0


def test_a_damaged_or_incomplete_clip_is_found_before_the_start(study):
    supervisor.prepare(study, preview=False)
    clip = study.clips()[3]
    for name, content in (("steps.npz", b"x"), ("video.mp4", b"x"), ("clip.toml", None)):
        (clip.folder / name).write_bytes(content) if content else (clip.folder / name).unlink()
        with pytest.raises(StudyError, match=f"{clip.name}.*{name}"):
            supervisor.prepare(study, preview=False)


def test_a_simulated_study_is_refused_in_one_line(study, add_visit):
    add_visit(study, source=Source.SIMULATED)
    command = [sys.executable, "-m", "app", "kiosk", study.folder, "--windowed"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "Traceback" not in refused.stderr
    assert "simulated participants" in refused.stderr.splitlines()[-1]
