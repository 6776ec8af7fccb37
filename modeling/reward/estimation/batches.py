"""Answers arranged person by person, so that many people are worked on as one array."""

from dataclasses import dataclass, replace

import numpy as np

from modeling.mobt.terms import Differences, dense
from modeling.reward.answers import Answers
from modeling.reward.estimation.layout import Kind, Layout
from modeling.reward.estimation.likelihood import Context
from modeling.reward.estimation.spread import SHARPNESS

_BATCH_ROWS = 2_500
_LARGEST = 1e3  # Times a typical φ. The answer is certain long before this.


@dataclass(frozen=True)
class Rows:
    """Some people's answers of one kind, in the order given. Arrays are (people, answers, ...).

    `values` is the unit-free φ, and `own_values` the same along the layout's directions. `source`
    is each answer's row in what was given. Padding has a count of 0.
    """

    kind: Kind
    values: np.ndarray
    own_values: np.ndarray
    outcomes: np.ndarray
    counts: np.ndarray
    times: np.ndarray
    previous: np.ndarray
    task: np.ndarray
    source: np.ndarray

    def columns(self, start: int, stop: int) -> "Rows":
        arrays = {k: v[:, start:stop] for k, v in vars(self).items() if k != "kind"}
        return Rows(self.kind, **arrays)

    def before(self, times: np.ndarray) -> "Rows":
        """Only the answers that each person gave before their time in `times` (people,)."""
        counts = self.counts * (self.times < times[:, None])
        return replace(self, counts=counts).columns(0, max((counts > 0).sum(axis=1).max(), 1))

    def sharpness(self, layout: Layout, classes: int) -> np.ndarray:
        """(classes, 1, 1): each class's factor on the signals of these answers."""
        factors = SHARPNESS[:classes, None, None] ** (self.kind is layout.kinds[0])
        return factors.astype(np.float32)

    def operands(
        self, layout: Layout, mean: np.ndarray, departures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Context]:
        """What the likelihood takes, for `departures` (people, classes, draws, size).

        The results broadcast to (..., people, classes, draws, answers).
        """
        weights, habits = layout.split(mean.astype(np.float32))
        own_weights, own_habits = layout.split(departures.astype(np.float32))
        shared = np.moveaxis(self.values @ weights[self.kind.rows].T, 2, 0)[:, :, None, None]
        own = np.moveaxis(own_weights[..., self.kind.rows, :], 3, 0) @ self.own_values.mT[:, None]
        habits = np.moveaxis((habits + own_habits)[..., self.kind.habits], 3, 0)[..., None]
        context = Context(self.previous[:, None, None], self.task[:, None, None])
        return (
            (shared + own) * self.sharpness(layout, departures.shape[1]),
            habits.clip(-20, 20),
            context,
        )


@dataclass(frozen=True)
class Batch:
    """The answers of the `people` with these numbers: `Rows` for each kind that any gave."""

    people: np.ndarray
    kinds: tuple[Rows, ...]


def batches_of(answers: Answers, layout: Layout, *, pooled: bool = False) -> list[Batch]:
    """People with like numbers of answers go together. If `pooled`, any answers make a person."""
    tables = []
    if pairs := answers.comparisons:
        count = len(pairs.counts)
        last = answers.ratings.times.max() + 1 if answers.ratings else 0
        times = last + np.arange(count) if answers.times is None else answers.times
        zeros = np.zeros(count, dtype=int)
        people = zeros if pairs.participants is None else pairs.participants
        columns = pairs.outcomes, pairs.counts, times, zeros, zeros
        tables.append(_Table(layout.kinds[0], pairs.differences, people, columns, pooled))
    if (rated := answers.ratings) and layout.tasks:
        task = layout.task_numbers(rated.tasks)
        columns = rated.levels, np.ones(len(rated)), rated.times, rated.previous, task
        tables.append(_Table(layout.kinds[1], rated.shown, rated.participants, columns, pooled))
    everyone = max(len(table.sizes) for table in tables)
    sizes = np.array([np.pad(table.sizes, (0, everyone - len(table.sizes))) for table in tables])
    groups: list[list[int]] = [[]]
    widths = np.zeros(len(tables), dtype=int)
    for person in np.lexsort(sizes):
        if sizes[:, person].any():
            widths = np.maximum(widths, sizes[:, person])
            if groups[-1] and (len(groups[-1]) + 1) * (widths.sum() + 10) > _BATCH_ROWS:
                groups.append([])
                widths = sizes[:, person]
            groups[-1].append(person)
    return [
        Batch(
            np.array(group),
            tuple(
                table.rows(np.array(group), own[group], layout)
                for table, own in zip(tables, sizes, strict=True)
                if own[group].any()
            ),
        )
        for group in groups
    ]


class _Table:
    """One kind's answers, sorted by person and time. `columns` follow those of `Rows`."""

    def __init__(
        self,
        kind: Kind,
        values: Differences,
        people: np.ndarray,
        columns: tuple[np.ndarray, ...],
        pooled: bool,
    ) -> None:
        self.kind, self.values, self.columns = kind, values, columns
        people = np.arange(len(people)) // _BATCH_ROWS if pooled else people
        self.order = np.lexsort((columns[2], people))
        self.sizes = np.bincount(people)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def rows(self, people: np.ndarray, sizes: np.ndarray, layout: Layout) -> Rows:
        is_real = np.arange(sizes.max()) < sizes[:, None]
        places = self.starts.take(people, mode="clip")[:, None] + np.arange(sizes.max())
        source = self.order[places * is_real]
        outcomes, counts, times, previous, task = (column[source] for column in self.columns)
        values = dense(self.values[source.ravel()]).reshape(*source.shape, -1)
        if self.kind is not layout.kinds[0]:
            values = values - layout.centres[task]
        values = (values * layout.per_unit).clip(-_LARGEST, _LARGEST).astype(np.float32)
        own_values = values @ layout.directions.astype(np.float32)
        counts, times = (counts * is_real).astype(np.float32), np.where(is_real, times, np.inf)
        return Rows(
            self.kind,
            values,
            own_values,
            outcomes,
            counts,
            times,
            previous,
            task,
            np.where(is_real, source, -1),
        )
