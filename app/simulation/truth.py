"""What simulated participants agree on: how good a window is, and a two-objective reward."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm, rankdata

from modeling.mobt.likelihood import to_coordinates, to_objectives
from study.clips.clip import Clip, Segment
from study.clips.steps import StepData
from study.design.conditions import SEPARATOR
from study.errors import StudyError
from study.protocol import Setup
from study.protocol.segments import comparable_groups, windows
from study.store import Store
from study.store.store import PLANTED_TRUTH

# Thresholds on a latent impression between neighbouring ratings. People lean to the positive.
RATING_CUTS = np.array([-1.6, -0.95, -0.3, 0.65])
# Of that impression, between people and moments, for one window.
_IMPRESSION_SD = 0.82
_MOST_POINTS = 3.0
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
    """The reward behind comparisons. `weights` (2, features) apply to summed features."""

    features: Sequence[str]
    weights: Sequence[Sequence[float]]
    alpha: float = _ALPHA
    beta: float = _BETA


@dataclass(frozen=True)
class PlantedDifference:
    """The rating points by which the agent, task or condition of this name beats the others.

    Agents and tasks are then otherwise equal, though their clips still differ. The difference
    shows in comparisons, and in scales about what was seen, too.
    """

    name: str
    points: float

    @classmethod
    def from_text(cls, text: str) -> "PlantedDifference":
        name, _, points = text.rpartition("=")
        try:
            return cls(name.strip(), float(points))
        except ValueError:
            raise StudyError(f"{text!r} should be a name and points, as in careful=0.5.") from None


class Truth:
    """What a crowd agrees on. The reward is kept in the store, so that later crowds share it."""

    def __init__(
        self, setup: Setup, store: Store, planted: PlantedDifference | None = None
    ) -> None:
        self.steps = {
            clip.id: StepData.from_bytes(packed)
            if (packed := clip.read_step_bytes())
            else StepData()
            for clip in setup.clips
        }
        variants = [setup.for_visit(name, None) for name in setup.settings.condition_names]
        found = (group for v in variants for group in comparable_groups(v.clips, v.settings))
        groups = list(dict.fromkeys(map(tuple, found)))
        stored = store.note(PLANTED_TRUTH)
        self.reward = PlantedReward(**stored) if stored else self._plant(groups)
        if self.reward.features and not store.is_simulated():
            store.set_note(PLANTED_TRUTH, asdict(self.reward))
        self.utility = {segment: self._utility(segment) for group in groups for segment in group}
        self.merit: dict[Segment, float] = {}
        for task in {clip.task for clip in setup.clips}:
            shown = ((c, v.settings) for v in variants for c in v.clips if c.task == task)
            rated = list(dict.fromkeys(window for case in shown for window in windows(*case)))
            ranks = rankdata([self._mean_reward(window) for window in rated])
            self.merit.update(zip(rated, norm.ppf(ranks / (len(rated) + 1)), strict=True))

        self._planted, self._shift = planted, 0.0
        if planted:
            self._require_known(planted, setup)
            self._level_agents(setup.clips)
            self._shift = self._shift_for(planted.points)
            store.set_note(PLANTED_TRUTH, None)  # The comparisons no longer follow that reward.

    def shift(self, clip: Clip, condition: str | None) -> float:
        """What the planted difference adds to an impression of this clip."""
        if not self._planted:
            return 0.0
        names = clip.agent, clip.task, condition, *(condition or "").split(SEPARATOR)
        return self._shift / 2 if self._planted.name in names else -self._shift / 2

    def merit_of_clips(self, clips: Sequence[Clip], setup: Setup) -> float:
        """The mean impression of clips that were rated under this setup."""
        return fmean(
            self.merit[window] + self.shift(clip, setup.condition)
            for clip in clips
            for window in windows(clip, setup.settings)
        )

    @staticmethod
    def _require_known(planted: PlantedDifference, setup: Setup) -> None:
        settings = setup.settings
        kinds = [
            {clip.agent for clip in setup.clips},
            {clip.task for clip in setup.clips},
            {*filter(None, settings.condition_names), *chain(*settings.crossed.values())},
        ]
        if (found := sum(planted.name in names for names in kinds)) != 1:
            raise StudyError(
                f"{planted.name!r} names {'more than one' if found else 'none'} of the study's "
                f"agents, tasks and conditions: {', '.join(chain(*map(sorted, kinds)))}."
            )
        if not abs(planted.points) <= _MOST_POINTS:
            raise StudyError(f"A planted difference can be up to {_MOST_POINTS:g} rating points.")

    def _level_agents(self, clips: Sequence[Clip]) -> None:
        """Give every agent a mean merit and utility of zero on each task."""
        cell = {clip.id: (clip.task, clip.agent) for clip in clips}
        tables: list[dict[Segment, Any]] = [self.merit, self.utility]
        for values in tables:
            cells = defaultdict(list)
            for segment in values:
                cells[cell[segment.clip]].append(segment)
            for segments in cells.values():
                mean = np.mean([values[segment] for segment in segments], axis=0)
                values.update({segment: values[segment] - mean for segment in segments})

    def _shift_for(self, points: float) -> float:
        """The difference in impression that makes this difference in mean rating."""
        above = np.array(list(self.merit.values()))[:, None] - RATING_CUTS

        def mean_rating(shift: float) -> float:
            return float(norm.cdf((above + shift) / _IMPRESSION_SD).sum(axis=1).mean())

        return float(brentq(lambda x: mean_rating(x / 2) - mean_rating(-x / 2) - points, -50, 50))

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
