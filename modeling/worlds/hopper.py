"""MO-Gymnasium's MO-Hopper: go forward, jump high, spend little."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from modeling.errors import ModelError
from modeling.worlds.world import World, scaled_to_spread

if TYPE_CHECKING:
    import gymnasium

OBJECTIVES = ("forward speed", "height", "energy")
_JOINTS = ("thigh", "leg", "foot")
FEATURES = (
    "forward speed",
    "height",
    *(f"{part} angle" for part in ("torso", *_JOINTS)),
    *(f"{part} velocity" for part in ("vertical", "torso", *_JOINTS)),
    *(f"{joint} torque²" for joint in _JOINTS),
)
# Times a step's features, this is the environment's reward, less its constant bonus for living.
REWARD = np.zeros((len(OBJECTIVES), len(FEATURES)))
REWARD[0, 0], REWARD[1, 1], REWARD[2, -len(_JOINTS) :] = 1.0, 10.0, -1.0

NOT_INSTALLED = (
    "MO-Hopper needs the simulators. In Atrium's folder, run `./run install sim`, "
    "or install '.[sim]' with pip."
)
SEGMENT_STEPS = 25
_MIXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.6, 0.3, 0.1))
_DIRECTIONS = 6
_EPISODE_STEPS = 200
_POOL = 1_000
_NUDGE = 0.1
# Positions, then velocities, roughly scaled to ±1.
_OBSERVATION_CENTRE = np.r_[1.25, np.zeros(10)]
_OBSERVATION_SCALE = np.r_[0.1, 0.1, 0.3, 0.3, 0.5, np.full(6, 2.0)]


def is_installed() -> bool:
    return all(find_spec(name) for name in ("mo_gymnasium", "mujoco"))


def hopper_world(seed: int = 0, iterations: int = 15) -> World:
    """Stretches of every episode played while a linear policy trains for each mix of objectives.

    Training is augmented random search (Mania et al. 2018). Features are scaled to a like spread,
    without which the paper's method, the baseline, would be at a disadvantage.
    """
    env, rng = make_hopper(), np.random.default_rng(seed)
    episodes = [episode for mix in _MIXES for episode in _train(env, mix, iterations, rng)]
    env.close()
    segments = np.array(
        [
            episode[start : start + SEGMENT_STEPS]
            for episode in episodes
            for start in range(0, len(episode) - SEGMENT_STEPS + 1, SEGMENT_STEPS)
        ]
    )
    steps = segments[rng.permutation(len(segments))[:_POOL]]
    spreads = steps.sum(axis=1).std(axis=0)
    steps = steps / spreads
    return World(
        "MO-Hopper", FEATURES, OBJECTIVES, steps, scaled_to_spread(REWARD * spreads, steps)
    )


def make_hopper() -> "gymnasium.Env":
    if not is_installed():
        raise ModelError(NOT_INSTALLED)
    import mo_gymnasium

    return mo_gymnasium.make("mo-hopper-v5", max_episode_steps=_EPISODE_STEPS)


def step_features(action: np.ndarray, observation: np.ndarray, info: dict) -> np.ndarray:
    """`FEATURES`, from an action and what the step returned."""
    moved = [info["x_velocity"], info["z_distance_from_origin"]]
    return np.concatenate([moved, observation[1:5], observation[6:], action**2])


def _train(
    env: "gymnasium.Env", mix: tuple[float, ...], iterations: int, rng: np.random.Generator
) -> list[np.ndarray]:
    policy = np.zeros((len(_JOINTS), len(_OBSERVATION_SCALE) + 1))
    episodes = []
    for _ in range(iterations):
        directions = rng.normal(size=(_DIRECTIONS, *policy.shape))
        returns = np.empty((2, _DIRECTIONS))
        for index, direction in enumerate(directions):
            seed = int(rng.integers(2**31))
            for side, sign in enumerate((1, -1)):
                features, rewards = _play(env, policy + sign * _NUDGE * direction, seed)
                returns[side, index] = rewards @ mix
                episodes.append(features)
        advantage = (returns[0] - returns[1]) / (returns.std() + 1e-9)
        policy += _NUDGE * np.tensordot(advantage, directions, 1) / _DIRECTIONS
    return episodes


def _play(env: "gymnasium.Env", policy: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    observation, _ = env.reset(seed=seed)
    features, total, is_over = [], np.zeros(len(OBJECTIVES)), False
    while not is_over:
        seen = (observation - _OBSERVATION_CENTRE) / _OBSERVATION_SCALE
        action = np.tanh(policy[:, :-1] @ seen + policy[:, -1])
        observation, reward, fell, timed_out, info = env.step(action)
        features.append(step_features(action, observation, info))
        total, is_over = total + np.asarray(reward), fell or timed_out
    return np.array(features), total
