"""What people answered, before any model: means of people's means, and counts of wins."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.analysis.results.measures import Measure
from modeling.statistics.preferences import AgentPair
from study.trials.comparisons import Outcome


@dataclass(frozen=True)
class Mean:
    """The answers in one cell. `of_people` holds each person's mean there."""

    levels: tuple[str, ...]
    of_people: np.ndarray
    answers: int

    @property
    def value(self) -> float:
        return float(self.of_people.mean())

    @property
    def sd(self) -> float | None:
        return float(self.of_people.std(ddof=1)) if len(self.of_people) > 1 else None


@dataclass(frozen=True)
class Tally:
    """How the comparisons between two agents went."""

    a: str
    b: str
    a_won: int
    b_won: int
    equal: int
    incomparable: int
    people: int

    @property
    def answers(self) -> int:
        return self.a_won + self.b_won + self.equal + self.incomparable


def means_by(measure: Measure, columns: Sequence[str]) -> list[Mean]:
    """For each cell of the columns that has answers, in alphabetical order."""
    rows = measure.rows
    counts = rows.get("count", 1)
    sums = rows.assign(total=rows["value"].astype(float) * counts, answers=counts)
    people = sums.groupby([*columns, "participant"])[["total", "answers"]].sum()
    values, answers = (people["total"] / people["answers"]).to_numpy(), people["answers"].to_numpy()
    if not columns:
        return [Mean((), values, int(answers.sum()))]
    cells = people.reset_index().groupby(list(columns)).indices
    return [
        Mean(
            tuple(map(str, key)) if isinstance(key, tuple) else (str(key),),
            values[places],
            int(answers[places].sum()),
        )
        for key, places in cells.items()
    ]


def tallies(pairs: Mapping[AgentPair, Measure]) -> Iterator[Tally]:
    for (a, b), measure in pairs.items():
        a_won, b_won, equal, incomparable = map(int, _outcome_counts(measure.rows).sum(axis=0))
        yield Tally(a, b, a_won, b_won, equal, incomparable, measure.rows["participant"].nunique())


def clip_tallies(pairs: Mapping[AgentPair, Measure]) -> dict[tuple[str, str], np.ndarray]:
    """By agent and clip: its wins, losses, equal answers and incomparable ones."""
    totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(4, dtype=int))
    for (a, b), measure in pairs.items():
        rows, counts = measure.rows, _outcome_counts(measure.rows)
        for agent, column, own in ((a, "clip_a", counts), (b, "clip_b", counts[:, [1, 0, 2, 3]])):
            for clip, places in rows.groupby(column).indices.items():
                totals[agent, str(clip)] += own[places].sum(axis=0)
    return dict(totals)


def _outcome_counts(rows: pd.DataFrame) -> np.ndarray:
    """For each row, how many answers were for the first agent, the second, equal, incomparable."""
    value, outcome, counts = (rows[name].to_numpy() for name in ("value", "outcome", "count"))
    kinds = (value > 0, value < 0, outcome == Outcome.EQUAL, outcome == Outcome.INCOMPARABLE)
    return np.column_stack(kinds) * counts.astype(int)[:, None]
