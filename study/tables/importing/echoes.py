"""Recognising answers that come again under other ids, since a column or a name has changed.

Short tables can agree by chance. With no delays or features to tell them apart, they are taken for
repeats even so: a refusal says how to add the answers, whereas nothing would show that they had
been counted twice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from study.tables.importing.items import NAMELESS

# How many answers must agree if one list only resembles the other: within a task, and across tasks.
_ENOUGH, _ENOUGH_ACROSS_TASKS = 4, 8
# How many must also be other than the commonest, to outweigh a task's name, or other measurements.
_VARIED, _BEYOND_CHANCE = 4, 30
_FEW = 0.1
_MOST_WEEDED_OUT = 0.2
_ROUNDING = 0.051
_ORDER_TELLS = 5  # So many numbers fall in a given order once in 120 times.
_MOST_TASKS = 12  # Each old task is tried against each new one.
_ANY_TASK = object()


class Row(NamedTuple):
    """`item` is the name of what was rated, or of what stood on the left. `answers` is a count."""

    place: int
    id: str
    task: str | None
    item: str | None
    answer: int | str | None
    answers: int
    delay_s: float | None


Echo = list[tuple[Row, Row]]  # Stored rows, each with the new one that says the same.
Measure = Sequence[tuple[float, float]]  # One quantity in both rows of each pair.
_Person = tuple[list[Row], list[Row]]


def by_task(rows: Iterable[Row]) -> dict[object, list[Row]]:
    tasks: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        tasks[row.task].append(row)
    return tasks


def echoes_of_people(old: Mapping[str, list[Row]], new: Mapping[str, list[Row]]) -> Iterator[Echo]:
    """Where nearly all rows repeat their person's old ones: all of those, or those of one task."""
    met: dict[tuple[object, object], list[_Person]] = defaultdict(list)
    for visit in filter(old.__contains__, new):
        before = {_ANY_TASK: old[visit], **by_task(old[visit])}
        now = {_ANY_TASK: new[visit], **by_task(new[visit])}
        tasks: Iterable[tuple[object, object]] = product(before, now)
        if max(len(before), len(now)) > _MOST_TASKS + 1:
            tasks = [(task, task) for task in now if task in before]
        for ours, theirs in tasks:
            met[ours, theirs].append((before[ours], now[theirs]))
    for (ours, theirs), people in met.items():
        enough = _ENOUGH if ours == theirs else _ENOUGH_ACROSS_TASKS
        if echo := _echo(people, enough, is_whole=theirs is _ANY_TASK):
            yield echo


def echoes_of_tables(tables: Iterable[list[Row]], new: list[Row]) -> Iterator[Echo]:
    """Where the rows repeat a table. Nothing says here that the people are the same."""
    for old in filter(None, tables if new else ()):
        recognisable = _name_items(old, new) or _same_delays(old, new)
        if echo := _echo([(old, new)], _ENOUGH_ACROSS_TASKS, in_any_order=recognisable):
            yield echo


def is_chance(echo: Echo, features: Callable[[Echo], list[Measure]]) -> bool:
    """Whether the answers may merely happen to agree, as those of someone with one button do."""
    other_task = all(len({old.task, new.task} - NAMELESS) == 2 for old, new in echo)
    changes = [new.answers - old.answers for old, new in echo if new.answers != old.answers]
    if 2 * len(changes) > len(echo):
        # Tallies list every outcome. Counts that all rose, or all fell, may be an update.
        return other_task or min(changes) < 0 < max(changes) or _are_remeasured(features(echo))
    variety = len(echo) - max(Counter(new.answer for _, new in echo).values())
    if variety >= _BEYOND_CHANCE:
        return False
    delays = [
        (old.delay_s, new.delay_s)
        for old, new in echo
        if old.delay_s is not None and new.delay_s is not None
    ]
    if delays:
        return _is_remeasured(delays)
    return (other_task and variety < _VARIED) or _are_remeasured(features(echo))


def _are_remeasured(measures: list[Measure]) -> bool:
    return 2 * sum(map(_is_remeasured, measures)) >= len(measures) > 0


def _is_remeasured(measure: Measure) -> bool:
    """False if the new numbers may be the old ones, rounded, shifted or in another unit."""
    if _are_close([old for old, _ in measure], [new for _, new in measure]):
        return False
    in_order = all(a <= b for (_, a), (_, b) in pairwise(sorted(measure)))
    return len(measure) < _ORDER_TELLS or not in_order


def _echo(
    people: list[_Person], enough: int, *, is_whole: bool = True, in_any_order: bool = True
) -> Echo:
    """Of a file's many short parts, one is bound to agree with something, so a part needs more."""
    compared = sum(min(map(len, person)) for person in people)
    echo: Echo = []
    misses = 0
    for old, new in people:
        pairs = _paired(old, new, in_any_order)
        echo += pairs
        if (misses := misses + min(len(old), len(new)) - len(pairs)) > _FEW * compared:
            return []
    is_whole &= any(len(old) == len(new) for old, new in people)
    return echo if is_whole or len(echo) >= enough else []


def _paired(old: list[Row], new: list[Row], in_any_order: bool) -> Echo:
    """The rows that agree, if the list was added to, corrected, weeded or sorted."""
    # People do give equal answers to other items, but never with equal delays.
    by_item = _name_items(old, new) and not _same_delays(old, new)

    def said(row: Row) -> object:
        return row.answer, row.item if by_item else None

    def in_place(ours: list[Row], theirs: list[Row]) -> Echo:
        return [(a, b) for a, b in zip(ours, theirs, strict=False) if said(a) == said(b)]

    def in_order(row: Row) -> tuple[str, int, float]:
        return repr(said(row)), row.answers, row.delay_s or 0

    ways = [in_place(old, new)]
    if len(old) != len(new):
        ways.append(in_place(old[-len(new) :], new[-len(old) :]))
        shorter, longer = sorted((old, new), key=len)
        if len(shorter) >= (1 - _MOST_WEEDED_OUT) * len(longer):
            rest = iter(longer)
            kept = [next((b for b in rest if said(a) == said(b)), None) for a in shorter]
            if len(found := list(filter(None, kept))) == len(shorter):
                ways.append(in_place(old, found) if shorter is old else in_place(found, new))
    elif in_any_order and Counter(map(said, old)) == Counter(map(said, new)):
        ways.append(in_place(sorted(old, key=in_order), sorted(new, key=in_order)))
    return max(ways, key=len)


def _name_items(*lists: list[Row]) -> bool:
    return all(any(row.item not in NAMELESS for row in rows) for rows in lists)


def _same_delays(old: list[Row], new: list[Row]) -> bool:
    """Of the rows that both lists reach."""
    shared = min(len(old), len(new))
    ours, theirs = (
        [row.delay_s for row in rows[:shared] if row.delay_s is not None] for rows in (old, new)
    )
    return bool(ours) and len(ours) == len(theirs) and _are_close(ours, theirs)


def _are_close(ours: list[float], theirs: list[float]) -> bool:
    return all(abs(a - b) < _ROUNDING for a, b in zip(sorted(ours), sorted(theirs), strict=True))
