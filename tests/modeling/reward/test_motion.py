import numpy as np
import pytest

from modeling.charm import Window
from modeling.reward.motion import RolloutMotion


def rollout(heights, reward=0.0):
    """A hand that stays at each of these heights for ten steps."""
    hand = np.outer(np.repeat(heights, 10), [0, 0, 1.0])
    verdicts = np.full(len(hand), reward)
    return Window(verdicts, observations={"robot0_eef_pos": hand, "sparse_reward": verdicts})


def features(steps, start, stop, motion=None):
    return (motion or RolloutMotion()).of(start, stop, lambda: steps).features


def test_a_setback_lasts_until_the_peak_is_regained_and_never_exceeds_one():
    steps = rollout([0.0, 1.0, 0.9, -5.0, 1.0])
    found = [features(steps, at, at + 10)["motion: setback in hand/z"] for at in range(0, 50, 10)]
    assert found == pytest.approx([0, 0, 1, 1, 0], abs=0.01)


def test_a_window_owes_nothing_to_rewards_later_steps_or_other_windows_asked_for():
    steps, used = rollout([0.0, 1.0, 0.5, 9.0], reward=7.0), RolloutMotion()
    for start, stop in (0, 10), (3, 13), (5, 25), (30, 40):
        features(steps, start, stop, used)
    assert features(steps, 13, 23, used) == features(rollout([0.0, 1.0, 0.5]), 13, 23)
