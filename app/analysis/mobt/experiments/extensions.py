"""Experiments on what the default fit adds to the paper's."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import pandas as pd

from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Table
from app.analysis.mobt.experiments.curves import TEST_KL
from app.analysis.mobt.experiments.setup import (
    CORRELATED,
    HOPPER,
    METHODS,
    SHUFFLED_GRID,
    SMALL,
    ExperimentSetup,
    mean_curve,
    ratio,
    seeds_of,
)
from modeling.worlds import runs
from modeling.worlds.teachers import TEACHERS, Teacher

_RESAMPLES = 200
_LABELS = Axis("Labels", log=True)
_COVERED = {"quality": "Quality", "conflict": "Conflict", "offsets": "α, β, index"}
_COUNTED = {"right": "Right", "settled": "Called settled", "settled_wrongly": "Settled, but wrong"}


def _worlds(setup: ExperimentSetup, *full: str) -> list[str]:
    return setup.available(*setup.size(full, (SMALL,)))


def _means(part: pd.DataFrame, columns: Iterable[Hashable], style: str) -> list[str]:
    return [f"{part[column].mean():{style}}" for column in columns]


def accuracy(setup: ExperimentSetup) -> Iterator[Finding]:
    sizes, rows = setup.size((150, 300, 500, 1_000, 10_000), (150, 500)), []
    for world in _worlds(setup, SHUFFLED_GRID, HOPPER, CORRELATED, SMALL):
        found = yield from setup.runs(runs.accuracy, world, 10, pairs=sizes)
        series = [mean_curve(METHODS[m], found, "pairs", m, i) for i, m in enumerate(METHODS)]
        series.append(mean_curve("p / 2N", found, "pairs", "floor", NEUTRAL, Mark.DASHED))
        reading = f"An efficient fit approaches p / 2N; a good prior can beat it. {seeds_of(found)}"
        yield Figure(setup.key(world), f"Test KL: {world}", reading, _LABELS, TEST_KL, series)
        for labels, part in found.groupby("pairs"):
            ratios = ratio(part, "ours", "paper"), ratio(part, "ours", "floor")
            rows.append([world, f"{labels:,}", *_means(part, METHODS, ".4f"), *ratios])
    columns = ["World", "Labels", *METHODS.values(), "Ratio", "Over p / 2N"]
    reading = f"Nats a pair; ± a standard error. {seeds_of(found)}"
    yield Table(setup.key("table"), "Test KL beside the paper's method", reading, columns, rows)


def teachers(setup: ExperimentSetup) -> Iterator[Finding]:
    asked = {**TEACHERS, "mistake, ε = 0.2": Teacher(mistake_rate=0.2)}
    asked = setup.size(asked, {"myopic": asked["myopic"]})
    labels, rows = setup.size(1_000, 150), []
    for world in _worlds(setup, SHUFFLED_GRID, HOPPER):
        for name, teacher in asked.items():
            learn = [teacher.mistake_rate > 0]
            found = yield from setup.runs(
                runs.accuracy, world, 3, pairs=[labels], teacher=[teacher], learn_mistakes=learn
            )
            rows.append(
                [world, name, *_means(found, METHODS, ".3f"), ratio(found, "ours", "paper")]
            )
    yield Table(
        setup.key("table"),
        f"Test KL by teacher, from {labels:,} pairs",
        "KL from the noisy teacher, so the others' own departures from it count as error. The "
        f"rate of random answers is learned for those who make mistakes. {seeds_of(found)}",
        ["World", "Teacher", *METHODS.values(), "Ratio"],
        rows,
    )


def objectives(setup: ExperimentSetup) -> Iterator[Finding]:
    labels, rows = setup.size(2_000, 300), []
    cases = [(world, {"objectives": d}) for world in (SMALL, CORRELATED) for d in (1, 2, 3)]
    cases += [(world, {}) for world in _worlds(setup, SHUFFLED_GRID, HOPPER)]
    for world, shape in setup.size(cases, cases[1:2]):
        found = yield from setup.runs(runs.objective_count, world, 6, shape, pairs=[labels])
        rows.append([world, str(shape.get("objectives", 3)), *_means(found, _COUNTED, ".0%")])
    title = f"The number of objectives, chosen from {labels:,} labels"
    columns = ["World", "True number", *_COUNTED.values()]
    yield Table(setup.key("table"), title, f"Shares of runs. {seeds_of(found)}", columns, rows)


def intervals(setup: ExperimentSetup) -> Iterator[Finding]:
    sizes, rows = setup.size((250, 1_000), (250,)), []
    for world in _worlds(setup, SHUFFLED_GRID, HOPPER, CORRELATED, SMALL):
        found = yield from setup.runs(runs.coverage, world, 8, pairs=sizes)
        for labels, part in found.groupby("pairs"):
            rows.append([world, f"{labels:,}", *_means(part, _COVERED, ".0%")])
    reading = f"Quality and conflict are those of 100 new pairs in each run. {seeds_of(found)}"
    columns = ["World", "Labels", *_COVERED.values()]
    yield Table(setup.key("table"), "Coverage of 90% intervals", reading, columns, rows)


def active(setup: ExperimentSetup) -> Iterator[Finding]:
    rows = []
    for world in _worlds(setup, SHUFFLED_GRID, HOPPER, CORRELATED, SMALL):
        found = yield from setup.runs(runs.active_learning, world, 16, pairs=[setup.size(400, 200)])
        chosen, random = (
            pd.DataFrame(found[way].tolist()).melt(var_name="labels", value_name="kl")
            for way in ("active", "random")
        )
        series = [
            mean_curve("Chosen pairs", chosen, "labels", "kl", 0),
            mean_curve("Random pairs", random, "labels", "kl", 1),
        ]
        reading = f"One chosen pair in five is random, as at a kiosk. {seeds_of(found)}"
        yield Figure(setup.key(world), f"Active choice: {world}", reading, _LABELS, TEST_KL, series)
        ours, others = (pd.DataFrame(found[way].tolist()) for way in ("active", "random"))
        picks = np.random.default_rng(0).integers(len(found), size=(_RESAMPLES, len(found)))
        errors = np.std([_worth(ours.iloc[pick], others.iloc[pick]) for pick in picks], axis=0)
        for labels, worth, error in zip(
            ours.columns.tolist(), _worth(ours, others), errors, strict=True
        ):
            kls = _means(ours, [labels], ".4f") + _means(others, [labels, 2 * labels], ".4f")
            spread = f" ± {error:.1f}" if len(found) > 1 else ""
            rows.append([world, str(labels), *kls, f"{worth:.1f}{spread}"])
    yield Table(
        setup.key("table"),
        "Test KL with chosen pairs",
        "Worth is how many random labels match a chosen one, by interpolation, ± a standard "
        f"error. {seeds_of(found)}",
        ["World", "Labels", "Chosen", "Random", "Twice as many random", "Worth"],
        rows,
    )


def _worth(chosen: pd.DataFrame, random: pd.DataFrame) -> np.ndarray:
    """Both hold test KL, with a row for each seed and a column for each number of labels."""
    # Labels against KL are close to a power law, so interpolate in logarithms.
    falling = random.mean().cummin()[::-1]
    same = np.interp(np.log(chosen.mean()), np.log(falling), np.log(falling.index.to_numpy(float)))
    return np.exp(same) / chosen.columns.to_numpy(float)


def people(setup: ExperimentSetup) -> Iterator[Finding]:
    sizes = setup.size((250, 700), (125,))
    fits, covers, ties = [], [], []
    for world in _worlds(setup, SHUFFLED_GRID, HOPPER, SMALL):
        found = yield from setup.runs(runs.crowd, world, 5, pairs=sizes)
        for answers, part in found.groupby("pairs"):
            kls = *_means(part, METHODS, ".3f"), ratio(part, "ours", "paper")
            fits.append([world, str(answers), *kls, *_means(part, _COUNTED, ".0%")])
            covers.append([world, str(answers), *_means(part, [*_COVERED, "unwidened"], ".0%")])
        found = yield from setup.runs(runs.without_conflict, world, 5, pairs=sizes)
        for answers, part in found.groupby("pairs"):
            ties.append(
                [world, str(answers), *_means(part, ["ours", "davidson", "penalised"], ".4f")]
            )
    first = ["World", "Answers"]
    reading = f"Each simulated person gives {runs.PAIRS_A_PERSON} answers. {seeds_of(found)}"
    yield Table(
        setup.key("fits"),
        "People who differ: test KL, and the number of objectives",
        f"KL is from the whole population's answers. {reading}",
        [*first, *METHODS.values(), "Ratio", *_COUNTED.values()],
        fits,
    )
    yield Table(
        setup.key("coverage"),
        "People who differ: coverage of 90% intervals",
        f"The last column takes all the answers as independent. {reading}",
        [*first, *_COVERED.values(), "Not widened"],
        covers,
    )
    yield Table(
        setup.key("davidson"),
        "Where nobody answers “incomparable”: log loss on new people",
        f"Nats an answer. {reading}",
        [*first, "Default fit", "Davidson", "Davidson, penalised"],
        ties,
    )
