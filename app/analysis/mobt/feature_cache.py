"""What MOBT knows of a study's clips."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from study.clips.clip import Clip
from study.clips.steps import StepData, segment_sums


@dataclass(frozen=True)
class CachedClip:
    """`name` is the clip's own, unless an earlier clip has it too."""

    clip: Clip
    name: str
    features: dict[str, np.ndarray]

    def steps(self, features: Sequence[str]) -> np.ndarray:
        """(steps, features)"""
        return np.column_stack([self.features[name] for name in features]).astype(float)


class FeatureCache:
    """A clip's id is a hash of its content, so each is unpacked once and never goes stale."""

    def __init__(self) -> None:
        self._clips: dict[str, CachedClip] = {}
        self._names: Counter[str] = Counter()

    def __getitem__(self, clip: str) -> CachedClip:
        return self._clips[clip]

    def load(self, clips: Iterable[Clip], read: Callable[[Clip], bytes | None]) -> None:
        for clip in clips:
            if clip.id not in self._clips:
                packed = read(clip)
                steps = StepData.from_bytes(packed, only="features") if packed else StepData()
                name = f"{clip.name} ({clip.id[:6]})" if self._names[clip.name] else clip.name
                self._names[clip.name] += 1
                self._clips[clip.id] = CachedClip(clip, name, dict(steps.features))

    def features(self, clips: Iterable[str]) -> tuple[list[str], list[str]]:
        """The features that all of these clips have, and those that only some have."""
        each = [self[clip].features for clip in clips]
        counts = Counter(name for features in each for name in features)
        shared = [name for name, count in counts.items() if count == len(each)]
        return shared, [name for name in counts if name not in shared]

    def table(self, trials: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
        """Trials, with their clips' names and their features summed, as a comparisons table."""
        columns = {}
        for side in ("left", "right"):
            start, stop = trials[f"{side}_start"].to_numpy(), trials[f"{side}_stop"].to_numpy()
            names = np.empty(len(trials), dtype=object)
            totals = np.zeros((len(trials), len(features)))
            for clip, rows in trials.groupby(f"{side}_clip").indices.items():
                cached = self[str(clip)]
                names[rows] = cached.name
                # An imported table's nameless items are stored as the steps of one long clip.
                if cached.clip.steps > 1 and (stop[rows] - start[rows] == 1).all():
                    names[rows] = [f"{cached.name}, step {step}" for step in start[rows]]
                for i, name in enumerate(features):
                    totals[rows, i] = segment_sums(cached.features[name], start[rows], stop[rows])
            columns[side] = names
            columns |= {f"{side}_{name}": totals[:, i] for i, name in enumerate(features)}
        kept = trials.columns.intersection(["participant", "outcome", "count", "chosen_by"])
        return pd.concat([trials[kept], pd.DataFrame(columns, index=trials.index)], axis=1)
