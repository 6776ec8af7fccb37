import shutil

import numpy as np
import pytest

from app.analysis.findings import Progress
from modeling.mobt import OUTCOMES, probabilities
from study.clips.clip import STEPS_FILE, clip_folders
from study.clips.steps import StepData
from study.folder import Study
from study.records import Source, TrialStatus, Visit
from study.store.store import PLANTED_TRUTH
from study.trials.comparisons import Comparison
from tests.inputs.films import write_clip

FEATURES = ("speed", "care")
WEIGHTS = np.array([[0.3, 0.0], [0.05, 0.3]])
STEPS = 10


class Stage:
    """A study of eight short clips, and simulated people who compare them by `WEIGHTS`."""

    features, weights = FEATURES, WEIGHTS

    def __init__(self, folder, with_features=True):
        self.rng = np.random.default_rng(0)
        self.study = Study.create(folder)
        for bundled in clip_folders(self.study.clips_folder):
            shutil.rmtree(bundled)
        self.study.change_settings({"comparisons.segment_steps": STEPS})
        steps = self.rng.normal(scale=0.6, size=(8, 2, 1)) + self.rng.normal(0, 0.1, (8, 2, STEPS))
        self.totals = steps.sum(axis=2)
        for index, features in enumerate(steps):
            clip = self.study.clips_folder / f"clip{index}"
            write_clip(clip, steps=STEPS)
            if with_features:
                data = StepData(dict(zip(FEATURES, features, strict=True)))
                (clip / STEPS_FILE).write_bytes(data.to_bytes())
        self.clips = self.study.clips()
        with self.study.open_store() as store:
            truth = {"features": FEATURES, "weights": WEIGHTS.tolist(), "alpha": 0.3, "beta": -1}
            store.set_note(PLANTED_TRUTH, truth)
            for clip in self.clips:
                store.add_clip(clip)

    def visit(self, answers=25, people=1, **fields):
        with self.study.open_store() as store, store.transaction():
            for _ in range(people):
                visit = Visit(source=Source.SIMULATED)
                store.add(visit, *(self._answer(visit, i, fields) for i in range(answers)))
        return visit.id

    def _answer(self, visit, position, fields):
        left, right = self.rng.choice(8, 2, replace=False)
        shares = probabilities(WEIGHTS @ (self.totals[left] - self.totals[right]), 0.3, -1)
        return Comparison(
            visit=visit.id,
            position=position,
            status=TrialStatus.ANSWERED,
            left_clip=self.clips[left].id,
            left_start=0,
            left_stop=STEPS,
            right_clip=self.clips[right].id,
            right_start=0,
            right_stop=STEPS,
            **{"outcome": str(self.rng.choice(OUTCOMES, p=shares)), **fields},
        )


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path / "study")


@pytest.fixture
def featureless_stage(tmp_path):
    return Stage(tmp_path / "study", with_features=False)


@pytest.fixture
def latest():
    return lambda findings: {f.key: f for f in findings if not isinstance(f, Progress)}
