"""What MOBT knows of a study's clips."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modeling.mobt.terms import SIDES
from study.clips.clip import Clip
from study.clips.steps import StepData, segment_sums
from study.tables.sides import PACKED

SEGMENT = ["clip", "start", "stop"]


@dataclass(frozen=True)
class CachedClip:
    """A clip with its features. `name` is its own, unless an earlier one of its task has it too."""

    clip: Clip
    name: str
    features: dict[str, np.ndarray]
    terminated: bool = False

    def steps(self, features: Sequence[str]) -> np.ndarray:
        """(steps, features)"""
        return np.column_stack([self.features[name] for name in features]).astype(float)


def name_with_id(clip: Clip) -> str:
    return f"{clip.name} ({clip.id[:6]})"


class FeatureCache:
    """Clips by id. An id is a hash of the content, so each is unpacked once and stays true."""

    def __init__(self) -> None:
        self._clips: dict[str, CachedClip] = {}
        self._names: Counter[tuple[str, str]] = Counter()

    def __getitem__(self, clip: str) -> CachedClip:
        return self._clips[clip]

    def load(self, clips: Iterable[Clip], read: Callable[[Clip], bytes | None]) -> None:
        for clip in clips:
            if clip.id not in self._clips:
                packed = read(clip)
                steps = StepData.from_bytes(packed, only="features") if packed else StepData()
                # A table's item is stored once for each set of features that it came with.
                is_another = self._names[clip.task, clip.name] and clip.steps > 1
                self._names[clip.task, clip.name] += 1
                name = name_with_id(clip) if is_another else clip.name
                ends = bool(steps.terminated)
                self._clips[clip.id] = CachedClip(clip, name, dict(steps.features), ends)

    def features(self, clips: Iterable[str]) -> tuple[list[str], list[str]]:
        """The features that all of these clips have, and those that only some have."""
        each = [self[clip].features for clip in clips]
        counts = Counter(name for features in each for name in features)
        shared = [name for name, count in counts.items() if count == len(each)]
        return shared, [name for name in counts if name not in shared]

    def shown(self, segments: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
        """What segments (`clip`, `start`, `stop`) show, as `modeling.mobt.terms.side_of` has it.

        A feature that a clip lacks is missing.
        """
        start, stop = segments["start"].to_numpy(), segments["stop"].to_numpy()
        names, tasks = np.empty((2, len(segments)), dtype=object)
        totals = np.full((len(segments), len(features)), np.nan)
        ends = np.zeros(len(segments), dtype=bool)
        for clip, found in segments.groupby("clip").indices.items():
            cached, rows = self[str(clip)], np.asarray(found)
            names[rows], tasks[rows] = cached.name, cached.clip.task
            ends[rows] = cached.terminated & (stop[rows] >= cached.clip.steps)
            # An imported table's nameless items are stored as the steps of one long clip.
            if cached.clip.steps > 1 and cached.clip.name in PACKED.values():
                names[rows] = [f"{cached.name}, step {step}" for step in start[rows]]
            for i, name in enumerate(features):
                if name in cached.features:
                    totals[rows, i] = segment_sums(cached.features[name], start[rows], stop[rows])
        columns = {
            "item": names,
            "task": tasks,
            "_start": start,
            "_stop": stop,
            "_terminated": ends,
        }
        columns |= {f"_{name}": totals[:, i] for i, name in enumerate(features)}
        return pd.DataFrame(columns, index=segments.index)

    def table(self, trials: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
        """Comparison trials as a comparisons table: with their clips' names and summed features."""
        columns: dict[str, pd.Series] = {}
        for side in SIDES:
            segments = trials[[f"{side}_{part}" for part in SEGMENT]].set_axis(SEGMENT, axis=1)
            shown = self.shown(segments, features)
            columns |= {side: shown["item"], "task": shown["task"]}
            columns |= {side + name: shown[name] for name in shown.columns[2:]}
        kept = trials.drop(columns=list(columns), errors="ignore")
        return pd.concat([kept, pd.DataFrame(columns)], axis=1)
