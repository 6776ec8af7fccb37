"""A fitted MOBT model: draws from its posterior, or a single estimate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError
from modeling.mobt.comparisons import Comparisons, Differences, differences_for
from modeling.mobt.likelihood import conflict_of, outcome_shares, to_coordinates, with_mistakes
from modeling.saved import SavedModel
from modeling.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

KIND = "mobt"
_BLOCK_VALUES = 24_000
_ARRAYS = ("weight_draws", "alpha_draws", "beta_draws", "mistake_draws")
_LARGEST_DIFFERENCE = 1e15


@dataclass(frozen=True, eq=False)
class Model:
    """`weight_draws` is (draws, objectives, features), in the features' own units.

    Predictions average over the draws. `weights`, `alpha`, `beta` and `mistake_rate` are their
    means. If `itemised`, the features are items, and a weight is an item's utility.
    """

    features: tuple[str, ...]
    itemised: bool
    weight_draws: np.ndarray
    alpha_draws: np.ndarray
    beta_draws: np.ndarray
    mistake_draws: np.ndarray

    @classmethod
    def of_estimate(
        cls,
        weights: ArrayLike,
        alpha: float,
        beta: float,
        features: Sequence[str],
        itemised: bool = False,
    ) -> Model:
        """A model with no uncertainty, from W (objectives, features)."""
        offsets = np.array([[alpha], [beta], [0.0]])
        return cls(tuple(features), itemised, np.array([weights], dtype=float), *offsets)

    def __repr__(self) -> str:
        what = "items" if self.itemised else "features"
        return f"<MOBT model: {self.objectives} objectives, {len(self.features)} {what}>"

    @property
    def objectives(self) -> int:
        return self.weight_draws.shape[1]

    @cached_property
    def weights(self) -> np.ndarray:
        return self.weight_draws.mean(axis=0)

    @property
    def alpha(self) -> float:
        return float(self.alpha_draws.mean())

    @property
    def beta(self) -> float:
        return float(self.beta_draws.mean())

    @property
    def mistake_rate(self) -> float:
        return float(self.mistake_draws.mean())

    def utilities(self, features: ArrayLike) -> np.ndarray:
        """(..., objectives) for features (..., features): a step's reward, or a clip's return."""
        values = np.asarray(features, dtype=float)
        if values.shape[-1:] != (len(self.features),):
            raise ModelError(
                f"The model has {len(self.features)} features, but was given shape {values.shape}."
            )
        return values @ self.weights.T

    def predict_proba(
        self,
        left: ArrayLike | pd.DataFrame,
        right: ArrayLike | None = None,
        *,
        mistakes: bool = True,
    ) -> np.ndarray:
        """(rows, 4) probabilities of `OUTCOMES`, for a comparisons table or for the two sides.

        Without `mistakes`, they are those of an answer that is not given at random.
        """
        differences = differences_for(left, right, self.features, self.itemised)
        return self.probabilities(differences, mistakes=mistakes)

    @one_thread()
    def probabilities(self, differences: Differences, *, mistakes: bool = True) -> np.ndarray:
        """`predict_proba` from φ(left) − φ(right)."""
        means = np.empty((differences.shape[0], 4))
        for rows, shares in self.drawn_probabilities(differences, mistakes=mistakes):
            means[rows] = shares.mean(axis=2).T
        return means / means.sum(axis=1, keepdims=True)

    def log_loss(self, comparisons: Comparisons) -> float:
        return comparisons.log_loss(self.probabilities(comparisons.differences))

    def drawn_probabilities(
        self, differences: Differences, *, mistakes: bool = True
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Each draw's probabilities (4, rows, draws), a block of rows at a time."""
        alpha, beta, rate = (getattr(self, name).astype(np.float32) for name in _ARRAYS[1:])
        for rows, coordinates in self.drawn_coordinates(differences):
            shares = outcome_shares(coordinates[0], conflict_of(coordinates), alpha, beta)
            yield rows, with_mistakes(shares, rate) if mistakes else shares

    def drawn_coordinates(self, differences: Differences) -> Iterator[tuple[slice, np.ndarray]]:
        """Each draw's coordinates of δ (objectives, rows, draws), a block of rows at a time."""
        by_feature = (to_coordinates(self.objectives) @ self.weight_draws).transpose(1, 2, 0).copy()
        step = max(_BLOCK_VALUES // len(self.weight_draws), 1)
        for start in range(0, differences.shape[0], step):
            block = differences[start : start + step]
            coordinates = np.array([block @ weights for weights in by_feature])
            coordinates.clip(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE, out=coordinates)
            yield slice(start, start + step), coordinates.astype(np.float32)

    def turned(self, turn: np.ndarray) -> Model:
        """The same predictions from other objectives: see `orientation`."""
        return replace(self, weight_draws=turn @ self.weight_draws)

    def save(self, path: str | Path) -> None:
        details = {"features": list(self.features), "itemised": self.itemised}
        SavedModel(KIND, details, {name: getattr(self, name) for name in _ARRAYS}).write(path)

    @classmethod
    def load(cls, path: str | Path) -> Model:
        return cls.from_saved(SavedModel.read(path, KIND))

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Model:
        try:
            features = tuple(map(str, saved.details["features"]))
            weights, *offsets = arrays = [saved.arrays[name].astype(float) for name in _ARRAYS]
            if weights.shape[2:] != (len(features),) or not weights.size:
                raise ValueError("its weights do not match its features")
            if any(values.shape != weights.shape[:1] for values in offsets):
                raise ValueError("its arrays differ in length")
            if not all(np.isfinite(values).all() for values in arrays):
                raise ValueError("it holds values that are not finite")
            if ((offsets[-1] < 0) | (offsets[-1] > 1)).any():
                raise ValueError("its mistake rate is no probability")
            return cls(features, bool(saved.details["itemised"]), *arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The saved MOBT model is damaged: {error}.") from error
