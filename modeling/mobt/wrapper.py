"""Giving a Gymnasium environment a learned vector reward."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

StepFeatures = Callable[[Any, Any, Any, dict[str, Any]], ArrayLike]


class Utility(Protocol):
    """A fitted `Model` or `NeuralModel`."""

    @property
    def objectives(self) -> int: ...

    def utilities(self, features: ArrayLike, /) -> np.ndarray: ...


class LearnedReward(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Each step's reward is the model's utility of `features(before, action, after, info)`.

    The environment's own reward moves to `info["original_reward"]`. MO-Gymnasium looks for
    `reward_space` and `reward_dim` on `unwrapped`, so that stops here; `env` is what lies inside.
    """

    def __init__(self, env: gymnasium.Env, model: Utility, features: StepFeatures) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, model=model, features=features, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._model, self._features = model, features
        self._observation: Any = None
        self.reward_dim = model.objectives
        self.reward_space = gymnasium.spaces.Box(-np.inf, np.inf, (self.reward_dim,))

    @property
    def unwrapped(self) -> gymnasium.Env:
        return self

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._observation, info = self.env.reset(seed=seed, options=options)
        return self._observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        before = copy.deepcopy(self._observation)  # Some environments reuse one array.
        self._observation, original, terminated, truncated, info = self.env.step(action)
        features = np.asarray(self._features(before, action, self._observation, info), dtype=float)
        reward = self._model.utilities(features[None])[0].astype(np.float32)
        return (
            self._observation,
            reward,
            terminated,
            truncated,
            {**info, "original_reward": original},
        )
