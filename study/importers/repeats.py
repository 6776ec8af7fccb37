"""Telling a table's new rows from those that an earlier import brought.

A row's id is its visit's, a digest of its gist (who saw what and said what), and a digest of the
gist, the numbers that came with it, and how many equal rows came before. So equal rows are separate
answers, and a file that was saved again, sorted or added to is known by its content. A file that
partly repeats an earlier one may be a correction or more answers, and is refused. So is one that
gives the same answers again with columns added or removed, which changes every id.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.importers.items import NAMELESS
from study.importers.plan import Answers, plain_rows
from study.importers.table import Table
from study.records import Rating, derived_id
from study.store import Store

_UNNAMED = "t"  # Starts the id of the visit that stands for a table with no participants.
_GIST_DIGITS = 6
_TOO_FEW_TO_TELL = 4
_BEYOND_CHANCE = 8  # Equal answers in a row.


class _Row(NamedTuple):
    """`item` is the name of what was rated, or of what stood on the left."""

    id: str
    task: str | None
    item: str | None
    answer: int | str | None


def row_keys(groups: pd.Series, gist: pd.DataFrame, numbers: pd.DataFrame) -> pd.Series:
    """Stored ids are made of these, so how they are computed must never change."""
    said = _digests(gist)
    content = pd.Series(said + _digests(numbers), index=groups.index)
    earlier = content.groupby([groups, content], sort=False).cumcount().to_numpy(np.uint64)
    numbered = _mixed(content.to_numpy() + earlier)
    both = np.stack([said, numbered], axis=1).astype(">u8").view(np.uint8)
    kept = both[:, 8 - _GIST_DIGITS // 2 :]
    keys = kept.tobytes().hex(" ", kept.shape[1]).split()
    return pd.Series(keys, index=groups.index, dtype=object)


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
    clip, item, answer = (
        ("clip", "clip", "value") if kind is Rating else ("left_clip", "left", "outcome")
    )
    stored: dict[str, list[_Row]] = defaultdict(list)
    visits = set(rows["visit"].tolist())
    for visit, *row in store.query(
        f"SELECT visit, t.id, task, name, {answer} FROM {kind.table} t "
        f"JOIN clips ON clips.id = t.{clip} ORDER BY visit, position"
    ):
        if visit in visits or visit.startswith(_UNNAMED):
            stored[visit].append(_Row._make(row))
    if not stored:
        return
    given = list(map(_Row._make, plain_rows(rows[["id", "task", item, answer]])))
    again: dict[str, list[_Row]] = defaultdict(list)
    for visit, row in zip(rows["visit"].tolist(), given, strict=True):
        if visit in stored:
            again[visit].append(row)
    if fault := _partly_repeated(again, stored) or _answered_again(given, again, stored):
        row, cause = fault
        _refuse(table, rows.index[given.index(row)], cause.format(kind.table))


def _partly_repeated(
    again: dict[str, list[_Row]], stored: dict[str, list[_Row]]
) -> tuple[_Row, str] | None:
    """Each person's rows of each task are judged together."""
    apart: list[tuple[list[_Row], list[_Row]]] = []
    repeated = False
    for visit, rows in again.items():
        earlier = _by_task(stored[visit])
        for task, new in _by_task(rows).items():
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
    if len(pairs) >= _TOO_FEW_TO_TELL and all(_gist(a.id) == _gist(b.id) for a, b in pairs):
        return pairs[0][1], "has these {}, with other numbers beside them"
    return None


def _answered_again(
    given: list[_Row], again: dict[str, list[_Row]], stored: dict[str, list[_Row]]
) -> tuple[_Row, str] | None:
    """Whether the people met again, or a table with no names, all seem to repeat themselves."""
    cause = "has these {}, from a table with other columns"
    known = {row.id for rows in stored.values() for row in rows}
    if not known.isdisjoint(row.id for row in given):
        return None
    unnamed = (rows for visit, rows in stored.items() if visit.startswith(_UNNAMED))
    if any(_likeness(old, given) >= _BEYOND_CHANCE for old in unnamed):
        return given[0], cause
    alike = {
        new[0]: max(
            _likeness(old, new) for old in (stored[visit], *_by_task(stored[visit]).values())
        )
        for visit, new in again.items()
    }
    echoes = [row for row, likeness in alike.items() if likeness]
    if sum(alike.values()) >= _BEYOND_CHANCE and len(echoes) >= 0.9 * len(alike):
        return echoes[0], cause
    return None


def _likeness(old: list[_Row], new: list[_Row]) -> int:
    """How many answers agree, if all do. In another order, which is likelier, they count as 3."""
    if len(old) != len(new):
        return 0
    _, *old_names, old_answers = zip(*old, strict=True)
    _, *new_names, new_answers = zip(*new, strict=True)
    for ours, theirs in zip(old_names, new_names, strict=True):
        if all(named := [set(ours) - NAMELESS, set(theirs) - NAMELESS]) and named[0] != named[1]:
            return 0
    if old_answers == new_answers:
        return len(new)
    return min(len(new), 3) if Counter(old_answers) == Counter(new_answers) else 0


def _by_task(rows: list[_Row]) -> dict[str | None, list[_Row]]:
    tasks = defaultdict(list)
    for row in rows:
        tasks[row.task].append(row)
    return tasks


def _refuse(table: Table, row: int, cause: str) -> None:
    raise StudyError(
        f"{table.path}: row {row}: in the study this participant already {cause}. To correct "
        "answers, import into a new study. To add some, put them below the earlier file's rows, "
        "or give the participant another name."
    )


def _resembles(stored: Sequence[str], keys: Sequence[str]) -> bool:
    old, new = set(stored), set(keys)
    pairs = list(zip(stored, keys, strict=False))
    in_place = sum(_gist(a) == _gist(b) for a, b in pairs)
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


def _gist(row_id: str) -> str:
    return row_id.rpartition("-")[2][:_GIST_DIGITS]


def _digests(frame: pd.DataFrame) -> np.ndarray:
    """64 bits a row: a sum over its cells, so the columns' order and missing cells do not count."""
    sums = np.zeros(len(frame), dtype=np.uint64)
    for name, column in frame.items():
        given = column.notna().to_numpy()
        if column.dtype.kind in "iufb":
            bits = (column[given].to_numpy(dtype=float) + 0.0).view(np.uint64)  # No minus zero.
        else:
            codes, texts = column[given].factorize()
            bits = np.array([_text_bits(text) for text in texts], dtype=np.uint64)[codes]
        sums[given] += _mixed(_mixed(bits) + np.uint64(_text_bits(str(name))))
    return sums


def _text_bits(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, spelt out because no library's hash promises to stay the same."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
