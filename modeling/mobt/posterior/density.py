"""The log posterior of many chains at once, with its gradient and its curvature.

A chain's position is its weights' coordinates (d × features, flattened), then three offsets: α,
β and the square root of the odds of a mistake. On that scale the rate's error is about the same
at any rate, and a rate of 0 is no boundary.
"""

import numpy as np
import scipy

from modeling.inference.chains import keep
from modeling.inference.target import Evaluation, Metric, Target
from modeling.mobt.design import DENSE_FEATURES, Design
from modeling.mobt.likelihood import conflict_of, loss_and_gradient, outcome_shares, with_mistakes
from modeling.mobt.posterior.prior import WeightPrior, offset_loss_and_gradient, offset_precision
from modeling.mobt.terms import Differences, dense
from modeling.threads import one_thread

OFFSETS = 3
# Pairs are taken in blocks of this many values, which stay in the processor's cache.
_BLOCK_VALUES = 16_000
_SINGLE_PRECISION_ANSWERS = 1e7
_RIDGE_STRIDES = (0.3, 0.15, 0.05)
_RIDGE_POWER = 1.5  # The scores grow about as 1 / (1 − ε) to this power.
# With more answers than this for each weight, the answers fix the scale of quality.
_FEW_ANSWERS_A_WEIGHT = 30
_RESCALE_ACCEPTANCE = 0.4
_CONFLICT_PAIRS = 100


def mistake_rate_of(root_odds: np.ndarray) -> np.ndarray:
    return root_odds**2 / (1 + root_odds**2)


