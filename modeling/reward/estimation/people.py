"""Integrating each person's own parameters out.

A person's posterior, in each class, is taken as the Gaussian that is closest to it (Ormerod and
Wand 2012). Their log likelihood then acts as a quadratic, whose gradient and curvature are averages
over that Gaussian. That is far less biased than Laplace's method when people give few answers.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from modeling.reward.answers import LEVELS
from modeling.reward.estimation.batches import Batch, Rows
from modeling.reward.estimation.layout import Layout
from modeling.reward.estimation.spread import Spread, inverse_roots

_DRAW_PAIRS = 3
_NOISE_BANK = 256
# Someone who answers at random has favourite buttons, as if drawn from this many presses of each.
_RANDOM_PRESSES = 8.0
DAMPING = 0.85
_LONGEST_MOVE = 0.7  # In the prior's standard deviations, as a root mean square.


class Beliefs(NamedTuple):
    """Each person's Gaussian in each class: means (people, classes, size), and Cholesky roots.

    `moves` are the steps that brought the means here.
    """

    means: np.ndarray
    roots: np.ndarray
    moves: np.ndarray

    @classmethod
    def initial(cls, people: int, spread: Spread) -> "Beliefs":
        shape = people, len(spread.shares) - 1
        roots = np.tile(np.linalg.cholesky(spread.covariance) / 2, (*shape, 1, 1))
        return cls(np.zeros(roots.shape[:-1]), roots, np.zeros(roots.shape[:-1]))

    def take(self, people: np.ndarray) -> "Beliefs":
        return Beliefs(*(array[people] for array in self))

    def towards(self, precisions: np.ndarray, pulls: np.ndarray, spread: Spread) -> "Beliefs":
        """A bounded step towards the posterior under these quadratics.

        Where answers are all but certain, Newton's steps overshoot. So one that turns back may
        undo only half of the last.
        """
        inverses = np.linalg.inv(spread.covariances())
        roots = inverse_roots(precisions + inverses)
        moves = DAMPING * (_times(roots, _times(roots.mT, pulls)) - self.means)
        squares, along, last = (
            (first * _times(inverses, second)).mean(axis=-1, keepdims=True)
            for first, second in ((moves, moves), (moves, self.moves), (self.moves, self.moves))
        )
        excess = np.maximum(np.sqrt(squares) / _LONGEST_MOVE, -2 * along / (last + 1e-300))
        moves /= np.maximum(excess, 1.0)
        return Beliefs(self.means + moves, self.roots + DAMPING * (roots - self.roots), moves)


class _Terms(NamedTuple):
    """One kind's gradient (people, classes, signals + habits, answers), and Fisher's information.

    That is (people, classes, signals, signals + habits, answers) for the signals, and
    (people, classes, habits, habits) for the habits.
    """

    rows: Rows
    gradient: np.ndarray
    of_signals: np.ndarray
    of_habits: np.ndarray


@dataclass(frozen=True)
class Quadratics:
    """A batch's log likelihoods, as pull · z − z · precision · z / 2 in each departure z.

    `memberships` (people, classes + 1) are the probabilities of the classes, the random one last.
    """

    precisions: np.ndarray
    pulls: np.ndarray
    memberships: np.ndarray
    terms: tuple[_Terms, ...]

    @classmethod
    def of(
        cls, batch: Batch, layout: Layout, mean: np.ndarray, spread: Spread, beliefs: Beliefs
    ) -> "Quadratics":
        means, roots, _ = beliefs
        noise = _noise(layout.person_size)[batch.people % _NOISE_BANK, None]
        offsets = (noise[:, :, :1] if spread.is_pooled else noise) @ roots.mT
        precisions, pulls = np.zeros(roots.shape), np.zeros(means.shape)
        fits, at_random, terms = np.zeros(offsets.shape[:-1]), np.zeros(len(means)), []
        for rows in batch.kinds:
            fit, found = _differentiate(rows, layout, mean, means[:, :, None] + offsets)
            at = layout.places(rows.kind, layout.directions.shape[1])
            precisions[..., at[:, None], at] += _information(
                found, rows.own_values, rows.own_values
            )
            pulls[..., at] += _gradient(found, rows.own_values)
            fits += fit
            at_random += _random_log_likelihood(rows, layout)
            terms.append(found)
        pulls += _times(precisions, means)

        # The quadratic part of the expected log likelihood is known, and needs no draws.
        expected = (fits + ((offsets @ precisions) * offsets).sum(axis=-1) / 2).mean(axis=-1)
        covariances = spread.covariances()
        inverses = np.linalg.inv(covariances)
        bound = (
            expected
            - (
                ((precisions + inverses) @ roots * roots).sum(axis=(-2, -1))
                + (means * _times(inverses, means)).sum(axis=-1)
                + np.linalg.slogdet(covariances)[1]
                - 2 * np.log(np.diagonal(roots, axis1=-2, axis2=-1)).sum(axis=-1)
                - layout.person_size
            )
            / 2
        )
        with np.errstate(divide="ignore"):
            memberships = softmax(np.c_[bound, at_random] + np.log(spread.shares), axis=1)
        return cls(precisions, pulls, memberships, tuple(terms))

    def about_the_mean(
        self, layout: Layout, spread: Spread, beliefs: Beliefs
    ) -> tuple[np.ndarray, np.ndarray]:
        """The precision and gradient in the population's mean, with the people integrated out."""
        weights = self.memberships[:, :-1]
        precision, gradient = np.zeros((layout.size, layout.size)), np.zeros(layout.size)
        cross = np.zeros((*weights.shape, layout.size, layout.person_size))
        for found in self.terms:
            rows = found.rows
            at = layout.places(rows.kind, len(layout.per_unit))
            own = layout.places(rows.kind, layout.directions.shape[1])
            cross[..., at[:, None], own] += _information(found, rows.values, rows.own_values)
            gradient[at] += np.einsum("pc,pci->i", weights, _gradient(found, rows.values))
            # Everyone's answers as one person's.
            of_signals = np.einsum("pc,pcjrn->jrpn", weights, found.of_signals)
            of_habits = np.einsum("pc,pcij->ij", weights, found.of_habits)
            pooled = found._replace(
                of_signals=of_signals.reshape(1, 1, *of_signals.shape[:2], -1),
                of_habits=of_habits[None, None],
            )
            values = rows.values.reshape(1, -1, rows.values.shape[-1])
            precision[at[:, None], at] += _information(pooled, values, values)[0, 0]
        if spread.is_pooled:
            return precision, gradient
        inverses = np.linalg.inv(spread.covariances())
        roots = inverse_roots(self.precisions + inverses)
        moves = _times(roots, _times(roots.mT, self.pulls)) - beliefs.means
        gradient -= np.einsum("pc,pci->i", weights, _times(cross, moves))
        explained = np.moveaxis(cross @ roots * np.sqrt(weights)[..., None, None], 2, 0)
        explained = explained.reshape(layout.size, -1)
        return precision - explained @ explained.T, gradient


