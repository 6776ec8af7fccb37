"""What the experiments share: their worlds, their seeds and their way of running a sweep."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from app.analysis.findings import Mark, Progress, Series
from modeling.worlds import hopper
from modeling.worlds.grid import grid_world, shuffled_grid_world
from modeling.worlds.lqr import lqr_world
from modeling.worlds.sweep import Sweep
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.world import World

T = TypeVar("T")

# The default fit was developed on seeds below this, in GRID, CORRELATED and SMALL.
FIRST_SEED = 1_000
GRID = "GridWorld"
SHUFFLED_GRID = "GridWorld, random obstacles"
HOPPER = "MO-Hopper"
CORRELATED = "20 correlated features"
SMALL = "6 correlated features"
LQR = "LQR"
METHODS = {"ours": "Default fit", "paper": "Paper's method"}

_WORLDS: dict[str, Callable[..., World]] = {
    GRID: grid_world,
    SHUFFLED_GRID: shuffled_grid_world,
    CORRELATED: correlated_world,
    SMALL: partial(correlated_world, objectives=2, features=6),
    LQR: lqr_world,
}


@dataclass
class ExperimentSetup:
    """The settings of one run of an experiment, with the sweep that caches its fits."""

    name: str
    quick: bool
    sweep: Sweep
    first_seed: int = FIRST_SEED
    seed_count: int | None = None
    lacked_hopper: bool = False

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def seeds(self, usual: int) -> range:
        return range(self.first_seed, self.first_seed + self.size(self.seed_count or usual, 1))

    def key(self, *parts: object) -> str:
        return ".".join(map(str, ("mobt", self.name, *parts)))

    def available(self, *worlds: str) -> list[str]:
        self.lacked_hopper = HOPPER in worlds and not hopper.is_installed()
        return [world for world in worlds if not (world == HOPPER and self.lacked_hopper)]

    def world(self, name: str, seed: int, **shape: int) -> World:
        """Each seed has a world of its own, but for MO-Hopper, whose pool takes long to make."""
        return (
            self._hopper if name == HOPPER else _WORLDS[name](np.random.default_rng(seed), **shape)
        )

    def runs(
        self,
        run: Callable[..., Mapping[str, Any]],
        world: str,
        seeds: int,
        shape: Mapping[str, int] | None = None,
        **values: Sequence[Any],
    ) -> Generator[Progress, None, pd.DataFrame]:
        """A row for each seed and each combination of `values`, with what `run` returned."""
        yield Progress(0.0, f"{self.name}: {world}")
        numbers = self.seeds(seeds)
        worlds = {seed: self.world(world, seed, **(shape or {})) for seed in numbers}
        names = ["seed", *values]
        cases = [dict(zip(names, case, strict=True)) for case in product(numbers, *values.values())]
        results = self.sweep.each(run, [{"world": worlds[case["seed"]], **case} for case in cases])
        rows = []
        for case, result in zip(cases, results, strict=True):
            rows.append({**case, **result})
            yield Progress(len(rows) / len(cases), f"{self.name}: {world}")
        return pd.DataFrame(rows)

    @cached_property
    def _hopper(self) -> World:
        return self.sweep.one(hopper.hopper_world, iterations=self.size(15, 1))


def seeds_of(runs: pd.DataFrame) -> str:
    first, last = runs["seed"].min(), runs["seed"].max()
    return f"Seed {first}." if first == last else f"Means over seeds {first} to {last}."


def mean_curve(
    label: str, runs: pd.DataFrame, x: str, y: str, colour: int, mark: Mark = Mark.LINE
) -> Series:
    """The mean over seeds, in a band of one standard error."""
    values = runs.groupby(x)[y]
    mean, error = values.mean(), values.sem().fillna(0.0)
    low, high = (mean - error).tolist(), (mean + error).tolist()
    return Series(label, mark, mean.index.tolist(), mean.tolist(), low, high, colour)


def ratio(runs: pd.DataFrame, over: str, under: str) -> str:
    """The ratio of two means, ± its standard error by the delta method."""
    value = runs[over].mean() / runs[under].mean()
    error = (runs[over] - value * runs[under]).sem() / runs[under].mean()
    return f"{value:.2f}" + (f" ± {error:.2f}" if len(runs) > 1 else "")
