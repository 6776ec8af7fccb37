"""A fitted reward, with what its figures need to know of the study."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from app.analysis.mobt.answers import planted_model
from app.analysis.mobt.feature_cache import SEGMENT, CachedClip
from app.analysis.reward.findings import interval
from app.analysis.reward.inputs import ClipInputs
from app.analysis.reward.reading import Reading
from modeling.mobt import Model
from modeling.mobt.design import typical_sizes
from modeling.mobt.posterior.orientation import turn_towards
from modeling.mobt.terms import dense
from modeling.reward import Reward


@dataclass(frozen=True)
class Subjects:
    """The things that a reward's worth is shown for: first so many `clips`, and then features.

    Weights on the terms, times `probes` (terms, subjects), give each one's worth in log odds: a
    clip's against the average clip, and a feature's for a typical difference in it.
    """

    names: tuple[str, ...]
    probes: np.ndarray
    clips: int

    @property
    def kind(self) -> str:
        return "clip" if self.clips else "feature"


@dataclass(frozen=True)
class Fit:
    """A reward, the answers that it was fitted to, and the inputs of their clips."""

    reward: Reward
    reading: Reading
    inputs: ClipInputs

    @cached_property
    def clips(self) -> list[CachedClip]:
        """Those shown. An imported table's nameless rows are the steps of one that was not."""
        segments = self.reading.segments
        longest = (segments["stop"] - segments["start"]).groupby(segments["clip"]).max()
        known = ((self.inputs.features[str(clip)], steps) for clip, steps in longest.items())
        shown = [cached for cached, steps in known if steps > 1 or cached.clip.steps == 1]
        return sorted(shown, key=lambda cached: cached.name)

    @cached_property
    def clip_values(self) -> np.ndarray:
        """(clips, terms): each clip's φ against the average clip's. It is a step's, but for items.

        A mean, since adding a constant to the reward would reorder sums of unequal length.
        """
        terms, clips = self.reward.terms, [cached.clip for cached in self.clips]
        if terms.items:
            others = np.zeros((len(clips), len(terms) - len(terms.items)))
            names = [cached.name for cached in self.clips]
            return dense(terms.beside_items(names, others, [clip.task for clip in clips]))
        if self.reward.inputs == "motion":
            means = np.array([self.step_values(cached).mean(axis=0) for cached in self.clips])
            return np.pad(means - means.mean(axis=0), [(0, 0), (0, len(terms.extras))])
        wholes = pd.DataFrame([(clip.id, 0, clip.steps) for clip in clips], columns=SEGMENT)
        values = dense(self.inputs.values(wholes, terms, self.reward.basis)).astype(float)
        values[:, len(terms.features) :] = 0
        values /= wholes[["stop"]].to_numpy()
        return values - values.mean(axis=0)

    def step_values(self, cached: CachedClip) -> np.ndarray:
        """(steps, features)"""
        if basis := self.reward.basis:
            return basis.values(*self.inputs.steps(cached.clip.id))
        if self.reward.inputs == "motion":
            return self.inputs.motion_by_step(cached.clip, self.reward.terms, self._typical_steps)
        return cached.steps(self.reward.features)

    @cached_property
    def _typical_steps(self) -> int:
        segments = self.reading.segments
        return round((segments["stop"] - segments["start"]).median())

    @cached_property
    def subjects(self) -> Subjects:
        reward, terms = self.reward, self.reward.terms
        if reward.basis:
            names = tuple(cached.name for cached in self.clips)
            return Subjects(names, self._typical_steps * self.clip_values.T, len(names))
        items, comparisons = len(terms.items), self.reading.answers.comparisons
        if reward.crowd:
            per_unit = reward.crowd.layout.per_unit
            sizes = np.divide(1.0, per_unit, out=np.zeros(len(terms)), where=per_unit > 0)
        else:
            assert comparisons is not None
            sizes = typical_sizes(comparisons.differences, items)
        probes = np.diag(sizes)[:, : len(terms.names)]
        probes[:items, :items] -= 1 / max(items, 1)
        return Subjects(terms.names, probes, items)

    @cached_property
    def planted(self) -> Model | None:
        """The truth behind simulated answers. Ratings alone give a reward in other units."""
        if self.reading.answers.comparisons is None:
            return None
        return planted_model(self.reading.planted, self.reward.terms)

    @cached_property
    def truth(self) -> Model | None:
        """`planted`, turned to face the estimate, if both have the same number of objectives."""
        planted, comparisons = self.planted, self.reading.answers.comparisons
        if planted is None or comparisons is None or planted.objectives != self.reward.objectives:
            return None
        estimate = self.reward.term_weights
        return planted.turned(turn_towards(planted.term_weights, estimate, comparisons.probe()))

    @property
    def objective_names(self) -> list[str]:
        count = self.reward.objectives
        return ["Reward"] if count == 1 else [f"Objective {i + 1}" for i in range(count)]

    @property
    def whose(self) -> str:
        return "everyone" if self.reward.is_pooled else "the average person"


def estimate(draws: np.ndarray) -> tuple[list[float], list[float], list[float]]:
    """The means of `draws` (draws, values), and the ends of their intervals."""
    mean, low, high = interval(draws).tolist()
    return mean, low, high