class Posterior(Target):
    """MOBT's posterior, as the sampler's target.

    `tally` is (4, chains, pairs), or (4, 1, pairs) where all chains see the same answers.
    """

    def __init__(
        self, design: Design, tally: np.ndarray, prior: WeightPrior, learn_mistakes: bool
    ) -> None:
        self.design, self.prior, self.learn_mistakes = design, prior, learn_mistakes
        self._mean_tally = tally.mean(axis=1)
        is_small = self._mean_tally.sum() < _SINGLE_PRECISION_ANSWERS
        self._dtype = np.float32 if is_small else np.float64
        answers = self._mean_tally.sum()
        is_weak = answers < _FEW_ANSWERS_A_WEIGHT * design.width * prior.objectives
        # The stride of each scale that `jump` moves: 0 is quality's, and 1 is conflict's.
        scales = [0] * int(is_weak) + [1] * (prior.objectives > 1)
        self._strides, self._jumps = dict.fromkeys(scales, 2 / np.sqrt(1 + answers / 20)), 0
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

    def evaluate(self, positions: np.ndarray, smoothing: float = 0.0) -> Evaluation:
        return _added(self._likelihood(positions, smoothing), self._prior(positions))

    def gradient(self, positions: np.ndarray) -> np.ndarray:
        likelihood = self._likelihood(positions, with_loss=False)
        return likelihood.gradient + self._prior(positions).gradient

    def jump(
        self, positions: np.ndarray, current: Evaluation, rng: np.random.Generator
    ) -> Evaluation:
        """Move the prior's settings, and take the long ways that Hamiltonian steps cannot."""
        likelihood = _added(current, self._prior(positions), -1)
        self.prior.resample(self.weights(positions), rng)
        current, chains = _added(likelihood, self._prior(positions)), len(positions)
        self._jumps += 1
        for scale, stride in self._strides.items():
            # The weights and their prior's scale hold each other in place, as do conflict and β.
            growth, offsets = np.zeros((chains, 2)), positions[:, -OFFSETS:].copy()
            # Steps of about one length go further than Gaussian ones (Yang and Rodríguez 2013).
            growth[:, scale] = stride * rng.choice([-1, 1], chains) * rng.uniform(0.5, 1.5, chains)
            if scale:
                offsets[:, 1] -= np.expm1(growth[:, 1]) * self._typical_conflict(positions)
            before = current.log_density
            current = self._rescale(positions, current, growth, offsets, 0.0, rng)
            excess = np.mean(current.log_density != before) - _RESCALE_ACCEPTANCE
            self._strides[scale] *= np.exp(excess * min(1.0, 8 / self._jumps))
        # More mistakes and larger scores fit alike, along a ridge that is long and curved.
        for stride in _RIDGE_STRIDES * self.learn_mistakes:
            root_odds = positions[:, -1] + stride * rng.normal(size=chains)
            rise = _RIDGE_POWER * (np.log1p(root_odds**2) - np.log1p(positions[:, -1] ** 2))
            offsets = np.c_[positions[:, -OFFSETS:-1] * np.exp(rise)[:, None], root_odds]
            current = self._rescale(positions, current, np.c_[rise, rise], offsets, 2 * rise, rng)
        return current

    def _typical_conflict(self, positions: np.ndarray) -> np.ndarray:
        """Each chain's mean conflict, over the pairs that tell most of β."""
        weights = self.weights(positions).transpose(1, 0, 2)
        return conflict_of(weights @ self._telling_pairs).mean(axis=1)

    def _rescale(
        self,
        positions: np.ndarray,
        current: Evaluation,
        growth: np.ndarray,
        offsets: np.ndarray,
        log_jacobian: float | np.ndarray,
        rng: np.random.Generator,
    ) -> Evaluation:
        """A Metropolis step to `offsets`, and to quality and conflict times exp(`growth`).

        The prior's scales grow with the weights, which cancels the weights' Jacobian.
        """
        factors = np.exp(growth[:, [0] + [1] * (self.prior.objectives - 1), None])
        moved = _joined(self.weights(positions) * factors, offsets)
        gain = log_jacobian - self.prior.widen(growth)
        there = self.evaluate(moved)
        gain += there.log_density - current.log_density
        accepted = rng.exponential(size=len(gain)) > -gain
        self.prior.widen(-growth * ~accepted[:, None])
        return keep(accepted, positions, moved, current, there)

    def _prior(self, positions: np.ndarray) -> Evaluation:
        weight_loss, by_weight = self.prior.loss_and_gradient(self.weights(positions))
        offset_loss, by_offset = offset_loss_and_gradient(positions[:, -OFFSETS:])
        return Evaluation(-weight_loss - offset_loss, -_joined(by_weight, by_offset))

    def _likelihood(
        self, positions: np.ndarray, smoothing: float = 0.0, *, with_loss: bool = True
    ) -> Evaluation:
        loss, by_offset = np.zeros(len(positions)), np.zeros((len(positions), OFFSETS))
        rows, alpha, beta, rate = self._operands(positions)
        learned = rate if self.learn_mistakes else None
        by_row = np.zeros(rows.shape)
        for pairs, across, tally in self._blocks:
            coordinates = self._coordinates(rows, pairs, across)
            block = loss_and_gradient(
                coordinates, alpha, beta, tally, learned, smoothing=smoothing, with_loss=with_loss
            )
            loss += block.loss
            pulls = block.coordinates.reshape(len(rows), -1)
            by_row += pulls @ pairs if isinstance(pairs, np.ndarray) else (across @ pulls.T).T
            by_offset[:, 0] += block.alpha
            by_offset[:, 1] += block.beta
            by_offset[:, 2] += block.mistake_rate
        root_odds = positions[:, -1]
        by_offset[:, 2] *= 2 * root_odds / (1 + root_odds**2) ** 2
        by_weight = by_row.reshape(-1, len(positions), self.design.width).transpose(1, 0, 2)
        return Evaluation(-loss, -_joined(by_weight, by_offset))

    @one_thread()
    def metric(self, positions: np.ndarray) -> Metric:
        """From Fisher's information, averaged over the chains and over rotations of conflict.

        Chains differ by rotations that the likelihood cannot see, so one metric must suit all.
        """
        quality, conflict, by_offset = self._information(positions)
        places = (np.arange(_CONFLICT_PAIRS) + 0.5) / _CONFLICT_PAIRS * conflict.sum()
        telling = self.design.pairs[conflict.cumsum()[:-1].searchsorted(places)]
        self._telling_pairs = dense(telling).T
        objectives = self.prior.objectives
        precision = self.prior.precision(self.weights(positions))
        by_offset += np.diag(offset_precision(positions[:, -OFFSETS:]))
        parts = [(quality, precision[0])]
        if objectives > 1:
            parts.append((conflict / (objectives - 1), precision[1:].mean(axis=0)))
        rows = [0] + [1] * (objectives - 1)
        if self.design.width <= DENSE_FEATURES:
            # In these directions the answers' and the prior's precisions are both diagonal.
            solved = [scipy.linalg.eigh(self.design.gram(w), np.diag(ridge)) for w, ridge in parts]
            of_prior = np.array([1 / (1 + solved[row][0].clip(0)) for row in rows])
            blocks = [
                solved[row][1] * share**0.5 for row, share in zip(rows, of_prior, strict=True)
            ]
            factor = scipy.linalg.block_diag(*blocks, _inverse_root(by_offset))
        else:
            totals = np.array([self.design.gram_diagonal(w) + ridge for w, ridge in parts])[rows]
            of_prior = np.array([ridge for _, ridge in parts])[rows] / totals
            factor = np.r_[totals.ravel(), np.diag(by_offset)] ** -0.5
        self._prior_shares = of_prior
        self._mean_scale_precision = self.prior.scale_precision().mean(axis=0)
        factor[-1] *= self.learn_mistakes
        return self.after_jump(Metric(factor))

    def after_jump(self, metric: Metric) -> Metric:
        """Where the prior decides, a chain with a wider prior takes longer steps."""
        excess = self.prior.scale_precision() / self._mean_scale_precision - 1
        stretch = (1 + excess[..., None] * self._prior_shares) ** -0.5
        return Metric(metric.factor, _joined(stretch, np.ones((len(stretch), OFFSETS))))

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

    def _coordinates(
        self, rows: np.ndarray, pairs: Differences, across: "np.ndarray | scipy.sparse.csc_array"
    ) -> np.ndarray:
        product = rows @ across if isinstance(pairs, np.ndarray) else (pairs @ rows.T).T.copy()
        return product.reshape(self.prior.objectives, -1, pairs.shape[0])


def _added(first: Evaluation, second: Evaluation, sign: int = 1) -> Evaluation:
    return Evaluation(*(one + sign * other for one, other in zip(first, second, strict=True)))


def _joined(by_weight: np.ndarray, by_offset: np.ndarray) -> np.ndarray:
    return np.concatenate([by_weight.reshape(len(by_offset), -1), by_offset], axis=1)


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """F with F Fᵀ the inverse of `precision`."""
    return np.linalg.inv(np.linalg.cholesky(precision)).T
