"""Whether the results can be trusted: reliability, agreement, drop-out, sides and exclusions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.analysis.results.answers import UsableAnswers
from app.analysis.results.measures import Measure, measures_of, random_comparisons
from app.analysis.results.testing import Tested, run_tests
from modeling.statistics.differences import Difference, find_effects
from modeling.statistics.mixed import Estimate
from modeling.statistics.reliability import (
    ChoiceAgreement,
    RaterAgreement,
    Reliability,
    choice_agreement,
    rater_agreement,
    reliability,
)
from modeling.statistics.sample import Sample
from study.records import Source, VisitStatus
from study.trials.comparisons import Outcome

_LEFT_BY_CHOICE = (VisitStatus.STOPPED, VisitStatus.ABANDONED)


@dataclass(frozen=True)
class DropOut:
    """By condition, who completed, left early or withdrew. `p` is from Fisher's exact test."""

    counts: pd.DataFrame
    p: float | None


@dataclass(frozen=True)
class SideBias:
    """How often each side won. `lead` is the left's share less the right's, if it has a test."""

    left: int
    right: int
    lead: Estimate | None


@dataclass(frozen=True)
class ExclusionCheck:
    """What putting `people` back does. `changed` holds each difference as it would then be."""

    people: int
    changed: Sequence[tuple[str, Difference]]


def scale_reliability(scale: Measure) -> Reliability | None:
    return reliability(scale.item_scores.to_numpy(), scale.rows["participant"].nunique())


def agreement_of_raters(ratings: Measure) -> RaterAgreement | None:
    rows = ratings.sample().averaged()
    if "clip" not in rows.clips:
        return None
    return rater_agreement(rows.values, rows.people, rows.clips["clip"])


def agreement_of_choices(answers: UsableAnswers) -> ChoiceAgreement | None:
    if not len(rows := random_comparisons(answers)):
        return None
    parts = [f"{side}_{part}" for part in ("clip", "start", "stop") for side in ("left", "right")]
    sides = pd.DataFrame({i: rows[parts[i : i + 2]].to_numpy().ravel() for i in (0, 2, 4)})
    left, right = sides.groupby([0, 2, 4]).ngroup().to_numpy().reshape(-1, 2).T
    # Whichever side it was on, an answer names the segment that won.
    outcome = pd.Index([outcome.value for outcome in Outcome]).get_indexer(
        pd.Index(rows["outcome"])
    )
    outcome = np.where((left > right) & (outcome < 2), 1 - outcome, outcome)
    pairs = np.minimum(left, right) * (max(left.max(), right.max()) + 1) + np.maximum(left, right)
    return choice_agreement(outcome, pd.factorize(rows["participant"])[0], pairs)


def drop_out(answers: UsableAnswers) -> DropOut | None:
    """Of everyone who began, counted or not. An interruption is nobody's choice."""
    people = answers.people[answers.people["condition"].notna()]
    counts = pd.DataFrame(
        {
            "completed": people.loc[
                people["status"] == VisitStatus.COMPLETED, "condition"
            ].value_counts(),
            "left": people.loc[people["status"].isin(_LEFT_BY_CHOICE), "condition"].value_counts(),
            "withdrew": pd.Series({k: n for k, n in answers.withdrawals.items() if k}, dtype=int),
        }
    )
    counts = counts.fillna(0).astype(int).sort_index()
    # A table may simply hold none of those who left.
    is_unknown = (people["source"] == Source.IMPORTED).all() and not counts["left"].any()
    if len(counts) < 2 or is_unknown:
        return None
    table = np.c_[counts["completed"], counts["left"] + counts["withdrew"]]
    if not table.sum(axis=0).all():
        return DropOut(counts, None)
    from scipy import stats  # Slow to import, and seldom needed.

    method = stats.MonteCarloMethod(rng=np.random.default_rng(0)) if len(table) > 2 else None
    return DropOut(counts, float(stats.fisher_exact(table, method=method).pvalue))


def side_bias(answers: UsableAnswers) -> SideBias | None:
    """Only where Atrium chose the sides, at random."""
    if not len(rows := answers.counted(answers.comparisons)):
        return None
    rows = rows[rows["participant"].map(answers.people["source"]) != Source.IMPORTED]
    if not len(rows):
        return None
    left, right = (rows["outcome"].to_numpy() == side for side in (Outcome.LEFT, Outcome.RIGHT))
    model = find_effects(Sample(1.0 * left - right, pd.factorize(rows["participant"])[0])).model
    return SideBias(int(left.sum()), int(right.sum()), model.mean({}) if model else None)


def exclusion_check(answers: UsableAnswers, tests: Mapping[str, Tested]) -> ExclusionCheck | None:
    """A conclusion is whether a difference is clear, and which way."""
    if (everyone := answers.with_exclusions_undone()) is None:
        return None

    def conclusion(difference: Difference) -> float:
        return float(difference.is_clear * np.sign(difference.estimate.value))

    before = {
        (name, d.factor.name, d.a, d.b): conclusion(d)
        for name, tested in tests.items()
        for d in tested.differences
    }
    changed = [
        (name, d)
        for name, tested in run_tests(everyone, measures_of(everyone), order=False).items()
        for d in tested.differences
        if conclusion(d) != before.get((name, d.factor.name, d.a, d.b), 0)
    ]
    return ExclusionCheck(len(everyone.participants) - len(answers.participants), changed)
