"""Running policies in an environment: to measure them, to film them, and to make clips."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field, fields
from itertools import count, islice
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from app.simulation.teacher import Teacher
from app.training.policy import Policy, network_actions
from modeling.mobt.wrapper import learned_ending
from modeling.reward import Reward
from modeling.reward.steps import MAX_INPUTS
from study.clips.clip import VIDEO_FILE, Clip, write_description
from study.clips.episodes import video_frames
from study.clips.recording import RecordClips, make_environment, stacked, time_limited
from study.clips.steps import StepData
from study.clips.writing import write_video
from study.errors import StudyError
from study.folder import Study
from study.store import Store

# Faster environments are shown slowed down, so that a segment lasts long enough to judge.
_MOST_FPS = 30
_VIDEO_STEPS = 200
_STEPS_TO_SEEK_AN_ENDING = 20_000
_CLIP_STEPS_A_ROUND, _FEWEST_CLIPS, _MOST_CLIPS = 1600, 4, 24


@dataclass(frozen=True)
class Step:
    """A step in the environment's own terms. `observation` is the one in which it acted."""

    observation: Any
    action: Any
    reward: Any
    terminated: bool


@dataclass(frozen=True)
class UnfilmedClip(Clip):
    """A clip that is only in the store, with its per-step data."""

    packed: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, clip: Clip, store: Store) -> "UnfilmedClip":
        described = {each.name: getattr(clip, each.name) for each in fields(Clip)}
        return cls(**described, packed=store.step_bytes(clip.id))

    def read_step_bytes(self) -> bytes | None:
        return self.packed


def step_rewards(reward: Reward, steps: Sequence[Step]) -> np.ndarray:
    """(steps, objectives), with what endings are worth where that is known."""
    observations = stacked([step.observation for step in steps])
    values = reward.of_steps(observations, np.array([step.action for step in steps]))
    if (ending := learned_ending(reward)) is None:
        return values
    return values + np.outer([step.terminated for step in steps], ending)


def episode(env: gymnasium.Env, policy: Policy, seed: int, *, explore: bool) -> Iterator[Step]:
    act = policy.actor(env, np.random.default_rng([seed, 1]) if explore else None)
    observation, is_over = env.reset(seed=seed)[0], False
    while not is_over:
        before, action = deepcopy(observation), act(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        is_over = terminated or truncated
        yield Step(before, action, deepcopy(reward), bool(terminated))


class Rollouts:
    """A source of episodes of one environment, whose clips are of the task `task`."""

    def __init__(self, environment: str | Callable[[], gymnasium.Env]) -> None:
        self._environment = environment
        self.env = self.make()
        self.task = self.env.spec.id if self.env.spec else type(self.env.unwrapped).__name__

    def make(self, *, film: bool = False) -> gymnasium.Env:
        if isinstance(self._environment, str):
            env = make_environment(self._environment, film=film)
        else:
            env = time_limited(self._environment())
        if film and env.render_mode != "rgb_array":
            raise StudyError('To be filmed, an environment needs render_mode="rgb_array".')
        env.metadata = {**env.metadata, "render_fps": _fps(env)}
        return env

    def close(self) -> None:
        self.env.close()

    def require_trainable(self, *, film: bool) -> None:
        network_actions(actions := self.env.action_space)
        if not (seen := self.env.observation_space).is_np_flattenable:
            raise StudyError(f"{self.task}: observations must be of a fixed size, not {seen}.")
        self.env.reset(seed=0)
        observed = stacked([self.env.step(actions.sample())[0]]).values()
        if (count := sum(values.size for values in observed)) > MAX_INPUTS:
            raise StudyError(
                f"{self.task}: an observation has {count:,} numbers; the limit is {MAX_INPUTS}. "
                "Wrap the environment so that it gives fewer, such as an image's embedding."
            )
        if film:
            self.make(film=True).close()

    def objectives(self, teacher: Teacher) -> int:
        """How many the teacher has, to judge by one step."""
        before, action = self.env.reset(seed=0)[0], self.env.action_space.sample()
        reward = np.array([self.env.step(action)[1]], dtype=float)
        data = StepData({}, reward, np.array([action]), stacked([before]))
        return teacher.rewards(Clip(self.task, self.task, "", 1), data).shape[1]

    def episodes(self, policy: Policy, number: int, seed: int) -> list[list[Step]]:
        """So many, of the policy's best actions."""
        return [list(episode(self.env, policy, seed + i, explore=False)) for i in range(number)]

    def add_clips(
        self, study: Study, policies: Sequence[Policy], seed: int, *, film: bool, can_end: bool
    ) -> list[Clip]:
        """Add episodes of these policies as they explore.

        If episodes `can_end` early, more are tried until one does, so that a rare ending is shown.
        """
        lengths: dict[int, int] = {}
        seeks_ending = can_end
        for number in count():
            steps = episode(self.env, policies[number % len(policies)], seed + number, explore=True)
            ends = [step.terminated for step in steps]
            lengths[number], seeks_ending = len(ends), seeks_ending and not ends[-1]
            mean = sum(lengths.values()) / len(lengths)
            wanted = int(np.clip(_CLIP_STEPS_A_ROUND / mean, _FEWEST_CLIPS, _MOST_CLIPS))
            wanted = max(wanted, len(policies))
            seeks_ending &= sum(lengths.values()) < _STEPS_TO_SEEK_AN_ENDING
            if len(lengths) >= wanted and not seeks_ending:
                break
        by_length, clips = sorted(lengths, key=lengths.__getitem__), []
        with closing(self.make(film=film)) as env:
            for rank in np.linspace(0, len(lengths) - 1, wanted).round().astype(int):
                number = by_length[rank]
                policy = policies[number % len(policies)]
                agent = f"ppo-{policy.steps}"
                recorded = RecordClips(env, study, agent=agent, task=self.task, film=film)
                try:
                    list(episode(recorded, policy, seed + number, explore=True))
                except gymnasium.error.Error as error:
                    raise StudyError(f"{self.task}: cannot be filmed: {error}") from error
                clips += recorded.clips
        return clips

    def film(self, policy: Policy, folder: Path, seed: int) -> None:
        """Write the start of an episode as a clip's folder, which is no part of the study."""
        folder.mkdir()
        with closing(self.make(film=True)) as env:
            steps = islice(episode(env, policy, seed, explore=False), _VIDEO_STEPS)
            frames = video_frames(self.task, (np.asarray(env.render()) for _ in steps))
            length = write_video(folder / VIDEO_FILE, frames, _fps(env))
        driver = f"PPO, after {policy.steps:,} steps"
        if len(policy.weights) > 1:
            driver += (
                f" on the objectives in the shares {', '.join(f'{w:.2g}' for w in policy.weights)}"
            )
        write_description(folder, Clip(folder.name, self.task, "ppo", length, _fps(env), driver))


def _fps(env: gymnasium.Env) -> float:
    return min(env.metadata.get("render_fps") or 20, _MOST_FPS)
