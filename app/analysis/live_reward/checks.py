"""The slow work behind the reward's page. Each check reads one fit and changes nothing."""

from copy import deepcopy
from dataclasses import dataclass, replace

from app.analysis.findings import Shown
from app.analysis.live_reward.fit import Fit
from app.analysis.live_reward.history import earlier_errors
from app.analysis.mobt.validation import excess_figure, losses_table
from app.analysis.reward import traits
from app.analysis.reward.held_out import CrossValidation
from modeling.mobt.evaluation.held_out import View
from modeling.mobt.evaluation.model_comparison import HeldOutPredictions, compare_models
from modeling.reward import RewardLearner


@dataclass(frozen=True)
class Converged:
    """A fit that has come to rest, what predicts its people's weights, and `earlier_errors`."""

    learner: RewardLearner
    fit: Fit
    verdicts: str
    errors: dict[int, float]


def own_copy(learner: RewardLearner, fit: Fit) -> RewardLearner:
    """One that can go on beside the original. A learner knows its basis by identity."""
    basis = fit.reward.basis
    return deepcopy(learner, {id(basis): basis})


def converge(learner: RewardLearner, fit: Fit, first_drawn: int) -> Converged:
    reward = learner.update(fit.reading.answers, converge=True)
    found = traits.verdicts(reward.people, fit.reading) if reward.people else {}
    verdicts = "\n".join(statement.text for statement in traits.statements(found))
    errors = earlier_errors(fit, first_drawn) if fit.planted else {}
    return Converged(learner, replace(fit, reward=reward), verdicts, errors)


def baseline_findings(fit: Fit, is_chosen: bool, validation: CrossValidation) -> list[Shown]:
    """Held-out losses. `is_chosen` says whether these answers chose the number of objectives."""
    objectives, views = fit.reward.objectives, tuple(View)
    held_out = validation.held_out(fit.reading.answers, objectives)
    if held_out is None:
        return []
    folds = held_out.folds
    entries = [HeldOutPredictions("This reward", "this reward", views, held_out.personal)]
    if not fit.reward.is_pooled:
        entries = [
            replace(entries[0], name="This reward, from each person's earlier answers"),
            HeldOutPredictions(
                "This reward, for someone unknown", "For someone unknown", views, held_out.unknown
            ),
        ]
    if held_out.pooled is not None:
        pooled, *others = compare_models(folds, held_out.pooled, [objectives] * len(folds))
        if held_out.pooled is not held_out.personal:
            entries.append(replace(pooled, name="MOBT: comparisons alone, one reward for everyone"))
        entries += others
    table = losses_table(folds, entries, "reward.held_out_table")
    if is_chosen:
        flattery = " These answers also chose the number of objectives, which flatters a little."
        table = replace(table, reading=table.reading + flattery)
    return [excess_figure(folds, entries, "reward.held_out"), table] if entries[1:] else [table]
