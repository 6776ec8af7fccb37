from math import ceil

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from modeling.charm.wrapper import HumanFeedback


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
