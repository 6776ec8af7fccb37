"""The plan's power against that of whole simulated studies, at the size that it asks for.

python -m tests.benchmarks.planning [--studies N] [--seed S]
"""

import argparse

import numpy as np
import pandas as pd

from modeling.statistics.power import PowerCurve, is_found
from modeling.statistics.sample import FactorKind
from modeling.statistics.simulation import Layout, RatingCrowd, Spreads
from modeling.threads import one_thread

TWO_ROBOTS = Layout(4, 8, tasks=2, conditions=2)
CASES = {
    "`compare`": (RatingCrowd(Spreads(), 0.9), TWO_ROBOTS),
    "`compare`, clips alike": (RatingCrowd(Spreads(clips=0.1), 0.4), TWO_ROBOTS),
    "`compare`, by condition": (
        RatingCrowd(Spreads(), 0.4, factor=FactorKind.CONDITION),
        TWO_ROBOTS,
    ),
    "3 clips": (RatingCrowd(Spreads(), 1.0), Layout(3, 6)),
    "4 of 20 clips each": (RatingCrowd(Spreads(), 0.5), Layout(10, 4)),
    "One agent each": (RatingCrowd(Spreads(), 0.6), Layout(8, 4, one_agent_each=True)),
    "Near the ceiling": (RatingCrowd(Spreads(0.4, 0.2, 0.2, 0, 0.3, 0.5), 0.45, 1.3), Layout(6, 6)),
    "2 of 5 agents, in windows": (RatingCrowd(Spreads(), 1.0), Layout(5, 2, 5, 2, 1, 10)),
    "More clips than viewings": (RatingCrowd(Spreads(clips=0.5), 0.7), Layout(30, 2, 5, 2, 1, 10)),
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    rows = []
    with one_thread():
        for name, (crowd, layout) in CASES.items():
            curve, rng = PowerCurve(crowd, layout), np.random.default_rng(options.seed)
            people = curve.people_needed()
            found = [is_found(crowd, layout, people, rng) for _ in range(options.studies)]
            rows.append((name, people, 100 * curve.at(people), 100 * np.mean(found)))
    table = pd.DataFrame(rows, columns=["design", "people", "planned", "simulated"])
    print(table.round(1).to_string(index=False))


if __name__ == "__main__":
    main()