def random_probabilities(presses: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """What someone who answers at random will press next, after `presses` (..., outcomes)."""
    weights = presses + _RANDOM_PRESSES * chance / chance.max()
    return weights / weights.sum(axis=-1, keepdims=True)


def _random_log_likelihood(rows: Rows, layout: Layout) -> np.ndarray:
    chance = layout.chance if rows.kind is layout.kinds[0] else np.ones(len(LEVELS))
    prior = _RANDOM_PRESSES * chance / chance.max()
    presses = np.einsum("pn,pno->po", rows.counts, np.eye(len(chance))[rows.outcomes])
    each = (gammaln(prior + presses) - gammaln(prior)).sum(axis=1)
    return each - gammaln(prior.sum() + presses.sum(axis=1)) + gammaln(prior.sum())


def _differentiate(
    rows: Rows, layout: Layout, mean: np.ndarray, departures: np.ndarray
) -> tuple[np.ndarray, _Terms]:
    """Each draw's log likelihood (people, classes, draws), and the mean of its derivatives."""
    signals, habits, context = rows.operands(layout, mean, departures)
    probabilities, derivatives = rows.kind.likelihood.derivatives(signals, habits, context)
    outcomes, people, classes, draws, answers = probabilities.shape
    sharpness = rows.sharpness(layout, classes)
    derivatives[: len(signals)] = [each * sharpness for each in derivatives[: len(signals)]]
    counts = rows.counts[:, None, None]
    is_given = np.arange(outcomes).reshape(-1, 1, 1, 1, 1) == rows.outcomes[:, None, None]
    fit = (counts * np.log((probabilities * is_given).sum(axis=0))).sum(axis=-1, dtype=float)
    scale = np.sqrt(counts / (draws * probabilities))
    # The derivatives of 2√p, whose square is Fisher's information.
    roots = np.empty((people, classes, len(derivatives), outcomes, draws, answers), np.float32)
    for index, derivative in enumerate(derivatives):
        np.multiply(derivative, scale, out=np.moveaxis(roots[:, :, index], 2, 0))
    gradient = np.einsum("pcrosn,opcsn->pcrn", roots, scale * is_given)
    of_signals = np.einsum("pcjosn,pcrosn->pcjrn", roots[:, :, : len(signals)], roots)
    flat = roots[:, :, len(signals) :].reshape(people, classes, len(habits), -1)
    return fit, _Terms(rows, gradient, of_signals.astype(float), (flat @ flat.mT).astype(float))


def _gradient(terms: _Terms, values: np.ndarray) -> np.ndarray:
    signals = terms.of_signals.shape[2]
    by_weight = terms.gradient[:, :, :signals].astype(float) @ values[:, None]
    by_habit = terms.gradient[:, :, signals:].sum(axis=-1, dtype=float)
    return np.concatenate([by_weight.reshape(*by_habit.shape[:2], -1), by_habit], axis=-1)


def _information(terms: _Terms, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between the weights on `first` (people, answers, any) with the habits, and on `second`."""
    first, second = first[:, None].astype(float), second[:, None].astype(float)
    of_signals = terms.of_signals
    signals = range(of_signals.shape[2])
    with_habits = of_signals[:, :, :, len(signals) :]
    upper = [
        [first.mT * of_signals[:, :, j, k, None] @ second for k in signals]
        + [first.mT @ with_habits[:, :, j].mT]
        for j in signals
    ]
    return np.block([*upper, [with_habits[:, :, k] @ second for k in signals] + [terms.of_habits]])


@cache
def _noise(size: int) -> np.ndarray:
    """(bank, draws, size), in opposite pairs. Fixed, so that the iteration has a fixed point."""
    half = np.random.default_rng(0).normal(size=(_NOISE_BANK, _DRAW_PAIRS, size))
    half /= np.sqrt((half**2).mean(axis=1, keepdims=True))
    return np.concatenate([half, -half], axis=1)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]
