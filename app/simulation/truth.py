"""The reward by which simulated participants rate and compare, and how they differ."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from operator import mul
from statistics import fmean
from typing import Any

import numpy as np
import scipy

from app.simulation.teacher import REWARD, Teacher, utilities
from modeling.mobt.likelihood import to_coordinates, to_objectives
from modeling.statistics.simulation import Spreads
from study.clips.clip import Clip, Segment
from study.clips.steps import StepData
from study.design.conditions import SEPARATOR
from study.errors import StudyError
from study.protocol import Setup
from study.protocol.segments import comparable_groups, windows
from study.store import Store
from study.store.store import PLANTED_TRUTH

# Thresholds on a latent impression between neighbouring ratings. People lean to the positive.
RATING_CUTS = (-1.6, -0.95, -0.3, 0.65)
# Of that impression, between people and moments, for one window.
_IMPRESSION_SD = 0.82
_MOST_POINTS = 3.0
# One objective is getting on with the job, and the other is taking care. Weights are per SD.
_AVERAGE_WEIGHTS = {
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
# How far people differ on what a typical difference in a feature is worth, as an SD in log odds.
_DISAGREEMENTS = {"speed": 1.0, "clearance": 0.7}
_SLIGHT_DISAGREEMENT = 0.2
# The same, over all the features together, where none has one of those names.
_WHOLE_DISAGREEMENT = 1.1


@dataclass(frozen=True)
class PlantedReward:
    """The average person's reward. `weights` (2, features) apply to summed features."""

    features: Sequence[str]
    weights: Sequence[Sequence[float]]
    alpha: float = _ALPHA
    beta: float = _BETA


