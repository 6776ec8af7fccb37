from math import ceil

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from modeling.charm.wrapper import HumanFeedback
from modeling.errors import ModelError
from tests.environments import Walk, episode_return


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped|.*symmetric and normalized")
def test_it_passes_gymnasiums_checker_and_is_rebuilt_from_its_spec(oracle):
    env = HumanFeedback(gymnasium.make("Pendulum-v1"), oracle, window_steps=1)
    check_env(env, skip_render_check=True)
    assert isinstance(gymnasium.make(env.spec), HumanFeedback)


def test_each_rating_arrives_after_its_delay_and_none_is_lost(oracle):
    env = HumanFeedback(gymnasium.make("Pendulum-v1"), oracle, window_steps=7, steps_per_second=10)
    env.reset(seed=0)
    windows, missed = [], 0
    for step in range(1, 201):
        _, reward, _, truncated, info = env.step(np.zeros(1))
        assert reward == sum(delivery.value for delivery in info["feedback"])
        assert info["true_reward"] < 0
        missed += info["missed"]
        for delivery in info["feedback"]:
            assert step == min(delivery.stop + ceil(10 * delivery.delay_s), 200)
            windows.append((delivery.start, delivery.stop))
    assert truncated and len(set(windows)) == len(windows) == 29 - missed
    assert set(windows) <= {(start, min(start + 7, 200)) for start in range(0, 200, 7)}


def test_a_seed_repeats_the_feedback_and_a_plain_reset_keeps_the_person(oracle):
    def describe(observation, action, info):
        return {"robot0_eef_pos": observation / 10}

    env = HumanFeedback(gymnasium.make("Pendulum-v1"), oracle, window_steps=5, describe=describe)

    def feedback(seed):
        env.reset(seed=seed)
        return [env.step(np.zeros(1))[-1]["feedback"] for _ in range(100)]

    assert feedback(1) == feedback(1) != feedback(2)
    person = env.participant
    env.reset()
    assert env.participant is person


def test_finishing_beats_stalling_once_the_ending_is_named_and_is_an_error_before(oracle):
    def returns(**options):
        env = HumanFeedback(Walk.make(), oracle, window_steps=5, typical_rewards=[0, 1], **options)
        env.reset(seed=0)
        return [episode_return(env, lambda step, n=n: int(step < n)) for n in (9, 10)]

    stalled, finished = returns(ending="good")
    assert finished > stalled
    stalled, finished = returns(ending="bad")
    assert finished < stalled
    with pytest.raises(ModelError, match=r'ending="good".*ending="bad"'):
        returns()


def mean_rating(oracle, reward, **options):
    constant = gymnasium.wrappers.TransformReward(Walk.make(limit=300), lambda _: reward)
    env = HumanFeedback(constant, oracle, window_steps=1, typical_rewards=[-10, 0], **options)
    env.reset(seed=0)
    return episode_return(env, lambda step: 0) / 300


def test_very_good_windows_earn_more_than_good_ones(oracle):
    assert mean_rating(oracle, 0.0) > mean_rating(oracle, -1.0) + 0.3
    means = [mean_rating(oracle, reward, noise=False) for reward in (-1.0, -0.3, 0.0)]
    assert (np.diff(means) > 0.15).all()


def test_without_noise_every_window_is_rated_at_once_and_alike_under_any_seed(oracle):
    env = HumanFeedback(Walk.make(), oracle, window_steps=2, typical_rewards=[0, 1], noise=False)

    def rewards(seed):
        env.reset(seed=seed)
        return [env.step(1)[1] for _ in range(8)]

    assert rewards(1) == rewards(2)
    assert not any(rewards(1)[::2]) and all(rewards(1)[1::2])


def test_a_vector_reward_is_judged_by_its_mean_or_its_weights(oracle):
    vector = np.array([-4.0, 0.0])
    for weights, same in (None, -2.0), ([0.25, 0.75], -1.0):
        judged = mean_rating(oracle, vector, noise=False, weights=weights)
        assert judged == mean_rating(oracle, same, noise=False)
    with pytest.raises(ModelError, match="a number for each part"):
        mean_rating(oracle, vector, weights=[1, 1, 1])


def test_it_runs_as_it_is_in_vector_environments_and_stable_baselines(oracle):
    from stable_baselines3 import PPO

    def make():
        return HumanFeedback(gymnasium.make("CartPole-v1"), oracle, window_steps=3, ending="bad")

    PPO("MlpPolicy", make(), n_steps=64, n_epochs=1).learn(64)
    (several := gymnasium.vector.SyncVectorEnv([make, make])).reset(seed=0)
    infos = [several.step(np.ones(2, int))[-1] for _ in range(30)]
    assert infos[0]["original_reward"].tolist() == infos[0]["true_reward"].tolist() == [1, 1]
