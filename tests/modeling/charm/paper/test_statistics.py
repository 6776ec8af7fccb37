from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import pearsonr

from modeling.charm.paper import statistics
from tests.inputs.planted_ratings import planted, with_values


def test_holms_correction_on_a_worked_example():
    corrected = statistics.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert corrected == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_a_domain_is_correlated_as_scipy_does_with_its_reversed_item_turned():
    ratings = planted()
    items = ratings.answers[["Q1", "Q2", "Q3"]]
    scores = ((items - items.mean()) / items.std()) @ [1, 1, -1]
    delays = ratings.prompts.groupby("participant")["delay_s"].mean()[scores.index]
    expected, found = pearsonr(scores, delays), statistics.domain_correlations(ratings)[0]
    assert (found.domain, found.measure) == ("domain0", "delay")
    assert (found.r.value, found.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert (found.r.low, found.r.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_feedback_accuracy_compares_signs_with_the_rewards_fifths():
    ratings = planted(1, 10)
    ratings = replace(ratings, prompts=ratings.prompts.assign(reward=np.arange(10.0) ** 3))
    ratings = with_values(ratings, [-1.0, -2, -2, 0, 0, 1, 2, 2, 2, -2])
    [(_, accuracy, difference)] = statistics.person_measures(ratings).to_numpy()
    assert (accuracy, difference) == pytest.approx((0.7, 1.0))


def test_the_rewards_correlation_is_pearsons_and_absent_without_a_reward():
    rated = planted().prompts.dropna()
    expected = pearsonr(rated["reward"], rated["value"]).statistic
    assert statistics.reward_correlation(planted(), "value").value == pytest.approx(expected)
    assert statistics.reward_correlation(planted(rewarded=False), "value") is None
