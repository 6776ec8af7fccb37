"""Comparisons as the fits want them: free of units, and each distinct pair only once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.terms import Differences, dense

# Up to this width, a features × features matrix is cheap to invert.
DENSE_FEATURES = 300
_DENSE_ITEMS = 48
_LARGEST = 1e5  # Times the typical difference. The outcome is certain long before this.


def typical_sizes(differences: Differences, items: int = 0) -> np.ndarray:
    """How far each feature differs when it does: Σx² / Σ|x|, or 0 for one that never does.

    A standard deviation would make a rare feature's few differences look enormous. The largest
    fiftieth are capped, so that a stray value does not make all the others look tiny. The first
    `items` columns are indicators, whose size is 1.
    """
    if not isinstance(differences, np.ndarray):
        return np.r_[np.ones(items), typical_sizes(differences[:, items:].toarray())]
    sizes = np.sort(np.abs(differences), axis=0)
    caps = sizes[-1 - np.count_nonzero(sizes, axis=0) // 50, np.arange(sizes.shape[1])]
    np.minimum(sizes, caps, out=sizes)
    sizes /= np.where(caps > 0, caps, 1.0)
    return caps * np.einsum("ij,ij->j", sizes, sizes) / np.maximum(sizes.sum(axis=0), 1.0)


@dataclass(frozen=True)
class Design:
    """The distinct pairs of some comparisons (pairs, terms), multiplied by `per_unit`.

    Row i of the comparisons is pair `pair_of_row[i]`. A weight on `pairs`, times `per_unit`, is
    a weight on the terms in their own units.
    """

    pairs: Differences
    per_unit: np.ndarray
    pair_of_row: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, comparisons: Comparisons) -> "Design":
        differences = comparisons.differences
        sizes = typical_sizes(differences, len(comparisons.terms.items))
        per_unit = np.divide(1.0, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        if isinstance(differences, np.ndarray):
            differences = (differences * per_unit).clip(-_LARGEST, _LARGEST)
        else:
            differences = differences @ scipy.sparse.diags_array(per_unit)
        # Single precision is twice as quick, and rounds away all trace of the original units.
        scaled = differences.astype(np.float32)
        fingerprints = scaled @ np.random.default_rng(0).normal(size=len(sizes))
        _, first, pair_of_row = np.unique(
            fingerprints.round(12), return_index=True, return_inverse=True
        )
        pairs = scaled[first]
        if len(sizes) <= _DENSE_ITEMS:
            pairs = dense(pairs)
        return cls(pairs, per_unit, pair_of_row, comparisons.outcomes)

    @property
    def size(self) -> int:
        return self.pairs.shape[0]

    @property
    def width(self) -> int:
        return self.pairs.shape[1]

    def tally(self, counts: np.ndarray) -> np.ndarray:
        """(4, pairs): how often each outcome was given, counting row i `counts[i]` times."""
        cells = self.outcomes * self.size + self.pair_of_row
        return np.bincount(cells, counts, minlength=4 * self.size).reshape(4, -1)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Σ weight · x xᵀ over the pairs."""
        if isinstance(self.pairs, np.ndarray):
            return (self.pairs.T * weights) @ self.pairs
        return (self.pairs.T @ scipy.sparse.diags_array(weights) @ self.pairs).toarray()

    def gram_diagonal(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self._squares

    @cached_property
    def typical_length(self) -> float:
        return max(float(np.sqrt(np.median(self._squares.sum(axis=1)))), 1.0)

    @cached_property
    def _squares(self) -> Differences:
        return self.pairs**2
