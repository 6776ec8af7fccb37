"""What a reward is learned from, and its value φ for the segments of a study's clips."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from app.analysis.mobt.answers import not_fitted
from app.analysis.mobt.feature_cache import FeatureCache
from app.analysis.reward.choices import InputChoice, Inputs
from modeling.charm.oracle.scenes import Window
from modeling.errors import ModelError
from modeling.mobt.terms import Differences, Terms, dense, extra_of, item_names
from modeling.reward.motion import HAND, RolloutMotion, is_motion
from modeling.reward.steps import StepBasis, has_inputs
from study.clips.clip import Clip
from study.clips.steps import StepData
from study.errors import StudyError
from study.plurals import listing

# Someone's verdict on a step, and nothing that a person saw in it.
_NEVER_FEATURES = ("reward", "sparse_reward")


def without(names: Sequence[str], choice: InputChoice) -> list[str]:
    """The features that may be fitted. Leaving out one that is not there is a mistake."""
    unwanted = {name.casefold() for name in choice.without}
    if unknown := unwanted - {name.casefold() for name in names}:
        raise StudyError(
            f"Cannot leave out {listing(sorted(unknown))}: the features are "
            f"{listing(names) or 'none'}."
        )
    return [name for name in names if name.casefold() not in unwanted | set(_NEVER_FEATURES)]


class ClipInputs:
    """The features and raw steps of the clips loaded so far."""

    def __init__(self) -> None:
        self.features = FeatureCache()
        self._packed: dict[str, bytes | None] = {}
        self._basis: tuple[frozenset[str], StepBasis] | None = None
        self._sums: dict[tuple[str, int, int], np.ndarray] = {}
        self._summed_in: StepBasis | None = None
        self._arms: dict[str, bool] = {}
        self._motions: dict[str, RolloutMotion] = defaultdict(RolloutMotion)

    def load(self, clips: Sequence[Clip], read: Callable[[Clip], bytes | None]) -> None:
        self._packed |= {clip.id: read(clip) for clip in clips if clip.id not in self._packed}
        self.features.load(clips, lambda clip: self._packed[clip.id])

    def steps(self, clip: str) -> tuple[Mapping[str, np.ndarray], np.ndarray | None]:
        """A clip's observations and actions."""
        data = self._data(clip)
        return data.observations, data.actions

    def choose(
        self, segments: pd.DataFrame, choice: InputChoice, *, rated: bool = False
    ) -> tuple[Terms, StepBasis | None, str]:
        """The terms, without extras, that serve these segments; and what some clip lacked."""
        clips = sorted(segments["clip"].unique(), key=lambda clip: self.features[clip].name)
        if choice.inputs is Inputs.MOTION:
            if bare := [clip for clip in clips if not self._shows_arm(clip)]:
                raise StudyError(f"Motion needs {HAND}, which {self._named(bare)} lack.")
            names = sorted(self._motion(segments).columns)
            return Terms(features=tuple(without(names, choice))), None, ""
        shared, of_some = self.features.features(clips)
        wanted = without([*shared, *of_some], choice)
        shared, of_some = (
            [name for name in names if name in wanted] for names in (shared, of_some)
        )
        lacking = [c for c in clips if not self.features[c].features.keys() >= set(of_some)]
        said = ""
        if of_some:
            said = not_fitted(of_some, self._named(lacking))
        inputs = choice.inputs or (Inputs.FEATURES if shared else None)
        if inputs is Inputs.FEATURES:
            if not shared:
                raise StudyError(f"No feature is known for every answered clip. {said}".strip())
            return Terms(features=tuple(shared)), None, said
        are_windows = (segments["stop"] - segments["start"]).median() > 1
        if not inputs and rated and are_windows and all(map(self._shows_arm, clips)):
            return self.choose(segments, InputChoice(Inputs.MOTION))[0], None, said
        if inputs is not Inputs.CLIPS:
            if self._basis and self._basis[0] == frozenset(clips):
                return Terms(features=self._basis[1].names), self._basis[1], said * (not inputs)
            rollouts = {clip: self.steps(clip) for clip in clips}
            bare = [clip for clip, steps in rollouts.items() if not has_inputs(*steps)]
            if not bare:
                self._basis = frozenset(clips), StepBasis.of(list(rollouts.values()))
                return self.choose(segments, choice)
            if inputs:
                raise StudyError(f"No observations or actions are known for {self._named(bare)}.")
            if len(bare) < len(clips):
                said += (
                    f" Raw steps are not fitted, since they are missing for {self._named(bare)}."
                )
            said += " Each clip is given a utility of its own instead." * bool(said)
        items = item_names([self.features.shown(segments, ())])
        return Terms(items, tuple(shared)), None, said.strip()

    def values(self, segments: pd.DataFrame, terms: Terms, basis: StepBasis | None) -> Differences:
        """φ of each of the segments (`clip`, `start`, `stop`)."""
        if is_motion(terms):
            if bare := [clip for clip in segments["clip"].unique() if not self._shows_arm(clip)]:
                raise ModelError(f"This reward needs {HAND}, which {self._named(bare)} lack.")
            measures = self._motion(segments).reindex(columns=terms.features).fillna(0.0)
            return np.c_[
                measures, replace(terms, features=()).values(self.features.shown(segments, ()))
            ]
        if basis is None:
            for clip in segments["clip"].unique():
                if missing := set(terms.features) - self.features[clip].features.keys():
                    raise ModelError(
                        f"The clip {self._named([clip])} has no feature {listing(sorted(missing))}."
                    )
            return terms.values(self.features.shown(segments, terms.features))
        if basis is not self._summed_in:
            self._sums, self._summed_in = {}, basis
        keys = list(segments.itertuples(index=False, name=None))
        for clip, own in segments[[key not in self._sums for key in keys]].groupby("clip"):
            first, last = own["start"].min(), own["stop"].max()
            try:
                values = basis.values(*self.steps(str(clip)), rows=slice(first, last))
            except ModelError as error:
                raise ModelError(f"The clip {self._named([str(clip)])}: {error}") from error
            for start, stop in zip(own["start"], own["stop"], strict=True):
                self._sums[str(clip), start, stop] = values[start - first : stop - first].sum(
                    axis=0
                )
        sums = np.array([self._sums[key] for key in keys]).reshape(len(keys), len(terms.features))
        shown = self.features.shown(segments, ())
        extras = [extra_of(shown, name) for name in terms.extras]
        return np.column_stack([sums, *extras]).astype(np.float32)

    def motion_by_step(self, clip: Clip, terms: Terms, length: int) -> np.ndarray:
        """(steps, features): each whole window's φ, shared among the steps nearest to it."""
        length = min(length, clip.steps)
        starts = np.arange(0, clip.steps - length + 1, length)
        windows = pd.DataFrame({"clip": clip.id, "start": starts, "stop": starts + length})
        values = dense(self.values(windows, replace(terms, extras=()), None)) / length
        return values[np.minimum(np.arange(clip.steps) // length, len(starts) - 1)]

    def with_items_if_needed(self, terms: Terms, pairs: pd.DataFrame) -> Terms:
        """With the items of these comparisons too, if their features cannot stand in for them."""
        if pairs.empty or any(self.features[c].clip.steps > 1 for c in pairs["left_clip"].unique()):
            return terms
        table = self.features.table(pairs, terms.features)
        return replace(terms, items=Terms.of_frame(table, terms.features).items)

    def _data(self, clip: str) -> StepData:
        packed = self._packed[clip]
        return StepData.from_bytes(packed, ("observations", "actions")) if packed else StepData()

    def _shows_arm(self, clip: str) -> bool:
        if clip not in self._arms:
            hand = self._data(clip).observations.get(HAND)
            self._arms[clip] = hand is not None and hand.shape[1:] == (3,)
        return self._arms[clip]

    def _motion(self, segments: pd.DataFrame) -> pd.DataFrame:
        """What the robot did in each segment, and before it."""
        found: dict[tuple[object, ...], Mapping[str, float]] = {}
        for clip, own in segments.drop_duplicates().groupby("clip"):
            rollout, steps = self._motions[str(clip)], cache(partial(self._window, str(clip)))
            try:
                for start, stop in zip(own["start"], own["stop"], strict=True):
                    found[clip, start, stop] = rollout.of(start, stop, steps).features
            except ModelError as error:
                raise ModelError(f"The clip {self._named([str(clip)])}: {error}") from error
        return pd.DataFrame([found[key] for key in segments.itertuples(index=False, name=None)])

    def _window(self, clip: str) -> Window:
        observations, actions = self.steps(clip)
        return Window(actions=actions, observations=observations)

    def _named(self, clips: Sequence[str]) -> str:
        return listing(dict.fromkeys(self.features[clip].name for clip in clips))
