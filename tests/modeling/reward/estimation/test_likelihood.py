import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from modeling.mobt import probabilities
from modeling.reward.estimation.likelihood import ComparisonLikelihood, Context, RatingLikelihood

PAIRS = ComparisonLikelihood(np.full(4, 0.25))


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([(PAIRS, 1), (PAIRS, 3), (RatingLikelihood(2), 1)]))
def test_the_derivatives_are_those_of_the_probabilities(seed, case):
    rng, (likelihood, rows) = np.random.default_rng(seed), case
    point = rng.normal(size=rows + len(likelihood.habits))
    context = Context(rng.integers(-1, 5, size=1), rng.integers(2, size=1))

    def operands(values):
        return values[:rows, None], values[rows:, None], context

    found, derivatives = likelihood.derivatives(*operands(point))
    expected = approx_fprime(point, lambda v: likelihood.probabilities(*operands(v))[:, 0])
    assert found.sum() == pytest.approx(1)
    assert np.hstack(derivatives) == pytest.approx(expected, abs=1e-5)


def test_with_no_side_bias_a_comparison_follows_mobt():
    habits = np.array([[0.0], [0.3], [-1.0], [np.log(0.1 / 0.9)]])
    found = PAIRS.probabilities(np.array([[1.0], [2**0.5]]), habits, None)
    assert found[:, 0] == pytest.approx(probabilities([2.0, 0.0], 0.3, -1.0, 0.1))
