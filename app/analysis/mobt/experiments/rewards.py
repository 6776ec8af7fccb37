"""GridWorld's rewards as heat maps: the truth, MOBT's estimate, and the scalar baselines'."""

from collections.abc import Iterator

import numpy as np

from app.analysis.findings import Axis, Figure, Finding, Heatmap, Progress, Table
from app.analysis.mobt.experiments.bench import GRID, METHODS, Bench
from app.analysis.mobt.validation import losses_table
from modeling.mobt import fit, fit_as_published
from modeling.mobt.baselines import BASELINES, Baseline, Family
from modeling.mobt.contest import contest
from modeling.mobt.held_out import Folds
from modeling.mobt.orientation import align
from modeling.worlds.grid import SIDE
from modeling.worlds.teachers import EXPERT
from modeling.worlds.world import World

_DRAWN_BASELINES = (
    Baseline(Family.BRADLEY_TERRY),
    Baseline(Family.RAO_KUPPER),
    Baseline(Family.RAO_KUPPER, incomparable_as_equal=True),
)


def reward(bench: Bench) -> Iterator[Finding]:
    seed, labels = bench.first_seed, bench.size(1_000, 300)
    yield Progress(0.0, "Fitting GridWorld's reward")
    world = bench.world(GRID, seed)
    answers = EXPERT.ask(world, labels, np.random.default_rng(seed))
    models = fit(answers, 3, seed=seed), fit_as_published(answers, 3, seed=seed)
    ours, paper = (align(model.weights, world.weights, answers.probe()) for model in models)
    rows = []
    for row, name in enumerate(world.objectives):
        true, learned = _on_the_grid(world, world.weights[row]), _on_the_grid(world, ours[row])
        learned += np.nanmean(true) - np.nanmean(learned)
        limits = float(np.nanmin([true, learned])), float(np.nanmax([true, learned]))
        yield _map(bench.key(row, "true"), f"True reward: {name}", "", true, limits)
        reading = (
            f"From {labels:,} simulated labels. The answers fix neither the rewards' level nor "
            "their rotation about overall quality, so both are matched to the truth."
        )
        yield _map(bench.key(row, "learned"), f"Learned reward: {name}", reading, learned, limits)
        rows.append([name, *(_agreement(world, w[row], world.weights[row]) for w in (ours, paper))])
    yield Table(
        bench.key("table"),
        f"Correlation with the true reward, from {labels:,} labels",
        f"Over GridWorld's free cells, after the best rotation about overall quality. Seed {seed}.",
        ["Objective", *METHODS.values()],
        rows,
    )


def baselines(bench: Bench) -> Iterator[Finding]:
    seed, pairs = bench.first_seed, bench.size(2_000, 300)
    yield Progress(0.0, "Fitting the baselines")
    world = bench.world(GRID, seed)
    answers = EXPERT.ask(world, 3 * pairs, np.random.default_rng(seed))
    is_fitted = np.arange(3 * pairs)[None] < pairs
    folds = Folds(answers, is_fitted * answers.counts, ~is_fitted * answers.counts, "answers")
    (training,) = folds.training_sets()
    quality = world.weights.mean(axis=0)
    title = "True overall quality: the mean of the three rewards"
    yield _map(bench.key("true"), title, "", _on_the_grid(world, quality))
    learned = {baseline: baseline.fit(training).weights for baseline in BASELINES}
    for baseline in _DRAWN_BASELINES:
        reading = "One reward: a blend of the objectives, from which none can be recovered."
        yield _map(
            bench.key(baseline), str(baseline), reading, _on_the_grid(world, learned[baseline])
        )
    ours = fit(training, 3, seed=seed)
    targets = np.vstack([world.weights, quality])
    aligned = align(ours.weights, world.weights, answers.probe())
    estimates = {"MOBT": [*aligned, aligned.mean(axis=0)]}
    estimates |= {str(baseline): [weights] * len(targets) for baseline, weights in learned.items()}
    yield Table(
        bench.key("correlations"),
        f"Correlation with each true reward, from {pairs:,} pairs",
        f"MOBT's objectives are rotated to the truth; a baseline has only one. Seed {seed}.",
        ["Model", *world.objectives, "their mean"],
        [
            [name, *(_agreement(world, *both) for both in zip(rows, targets, strict=True))]
            for name, rows in estimates.items()
        ],
    )
    yield losses_table(folds, contest(folds, folds.predict([ours]), 3), bench.key("losses"))


def _on_the_grid(world: World, weights: np.ndarray) -> np.ndarray:
    return np.where(world.totals.any(axis=0), weights, np.nan).reshape(SIDE, SIDE)


def _agreement(world: World, learned: np.ndarray, true: np.ndarray) -> str:
    is_free = world.totals.any(axis=0)
    return f"{np.corrcoef(learned[is_free], true[is_free])[0, 1]:.2f}"


def _map(
    key: str, title: str, reading: str, cells: np.ndarray, limits: tuple[float, float] | None = None
) -> Figure:
    numbers = [str(i + 1) for i in range(SIDE)]
    extent = (-0.5, SIDE - 0.5) * 2
    return Figure(
        key,
        title,
        f"Brighter cells pay more, and blank ones are obstacles. {reading}".strip(),
        Axis("Column", numbers),
        Axis("Row", numbers[::-1]),
        heatmap=Heatmap("Reward a step", cells[::-1].tolist(), extent, limits),
    )
