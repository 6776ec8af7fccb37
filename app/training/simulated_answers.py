"""A simulated teacher's answers, stored as one simulated participant's."""

from collections.abc import Sequence
from dataclasses import astuple
from importlib.metadata import version

import numpy as np
from scipy.special import expit

from app.simulation.teacher import Teacher, utilities
from modeling.mobt.likelihood import OUTCOMES, probabilities
from study.clips.clip import Clip, Segment
from study.clips.steps import StepData
from study.protocol.segments import SegmentPair
from study.records import Source, TrialStatus, Visit, VisitStatus, timestamp
from study.store import Store
from study.trials.comparisons import Comparison, Outcome, PairSource

_KIOSK = "trainer"
# With several objectives, MOBT's thresholds for "equal" and "incomparable".
_ALPHA, _BETA = -1.0, -1.0


class SimulatedAnswers:
    """A participant who follows a `Teacher`: by Bradley-Terry, or for several objectives MOBT."""

    def __init__(self, teacher: Teacher, store: Store, seed: int) -> None:
        self._teacher, self._store, self._seed = teacher, store, seed
        self._rewards: dict[str, np.ndarray] = {}

    def answer(
        self,
        pairs: Sequence[tuple[SegmentPair, PairSource]],
        clips: Sequence[Clip],
        segments: Sequence[Segment],
    ) -> None:
        """The spread of the returns of all the `segments` sets how sharp the answers are."""
        rewards = {clip.id: self._of(clip) for clip in clips}
        returns = np.array([rewards[s.clip][s.start : s.stop].sum(axis=0) for s in segments])
        utility, store = dict(zip(segments, utilities(returns), strict=True)), self._store
        with store.transaction():
            visit = self._visit()
            first = store.count(Comparison, visit=visit)
            rng = np.random.default_rng([self._seed, first])
            for position, (pair, source) in enumerate(pairs, first):
                left, right = pair if rng.random() < 0.5 else pair[::-1]
                sides = {
                    f"{side}_{part}": value
                    for side, segment in (("left", left), ("right", right))
                    for part, value in zip(("clip", "start", "stop"), astuple(segment), strict=True)
                }
                store.add(
                    Comparison(
                        visit=visit,
                        at=timestamp(),
                        kiosk=_KIOSK,
                        position=position,
                        status=TrialStatus.ANSWERED,
                        outcome=_outcome(utility[left] - utility[right], rng),
                        chosen_by=source,
                        **sides,
                    )
                )

    def _of(self, clip: Clip) -> np.ndarray:
        if clip.id not in self._rewards:
            data = StepData.from_bytes(clip.read_step_bytes() or b"")
            self._rewards[clip.id] = self._teacher.rewards(clip, data)
        return self._rewards[clip.id]

    def _visit(self) -> str:
        own = self._store.keys(Visit, source=Source.SIMULATED, kiosk=_KIOSK, excluded_reason=None)
        if own := own - self._store.withdrawn_visits():
            return min(own)
        visit = Visit(
            source=Source.SIMULATED,
            status=VisitStatus.COMPLETED,
            started_at=timestamp(),
            seed=self._seed,
            app_version=version("atrium-study"),
            kiosk=_KIOSK,
        )
        self._store.add(visit)
        return visit.id


def _outcome(lead: np.ndarray, rng: np.random.Generator) -> Outcome:
    if len(lead) == 1:
        return Outcome.LEFT if rng.random() < expit(lead[0]) else Outcome.RIGHT
    return Outcome(OUTCOMES[rng.choice(len(OUTCOMES), p=probabilities(lead, _ALPHA, _BETA))])
