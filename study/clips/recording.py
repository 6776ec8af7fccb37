"""Recording a Gymnasium environment's episodes into a study."""

import hashlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, SupportsFloat

import gymnasium
import numpy as np

from study.clips.clip import Clip
from study.clips.episodes import FrameStream, add_episode
from study.clips.goals import checked_goal, set_goal
from study.clips.steps import OBSERVATION, StepData
from study.clips.writing import checked_label, folder_name
from study.errors import StudyError
from study.folder import Study

# For an environment that has no limit of its own, which might otherwise never end.
MOST_STEPS = 1000

Features = Callable[[Any, Any, Mapping[str, Any]], Mapping[str, float]]


class HasFolder(Protocol):
    """A study, of either class."""

    @property
    def folder(self) -> Path: ...


@dataclass
class _Steps:
    """The episode under way. Frames are compressed: a thousand would fill a gigabyte."""

    observations: list[Any]
    actions: list[Any] = field(default_factory=list)
    rewards: list[Any] = field(default_factory=list)
    features: list[Mapping[str, float]] = field(default_factory=list)
    frames: list[tuple[bytes, np.dtype, tuple[int, ...]]] = field(default_factory=list)
    success: bool | None = None

    def data(self, terminated: bool) -> StepData:
        features, rewards = stacked(self.features), np.array(self.rewards, float)
        if rewards.ndim > 1:  # MO-Gymnasium's rewards are vectors.
            features |= {f"objective_{i + 1}": values for i, values in enumerate(rewards.T)}
        reward = rewards if rewards.ndim == 1 else None
        observations = stacked(self.observations[:-1])
        return StepData(features, reward, np.array(self.actions), observations, terminated)

    def pictures(self) -> Iterator[np.ndarray]:
        for packed, dtype, shape in self.frames:
            yield np.frombuffer(zlib.decompress(packed), dtype).reshape(shape)


