"""Telling a table's new rows from those that an earlier import brought.

A file that partly repeats an earlier one may be a correction or more answers, and is refused. So is
one that gives the same answers again with other columns or names, which changes every id.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from study.errors import StudyError
from study.importers.echoes import Row, by_task, echo_of_people, echo_of_table
from study.importers.plan import Answers, plain_rows
from study.importers.row_keys import gist_of
from study.importers.table import Table
from study.records import Rating, derived_id
from study.store import Store

_UNNAMED = "t"  # Starts the id of the visit that stands for a table with no participants.
_TOO_FEW_TO_TELL = 4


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


def refuse_partial_repeats(table: Table, store: Store, kind: Answers, rows: pd.DataFrame) -> None:
    """`rows` has `id`, `visit` and `task`, and the clean table's items and answers."""
    clip, item, answer, delay = (
        ("clip", "clip", "value", "delay_s")
        if kind is Rating
        else ("left_clip", "left", "outcome", "decision_s")
    )
    stored: dict[str, list[Row]] = defaultdict(list)
    visits = set(rows["visit"].tolist())
    could_be_anyone = _names_nobody(visits)
    for visit, *row in store.query(
        f"SELECT visit, position, t.id, task, name, {answer}, {delay} FROM {kind.table} t "
        f"JOIN clips ON clips.id = t.{clip} ORDER BY visit, position"
    ):
        if (
            visit in visits
            or visit.startswith(_UNNAMED)
            or (could_be_anyone and row[1].startswith(f"{visit}-"))
        ):
            stored[visit].append(Row._make(row))
    if not stored:
        return
    given: dict[str, list[Row]] = defaultdict(list)
    cells = rows[["visit", "id", "task", item, answer, delay]]
    for place, (visit, *row) in enumerate(plain_rows(cells)):
        given[visit].append(Row(place, *row))
    again = {visit: theirs for visit, theirs in given.items() if visit in stored}
    if fault := _partly_repeated(again, stored) or _answered_again(again, stored, given):
        first, cause = fault
        _refuse(table, rows.index[first.place], cause.format(kind.table))


def _partly_repeated(
    again: dict[str, list[Row]], stored: dict[str, list[Row]]
) -> tuple[Row, str] | None:
    """Each person's rows of each task are judged together."""
    apart: list[tuple[list[Row], list[Row]]] = []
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
            apart.append((old, new))
    if apart and repeated:
        return apart[0][1][0], "has other {}, though the file repeats earlier rows elsewhere"
    pairs = [pair for old, new in apart for pair in zip(old, new, strict=False)]
    if len(pairs) >= _TOO_FEW_TO_TELL and all(gist_of(a.id) == gist_of(b.id) for a, b in pairs):
        return pairs[0][1], "has these {}, with other numbers beside them"
    return None


def _answered_again(
    again: dict[str, list[Row]], stored: dict[str, list[Row]], given: dict[str, list[Row]]
) -> tuple[Row, str] | None:
    """Whether the file's new rows say what the stored rows that it lacks do."""
    lacking = _without(stored, {row.id for rows in again.values() for row in rows})
    new = _without(given, {row.id for rows in stored.values() for row in rows})
    unnamed = [rows for visit, rows in lacking.items() if visit.startswith(_UNNAMED)]
    named = [
        row for visit, rows in lacking.items() if not visit.startswith(_UNNAMED) for row in rows
    ]
    tables = [*unnamed, named] if _names_nobody(given) else unnamed
    whole = sorted((row for rows in new.values() for row in rows), key=lambda row: row.place)
    row = echo_of_people(lacking, new) or echo_of_table(tables, whole)
    return (row, "has these {}, from a table with other columns or names") if row else None


def _names_nobody(visits: Iterable[str]) -> bool:
    return any(visit.startswith(_UNNAMED) for visit in visits)


def _without(visits: dict[str, list[Row]], ids: set[str]) -> dict[str, list[Row]]:
    kept = {visit: [row for row in rows if row.id not in ids] for visit, rows in visits.items()}
    return {visit: rows for visit, rows in kept.items() if rows}


def _refuse(table: Table, row: int, cause: str) -> None:
    raise StudyError(
        f"{table.path}: row {row}: in the study this participant already {cause}. To correct "
        "answers, import into a new study. To add some, put them below the earlier file's rows, "
        "or give the participant another name."
    )


def _resembles(stored: Sequence[str], keys: Sequence[str]) -> bool:
    old, new = set(stored), set(keys)
    pairs = list(zip(stored, keys, strict=False))
    in_place = sum(gist_of(a) == gist_of(b) for a, b in pairs)
    at_the_ends = _common_start(stored, keys) + _common_start(stored[::-1], keys[::-1])
    return (
        old <= new
        or new <= old
        or at_the_ends >= max(2, len(pairs) / 2)
        or in_place >= max(_TOO_FEW_TO_TELL, 0.9 * len(pairs))
    )


def _common_start(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
