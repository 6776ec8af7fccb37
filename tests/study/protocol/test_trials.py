from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from study.protocol import Button
from study.protocol.screens import Attract, Pair, Question, Rollout, Thanks, Trouble
from study.trials.comparisons import Outcome
from tests.visits import BARE, PAIRS_ONLY, RATINGS_ONLY, asking, press, walk

UNPAUSED = RATINGS_ONLY | {"ratings.conditions": ["unpaused"]}
KINDS = pytest.mark.parametrize(
    ("changes", "choice", "query"),
    [
        (RATINGS_ONLY, 2, "SELECT status, delay_s, flag FROM ratings"),
        (PAIRS_ONLY, Outcome.EQUAL, "SELECT status, decision_s, flag FROM comparisons"),
    ],
    ids=["rating", "comparison"],
)


def step_on_show(protocol):
    return protocol.screen.segment.step_at(protocol.played_s())


def test_a_rollout_pauses_on_the_last_frame_of_each_window(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, Rollout)
    protocol.wait(1.49)
    assert protocol.screen.prompt is None
    protocol.wait(3)
    assert (protocol.screen.prompt.stop, step_on_show(protocol)) == (30, 29)
    press(protocol, -2)
    assert step_on_show(protocol) == 30


def test_the_delay_runs_from_the_first_paint_to_the_press(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, Rollout)
    clock = protocol.clock
    clock.seconds += 1.5
    protocol.tick()
    clock.seconds += 0.25
    assert not protocol.press(1), "the prompt has not been painted"
    protocol.shown()
    clock.seconds += 1
    protocol.shown()
    assert protocol.press(1, at=clock.seconds - 0.125)
    assert protocol.rows("SELECT value, delay_s FROM ratings") == [(1, 0.875)]


