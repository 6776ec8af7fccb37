"""The paper's sweeps: over pairs and labels, over the LQR's policies, and over mistakes."""

from collections.abc import Iterator

import pandas as pd

from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Series, Table
from app.analysis.mobt.experiments.setup import (
    GRID,
    HOPPER,
    LQR,
    METHODS,
    ExperimentSetup,
    mean_curve,
    ratio,
    seeds_of,
)
from modeling.worlds import lqr, runs
from modeling.worlds.teachers import Teacher

TEST_KL = Axis("Test KL (nats a pair)", log=True)
_PUBLISHED_HYPERVOLUME = {1_000: "0.86 ± 0.28", 5_000: "0.96 ± 0.21"}
_BOTH = "Solid: the default fit. Dashed: the paper's method."


def samples(setup: ExperimentSetup) -> Iterator[Finding]:
    pairs = setup.size((500, 1_000, 2_000, 5_000, 10_000), (200, 500))
    labels = setup.size((1, 2, 5, 10), (1,))
    for world in setup.available(GRID, HOPPER):
        found = yield from setup.runs(runs.accuracy, world, 1, pairs=pairs, labels=labels)
        series = []
        for colour, (each, part) in enumerate(found.groupby("labels")):
            series.append(mean_curve(f"M = {each}", part, "pairs", "ours", colour))
            series.append(mean_curve("", part, "pairs", "paper", colour, Mark.DASHED))
        title = f"{world}: test KL by pairs K and labels a pair M"
        x = Axis("Pairs, K", log=True)
        yield Figure(setup.key(world), title, f"{_BOTH} {seeds_of(found)}", x, TEST_KL, series)
        means = found.groupby(["pairs", "labels"])[["ours", "paper"]].mean()
        cells = means.apply(lambda row: f"{row['ours']:.4f} ({row['paper']:.4f})", axis=1)
        yield Table(
            setup.key(world, "table"),
            title,
            f"The default fit, and in brackets the paper's method. {seeds_of(found)}",
            ["K", *(f"M = {each}" for each in labels)],
            [[f"{count:,}", *cells[count]] for count in pairs],
        )


def lqr_front(setup: ExperimentSetup) -> Iterator[Finding]:
    pairs = setup.size((50, 200, 1_000, 5_000), (50, 200))
    found = yield from setup.runs(runs.lqr_fronts, LQR, 12, pairs=pairs)
    state, control = lqr.true_front()[::20].T.tolist()
    series = [Series("True front", Mark.LINE, state, control, colour=NEUTRAL)]
    for colour, (count, part) in enumerate(found.groupby("pairs")):
        state, control = part["ours"].iloc[0][::10].T.tolist()
        series.append(Series(f"K = {count:,}", Mark.POINTS, state, control, colour=colour))
    yield Figure(
        setup.key("front"),
        "LQR: the front reached with the learned reward",
        "Each point is the policy that is optimal for a mix of the learned objectives, at its true "
        f"costs. The labels decide how much of the front is reached. Seed {setup.first_seed}.",
        Axis("Discounted state cost"),
        Axis("Discounted control cost"),
        series,
    )
    ratios = found[list(METHODS)].map(lqr.hypervolume_ratio).groupby(found["pairs"])
    yield Table(
        setup.key("table"),
        "LQR: hypervolume ratio",
        f"± a standard deviation. {seeds_of(found)} The paper gives no constants for its LQR, so "
        "its figures are not of this very problem.",
        ["Labels", *METHODS.values(), "Published"],
        [
            [
                f"{count:,}",
                *(_with_spread(part[m]) for m in METHODS),
                _PUBLISHED_HYPERVOLUME.get(count, ""),
            ]
            for count, part in ratios
        ],
    )


def _with_spread(values: pd.Series) -> str:
    return f"{values.mean():.3f}" + (f" ± {values.std(ddof=0):.3f}" if len(values) > 1 else "")


def mistakes(setup: ExperimentSetup) -> Iterator[Finding]:
    pairs = setup.size((500, 2_000, 10_000), (300,))
    rates = setup.size((0.0, 0.1, 0.2, 0.4, 0.7, 1.0), (0.0, 0.4))
    teachers = [Teacher(mistake_rate=rate) for rate in rates]
    found: pd.DataFrame = yield from setup.runs(
        runs.accuracy, GRID, 2, pairs=pairs, teacher=teachers, learn_mistakes=[True]
    )
    found["rate"] = [teacher.mistake_rate for teacher in found["teacher"]]
    series = []
    for colour, (count, part) in enumerate(found.groupby("pairs")):
        series.append(mean_curve(f"K = {count:,}", part, "rate", "ours", colour))
        series.append(mean_curve("", part, "rate", "paper", colour, Mark.DASHED))
    title = "GridWorld: test KL by the rate of random answers"
    reading = f"KL from the teacher who makes no mistakes. {seeds_of(found)}"
    legend = "Solid: the default fit with a learned rate. Dashed: the paper's method."
    yield Figure(
        setup.key(), title, f"{legend} {reading}", Axis("Mistake rate, ε"), TEST_KL, series
    )
    yield Table(
        setup.key("table"),
        title,
        reading,
        ["K", "ε", "Learned ε", *METHODS.values(), "Ratio"],
        [
            [
                f"{count:,}",
                f"{rate:.1f}",
                f"{part['learned_rate'].mean():.2f}",
                *(f"{part[method].mean():.4f}" for method in METHODS),
                ratio(part, "ours", "paper"),
            ]
            for (count, rate), part in found.groupby(["pairs", "rate"])
        ],
    )
