"""The default fit for a given number of objectives: from nothing, or from where it left off."""

from collections.abc import Iterator

import numpy as np

from modeling.errors import ModelError
from modeling.inference.chains import Chains
from modeling.mobt.comparisons import Comparisons
from modeling.mobt.design import Design, typical_sizes
from modeling.mobt.likelihood import to_objectives
from modeling.mobt.model import Model
from modeling.mobt.posterior.density import OFFSETS, Posterior, mistake_rate_of
from modeling.mobt.posterior.orientation import align_together, sparsest_turn, turn_towards
from modeling.mobt.posterior.prior import WeightPrior

MAX_OBJECTIVES = 8
_WARM_UP_ROUNDS = 15
_KEPT_ROUNDS = 40
_FOLD_ROUNDS = 12
_VERY_MANY_PAIRS = 30_000
_FEWEST_UPDATE_ROUNDS = 3
# An update redraws everything once this share of the answers is new.
_STALE_SHARE = 0.05
# Chains may settle in a mode that later answers rule out, so past this growth they start afresh.
_RESTART_GROWTH = 1.5


class Learner:
    """Keeps its chains between calls, and turns each new model to face the last."""

    def __init__(self, objectives: int, *, learn_mistakes: bool = False, seed: int = 0) -> None:
        check_objectives(objectives)
        self.objectives, self.learn_mistakes = objectives, learn_mistakes
        self.model: Model | None = None
        self._rng = np.random.default_rng(seed)
        self._chains: Chains | None = None
        self._kept: list[np.ndarray] = []
        self._learned: Comparisons | None = None
        self._answers_at_start = 0

    def update(self, comparisons: Comparisons) -> Model:
        (model,) = self.stages(comparisons, rough=False)
        return model

    def stages(self, comparisons: Comparisons, *, rough: bool = True) -> Iterator[Model]:
        """Yield `rough` models while the fit runs, and the finished one last.

        If these comparisons include those of the last call, the chains carry on, and a few new
        answers cost a few rounds. If any is gone, the fit starts from nothing.
        """
        last, learned, answers = self._chains, self._learned, comparisons.answers
        known = learned.answers if learned and comparisons.includes(learned) else 0
        if self.model and known == answers:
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
            count = _chain_count(design)
            tally = design.tally(comparisons.counts)[:, None]
            prior = WeightPrior(count, self.objectives, design.typical_length)
            posterior = Posterior(design, tally, prior, self.learn_mistakes)
            chains = Chains.scattered(posterior, self._rng)
            for _ in chains.descend():
                if rough:
                    yield self._oriented(_in_own_units(chains.positions, design), comparisons)
            chains.warm_up(_WARM_UP_ROUNDS)
            rounds = _KEPT_ROUNDS // 2 if design.size > _VERY_MANY_PAIRS else _KEPT_ROUNDS
            self._kept, self._answers_at_start = [], answers
        fresh = [_in_own_units(chains.advance(), design) for _ in range(rounds)]
        self._kept = (self._kept + fresh)[-_KEPT_ROUNDS:]
        self.model = self._oriented(np.concatenate(self._kept), comparisons)
        self._chains, self._learned = chains, comparisons.with_counts(comparisons.counts.copy())
        yield self.model

    def _carried_on(self, last: Chains, design: Design, comparisons: Comparisons) -> Chains:
        before = last.posterior
        prior = WeightPrior(
            len(last.positions), self.objectives, design.typical_length, before.prior.settings
        )
        tally = design.tally(comparisons.counts)[:, None]
        posterior = Posterior(design, tally, prior, self.learn_mistakes)
        rescale = np.ones(design.width)
        np.divide(before.design.per_unit, design.per_unit, out=rescale, where=design.per_unit > 0)
        positions = last.positions.copy()
        positions[:, :-OFFSETS] *= np.tile(rescale, self.objectives)
        return Chains(posterior, positions, self._rng, step=last.step)

    def _oriented(self, draws: np.ndarray, comparisons: Comparisons) -> Model:
        model = _model_of(draws, comparisons)
        if self.model is not None:
            # A study's items and features come and go, and those that stay must hold still.
            before = dict(zip(self.model.features, self.model.weights.T, strict=True))
            if not before.keys().isdisjoint(model.features):
                unknown = np.zeros(self.objectives)
                reference = np.array([before.get(name, unknown) for name in model.features]).T
                return model.turned(turn_towards(model.weights, reference, comparisons.probe()))
        return model.turned(sparsest_turn(model.weights * typical_sizes(comparisons.differences)))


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
    each = -(-_chain_count(design) // len(counts))
    tally = np.stack([design.tally(subset) for subset in counts], axis=1).repeat(each, axis=1)
    prior = WeightPrior(tally.shape[1], objectives, design.typical_length)
    posterior = Posterior(design, tally, prior, learn_mistakes)
    chains = Chains.scattered(posterior, np.random.default_rng(seed), groups=len(counts))
    for _ in chains.descend():
        pass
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


def _chain_count(design: Design) -> int:
    """Many pairs pin the posterior down, so that fewer draws describe it."""
    return 10 if design.size <= 8_000 else 5 if design.size <= _VERY_MANY_PAIRS else 3


def _in_own_units(positions: np.ndarray, design: Design) -> np.ndarray:
    objectives = (positions.shape[1] - OFFSETS) // design.width
    return positions * np.r_[np.tile(design.per_unit, objectives), np.ones(OFFSETS)]


def _model_of(draws: np.ndarray, comparisons: Comparisons) -> Model:
    coordinates = draws[:, :-OFFSETS].reshape(len(draws), -1, len(comparisons.features))
    if comparisons.itemised:
        # No answer sees the items' common level, whose drift would widen every item's interval.
        coordinates = coordinates - coordinates.mean(axis=2, keepdims=True)
    weights = align_together(to_objectives(coordinates.shape[1]) @ coordinates, comparisons.probe())
    alpha, beta, root_odds = draws[:, -OFFSETS:].T
    return Model(
        comparisons.features, comparisons.itemised, weights, alpha, beta, mistake_rate_of(root_odds)
    )
