"""Keeping a run in the study's derived folder, so that it can be drawn and resumed."""

import shutil
import tempfile
import time
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from itertools import zip_longest
from pathlib import Path

import numpy as np

from app.analysis.reward.reading import RewardReader
from app.training.history import (
    Checkpoint,
    History,
    Score,
    history_file,
    policy_file,
    read_history,
    training_folder,
)
from app.training.policy import Policy, load_policies, save_policies
from app.training.rollouts import Rollouts, Step
from modeling.errors import ModelError
from modeling.mobt.wrapper import learned_ending
from modeling.reward import Reward
from study.clips.recording import stacked
from study.clips.steps import StepData
from study.derived import AnswersGoneError, writing_derived
from study.design.tomlfiles import write_text
from study.errors import StudyError
from study.folder import Study, copy_clip_folder
from study.store.locks import upkeep_lock
from study.system.files import remove_tree

_EPISODES, FINAL_EPISODES = 4, 20
# Clips are recorded from seeds below this, so these episodes are fresh.
_FIRST_SEED = 2**31
# Videos for the window take at most about this share of the time.
_FILMING_SHARE = 0.1


class TrainingRecord:
    """A run's history, policies, reward and videos, on disk.

    Every write first checks that none of the run's answers was deleted or left out. The episodes
    that were scored are kept too, so that each new reward can score them all again, on one scale.
    """

    def __init__(
        self, study: Study, plan: History.Plan, rollouts: Rollouts, reader: RewardReader
    ) -> None:
        self._study, self._rollouts, self._reader = study, rollouts, reader
        self._folder = training_folder(study)
        self.history = History(plan=plan)
        self._policies: Sequence[Policy] = ()
        self._episodes: dict[tuple[int, int], StepData] = {}
        self._film_at = 0.0
        with upkeep_lock(study):
            with suppress(ModelError, StudyError, OSError):
                self._resume()
            if not self._policies:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _resume(self) -> None:
        old = read_history(self._study)
        if not (old and old.plan == self.history.plan and old.answer_ids <= self._answer_ids()):
            return
        policies = load_policies(policy_file(self._study))
        old.checkpoints = [each for each in old.checkpoints if each.steps <= policies[0].steps]
        keys = [(each.steps, i) for each in old.checkpoints for i in range(len(policies))]
        episodes = {key: StepData.from_bytes(self._episodes_file(key).read_bytes()) for key in keys}
        self.history, self._policies, self._episodes = old, policies, episodes

    def resumed(self) -> list[tuple[tuple[float, ...], Policy | None]]:
        """Each policy's weights, and the policy if the run had one."""
        return list(zip_longest(self.history.plan.weights, self._policies))

    def rest_on(self, answer_ids: frozenset[str]) -> None:
        """Note the answers that are about to be fitted."""
        if not self.history.answer_ids <= answer_ids:
            raise AnswersGoneError
        self.history.answer_ids = set(answer_ids)

    def set_status(self, text: str) -> None:
        self.history.status = text
        with self._writing():
            self._write_history()

    def typical_step_reward(self, reward: Reward) -> float:
        """The root mean square, over the episodes that were scored."""
        each = [reward.of_steps(d.observations, d.actions) for d in self._episodes.values()]
        return float(np.sqrt(np.mean(np.concatenate(each) ** 2)))

    def add_checkpoint(
        self, policies: Sequence[Policy], reward: Reward | None, answers: int
    ) -> None:
        history, steps, scores = self.history, policies[0].steps, []
        is_last = steps >= history.plan.steps
        first_seed = _FIRST_SEED + (history.plan.seed + 1) * FINAL_EPISODES * is_last
        for i, policy in enumerate(policies):
            run = self._rollouts.episodes(
                policy, FINAL_EPISODES if is_last else _EPISODES, first_seed
            )
            true = np.mean([np.sum([step.reward for step in each], axis=0) for each in run], axis=0)
            scores.append(Score(true=np.ravel(true).tolist()))
            self._episodes[steps, i] = _joined(run)
        history.checkpoints.append(Checkpoint(answers=answers, steps=steps, scores=scores))
        if reward:
            for checkpoint in history.checkpoints:
                for i, score in enumerate(checkpoint.scores):
                    score.learned = _learned_return(reward, self._episodes[checkpoint.steps, i])
        self._policies = policies
        with tempfile.TemporaryDirectory() as scratch:
            videos = self._film(Path(scratch), is_last)
            with self._writing():
                for video in videos:
                    remove_tree(self._folder / video.name)
                    # A move would keep the scratch folder's access list, on Windows.
                    copy_clip_folder(video, self._folder / video.name)
                if videos and not steps:
                    history.first_video = videos[0].name
                elif videos:
                    history.latest_videos = [video.name for video in videos]
                self._write_checkpoint(reward)

    def _film(self, scratch: Path, is_last: bool) -> list[Path]:
        if (began := time.monotonic()) < self._film_at and not is_last:
            return []
        policies = self._policies if self._policies[0].steps else self._policies[:1]
        folders = [scratch / f"video-{p.steps}-{i + 1}" for i, p in enumerate(policies)]
        try:
            for policy, folder in zip(policies, folders, strict=True):
                self._rollouts.film(policy, folder, _FIRST_SEED)
        except Exception as error:  # Renderers fail in ways of their own, and training needs none.
            warnings.warn(f"The policy has no video: {error}", stacklevel=1)
            return []
        self._film_at = began + (time.monotonic() - began) / _FILMING_SHARE
        return folders

    def _write_checkpoint(self, reward: Reward | None) -> None:
        """The policies go last: a history that is ahead of them is cut back on resuming."""
        for key, data in self._episodes.items():
            if key[0] == self._policies[0].steps or not self._episodes_file(key).exists():
                self._episodes_file(key).write_bytes(data.to_bytes())
        if reward:
            reward.save(self._folder / "reward.npz")
        self._write_history()
        save_policies(self._policies, policy_file(self._study))
        for video in self._folder.glob("video-*"):
            if video.name not in (self.history.first_video, *self.history.latest_videos):
                shutil.rmtree(video, ignore_errors=True)  # The window may have it open.

    def _write_history(self) -> None:
        write_text(history_file(self._study), self.history.model_dump_json())

    def _writing(self) -> AbstractContextManager[None]:
        return writing_derived(
            self._study, self._folder, lambda: self.history.answer_ids <= self._answer_ids()
        )

    def _answer_ids(self) -> set[str]:
        return {answer for trials in self._reader.trials() for answer in trials["id"]}

    def _episodes_file(self, key: tuple[int, int]) -> Path:
        return self._folder / f"episodes-{key[0]}-{key[1] + 1}.npz"


def _joined(episodes: Sequence[Sequence[Step]]) -> StepData:
    """Episodes end to end. The feature `first` marks where each starts, and `ends` its ending."""
    steps = [step for each in episodes for step in each]
    marks = {
        "first": np.concatenate([np.arange(len(each)) == 0 for each in episodes]),
        "ends": np.array([step.terminated for step in steps]),
    }
    observations = stacked([step.observation for step in steps])
    return StepData(marks, None, np.array([step.action for step in steps]), observations)


def _learned_return(reward: Reward, joined: StepData) -> list[float]:
    total = reward.of_steps(joined.observations, joined.actions).sum(axis=0)
    if (ending := learned_ending(reward)) is not None:
        total = total + ending * joined.features["ends"].sum()
    return list(map(float, total / joined.features["first"].sum()))
