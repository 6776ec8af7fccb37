"""CHARM's speed targets: `python -m tests.benchmarks.charm`. Needs the published data."""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from app.analysis.charm import CharmAnalysis, fit_oracle
from app.analysis.charm.reading import StudyRatings
from app.analysis.findings import Table
from modeling.charm import Window
from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.scores import score
from modeling.charm.evaluation.splits import Split, make_folds
from modeling.charm.fitting import finish
from modeling.charm.paper import model as paper
from study.folder import Study
from study.frames import read_frames
from tests.conftest import public_data_folder


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def report(name, measured, target, unit):
    print(f"{name:52} {measured:8.3g} {unit:3} target {target:g}: {target / measured:.1f}× as good")


def plain_loop(ratings, folds, epochs, rate, decay):
    """The paper's model as it is usually written: one `Sequential` a fold. Gives its accuracy."""
    torch.manual_seed(0)
    rng, right = np.random.default_rng(0), []
    for fold in folds:
        data = paper.examples(ratings, fold, paper.QuestionnaireUse.OWN, rng, binary=False)
        x, y, delay = (torch.tensor(a[data.train]) for a in (data.inputs, data.labels, data.delays))
        weights, delay = torch.tensor(paper.class_weights(y.numpy(), 5)).float(), delay.float()
        first, second = paper.HIDDEN
        nn = torch.nn
        network = nn.Sequential(
            nn.Linear(x.shape[1], first),
            nn.ReLU(),
            nn.Linear(first, second),
            nn.ReLU(),
            nn.Linear(second, 6),
        )
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay)
        steps = epochs * -(-len(x) // paper.BATCH)
        rates = iter(np.interp(np.linspace(0, 1, steps), [0, 0.1, 1], rate))
        for _ in range(epochs):
            for rows in torch.randperm(len(x)).split(paper.BATCH):
                out = network(x[rows])
                loss = nn.functional.cross_entropy(out[:, :5], y[rows], weights)
                optimiser.param_groups[0]["lr"] = next(rates)
                optimiser.zero_grad()
                (loss + nn.functional.mse_loss(out[:, 5], delay[rows])).backward()
                optimiser.step()
        logits = network(torch.tensor(data.inputs[data.test]))[:, :5] - weights.log()
        right.extend(logits.argmax(1).numpy() == data.labels[data.test])
    return np.mean(right)


def importing(source, folder):
    command = [sys.executable, "-P", "-m", "app", "import", "charm", source, folder]
    report(
        "import charm",
        timed(lambda: subprocess.run(command, check=True, capture_output=True))[1],
        30,
        "s",
    )
    # A child starts with its parent's peak, so this is an upper bound.
    report(
        "import charm, peak memory",
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024,
        1024,
        "MB",
    )


def papers_mlp(ratings):
    folds = make_folds(ratings, Split.ROWS, 0)
    # So that no import is timed.
    next(cross_validate(ratings, ModelName.CHARM, folds[:1]))
    plain_loop(ratings, folds[:1], 1, [1e-3] * 3, 0)
    found, ours_s = timed(lambda: finish(cross_validate(ratings, ModelName.CHARM, folds)))
    accuracy = score(ratings, found).accuracy.value
    print(f"The paper's MLP, 10 folds: {ours_s:.1f} s, accuracy {accuracy:.1%}")
    rows = int((folds[0].train & ratings.rated).sum())
    steps, decay = paper.schedule(paper.QuestionnaireUse.OWN, rows)
    epochs = round(steps * paper.BATCH / rows)
    schedules = {
        "60 epochs at Adam's default rate": (60, [1e-3] * 3, 0),
        "our epochs and rates": (epochs, [paper.RATE / 25, paper.RATE, 0], decay),
    }
    for name, schedule in schedules.items():
        accuracy, plain_s = timed(lambda schedule=schedule: plain_loop(ratings, folds, *schedule))
        print(
            f"  a plain loop, {name}: {plain_s:.1f} s, accuracy {accuracy:.1%}; "
            f"ours is {plain_s / ours_s:.1f}× as fast (target 2)"
        )


def whole_table(folder):
    start, first_s = time.perf_counter(), None
    for finding in CharmAnalysis(folder).update():
        if isinstance(finding, Table):
            first_s = first_s or time.perf_counter() - start
    report("The first rows of the table", first_s, 2, "s")
    report("The whole default table", time.perf_counter() - start, 120, "s")


def sampling(folder):
    participant = fit_oracle(folder).participant(seed=0)
    with read_frames(Study.open(folder)) as frames:
        clip = frames.clips.query("task == 'coffee_preparation' and steps >= 600")["clip"].iloc[0]
        steps = frames.steps(clip)
    for name, rollout in (
        ("with motion", Window(steps.reward, steps.actions, steps.observations)),
        ("reward only", Window(steps.reward)),
    ):
        windows, times = [rollout.cut(start, start + 30) for start in range(0, 600, 30)], []
        for _ in range(25):
            participant.watch("coffee_preparation")
            times += [
                timed(lambda window=window: participant.rate(window))[1] for window in windows
            ]
        report(f"One oracle sample, {name} (median)", 1000 * np.median(times), 1, "ms")


def main():
    archive = public_data_folder() / "charm.tar.xz"
    if not archive.exists():
        sys.exit(f"{archive} is missing; set ATRIUM_TEST_DATA to its folder.")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(archive, Path(scratch, "source"))
        importing(Path(scratch, "source"), folder := Path(scratch, "study"))
        papers_mlp(StudyRatings.of(Study.open(folder)).ratings)
        sampling(folder)
        whole_table(folder)


if __name__ == "__main__":
    main()
