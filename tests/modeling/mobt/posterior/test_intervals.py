from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from modeling.mobt import Comparisons, Model, fit
from modeling.mobt.posterior.intervals import Uncertainty, conflict_index


def width(model, answers):
    interval = Uncertainty(model, answers).interval(model.weight_draws[:, 0, 0])
    return interval.high - interval.low


@pytest.fixture(scope="module")
def duels():
    return Comparisons.of_features(np.ones((400, 1)), np.zeros((400, 1)), [0] * 200 + [1] * 200)


def test_independent_answers_give_the_textbook_interval(duels):
    error = (400 * 0.5 * 0.5) ** -0.5
    assert width(fit(duels, 1), duels) == pytest.approx(2 * norm.ppf(0.95) * error, rel=0.2)


def test_people_who_always_repeat_themselves_count_once_each(duels):
    model, stubborn = fit(duels, 1), replace(duels, participants=np.arange(400) // 10)
    assert width(model, stubborn) / width(model, duels) == pytest.approx(10**0.5, rel=0.25)


def test_the_index_of_conflict_is_the_mean_standard_deviation(rng):
    weights, pairs, counts = rng.normal(size=(3, 4)), rng.normal(size=(9, 4)), np.arange(9.0)
    expected = np.average((pairs @ weights.T).std(axis=1), weights=counts)
    model = Model.of_estimate(weights, 0, 0, "abcd")
    assert conflict_index(model, pairs, counts) == pytest.approx([expected])
