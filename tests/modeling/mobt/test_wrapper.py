import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from modeling.mobt import Model
from modeling.mobt.neural import fit_module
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


@pytest.mark.filterwarnings("ignore")
def test_the_environment_inside_can_be_reached_and_gymnasiums_check_passes(env):
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    env.unwrapped.state = np.array([1.0, 0, 0, 0])
    assert env.step(0)[0][0] == pytest.approx(1)


def test_an_environment_with_objectives_of_its_own_keeps_them():
    inner = pytest.importorskip("mo_gymnasium").make("mo-mountaincar-v0")
    env = LearnedReward(inner, Model.of_estimate([[2]], 0, 0, ["x"]), lambda *_: [1], scalar=True)
    env.reset(seed=0)
    _, reward, _, _, info = env.step(0)
    assert (reward, info["original_reward"].shape, env.unwrapped.reward_dim) == (2, (3,), 1)


def test_a_network_for_segments_gives_each_step_its_share(rng):
    class Summed(torch.nn.Linear):
        def forward(self, segments):
            return super().forward(segments).sum(axis=1)

    segments = rng.normal(size=(2, 20, 9, 4))
    network = fit_module(Summed(4, 2), *segments, rng.integers(4, size=20), steps=2)
    rewards = [network.step_reward(step) for step in segments[0, 0]]
    assert np.sum(rewards, axis=0) == pytest.approx(network.utilities(segments[0])[0], abs=1e-5)
