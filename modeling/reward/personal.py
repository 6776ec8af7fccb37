"""Predicting each comparison from that person's earlier answers."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from modeling.reward.answers import Answers
from modeling.reward.crowd import Crowd
from modeling.reward.estimation.batches import Batch, Rows, batches_of
from modeling.reward.estimation.people import Beliefs, Quadratics, random_probabilities
from modeling.threads import one_thread

_DRAW_PAIRS = 150
_FIRST_STEPS, _LATER_STEPS = 8, 3
# A person is fitted again after this many comparisons, or this share more if that is more.
_STRIDE, _GROWTH = 5, 0.15


@one_thread()
def personal_probabilities(crowd: Crowd, answers: Answers, known: np.ndarray) -> np.ndarray:
    """(comparisons, 4). Only the comparisons marked in `known` have an outcome to learn from.

    Every few comparisons, each person is fitted to all their answers so far. In between, draws from
    that fit are weighted by the comparisons since.
    """
    layout = crowd.layout
    # Doubt about the population's mean is doubt about each person too.
    doubt = np.cov(layout.to_person(crowd.draws).T)
    spread = replace(crowd.spread, covariance=crowd.spread.covariance + doubt)
    half = np.random.default_rng(0).normal(size=(_DRAW_PAIRS, layout.person_size))
    noise = np.concatenate([half, -half])
    found = np.empty((len(known), 4))
    for batch in batches_of(answers, layout):
        pairs, *others = batch.kinds
        if pairs.kind is not layout.kinds[0]:
            continue
        pairs = replace(pairs, counts=pairs.counts * known[pairs.source])
        presses = np.eye(4)[pairs.outcomes] * pairs.counts[..., None]
        at_random = random_probabilities(presses.cumsum(axis=1) - presses, layout.chance)
        beliefs, start = Beliefs.initial(len(batch.people), spread), 0
        # With the same noise for all, nobody's prediction depends on who else is there.
        same = np.zeros_like(batch.people)
        while start < pairs.counts.shape[1]:
            stop = start + max(_STRIDE, int(_GROWTH * start))
            earlier = Batch(same, tuple(r.before(pairs.times[:, start]) for r in (pairs, *others)))
            beliefs = beliefs._replace(moves=0 * beliefs.moves)
            for _ in range(_LATER_STEPS if start else _FIRST_STEPS):
                fit = Quadratics.of(earlier, layout, crowd.mean, spread, beliefs)
                beliefs = beliefs.towards(fit.precisions, fit.pulls, spread)
            rows = pairs.columns(start, stop)
            departures = beliefs.means[:, :, None] + noise @ beliefs.roots.mT
            predicted = _in_turn(rows, crowd, departures, fit.memberships, at_random[:, start:stop])
            found[rows.source[rows.source >= 0]] = predicted[rows.source >= 0]
            start = stop
    return found / found.sum(axis=1, keepdims=True)


def _in_turn(
    rows: Rows, crowd: Crowd, departures: np.ndarray, memberships: np.ndarray, at_random: np.ndarray
) -> np.ndarray:
    """(people, answers, 4), with each draw weighted by how well it predicted the answers before."""
    people, classes, draws, _ = departures.shape
    drawn = rows.kind.likelihood.probabilities(*rows.operands(crowd.layout, crowd.mean, departures))
    drawn = np.moveaxis(drawn, 0, -1).reshape(people, classes * draws, -1, 4)
    drawn = np.concatenate([drawn, at_random[:, None]], axis=1)
    shares = np.c_[memberships[:, :-1].repeat(draws, axis=1) / draws, memberships[:, -1]]
    given = np.take_along_axis(drawn, rows.outcomes[:, None, :, None], axis=-1)[..., 0]
    fits = rows.counts[:, None] * np.log(given)
    before = np.pad(fits[..., :-1].cumsum(axis=-1), ((0, 0), (0, 0), (1, 0)))
    weights = softmax(np.log(shares + 1e-300)[..., None] + before, axis=1)
    return np.einsum("psn,psno->pno", weights, drawn)
