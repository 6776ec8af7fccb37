"""Telling a table's new rows from those that an earlier import brought.

A file that partly repeats an earlier one may be a correction or more answers, and is refused. So is
one that gives the same answers again with other columns or names, which changes every id.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.frames import Frames
from study.records import TrialStatus, derived_id
from study.selection import EVERYTHING
from study.store import Store
from study.tables.importing.echoes import (
    Echo,
    Measure,
    Row,
    by_task,
    echoes_of_people,
    echoes_of_tables,
    is_chance,
)
from study.tables.importing.plan import Answers, plain_rows
from study.tables.importing.trials import name_key
from study.tables.reading.table import Table
from study.trials.ratings import Rating

_UNNAMED = "t"  # Starts the id of the visit that stands for a table with no participants.
_MOST_EQUAL_BY_CHANCE = 0.05
_MOST_IN_RUNS = 0.1  # Of those: in a large file, some stand together by chance too.
_MORE_ROWS = "put them below the earlier file's rows, or give the participant another name"
_A_LATER_SESSION = f"name their sitting in a column called session, or {_MORE_ROWS}"


def unnamed_visit(table: Table, store: Store, kind: Answers, keys: list[str]) -> str:
    """The visit of a table that names nobody: an earlier table's, if this is that one again."""
    earlier: dict[str, list[str]] = defaultdict(list)
    for visit, row in store.query(
        f"SELECT visit, id FROM {kind.table} WHERE visit GLOB '{_UNNAMED}*' "
        "ORDER BY visit, position"
    ):
        earlier[visit].append(row.removeprefix(f"{visit}-"))
    for visit, stored in earlier.items():
        shared = min(len(stored), len(keys))
        if stored[:shared] == keys[:shared] or set(stored) == set(keys):
            return visit
    if any(_resembles(stored, keys) for stored in earlier.values()):
        raise StudyError(
            f"{table.path}: is much like a table imported before, but does not just add rows at "
            "its end. If it corrects that table, import it into a new study. If these are other "
            "answers, add a participant column."
        )
    return _UNNAMED + derived_id(keys)[1:]


def is_later_session(kind: Answers, rows: pd.DataFrame, stored: set[str]) -> bool:
    """Whether some rows equal stored ones, but only by chance: timeouts, and a stray delay.

    Files that overlap share a run of rows, or a person's first.
    """
    equal = rows["id"].isin(stored)
    if not equal.any():
        return False
    delays = rows["delay_s" if kind is Rating else "decision_s"]
    timed = delays.notna() & (rows["status"] == TrialStatus.ANSWERED)
    earlier = Counter(row.partition("-")[0] for row in stored)
    met = equal.groupby(rows["visit"]).sum()
    timed &= rows["visit"].isin(earlier.keys())
    strays = equal[timed]
    in_runs = strays & strays.groupby(rows["visit"]).shift(fill_value=True)
    return bool(
        len(strays) > met.sum()
        and strays.mean() <= _MOST_EQUAL_BY_CHANCE
        and in_runs.sum() <= _MOST_IN_RUNS * strays.sum()
        and not any(0 < count == earlier[str(visit)] for visit, count in met.items())
    )


def refuse_partial_repeats(
    table: Table, store: Store, kind: Answers, rows: pd.DataFrame, numbers: pd.DataFrame
) -> None:
    """`rows` has `id`, `visit` and `task`, and the clean table's items and answers.

    `numbers` has their features, if any.
    """
    clip, item, answer, count, delay = (
        ("clip", "clip", "value", "1", "delay_s")
        if kind is Rating
        else ("left_clip", "left", "outcome", "count", "decision_s")
    )
    stored: dict[str, list[Row]] = defaultdict(list)
    visits = set(rows["visit"].tolist())
    could_be_anyone = _names_nobody(visits)
    key_of = cache(lambda name: name and name_key(name))
    for visit, place, row, task, name, *said in store.query(
        f"SELECT visit, position, t.id, task, name, {answer}, {count}, {delay} FROM {kind.table} t "
        f"JOIN clips ON clips.id = t.{clip} ORDER BY visit, position"
    ):
        if (
            visit in visits
            or visit.startswith(_UNNAMED)
            or (could_be_anyone and row.startswith(f"{visit}-"))
        ):
            stored[visit].append(Row(place, row, task, key_of(name), *said))
    if not stored:
        return
    given: dict[str, list[Row]] = defaultdict(list)
    cells = rows.reindex(columns=["visit", "id", "task", item, answer, count, delay], fill_value=1)
    for place, (visit, row, task, name, *said) in enumerate(plain_rows(cells)):
        given[visit].append(Row(place, row, task, key_of(name), *said))
    again = {visit: theirs for visit, theirs in given.items() if visit in stored}
    if fault := _partly_repeated(again, stored):
        first, cause = fault
        _refuse(table, rows.index[first.place], cause.format(kind.table), _A_LATER_SESSION)
    features = partial(_features, Frames(store, EVERYTHING, True), numbers)
    for echo in _echoes(again, stored, given):
        if not is_chance(echo, features):
            cause = f"has these {kind.table}, from a table with other columns, numbers or names"
            _refuse(table, rows.index[min(new.place for _, new in echo)], cause, _MORE_ROWS)


