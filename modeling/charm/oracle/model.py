"""A fitted oracle: data and NumPy only, so it loads at once and opening one runs no code."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from modeling.charm.oracle import network
from modeling.charm.oracle.effects import SharedClips
from modeling.charm.oracle.encoding import Encoder, TaskMeasures
from modeling.charm.oracle.participant import Participant
from modeling.charm.oracle.scenes import Window
from modeling.charm.oracle.traits import Traits
from modeling.charm.ratings import VALUES, Question, Ratings
from modeling.charm.scaling import DelayScale, RewardScale, Standardizer
from modeling.errors import ModelError
from modeling.saved import SavedModel

KIND = "charm"
# Names the inputs and the network together. Change either, and this must change too.
DESIGN = 1


@dataclass(frozen=True)
class Forecast:
    """An oracle's predictions for some windows.

    For each row: `probabilities` and mean `delays` (rows, 5) by value, and two more (rows,).

    Probabilities are of each value if the prompt is answered. Delays are on the Box-Cox scale.
    """

    probabilities: np.ndarray
    delays: np.ndarray
    delay_spread: np.ndarray
    miss: np.ndarray

    @property
    def mean_delay(self) -> np.ndarray:
        return np.vecdot(self.probabilities, self.delays)


@dataclass(frozen=True, eq=False, repr=False)
class Oracle:
    """A fitted model of a person who rates a robot. `participant` gives one to sample from."""

    encoder: Encoder
    traits: Traits
    questions: tuple[Question, ...]
    effects: SharedClips
    weights: Mapping[str, np.ndarray]
    adaptive: bool = True

    def __repr__(self) -> str:
        return f"Oracle(tasks={list(self.encoder.tasks)}, items={len(self.questions)})"

    def participant(
        self,
        answers: Mapping[str, float] | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> Participant:
        """A simulated person with these questionnaire answers, or with drawn ones."""
        return Participant(self, answers, np.random.default_rng(seed))

    def with_task(self, task: str, typical_rewards: ArrayLike) -> "Oracle":
        """A copy that judges `task` against these windows' mean rewards a step, poor to good."""
        rewards = np.asarray(typical_rewards, dtype=float).ravel()
        if len(rewards) < 2 or not np.isfinite(rewards).all() or not np.ptp(rewards):
            raise ModelError("typical_rewards needs at least two different, finite rewards.")
        scale = self.encoder.rewards.with_task(task, rewards)
        return replace(self, encoder=replace(self.encoder, rewards=scale))

    def predict(self, ratings: Ratings) -> pd.DataFrame:
        """`p_-2` to `p_2`, `p_missed` and `typical_delay_s` for each row, from earlier ones."""
        names = [*(f"p_{value}" for value in VALUES), "p_missed", "typical_delay_s"]
        table = np.empty((len(ratings), len(names)))
        # Whole people at a time, so that memory stays flat however large the study.
        group = np.searchsorted(ratings.person, ratings.person) // 10_000
        for rows in (group == number for number in np.unique(group)):
            forecast = self.forecast(ratings.take(rows))
            delay_s = self.encoder.delays.seconds(forecast.mean_delay)
            table[rows] = np.column_stack([forecast.probabilities, forecast.miss, delay_s])
        predicted = pd.DataFrame(table, columns=names)
        return (
            predicted if self.encoder.delays.longest_s else predicted.assign(typical_delay_s=np.nan)
        )

    def forecast(self, ratings: Ratings, rows: np.ndarray | None = None) -> Forecast:
        rows = np.arange(len(ratings)) if rows is None else rows
        habits = self.traits(self.answers_of(ratings))
        inputs = self.encoder.inputs(ratings, rows, habits, adaptive=self.adaptive)
        return self.run(inputs, self.effects.rows_of(ratings.prompts.iloc[rows]))

    def run(self, inputs: np.ndarray, effects: np.ndarray) -> Forecast:
        """The members' average, for (rows, size) inputs and (rows, 2) rows of the effects."""
        out = network.run(self.weights, inputs, effects)
        members, logits = len(out.logits), self.weights["sharpness"] * out.logits
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        return Forecast(
            (odds / odds.sum(axis=1, keepdims=True)).sum(axis=0).T / members,
            out.delay.sum(axis=0).T / members,
            np.exp(out.log_delay_spread.sum(axis=0) / members),
            scipy.special.expit(out.miss_logit).sum(axis=0) / members,
        )

    def save(self, path: str | Path) -> None:
        encoder, traits = self.encoder, self.traits
        details = {
            "design": DESIGN,
            "adaptive": self.adaptive,
            "questions": [asdict(question) for question in self.questions],
            "effects": self.effects.keys,
            "delays": asdict(encoder.delays),
            "reward_quantiles": {t: q.tolist() for t, q in encoder.rewards.quantiles.items()},
            "tasks": {task: own.names for task, own in encoder.tasks.items()},
        }
        arrays = {
            **{f"network/{name}": weight for name, weight in self.weights.items()},
            **{
                f"task/{n}": np.array(astuple(t.scale))
                for n, t in enumerate(encoder.tasks.values())
            },
            "general": np.array(astuple(encoder.general)),
            "traits/scale": np.array(astuple(traits.scale)),
            "traits/coefficients": traits.coefficients,
            "traits/mixing": traits.mixing,
            "traits/bounds": traits.bounds,
        }
        SavedModel(KIND, details, arrays).write(path)

    @classmethod
    def load(cls, path: str | Path) -> "Oracle":
        saved = SavedModel.read(path, KIND)
        if saved.details.get("design", DESIGN) != DESIGN:
            raise ModelError(f"{path}: saved by a newer Atrium. Upgrade Atrium to open it.")
        try:
            oracle = cls._from_saved(saved)
            oracle._check()
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path}: the oracle in it is damaged ({error!r}).") from error
        return oracle

    @classmethod
    def _from_saved(cls, saved: SavedModel) -> "Oracle":
        details, arrays = saved.details, saved.arrays
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("a number is not finite")
        encoder = Encoder(
            RewardScale({task: np.array(q) for task, q in details["reward_quantiles"].items()}),
            Standardizer(*arrays["general"]),
            {
                task: TaskMeasures(tuple(names), Standardizer(*arrays[f"task/{number}"]))
                for number, (task, names) in enumerate(details["tasks"].items())
            },
            DelayScale(**details["delays"]),
        )
        parts = (arrays[f"traits/{name}"] for name in ("coefficients", "mixing", "bounds"))
        return cls(
            encoder,
            Traits(Standardizer(*arrays["traits/scale"]), *parts),
            tuple(Question(**question) for question in details["questions"]),
            SharedClips(tuple((clip, window) for clip, window in details["effects"])),
            {k.removeprefix("network/"): v for k, v in arrays.items() if k.startswith("network/")},
            details["adaptive"],
        )

    def _check(self) -> None:
        """Use every part once, so that parts which do not fit together fail on loading."""
        if self.weights["effects"].shape[1] != len(self.effects) + 1:
            raise ValueError("its clips and their effects differ in number")
        participant = self.participant(seed=0)
        for task in {*self.encoder.tasks, *self.encoder.rewards.quantiles, ""}:
            participant.watch(task)
            participant.rate(Window(reward=[0.0]))

    def matching(self, questions: Sequence[Question]) -> dict[str, str]:
        """For each of the oracle's items that is worded as one of `questions`, that one's name."""
        by_text = {question.text: question.name for question in questions if question.text}
        same = {(question.name, question.text) for question in questions}
        names = {
            own.name: own.name if (own.name, own.text) in same else by_text.get(own.text)
            for own in self.questions
        }
        return {own: name for own, name in names.items() if name}

    def answers_of(self, ratings: Ratings) -> np.ndarray:
        """(people, the oracle's questions), NaN where not answered."""
        matches = self.matching(ratings.questions)
        names = [matches.get(question.name) for question in self.questions]
        return ratings.answers.reindex(index=ratings.people, columns=names).to_numpy(dtype=float)
