import threading

import pytest

from app.video import VideoView
from tests.inputs.films import SHADES, write_clip

PATIENCE_MS = 60_000


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "clip", fps=200)


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := VideoView())
    view.resize(128, 96)
    view.show()
    yield view
    view.clear()


def test_seeking_to_and_fro_draws_exactly_the_frame_asked_for(view, clip, qtbot):
    view.load(clip, 10, 100)
    for step in (10, 11, 15, 14, 99, 10, 63):
        view.seek(step)
        qtbot.waitUntil(lambda step=step: view.step == step, timeout=PATIENCE_MS)
        assert round(view.grab().toImage().pixelColor(64, 48).green() / 10) == step % SHADES


def test_playing_runs_forward_to_the_last_step_and_a_loop_starts_again(view, clip, qtbot):
    steps = []
    view.stepped.connect(steps.append)
    view.load(clip, 20, 40)
    with qtbot.waitSignal(view.finished, timeout=PATIENCE_MS):
        view.play()
    qtbot.waitUntil(lambda: view.step == 39, timeout=PATIENCE_MS)
    assert steps == sorted(set(steps))
    view.play(loop=True)
    qtbot.waitUntil(lambda: steps.count(20) > 2, timeout=PATIENCE_MS)


def test_moved_to_a_screen_of_lower_density_the_picture_still_fits(view, clip, qtbot):
    view.devicePixelRatioF = lambda: 2.0
    view.resize(64, 48)
    view.load(clip)
    qtbot.waitUntil(lambda: view.step == 0, timeout=PATIENCE_MS)
    view.devicePixelRatioF = lambda: 1.0
    view.grab()
    assert view.picture_area().toRect() == view.rect()


def test_a_missing_video_is_reported_and_leaves_no_picture(view, clip, qtbot):
    clip.video.unlink()
    with qtbot.waitSignal(view.failed, timeout=PATIENCE_MS) as failure:
        view.load(clip)
    assert (failure.args[0], view.step) == (clip, None)


def test_decoders_end_when_their_clips_are_replaced(view, clip, qtbot):
    before = threading.active_count()
    for start in range(20):
        view.load(clip, start)
    view.clear()
    qtbot.waitUntil(lambda: threading.active_count() <= before, timeout=PATIENCE_MS)
