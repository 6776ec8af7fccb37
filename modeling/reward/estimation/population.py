"""The population's mean: its prior, and its posterior once the people are integrated out.

Given its settings, the prior is Gaussian, and so is the posterior. The settings say how large each
term's weights are, how large conflict is beside quality, and how the weights that ratings follow
relate to quality's: a ratio of sizes, and an angle that is 0 where the two agree.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from modeling.inference.convergence import Convergence
from modeling.inference.sampling import sample
from modeling.mobt.terms import Terms
from modeling.reward.estimation.layout import Layout
from modeling.reward.steps import KINDS, StepBasis

# Before any answer, a pair is expected to differ in utility by this much, within a factor of e.
_TYPICAL_DIFFERENCE = 2.0
# The logarithms of conflict's and of the ratings' size beside quality's, and logit(angle / π).
_LINK_CENTRES = np.array([0.0, -0.7, -2.5])
_LINK_SPREADS = np.array([1.0, 1.5, 2.0])
_LINKS = len(_LINK_CENTRES)
_CHAINS = 8
# The standard deviations of the logarithms of the scales in `Relevance.of_steps`.
_STEP_SPREADS = (1.0, 1.0, 1.2, 1.0)


class Relevance(NamedTuple):
    """The prior on how large each term's weight is: log SD = `base` + `loadings` @ settings."""

    base: np.ndarray
    loadings: sparse.csr_array

    @classmethod
    def of_terms(cls, terms: Terms) -> "Relevance":
        """One scale for all, one for the items, and one for each other term: a heavy tail."""
        is_item = np.arange(len(terms)) < len(terms.items)
        own = 0.6 * np.eye(len(terms))[:, ~is_item]
        shared = [np.ones(len(terms))] + [1.0 * is_item] * bool(terms.items and own.size)
        return cls(np.zeros(len(terms)), sparse.csr_array(np.column_stack([*shared, own])))

    @classmethod
    def of_steps(cls, basis: StepBasis, extras: int) -> "Relevance":
        """A function's scale is the product of those of all, its kind, its inputs and itself."""
        kinds = basis.functions[:, 0]
        shares = np.array([kind.share for kind in KINDS])[kinds] / np.bincount(kinds)[kinds]
        parts = np.ones((len(kinds), 1)), np.eye(len(KINDS))[kinds], basis.uses, np.eye(len(kinds))
        loadings = np.hstack(
            [part * spread for part, spread in zip(parts, _STEP_SPREADS, strict=True)]
        )
        return cls(
            np.r_[np.log(shares / shares.mean()), np.full(extras, np.log(len(kinds)))] / 2,
            sparse.csr_array(linalg.block_diag(loadings, np.eye(extras))),
        )


class Evidence(NamedTuple):
    """A Gaussian likelihood of the mean μ, as `targets` = `design` @ μ + standard normal noise."""

    design: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, precision: np.ndarray, gradient: np.ndarray, at: np.ndarray) -> "Evidence":
        """Pivoting leaves no more rows than the answers' rank, which is often far the smaller."""
        scales = np.sqrt(np.diag(precision).clip(1e-9))
        factor, order, rank, _ = linalg.lapack.dpstrf(
            precision / scales / scales[:, None], tol=1e-6
        )
        upper, order = np.triu(factor[:rank]), order - 1
        design = upper[:, np.argsort(order)] * scales
        rise = linalg.solve_triangular(
            upper[:, :rank], (gradient / scales)[order[:rank]], trans="T"
        )
        return cls(design, design @ at + rise)