@dataclass(frozen=True)
class PlantedDifference:
    """The rating points by which the agent, task or condition of this name beats the others.

    Agents and tasks are then otherwise equal, and their clips differ as much as a plan supposes by
    default. The difference shows in comparisons, and in scales about what was seen, too.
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
    """What lies behind a crowd's answers. The store keeps the reward, for later crowds to share.

    `utility` is the average person's, in each objective, and `merit` is its overall quality on the
    scale of an impression. A person's *tastes* are standard normal numbers, which move their own
    weights from the average. They move both objectives alike, so they add no conflict.

    A `teacher` replaces the planted reward, and everyone shares its taste. By default it is the
    clips' reward column, unless they are the robots' clips, for whose features one is planted.
    """

    def __init__(
        self,
        setup: Setup,
        store: Store,
        planted: PlantedDifference | None = None,
        teacher: Teacher | None = None,
    ) -> None:
        self.steps = {
            clip.id: StepData.from_bytes(packed)
            if (packed := clip.read_step_bytes())
            else StepData()
            for clip in setup.clips
        }
        variants = [setup.for_visit(name, None) for name in setup.settings.condition_names]
        found = (group for v in variants for group in comparable_groups(v.clips, v.settings))
        compared = list(dict.fromkeys(map(tuple, found)))
        rated = []
        for task in sorted({clip.task for clip in setup.clips}):
            shown = ((c, v.settings) for v in variants for c in v.clips if c.task == task)
            if group := tuple(dict.fromkeys(window for case in shown for window in windows(*case))):
                rated.append(group)
        stored = store.note(PLANTED_TRUTH)
        teacher = teacher or (None if stored else self._default_teacher())
        if teacher:
            self.reward = PlantedReward((), ())
            store.set_note(PLANTED_TRUTH, None)
        else:
            self.reward = PlantedReward(**stored) if stored else self._plant(compared or rated)
        if self.reward.features and not store.is_simulated():
            store.set_note(PLANTED_TRUTH, asdict(self.reward))
        segments = list(dict.fromkeys(chain(*compared, *rated)))
        if teacher:
            rewards = {clip.id: teacher.rewards(clip, self.steps[clip.id]) for clip in setup.clips}
            worth = {s: rewards[s.clip][s.start : s.stop].sum(axis=0) for s in segments}
            self.utility = _in_log_odds({s: worth[s] for s in chain(*compared)}, setup.clips)
        else:
            worth = dict(zip(segments, self._utilities(segments), strict=True))
            self.utility = {segment: worth[segment] for segment in chain(*compared)}
        # What each taste adds to a segment's utility, and to its merit.
        appeals = self._appeals(segments, () if teacher else compared or rated)
        self._utility_appeals = dict(zip(segments, appeals, strict=True))
        self._merit_appeals: dict[Segment, np.ndarray] = {}
        self.taste_count = appeals.shape[1]
        self.merit: dict[Segment, float] = {}
        for group in rated:
            quality = np.array([worth[window].mean() for window in group])
            appeals = np.array([self._utility_appeals[window] for window in group])
            spread = _nonzero(np.sqrt(quality.var() + appeals.var(axis=0).sum()))
            self.merit.update(zip(group, (quality - quality.mean()) / spread, strict=True))
            self._merit_appeals.update(
                zip(group, (appeals - appeals.mean(0)) / spread, strict=True)
            )

        self._planted, self._shift = planted, 0.0
        if planted:
            self._require_known(planted, setup)
            self._level_agents(setup.clips)
            self._spread_clips(setup.clips, Spreads().clips)
            self._shift = self._shift_for(planted.points)
            store.set_note(PLANTED_TRUTH, None)  # The comparisons no longer follow that reward.

    def own_utility(self, segment: Segment, tastes: Sequence[float]) -> list[float]:
        appeal = _dot(self._utility_appeals[segment], tastes)
        return [utility + appeal for utility in self.utility[segment].tolist()]

    def own_merit(self, window: Segment, tastes: Sequence[float]) -> float:
        if (merit := self.merit.get(window)) is None:
            return 0.0
        return float(merit) + _dot(self._merit_appeals[window], tastes)

    def shift(self, clip: Clip, condition: str | None) -> float:
        """What the planted difference adds to an impression of this clip."""
        if not self._planted:
            return 0.0
        names = clip.agent, clip.task, condition, *(condition or "").split(SEPARATOR)
        return self._shift / 2 if self._planted.name in names else -self._shift / 2

    def merit_of_clips(self, clips: Sequence[Clip], setup: Setup, tastes: Sequence[float]) -> float:
        """The mean impression of clips that were rated under this setup."""
        return fmean(
            self.own_merit(window, tastes) + self.shift(clip, setup.condition)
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

    def _spread_clips(self, clips: Sequence[Clip], points: float) -> None:
        """Have the levelled clips of one agent and task differ by an SD of these rating points."""
        merits = defaultdict(list)
        for window, merit in self.merit.items():
            merits[window.clip].append(merit)
        means = {clip: fmean(values) for clip, values in merits.items()}
        cells = {(clip.task, clip.agent) for clip in clips if clip.id in means}
        if (freedom := len(means) - len(cells)) < 1:
            return
        spread = np.sqrt(sum(mean**2 for mean in means.values()) / freedom)
        factor = float(self._shift_for(points) / _nonzero(spread))
        for window in self.merit:
            self.merit[window] += (factor - 1) * means[window.clip]

    def _shift_for(self, points: float) -> float:
        """The difference in impression that makes this difference in mean rating."""
        above = np.array(list(self.merit.values()))[:, None] - RATING_CUTS
        appeals = np.array([self._merit_appeals[window] for window in self.merit])
        spread = np.sqrt(_IMPRESSION_SD**2 + (appeals**2).sum(axis=1, keepdims=True))

        def mean_rating(shift: float) -> float:
            return float(scipy.special.ndtr((above + shift) / spread).sum(axis=1).mean())

        def excess(shift: float) -> float:
            return mean_rating(shift / 2) - mean_rating(-shift / 2) - points

        return float(scipy.optimize.brentq(excess, -50, 50))

    def _default_teacher(self) -> Teacher | None:
        known = self.steps.values()
        are_robots = all(data.features.keys() >= _AVERAGE_WEIGHTS.keys() for data in known)
        have_rewards = all(data.reward is not None for data in known)
        return Teacher.of(REWARD) if have_rewards and not are_robots else None

    def _plant(self, groups: Sequence[Sequence[Segment]]) -> PlantedReward:
        known = [self.steps[segment.clip].features for group in groups for segment in group]
        names = [n for n in (known[0] if known else ()) if all(n in features for features in known)]
        if not names:
            return PlantedReward((), ())
        centred = _centred({s: self._sums(s, names) for s in chain(*groups)}, groups)
        average = np.array([_AVERAGE_WEIGHTS.get(name) or _arbitrary(name) for name in names]).T
        coordinates = to_coordinates(2) @ average / _nonzero(centred.std(axis=0))
        # A difference of two segments spreads √2 times as far as one segment.
        spreads = np.sqrt(2) * (centred @ coordinates.T).std(axis=0)
        weights = to_objectives(2) @ (coordinates * (_SPREADS / _nonzero(spreads))[:, None])
        return PlantedReward(names, weights.tolist())

    def _sums(self, segment: Segment, names: Sequence[str]) -> np.ndarray:
        features, steps = self.steps[segment.clip].features, slice(segment.start, segment.stop)
        return np.array(
            [features[n][steps].sum(dtype=float) if n in features else 0 for n in names]
        )

    def _utilities(self, segments: Sequence[Segment]) -> np.ndarray:
        """(segments, 2). With no features, each clip has an arbitrary one."""
        if names := self.reward.features:
            sums = np.array([self._sums(segment, names) for segment in segments])
            return sums.reshape(-1, len(names)) @ np.transpose(self.reward.weights)
        return 1.5 * np.array([_arbitrary(s.clip) for s in segments]).reshape(-1, 2)

    def _appeals(
        self, segments: Sequence[Segment], groups: Sequence[Sequence[Segment]]
    ) -> np.ndarray:
        """(segments, tastes), with the strongest taste first."""
        if not groups:
            return np.zeros((len(segments), 1))
        names = sorted(self.reward.features, key=lambda name: -_DISAGREEMENTS.get(name, 0))
        shown = {
            segment: self._sums(segment, names) if names else _arbitrary(f"{segment.clip} looks")
            for segment in segments
        }
        typical = np.sqrt(2) * _centred(shown, groups).std(axis=0)
        spreads = np.full(len(typical), _WHOLE_DISAGREEMENT / np.sqrt(len(typical)))
        if _DISAGREEMENTS.keys() & names:
            spreads = np.array([_DISAGREEMENTS.get(name, _SLIGHT_DISAGREEMENT) for name in names])
        return np.array(list(shown.values())) * spreads / _nonzero(typical)


def _in_log_odds(
    returns: dict[Segment, np.ndarray], clips: Sequence[Clip]
) -> dict[Segment, np.ndarray]:
    """A teacher's utilities. Each task's returns may be in units of their own."""
    tasks, by_task = {clip.id: clip.task for clip in clips}, defaultdict(list)
    for segment in returns:
        by_task[tasks[segment.clip]].append(segment)
    found: dict[Segment, np.ndarray] = {}
    for own in by_task.values():
        found.update(zip(own, utilities(np.array([returns[s] for s in own])), strict=True))
    return found


def _centred(values: dict[Segment, np.ndarray], groups: Sequence[Sequence[Segment]]) -> np.ndarray:
    """The values of each group's segments in turn, less that group's mean."""
    grouped = [np.array([values[segment] for segment in group]) for group in groups]
    return np.concatenate([group - group.mean(axis=0) for group in grouped])


def _arbitrary(name: str) -> np.ndarray:
    """Two numbers that are always the same for one name."""
    return np.random.default_rng(zlib.crc32(name.encode())).standard_normal(2)


def _dot(appeals: np.ndarray, tastes: Sequence[float]) -> float:
    """On so few numbers, quicker than NumPy's."""
    return sum(map(mul, appeals.tolist(), tastes))


def _nonzero(spread: np.ndarray) -> np.ndarray:
    return np.where(spread > 1e-9, spread, np.inf)
