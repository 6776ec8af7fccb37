"""The reward's cross-validations, which take most of a fit's time, and so are kept."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.analysis.kept.fits import KeptFits
from app.analysis.reward.choices import ANY_INPUTS, InputChoice
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.reward.answers import Answers
from modeling.reward.fitting import HeldOut, choose_objectives, split_people
from study.selection import EVERYTHING, Selection

Predictions = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class CrossValidation:
    """Of a study's answers, if `fits` was made before they were read; else nothing is kept.

    `selection` and `inputs` say how the answers were read.
    """

    fits: KeptFits | None = None
    selection: Selection = EVERYTHING
    inputs: InputChoice = ANY_INPUTS
    seed: int = 0

    def kept_choice(self, answers: Answers) -> ObjectiveChoice | None:
        """`choice`, if that takes no fitting."""
        if answers.comparisons and (kept := self._load("objectives", None)):
            return ObjectiveChoice(split_people(answers, self.seed)[1], tuple(kept.values()))
        return None

    def choice(self, answers: Answers) -> ObjectiveChoice | None:
        """What `choose_objectives` gives."""
        if kept := self.kept_choice(answers):
            return kept
        choice = choose_objectives(answers, self.seed)
        if choice and choice.predicted:
            self._save("objectives", None, {str(n): p for n, p in enumerate(choice.predicted, 1)})
        return choice

    def held_out(self, answers: Answers, objectives: int) -> HeldOut | None:
        """What `HeldOut.of` gives."""
        if answers.comparisons and (kept := self._load("held-out", objectives)):
            folds, pooled = split_people(answers, self.seed)[1], kept.get("pooled")
            if "personal" in kept:
                return HeldOut(folds, kept["personal"], kept["unknown"], pooled)
            return HeldOut(folds, kept["pooled"], kept["pooled"], pooled)
        if found := HeldOut.of(answers, objectives, self.seed):
            predicted = {} if found.pooled is None else {"pooled": found.pooled}
            if found.personal is not found.pooled:
                predicted |= {"personal": found.personal, "unknown": found.unknown}
            self._save("held-out", objectives, predicted)
        return found

    def _options(self, objectives: int | None) -> object:
        return vars(self.selection), vars(self.inputs), self.seed, objectives

    def _load(self, name: str, objectives: int | None) -> Predictions | None:
        if not self.fits or self.fits.has_changed:
            return None
        kept = self.fits.load(name, self._options(objectives), dict[str, list[list[float]]])
        # Otherwise the answers in hand may be later ones than those that were predicted.
        if kept and self.fits.are_current():
            return {key: np.array(rows) for key, rows in kept.items()}
        return None

    def _save(self, name: str, objectives: int | None, predicted: Predictions) -> None:
        if self.fits:
            self.fits.save(name, self._options(objectives), predicted)
