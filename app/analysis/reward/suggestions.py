"""Keeping the store's queue filled with the pairs that the reward would learn most from."""

import threading
from collections.abc import Sequence
from dataclasses import astuple
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from app.analysis.mobt.statements import FEWEST_ANSWERS
from app.analysis.reward.reading import RewardReader, sides_of
from modeling.mobt.active import CANDIDATES, choose_pairs
from modeling.mobt.likelihood import Outcome
from modeling.mobt.terms import subtract
from modeling.reward import RewardLearner
from study.clips.clip import Segment
from study.folder import Study
from study.protocol.segments import PairRule, SegmentPair, comparable_groups, shown_clips
from study.store import Store

_POLL_S = 0.5
_SPARE_PAIRS = 20
_LONGEST_QUEUE = 120
# Unless the study says otherwise. One too many costs little, and lets it look for one more.
_OBJECTIVES = 3
_TRIAL_COLUMNS = [
    f"{side}_{part}" for side in ("left", "right") for part in ("clip", "start", "stop")
]


class Suggester:
    """A chooser of pairs. It reads the settings and the clips once, as the kiosk does."""

    def __init__(self, study: Study, seed: int = 0) -> None:
        settings = study.settings()
        with_video = (clip for clip in study.all_clips().values() if clip.folder)
        self._clips = shown_clips(with_video, settings)
        self._groups = comparable_groups(self._clips, settings)
        self._rule = PairRule(self._clips, settings.comparisons)
        # Nobody is shown a pair twice, so the queue must outlast a visit.
        self._length = min(settings.comparisons.count + _SPARE_PAIRS, _LONGEST_QUEUE)
        self._reader = RewardReader(study)
        self._objectives, self._seed = settings.analysis.objectives, seed
        self._learner = RewardLearner(seed=seed)
        self._rng = np.random.default_rng(seed)
        self._ids: frozenset[str] | None = None

    def refill(self, store: Store) -> None:
        """Learn from the committed answers and replace the queue, unless they are unchanged."""
        reading = self._reader.read(also=self._clips)
        ids = reading.ids if reading else frozenset()
        if ids == self._ids:
            return
        self._ids = ids
        compared = reading.answers.comparisons if reading else None
        if not (reading and compared and compared.answers >= FEWEST_ANSWERS and self._groups):
            store.set_suggestions([])
            return
        has_conflict = compared.outcome_counts()[Outcome.INCOMPARABLE] > 0
        objectives = self._objectives or (_OBJECTIVES if has_conflict else 1)
        if objectives != self._learner.objectives:
            self._learner = RewardLearner(objectives, seed=self._seed)
        model = self._learner.update(reading.answers)
        pairs = [p for p in _sample_pairs(self._groups, self._rng) if self._rule.allows(*p)]
        trials = pd.DataFrame([astuple(a) + astuple(b) for a, b in pairs], columns=_TRIAL_COLUMNS)
        clips = self._reader.clips
        candidates = subtract(
            *(clips.values(s, model.terms, model.basis) for s in sides_of(trials))
        )
        store.set_suggestions([pairs[i] for i in choose_pairs(model, candidates, self._length)])


def keep_suggesting(study: Study, stop: threading.Event) -> None:
    suggester, seen = Suggester(study), None
    with study.open_store() as store:
        while not stop.is_set():
            if (revision := store.revision()) != seen:
                seen = revision
                suggester.refill(store)
            stop.wait(_POLL_S)


def _sample_pairs(
    groups: Sequence[Sequence[Segment]], rng: np.random.Generator
) -> list[SegmentPair]:
    """Every comparable pair or, of very many, a sample; in random order."""
    sizes = np.array([comb(len(group), 2) for group in groups])
    pairs: list[SegmentPair] = []
    if sizes.sum() <= CANDIDATES:
        pairs = [pair for group in groups for pair in combinations(group, 2)]
    else:
        for index in rng.choice(len(groups), CANDIDATES, p=sizes / sizes.sum()):
            first, second = np.sort(rng.choice(len(groups[index]), 2, replace=False))
            pairs.append((groups[index][first], groups[index][second]))
        pairs = list(dict.fromkeys(pairs))
    return [pairs[i] for i in rng.permutation(len(pairs))]
