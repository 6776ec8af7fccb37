"""The negative log posterior of many chains at once, with its slopes and its curvature.

A chain's position is its weights' coordinates (d × features, flattened), then three offsets: α,
β and the square root of the odds of a mistake. On that scale the rate's error is about the same
at any rate, and a rate of 0 is no boundary.
"""

import numpy as np
from scipy import linalg

from modeling.mobt.design import DENSE_FEATURES, Design
from modeling.mobt.likelihood import conflict_of, loss_and_gradient, outcome_shares, with_mistakes
from modeling.mobt.posterior.prior import WeightPrior, offset_loss_and_gradient, offset_precision
from modeling.threads import one_thread

OFFSETS = 3
# Pairs are taken in blocks of this many values, which stay in the processor's cache.
_BLOCK_VALUES = 16_000
_SINGLE_PRECISION_ANSWERS = 1e7

# Each chain's loss (chains,), and its slopes, shaped like the positions.
Sloped = tuple[np.ndarray, np.ndarray]


def mistake_rate_of(root_odds: np.ndarray) -> np.ndarray:
    return root_odds**2 / (1 + root_odds**2)


class Metric:
    """A change of variables under which the posterior is roughly round, with a spread of 1."""

    def __init__(self, factor: np.ndarray) -> None:
        self._factor = factor

    def whiten(self, slopes: np.ndarray) -> np.ndarray:
        return slopes @ self._factor if self._factor.ndim == 2 else slopes * self._factor

    def colour(self, moves: np.ndarray) -> np.ndarray:
        return moves @ self._factor.T if self._factor.ndim == 2 else moves * self._factor


