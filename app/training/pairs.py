"""Choosing the pairs of segments that a training run asks about."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from app.analysis.mobt.feature_cache import SEGMENT
from app.analysis.reward.inputs import ClipInputs
from modeling.mobt.active import choose_pairs
from modeling.mobt.terms import ENDING, LENGTH, extra_of, subtract
from modeling.reward import Reward
from study.clips.clip import Clip
from study.design.settings import Settings
from study.errors import StudyError
from study.protocol.segments import PairRule, SegmentPair, comparable_groups

_CANDIDATES = 1500
_PAIRS_FOR_A_NEW_TERM = 3


class Candidates:
    """A sample of the pairs that the kiosk could show. Most have a side from the `recent` clips.

    Those are what the policy now does, and so where an error in the reward would mislead it.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        recent: Sequence[Clip],
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        groups, rule = comparable_groups(clips, settings), PairRule(clips, settings.comparisons)
        group_of = {segment: group for group in groups for segment in group}
        self.segments, ids = list(group_of), {clip.id for clip in recent}
        if not self.segments:
            raise StudyError(
                "The study's settings let none of the policy's clips be compared. Clear "
                "visit.tasks, visit.agents, visit.clips and comparisons.different_agents."
            )
        newest = [segment for segment in self.segments if segment.clip in ids] or self.segments
        pairs: dict[frozenset, SegmentPair] = {}
        while not pairs:
            for draw in range(_CANDIDATES):
                source = newest if draw % 4 else self.segments
                first = source[rng.integers(len(source))]
                second = group_of[first][rng.integers(len(group_of[first]))]
                if rule.allows(first, second):
                    pairs[frozenset((first, second))] = first, second
        self._pairs, self._rng = list(pairs.values()), rng

    def random(self, count: int) -> list[SegmentPair]:
        return [self._pairs[i] for i in self._rng.permutation(len(self._pairs))[:count]]

    def best(self, reward: Reward, inputs: ClipInputs, count: int) -> list[SegmentPair]:
        """Those that should teach most, best first.

        A reward has no term for length or endings until a pair has differed in them, and so cannot
        ask for one. A few such pairs therefore go first.
        """
        sides = [
            pd.DataFrame([astuple(pair[side]) for pair in self._pairs], columns=SEGMENT)
            for side in (0, 1)
        ]
        left, right = (inputs.features.shown(side, ()) for side in sides)
        chosen: list[int] = []
        for name in LENGTH, ENDING:
            if name not in reward.terms.extras:
                lead = np.abs(extra_of(left, name) - extra_of(right, name))
                chosen += [i for i in np.argsort(-lead)[:_PAIRS_FOR_A_NEW_TERM] if lead[i]]
        differences = subtract(*(inputs.values(s, reward.terms, reward.basis) for s in sides))
        chosen += choose_pairs(reward, differences, count).tolist()
        return [self._pairs[i] for i in dict.fromkeys(chosen)][:count]
