import ctypes
import shutil
import threading
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from app.kiosk.first_start import FirstStart
from app.kiosk.pages.pin_pad import PinCheck, PinPage
from app.kiosk.pages.reading import Scroll
from app.kiosk.presses import age_s
from app.kiosk.supervision.supervisor import HANG_S
from study.clips.playback import pictures
from study.pin import read_pin, set_pin
from study.protocol import Button
from study.protocol.screens import Attract, Consent, Instructions, Question, Thanks
from study.trials.comparisons import Outcome
from tests.platforms import ON_WINDOWS
from tests.visits import PAIRS_ONLY, RATINGS_ONLY, asking

BRIEF = {"ratings.rollouts": 1, "ratings.max_windows": 2, "comparisons.count": 1}


@pytest.mark.parametrize("device", ["mouse", "touch", "keyboard"])
def test_a_whole_visit_takes_one_device_alone_and_records_it(start, device):
    kiosk = start(BRIEF)
    kiosk.walk(Thanks, device)
    for table, count in (("responses", 28), ("ratings", 3), ("comparisons", 2)):
        assert kiosk.protocol.rows(f"SELECT device FROM {table}") == [(device,)] * count


def test_digits_press_the_faces_from_left_to_right(start):
    kiosk = start(RATINGS_ONLY)
    for digit in (Qt.Key_1, Qt.Key_3, Qt.Key_5):
        kiosk.walk(asking)
        kiosk.key(Qt.Key_Return)
        kiosk.key(digit)
    assert kiosk.protocol.rows("SELECT value FROM ratings") == [(-2,), (0,), (2,)]
    assert kiosk.point(-2).x() < kiosk.point(0).x() < kiosk.point(2).x()


def test_an_arrow_and_enter_choose_the_side_that_the_arrow_points_to(start):
    kiosk = start(PAIRS_ONLY)
    for arrow in (Qt.Key_Right, Qt.Key_Left):
        kiosk.walk(asking)
        kiosk.key(arrow)
        kiosk.key(Qt.Key_Return)
    assert kiosk.protocol.rows("SELECT outcome FROM comparisons") == [("right",), ("left",)]


def test_a_held_key_answers_once(start):
    kiosk = start(RATINGS_ONLY)
    for repeating in (False, True, True):
        kiosk.walk(asking)
        press = QKeyEvent(QEvent.KeyPress, Qt.Key_5, Qt.NoModifier, "5", repeating)
        QApplication.sendEvent(kiosk.window, press)
    assert kiosk.protocol.rows("SELECT value FROM ratings") == [(2,)]


def test_a_double_click_answers_one_question(start):
    kiosk = start()
    kiosk.walk(Question)
    kiosk.wait(1)
    QTest.mouseDClick(kiosk.window.windowHandle(), Qt.LeftButton, pos=kiosk.point(3))
    assert kiosk.protocol.rows("SELECT item FROM responses") == [("Q1",)]


def test_a_button_held_from_before_the_prompt_does_not_answer_it(start):
    kiosk = start(RATINGS_ONLY)
    kiosk.walk(lambda screen: hasattr(screen, "segment"))
    handle, point = kiosk.window.windowHandle(), kiosk.point(1)
    QTest.mousePress(handle, Qt.LeftButton, pos=point)
    kiosk.walk(asking)
    kiosk.wait(1)
    QTest.mouseRelease(handle, Qt.LeftButton, pos=point)
    assert kiosk.protocol.rows("SELECT * FROM ratings") == []


def test_a_hand_resting_on_the_glass_blocks_no_answer(start):
    kiosk = start(RATINGS_ONLY)
    kiosk.walk(asking)
    handle, glass, corner = kiosk.window.windowHandle(), QTest.createTouchDevice(), QPoint(8, 400)
    QTest.touchEvent(handle, glass).press(0, corner).commit()
    QTest.touchEvent(handle, glass).move(0, corner).press(1, kiosk.point(-1)).commit()
    QTest.touchEvent(handle, glass).release(0, corner).release(1, kiosk.point(-1)).commit()
    assert kiosk.protocol.rows("SELECT value, device FROM ratings") == [(-1, "touch")]


