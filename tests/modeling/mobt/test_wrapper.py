import gymnasium
import numpy as np
import pytest

from modeling.mobt import Model
from modeling.mobt.wrapper import LearnedReward

MODEL = Model.of_estimate([[1, 0], [0, -2], [1, 1]], 0, 0, ["moved", "pushed"])


@pytest.fixture
def env():
    def features(before, action, after, info):
        return [after[0] - before[0], action]

    return LearnedReward(gymnasium.make("CartPole-v1"), MODEL, features)


def test_the_reward_is_the_utility_of_the_step(env):
    before, _ = env.reset(seed=0)
    after, reward, _, _, info = env.step(1)
    moved = after[0] - before[0]
    assert reward == pytest.approx([moved, -2, moved + 1])
    assert reward in env.reward_space
    assert info["original_reward"] == 1


def test_mo_gymnasiums_wrappers_take_it(env):
    wrappers = pytest.importorskip("mo_gymnasium.wrappers")
    scalar = wrappers.LinearReward(wrappers.MORecordEpisodeStatistics(env), np.array([0, 1.0, 0]))
    scalar.reset(seed=0)
    steps, is_over = 0, False
    while not is_over:
        _, reward, is_over, _, info = scalar.step(1)
        steps += 1
    assert reward == -2
    assert info["episode"]["r"][1] == -2 * steps
