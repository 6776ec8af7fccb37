"""MOBT and every baseline, each predicting the same held-out answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modeling.mobt.baselines import BASELINES
from modeling.mobt.evaluation.held_out import Folds, View
from modeling.mobt.paper import fit_subsets_as_published

MOBT = "MOBT"
PAPER = "MOBT, the paper's method"
SHARES = "Outcome shares alone"
# Its thousand steps take long on more rows than this, where it no longer overfits anyway.
_MOST_ROWS_FOR_ADAM = 10_000


@dataclass(frozen=True)
class HeldOutPredictions:
    """One model's predictions, as `Folds.predict` gives them. The first view tells the most."""

    name: str
    short_name: str
    views: tuple[View, ...]
    predicted: np.ndarray


def compare_models(
    folds: Folds, predicted: np.ndarray, objectives: Sequence[int]
) -> list[HeldOutPredictions]:
    """`predicted` is the default fit's, which comes first, with so many objectives in each fold."""
    sets = folds.training_sets()
    entries = [HeldOutPredictions(MOBT, MOBT, tuple(View), predicted)]
    if len(folds.comparisons.counts) <= _MOST_ROWS_FOR_ADAM:
        batches = {
            number: fit_subsets_as_published(folds.comparisons, folds.train, number)
            for number in set(objectives)
        }
        published = [batches[number][fold] for fold, number in enumerate(objectives)]
        entries.append(
            HeldOutPredictions(PAPER, "Paper's MOBT", tuple(View), folds.predict(published))
        )
    counts = np.array([training.outcome_counts() + 0.5 for training in sets])
    shares = (counts / counts.sum(axis=1, keepdims=True)).repeat((folds.test > 0).sum(axis=1), 0)
    entries.append(HeldOutPredictions(SHARES, "Shares alone", tuple(View), shares))
    for baseline in BASELINES:
        models = [baseline.fit(training) for training in sets]
        merged = ", as equal" if baseline.family.has_ties else ", ½ wins"
        short = baseline.family + merged * baseline.incomparable_as_equal
        entries.append(
            HeldOutPredictions(str(baseline), short, baseline.views, folds.predict(models))
        )
    return entries
