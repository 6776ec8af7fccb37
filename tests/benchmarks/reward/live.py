"""The reward's page: CPU time of its updates, and whom it flags as answering at random.

python -m tests.benchmarks.reward.live [updates|flags]
"""

import sys
import tempfile
import time
from collections import defaultdict
from copy import copy
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from app.analysis.findings import UNFINISHED
from app.analysis.live_reward.analysis import RewardAnalysis
from app.analysis.reward.reading import RewardReader
from app.simulation import crowd, simulate
from app.simulation.person import Person
from modeling.reward import RewardLearner
from study.folder import Study
from study.trials.comparisons import Outcome

VISITS = 200
STUDIES = 6
# Forty people a study. Those with strong tastes depart three times as far as the ordinary.
KINDS = ["ordinary"] * 22 + ["contrary", "of strong tastes", "of other values"] * 5 + ["random"] * 3


class Dissenter(Person):
    """A simulated participant of one of `KINDS`."""

    def __init__(self, truth, setup, rng, kind):
        truth = copy(truth)
        sign = {"contrary": -1, "of other values": 0}.get(kind, 1)
        truth.utility = {segment: sign * value for segment, value in truth.utility.items()}
        truth.merit = {window: sign * value for window, value in truth.merit.items()}
        super().__init__(truth, setup, rng, traits_matter=False)
        self.kind = kind
        if kind == "of strong tastes":
            self.tastes = 3 * np.array(self.tastes)
        elif kind == "of other values":  # As strong as the average person's reward, but unrelated.
            strengths = [truth.own_utility(segment, self.tastes)[0] for segment in truth.utility]
            self.tastes *= np.sqrt(2) / np.std(strengths)

    def rate(self, window):
        if self.kind == "random":
            return int(self._rng.integers(-2, 3)), self.pause_s()
        return super().rate(window)

    def compare(self, left, right):
        if self.kind == "random":
            return list(Outcome)[self._rng.integers(4)]
        return super().compare(left, right)


def updates():
    with tempfile.TemporaryDirectory() as scratch:
        study = Study.create(Path(scratch) / "study")
        list(simulate(study, VISITS))
        analysis = RewardAnalysis(study.folder)

        def timed(what):
            started = time.process_time()
            findings = list(analysis.update())
            print(f"{what}: {time.process_time() - started:.2f} s of CPU", flush=True)
            return findings

        findings = timed(f"First picture of {VISITS} visits")
        started = time.process_time()
        while UNFINISHED in findings:
            findings = list(analysis.update())
        print(f"All its checks: {time.process_time() - started:.0f} s of CPU")
        for _ in range(3):
            list(simulate(study, 1))
            findings = timed("After a new visit")
        cloud = next(f for f in findings if getattr(f, "key", "") == "reward.people")
        analysis.single_out(next(series.people[0].id for series in cloud.series if series.people))
        timed("After a click on a person")


def flags():
    flagged = defaultdict(list)
    for seed in range(STUDIES):
        kinds = iter(KINDS)

        def new_person(truth, setup, rng, kinds=kinds):
            return Dissenter(truth, setup, rng, next(kinds))

        with tempfile.TemporaryDirectory() as scratch:
            study = Study.create(Path(scratch) / "study")
            with patch.object(crowd, "_people", return_value=new_person):
                list(simulate(study, len(KINDS), seed))
            answers = RewardReader(study).read().answers
            with study.read_store() as store:
                kind_of = dict(zip((visit.id for visit in store.visits()), KINDS, strict=True))
        for given, each in ("both kinds", answers), ("comparisons", replace(answers, ratings=None)):
            people = RewardLearner(2).update(each).people
            for person, is_flagged in zip(people.ids, people.flagged, strict=True):
                flagged[given, kind_of[person]].append(is_flagged)
    for (given, kind), found in sorted(flagged.items()):
        print(f"From {given}, people {kind}: {sum(found)} of {len(found)} flagged")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("updates", "flags"):
        globals()[name]()
