"""Times MOBT against its targets, each beside a baseline measured in the same run.

Run as `python -m tests.benchmarks.mobt`. The arena votes need the public data (ATRIUM_TEST_DATA),
and the Davidson race needs `leaderbot` to be importable; each is skipped otherwise.
"""

import os
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from modeling.mobt import Comparisons, Learner, fit, fit_as_published
from modeling.mobt.baselines import Baseline, Family
from modeling.mobt.design import Design
from modeling.mobt.likelihood import loss_and_gradient
from modeling.threads import one_thread
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT

DATA = Path(os.environ.get("ATRIUM_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))


def timed(work, *arguments):
    """The result, then wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return result, np.array([time.perf_counter() - wall, time.process_time() - cpu])


def show(name, seconds, target=None, baseline=None, baseline_name=""):
    line = f"{name:<50}{seconds[0]:7.3f} s ({seconds[1]:.3f} CPU)"
    if target:
        line += f", target {target} s"
    if baseline is not None:
        line += f"; {seconds[1] / baseline[1]:.2f}× the CPU time of {baseline_name}"
    print(line, flush=True)


def first(answers, count):
    rows = {name: getattr(answers, name)[:count] for name in ("differences", "outcomes", "counts")}
    return replace(answers, **rows)


def simulated():
    rng = np.random.default_rng(7)
    answers = EXPERT.ask(correlated_world(rng, features=25), 100_000, rng)
    few, learner = first(answers, 2_000), Learner(3)
    _, paper = timed(fit_as_published, few, 3)
    _, known = timed(learner.update, few)
    updates = [timed(learner.update, first(answers, 2_000 + new))[1] for new in range(1, 8)]
    show(
        "Update after an answer, 2,000 stored", np.median(updates, 0), 0.1, paper, "the paper's fit"
    )
    show("Fit, 2,000 comparisons, d = 3", known, 3, paper, "the paper's fit")
    show("Fit, 2,000 comparisons, d chosen", timed(fit, few)[1], 3, paper, "the paper's fit")
    show(
        "Quick fit, 100,000 comparisons, 25 features, d = 3",
        timed(Learner(3).update, answers)[1],
        10,
    )
    for rows in 10_000, 100_000:
        tracemalloc.start()
        next(Learner(3).stages(first(answers, rows)))
        print(f"  peak memory of its first stage, {rows:,} rows: ", end="")
        print(f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB")
        tracemalloc.stop()


@one_thread()  # Several would only wait for each other, and flatter our fit.
def plain_lbfgs(votes):
    design = Design.of(votes)
    pairs, tally = design.pairs.toarray().astype(float), design.tally(votes.counts) / votes.answers

    def loss(values):
        gradient = loss_and_gradient(values[:-2].reshape(2, -1) @ pairs.T, *values[-2:], tally)
        return gradient.loss, np.append(
            gradient.coordinates @ pairs, (gradient.alpha, gradient.beta)
        )

    start = np.random.default_rng(0).normal(scale=0.1, size=2 * design.width + 2)
    return minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-12).fun


def arena():
    table = pd.read_csv(DATA / "arena.csv")
    votes = Comparisons.of_frame(table)
    plain_loss, plain = timed(plain_lbfgs, votes)
    model, seconds = timed(Learner(2).update, votes)
    show("Arena votes, d = 2", seconds, 5, plain, "plain L-BFGS")
    print(f"  training loss {model.log_loss(votes):.5f}, target 1.2940; L-BFGS {plain_loss:.5f}")

    decided = table[table["outcome"] != "incomparable"]
    model, seconds = timed(Baseline(Family.DAVIDSON).fit, decided, 0.0)
    votes = Comparisons.of_frame(decided)
    loss = votes.log_loss(model.probabilities(votes.differences))
    with suppress(ImportError):
        peer_loss, peer = leaderbot_davidson(decided)
        show("Arena votes, Davidson", seconds, None, peer, "leaderbot (target 0.5×)")
        print(f"  training loss {loss:.6f}; leaderbot {peer_loss:.6f}")
        return
    show("Arena votes, Davidson (leaderbot is absent)", seconds)


def leaderbot_davidson(table):
    from leaderbot.models import Davidson

    counts = table.pivot_table("count", ["left", "right"], "outcome", "sum", fill_value=0)
    names = sorted({*table["left"], *table["right"]})
    data = {
        "X": [[names.index(name) for name in pair] for pair in counts.index],
        "Y": counts[["left", "right", "equal"]].to_numpy().tolist(),
        "models": names,
    }

    def train():
        model = Davidson(data, k_cov=None, k_tie=0)
        model.train()
        return model

    train()  # Once untimed, for its compiler.
    model, seconds = timed(train)
    return float(model.loss()), seconds


if __name__ == "__main__":
    simulated()
    if (DATA / "arena.csv").exists():
        arena()
    else:
        print(f"Arena votes skipped: no public data in {DATA}")
