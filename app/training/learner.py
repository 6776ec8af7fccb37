"""One policy's training by stable-baselines3's PPO, on a reward that can change between rounds."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import ceil
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from app.training.policy import LARGEST_SCORE, Policy, network_actions, own_action
from app.training.rollouts import Step

_ENVIRONMENTS = 16
_STEPS_AN_UPDATE = 2048
_BATCHES = 8
_DISCOUNT = 0.97
_DISCOUNT_WITH_ENDINGS, _ENTROPY_WITH_ENDINGS = 0.99, 0.01
_LEARNING_RATE = 2e-3
_LAST_SHARE_OF_RATE = 0.1
_STATISTICS = ("mean", "var", "count")


@dataclass(frozen=True)
class TrainingReward:
    """What a policy is paid. `of` gives (steps, objectives).

    Unless it `knows_endings`, an ending is taken for a cut-off, and so neither pays nor costs.
    """

    of: Callable[[Sequence[Step]], np.ndarray]
    knows_endings: bool = True


class _NetworkView(gymnasium.Wrapper):
    """An environment with flat observations and standard actions. It keeps its `last` step."""

    last: Step

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._seen, self._actions = env.observation_space, env.action_space
        self.observation_space = spaces.Box(-np.inf, np.inf, (spaces.flatdim(self._seen),))
        self.action_space = network_actions(self._actions)

    def _flat(self, observation: Any) -> Any:
        is_array = isinstance(observation, np.ndarray)
        self._observation = observation.copy() if is_array else deepcopy(observation)
        return spaces.flatten(self._seen, observation)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._flat(self.env.reset(seed=seed, options=options)[0]), {}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        action = own_action(self._actions, action)
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self.last = Step(self._observation, action, reward, bool(terminated))
        return self._flat(observation), 0.0, terminated, truncated, {}


class _Rewarded(DummyVecEnv):
    """Environments whose steps are paid all at once, which costs little more than paying one."""

    reward: TrainingReward
    has_ended = False

    def __init__(self, make: Callable[[], gymnasium.Env], weights: Sequence[float]) -> None:
        self._views = [_NetworkView(make()) for _ in range(_ENVIRONMENTS)]
        self._weights = np.array(weights)
        super().__init__([iter(self._views).__next__] * _ENVIRONMENTS)

    def step_wait(self) -> VecEnvStepReturn:
        observations, _, dones, infos = super().step_wait()
        if not self.reward.knows_endings:
            for info, done in zip(infos, dones, strict=True):
                info["TimeLimit.truncated"] = done
        steps = [view.last for view in self._views]
        self.has_ended |= any(step.terminated for step in steps)
        rewards = self.reward.of(steps) @ self._weights
        return observations, rewards.astype(np.float32), dones, infos


class PolicyLearner:
    """A policy on its way through `steps` steps, from nothing or from where `resumed` stopped."""

    def __init__(
        self,
        make: Callable[[], gymnasium.Env],
        environment: str,
        weights: tuple[float, ...],
        steps: int,
        seed: int,
        resumed: Policy | None = None,
    ) -> None:
        self._environment, self._weights, self._total = environment, weights, steps
        self.steps = resumed.steps if resumed else 0
        self._paid = _Rewarded(make, weights)
        self._scaled = VecNormalize(self._paid, gamma=_DISCOUNT, clip_obs=LARGEST_SCORE)
        each = max(ceil(steps / ceil(steps / _STEPS_AN_UPDATE) / _ENVIRONMENTS), 2)
        # Networks this small train faster on a processor than on a GPU.
        self._ppo = PPO(
            "MlpPolicy",
            self._scaled,
            learning_rate=self._learning_rate,
            n_steps=each,
            batch_size=each * _ENVIRONMENTS // _BATCHES,
            gamma=_DISCOUNT,
            policy_kwargs={"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=(seed + self.steps) % 2**31,
            device="cpu",
        )
        self._ppo.set_logger(Logger(None, []))
        if resumed:
            self._paid.has_ended = bool(resumed.arrays.get("has_ended"))
            names = self._ppo.policy.state_dict()
            self._ppo.policy.load_state_dict({k: torch.tensor(resumed.arrays[k]) for k in names})
            for prefix, running in self._running().items():
                for name in _STATISTICS:
                    setattr(running, name, resumed.arrays[f"{prefix}.{name}"].copy())

    @property
    def has_ended(self) -> bool:
        """Whether any of its episodes has ended before the time limit."""
        return self._paid.has_ended

    def _learning_rate(self, _share_of_call: float) -> float:
        return _LEARNING_RATE * max(1 - self.steps / self._total, _LAST_SHARE_OF_RATE)

    def _running(self) -> dict[str, Any]:
        return {"observations": self._scaled.obs_rms, "returns": self._scaled.ret_rms}

    def _mind_endings(self) -> None:
        """Keep small errors in the reward from leading the policy to an ending.

        Its cost comes long after its cause, hence the longer view. And while no episode ends, the
        errors may be all that varies: normalised advantages would make much of them.
        """
        ppo = self._ppo
        ppo.gamma = ppo.rollout_buffer.gamma = self._scaled.gamma = _DISCOUNT_WITH_ENDINGS
        ppo.normalize_advantage, ppo.ent_coef = False, _ENTROPY_WITH_ENDINGS

    def update(self, reward: TrainingReward) -> None:
        """Take some two thousand steps, and learn from them."""
        self._paid.reward = reward
        if self.has_ended:
            self._mind_endings()
        threads, before = torch.get_num_threads(), self._ppo.num_timesteps
        torch.set_num_threads(1)  # More gain nothing here, and a kiosk may need the other core.
        try:
            self._ppo.learn(1, reset_num_timesteps=False)
        finally:
            torch.set_num_threads(threads)
        self.steps += self._ppo.num_timesteps - before

    def policy(self) -> Policy:
        arrays = {k: v.numpy().copy() for k, v in self._ppo.policy.state_dict().items()}
        for prefix, running in self._running().items():
            arrays |= {f"{prefix}.{name}": np.array(getattr(running, name)) for name in _STATISTICS}
        arrays["has_ended"] = np.array(self.has_ended)
        return Policy(self._environment, self._weights, self.steps, arrays)

    def close(self) -> None:
        self._scaled.close()
