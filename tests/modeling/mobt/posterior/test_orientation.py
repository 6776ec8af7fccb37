import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.stats import ortho_group

from modeling.mobt import probabilities
from modeling.mobt.posterior.orientation import align, conflict_axes, sparsest_turn

cases = st.tuples(st.integers(2, 5), st.integers(0, 1_000))


def turned(objectives, seed):
    """Random weights, the same under a random turn about the diagonal, and some pairs."""
    rng = np.random.default_rng(seed)
    across = null_space(np.ones((1, objectives)))
    inner = ortho_group.rvs(objectives - 1, random_state=rng) if objectives > 2 else -np.eye(1)
    weights = rng.normal(size=(objectives, 7))
    turn = 1 / objectives + across @ inner @ across.T
    return weights, turn @ weights, rng.normal(size=(30, 7))


@given(cases)
def test_a_turn_about_the_diagonal_changes_no_probability_and_is_undone(case):
    weights, other, pairs = turned(*case)
    expected = probabilities(pairs @ weights.T, 0.3, -1)
    assert probabilities(pairs @ other.T, 0.3, -1) == pytest.approx(expected)
    assert align(other, weights, pairs) == pytest.approx(weights)


@given(cases)
def test_aligning_to_something_else_changes_no_probability(case):
    weights, _, pairs = turned(*case)
    aligned = align(weights, weights[::-1] ** 2, pairs)
    expected = probabilities(pairs @ weights.T, 0.3, -1)
    assert probabilities(pairs @ aligned.T, 0.3, -1) == pytest.approx(expected)


@given(cases)
def test_the_axes_of_conflict_are_the_same_in_every_orientation(case):
    weights, other, pairs = turned(*case)
    first, second = (np.abs(conflict_axes(w, pairs) @ w) for w in (weights, other))
    assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_the_sparsest_orientation_gives_each_objective_its_own_features(objectives):
    sparse = np.eye(objectives).repeat(2, axis=1)
    mixed = align(
        sparse, turned(objectives, 0)[0][:, [0, 1] * objectives] ** 3, np.eye(2 * objectives)
    )
    assert sparsest_turn(mixed) @ mixed == pytest.approx(sparse, abs=0.02)
