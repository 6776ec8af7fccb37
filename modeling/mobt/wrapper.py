"""Giving a Gymnasium environment a learned vector reward."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError

StepFeatures = Callable[[Any, Any, Any, dict[str, Any]], ArrayLike]


class Utility(Protocol):
    """A fitted `Model` or `NeuralModel`."""

    @property
    def objectives(self) -> int: ...

    def step_reward(self, features: ArrayLike, /) -> np.ndarray: ...


class LearnedReward(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """An environment whose reward is the model's for `features(before, action, after, info)`.

    That is a vector or, with `scalar`, its mean: overall quality. The environment's own reward
    moves to `info["original_reward"]`. MO-Gymnasium looks for `reward_space` and `reward_dim` on
    `unwrapped`, so they are set there, except while the environment itself runs.
    """

    def __init__(
        self, env: gymnasium.Env, model: Utility, features: StepFeatures, *, scalar: bool = False
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, model=model, features=features, scalar=scalar, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._model, self._features, self._scalar = model, features, scalar
        self._observation: Any = None
        self.reward_dim = model.objectives
        self.reward_space = gymnasium.spaces.Box(-np.inf, np.inf, (self.reward_dim,))
        self._ours = {"reward_dim": self.reward_dim, "reward_space": self.reward_space}
        inner = vars(env.unwrapped)
        self._theirs = {name: inner[name] for name in self._ours if name in inner}
        inner.update(self._ours)

    @contextmanager
    def _own_reward_space(self) -> Iterator[None]:
        vars(self.unwrapped).update(self._theirs)
        try:
            yield
        finally:
            vars(self.unwrapped).update(self._ours)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        with self._own_reward_space():
            self._observation, info = self.env.reset(seed=seed, options=options)
        return self._observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        before = copy.deepcopy(self._observation)  # Some environments reuse one array.
        with self._own_reward_space():
            self._observation, original, terminated, truncated, info = self.env.step(action)
        vector = self._model.step_reward(self._features(before, action, self._observation, info))
        if vector.shape != (self.reward_dim,):
            raise ModelError(
                f"A step's reward has shape {vector.shape}, not ({self.reward_dim},). `features` "
                "must give the features of one step."
            )
        reward = float(vector.mean()) if self._scalar else vector.astype(np.float32)
        info = {**info, "original_reward": original}
        return self._observation, reward, terminated, truncated, info
