"""One fit of a study or a table, for the command line."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from app.analysis.findings import Finding, Role, Statement
from app.analysis.mobt import statements
from app.analysis.mobt.answers import read_source
from app.analysis.mobt.fitted import Fitted
from app.analysis.mobt.tables import parameters_table, shares_table, weights_table
from app.analysis.mobt.validation import validate
from modeling.errors import ModelError
from modeling.mobt import OUTCOMES, Comparisons, Model, choose_objectives, fit, fit_as_published
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from study.folder import Study
from study.selection import EVERYTHING, Selection
from study.tables.reading.options import NO_OPTIONS, TableOptions


@dataclass(frozen=True)
class Summary:
    """A finished fit, and how it was made."""

    fitted: Fitted
    choice: ObjectiveChoice | None
    as_published: bool
    seed: int

    @classmethod
    def of(
        cls,
        source: Path,
        selection: Selection = EVERYTHING,
        objectives: int | None = None,
        *,
        learn_mistakes: bool | None = None,
        as_published: bool = False,
        seed: int = 0,
        options: TableOptions = NO_OPTIONS,
    ) -> "Summary":
        """What is left as None comes from the study's settings, if the source is a study."""
        if as_published and learn_mistakes:
            raise ModelError("The paper's method learns no rate of random answers.")
        answers = read_source(source, selection, options)
        if source.is_dir():
            settings = Study.open(source).settings().analysis
            objectives = objectives or settings.objectives or None
            learn_mistakes = settings.learn_mistakes if learn_mistakes is None else learn_mistakes
        comparisons, mistakes, choice = answers.comparisons, bool(learn_mistakes), None
        if objectives is None:
            choice = choose_objectives(comparisons, learn_mistakes=mistakes, seed=seed)
            objectives = choice.objectives
        if as_published:
            model = fit_as_published(comparisons, objectives, seed=seed)
        else:
            model = fit(comparisons, objectives, learn_mistakes=mistakes, seed=seed)
        return cls(Fitted(model, answers), choice, as_published, seed)

    def as_json(self) -> dict[str, object]:
        model, answers = self.fitted.model, self.fitted.answers
        said = [*statements.result(self.fitted, self.choice), *statements.limits(self.fitted)]
        return {
            **model_json(model, answers.comparisons, self.choice),
            "participants": answers.participants or None,
            "left_out": answers.left_out,
            "simulated": answers.simulated,
            "method": "paper" if self.as_published else "default",
            "notes": [statement.text for statement in said],
        }

    def findings(self) -> Iterator[Finding]:
        model, answers = self.fitted.model, self.fitted.answers
        yield from statements.result(self.fitted, self.choice)
        loss = f"Training log loss: {model.log_loss(answers.comparisons):.5f} nats an answer."
        yield Statement("mobt.training_loss", Role.RESULT, loss)
        yield weights_table(self.fitted)
        yield parameters_table(self.fitted)
        yield shares_table(answers.comparisons, answers.at_random)
        if not self.as_published:
            yield from validate(
                answers, model.objectives, model.mistake_rate > 0, self.choice, self.seed
            )
        yield from statements.limits(self.fitted)


def model_json(
    model: Model, comparisons: Comparisons | None, choice: ObjectiveChoice | None
) -> dict[str, object]:
    """What `fit mobt` and `fit reward` both print of a model and its comparisons."""
    counts = comparisons.outcome_counts() if comparisons else np.zeros(len(OUTCOMES))
    found = model.convergence
    return {
        "comparisons": round(counts.sum()),
        "outcomes": dict(zip(OUTCOMES, map(round, counts), strict=True)),
        "objectives": model.objectives,
        "objectives_settled": choice.is_settled if choice else None,
        "features": list(model.features),
        "weights": model.weights.tolist(),
        "length_weights": _listed(model.length_weights),
        "ending_weights": _listed(model.ending_weights),
        "alpha": model.alpha,
        "beta": model.beta,
        "mistake_rate": model.mistake_rate,
        "convergence": found and {**asdict(found), "converged": found.is_reached},
        "train_log_loss": comparisons and model.log_loss(comparisons),
    }


def _listed(values: np.ndarray | None) -> list[float] | None:
    return None if values is None else values.tolist()