def test_time_in_the_event_queue_is_measured_only_on_the_window_systems_clock():
    def now_ms():
        return ctypes.windll.kernel32.GetTickCount() if ON_WINDOWS else time.monotonic() * 1000

    class Stamped:
        def __init__(self, ago_ms):
            self.timestamp = lambda: int(now_ms() - ago_ms) % 2**32

    assert age_s(Stamped(300)) >= 0.299
    assert age_s(Stamped(1000 * HANG_S)) >= HANG_S - 0.001, "it would answer an unseen screen"
    assert age_s(Stamped(-5000)) == age_s(Stamped(10**7)) == 0


def test_another_window_taking_the_focus_flags_the_trial(start, qtbot):
    kiosk = start(RATINGS_ONLY)
    kiosk.walk(asking)
    qtbot.addWidget(intruder := QWidget())
    intruder.show()
    qtbot.waitUntil(intruder.isActiveWindow, timeout=60_000)
    kiosk.mouse(1)
    assert kiosk.protocol.rows("SELECT flag, delay_s FROM ratings") == [("focus_lost", None)]


@pytest.mark.parametrize("replaced", [False, True], ids=["removed", "replaced"])
@pytest.mark.parametrize(
    ("changes", "table"), [(RATINGS_ONLY, "ratings"), (PAIRS_ONLY, "comparisons")]
)
def test_nobody_rates_a_video_that_went_wrong_after_the_start(start, changes, table, replaced):
    kiosk = start(changes)
    kiosk.walk(Instructions)
    clip = kiosk.protocol.upcoming()[0].clip
    clip.video.unlink()
    if replaced:
        shutil.copy(next(c for c in kiosk.protocol.setup.clips if c != clip).video, clip.video)
    kiosk.walk(asking)
    assert kiosk.protocol.rows(f"SELECT status FROM {table}") == [("skipped",)]
    assert kiosk.protocol.rows("SELECT kind FROM events") == [("clip_failed",)]
    assert kiosk.window.panes[0].segment.clip != clip


def test_a_video_that_freezes_is_waited_for_and_then_skipped(start, monkeypatch, qtbot):
    thawed = threading.Event()

    def freezing(*arguments):
        for picture in pictures(*arguments):
            if picture.step == 5:
                thawed.wait()
            yield picture

    monkeypatch.setattr("app.video.pictures", freezing)
    kiosk = start(RATINGS_ONLY | {"ratings.rollouts": 1})
    kiosk.walk(lambda screen: hasattr(screen, "segment"))
    kiosk.wait(0.22)
    qtbot.waitUntil(lambda: kiosk.window.panes[0].step == 4, timeout=180_000)
    for _ in range(100):
        kiosk.wait(0.1)
        assert not asking(kiosk.protocol.screen)
    thawed.set()
    assert kiosk.protocol.rows("SELECT status, flag FROM ratings") == [("skipped", "stall")]


def test_a_video_that_falters_twice_at_one_frame_is_not_given_up(start, monkeypatch, qtbot):
    flowing = threading.Event()

    def faltering(*arguments):
        for picture in pictures(*arguments):
            if picture.step == 5:
                flowing.wait()
            yield picture

    monkeypatch.setattr("app.video.pictures", faltering)
    kiosk = start(RATINGS_ONLY)
    kiosk.walk(lambda screen: hasattr(screen, "segment"))
    pane = kiosk.window.panes[0]
    for _ in range(2):
        kiosk.wait(0.22)
        qtbot.waitUntil(lambda: pane.step == 4, timeout=180_000)
        kiosk.wait(0.6)
        flowing.set()
        assert kiosk.protocol.rows("SELECT status FROM ratings") == []
        kiosk.mouse(Button.STOP)
        kiosk.wait(10)
        flowing.clear()
        kiosk.mouse(Button.BACK)
    assert kiosk.protocol.rows("SELECT DISTINCT kind FROM events") == [("stall",)]
    flowing.set()


