"""Testing every measure of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from app.analysis.results.answers import UsableAnswers
from app.analysis.results.measures import COMPARISON, Measure, Measures, condition_columns
from modeling.statistics.differences import Difference, Effects, Interaction, find_effects
from modeling.statistics.preferences import AgentPair, find_preferences
from modeling.statistics.sample import FactorKind
from modeling.statistics.terms import MOST_LEVELS, Obstacle, Untested
from study.design.questionnaire import When


@dataclass(frozen=True)
class Tested:
    """The tests of one measure. `models` has one entry, or one for each pair of agents.

    `order` is the agent seen first less those seen later, from a model of its own.
    """

    measure: str
    models: Sequence[tuple[AgentPair | None, Effects]] = ()
    differences: Sequence[Difference] = ()
    interactions: Sequence[Interaction] = ()
    untested: Sequence[tuple[AgentPair | None, Untested]] = ()
    order: Difference | None = None
    order_model: Effects | None = None


def run_tests(
    answers: UsableAnswers, measures: Measures, *, order: bool = True
) -> dict[str, Tested]:
    """By the measure's name. A factor that is confounded with a kiosk gets no test."""
    withheld = kiosk_confounds(answers)
    tests = {m.name: _test_scores(m, withheld, order) for m in measures.scored if _varies(m)}
    if measures.pairs:
        tests[COMPARISON] = _test_comparisons(measures, withheld)
    return tests


def kiosk_confounds(answers: UsableAnswers) -> list[str]:
    """The columns, of conditions or of rated agents, of which no kiosk ran more than one."""
    people, rated = answers.participants, answers.counted(answers.ratings)
    rated = rated.assign(kiosk=rated["participant"].map(people["kiosk"]))
    tables = {**dict.fromkeys(condition_columns(people), people), "agent": rated}
    return [
        column
        for column, rows in tables.items()
        if rows.loc[rows["kiosk"].notna(), column].nunique() > 1
        and (rows.groupby("kiosk")[column].nunique() <= 1).all()
    ]


def varying_factors(measure: Measure) -> Iterator[str]:
    return (column for column in measure.factors if measure.rows[column].nunique() > 1)


def has_order(measure: Measure) -> bool:
    """Whether some people met several agents, and not all in the same order."""
    rows = measure.rows
    if "order" not in rows or measure.asked in (When.BEFORE, When.END):
        return False
    return bool(pd.crosstab(rows["agent"], rows["order"]).astype(bool).sum(axis=1).max() > 1)


def _varies(measure: Measure) -> bool:
    return any(varying_factors(measure))


def _test_scores(measure: Measure, withheld: Sequence[str], order: bool) -> Tested:
    effects = find_effects(measure.sample())
    with_order, order_difference = None, None
    if order and effects.model and has_order(measure):
        with_order = find_effects(measure.sample(with_order=True))
        in_order = (d for d in with_order.differences if d.factor.kind is FactorKind.ORDER)
        order_difference = next(in_order, None)
    return Tested(
        measure.name,
        [(None, effects)],
        [d for d in effects.differences if d.factor.name not in withheld],
        _without(effects.interactions, withheld),
        [(None, untested) for untested in effects.untested],
        order_difference,
        with_order if order_difference else None,
    )


def _test_comparisons(measures: Measures, withheld: Sequence[str]) -> Tested:
    if len({agent for pair in measures.pairs for agent in pair}) > MOST_LEVELS:
        return Tested(COMPARISON, untested=[(None, Untested(Obstacle.TOO_MANY_LEVELS))])
    found = find_preferences({pair: measure.sample() for pair, measure in measures.pairs.items()})
    return Tested(
        COMPARISON,
        list(found.effects.items()),
        found.leads,
        _without(found.interactions, withheld),
        [
            (pair, untested)
            for pair, effects in found.effects.items()
            for untested in effects.untested
            if not untested.factors or (effects.model and not effects.model.mean({}))
        ],
    )


def _without(interactions: Sequence[Interaction], withheld: Sequence[str]) -> list[Interaction]:
    return [i for i in interactions if not any(factor.name in withheld for factor in i.factors)]