class Posterior:
    """`tally` is (4, chains, pairs), or (4, 1, pairs) where all chains see the same answers."""

    def __init__(
        self, design: Design, tally: np.ndarray, prior: WeightPrior, learn_mistakes: bool
    ) -> None:
        self.design, self.prior, self.learn_mistakes = design, prior, learn_mistakes
        self._mean_tally = tally.mean(axis=1)
        is_small = self._mean_tally.sum() < _SINGLE_PRECISION_ANSWERS
        self._dtype = np.float32 if is_small else np.float64
        blocks = -(-design.size * len(prior.settings) // _BLOCK_VALUES)
        step = -(-design.size // blocks)
        self._blocks = []
        for start in range(0, design.size, step):
            pairs = design.pairs[start : start + step]
            across = pairs.T.copy()
            self._blocks.append(
                (pairs, across, tally[..., start : start + step].astype(self._dtype))
            )

    def weights(self, positions: np.ndarray) -> np.ndarray:
        return positions[:, :-OFFSETS].reshape(len(positions), self.prior.objectives, -1)

    def slopes(self, positions: np.ndarray, *, smoothing: float = 0.0) -> Sloped:
        return self.with_prior(positions, self.of_answers(positions, smoothing=smoothing))

    def with_prior(self, positions: np.ndarray, of_answers: Sloped) -> Sloped:
        weight_loss, by_weight = self.prior.slopes(self.weights(positions))
        offset_loss, by_offset = offset_loss_and_gradient(positions[:, -OFFSETS:])
        loss, slopes = of_answers
        return loss + weight_loss + offset_loss, slopes + _joined(by_weight, by_offset)

    def of_answers(
        self, positions: np.ndarray, *, smoothing: float = 0.0, with_loss: bool = True
    ) -> Sloped:
        """The likelihood's part, which is nearly all of the work."""
        loss, by_offset = np.zeros(len(positions)), np.zeros((len(positions), OFFSETS))
        rows, alpha, beta, rate = self._operands(positions)
        learned = rate if self.learn_mistakes else None
        by_row = np.zeros(rows.shape)
        for pairs, across, tally in self._blocks:
            coordinates = self._coordinates(rows, pairs, across)
            slopes = loss_and_gradient(
                coordinates, alpha, beta, tally, learned, smoothing=smoothing, with_loss=with_loss
            )
            loss += slopes.loss
            pulls = slopes.coordinates.reshape(len(rows), -1)
            by_row += pulls @ pairs if isinstance(pairs, np.ndarray) else (across @ pulls.T).T
            by_offset[:, 0] += slopes.alpha
            by_offset[:, 1] += slopes.beta
            by_offset[:, 2] += slopes.mistake_rate
        root_odds = positions[:, -1]
        by_offset[:, 2] *= 2 * root_odds / (1 + root_odds**2) ** 2
        by_weight = by_row.reshape(-1, len(positions), self.design.width).transpose(1, 0, 2)
        return loss, _joined(by_weight, by_offset)

    @one_thread()
    def metric(self, positions: np.ndarray) -> Metric:
        """From Fisher's information, averaged over the chains and over rotations of conflict.

        Chains differ by rotations that the likelihood cannot see, so one metric must suit all.
        """
        quality, conflict, by_offset = self._information(positions)
        objectives = self.prior.objectives
        precision = self.prior.precision(self.weights(positions))
        by_offset += np.diag(offset_precision(positions[:, -OFFSETS:]))
        parts = [(quality, precision[0])]
        if objectives > 1:
            parts.append((conflict / (objectives - 1), precision[1:].mean(axis=0)))
        if self.design.width <= DENSE_FEATURES:
            blocks = [_inverse_root(self.design.gram(w) + np.diag(ridge)) for w, ridge in parts]
            factor = linalg.block_diag(
                blocks[0], *[blocks[-1]] * (objectives - 1), _inverse_root(by_offset)
            )
        else:
            blocks = [(self.design.gram_diagonal(w) + ridge) ** -0.5 for w, ridge in parts]
            factor = np.concatenate(
                [blocks[0], *[blocks[-1]] * (objectives - 1), np.diag(by_offset) ** -0.5]
            )
        factor[-1] *= self.learn_mistakes
        return Metric(factor)

    def _information(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What the answers to each pair tell of its quality and conflict; and all, of offsets."""
        rows, alpha, beta, rate = self._operands(positions)
        parts = []
        for pairs, across, _ in self._blocks:
            coordinates = self._coordinates(rows, pairs, across)
            shares = outcome_shares(coordinates[0], conflict_of(coordinates), alpha, beta)
            left, right, equal, apart = shares
            by_rate = ((shares - 0.25) ** 2 / with_mistakes(shares, rate + 1e-3)).sum(axis=0)
            terms = [
                (left + right - (left - right) ** 2) / 4 * (1 - rate),
                apart * (1 - apart) * (1 - rate),
                equal * (1 - equal) * (1 - rate),
                -equal * apart * (1 - rate),
                by_rate * 4 * rate * (1 - rate) ** 3,
            ]
            parts.append(np.mean(terms, axis=1, dtype=float))
        quality, conflict, equal, both, by_root = np.hstack(parts) * self._mean_tally.sum(axis=0)
        by_offset = np.diag([equal.sum(), conflict.sum(), by_root.sum()])
        by_offset[0, 1] = by_offset[1, 0] = both.sum()
        return quality.clip(0), conflict.clip(0), by_offset

    def _operands(self, positions: np.ndarray) -> tuple[np.ndarray, ...]:
        rows = self.weights(positions).transpose(1, 0, 2).reshape(-1, self.design.width)
        alpha, beta, root_odds = positions[:, -OFFSETS:].T[..., None].astype(self._dtype)
        return rows.astype(self._dtype), alpha, beta, mistake_rate_of(root_odds)

    def _coordinates(self, rows: np.ndarray, pairs: np.ndarray, across: np.ndarray) -> np.ndarray:
        product = rows @ across if isinstance(pairs, np.ndarray) else (pairs @ rows.T).T.copy()
        return product.reshape(self.prior.objectives, -1, pairs.shape[0])


def _joined(by_weight: np.ndarray, by_offset: np.ndarray) -> np.ndarray:
    return np.concatenate([by_weight.reshape(len(by_offset), -1), by_offset], axis=1)


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """F with F Fᵀ the inverse of `precision`."""
    return np.linalg.inv(np.linalg.cholesky(precision)).T
