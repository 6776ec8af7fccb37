import pytest

from app.kiosk import controller
from app.speaker import NoOutputError
from study.protocol import Button
from study.protocol.screens import Pair, Rollout
from tests.inputs.films import add_beeps
from tests.visits import PAIRS_ONLY, RATINGS_ONLY

WHOLE_RATINGS = RATINGS_ONLY | {"ratings.whole_clips": True}
WHOLE_PAIRS = PAIRS_ONLY | {"comparisons.whole_clips": True}


class Listener:
    """A speaker that only notes what it is asked to play."""

    opened, hears = False, None

    def open(self):
        self.opened = True

    def follow(self, clip, at_s):
        self.hears = clip.name, pytest.approx(at_s, abs=0.001)

    def hush(self):
        self.hears = None

    close = hush


@pytest.fixture
def speaker(study, monkeypatch):
    for clip in study.clips():
        add_beeps(clip)
    listener = Listener()
    monkeypatch.setattr(controller, "Speaker", lambda: listener)
    return listener


def test_a_whole_clip_is_heard_in_step_until_stop(speaker, start):
    kiosk = start(WHOLE_RATINGS)
    kiosk.walk(Rollout)
    name = kiosk.protocol.screen.segment.clip.name
    kiosk.wait(0.3)
    assert speaker.hears == (name, 0.3)
    kiosk.mouse(Button.STOP)
    kiosk.settle()
    assert speaker.hears is None


def test_a_pair_with_sound_plays_one_side_after_the_other(speaker, start):
    kiosk = start(WHOLE_PAIRS)
    kiosk.walk(Pair)
    pair, (left, right) = kiosk.protocol.screen, kiosk.window.panes
    kiosk.wait(0.32)
    assert speaker.hears == (pair.left.clip.name, 0.32)
    assert (left.wanted, right.wanted, left.dimmed, right.dimmed) == (6, 0, False, True)
    kiosk.protocol.wait(15)
    assert pair.heard(kiosk.protocol.played_s()) == (pair.right.clip, pytest.approx(0.32))
    assert not kiosk.protocol.asking
    kiosk.walk(lambda screen: screen.asking)
    assert (left.wanted, right.wanted, left.dimmed, right.dimmed) == (299, 299, False, False)
    assert speaker.hears is None


@pytest.mark.parametrize(("changes", "screen"), [(RATINGS_ONLY, Rollout), (PAIRS_ONLY, Pair)])
def test_parts_of_clips_are_silent_and_need_no_output(speaker, start, changes, screen):
    kiosk = start(changes)
    kiosk.walk(screen)
    kiosk.wait(0.3)
    assert (speaker.opened, speaker.hears) == (False, None)


def test_a_kiosk_that_needs_sound_does_not_start_without_an_output(speaker, start, monkeypatch):
    def refuse():
        raise NoOutputError("none")

    monkeypatch.setattr(speaker, "open", refuse)
    with pytest.raises(NoOutputError):
        start(WHOLE_RATINGS)
