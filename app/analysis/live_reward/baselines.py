"""How well the reward and the baselines predict comparisons that they did not see."""

from dataclasses import replace

from app.analysis.findings import Shown
from app.analysis.live_reward.fit import Fit
from app.analysis.mobt.validation import excess_figure, losses_table
from modeling.mobt.evaluation.held_out import View
from modeling.mobt.evaluation.model_comparison import HeldOutPredictions, compare_models
from modeling.reward.fitting import HeldOut


def baseline_findings(fit: Fit, is_chosen: bool) -> list[Shown]:
    """`is_chosen` says whether these answers chose the number of objectives."""
    objectives, views = fit.reward.objectives, tuple(View)
    held_out = HeldOut.of(fit.reading.answers, objectives)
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
