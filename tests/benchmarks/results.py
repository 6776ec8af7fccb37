"""Whether the default tests hold their level, over whole simulated studies in a dozen designs.

    python -m tests.benchmarks.results [--studies N] [--seed S] [--peer N]

Each design is run with no difference and with one planted. With R and lmerTest installed, the
first `--peer` studies of both kinds go through lmerTest too.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats

from modeling.statistics.differences import find_effects
from modeling.statistics.sample import FactorKind, Sample
from modeling.statistics.simulation import Layout, RatingCrowd, Spreads
from modeling.threads import one_thread

PEER = """
suppressMessages(library(lmerTest))
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1])
for (study in split(rows, rows$study)) {
  started <- proc.time()[[1]]
  for (name in intersect(c("agent", "condition", "task"), names(study))) {
    study[[name]] <- if (length(unique(study[[name]])) > 1) study[[name]] - 0.5 else 0
  }
  p <- tryCatch({
    model <- suppressMessages(suppressWarnings(lmer(as.formula(arguments[2]), study)))
    coef(summary(model))[arguments[3], "Pr(>|t|)"]
  }, error = function(e) NaN)
  cat(p, proc.time()[[1]] - started, "\\n")
}
"""


@dataclass(frozen=True)
class Design:
    """`draw` makes one study, given the difference. `formula` is what a statistician would fit."""

    name: str
    difference: float
    draw: Callable[[float, np.random.Generator], Sample]
    formula: str
    tested: str = "agent"


def ratings(
    name, people, /, layout, difference, *, dropout=0.0, mean=0.4, tested="agent", **spreads
):
    @cache
    def crowd(planted):
        return RatingCrowd(Spreads(**spreads), planted, mean, FactorKind(tested))

    def draw(planted, rng):
        sample = crowd(planted).study(layout, people, rng)
        each = len(sample.values) // people
        leaves_after = np.where(rng.random(people) < dropout, rng.integers(1, each, people), each)
        kept = np.arange(len(sample.values)) % each < leaves_after[sample.people]
        factors = [replace(factor, codes=factor.codes[kept]) for factor in sample.factors]
        clips = {"clip": sample.clips["clip"][kept]}
        return Sample(sample.values[kept], sample.people[kept], clips, factors)

    formula = "value ~ agent + (1|person) + (1|person:agent) + (1|clip)"
    if layout.conditions > 1:
        formula = formula.replace("~ agent", "~ agent * condition") + " + (1|clip:condition)"
    return Design(name, difference, draw, formula, tested)


def comparisons(name, people, clips, pairs, difference):
    """Each answer is 1, 0 or −1, from the two clips' worth, the person's liking and noise."""

    def answers(shift, clip_difference, liking, rng):
        seen = shift + clip_difference + liking + rng.standard_normal(len(liking))
        return np.sign(seen) * (np.abs(seen) > 0.4)

    @cache
    def shift_for(planted):
        sd = np.sqrt(2 * 0.4**2 + 0.5**2 + 1)
        return optimize.brentq(
            lambda s: stats.norm.sf(0.4, s, sd) - stats.norm.cdf(-0.4, s, sd) - planted, -5, 5
        )

    def draw(planted, rng):
        person = np.repeat(np.arange(people), pairs)
        a, b = rng.integers(clips, size=(2, len(person)))
        worth = rng.normal(0, 0.4, (2, clips))
        liking = rng.normal(0, 0.5, people)[person]
        values = answers(shift_for(planted), worth[0, a] - worth[1, b], liking, rng)
        return Sample(values, person, {"clip_a": a, "clip_b": b})

    formula = "value ~ 1 + (1|person) + (1|clip_a) + (1|clip_b)"
    return Design(name, difference, draw, formula, "(Intercept)")


DESIGNS = (
    ratings("10 people, 3 clips", 10, Layout(3, 6), 1.0),
    ratings("40 people, 4 clips, 10 windows", 40, Layout(4, 4, answers_per_clip=10), 0.7),
    ratings("40 people, 4 clips all alike", 40, Layout(4, 8), 0.3, clips=0, conditions=0),
    ratings("200 people, 3 clips", 200, Layout(3, 6), 0.8),
    ratings("200 people, 20 clips", 200, Layout(20, 6), 0.25),
    ratings("20 people, 10 clips", 20, Layout(10, 8), 0.5),
    ratings(
        "Conditions: 200 people, 4 clips",
        200,
        Layout(4, 8, conditions=2),
        0.35,
        tested="condition",
        conditions=0.2,
    ),
    ratings(
        "Conditions: 30 people, 6 clips",
        30,
        Layout(6, 6, conditions=2),
        0.6,
        tested="condition",
        conditions=0.2,
    ),
    ratings("Half drop out: 60 people, 5 clips", 60, Layout(5, 8), 0.6, dropout=0.5),
    ratings(
        "Ceiling: 50 people, 6 clips",
        50,
        Layout(6, 6),
        0.3,
        mean=1.6,
        people=0.3,
        liking=0.15,
        clips=0.15,
        conditions=0,
        viewings=0.2,
        answers=0.5,
    ),
    comparisons("Comparisons: 30 people, 4 clips", 30, 4, 6, 0.45),
    comparisons("Comparisons: 100 people, 10 clips", 100, 10, 8, 0.25),
)
# Fewer clips than the tests are meant for, and so apart from the mean.
TWO_CLIPS = ratings("40 people, 2 clips", 40, Layout(2, 4), 1.0)


def estimate(design, sample):
    effects = find_effects(sample)
    if design.tested == "(Intercept)":
        return effects.model and effects.model.mean({})
    return next((d.estimate for d in effects.differences if d.factor.name == design.tested), None)


def peer(design, samples):
    """lmerTest's p-value and CPU time for each study."""
    tables = []
    for study, sample in enumerate(samples):
        rows = sample.averaged()
        columns = {factor.name: factor.codes for factor in rows.factors} | dict(rows.clips)
        tables.append(
            pd.DataFrame(columns).assign(value=rows.values, person=rows.people, study=study)
        )
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder) / "peer.R", Path(folder) / "rows.csv"
        script.write_text(PEER)
        pd.concat(tables).to_csv(table)
        command = ["Rscript", script, table, design.formula, design.tested]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.array(printed.split(), dtype=float).reshape(-1, 2).T


