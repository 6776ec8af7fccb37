"""The training loop: film the policy, ask about it, refit the reward, and train on."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from app.analysis.findings import Progress
from app.analysis.reward.choices import InputChoice, Inputs
from app.analysis.reward.reading import RewardReader
from app.simulation.teacher import REWARD, Teacher
from app.training.history import History
from app.training.pairs import Candidates
from app.training.policy import Policy, save_policies
from app.training.record import TrainingRecord
from app.training.request import PEOPLE, SIMULATED, Round, TrainingRequest, front_weights
from app.training.rollouts import Rollouts, UnfilmedClip, step_rewards
from app.training.simulated_answers import SimulatedAnswers
from modeling.mobt.wrapper import learned_ending
from modeling.reward import Reward, RewardLearner
from modeling.threads import one_thread
from study.clips.clip import Clip
from study.clips.goals import set_goal
from study.derived import AnswersGoneError
from study.errors import StudyError
from study.folder import Study
from study.outputs import require_safe_output
from study.plurals import counted
from study.protocol.segments import SegmentPair, shown_clips
from study.selection import Selection
from study.store import Store, locks
from study.trials.comparisons import PairSource

if TYPE_CHECKING:
    from app.training.learner import PolicyLearner

_POLL_S = 1.0
_QUEUE_LENGTH = 60
_ANSWERS_BEFORE_CHOOSING = 8
# A simulated teacher gives this many answers between two fits, or a twentieth of all.
_SMALLEST_BATCH = 6


@dataclass(frozen=True)
class Trained:
    """The end of a run. The returns are each policy's means over 20 fresh episodes."""

    policies: Sequence[Policy]
    reward: Reward
    labels: int
    simulated: bool
    true_returns: Sequence[Sequence[float]]
    learned_returns: Sequence[Sequence[float]]

    @property
    def policy(self) -> Policy:
        """The only one, or the one that weighs the objectives alike."""
        return min(self.policies, key=lambda policy: max(policy.weights))

    @property
    def true_return(self) -> float | list[float]:
        """Of `policy`. It is a list if the environment's reward is a vector."""
        return _plain(self.true_returns[self.policies.index(self.policy)])

    def save(self, path: str | Path) -> None:
        require_safe_output(Path(path))
        save_policies(self.policies, path)

    def as_json(self) -> dict[str, Any]:
        each = zip(self.policies, self.true_returns, self.learned_returns, strict=True)
        return {
            "environment": self.policy.environment,
            "simulated": self.simulated,
            "labels": self.labels,
            "steps": self.policy.steps,
            "true_return": self.true_return,
            "policies": [
                {"weights": p.weights, "true_return": _plain(true), "learned_return": _plain(own)}
                for p, true, own in each
            ],
        }


def require_trainable(request: TrainingRequest) -> None:
    """Raise what can be known before a study is made for the run."""
    if not find_spec("stable_baselines3"):
        raise StudyError(
            "Training needs stable-baselines3. `./run train` installs it, and so does "
            "`pip install '.[rl]'` in Atrium's folder."
        )
    _teacher(request)
    with closing(Rollouts(request.environment)) as rollouts:
        rollouts.require_trainable(film=request.teacher == PEOPLE)


def train(
    study: Study, request: TrainingRequest, report: Callable[[Progress], None] = lambda _: None
) -> Trained:
    """Run the loop, from where the same request last stopped. It waits for people's answers."""
    require_trainable(request)
    with (
        study.open_store() as store,
        locks.training(study),
        closing(Rollouts(request.environment)) as rollouts,
        one_thread(),
    ):
        store.require_kind(simulated=request.teacher != PEOPLE)
        if request.goal:
            set_goal(study, rollouts.task, request.goal)
        while True:
            with suppress(AnswersGoneError), ExitStack() as learners:
                return _Run(study, store, request, rollouts, report).finish(learners)
            report(Progress(0.0, "Some answers were taken away, so the training starts again"))


