import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_are

from modeling.worlds import hopper, lqr
from modeling.worlds.grid import OBSTACLES, grid_world
from modeling.worlds.world import SPREAD


def test_gridworld_pays_for_the_corner_the_top_row_and_keeping_clear():
    corner, top, clear = np.sign(grid_world(np.random.default_rng(0)).weights).reshape(3, 5, 5)
    assert np.argwhere(corner).tolist() == [[4, 4]]
    assert top.sum(axis=1).tolist() == [5, 0, 0, 0, 0]
    assert (-clear).sum(axis=1).tolist() == [0, 2, 3, 2, 0]


def test_gridworld_paths_move_a_cell_at_most_and_enter_no_obstacle():
    world = grid_world(np.random.default_rng(0))
    rows, columns = np.divmod(world.steps.argmax(axis=2), 5)
    assert (np.abs(np.diff(rows)) + np.abs(np.diff(columns))).max() == 1
    assert not any(((rows == row) & (columns == column)).any() for row, column in OBSTACLES)
    delta = world.differences(world.random_pairs(5_000, np.random.default_rng(0))) @ world.weights.T
    assert delta.std(axis=0) == pytest.approx(SPREAD, rel=0.05)


@given(st.floats(0.01, 10), st.floats(0.01, 10))
def test_the_lqr_gain_agrees_with_scipys_riccati_solver(state_cost, control_cost):
    a, b = lqr.DISCOUNT**0.5 * np.array([lqr.A, 1.0])
    value = solve_discrete_are(a, b, state_cost, control_cost).item()
    expected = b * value * a / (control_cost + b * value * b)
    assert lqr.optimal_gain(state_cost, control_cost) == pytest.approx(expected)


def test_the_lqr_costs_agree_with_simulation():
    rng, gain = np.random.default_rng(0), 0.4
    state, total = np.ones(20_000), 0.0
    for step in range(80):
        total += lqr.DISCOUNT**step * np.mean(state**2)
        state = rng.normal((lqr.A - gain) * state, lqr.NOISE)
    assert lqr.expected_costs(np.array([gain]))[0] == pytest.approx([total, gain**2 * total], 0.01)


def test_only_two_distinct_objectives_reach_the_lqr_front():
    assert lqr.hypervolume_ratio(lqr.induced_front(-np.eye(2))) == pytest.approx(1, abs=0.01)
    assert lqr.hypervolume_ratio(lqr.induced_front(-np.ones((2, 2)))) < 0.7


@pytest.mark.skipif(not hopper.is_installed(), reason="needs the sim extra")
def test_the_hoppers_features_give_the_environments_own_reward():
    env, rng = hopper.make_hopper(), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(10):
        action = rng.uniform(-1, 1, 3)
        observation, reward, _, _, info = env.step(action)
        linear = hopper.REWARD @ hopper.step_features(action, observation, info)
        assert linear + info["reward_survive"] == pytest.approx(reward, abs=1e-5)