def _partly_repeated(
    again: dict[str, list[Row]], stored: dict[str, list[Row]]
) -> tuple[Row, str] | None:
    """Each person's rows of each task are judged together."""
    apart: Row | None = None
    repeated = False
    for visit, rows in again.items():
        earlier = by_task(stored[visit])
        for task, new in by_task(rows).items():
            old = earlier[task]
            old_ids, new_ids = {row.id for row in old}, {row.id for row in new}
            if old_ids <= new_ids or new_ids <= old_ids:
                repeated |= bool(old)
                continue
            first = next(row for row in new if row.id not in old_ids)
            if not all(row.startswith(f"{visit}-") for row in old_ids):
                return first, "has {} of this task that came from no such table"
            if old_ids & new_ids:
                return first, "has {}, and the file repeats some but lacks others"
            apart = apart or first
    if apart and repeated:
        return apart, "has other {}, though the file repeats earlier rows elsewhere"
    return None


def _echoes(
    again: dict[str, list[Row]], stored: dict[str, list[Row]], given: dict[str, list[Row]]
) -> Iterator[Echo]:
    """Where the file's new rows say what the stored rows that it lacks do."""
    lacking = _without(stored, {row.id for rows in again.values() for row in rows})
    new = _without(given, {row.id for rows in stored.values() for row in rows})
    unnamed = [rows for visit, rows in lacking.items() if visit.startswith(_UNNAMED)]
    named = [
        row for visit, rows in lacking.items() if not visit.startswith(_UNNAMED) for row in rows
    ]
    tables = [*unnamed, named] if _names_nobody(given) else unnamed
    whole = sorted((row for rows in new.values() for row in rows), key=lambda row: row.place)
    yield from echoes_of_people(lacking, new)
    yield from echoes_of_tables(tables, whole)


def _features(frames: Frames, numbers: pd.DataFrame, echo: Echo) -> list[Measure]:
    """The left items' features that both the study and the file give."""
    given = numbers.filter(regex="^left_").iloc[[new.place for _, new in echo]]
    if given.columns.empty:
        return []
    stored = frames.comparisons.set_index("id").loc[[old.id for old, _ in echo]]
    return [
        list(zip(sums[:, 0], given[f"left_{name}"], strict=True))
        for name, sums in frames.features(stored).items()
        if f"left_{name}" in given and not np.isnan(sums).any()
    ]


def _names_nobody(visits: Iterable[str]) -> bool:
    return any(visit.startswith(_UNNAMED) for visit in visits)


def _without(visits: dict[str, list[Row]], ids: set[str]) -> dict[str, list[Row]]:
    kept = {visit: [row for row in rows if row.id not in ids] for visit, rows in visits.items()}
    return {visit: rows for visit, rows in kept.items() if rows}


def _refuse(table: Table, row: int, cause: str, remedy: str) -> None:
    raise StudyError(
        f"{table.path}: row {row}: in the study this participant already {cause}. To correct "
        f"answers, import into a new study. To add some, {remedy}."
    )


def _resembles(stored: Sequence[str], keys: Sequence[str]) -> bool:
    old, new = set(stored), set(keys)
    shared = min(len(stored), len(keys))
    in_place = sum(a == b for a, b in zip(stored, keys, strict=False))
    at_the_ends = _common_start(stored, keys) + _common_start(stored[::-1], keys[::-1])
    return old <= new or new <= old or at_the_ends >= max(2, shared / 2) or in_place >= 0.9 * shared


def _common_start(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
