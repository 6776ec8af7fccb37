"""The reward on real people, held out in four folds.

Run as `python -m tests.benchmarks.reward.real_people [PART...]`. It needs the public data
(ATRIUM_TEST_DATA).
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from app.analysis.reward.choices import InputChoice
from app.analysis.reward.reading import read_source
from app.api import Study
from modeling.mobt import Learner
from modeling.reward import RewardLearner, fit_reward
from tests.benchmarks.mobt import DATA

FOLDS = 4


def folds(answers):
    """The answers of the people to train on, and of those to test on."""
    fold = np.random.default_rng(1_000).permutation(len(answers.people)) % FOLDS
    return [(answers.of_people(fold != k), answers.of_people(fold == k)) for k in range(FOLDS)]


def losses(name, answers):
    rows = []
    for train, test in folds(answers):
        reward, asked = RewardLearner().update(train, converge=True), test.comparisons
        predicted = {
            "personal": reward.personal_probabilities(test),
            "unknown": reward.probabilities(asked.differences),
            "pooled MOBT": Learner(1).update(train.comparisons).probabilities(asked.differences),
        }
        given = np.arange(len(asked.counts)), asked.outcomes
        own = {key: -np.log(found[given]) for key, found in predicted.items()}
        rows.append(pd.DataFrame(own, index=asked.participants))
    rows = pd.concat(rows)
    errors = rows.groupby(level=0).mean().sem()
    print(name, *(f"{key} {rows[key].mean():.3f} ± {errors[key]:.3f};" for key in rows), flush=True)


def delivery(scratch):
    losses("Delivery:", read_source(DATA / "delivery.csv").answers)


def snacks(scratch):
    choices = pd.read_csv(DATA / "snacks_comparisons.csv").groupby("participant").head(40)
    choices.to_csv(scratch / "choices.csv", index=False)
    losses("Snacks:", read_source(scratch / "choices.csv").answers)
    study = Study.new(scratch / "snacks")
    study.import_table("ratings", DATA / "snacks_ratings.csv")
    study.import_table("comparisons", scratch / "choices.csv")
    losses("Snacks, knowing the ratings:", read_source(study.folder).answers)


def charm(scratch):
    with tarfile.open(DATA / "charm.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    command = "import", "charm", scratch / "CHARM", scratch / "published"
    subprocess.run([sys.executable, "-m", "app", *command], check=True, capture_output=True)
    correlations(scratch / "published")


def correlations(folder):
    """Every second person, from the first, was seen in development."""
    for inputs in None, "steps":
        answers, rows = read_source(folder, choice=InputChoice.of(inputs)).answers, []
        for train, test in folds(answers):
            reward, rated = fit_reward(train), test.ratings
            # Each fold's reward has a level of its own, so each is correlated alone.
            table = pd.DataFrame(
                {"reward": rated.shown @ reward.term_weights[0], "y": rated.levels}
            ).assign(task=rated.tasks, is_seen=rated.participants % 2 == 0)
            for who, own in ("everyone", table), ("unseen", table[~table["is_seen"]]):
                rows += [(who, t, g["reward"].corr(g["y"])) for t, g in own.groupby("task")]
        found = pd.DataFrame(rows).groupby([0, 1])[2].agg(["mean", "sem"]).round(3)
        print(f"CHARM, from {reward.inputs}: r is", found.to_string(), flush=True)


if __name__ == "__main__":
    if not DATA.exists():
        print(f"Skipped: no public data in {DATA}")
    for part in (delivery, snacks, charm) * DATA.exists():
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
