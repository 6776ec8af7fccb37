from collections import Counter

import pytest

from study.clips.clip import Segment
from study.protocol import Button
from study.protocol.screens import Attract, Pair, Question, Thanks
from tests.visits import BARE, PAIRS_ONLY, TASKS, comparable_pairs, press, walk

SHORT = BARE | {"ratings.max_windows": 1, "comparisons.count": 3}


def visit(protocol):
    screens = walk(protocol, Thanks)
    walk(protocol, Attract)
    return screens


def test_conditions_orders_and_clips_are_balanced_across_restarts(start):
    for _ in range(8):
        protocol = start(SHORT | {"ratings.conditions": ["paused", "unpaused"]})
        for _ in range(3):
            visit(protocol)
    arms = Counter(protocol.rows("SELECT condition, block_order FROM visits"))
    assert list(arms.values()) == [6] * 4
    assert list(Counter(protocol.rows("SELECT clip FROM ratings")).values()) == [4] * 12
    sides = protocol.rows("SELECT left_clip, right_clip FROM comparisons")
    compared = Counter(clip for pair in sides for clip in pair).values()
    assert len(compared) == 12
    assert max(compared) - min(compared) <= 4


def test_people_who_leave_before_any_trial_upset_no_balance(start):
    protocol = start(SHORT | {"visit.questionnaire": True})
    for _ in range(6):
        walk(protocol, Question)
        press(protocol, Button.STOP)
        press(protocol, Button.KEEP)
        walk(protocol, Attract)
        visit(protocol)
    orders = Counter(protocol.rows("SELECT block_order FROM visits WHERE status = 'completed'"))
    assert list(orders.values()) == [3, 3]


def test_nobody_sees_a_pair_twice_and_suggested_pairs_get_random_sides(start):
    protocol = start(PAIRS_ONLY | {"comparisons.count": 100, "comparisons.active": True})
    pairs = list(comparable_pairs(protocol.setup.clips, protocol.setup.settings))
    unknown = Segment("gone", 0, 90)
    protocol.store.set_suggestions([(unknown, pairs[0][0]), *pairs])
    shown = [s for s in visit(protocol) if isinstance(s, Pair) and s.asking]
    assert len({frozenset((s.left, s.right)) for s in shown}) == 100
    chosen_by = [
        how for (how,) in protocol.rows("SELECT chosen_by FROM comparisons ORDER BY position")
    ]
    assert all(chosen_by[i : i + 5].count("random") == 1 for i in range(96))
    assert 30 < sum((s.left.by_id, s.right.by_id) in pairs for s in shown) < 70
    assert len(protocol.store.suggestions()) == 1 + len(pairs) - 80


def test_an_empty_queue_gives_random_pairs(start):
    protocol = start(PAIRS_ONLY | {"comparisons.active": True})
    visit(protocol)
    assert protocol.rows("SELECT chosen_by FROM comparisons") == [("random",)] * 15


@pytest.mark.parametrize(("steps", "repeats"), [(200, 0), (300, 1)])
def test_the_practice_pair_comes_again_only_if_no_other_is_left(start, steps, repeats):
    one_task = {"visit.tasks": [TASKS[0]], "comparisons.segment_steps": steps}
    protocol = start(PAIRS_ONLY | one_task | {"visit.practice": True})
    for _ in range(4):
        shown = [s for s in visit(protocol) if isinstance(s, Pair) and s.asking]
        assert len(shown) == 16
        assert len({frozenset((s.left, s.right)) for s in shown}) == 16 - repeats
