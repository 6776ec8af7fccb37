"""GridWorld's rewards as heat maps: the truth, MOBT's estimate, and the scalar baselines'."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from app.analysis.findings import Axis, Figure, Finding, Heatmap, Table
from app.analysis.mobt.experiments.setup import GRID, METHODS, ExperimentSetup, seeds_of
from app.analysis.mobt.validation import losses_table
from modeling.mobt import fit
from modeling.mobt.baselines import BASELINES, Baseline, Family
from modeling.mobt.evaluation.held_out import Folds
from modeling.mobt.evaluation.model_comparison import compare_models
from modeling.worlds import runs
from modeling.worlds.grid import SIDE
from modeling.worlds.teachers import EXPERT
from modeling.worlds.world import World

_DRAWN_BASELINES = (
    Baseline(Family.BRADLEY_TERRY),
    Baseline(Family.RAO_KUPPER),
    Baseline(Family.RAO_KUPPER, incomparable_as_equal=True),
)


def reward(setup: ExperimentSetup) -> Iterator[Finding]:
    seed, labels = setup.first_seed, setup.size(1_000, 300)
    found = yield from setup.runs(runs.recovered_rewards, GRID, 10, pairs=[labels])
    world, ours = setup.world(GRID, seed), found["ours"][0]
    for row, name in enumerate(world.objectives):
        true, learned = _on_the_grid(world, world.weights[row]), _on_the_grid(world, ours[row])
        learned += np.nanmean(true) - np.nanmean(learned)
        limits = float(np.nanmin([true, learned])), float(np.nanmax([true, learned]))
        yield _map(setup.key(row, "true"), f"True reward: {name}", "", true, limits)
        reading = (
            f"From {labels:,} simulated labels. The answers fix neither the rewards' level nor "
            f"their rotation about overall quality, so both are matched to the truth. Seed {seed}."
        )
        yield _map(setup.key(row, "learned"), f"Learned reward: {name}", reading, learned, limits)
    yield _correlations(setup, found, METHODS)


def baselines(setup: ExperimentSetup) -> Iterator[Finding]:
    seed, pairs = setup.first_seed, setup.size(2_000, 300)
    found = yield from setup.runs(runs.recovered_rewards, GRID, 10, pairs=[pairs])
    world = setup.world(GRID, seed)
    title = "True overall quality: the mean of the three rewards"
    yield _map(setup.key("true"), title, "", _on_the_grid(world, world.weights.mean(axis=0)))
    for name in map(str, _DRAWN_BASELINES):
        reading = (
            f"One reward: a blend of the objectives, from which none can be recovered. Seed {seed}."
        )
        yield _map(setup.key(name), name, reading, _on_the_grid(world, found[name][0]))
    yield _correlations(setup, found, {"ours": "MOBT", **{str(b): str(b) for b in BASELINES}})
    answers = EXPERT.ask(world, 3 * pairs, np.random.default_rng(seed))
    is_fitted = np.arange(3 * pairs)[None] < pairs
    folds = Folds(answers, is_fitted * answers.counts, ~is_fitted * answers.counts, "answers")
    ours = [fit(training, 3, seed=seed) for training in folds.training_sets()]
    yield losses_table(folds, compare_models(folds, folds.predict(ours), [3]), setup.key("losses"))


def _correlations(setup: ExperimentSetup, found: pd.DataFrame, methods: Mapping[str, str]) -> Table:
    worlds = [setup.world(GRID, seed) for seed in found["seed"]]
    rows = []
    for method, name in methods.items():
        each = [_agreement(*both) for both in zip(worlds, found[method], strict=True)]
        rows.append([name, *(f"{mean:.2f}" for mean in np.mean(each, axis=0))])
    return Table(
        setup.key("correlations"),
        f"Correlation with each true reward, from {found['pairs'][0]:,} labels",
        "Over GridWorld's free cells. MOBT's objectives are first turned to face the truth. "
        f"{seeds_of(found)}",
        ["Model", *worlds[0].objectives, "their mean"],
        rows,
    )


def _on_the_grid(world: World, weights: np.ndarray) -> np.ndarray:
    return np.where(world.totals.any(axis=0), weights, np.nan).reshape(SIDE, SIDE)


def _agreement(world: World, learned: np.ndarray) -> list[float]:
    """With each objective, and then with their mean. A single learned row stands for all."""
    is_free = world.totals.any(axis=0)
    both = np.array(np.broadcast_arrays(learned, world.weights))[..., is_free]
    return [np.corrcoef(rows)[0, 1] for rows in (*both.swapaxes(0, 1), both.mean(axis=1))]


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
