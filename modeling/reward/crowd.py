"""The fitted population, from which people are drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modeling.mobt.likelihood import to_objectives
from modeling.mobt.terms import Differences, dense
from modeling.reward.estimation.layout import Layout
from modeling.reward.estimation.likelihood import Context
from modeling.reward.estimation.spread import Spread
from modeling.threads import one_thread

_BLOCK_ROWS = 40
_LARGEST = 1e3
_LAYOUT_ARRAYS = ("per_unit", "directions", "chance", "centres")
_LAYOUT_DETAILS = ("objectives", "rows", "typical_length")


@dataclass(frozen=True, eq=False)
class Crowd:
    """Draws (draws, size) of the population's mean, and how people spread around it.

    `turn` takes the objectives as they were fitted to those that are shown.
    """

    layout: Layout
    draws: np.ndarray
    spread: Spread
    turn: np.ndarray

    @cached_property
    def mean(self) -> np.ndarray:
        return self.draws.mean(axis=0)

    def term_weights(self, vectors: np.ndarray, sharpness: np.ndarray | None = None) -> np.ndarray:
        """(..., objectives, terms), in the terms' own units, of people with these parameters.

        By default their sharpness is the mean.
        """
        objectives = self.layout.objectives
        coordinates = self.layout.split(vectors)[0][..., :objectives, :] * self.layout.per_unit
        turned = self.turn @ to_objectives(objectives) @ coordinates
        return turned * (
            self.spread.mean_sharpness if sharpness is None else sharpness[..., None, None]
        )

    @cached_property
    def quality_spread(self) -> np.ndarray:
        """(terms,): the standard deviation between people of overall quality's weights."""
        departures, sharpness = self._strangers
        return self.term_weights(self.mean + departures, sharpness).mean(axis=1).std(axis=0)

    @cached_property
    def _strangers(self) -> tuple[np.ndarray, np.ndarray]:
        """The departures and sharpness of people who have not answered, and will not at random."""
        departures, sharpness = self.spread.draw(len(self.draws), np.random.default_rng(0))
        return self.layout.to_population(departures), sharpness

    @one_thread()
    def probabilities(self, differences: Differences, *, mistakes: bool = True) -> np.ndarray:
        """(rows, 4) for someone unknown: the mean over the people that they might be."""
        layout, kind = self.layout, self.layout.kinds[0]
        departures, sharpness = self._strangers
        weights, habits = layout.split(
            (np.tile(self.draws, (2, 1)) + departures).astype(np.float32)
        )
        weights *= sharpness[:, None, None]
        weights, habits = weights[:, kind.rows].transpose(1, 2, 0).copy(), habits.T[kind.habits]
        if not mistakes:
            habits[-1] = -np.inf
        found, nothing = np.empty((differences.shape[0], 4)), Context(np.zeros(0), np.zeros(0))
        for start in range(0, len(found), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            values = (dense(differences[rows]) * layout.per_unit).clip(-_LARGEST, _LARGEST)
            signals = values.astype(np.float32) @ weights
            found[rows] = kind.likelihood.probabilities(signals, habits, nothing).mean(axis=-1).T
        found += self.spread.shares[-1] * mistakes * (layout.chance - found)
        return found / found.sum(axis=1, keepdims=True)

    def as_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        details = {name: getattr(self.layout, name) for name in (*_LAYOUT_DETAILS, "tasks")}
        arrays = {name: getattr(self.layout, name) for name in _LAYOUT_ARRAYS}
        return details, {**arrays, **vars(self.spread), "draws": self.draws, "turn": self.turn}

    @classmethod
    def from_saved(cls, details: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Crowd":
        given = {name: details[name] for name in _LAYOUT_DETAILS}
        given |= {name: arrays[name] for name in _LAYOUT_ARRAYS}
        layout = Layout(tasks=tuple(map(str, details["tasks"])), **given)
        spread = Spread(*(arrays[name] for name in ("covariance", "simple", "extra", "shares")))
        crowd = cls(layout, arrays["draws"], spread, arrays["turn"])
        crowd.probabilities(np.zeros((1, len(layout.per_unit))))  # Fails unless the shapes agree.
        return crowd