def test_a_timeout_is_a_row_with_no_value_and_resumes_the_rollout(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    protocol.wait(4.999)
    assert protocol.countdown() == (pytest.approx(0.001), 5)
    protocol.wait(0.002)
    assert protocol.playing
    assert protocol.rows("SELECT status, value, delay_s FROM ratings") == [
        ("timed_out", None, None)
    ]


@KINDS
def test_a_press_begun_before_the_prompt_does_not_answer_it(start, changes, choice, query):
    protocol = start(changes)
    walk(protocol, asking)
    assert not protocol.press(choice, at=protocol.clock.seconds - 0.001)
    assert protocol.rows(query) == []


def test_the_second_half_of_a_double_press_does_not_answer_the_next_question(start):
    protocol = start()
    walk(protocol, Question)
    press(protocol, 4)
    protocol.wait(0.2)
    assert not protocol.press(4)
    assert protocol.rows("SELECT item FROM responses") == [("Q1",)]


@KINDS
@pytest.mark.parametrize("offset_s", [-1e-3, 0, 1e-3])
@pytest.mark.parametrize("timer_first", [False, True])
def test_a_press_at_the_deadline_gives_one_row(
    start, changes, choice, query, offset_s, timer_first
):
    protocol = start(changes)
    walk(protocol, asking)
    deadline = protocol.deadline
    protocol.clock.seconds = deadline + 2e-3
    if timer_first:
        protocol.tick()
        protocol.shown()
    taken = protocol.press(choice, at=deadline + offset_s)
    protocol.tick()
    assert taken == (offset_s < 0 and not timer_first)
    assert [row[0] for row in protocol.rows(query)] == ["answered" if taken else "timed_out"]


def change_clock(protocol):
    protocol.clock.start -= timedelta(hours=1)


def suspend(protocol):
    protocol.clock.slept_s += 20


def stall(protocol):
    protocol.clock.seconds += 3


def lose_focus(protocol):
    protocol.focus(held=False)
    protocol.focus(held=True)


@KINDS
@pytest.mark.parametrize(
    ("mishap", "flag"),
    [
        (change_clock, "clock_change"),
        (suspend, "suspend"),
        (stall, "stall"),
        (lose_focus, "focus_lost"),
    ],
)
def test_a_mishap_flags_that_trial_alone_and_is_logged(start, changes, choice, query, mishap, flag):
    protocol = start(changes | {"comparisons.segment_steps": 30}, longest_gap_s=2.9)
    walk(protocol, asking)
    protocol.wait(0.5)
    mishap(protocol)
    assert protocol.press(choice)
    walk(protocol, asking)
    press(protocol, choice)
    assert protocol.rows(query) == [("answered", None, flag), ("answered", 1.0, None)]
    assert protocol.rows("SELECT visit FROM events WHERE kind = ?", [flag]) == [(protocol.visit,)]


def test_every_trial_is_flagged_while_the_focus_is_away(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    protocol.focus(held=False)
    walk(protocol, Thanks)
    assert protocol.rows("SELECT DISTINCT flag, delay_s FROM ratings") == [("focus_lost", None)]


def test_after_a_stall_the_video_takes_up_where_it_was(start):
    protocol = start(RATINGS_ONLY, longest_gap_s=2.9)
    walk(protocol, Rollout)
    protocol.wait(0.52)
    protocol.tick()
    stall(protocol)
    protocol.tick()
    assert (protocol.screen.prompt, step_on_show(protocol)) == (None, 10)


def test_a_slow_disk_does_not_fill_the_log_with_stalls(start):
    protocol = start(longest_gap_s=2.9)
    walk(protocol, Question)
    for _ in range(5):
        stall(protocol)
        protocol.tick()
    assert protocol.rows("SELECT kind FROM events") == [("stall",)]


def test_a_long_suspend_ends_the_visit(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    protocol.clock.slept_s += 3600
    assert not protocol.press(1)
    assert protocol.screen == Attract()
    assert protocol.rows("SELECT status FROM visits") == [("abandoned",)]


@KINDS
def test_a_trial_covered_by_the_stop_dialogue_plays_again_and_is_flagged(
    start, changes, choice, query
):
    protocol = start(changes)
    before = walk(protocol, asking)[-1]
    press(protocol, Button.STOP)
    press(protocol, Button.BACK, after_s=30)
    assert not asking(protocol.screen)
    assert walk(protocol, asking)[-1] == before
    press(protocol, choice)
    assert protocol.rows(query) == [("answered", None, "interrupted")]


def test_unpaused_an_answer_belongs_to_the_window_that_raised_the_prompt(start):
    protocol = start(UNPAUSED)
    walk(protocol, asking)
    protocol.wait(3.22)
    assert (protocol.screen.prompt.start, step_on_show(protocol)) == (0, 94)
    assert protocol.press(2)
    assert walk(protocol, asking)[-1].prompt.start == 90
    assert protocol.rows(
        "SELECT window, status, value, delay_s FROM ratings ORDER BY position"
    ) == [
        (0, "answered", 2, 3.22),
        (1, "unprompted", None, None),
        (2, "unprompted", None, None),
    ]
    assert protocol.rows("SELECT condition FROM visits") == [("unpaused",)]


def test_a_pair_cannot_be_judged_until_it_has_played_once(start):
    protocol = start(PAIRS_ONLY)
    pair = walk(protocol, Pair)[-1]
    assert (pair.left.clip.task, pair.left.start) == (pair.right.clip.task, pair.right.start)
    protocol.wait(4.4)
    assert not protocol.press(Outcome.LEFT)
    protocol.wait(0.2)
    assert protocol.press(Outcome.LEFT)


def test_a_replay_is_counted_and_the_timeout_runs_from_its_end(start):
    protocol = start(PAIRS_ONLY)
    pair = walk(protocol, asking)[-1]
    press(protocol, Button.REPLAY, after_s=14)
    assert protocol.played_s() == 0
    press(protocol, Outcome.INCOMPARABLE, after_s=4.5 + 14.9)
    assert protocol.rows(
        "SELECT left_clip, right_clip, outcome, replays, decision_s, chosen_by FROM comparisons"
    ) == [(pair.left.clip.id, pair.right.clip.id, "incomparable", 1, 33.4, "random")]


def test_cant_tell_is_logged_with_no_outcome(start):
    protocol = start(PAIRS_ONLY)
    walk(protocol, asking)
    press(protocol, Button.CANT_TELL)
    assert protocol.rows("SELECT status, outcome FROM comparisons") == [("cant_tell", None)]


@KINDS
def test_a_clip_that_breaks_is_skipped_logged_and_not_shown_again(start, changes, choice, query):
    def clips(screen):
        sides = (getattr(screen, name, None) for name in ("segment", "left", "right"))
        return [side.clip for side in sides if side]

    protocol = start(changes)
    broken = clips(walk(protocol, clips)[-1])[0]
    protocol.clip_failed(broken, "damaged")
    assert protocol.rows(query) == [("skipped", None, None)]
    assert protocol.rows("SELECT kind, detail FROM events") == [
        ("clip_failed", f"{broken.name}: damaged")
    ]
    for _ in range(7):
        assert not any(broken in clips(screen) for screen in walk(protocol, Thanks))
        walk(protocol, Attract)


def test_with_every_clip_broken_no_visit_begins(start):
    protocol = start()
    for clip in protocol.setup.clips:
        protocol.clip_failed(clip, "gone")
    assert walk(protocol, lambda s: hasattr(s, "trouble"))[-1].trouble == Trouble.NO_CLIPS
    assert protocol.rows("SELECT * FROM visits") == []


CHOICES = [*Button, *Outcome, *range(-3, 4)]
ACTIONS = st.lists(st.tuples(st.floats(0, 7), st.sampled_from(CHOICES)), min_size=30, max_size=80)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ACTIONS, st.sampled_from(["paused", "unpaused"]))
def test_whatever_is_pressed_each_window_gets_one_row_in_order(start, actions, condition):
    protocol = start(BARE | {"ratings.conditions": [condition], "comparisons.count": 2})
    walk(protocol, asking)
    visit, accepted = protocol.visit, []
    for seconds, choice in actions:
        protocol.wait(seconds)
        rating = isinstance(protocol.screen, Rollout) and isinstance(choice, int)
        if (
            choice != Button.DELETE
            and protocol.visit == visit
            and protocol.press(choice)
            and rating
        ):
            accepted.append(choice)
    rows = protocol.rows(
        "SELECT window, value, delay_s FROM ratings WHERE visit = ? ORDER BY position", [visit]
    )
    assert [window for window, _, _ in rows] == [i % 10 for i in range(len(rows))]
    assert [value for _, value, _ in rows if value is not None] == accepted
    assert all(0 <= delay_s <= 5 for _, _, delay_s in rows if delay_s is not None)