class RecordClips(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """A wrapper that adds episodes to a study as clips, and changes nothing else.

    It records the first episode and each `every`th after it, when that ends or is cut off by
    `reset` or `close`. Filming needs `render_mode="rgb_array"`; with `film=False` the clips are
    fitted, but never shown. `features(observation, action, info)` may give a step's features by
    name. `clips` lists what has been added.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        study: HasFolder | str | Path,
        *,
        agent: str,
        task: str | None = None,
        every: int = 1,
        film: bool = True,
        features: Features | None = None,
    ) -> None:
        folder = str(study if isinstance(study, str | Path) else study.folder)
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, study=folder, agent=agent, task=task, every=every, film=film, features=features
        )
        super().__init__(env)
        if film and env.render_mode != "rgb_array":
            raise StudyError(
                'To film an environment, make it with render_mode="rgb_array". '
                "With film=False its clips are fitted, but never shown."
            )
        if every < 1:
            raise StudyError(f"every must be 1 or more, not {every}.")
        task = task or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        self._task, self._agent = checked_label(task, "task"), checked_label(agent, "agent")
        self._study = Study.open(Path(folder).absolute())
        self._every, self._film, self._features = every, film, features
        self._episodes = 0
        self._steps: _Steps | None = None
        self.clips: list[Clip] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._finish(terminated=False)
        observation, info = self.env.reset(seed=seed, options=options)
        if self._episodes % self._every == 0:
            self._steps = _Steps([deepcopy(observation)])
        self._episodes += 1
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        taken = deepcopy(action) if self._steps else None
        observation, reward, terminated, truncated, info = self.env.step(action)
        if steps := self._steps:
            before = steps.observations[-1]
            steps.features.append(
                dict(self._features(before, taken, info)) if self._features else {}
            )
            if isinstance(self.action_space, gymnasium.spaces.Dict | gymnasium.spaces.Tuple):
                taken = gymnasium.spaces.flatten(self.action_space, taken)
            steps.actions.append(taken)
            steps.observations.append(deepcopy(observation))
            steps.rewards.append(deepcopy(reward))
            steps.success = info.get("is_success", info.get("success"))
            if self._film:
                pixels = np.ascontiguousarray(self.env.render())
                steps.frames.append((zlib.compress(pixels.data, 1), pixels.dtype, pixels.shape))
            if terminated or truncated:
                self._finish(bool(terminated))
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        try:
            self._finish(terminated=False)
        finally:
            super().close()

    def discard(self) -> None:
        """Record nothing of the episode under way."""
        self._steps = None

    def _finish(self, terminated: bool) -> None:
        steps, self._steps = self._steps, None
        if not (steps and steps.actions):
            return
        data, labels = steps.data(terminated), f"{self._task}-{self._agent}"
        # Named by its content, so that environments in several processes never clash.
        digest = hashlib.sha256(f"{labels}{self._film}".encode() + data.to_bytes())
        clip = add_episode(
            self._study,
            f"{folder_name(labels)[:48]}-{digest.hexdigest()[:8]}",
            task=self._task,
            agent=self._agent,
            frames=FrameStream(len(steps.frames), steps.pictures()) if self._film else None,
            fps=self.metadata.get("render_fps") or 20,
            observations=data.observations,
            actions=data.actions,
            features=data.features,
            reward=data.reward,
            terminated=terminated,
            success=steps.success,
        )
        self.clips.append(clip)


def stacked(rows: Sequence[Any], name: str = "") -> dict[str, np.ndarray]:
    """A step's value, or each in its dict, as an array over the steps. Inner keys join by "/"."""
    if not isinstance(rows[0], Mapping):
        return {name or OBSERVATION: np.array(rows)}
    if any(row.keys() != rows[0].keys() for row in rows):
        raise StudyError(f"Every step must have the same keys as the first: {list(rows[0])}.")
    arrays: dict[str, np.ndarray] = {}
    for key in rows[0]:
        arrays |= stacked([row[key] for row in rows], f"{name}/{key}" if name else str(key))
    return arrays


def make_environment(name: str, *, film: bool = True) -> gymnasium.Env:
    """Gymnasium's or MO-Gymnasium's environment of that id, with a time limit."""
    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        os.environ.setdefault(driver, "dummy")  # pygame only draws into memory.
    # Or pygame would swallow SIGTERM, and neither `kill` nor a job scheduler could end a run.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("MUJOCO_GL", "osmesa")
    if name not in gymnasium.registry:
        with suppress(ImportError):
            import_module("mo_gymnasium")
    options: dict[str, Any] = {"render_mode": "rgb_array"} if film else {}
    try:
        # Gymnasium's checker would object to MO-Gymnasium's rewards.
        return time_limited(gymnasium.make(name, disable_env_checker=True, **options))
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise StudyError(f"{name}: cannot be made: {error}") from error


def time_limited(env: gymnasium.Env) -> gymnasium.Env:
    is_limited = env.spec and env.spec.max_episode_steps
    return env if is_limited else gymnasium.wrappers.TimeLimit(env, MOST_STEPS)


def record(
    study: Study,
    environment: str,
    episodes: int,
    *,
    policy: Callable[[Any], Any] | None = None,
    agent: str = "random",
    task: str | None = None,
    goal: str | None = None,
    seed: int = 0,
) -> Iterator[Clip]:
    """Film a policy, or else random actions. Episode i starts from the seed `seed + i`."""
    goal = goal and checked_goal(goal)
    with closing(RecordClips(make_environment(environment), study, agent=agent, task=task)) as env:
        for number in range(episodes):
            env.action_space.seed(seed + number)
            observation, _ = env.reset(seed=seed + number)
            try:
                while len(env.clips) == number:
                    action = policy(observation) if policy else env.action_space.sample()
                    observation, *_ = env.step(action)
            except BaseException as error:
                env.discard()
                if isinstance(error, gymnasium.error.Error):  # Such as a missing pygame.
                    raise StudyError(f"{environment}: cannot be filmed: {error}") from error
                raise
            if goal:
                set_goal(study, env.clips[-1].task, goal)
            yield env.clips[-1]
