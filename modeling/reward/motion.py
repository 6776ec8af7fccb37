"""What a robot arm did in a window of steps, and what it has lost since its best so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import tanh

from modeling.charm.oracle.scenes import CLOCK_MEASURES, REWARD_MEASURES, Scene, Window
from modeling.mobt.terms import Terms

MOTION = "motion: "  # Begins the name of each of these features.
HAND = "robot0_eef_pos"
# Measures that come from a reward column, the simulator's verdict or the features.
_NOT_MOTION = (*REWARD_MEASURES, "goals", "new_goals", "feature/")
# The others are logarithms, shares and commands, in all of which a difference of 1 is large.
_IN_METRES = {
    *("x", "y", "z", "rise", "height", "grip_gap", "grip_opening", "approach", "object_rise"),
    *("object_drop", "displacement", "progress", "nearest_lift"),
}
_UNIT_M = 0.05
# In those units. A mug that has fallen over is as bad however far it rolled.
_LARGE_SETBACK = 0.3


@dataclass(frozen=True)
class Motion:
    """One window's `features`, all on one scale, and what the next window needs of the past.

    They are CHARM's measures, and each one's *setback*: how far it is below its peak, from 0 to 1.
    """

    features: dict[str, float] = field(default_factory=dict)
    peaks: dict[str, float] = field(default_factory=dict)
    scene: Scene = field(default_factory=Scene)

    def then(self, window: Window) -> "Motion":
        """After one more window. `Motion()` is before a rollout."""
        scene, features, peaks = self.scene.then(window), {}, dict(self.peaks)
        for name, measure in scene.measures.items():
            if name.startswith(_NOT_MOTION):
                continue
            features[MOTION + name] = value = measure / _unit(name)
            if name not in CLOCK_MEASURES:
                peaks[name] = max(peaks.get(name, value), value)
                features[f"{MOTION}setback in {name}"] = tanh(
                    (peaks[name] - value) / _LARGE_SETBACK
                )
        return Motion(features, peaks, scene)


@dataclass(frozen=True)
class RolloutMotion:
    """A cache of one rollout's windows. The steps before each count as windows of its length."""

    _known: dict[tuple[int, int], Motion] = field(default_factory=dict)

    def of(self, start: int, stop: int, steps: Callable[[], Window]) -> Motion:
        if (start, stop) not in self._known:
            rollout, motion, length = steps(), Motion(), stop - start
            # Whole windows end at `start`, after what is left over at the beginning.
            for end in range(start % length or length, stop + 1, length):
                if (key := (end - length, end)) not in self._known:
                    self._known[key] = motion.then(rollout.cut(max(end - length, 0), end))
                motion = self._known[key]
        return self._known[start, stop]


def is_motion(terms: Terms) -> bool:
    return bool(terms.features) and all(name.startswith(MOTION) for name in terms.features)


def _unit(name: str) -> float:
    last = name.rpartition("/")[2]
    is_logarithm = last == "displacement" and last != name  # One object's is, but not the mean.
    return _UNIT_M if last in _IN_METRES and not is_logarithm else 1.0
