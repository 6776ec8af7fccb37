"""The one-dimensional linear quadratic regulator, whose Pareto front has a closed form.

x′ = A x + u + noise, from x = ±1. The objectives are −x² and −u², and a policy is a gain: u = −K x.
"""

import numpy as np
from moocore import hypervolume

from modeling.worlds.world import World, scaled_to_spread

A = 0.9
NOISE = 0.3
DISCOUNT = 0.9
HORIZON = 20
_TRAJECTORIES = 1_000
_MIXES = np.linspace(0.0, 1.0, 201)


def optimal_gain(state_cost: np.ndarray, control_cost: np.ndarray) -> np.ndarray:
    """From the positive root of the discounted Riccati equation, a quadratic in one dimension."""
    linear = control_cost * (1 - DISCOUNT * A**2) - DISCOUNT * state_cost
    root = np.sqrt(linear**2 + 4 * DISCOUNT * state_cost * control_cost)
    value = (root - linear) / (2 * DISCOUNT)
    return DISCOUNT * value * A / np.maximum(control_cost + DISCOUNT * value, 1e-300)


def expected_costs(gains: np.ndarray) -> np.ndarray:
    """(policies, 2): the discounted sums of x² and of u²."""
    state = (1 + DISCOUNT * NOISE**2 / (1 - DISCOUNT)) / (1 - DISCOUNT * (A - gains) ** 2)
    return np.column_stack([state, gains**2 * state])


def true_front() -> np.ndarray:
    return expected_costs(np.linspace(0.0, A, 2_001))


def induced_front(weights: np.ndarray) -> np.ndarray:
    """The true costs of the policies that are optimal for mixes of two learned objectives.

    `weights` apply to x² and u² in their own units. A cost learned as a gain counts as no cost.
    """
    costs = -np.column_stack([_MIXES, 1 - _MIXES]) @ weights
    return expected_costs(optimal_gain(*costs.clip(0).T))


def hypervolume_ratio(front: np.ndarray) -> float:
    """Against the true front's, from the worst cost that each objective takes on that front."""
    best = true_front()
    return float(hypervolume(front, best.max(axis=0)) / hypervolume(best, best.max(axis=0)))


def lqr_world(rng: np.random.Generator) -> World:
    """Each behaviour policy is optimal for its own mix of the costs, and explores a little."""
    mixes = rng.random(_TRAJECTORIES) ** 2
    gains, exploration = optimal_gain(mixes, 1 - mixes), rng.uniform(0.0, 0.3, _TRAJECTORIES)
    state = rng.choice([-1.0, 1.0], _TRAJECTORIES)
    steps = []
    for _ in range(HORIZON):
        control = rng.normal(-gains * state, exploration)
        steps.append(np.column_stack([state, control]) ** 2)
        state = rng.normal(A * state + control, NOISE)
    features = np.stack(steps, axis=1)
    weights = scaled_to_spread(-np.eye(2), features)
    return World("LQR", ("x²", "u²"), ("state cost", "control cost"), features, weights)
