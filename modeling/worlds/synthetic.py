"""A world with no dynamics: correlated Gaussian features, each counting in every objective."""

import numpy as np

from modeling.worlds.world import World, scaled_to_spread


def correlated_world(
    rng: np.random.Generator, objectives: int = 3, features: int = 20, trajectories: int = 1_000
) -> World:
    """Features share four hidden factors, which hold about half of their variance."""
    factors = rng.normal(size=(trajectories, 4)) @ rng.normal(size=(4, features)) / 2
    steps = (factors + rng.normal(size=factors.shape))[:, None, :] / 2
    return World(
        "Correlated features",
        tuple(f"feature {i + 1}" for i in range(features)),
        tuple(f"objective {i + 1}" for i in range(objectives)),
        steps,
        scaled_to_spread(rng.normal(size=(objectives, features)), steps),
    )
