"""What simulated participants agree on: how good a window is, and a two-objective reward."""

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.stats import norm, rankdata

from modeling.mobt.likelihood import to_coordinates, to_objectives
from study.clips.clip import Segment
from study.clips.steps import StepData
from study.protocol import Setup
from study.protocol.schedule import comparable_groups, windows
from study.store import Store
from study.store.store import PLANTED_TRUTH

# One objective is getting on with the job, and the other is taking care. Weights are per SD.
_TASTES = {
    "progress": (1.0, 0.4),
    "speed": (0.8, -0.2),
    "smoothness": (0.0, 0.8),
    "effort": (0.0, -0.4),
    "clearance": (0.0, 0.5),
    "collisions": (-0.3, -0.9),
}
# Spreads, over pairs, of quality and conflict at which all four outcomes are common.
_SPREADS = np.array([2.0, 1.6])
_ALPHA, _BETA = 0.3, -1.0


@dataclass(frozen=True)
class PlantedReward:
    """`weights` (2, features) apply to the features summed over a segment."""

    features: Sequence[str]
    weights: Sequence[Sequence[float]]
    alpha: float = _ALPHA
    beta: float = _BETA


class Truth:
    """The reward is planted once and kept in the store, so later crowds share it."""

    def __init__(self, setup: Setup, store: Store) -> None:
        self.steps = {
            clip.id: StepData.from_bytes(packed)
            if (packed := clip.read_step_bytes())
            else StepData()
            for clip in setup.clips
        }
        groups = comparable_groups(setup.clips, setup.settings)
        stored = store.note(PLANTED_TRUTH)
        self.reward = PlantedReward(**stored) if stored else self._plant(groups)
        if self.reward.features and not store.is_simulated():
            store.set_note(PLANTED_TRUTH, asdict(self.reward))
        self.utility = {segment: self._utility(segment) for group in groups for segment in group}
        self.merit: dict[Segment, float] = {}
        for task in {clip.task for clip in setup.clips}:
            clips = [clip for clip in setup.clips if clip.task == task]
            rated = [window for clip in clips for window in windows(clip, setup.settings)]
            ranks = rankdata([self._mean_reward(window) for window in rated])
            self.merit.update(zip(rated, norm.ppf(ranks / (len(rated) + 1)), strict=True))

    def _plant(self, groups: Sequence[Sequence[Segment]]) -> PlantedReward:
        known = [self.steps[segment.clip].features for group in groups for segment in group]
        names = [n for n in (known[0] if known else ()) if all(n in features for features in known)]
        if not names:
            return PlantedReward((), ())
        sums = [np.array([self._sums(segment, names) for segment in group]) for group in groups]
        centred = np.concatenate([group - group.mean(axis=0) for group in sums])
        tastes = np.array([_TASTES.get(name) or _arbitrary(name) for name in names]).T
        coordinates = to_coordinates(2) @ tastes / _nonzero(centred.std(axis=0))
        # A difference of two segments spreads √2 times as far as one segment.
        spreads = np.sqrt(2) * (centred @ coordinates.T).std(axis=0)
        weights = to_objectives(2) @ (coordinates * (_SPREADS / _nonzero(spreads))[:, None])
        return PlantedReward(names, weights.tolist())

    def _sums(self, segment: Segment, names: Sequence[str]) -> np.ndarray:
        features, steps = self.steps[segment.clip].features, slice(segment.start, segment.stop)
        return np.array(
            [features[n][steps].sum(dtype=float) if n in features else 0 for n in names]
        )

    def _utility(self, segment: Segment) -> np.ndarray:
        if not self.reward.features:
            return 1.5 * _arbitrary(segment.clip)
        return np.asarray(self.reward.weights) @ self._sums(segment, self.reward.features)

    def _mean_reward(self, window: Segment) -> float:
        reward = self.steps[window.clip].reward
        if reward is None:
            return float(self._utility(window).mean())
        return float(reward[window.start : window.stop].mean())


def _arbitrary(name: str) -> np.ndarray:
    """Two numbers that are always the same for one name."""
    return np.random.default_rng(zlib.crc32(name.encode())).standard_normal(2)


def _nonzero(spread: np.ndarray) -> np.ndarray:
    return np.where(spread > 1e-9, spread, np.inf)
