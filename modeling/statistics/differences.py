"""A measure's means, differences and interactions, from one mixed model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from modeling.errors import ModelError
from modeling.statistics.mixed import LEVEL, Estimate, FTest, MixedFit, NoVarianceError, fit_mixed
from modeling.statistics.sample import Factor, Sample, distinct_by
from modeling.statistics.terms import (
    FixedEffects,
    Obstacle,
    RandomTerm,
    Term,
    Untested,
    fixed_terms,
    random_terms,
)

# A term with nearly a level for each row can take all of the residual's variance.
_NEARLY_RESIDUAL = 0.8


@dataclass(frozen=True)
class Difference:
    """Level `a` minus level `b`. `size` is in SDs of single answers.

    With `of_these_clips`, the design could not treat the clips as a sample.
    """

    factor: Factor
    a: str
    b: str
    estimate: Estimate
    p_adjusted: float
    size: float
    of_these_clips: bool

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted < LEVEL


@dataclass(frozen=True)
class Interaction:
    """Whether the first factor's differences depend on the second.

    `means` is by the two levels, and `differences` by the level of the second factor.
    """

    factors: Term
    test: FTest
    p_adjusted: float
    means: Mapping[tuple[str, ...], Estimate]
    differences: Mapping[str, Sequence[Difference]]
    of_these_clips: bool

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted < LEVEL


@dataclass(frozen=True)
class FittedModel:
    """A sample's model. `answer_sd` is the SD of single answers within a cell."""

    fixed: FixedEffects
    random: Sequence[RandomTerm]
    fit: MixedFit
    answer_sd: float

    @property
    def samples_clips(self) -> bool:
        clips = self.fixed.rows.clips.values()
        return bool(clips) and not any(map(self.fixed.absorbs, clips))

    def estimate(self, weights: np.ndarray) -> Estimate | None:
        contrast = self.fixed.estimable(weights)
        return None if contrast is None else self.fit.estimate(contrast)

    def mean(self, levels: Mapping[Factor, int]) -> Estimate | None:
        return self.estimate(self.fixed.marginal(levels))


@dataclass(frozen=True)
class Effects:
    """All that a measure's model says. `means` is by the factor's name and then by level."""

    untested: Sequence[Untested]
    model: FittedModel | None = None
    means: Mapping[str, Mapping[str, Estimate]] = field(default_factory=dict)
    differences: Sequence[Difference] = ()
    interactions: Sequence[Interaction] = ()


def find_effects(sample: Sample) -> Effects:
    """Test each factor's differences, corrected by Holm's method, and the interactions."""
    rows = sample.averaged()
    if rows.people.max() == 0:
        return Effects([Untested(Obstacle.ONE_PERSON)])
    terms, untested = fixed_terms(rows)
    fixed = FixedEffects(rows, terms)
    if len(rows.values) <= fixed.matrix.shape[1]:
        return Effects([Untested(Obstacle.TOO_FEW_ANSWERS)])
    try:
        model = _fit(sample, fixed)
    except NoVarianceError:
        return Effects([Untested(Obstacle.NO_VARIANCE)])
    except ModelError as error:
        return Effects([Untested(Obstacle.NOT_FITTED, names=(str(error),))])
    means, differences, interactions = {}, [], []
    for term in terms:
        if len(term) == 2:
            interactions += _interaction(model, term)
            continue
        [factor] = term
        estimates = {name: model.mean({factor: i}) for i, name in enumerate(factor.levels)}
        people = distinct_by(factor.codes, rows.people, len(factor.levels))
        alone = tuple(name for name, n in zip(factor.levels, people, strict=True) if n < 2)
        means[factor.name] = {k: mean for k, mean in estimates.items() if mean and k not in alone}
        found = _differences(model, factor, {})
        differences += found
        if alone:
            untested.append(Untested(Obstacle.ONE_PERSON, term, alone))
        tested = {(difference.a, difference.b) for difference in found}
        others = [name for name in factor.levels if name not in alone]
        if missing := [pair for pair in combinations(others, 2) if pair not in tested]:
            untested.append(Untested(Obstacle.CONFOUNDED, term, missing[0]))
    return Effects(untested, model, means, differences, interactions)


def holm(p: Sequence[float]) -> list[float]:
    """P-values raised so that the chance of any false positive among them stays at the level."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1).tolist()


def _fit(sample: Sample, fixed: FixedEffects) -> FittedModel:
    values, random = fixed.rows.values, random_terms(fixed)
    try:
        fit = fit_mixed(values, fixed.matrix, [term.grouping for term in random])
    except NoVarianceError:
        random = [term for term in random if term.grouping.max() < _NEARLY_RESIDUAL * len(values)]
        fit = fit_mixed(values, fixed.matrix, [term.grouping for term in random])
    names = {factor.name for term in fixed.terms for factor in term}
    sd = sample.pooled_sd(factor for factor in sample.factors if factor.name in names)
    return FittedModel(fixed, random, fit, sd or sample.pooled_sd(()))


def _differences(model: FittedModel, factor: Factor, at: Mapping[Factor, int]) -> list[Difference]:
    rows, size = model.fixed.rows, len(factor.levels)
    people = distinct_by(factor.codes, rows.people, size)
    sampled = np.full(size, model.samples_clips)
    for clips in rows.clips.values():
        sampled &= distinct_by(factor.codes, clips, size) > 1
    marginals = [model.fixed.marginal({**at, factor: level}) for level in range(size)]
    estimates = {
        (a, b): estimate
        for a, b in combinations(np.flatnonzero(people > 1).tolist(), 2)
        if (estimate := model.estimate(marginals[a] - marginals[b]))
    }
    adjusted = holm([estimate.p for estimate in estimates.values()])
    return [
        Difference(
            factor,
            factor.levels[a],
            factor.levels[b],
            estimate,
            p_adjusted,
            estimate.value / model.answer_sd,
            not (sampled[a] and sampled[b]),
        )
        for ((a, b), estimate), p_adjusted in zip(estimates.items(), adjusted, strict=True)
    ]


def _interaction(model: FittedModel, term: Term) -> list[Interaction]:
    """The interaction, or nothing where a third factor is confounded with it."""
    first, second = term
    cells = list(product(range(len(first.levels)), range(len(second.levels))))
    marginal = {(i, j): model.fixed.marginal({first: i, second: j}) for i, j in cells}
    contrasts = model.fixed.estimable(
        np.array(
            [
                marginal[i, j] - marginal[i, 0] - marginal[0, j] + marginal[0, 0]
                for i, j in cells
                if i and j
            ]
        )
    )
    if contrasts is None:
        return []
    means: dict[tuple[str, ...], Estimate] = {
        (first.levels[i], second.levels[j]): mean
        for i, j in cells
        if (mean := model.estimate(marginal[i, j]))
    }
    within = {name: _differences(model, first, {second: j}) for j, name in enumerate(second.levels)}
    test = model.fit.test(contrasts)
    return [Interaction(term, test, test.p, means, within, not model.samples_clips)]
