import numpy as np
import pytest
from scipy.stats import multivariate_t

from modeling.agents.density import DensityReward, score_against_successes
from modeling.errors import ModelError


def arcs(count, noise=0.05, seed=0):
    rng, phase = np.random.default_rng(seed), np.linspace(0, 3, 80)
    path = np.column_stack([np.sin(phase), np.cos(phase), phase])
    return [path + rng.normal(0, noise, path.shape) for _ in range(count)]


def test_the_reward_is_a_student_mixtures_log_density_up_to_a_constant():
    reward = DensityReward.fit(arcs(3))
    steps = arcs(1, noise=0.3, seed=1)[0]
    kernel = multivariate_t(np.zeros(3), reward.bandwidth**2 * np.eye(3), df=reward.tail)
    offsets = ((steps - reward.centre) @ reward.whitening)[:, None] - reward.kernels
    expected = np.log(kernel.pdf(offsets).mean(axis=1)) - kernel.logpdf(np.zeros(3))
    assert reward.score(steps) == pytest.approx(expected / 3 - reward.typical, abs=1e-3)


def test_the_further_a_rollout_strays_the_less_it_earns():
    reward = DensityReward.fit(arcs(6))
    totals = [reward.score(arcs(1, noise, seed=1)[0]).sum() for noise in (0.05, 0.2, 1, 100)]
    assert totals == sorted(totals, reverse=True)


def test_noisier_demonstrations_get_wider_kernels():
    assert DensityReward.fit(arcs(6, 0.2)).bandwidth > 2 * DensityReward.fit(arcs(6)).bandwidth


def test_a_success_is_not_rewarded_for_resembling_itself():
    rollouts = [*arcs(5), arcs(1, seed=1)[0] + 1]
    as_success = score_against_successes(rollouts, [True] * 6)
    assert as_success[-1].mean() < min(rewards.mean() for rewards in as_success[:-1]) - 1


def test_one_demonstration_is_too_few():
    with pytest.raises(ModelError, match="at least two"):
        DensityReward.fit(arcs(1))


def test_a_new_demonstration_earns_about_nothing_however_noisy_the_task():
    for noise in (0.02, 0.2):
        reward = DensityReward.fit(arcs(10, noise))
        assert abs(reward.score(np.concatenate(arcs(10, noise, seed=1))).mean()) < 0.08