def test_both_videos_stand_on_their_last_frames_at_the_prompt_and_replay_together(start, qtbot):
    kiosk = start(PAIRS_ONLY)
    kiosk.walk(asking)
    pair, panes = kiosk.protocol.screen, kiosk.window.panes
    assert [(p.segment, p.step) for p in panes] == [
        (s, s.stop - 1) for s in (pair.left, pair.right)
    ]
    assert panes[0].x() < kiosk.point(Outcome.LEFT).x() < panes[1].x()
    kiosk.mouse(Button.REPLAY)
    kiosk.wait(0.22)
    qtbot.waitUntil(
        lambda: [pane.step for pane in panes] == [pair.left.start + 4] * 2, timeout=60_000
    )


def test_the_next_person_sees_nothing_of_the_last(start):
    kiosk = start()
    kiosk.walk(Question)
    code = kiosk.protocol.code
    assert any(code in label.text() for label in kiosk.visible(QLabel))
    kiosk.wait(45)
    kiosk.wait(15)
    kiosk.walk(Consent)
    assert not any(code in label.text() for label in kiosk.window.findChildren(QLabel))
    assert not any(target.isChecked() for target in kiosk.visible())


@pytest.mark.parametrize("device", ["mouse", "touch", "keyboard"])
def test_a_long_consent_text_scrolls_to_its_end_and_scrolling_is_not_idling(start, device):
    kiosk = start({"consent.text": "We study robots. " * 200, "consent.tick_boxes": ["Yes"]})
    kiosk.walk(Consent)
    (text,) = kiosk.visible(Scroll)
    assert text.hidden_px > 0
    while text.offset < text.hidden_px:
        before = text.offset
        kiosk.wait(200)
        getattr(kiosk, device)(1)
        assert text.offset > before
    assert kiosk.protocol.screen == Consent((False,))


def test_only_the_pin_closes_a_locked_kiosk_and_it_can_be_entered_by_touch(start, study):
    set_pin(study, "1100")
    kiosk = start(pin=read_pin(study))
    kiosk.settle()
    kiosk.key(Qt.Key_Escape)
    kiosk.key(Qt.Key_F4, Qt.AltModifier)
    assert not kiosk.window.close()
    assert kiosk.protocol.screen == Attract()
    kiosk.touch(None)
    assert isinstance(kiosk.window.page, PinPage)
    for key in (*"1101", "enter", *"1107", "erase", "0"):
        kiosk.touch(key)
    assert kiosk.window.isVisible()
    kiosk.touch("enter")
    assert not kiosk.window.isVisible()


def test_guessing_the_pin_is_slowed(study):
    set_pin(study, "2468")
    lock = PinCheck(read_pin(study))
    assert not any(lock.opens(guess, now=0) for guess in ("0000", "1111", "2222", "2468"))
    assert lock.opens("2468", now=30)


def test_the_first_start_saves_nothing_until_the_contact_and_both_pins_are_right(study, qtbot):
    qtbot.addWidget(form := FirstStart(study, "", needs_pin=True))
    form.show()
    for contact, pin, again in (
        ("", "2468", "2468"),
        ("Lab", "24", "24"),
        ("Lab", "2468", "2469"),
        ("Lab", "2468", "2468"),
    ):
        assert (read_pin(study), study.settings().consent.contact) == (None, "")
        for field, text in ((form.contact, contact), (form.pin, pin), (form.again, again)):
            field.setText(text)
        QTest.keyClick(form.again, Qt.Key_Return)
    assert read_pin(study).matches("2468")
    assert study.settings().consent.contact == "Lab"
