"""One fit of a reward to a study or a table, for the command line and for Python."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from app.analysis.findings import Finding, Progress, Statement
from app.analysis.kept.analyses import UNREAD_BY_REWARD
from app.analysis.kept.fits import KeptFits
from app.analysis.kept.inputs import Inputs
from app.analysis.mobt.summary import model_json
from app.analysis.reward import findings, traits
from app.analysis.reward.choices import ANY_INPUTS, InputChoice
from app.analysis.reward.held_out import CrossValidation
from app.analysis.reward.reading import Reading, read_source
from modeling.charm.evaluation.verdict import Verdict
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.mobt.posterior.intervals import LEVEL
from modeling.reward import Reward, fit_reward
from modeling.reward.fitting import HeldOut
from study.folder import Study
from study.selection import EVERYTHING, Selection
from study.tables.reading.options import NO_OPTIONS, TableOptions


@dataclass(frozen=True)
class RewardSummary:
    """A finished fit, and how it was made. Held-out losses and verdicts are found on demand."""

    reward: Reward
    reading: Reading
    choice: ObjectiveChoice | None
    validation: CrossValidation

    @classmethod
    def of(
        cls,
        source: Path,
        selection: Selection = EVERYTHING,
        objectives: int | None = None,
        *,
        inputs: InputChoice = ANY_INPUTS,
        options: TableOptions = NO_OPTIONS,
        seed: int = 0,
    ) -> "RewardSummary":
        """With no `objectives`, a study's setting decides, or else held-out answers do."""
        fits = None
        if source.is_dir():
            study = Study.open(source)
            fits = KeptFits(study, Inputs.read(study), UNREAD_BY_REWARD)
        validation = CrossValidation(fits, selection, inputs, seed)
        reading, choice = read_source(source, selection, inputs, options), None
        if source.is_dir() and reading.answers.comparisons and objectives is None:
            objectives = Study.open(source).settings().analysis.objectives or None
        if objectives is None:
            choice = validation.choice(reading.answers)
            objectives = choice.objectives if choice else 1
        return cls(fit_reward(reading.answers, objectives, seed=seed), reading, choice, validation)

    @cached_property
    def held_out(self) -> HeldOut | None:
        return self.validation.held_out(self.reading.answers, self.reward.objectives)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        people = self.reward.people
        return traits.verdicts(people, self.reading, self.validation.seed) if people else {}

    def as_json(self) -> dict[str, object]:
        reward, reading, held_out = self.reward, self.reading, self.held_out
        answers, people = reading.answers, reward.people
        losses = dict.fromkeys(("personal", "unknown", "pooled"))
        for name in losses:
            if held_out and (predicted := getattr(held_out, name)) is not None:
                losses[name] = held_out.loss(predicted).mean
        agreement = reward.agreement_draws
        _, low, high = findings.interval(reward.weight_draws, LEVEL)
        return {
            **model_json(reward, answers.comparisons, self.choice),
            "ratings": len(answers.ratings or ()),
            "participants": len(answers.people) or None,
            "left_out": reading.left_out,
            "simulated": reading.simulated,
            "method": "default",
            "inputs": reward.inputs,
            "pooled": reward.is_pooled,
            "interval_level": LEVEL,
            "weights_low": low.tolist(),
            "weights_high": high.tolist(),
            "held_out_log_loss": losses["personal"],
            "held_out_log_loss_unknown": losses["unknown"],
            "held_out_log_loss_pooled": losses["pooled"],
            "agreement": None
            if agreement is None
            else dict(
                zip(("mean", "low", "high"), findings.interval(agreement, LEVEL), strict=True)
            ),
            "flagged": np.array(people.ids)[people.flagged].tolist() if people else [],
            "verdicts": {name: asdict(verdict) for name, verdict in self.verdicts.items()},
            "notes": [s.text for s in (*self._results(), *findings.limits(reward, reading))],
        }

    def findings(self) -> Iterator[Finding]:
        yield Progress(0.6, "Holding out participants")
        yield from self._results()
        yield findings.weights_table(self.reward)
        if self.held_out:
            yield findings.held_out_table(self.held_out)
        if self.reading.answers.comparisons:
            yield findings.parameters_table(self.reward)
        yield from findings.limits(self.reward, self.reading)

    def _results(self) -> Iterator[Statement]:
        yield from findings.result(self.reward, self.reading, self.choice, names=True)
        yield from traits.statements(self.verdicts)
