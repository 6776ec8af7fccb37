"""Recognising answers that come again under other ids, since a column or a name has changed.

Short tables can agree by chance. They are taken for repeats even so: a refusal says how to add the
answers, whereas nothing would show that they had been counted twice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

from study.importers.items import NAMELESS

_BEYOND_CHANCE = 8  # Equal answers in a row.
_FEW = 0.1
_ROUNDING_S = 0.051
_MOST_TASKS = 12  # Each old task is tried against each new one.
_ANY_TASK = object()


class Row(NamedTuple):
    """`item` is the name of what was rated, or of what stood on the left."""

    place: int
    id: str
    task: str | None
    item: str | None
    answer: int | str | None
    delay_s: float | None


def by_task(rows: Iterable[Row]) -> dict[object, list[Row]]:
    tasks: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        tasks[row.task].append(row)
    return tasks


def echo_of_people(old: Mapping[str, list[Row]], new: Mapping[str, list[Row]]) -> Row | None:
    """A new row, if nearly everyone repeats their old rows: all, or those of one task."""
    met: dict[tuple[object, object], list[tuple[list[Row], list[Row]]]] = defaultdict(list)
    for visit in filter(old.__contains__, new):
        before, now = _parts(old[visit]), _parts(new[visit])
        for tasks, rows in zip(
            product(before, now), product(before.values(), now.values()), strict=True
        ):
            met[tasks].append(rows)
    echoes = (_echo(people, is_part=task is not _ANY_TASK) for (_, task), people in met.items())
    return next(filter(None, echoes), None)


def _echo(people: list[tuple[list[Row], list[Row]]], *, is_part: bool) -> Row | None:
    """Of a file's many short parts, one is bound to agree with something by chance."""
    first, total, misses = None, 0.0, 0
    for old, new in people:
        if evidence := _evidence(old, new, is_part=is_part):
            first, total = first or new[0], total + evidence
        elif (misses := misses + 1) > _FEW * len(people):
            return None
    return first if total >= 1 else None


def echo_of_table(tables: Iterable[list[Row]], new: list[Row]) -> Row | None:
    """A new row, if they repeat a table. Nothing says here that the people are the same."""
    for old in filter(None, tables if new else ()):
        recognisable = _names(old, "item") and _names(new, "item")
        if _evidence(old, new, in_any_order=bool(recognisable or _same_delays(old, new))) >= 1:
            return new[0]
    return None


def _parts(rows: list[Row]) -> dict[object, list[Row]]:
    tasks = by_task(rows)
    return {_ANY_TASK: rows, **(tasks if len(tasks) <= _MOST_TASKS else {})}


def _evidence(
    old: list[Row], new: list[Row], *, in_any_order: bool = True, is_part: bool = False
) -> float:
    """1 if the answers are the same. Short parts, or lists that only start alike, count less."""
    shared = min(len(old), len(new))
    is_whole, old, new = len(old) == len(new), old[:shared], new[:shared]
    ours, theirs = [row.answer for row in old], [row.answer for row in new]
    if ours != theirs and not (is_whole and in_any_order and _tally(old, new) == _tally(new, old)):
        return 0
    same_delays = _same_delays(old, new)
    # People do give equal answers to other clips and tasks, but never with equal delays.
    if _renamed(old, new, "item") and not same_delays:
        return 0
    if _renamed(old, new, "task") and same_delays is False:
        return 0
    return 1 if is_whole and not is_part else shared / _BEYOND_CHANCE


def _tally(rows: list[Row], others: list[Row]) -> Counter[object]:
    by_item = _names(rows, "item") == _names(others, "item") != set()
    return Counter((row.answer, row.item if by_item else None) for row in rows)


def _names(rows: list[Row], field: str) -> set[str | None]:
    return {getattr(row, field) for row in rows} - NAMELESS


def _renamed(old: list[Row], new: list[Row], field: str) -> bool:
    ours, theirs = _names(old, field), _names(new, field)
    return bool(ours and theirs) and ours != theirs


def _same_delays(old: list[Row], new: list[Row]) -> bool | None:
    """None unless both have delays."""
    ours, theirs = (sorted(r.delay_s for r in rows if r.delay_s is not None) for rows in (old, new))
    if not (ours and theirs):
        return None
    pairs = zip(ours, theirs, strict=False)
    return len(ours) == len(theirs) and all(abs(a - b) < _ROUNDING_S for a, b in pairs)