def run(design, studies, seed, with_peer):
    row = {"design": design.name}
    for case, planted in enumerate((0.0, design.difference)):
        rng = np.random.default_rng([seed, (*DESIGNS, TWO_CLIPS).index(design), case])
        samples = [design.draw(planted, rng) for _ in range(studies)]
        started = time.process_time()
        found = [estimate(design, sample) for sample in samples]
        own_s = (time.process_time() - started) / studies
        is_significant = np.array([bool(e and e.p < 0.05) for e in found])
        tested = [e for e in found if e]
        name = ("false positives", "power")[case]
        row[name] = 100 * is_significant.sum() / len(tested)
        row["no test"] = row.get("no test", 0) + studies - len(tested)
        if planted:
            row["coverage"] = 100 * np.mean([e.low < planted < e.high for e in tested])
        if with_peer:
            p, seconds = peer(design, samples[:with_peer])
            row[f"{name}: ours − lmerTest"] = 100 * np.mean(
                1.0 * is_significant[:with_peer] - (p < 0.05)
            )
            row["lmerTest's time / ours"] = seconds.mean() / own_s
    return row


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--peer", type=int, default=100)
    options = parser.parse_args()
    with_peer = min(options.peer, options.studies) if shutil.which("Rscript") else 0
    with one_thread():
        table = pd.DataFrame(run(d, options.studies, options.seed, with_peer) for d in DESIGNS)
        beyond = pd.DataFrame([run(TWO_CLIPS, options.studies, options.seed, 0)])
    table = table.set_index("design")
    table.loc["Mean"] = table.mean()
    print(pd.concat([table, beyond.set_index("design")]).round(1).to_string())


if __name__ == "__main__":
    main()