class _Run:
    """One attempt at a request, which ends early if an answer that it rests on is taken away."""

    def __init__(
        self,
        study: Study,
        store: Store,
        request: TrainingRequest,
        rollouts: Rollouts,
        report: Callable[[Progress], None],
    ) -> None:
        self._study, self._store, self._request = study, store, request
        self._rollouts, self._report, self._settings = rollouts, report, study.settings()
        teacher = _teacher(request)
        self._simulated = teacher and SimulatedAnswers(teacher, store, request.seed)
        if not (teacher or self._settings.comparisons.count):
            raise StudyError(f"{study.settings_file}: training needs comparisons.count above 0.")
        objectives = request.objectives or self._settings.analysis.objectives
        objectives = objectives or (rollouts.objectives(teacher) if teacher else 1)
        self._reader = RewardReader(study, Selection(rollouts.task), InputChoice(Inputs.STEPS))
        self._fitter = RewardLearner(objectives, seed=request.seed)
        self._reward: Reward | None = None
        self._fitted: tuple[frozenset[str], int] | None = None
        self._answers, self._fraction, self._said = 0, 0.0, ""
        self._clips: dict[str, Clip] = {}
        self._take_clips([c for c in study.all_clips().values() if c.task == rollouts.task])
        plan = History.Plan(
            task=rollouts.task,
            simulated=bool(teacher),
            labels=request.labels,
            steps=request.steps,
            seed=request.seed,
            weights=front_weights(objectives),
        )
        self._record = TrainingRecord(study, plan, rollouts, self._reader)

    def finish(self, stack: ExitStack) -> Trained:
        from app.training.learner import PolicyLearner  # It loads torch.

        request, record, rollouts = self._request, self._record, self._rollouts
        learners = [
            PolicyLearner(rollouts.make, rollouts.task, weights, request.steps, request.seed, old)
            for weights, old in record.resumed()
        ]
        for learner in learners:
            stack.callback(learner.close)
        policies = [learner.policy() for learner in learners]
        self._refit()
        if not record.history.checkpoints:
            record.add_checkpoint(policies, None, 0)
        for number, due in enumerate(request.rounds()):
            if policies[0].steps < due.steps:
                self._fraction = policies[0].steps / request.steps
                self._gather(due, learners, np.random.default_rng([request.seed, number]))
                self._train(due, learners)
                policies = [learner.policy() for learner in learners]
                record.add_checkpoint(policies, self._reward, self._answers)
        if self._reward is None:
            raise AnswersGoneError
        last = record.history.checkpoints[-1]
        self._say(f"Trained for {last.steps:,} steps, from {counted(last.answers, 'answer')}")
        true, learned = [s.true for s in last.scores], [s.learned for s in last.scores]
        return Trained(policies, self._reward, last.answers, bool(self._simulated), true, learned)

    def _say(self, text: str) -> None:
        if text != self._said:
            self._said = text
            self._record.set_status(text)
            self._report(Progress(self._fraction, text))

    def _take_clips(self, clips: Sequence[Clip]) -> None:
        """People can be shown only those that were filmed."""
        for clip in clips:
            if clip.folder or self._simulated:
                clip = clip if clip.folder else UnfilmedClip.of(clip, self._store)
                self._clips[clip.id] = clip
                self._reader.clips.load([clip], type(clip).read_step_bytes)

    def _refit(self) -> None:
        reading = self._reader.read(also=list(self._clips.values()))
        ids = reading.ids if reading else frozenset()
        self._record.rest_on(ids)
        if reading and (ids, len(self._clips)) != self._fitted:
            self._fitted, self._answers = (ids, len(self._clips)), reading.answers.count
            self._reward = self._fitter.update(reading.answers)

    def _gather(
        self, due: Round, learners: Sequence["PolicyLearner"], rng: np.random.Generator
    ) -> None:
        """Put the latest policies before the teacher, until the round has its answers."""
        self._refit()
        if self._answers >= self._request.labels:
            return
        film = not self._simulated
        self._say("Filming the latest policy" if film else "Running the latest policy")
        recent = self._rollouts.add_clips(
            self._study,
            [learner.policy() for learner in learners],
            int(rng.integers(2**30)),
            film=film,
            can_end=any(learner.has_ended for learner in learners),
        )
        self._take_clips(recent)
        clips = shown_clips(self._clips.values(), self._settings)
        candidates = Candidates(clips, recent, self._settings, rng)
        self._refit()
        if self._simulated:
            self._ask_simulated(self._simulated, due, candidates, clips, rng)
        else:
            self._ask_people(due, candidates)

    def _best(self, candidates: Candidates, count: int) -> list[SegmentPair]:
        if self._reward is None or self._answers < _ANSWERS_BEFORE_CHOOSING or not count:
            return []
        return candidates.best(self._reward, self._reader.clips, count)

    def _ask_simulated(
        self,
        teacher: SimulatedAnswers,
        due: Round,
        candidates: Candidates,
        clips: Sequence[Clip],
        rng: np.random.Generator,
    ) -> None:
        share = self._settings.comparisons.random_share
        while (lacking := due.answers - self._answers) > 0:
            count = min(lacking, max(self._request.labels // 20, _SMALLEST_BATCH))
            best = self._best(candidates, count - int(count * share + rng.random()))
            pairs = [(pair, PairSource.ACTIVE) for pair in best]
            pairs += [(pair, PairSource.RANDOM) for pair in candidates.random(count - len(best))]
            teacher.answer(pairs, clips, candidates.segments)
            self._refit()

    def _ask_people(self, due: Round, candidates: Candidates) -> None:
        queued_for = None
        while True:
            revision = self._store.revision()
            self._refit()
            if queued_for != (self._fitted,):
                queued_for = (self._fitted,)
                self._store.set_suggestions(self._best(candidates, _QUEUE_LENGTH))
            if (lacking := due.answers - self._answers) <= 0:
                return
            self._say(
                f"Waiting for {counted(lacking, 'more answer')} from the kiosk "
                f"({self._answers} of {self._request.labels})"
            )
            while self._store.revision() == revision:
                time.sleep(_POLL_S)

    def _train(self, due: Round, learners: Sequence["PolicyLearner"]) -> None:
        from app.training.learner import TrainingReward

        reward = self._reward
        assert reward is not None
        # Each fit has units of its own, and the critic should not have to learn them anew.
        scale = self._record.typical_step_reward(reward) or 1.0
        paid = TrainingReward(
            lambda steps: step_rewards(reward, steps) / scale, learned_ending(reward) is not None
        )
        self._say(f"Training on {counted(self._answers, 'answer')}, to step {due.steps:,}")
        for learner in learners:
            while learner.steps < due.steps:
                learner.update(paid)


def _teacher(request: TrainingRequest) -> Teacher | None:
    if request.teacher == PEOPLE:
        return None
    if isinstance(text := request.teacher, str) and text != SIMULATED and ":" not in text:
        raise StudyError(f"The teacher is people, simulated or a module:function, not {text!r}.")
    return Teacher.of(REWARD if request.teacher == SIMULATED else request.teacher)


def _plain(values: Sequence[float]) -> float | list[float]:
    return values[0] if len(values) == 1 else list(values)
