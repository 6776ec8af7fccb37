"""The default fit for a given number of objectives: from nothing, or from where it left off."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from modeling.errors import ModelError
from modeling.inference.chains import Chains
from modeling.inference.convergence import Convergence
from modeling.inference.sampling import run_to_convergence, thinned
from modeling.mobt.comparisons import Comparisons
from modeling.mobt.design import Design
from modeling.mobt.likelihood import conflict_of, to_objectives
from modeling.mobt.model import Model
from modeling.mobt.posterior.density import OFFSETS, Posterior, mistake_rate_of
from modeling.mobt.posterior.modes import climb
from modeling.mobt.posterior.orientation import align_together, oriented
from modeling.mobt.posterior.prior import WeightPrior
from modeling.mobt.terms import dense

MAX_OBJECTIVES = 8
_WARM_UP_ROUNDS = 15
_KEPT_ROUNDS = 40
_FOLD_ROUNDS = 12
_QUICK_LEAPS = 4
_VERY_MANY_PAIRS = 30_000
KEPT_DRAWS = 400
# A run that will not converge stops after this many chains × rounds × objectives × columns.
_MOST_WORK = 2e7
_WATCHED_WEIGHTS, _WATCHED_PAIRS = 40, 10
_FEWEST_UPDATE_ROUNDS = 3
# An update redraws everything once this share of the answers is new.
_STALE_SHARE = 0.05
# Chains may settle in a mode that later answers rule out, so past this growth they start afresh.
_RESTART_GROWTH = 1.5


class Learner:
    """A fit that keeps its chains between calls, and turns each new model to face the last."""

    def __init__(self, objectives: int, *, learn_mistakes: bool = False, seed: int = 0) -> None:
        check_objectives(objectives)
        self.objectives, self.learn_mistakes = objectives, learn_mistakes
        self.model: Model | None = None
        self._rng = np.random.default_rng(seed)
        self._chains: Chains | None = None
        self._kept: list[np.ndarray] = []
        self._learned: Comparisons | None = None
        self._answers_at_start = 0

    def update(self, comparisons: Comparisons, *, converge: bool = False) -> Model:
        """A quick model or, with `converge`, one whose draws are checked: see `Convergence`."""
        (model,) = self.stages(comparisons, rough=False, converge=converge)
        return model

    def stages(
        self, comparisons: Comparisons, *, rough: bool = True, converge: bool = False
    ) -> Iterator[Model]:
        """Yield `rough` models while the fit runs, and the finished one last.

        If these comparisons include those of the last call, the chains carry on, and a few new
        answers cost a few rounds. If any is gone, the fit starts from nothing.
        """
        last, learned, answers = self._chains, self._learned, comparisons.answers
        known = learned.answers if learned and comparisons.includes(learned) else 0
        if self.model and known == answers and (self.model.convergence or not converge):
            yield self.model
            return
        design = Design.of(comparisons)
        # Until this call has run to its end, there is nothing to carry on from.
        self._chains = None
        if last and known and answers <= _RESTART_GROWTH * self._answers_at_start:
            chains = self._carried_on(last, design, comparisons)
            share = (answers - known) / answers / _STALE_SHARE
            rounds = int(np.clip(share * _KEPT_ROUNDS, _FEWEST_UPDATE_ROUNDS, _KEPT_ROUNDS))
            chains.warm_up(rounds // 8)
        else:
            count = _chain_count(design, self.objectives)
            tally = design.tally(comparisons.counts)[:, None]
            prior = WeightPrior(count, self.objectives, design.typical_length)
            posterior = Posterior(design, tally, prior, self.learn_mistakes)
            for positions in climb(posterior, self._rng):
                if rough:
                    model = _model_of(_in_own_units(positions, design), comparisons)
                    yield oriented(model, comparisons, self.model)
            chains = Chains(posterior, positions, self._rng, most_leaps=_QUICK_LEAPS)
            chains.warm_up(_WARM_UP_ROUNDS)
            rounds = _KEPT_ROUNDS // 2 if design.size > _VERY_MANY_PAIRS else _KEPT_ROUNDS
            self._kept, self._answers_at_start = [], answers
        if converge:
            chains.most_leaps, rounds = 2 * _QUICK_LEAPS, 2 * _KEPT_ROUNDS
        fresh = np.array([chains.advance() for _ in range(rounds)])
        convergence: Convergence | None = None
        if converge:
            work = len(chains.positions) * self.objectives * (design.size + design.width)
            most_rounds = int(np.clip(_MOST_WORK / work, 200, 700))
            monitor = partial(_identified, design, len(comparisons.terms.items))
            sample = run_to_convergence(chains, fresh, most_rounds, monitor)
            fresh, convergence = sample.draws, sample.convergence
        kept = [*self._kept, *_in_own_units(fresh, design)][-max(_KEPT_ROUNDS, len(fresh)) :]
        model = replace(_model_of(np.concatenate(kept), comparisons), convergence=convergence)
        self._kept, self.model = kept[-_KEPT_ROUNDS:], oriented(model, comparisons, self.model)
        self._chains, self._learned = chains, comparisons.with_counts(comparisons.counts.copy())
        yield self.model

    def _carried_on(self, last: Chains, design: Design, comparisons: Comparisons) -> Chains:
        before = last.target
        assert isinstance(before, Posterior)
        prior = WeightPrior(
            len(last.positions), self.objectives, design.typical_length, before.prior.settings
        )
        tally = design.tally(comparisons.counts)[:, None]
        posterior = Posterior(design, tally, prior, self.learn_mistakes)
        rescale = np.ones(design.width)
        np.divide(before.design.per_unit, design.per_unit, out=rescale, where=design.per_unit > 0)
        positions = last.positions.copy()
        positions[:, :-OFFSETS] *= np.tile(rescale, self.objectives)
        return Chains(posterior, positions, self._rng, last.step, _QUICK_LEAPS)


def fit_subsets(
    comparisons: Comparisons,
    counts: np.ndarray,
    objectives: int,
    *,
    learn_mistakes: bool = False,
    seed: int = 0,
) -> list[Model]:
    """A shorter fit to each row of `counts` (subsets, rows), all in one batch of chains."""
    design = Design.of(comparisons)
    each = -(-min(_chain_count(design, objectives), 10) // len(counts))
    tally = np.stack([design.tally(subset) for subset in counts], axis=1).repeat(each, axis=1)
    prior = WeightPrior(tally.shape[1], objectives, design.typical_length)
    posterior = Posterior(design, tally, prior, learn_mistakes)
    rng = np.random.default_rng(seed)
    *_, positions = climb(posterior, rng, groups=len(counts))
    chains = Chains(posterior, positions, rng, most_leaps=_QUICK_LEAPS)
    chains.warm_up(_FOLD_ROUNDS)
    draws = np.array([_in_own_units(chains.advance(), design) for _ in range(2 * _FOLD_ROUNDS)])
    return [
        _model_of(np.concatenate(subset), comparisons)
        for subset in np.split(draws, len(counts), axis=1)
    ]


def check_objectives(objectives: int) -> None:
    if objectives not in range(1, MAX_OBJECTIVES + 1):
        raise ModelError(
            f"The number of objectives must be from 1 to {MAX_OBJECTIVES}, not {objectives!r}."
        )


def _chain_count(design: Design, objectives: int) -> int:
    """Many pairs pin the posterior down, so that fewer draws describe it.

    Very few leave it wide, so that only many draws steady its mean, and those cost next to nothing.
    """
    if design.size <= 8_000:
        return int(np.clip(4_000 / (objectives * (design.size + 2 * design.width)), 10, 200))
    return 5 if design.size <= _VERY_MANY_PAIRS else 4


def _in_own_units(positions: np.ndarray, design: Design) -> np.ndarray:
    objectives = (positions.shape[-1] - OFFSETS) // design.width
    return positions * np.r_[np.tile(design.per_unit, objectives), np.ones(OFFSETS)]


def _identified(design: Design, items: int, draws: np.ndarray) -> np.ndarray:
    """What no turn of the objectives changes: quality's weights, pairs' conflicts, the offsets."""
    weights = draws[..., :-OFFSETS].reshape(*draws.shape[:2], -1, design.width)
    quality = _centred(weights[:, :, 0], items)[..., design.per_unit > 0]
    pairs = dense(design.pairs[:: -(-design.size // _WATCHED_PAIRS)])
    conflicts = conflict_of(np.moveaxis(weights @ pairs.T, 2, 0))
    watched = quality[..., :: quality.shape[-1] // _WATCHED_WEIGHTS + 1]
    return np.dstack([watched, conflicts, draws[..., -OFFSETS:-1], np.abs(draws[..., -1:])])


def _centred(weights: np.ndarray, items: int) -> np.ndarray:
    """No answer sees the items' common level, whose drift would widen every item's interval."""
    weights = weights.copy()
    weights[..., :items] -= weights[..., :items].sum(axis=-1, keepdims=True) / max(items, 1)
    return weights


def _model_of(draws: np.ndarray, comparisons: Comparisons) -> Model:
    terms = comparisons.terms
    coordinates = _centred(
        draws[:, :-OFFSETS].reshape(len(draws), -1, len(terms)), len(terms.items)
    )
    weights = align_together(to_objectives(coordinates.shape[1]) @ coordinates, comparisons.probe())
    weights, (alpha, beta) = thinned(weights, KEPT_DRAWS), thinned(draws[:, -3:-1], KEPT_DRAWS).T
    mistakes = thinned(mistake_rate_of(draws[:, -1]), KEPT_DRAWS).clip(0, 1)
    return Model(terms, weights, alpha, beta, mistakes)
