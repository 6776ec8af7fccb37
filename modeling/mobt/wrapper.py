"""Giving a Gymnasium environment a learned reward."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError
from modeling.mobt.model import Model
from modeling.mobt.terms import ENDING
from modeling.reward.model import NOT_OF_STEPS, Reward
from modeling.wrapping import EarlyEnding, Ending, with_feedback

StepFeatures = Callable[[Any, Any, Any, dict[str, Any]], ArrayLike]
_SURE = 0.975


class Utility(Protocol):
    """A fitted `Model`, `Reward` or `NeuralModel`."""

    @property
    def objectives(self) -> int: ...

    def step_reward(self, features: ArrayLike, /) -> np.ndarray: ...


class LearnedReward(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """An environment whose reward is that of a model, or of the model saved in a file.

    A model of features needs `features(before, action, after, info)`; one of raw steps does not.
    The reward is a number for one objective and a vector for several. `scalar=True` gives their
    mean, overall quality, and `scalar=False` always a vector. The environment's own reward moves to
    `info["true_reward"]`.

    An early ending is worth what the answers say. Where they cannot, `ending` must: see
    `EarlyEnding`. MO-Gymnasium looks for `reward_space` and `reward_dim` on `unwrapped`, so they
    are set there, except while the environment itself runs.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        model: Utility | str | Path,
        features: StepFeatures | None = None,
        *,
        scalar: bool | None = None,
        ending: Ending | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            model=model,
            features=features,
            scalar=scalar,
            ending=ending,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        self._model = model = Model.load(model) if isinstance(model, str | Path) else model
        self._features = _step_features(model, features, env.action_space)
        self._scalar = model.objectives == 1 if scalar is None else scalar
        self._learned_ending = None if ending else learned_ending(model)
        self._ending = EarlyEnding(env, ending or _evident_ending(model))
        self._observation: Any = None
        self._steps, self._largest = 0, 0.0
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
        self._steps, self._largest = 0, self._largest if seed is None else 0.0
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
        self._steps, self._largest = self._steps + 1, max(self._largest, np.abs(vector).max())
        if terminated and self._learned_ending is not None:
            vector = vector + self._learned_ending
        elif terminated and not truncated:
            because = "no answer that the model was fitted to shows what lasting is worth"
            vector = vector + self._ending.worth(self._steps, self._largest or 1.0, because)
        reward = float(vector.mean()) if self._scalar else vector.astype(np.float32)
        return self._observation, reward, terminated, truncated, with_feedback(info, original)


def learned_ending(model: Utility) -> np.ndarray | None:
    """What an ending adds to its step (objectives,), if the model knows what the lost steps cost.

    Only segments of different lengths show that: among equal ones, the reward's level cancels.
    """
    if not isinstance(model, Model) or model.length_weights is None:
        return None
    return np.zeros(model.objectives) if model.ending_weights is None else model.ending_weights


def _evident_ending(model: Utility) -> Ending | None:
    """Segments of one length can still show that people like an ending, or dislike it."""
    if not isinstance(model, Model) or model.ending_weights is None:
        return None
    draws = model.term_draws[..., model.terms.columns.index(("extra", ENDING))].mean(axis=1)
    return "good" if (draws > 0).mean() > _SURE else "bad" if (draws < 0).mean() > _SURE else None


def _step_features(
    model: Utility, features: StepFeatures | None, actions: gymnasium.Space
) -> StepFeatures:
    if isinstance(model, Reward) and model.inputs == "motion":
        raise ModelError(NOT_OF_STEPS)
    if not (basis := model.basis if isinstance(model, Reward) else None):
        if features is not None:
            return features
        if isinstance(model, Model) and not model.terms.features:
            raise ModelError("This model is a utility for each clip, so it knows nothing of steps.")
        named = f" ({', '.join(model.terms.features[:5])})" if isinstance(model, Model) else ""
        raise ModelError(
            f"This model was learned from features{named}, so pass `features(before, action, "
            "after, info)`, or fit it from steps."
        )
    if features is not None:
        raise ModelError("This reward was learned from raw steps, so it takes no `features`.")

    def of_raw_step(before: Any, action: Any, _after: Any, _info: dict[str, Any]) -> np.ndarray:
        if isinstance(actions, gymnasium.spaces.Dict | gymnasium.spaces.Tuple):
            action = gymnasium.spaces.flatten(actions, action)
        rows = dict(_one_row(before)) if isinstance(before, Mapping) else [before]
        return basis.values(rows, [action])[0]

    return of_raw_step


def _one_row(observation: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Inner keys join by "/", as they do in a recorded clip."""
    for key, value in observation.items():
        if isinstance(value, Mapping):
            yield from _one_row(value, f"{prefix}{key}/")
        else:
            yield f"{prefix}{key}", [value]
