import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax

from modeling.mobt.likelihood import (
    Outcome,
    loss_and_gradient,
    outcome_odds,
    probabilities,
    to_coordinates,
)

offsets = st.floats(-3, 3)
deltas = st.lists(st.floats(-8, 8), min_size=1, max_size=5).map(np.array)


def loss(delta, alpha, beta, outcome, rate=0.0):
    return -np.log(probabilities(delta, alpha, beta, rate)[outcome])


@given(deltas, offsets, offsets)
def test_probabilities_are_the_softmax_of_the_papers_scores(delta, alpha, beta):
    scores = [delta.mean() / 2, -delta.mean() / 2, alpha, len(delta) ** 0.5 * delta.std() + beta]
    assert probabilities(delta, alpha, beta) == pytest.approx(softmax(scores))


@given(st.integers(1, 6), offsets, offsets)
def test_a_clip_far_better_in_every_objective_wins(objectives, alpha, beta):
    far = np.full(objectives, 100.0)
    assert probabilities(far, alpha, beta).argmax() == Outcome.LEFT
    assert probabilities(-far, alpha, beta).argmax() == Outcome.RIGHT


@given(st.integers(1, 6), offsets, offsets)
def test_equal_is_likeliest_at_no_difference_exactly_when_alpha_exceeds_0_and_beta(d, alpha, beta):
    assume(abs(alpha - max(0, beta)) > 1e-9)
    is_likeliest = probabilities(np.zeros(d), alpha, beta).argmax() == Outcome.EQUAL
    assert is_likeliest == (alpha > max(0, beta))


@given(st.lists(st.sampled_from([-1, 1]), max_size=5), offsets, offsets)
def test_incomparable_is_likeliest_far_along_every_other_diagonal(signs, alpha, beta):
    far = 100.0 * np.array([1, -1, *signs])
    assert probabilities(far, alpha, beta).argmax() == Outcome.INCOMPARABLE


@given(deltas, offsets, offsets)
def test_swapping_sides_swaps_left_and_right_only(delta, alpha, beta):
    swapped = probabilities(-delta, alpha, beta)[[1, 0, 2, 3]]
    assert swapped == pytest.approx(probabilities(delta, alpha, beta))


@given(st.floats(-20, 20), offsets, offsets)
def test_one_objective_is_bradley_terry_between_left_and_right(lead, alpha, beta):
    left, right, *_ = probabilities([lead], alpha, beta)
    assert left / (left + right) == pytest.approx(expit(lead))


@given(deltas, offsets, offsets, st.integers(0, 3), st.none() | st.floats(0.01, 0.9))
def test_slopes_match_finite_differences(delta, alpha, beta, outcome, rate):
    assume(len(delta) == 1 or delta.std() > 0.01)
    basis = to_coordinates(len(delta))
    gradient = loss_and_gradient(
        (basis @ delta)[:, None], alpha, beta, np.eye(4)[:, [outcome]], rate
    )
    point = np.r_[delta, alpha, beta, rate or 0.0]
    expected = approx_fprime(point, lambda v: loss(v[:-3], v[-3], v[-2], outcome, v[-1]))
    found = np.r_[gradient.coordinates[:, 0] @ basis, gradient.alpha, gradient.beta]
    assert gradient.loss == pytest.approx(loss(delta, alpha, beta, outcome, rate or 0.0))
    assert found == pytest.approx(expected[:-1], abs=1e-4)
    assert gradient.mistake_rate == pytest.approx(expected[-1] if rate else 0.0, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("outcome", Outcome)
def test_slopes_at_no_difference_are_the_central_differences(outcome, dtype):
    tally = np.eye(4, dtype=dtype)[:, [outcome]]
    gradient = loss_and_gradient(np.zeros((3, 1), dtype), 0.5, -1.0, tally)
    central = [
        (loss(step, 0.5, -1.0, outcome) - loss(-step, 0.5, -1.0, outcome)) / 2e-6
        for step in 1e-6 * np.eye(3)
    ]
    assert gradient.coordinates[:, 0] @ to_coordinates(3) == pytest.approx(central, abs=1e-5)


@given(st.floats(0.1, 10), offsets, offsets)
def test_the_loss_of_incomparable_is_not_convex(size, alpha, beta):
    end = np.array([size, -size])
    ends = [loss(side * end, alpha, beta, Outcome.INCOMPARABLE) for side in (1, -1)]
    assert loss(0 * end, alpha, beta, Outcome.INCOMPARABLE) > np.mean(ends)


def test_huge_differences_leave_every_probability_positive():
    shares = probabilities([[1e9, 1e9], [1e9, -1e9]], 0.0, 0.0)
    assert (shares > 0).all()
    assert shares.sum(axis=1) == pytest.approx(1)


@given(deltas, offsets, offsets)
def test_one_pairs_odds_are_in_proportion_to_its_probabilities(delta, alpha, beta):
    odds = np.array(outcome_odds(delta.tolist(), alpha, beta))
    assert odds / odds.sum() == pytest.approx(probabilities(delta, alpha, beta))
