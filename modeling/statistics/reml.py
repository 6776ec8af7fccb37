"""The restricted likelihood (REML) of a linear model with crossed random intercepts.

The model is y = Xβ + Σ Z_k b_k + ε, with Var(ε) = σ² and Var(b_k) = γ_k σ², so that
Var(y) = σ² H, where H = I + Σ γ_k Z_k Z_k'. With σ² profiled out, the deviance is

    log|H| + log|X' H⁻¹ X| + (n − p) log(y' P y),    P = H⁻¹ − H⁻¹ X (X' H⁻¹ X)⁻¹ X' H⁻¹.

The terms that nest in one grouping, usually people, make a block-diagonal part of H, which is
inverted block by block. Only the other terms and X share a dense matrix, so time grows linearly
with the number of people.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from modeling.errors import ModelError

MOST_DENSE_COLUMNS = 2500
_MOST_DENSE_CELLS, _DENSE_CELLS_A_VALUE = 400_000, 10
_FEWEST_CONDENSED, _MOST_CONDENSED_COLUMNS = 50, 600

Matrix = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Evaluation:
    """The deviance and what follows from it, at one value of the variance ratios γ.

    `covariance` (p, p) is that of the coefficients over σ², and `covariance_gradient` (terms, p, p)
    its derivative in γ. `log_rss_gradient` is that of log(y' P y).
    """

    deviance: float
    gradient: np.ndarray
    rss: float
    log_rss_gradient: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    covariance_gradient: np.ndarray


class RestrictedLikelihood:
    """The cross-products of one data set, from which the deviance follows for any γ.

    `fixed` is (n, p) and of full rank. Each of `groupings` numbers a term's levels from 0.
    """

    def __init__(self, y: np.ndarray, fixed: np.ndarray, groupings: Sequence[np.ndarray]) -> None:
        rows, self._coefficients = fixed.shape
        self.residual_df = rows - self._coefficients
        self._terms = len(groupings)
        block, nested = _largest_nesting(groupings, rows)
        crossed = [term for term in range(self._terms) if term not in nested]
        widths = [int(groupings[term].max()) + 1 for term in crossed]
        if sum(widths) + self._coefficients > MOST_DENSE_COLUMNS:
            raise ModelError(
                f"A test takes up to {MOST_DENSE_COLUMNS:,} people or up to that many clips, "
                "counting a clip once more for each condition, and this has more of both."
            )
        self._term_of_column = np.repeat(np.array(crossed, dtype=int), widths)
        slots = [_place_in_block(groupings[term], block) for term in nested]
        depths = [int(slot.max()) + 1 for slot in slots]
        self._term_of_slot = np.repeat(np.array(nested, dtype=int), depths)
        blocks, depth = int(block.max()) + 1, sum(depths)
        slots = [slot + start for slot, start in zip(slots, np.cumsum([0, *depths]), strict=False)]

        indicators = [
            _indicators([groupings[term]], width)
            for term, width in zip(crossed, widths, strict=True)
        ]
        columns = sparse.hstack([*indicators, sparse.csr_array(np.c_[fixed, y])], format="csr")
        in_blocks = _indicators([block * depth + slot for slot in slots], blocks * depth, rows)
        self._gram = (columns.T @ columns).toarray()
        sums = sparse.csr_array(in_blocks.T @ columns)

        counts = np.zeros(blocks * depth * depth)
        for first in slots:
            for second in slots:
                cells = (block * depth + first) * depth + second
                counts += np.bincount(cells, minlength=len(counts))
        # Most people have the same numbers of answers, so few blocks differ.
        patterns, self._pattern, self._repeats = np.unique(
            counts.reshape(blocks, -1), axis=0, return_inverse=True, return_counts=True
        )
        self._counts = patterns.reshape(len(patterns), depth, depth)
        if math.prod(sums.shape) > _MOST_DENSE_CELLS:
            sums, self._pattern = _condensed(sums, self._pattern)
        is_dense = math.prod(sums.shape) <= max(_MOST_DENSE_CELLS, _DENSE_CELLS_A_VALUE * sums.nnz)
        self._sums: Matrix = sums.toarray() if is_dense else sums
        self._term_of_row = np.tile(self._term_of_slot, len(self._pattern))

    def evaluate(self, ratios: np.ndarray) -> Evaluation:
        counts, random = self._counts, len(self._term_of_column)
        root = np.sqrt(ratios[self._term_of_slot])
        scale = np.outer(root, root)
        inner = np.eye(len(root)) + counts * scale
        shrinkage = np.linalg.inv(inner) * scale
        log_determinant = self._repeats @ np.linalg.slogdet(inner)[1]
        kept = np.eye(len(root)) - counts @ shrinkage

        # The cross-products of [crossed terms, X, y], once the blocks are taken out.
        gram = self._gram - _cross_product(self._sums, self._blockwise(shrinkage))
        root = np.r_[np.sqrt(ratios[self._term_of_column]), np.ones(self._coefficients)]
        scale = np.outer(root, root)
        system = gram[:-1, :-1] * scale
        system[range(random), range(random)] += 1
        factor = linalg.cho_factor(system, check_finite=False)
        log_determinant += 2 * np.log(factor[0].diagonal()).sum()
        inverse = linalg.cho_solve(factor, np.eye(len(root)), check_finite=False) * scale
        solution = inverse @ gram[:-1, -1]
        rss = max(float(gram[-1, -1] - gram[-1, :-1] @ solution), np.finfo(float).tiny)

        # For each random effect z: z' P z, z' P y and z' H⁻¹ X (X' H⁻¹ X)⁻¹.
        of_blocks, of_crossed = self._blockwise(kept), gram[:random]
        terms = np.r_[self._term_of_row, self._term_of_column]
        maps = np.c_[
            np.r_[-solution, 1.0], np.r_[inverse[:, random:], [np.zeros(len(root) - random)]]
        ]
        mapped = np.r_[of_blocks @ maps, of_crossed @ maps]
        own = self._repeats @ np.einsum("gab,gba->ga", kept, counts)
        traces = np.r_[
            -_quadratic_forms(of_blocks[:, :-1], inverse),
            gram.diagonal()[:random] - _quadratic_forms(of_crossed[:, :-1], inverse),
        ]
        log_rss_gradient = -np.bincount(terms, mapped[:, 0] ** 2, self._terms) / rss
        by_term = [mapped[terms == term, 1:] for term in range(self._terms)]
        shape = (self._terms, self._coefficients, self._coefficients)
        return Evaluation(
            float(log_determinant + self.residual_df * np.log(rss)),
            np.bincount(self._term_of_slot, own, self._terms)
            + np.bincount(terms, traces, self._terms)
            + self.residual_df * log_rss_gradient,
            rss,
            log_rss_gradient,
            solution[random:],
            inverse[random:, random:],
            np.reshape([part.T @ part for part in by_term], shape),
        )

    def _blockwise(self, matrices: np.ndarray) -> Matrix:
        """Each block's sums, multiplied by the matrix of that block's pattern."""
        sums, each = self._sums, matrices[self._pattern]
        if isinstance(sums, np.ndarray):
            return (each @ sums.reshape(len(each), each.shape[1], sums.shape[1])).reshape(
                sums.shape
            )
        places = np.arange(len(each) + 1)
        return sparse.csr_array(sparse.bsr_array((each, places[:-1], places)).tocsr() @ sums)


def nests(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each level of `inner` lies within one level of `outer`."""
    return bool((_outer_level(inner, outer)[inner] == outer).all())


def _outer_level(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    level = np.zeros(inner.max() + 1, dtype=int)
    level[inner] = outer
    return level


def _condensed(sums: sparse.csr_array, pattern: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """Fewer blocks that give the same deviance, with the pattern of each.

    Blocks of one pattern count only through the sum of their outer products, so a square root of
    that sum can stand for any number of them.
    """
    rows = sparse.csr_array(sums.reshape((len(pattern), -1)))
    is_kept = np.ones(len(pattern), dtype=bool)
    parts, patterns = [], []
    for common in np.flatnonzero(np.bincount(pattern) > _FEWEST_CONDENSED):
        own = rows[np.flatnonzero(pattern == common)]
        used = np.unique(own.indices)
        if len(used) > _MOST_CONDENSED_COLUMNS:
            continue
        values = own[:, used].toarray()
        squares, vectors = np.linalg.eigh(values.T @ values)
        root = (vectors * np.sqrt(squares.clip(0))).T[squares > 1e-13 * squares[-1]]
        if root.size < own.nnz:
            parts.append(sparse.csr_array(root) @ _indicators([used], rows.shape[1]))
            patterns.append(np.full(len(root), common))
            is_kept &= pattern != common
    stacked = sparse.vstack([rows[np.flatnonzero(is_kept)], *parts])
    condensed = sparse.csr_array(stacked.reshape((-1, sums.shape[1])))
    return condensed, np.concatenate([pattern[is_kept], *patterns])


def _largest_nesting(groupings: Sequence[np.ndarray], rows: int) -> tuple[np.ndarray, list[int]]:
    """The grouping in which most random effects nest, and the terms that nest in it."""
    options = [
        (outer, [term for term, inner in enumerate(groupings) if nests(inner, outer)])
        for outer in groupings
    ]
    return max(
        options,
        key=lambda option: sum(groupings[term].max() + 1 for term in option[1]),
        default=(np.zeros(rows, dtype=int), []),
    )


def _place_in_block(grouping: np.ndarray, block: np.ndarray) -> np.ndarray:
    """For each row, the rank of its level among the levels of its block."""
    blocks = _outer_level(grouping, block)
    order = np.argsort(blocks, kind="stable")
    ranks = np.empty(len(order), dtype=int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(blocks[order], blocks[order])
    return ranks[grouping]


def _indicators(columns: Sequence[np.ndarray], width: int, rows: int = 0) -> sparse.csr_array:
    """A matrix with a 1 in each row at each of `columns`."""
    rows = rows or len(columns[0])
    places = np.array(columns, dtype=int).T.ravel()
    starts = np.arange(rows + 1) * len(columns)
    return sparse.csr_array((np.ones(len(places)), places, starts), shape=(rows, width))


def _cross_product(first: Matrix, second: Matrix) -> np.ndarray:
    product = first.T @ second
    return product if isinstance(product, np.ndarray) else product.toarray()


def _quadratic_forms(rows: Matrix, matrix: np.ndarray) -> np.ndarray:
    """r' M r for each row r. Sparse rows go in batches, since their product with M is dense."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows @ matrix, rows)
    step = _MOST_DENSE_CELLS // len(matrix) + 1
    batches = (rows[start : start + step] for start in range(0, rows.shape[0], step))
    return np.concatenate([batch.multiply(batch @ matrix).sum(axis=1) for batch in batches])
