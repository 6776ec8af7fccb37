"""Trained policies as plain arrays: they run on NumPy, and opening their file runs no code."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from modeling.errors import ModelError
from modeling.saved import SavedModel
from study.clips.recording import make_environment

KIND = "policy"
LARGEST_SCORE = 10.0  # A standardised observation is cut off here.
# The actor's layers, under stable-baselines3's names. All but the last are followed by tanh.
_LAYERS = ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net")

Actor = Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A network from observations to actions, trained on its objectives in the shares `weights`.

    `arrays` holds the network's parameters, and the running statistics of what it has seen.
    """

    environment: str
    weights: tuple[float, ...]
    steps: int
    arrays: Mapping[str, np.ndarray]

    def __repr__(self) -> str:
        return f"<Policy for {self.environment}, after {self.steps:,} steps>"

    @classmethod
    def load(cls, path: str | Path, number: int | None = None) -> "Policy":
        """The file's policy or, of several along a Pareto front, that `number`, from 1."""
        policies = load_policies(path)
        if number is None and len(policies) == 1:
            return policies[0]
        if number is None or not 1 <= number <= len(policies):
            raise ModelError(
                f"{path}: its policies are numbered 1 to {len(policies)}. Say which, with "
                "--number (in Python, `number=`)."
            )
        return policies[number - 1]

    def actor(self, env: gymnasium.Env, rng: np.random.Generator | None = None) -> Actor:
        """A function from `env`'s observation to the best action or, with `rng`, a sampled one."""
        seen, actions, arrays = env.observation_space, env.action_space, self.arrays
        layers = [(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in _LAYERS]
        own = layers[0][0].shape[1], len(layers[-1][1]), "log_std" in arrays
        if own != (spaces.flatdim(seen), spaces.flatdim(actions), isinstance(actions, spaces.Box)):
            raise ModelError(
                f"The policy was trained on {self.environment}, whose observations or actions are "
                "not this environment's."
            )
        mean, spread = arrays["observations.mean"], np.sqrt(arrays["observations.var"] + 1e-8)

        def act(observation: Any) -> Any:
            values = (spaces.flatten(seen, observation) - mean) / spread
            values = values.clip(-LARGEST_SCORE, LARGEST_SCORE)
            for weight, bias in layers[:-1]:
                values = np.tanh(weight @ values + bias)
            values = layers[-1][0] @ values + layers[-1][1]
            if isinstance(actions, spaces.Box):
                noise = rng.normal(size=len(values)) * np.exp(arrays["log_std"]) if rng else 0.0
                return own_action(actions, values + noise)
            values = values + rng.gumbel(size=len(values)) if rng else values
            if isinstance(actions, spaces.MultiDiscrete):
                parts = np.split(values, actions.nvec.cumsum()[:-1])
                return own_action(actions, np.array([part.argmax() for part in parts]))
            return own_action(actions, values.argmax())

        return act


def actor_in(environment: str, policy: Policy | str | Path, number: int | None = None) -> Actor:
    """The best actions of a policy, or of the one in a file, in the environment of that id."""
    policy = policy if isinstance(policy, Policy) else Policy.load(policy, number)
    with closing(make_environment(environment, film=False)) as env:
        return policy.actor(env)


def network_actions(actions: spaces.Space) -> spaces.Space:
    """The actions as a network gives them: from −1 to 1, or counted from 0."""
    if isinstance(actions, spaces.Box) and actions.is_bounded():
        return spaces.Box(-1.0, 1.0, (spaces.flatdim(actions),))
    if isinstance(actions, spaces.Discrete):
        return spaces.Discrete(actions.n)
    if isinstance(actions, spaces.MultiDiscrete):
        return spaces.MultiDiscrete(actions.nvec.ravel())
    raise ModelError(
        f"Training takes actions in a bounded Box, a Discrete or a MultiDiscrete, not {actions}."
    )


def own_action(actions: Any, given: Any) -> Any:
    """One of `network_actions` as the environment takes it."""
    if isinstance(actions, spaces.Discrete):
        return int(actions.start + given)
    given = given.reshape(actions.shape)
    if isinstance(actions, spaces.MultiDiscrete):
        return (actions.start + given).astype(actions.dtype)
    scaled = actions.low + (given + 1) / 2 * (actions.high - actions.low)
    return np.minimum(np.maximum(scaled, actions.low), actions.high).astype(actions.dtype)


def save_policies(policies: Sequence[Policy], path: str | Path) -> None:
    described = [[policy.environment, policy.weights, policy.steps] for policy in policies]
    arrays = {f"{i}/{k}": v for i, policy in enumerate(policies) for k, v in policy.arrays.items()}
    SavedModel(KIND, {"policies": described}, arrays).write(path)


def load_policies(path: str | Path) -> list[Policy]:
    saved, policies = SavedModel.read(path, KIND), []
    try:
        for i, (environment, weights, steps) in enumerate(saved.details["policies"]):
            own = {k.partition("/")[2]: v for k, v in saved.arrays.items() if k.startswith(f"{i}/")}
            if not all(np.isfinite(values).all() for values in own.values()):
                raise ValueError("a number is not finite")
            values = own["observations.mean"] / np.sqrt(own["observations.var"] + 1)
            for name in _LAYERS:  # Fails unless the shapes agree.
                values = own[f"{name}.weight"] @ values + own[f"{name}.bias"]
            policies.append(Policy(str(environment), tuple(map(float, weights)), int(steps), own))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: the policy in it is damaged ({error!r}).") from error
    return policies
