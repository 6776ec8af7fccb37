from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from modeling.errors import ModelError
from modeling.mobt import Comparisons, Model
from modeling.mobt.neural import fit_module
from modeling.mobt.terms import ENDING, LENGTH, Terms
from modeling.mobt.wrapper import LearnedReward
from modeling.reward import Answers, RewardLearner
from modeling.reward.steps import StepBasis
from tests.environments import Walk, episode_return

MODEL = Model.of_estimate([[1, 0], [0, -2], [1, 1]], 0, 0, ["moved", "pushed"])


@pytest.fixture
def env():
    def features(before, action, after, info):
        return [after[0] - before[0], action]

    return LearnedReward(gymnasium.make("CartPole-v1"), MODEL, features, ending="neutral")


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


def walk(model, **options):
    return LearnedReward(Walk.make(), model, lambda *_: [1.0], **options)


def with_extras(*weights, extras):
    return Model.of_estimate([weights], 0, 0, Terms(features=("x",), extras=extras))


def finish(step):
    return 1


def stall(step):
    return int(step < 9)


@pytest.mark.parametrize("level", [-3.0, 0.0, 3.0])
def test_the_ending_that_is_named_decides_whatever_the_rewards_level(level):
    model = Model.of_estimate([[level]], 0, 0, ["x"])
    good, bad = walk(model, ending="good"), walk(model, ending="bad")
    late = lambda step: int(step >= 50)  # noqa: E731
    assert episode_return(good, finish) > episode_return(good, late) > episode_return(good, stall)
    assert episode_return(bad, finish) < episode_return(bad, late) < episode_return(bad, stall)


def test_an_ending_that_the_model_cannot_value_is_an_error_and_a_time_limit_is_not():
    env = walk(Model.of_estimate([[-1]], 0, 0, ["x"]))
    assert episode_return(env, stall) == -100
    with pytest.raises(ModelError, match=r'ending="good".*ending="bad"'):
        episode_return(env, finish)
    with pytest.raises(ModelError, match="not 'god'"):
        walk(MODEL, ending="god")


def test_the_learned_worth_of_steps_and_of_the_ending_is_paid():
    env = walk(with_extras(2.0, -0.5, 7.0, extras=(LENGTH, ENDING)))
    assert episode_return(env, finish) == pytest.approx(10 * 1.5 + 7)


def test_an_ending_seen_in_segments_of_one_length_counts_only_if_its_sign_is_sure():
    disliked = with_extras(-1.0, -0.1, extras=(ENDING,))
    assert episode_return(walk(disliked), finish) < episode_return(walk(disliked), stall)
    unsure = replace(disliked, term_draws=np.array([[[-1.0, -0.1]], [[-1.0, 0.05]]]))
    with pytest.raises(ModelError, match="ending="):
        episode_return(walk(unsure), finish)


def test_a_saved_reward_from_steps_needs_no_features_and_trains_as_it_is(rng, tmp_path):
    from stable_baselines3 import PPO

    observations, actions = rng.normal(size=(200, 3)), rng.normal(size=(200, 1))
    basis = StepBasis.of([(observations, actions)])
    values, terms = basis.values(observations, actions), Terms(features=basis.names)
    outcomes = (observations[:100, 0] < observations[100:, 0]).astype(int)
    compared = Comparisons(values[:100] - values[100:], outcomes, np.ones(100), terms)
    reward = RewardLearner().update(Answers(terms, compared, basis=basis))
    reward.save(file := tmp_path / "reward.npz")

    def make():
        return LearnedReward(gymnasium.make("Pendulum-v1"), file)

    before, _ = (env := make()).reset(seed=0)
    assert env.step([0.5])[1] == pytest.approx(reward.of_steps([before], [[0.5]])[0, 0])
    PPO("MlpPolicy", make(), n_steps=64, n_epochs=1).learn(64)
    (several := gymnasium.vector.SyncVectorEnv([make, make])).reset(seed=0)
    assert several.step(np.zeros((2, 1)))[-1]["true_reward"].shape == (2,)
    with pytest.raises(ModelError, match="takes no `features`"):
        LearnedReward(gymnasium.make("Pendulum-v1"), file, lambda *_: [])
    with pytest.raises(ModelError, match=r"features \(moved, pushed\)"):
        LearnedReward(gymnasium.make("Pendulum-v1"), MODEL)