@dataclass(frozen=True)
class Population:
    """The posterior of the mean and of the settings, whose prior is standard normal."""

    layout: Layout
    relevance: Relevance
    evidence: Evidence

    @property
    def setting_count(self) -> int:
        return self.relevance.loadings.shape[1] + _LINKS

    def log_density(self, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of `settings` (chains, any), with the mean integrated out; and its gradient."""
        sizes, mixing, by_link = self._prior(settings)
        try:
            whitened, residual, log_volume = self._whitened(sizes, mixing)
        except np.linalg.LinAlgError:
            return np.full(len(settings), -np.inf), np.zeros_like(settings)
        weights, _ = self.layout.split(whitened)
        pulls = np.einsum("cn,cnjk->cjk", residual, weights)
        # Twice the derivative by the covariance of one term's weights in two rows.
        slack = pulls[:, :, None] * pulls[:, None] - np.einsum("cnjk,cnlk->cjlk", weights, weights)
        slack *= sizes[:, None, None] ** 2
        by_size = np.einsum("cjlk,cjl->ck", slack, mixing @ mixing.mT)
        by_mixing = slack.sum(axis=-1) @ mixing
        gradient = np.c_[
            by_size @ self.relevance.loadings, np.einsum("cjl,cijl->ci", by_mixing, by_link)
        ]
        squares = (residual**2).sum(axis=1) + (settings**2).sum(axis=1)
        return -squares / 2 - log_volume, gradient - settings

    def likeliest_settings(self, start: np.ndarray, steps: int) -> np.ndarray:
        from scipy.optimize import minimize  # Slow to load, and predicting does without.

        def loss(settings: np.ndarray) -> tuple[float, np.ndarray]:
            log_density, gradient = self.log_density(settings[None])
            return -float(log_density[0]), -gradient[0]

        return minimize(
            loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "gtol": 0.02}
        ).x

    def drawn_settings(
        self, start: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Convergence]:
        starts = start + 0.3 * rng.normal(size=(_CHAINS, len(start)))
        found = sample(self.log_density, starts, rng, warm_up_rounds=50, most_rounds=500)
        return found.draws.reshape(-1, len(start)), found.convergence

    def means(self, settings: np.ndarray) -> np.ndarray:
        """The posterior mean (chains, size) at each of `settings`."""
        return self.draws(settings, np.zeros((len(settings), 1)), np.random.default_rng(0))[:, 0]

    def draws(
        self, settings: np.ndarray, stretches: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(chains, draws, size): posterior draws, `stretches` times as far from their mean.

        Each is a draw from the prior, corrected by the evidence (Matheron's rule).
        """
        layout, (sizes, mixing, _) = self.layout, self._prior(settings)
        centres, doubts = self._habits()
        whitened, residual, _ = self._whitened(sizes, mixing, with_noise=True)
        whitened, of_noise = np.split(whitened, [layout.size], axis=-1)

        def coloured(vectors: np.ndarray, by: np.ndarray) -> np.ndarray:
            weights, habits = layout.split(vectors)
            return layout.join(by[:, None] @ weights * sizes[:, None, None], habits * doubts)

        free, noise = (
            rng.normal(size=(*stretches.shape, size)) * stretches[..., None]
            for size in (layout.size, residual.shape[1])
        )
        prior = coloured(free, mixing)
        surprise = residual[:, None] - prior @ whitened.mT - noise @ of_noise.mT
        drawn = prior + coloured(coloured(surprise @ whitened, mixing.mT), mixing)
        drawn[..., -len(centres) :] += centres
        return drawn

    def _habits(self) -> np.ndarray:
        return np.array([(habit.centre, habit.doubt) for habit in self.layout.habits]).T

    def _prior(self, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The terms' SDs (chains, terms), and the matrix that mixes rows, with its derivatives."""
        layout, settings = self.layout, np.nan_to_num(settings).clip(-8, 8)
        log_sizes = self.relevance.base + settings[:, :-_LINKS] @ self.relevance.loadings.T
        sizes = np.exp(log_sizes.clip(-20, 7)) * _TYPICAL_DIFFERENCE / layout.typical_length
        conflict, ratio, turn = (_LINK_CENTRES + _LINK_SPREADS * settings[:, -_LINKS:]).T
        mixing = np.zeros((len(settings), layout.rows, layout.rows))
        by_link = np.zeros((len(settings), _LINKS, layout.rows, layout.rows))
        axes = np.arange(1, layout.objectives)
        mixing[:, 0, 0] = 1.0
        mixing[:, axes, axes] = by_link[:, 0, axes, axes] = np.exp(conflict)[:, None]
        if layout.has_rating_row:
            angle = np.pi * expit(turn)
            along, across = np.exp(ratio) * np.array([np.cos(angle), np.sin(angle)])
            mixing[:, -1, [0, -1]] = by_link[:, 1, -1, [0, -1]] = np.c_[along, across]
            by_link[:, 2, -1, [0, -1]] = np.c_[-across, along] * (angle * expit(-turn))[:, None]
        return sizes, mixing, by_link * _LINK_SPREADS[:, None, None]

    def _whitened(
        self, sizes: np.ndarray, mixing: np.ndarray, *, with_noise: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The design and targets over the root of the targets' covariance; that root's log det."""
        (design, targets), (centres, doubts) = self.evidence, self._habits()
        weights, habits = self.layout.split(design)
        spread = np.einsum("njk,cjl->cnlk", weights, mixing) * sizes[:, None, None]
        spread = spread.reshape(len(sizes), len(design), weights.shape[1] * weights.shape[2])
        identity = np.eye(len(design))
        roots = np.linalg.cholesky(spread @ spread.mT + (habits * doubts**2) @ habits.T + identity)
        given = np.column_stack([design, *[identity] * with_noise, targets - habits @ centres])
        solved = np.array(
            [linalg.solve_triangular(root, given, lower=True, check_finite=False) for root in roots]
        )
        log_volume = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        return solved[..., :-1], solved[..., -1], log_volume
