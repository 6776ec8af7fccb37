"""A fitted MOBT model: draws from its posterior, or a single estimate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError
from modeling.inference.convergence import Convergence
from modeling.mobt.comparisons import Comparisons
from modeling.mobt.likelihood import conflict_of, outcome_shares, to_coordinates, with_mistakes
from modeling.mobt.terms import ENDING, LENGTH, Differences, Terms, in_order
from modeling.saved import SavedModel
from modeling.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

KIND = "mobt"
_BLOCK_VALUES = 24_000
_ARRAYS = ("term_draws", "alpha_draws", "beta_draws", "mistake_draws")
_LARGEST_DIFFERENCE = 1e15


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted MOBT model. `term_draws` is (draws, objectives, terms), in the terms' own units.

    Predictions average over the draws. `weights`, `alpha`, `beta` and `mistake_rate` are their
    means. `convergence` is None for a quick update, whose draws are unchecked, or one estimate.
    """

    terms: Terms
    term_draws: np.ndarray
    alpha_draws: np.ndarray
    beta_draws: np.ndarray
    mistake_draws: np.ndarray
    convergence: Convergence | None = None

    @classmethod
    def of_estimate(
        cls,
        weights: ArrayLike,
        alpha: float,
        beta: float,
        features: Sequence[str] | Terms,
        itemised: bool = False,
    ) -> Model:
        """A model with no uncertainty, from W (objectives, features)."""
        if not isinstance(features, Terms):
            features = Terms(tuple(features)) if itemised else Terms(features=tuple(features))
        draws = np.array([weights], dtype=float)
        return Model(
            features, draws, np.array([alpha], float), np.array([beta], float), np.zeros(1)
        )

    def __repr__(self) -> str:
        what = "items" if self.itemised else "features"
        return f"<MOBT model: {self.objectives} objectives, {len(self.features)} {what}>"

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the columns of `weights`: any items, and then any features."""
        return self.terms.names

    @property
    def itemised(self) -> bool:
        """Whether items have utilities of their own."""
        return bool(self.terms.items)

    @property
    def objectives(self) -> int:
        return self.term_draws.shape[1]

    @cached_property
    def term_weights(self) -> np.ndarray:
        return self.term_draws.mean(axis=0)

    @property
    def weight_draws(self) -> np.ndarray:
        return self.term_draws[..., : len(self.features)]

    @property
    def weights(self) -> np.ndarray:
        """(objectives, features)"""
        return self.term_weights[:, : len(self.features)]

    @property
    def length_weights(self) -> np.ndarray | None:
        """What one more step is worth to each objective. None if no pair differed in length."""
        return self._extra(LENGTH)

    @property
    def ending_weights(self) -> np.ndarray | None:
        """What an episode's ending is worth to each objective. None if no pair could show it."""
        return self._extra(ENDING)

    def _extra(self, name: str) -> np.ndarray | None:
        if name not in self.terms.extras:
            return None
        return self.term_weights[:, len(self.features) + self.terms.extras.index(name)]

    @property
    def alpha(self) -> float:
        return float(self.alpha_draws.mean())

    @property
    def beta(self) -> float:
        return float(self.beta_draws.mean())

    @property
    def mistake_rate(self) -> float:
        return float(self.mistake_draws.mean())

    def utilities(self, features: ArrayLike, steps: ArrayLike = 0) -> np.ndarray:
        """(..., objectives) for features (..., features), plus the worth of so many `steps`.

        Features that have names, as in a data frame or a dict, are matched by name.
        """
        names = self.terms.features or self.terms.items
        values = np.asarray(in_order(features, names), dtype=float)
        if values.shape[-1:] != (len(names),):
            raise ModelError(
                f"The model has {len(names)} features, but was given shape {values.shape}."
            )
        utilities = values @ self.weights[:, -len(names) :].T
        if self.length_weights is None:
            return utilities
        return utilities + np.asarray(steps, dtype=float)[..., None] * self.length_weights

    def step_reward(self, features: ArrayLike) -> np.ndarray:
        """(objectives,) for one step's features."""
        return self.utilities(features, steps=1)

    def predict_proba(
        self,
        left: ArrayLike | pd.DataFrame,
        right: ArrayLike | None = None,
        *,
        lengths: tuple[ArrayLike, ArrayLike] | None = None,
        mistakes: bool = True,
    ) -> np.ndarray:
        """(rows, 4) probabilities of `OUTCOMES`, for a comparisons table or for the two sides.

        Two sides are taken to be equally long, unless `lengths` gives the steps of each. Without
        `mistakes`, the probabilities are those of an answer that is not given at random.
        """
        differences = self.terms.differences_of(left, right, lengths)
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
        by_feature = (to_coordinates(self.objectives) @ self.term_draws).transpose(1, 2, 0).copy()
        step = max(_BLOCK_VALUES // len(self.term_draws), 1)
        for start in range(0, differences.shape[0], step):
            block = differences[start : start + step]
            coordinates = np.array([block @ weights for weights in by_feature])
            coordinates.clip(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE, out=coordinates)
            yield slice(start, start + step), coordinates.astype(np.float32)

    def turned(self, turn: np.ndarray) -> Self:
        """The same predictions from other objectives: see `orientation`."""
        return replace(self, term_draws=turn @ self.term_draws)

    def in_terms(self, terms: Terms) -> Model:
        """A model on other terms, with a weight of 0 for those that this one lacks."""
        own = {key: column for column, key in enumerate(self.terms.columns)}
        padded = np.pad(self.term_draws, ((0, 0), (0, 0), (0, 1)))
        draws = padded[..., [own.get(key, -1) for key in terms.columns]]
        return Model(terms, draws, self.alpha_draws, self.beta_draws, self.mistake_draws)

    def save(self, path: str | Path) -> None:
        self.as_saved().write(path)

    def as_saved(self) -> SavedModel:
        details = {
            **asdict(self.terms),
            "convergence": self.convergence and asdict(self.convergence),
        }
        return SavedModel(KIND, details, {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, path: str | Path) -> Model:
        if (saved := SavedModel.read(path, KIND, "reward")).kind == KIND:
            return cls.from_saved(saved)
        from modeling.reward.model import Reward  # A subclass, so it cannot be imported above.

        return Reward.from_saved(saved)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Model:
        try:
            details, arrays = (
                _from_format_1(saved) if saved.format == 1 else (saved.details, saved.arrays)
            )
            terms = Terms(*(tuple(map(str, details[k])) for k in ("items", "features", "extras")))
            weights, alpha, beta, rate = draws = [arrays[name].astype(float) for name in _ARRAYS]
            if weights.shape[2:] != (len(terms),) or not weights.size:
                raise ValueError("its weights do not match its features")
            if any(values.shape != weights.shape[:1] for values in (alpha, beta, rate)):
                raise ValueError("its arrays differ in length")
            if not all(np.isfinite(values).all() for values in draws):
                raise ValueError("it holds values that are not finite")
            if ((rate < 0) | (rate > 1)).any():
                raise ValueError("its mistake rate is no probability")
            convergence = details["convergence"] and Convergence(**details["convergence"])
            return Model(terms, weights, alpha, beta, rate, convergence)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The saved model is damaged: {error}.") from error


def _from_format_1(saved: SavedModel) -> tuple[Mapping[str, Any], Mapping[str, np.ndarray]]:
    """Format 1 had items or features, never both, and no extras."""
    details: dict[str, Any] = {"items": (), "features": (), "extras": (), "convergence": None}
    details["items" if saved.details["itemised"] else "features"] = saved.details["features"]
    return details, {**saved.arrays, "term_draws": saved.arrays["weight_draws"]}
