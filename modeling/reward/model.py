"""A fitted reward: the average person's, and how people differ from them."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from modeling.errors import ModelError
from modeling.mobt.model import Model
from modeling.mobt.terms import Differences, dense
from modeling.reward.answers import Answers
from modeling.reward.crowd import Crowd
from modeling.reward.motion import is_motion
from modeling.reward.people import People
from modeling.reward.personal import personal_probabilities
from modeling.reward.steps import Observations, StepBasis
from modeling.saved import SavedModel

KIND = "reward"
NOT_OF_STEPS = (
    "This reward judges whole windows of a robot arm's motion, and not single steps. For one that "
    'does, fit it with `--from steps`, or `inputs="steps"`.'
)


@dataclass(frozen=True, eq=False, repr=False)
class Reward(Model):
    """A MOBT model of the average person, whose predictions are for someone unknown.

    `crowd` is None if it is just the pooled MOBT fit, and `basis` unless it was learned from raw
    steps. `agreement_draws` are of the correlation, over what was shown, between overall quality
    and what ratings follow. `people` is there only after a fit, and is never saved. `settled` says
    whether a checked fit's iteration came to rest.
    """

    crowd: Crowd | None = None
    basis: StepBasis | None = None
    agreement_draws: np.ndarray | None = None
    people: People | None = None
    settled: bool | None = None

    @classmethod
    def of_pooled(cls, model: Model) -> Reward:
        return cls(*(getattr(model, field.name) for field in fields(Model)))

    @classmethod
    def of_crowd(cls, crowd: Crowd, answers: Answers) -> Reward:
        layout, terms, items = crowd.layout, answers.terms, len(answers.terms.items)
        draws, (weights, habits) = (
            crowd.term_weights(crowd.draws),
            layout.split(crowd.draws),
        )
        draws[..., :items] -= draws[..., :items].sum(axis=-1, keepdims=True) / max(items, 1)
        agreement = None
        if layout.has_rating_row and answers.comparisons:
            probe = dense(answers.comparisons.probe()) * layout.per_unit
            quality, rated = weights[:, 0] @ probe.T, weights[:, -1] @ probe.T
            sizes = np.linalg.norm(quality, axis=1) * np.linalg.norm(rated, axis=1)
            agreement = (quality * rated).sum(axis=1) / np.maximum(sizes, 1e-300)
        alpha, beta, slips = habits[:, 1:4].T
        random = expit(slips) + (1 - expit(slips)) * crowd.spread.shares[-1]
        return cls(terms, draws, alpha, beta, random, None, crowd, answers.basis, agreement)

    def __repr__(self) -> str:
        return f"<Reward: {self.objectives} objectives, from {self.inputs}>"

    @property
    def inputs(self) -> str:
        """What it was learned from: `features`, `steps`, `clips` or `motion`."""
        if is_motion(self.terms):
            return "motion"
        return "steps" if self.basis else "clips" if self.itemised else "features"

    @property
    def is_pooled(self) -> bool:
        """Whether everyone is taken to be the same."""
        return self.crowd is None or self.crowd.spread.is_pooled

    def of_steps(
        self,
        observations: Observations | None = None,
        actions: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> np.ndarray:
        """Each step's reward (steps, objectives), with the worth of a step if that is known.

        Row t of `observations` is the one in which action t was taken. An ending's worth is in
        `ending_weights`. A reward learned from features takes those instead.
        """
        if self.basis:
            features = self.basis.values(observations, actions)
        elif self.inputs == "motion":
            raise ModelError(NOT_OF_STEPS)
        elif not self.terms.features:
            raise ModelError(
                "This reward is a utility for each clip, so it knows nothing of steps."
            )
        elif features is None:
            raise ModelError(
                f"This reward was learned from features ({', '.join(self.terms.features[:5])}), so "
                'give `features=`, or fit it with `inputs="steps"`.'
            )
        return self.utilities(features, steps=1)

    def probabilities(self, differences: Differences, *, mistakes: bool = True) -> np.ndarray:
        if self.crowd is None:
            return super().probabilities(differences, mistakes=mistakes)
        return self.crowd.probabilities(differences, mistakes=mistakes)

    def personal_probabilities(
        self, answers: Answers, known: np.ndarray | None = None
    ) -> np.ndarray:
        """(comparisons, 4), each from that person's earlier answers, never its own or later ones.

        `known` marks the comparisons whose outcome is real. By default all are.
        """
        if (comparisons := answers.comparisons) is None:
            return np.empty((0, 4))
        if self.crowd is None or self.is_pooled:
            return self.probabilities(comparisons.differences)
        known = np.ones(len(comparisons.counts), dtype=bool) if known is None else known
        return personal_probabilities(self.crowd, answers, known)

    def turned(self, turn: np.ndarray) -> Self:
        crowd = self.crowd and replace(self.crowd, turn=turn @ self.crowd.turn)
        people = replace(self.people, crowd=crowd) if self.people and crowd else None
        return replace(super().turned(turn), crowd=crowd, people=people)

    def as_saved(self) -> SavedModel:
        saved = super().as_saved()
        details, arrays = {**saved.details, "settled": self.settled}, dict(saved.arrays)
        for name, part in ("crowd", self.crowd), ("basis", self.basis):
            if part is not None:
                details[name], own = part.as_saved()
                arrays |= {f"{name}.{key}": values for key, values in own.items()}
        if self.agreement_draws is not None:
            arrays["agreement_draws"] = self.agreement_draws
        return SavedModel(KIND, details, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Reward:
        """A reward saved by `fit reward`, or a MOBT model, which is one with no people."""
        return cls.from_saved(SavedModel.read(path, KIND, "mobt"))

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Reward:
        def part(name: str) -> tuple[dict, dict[str, np.ndarray]]:
            own = {k: v for k, v in saved.arrays.items() if k.startswith(f"{name}.")}
            if not all(np.isfinite(values).all() for values in own.values()):
                raise ValueError("it holds values that are not finite")
            return saved.details[name], {k.removeprefix(f"{name}."): v for k, v in own.items()}

        reward = cls.of_pooled(Model.from_saved(saved))
        try:
            crowd = Crowd.from_saved(*part("crowd")) if "crowd" in saved.details else None
            basis = StepBasis.from_saved(*part("basis")) if "basis" in saved.details else None
            if crowd and len(crowd.layout.per_unit) != len(reward.terms):
                raise ValueError("its population does not match its features")
            if basis and basis.names != reward.terms.features:
                raise ValueError("its inputs do not match its features")
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise ModelError(f"The saved model is damaged: {error}.") from error
        agreement, settled = saved.arrays.get("agreement_draws"), saved.details.get("settled")
        return replace(reward, crowd=crowd, basis=basis, agreement_draws=agreement, settled=settled)
