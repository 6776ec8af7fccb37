"""Choosing a sample's model from its design alone, never from its answers.

Each factor is a fixed effect, and so is each interaction that the design can test. People and
clips each get a random intercept, and another for every fixed term that varies within them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from modeling.statistics.reml import nests
from modeling.statistics.sample import Factor, FactorKind, Sample, crossed, distinct_by

MOST_LEVELS = 20
PERSON = "participant"

Term = tuple[Factor, ...]


class Obstacle(Enum):
    """Why something has no test."""

    ONE_PERSON = auto()
    ONE_CLIP = auto()
    EMPTY_CELL = auto()
    TOO_FEW_ANSWERS = auto()
    NO_VARIANCE = auto()
    NOT_FITTED = auto()
    CONFOUNDED = auto()
    SAME_AS_ANOTHER = auto()
    TOO_MANY_LEVELS = auto()


@dataclass(frozen=True)
class Untested:
    """A factor or interaction with no test; with no `factors`, the whole measure.

    `names` are the levels at fault; for `SAME_AS_ANOTHER` the other factor, and for `NOT_FITTED`
    the error.
    """

    obstacle: Obstacle
    factors: Term = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """A random intercept for each person or clip (`unit`), or for each cell of `within` in one."""

    unit: str
    within: Term
    grouping: np.ndarray


@dataclass(frozen=True)
class FixedEffects:
    """The fixed terms of a model, as a matrix of full rank whatever cells are empty."""

    rows: Sample
    terms: Sequence[Term]

    @cached_property
    def matrix(self) -> np.ndarray:
        return self._indicators @ self._basis

    def marginal(self, levels: Mapping[Factor, int]) -> np.ndarray:
        """The mean at these levels, with equal weight on the levels of every other factor."""

        def weights(factor: Factor) -> np.ndarray:
            size = len(factor.levels)
            return np.eye(size)[levels[factor]] if factor in levels else np.full(size, 1 / size)

        parts = [reduce(np.multiply.outer, map(weights, term)).ravel() for term in self.terms]
        return np.concatenate([[1.0], *parts, [0.0] * (self.rows.covariate is not None)])

    def estimable(self, weights: np.ndarray) -> np.ndarray | None:
        """Marginals, or their differences, on the columns of `matrix`. None if confounded."""
        reduced = weights @ self._basis
        return reduced if np.abs(reduced @ self._basis.T - weights).max() < 1e-6 else None

    def absorbs(self, grouping: np.ndarray) -> bool:
        """Whether the fixed effects already give each level of a grouping a mean of its own."""
        levels = grouping.max() + 1
        if levels > self.matrix.shape[1]:
            return False
        # The columns of `matrix` are orthogonal, so this is the length of a projection.
        projected = np.eye(levels)[grouping].T @ self.matrix / np.linalg.norm(self.matrix, axis=0)
        return bool(abs((projected**2).sum() - len(grouping)) < 1e-6)

    @cached_property
    def _indicators(self) -> np.ndarray:
        columns = [np.ones((len(self.rows.values), 1))]
        columns += [np.eye(cell_count(term))[cells_of(term)] for term in self.terms]
        if (covariate := self.rows.covariate) is not None:
            columns.append(((covariate - covariate.mean()) / (covariate.std() or 1))[:, None])
        return np.hstack(columns)

    @cached_property
    def _basis(self) -> np.ndarray:
        values, vectors = np.linalg.eigh(self._indicators.T @ self._indicators)
        return vectors[:, values > 1e-11 * values[-1]]


def fixed_terms(rows: Sample) -> tuple[list[Term], list[Untested]]:
    """Main effects, then each two-way interaction with the agent or between two conditions."""
    factors: list[Factor] = []
    untested = []
    for factor in sorted(rows.factors, key=lambda f: list(FactorKind).index(f.kind)):
        if len(factor.levels) < 2:
            continue
        if obstacle := _obstacle_to_factor(rows, factor, factors):
            untested.append(obstacle)
        else:
            factors.append(factor)
    terms: list[Term] = [(factor,) for factor in factors]
    for pair in combinations(factors, 2):
        kinds = {factor.kind for factor in pair}
        is_wanted = FactorKind.AGENT in kinds or kinds == {FactorKind.CONDITION}
        if not is_wanted or FactorKind.ORDER in kinds:
            continue
        if obstacle := _obstacle_to_interaction(rows, pair):
            untested.append(obstacle)
        else:
            terms.append(pair)
    return terms, untested


def random_terms(fixed: FixedEffects) -> list[RandomTerm]:
    """Those that differ from each other, from the fixed effects and from the residual."""
    rows = fixed.rows
    terms: list[RandomTerm] = []
    for unit, members in {PERSON: rows.people, **rows.clips}.items():
        for within in [(), *fixed.terms]:
            grouping = crossed(members, *(factor.codes for factor in within))
            is_residual = grouping.max() + 1 == len(grouping)
            is_known = any(_are_alike(grouping, term.grouping) for term in terms)
            if not (is_residual or is_known or fixed.absorbs(grouping)):
                terms.append(RandomTerm(unit, within, grouping))
    return terms


def formula(fixed: FixedEffects, random: Sequence[RandomTerm], names: Mapping[str, str]) -> str:
    """The model in the notation of R's lme4. `names` renames factors."""

    def named(term: Term) -> list[str]:
        return [names.get(factor.name, factor.name) for factor in term]

    terms = [":".join(named(term)) for term in fixed.terms]
    terms += ["covariate"] * (fixed.rows.covariate is not None)
    groups = [f"(1 | {':'.join([term.unit, *named(term.within)])})" for term in random]
    return "value ~ " + " + ".join((terms or ["1"]) + groups)


def cells_of(term: Term) -> np.ndarray:
    shape = [len(factor.levels) for factor in term]
    return np.asarray(np.ravel_multi_index([factor.codes for factor in term], shape))


def cell_count(term: Term) -> int:
    return int(np.prod([len(factor.levels) for factor in term]))


def _obstacle_to_factor(rows: Sample, factor: Factor, kept: Sequence[Factor]) -> Untested | None:
    if len(factor.levels) > MOST_LEVELS:
        return Untested(Obstacle.TOO_MANY_LEVELS, (factor,))
    for other in kept:
        # A condition that only picks the agent is not a second cause.
        is_chosen = FactorKind.CONDITION in (factor.kind, other.kind)
        if is_chosen and _are_alike(factor.codes, other.codes):
            return Untested(Obstacle.SAME_AS_ANOTHER, (factor,), (other.name,))
    # A task of one clip each is only another name for the clip.
    is_clip = any(_are_alike(factor.codes, clips) for clips in rows.clips.values())
    if factor.kind is FactorKind.TASK and is_clip and (kept or len(rows.clips) > 1):
        return Untested(Obstacle.ONE_CLIP, (factor,))
    return None


def _obstacle_to_interaction(rows: Sample, pair: Term) -> Untested | None:
    cells, size = cells_of(pair), cell_count(pair)
    people = distinct_by(cells, rows.people, size)
    lacks = {Obstacle.EMPTY_CELL: people == 0, Obstacle.ONE_PERSON: people == 1}
    if pair[1].kind is FactorKind.TASK:
        for clips in rows.clips.values():
            lacks[Obstacle.ONE_CLIP] = distinct_by(cells, clips, size) == 1
    for obstacle, lacking in lacks.items():
        if lacking.any():
            first, second = divmod(int(lacking.argmax()), len(pair[1].levels))
            return Untested(obstacle, pair, (pair[0].levels[first], pair[1].levels[second]))
    return None


def _are_alike(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(first.max() == second.max()) and nests(first, second)
