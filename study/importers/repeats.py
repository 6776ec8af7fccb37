"""Telling a table's new rows from those that an earlier import brought.

A row's id is its visit's, a digest of its gist (who saw what and said what), and a digest of the
gist, the numbers that came with it, and how many equal rows came before. So equal rows are separate
answers, and a file that was saved again, sorted or added to is known by its content. A file that
partly repeats an earlier one may be a correction or more answers, and is refused.
"""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.importers.plan import Answers
from study.importers.table import Table
from study.records import Rating, derived_id
from study.store import Store

_UNNAMED = "t"  # Starts the id of the visit that stands for a table with no participants.
_GIST_DIGITS = 6
_TOO_FEW_TO_TELL = 4


def row_keys(groups: pd.Series, gist: pd.DataFrame, numbers: pd.DataFrame) -> pd.Series:
    """Stored ids are made of these, so how they are computed must never change."""
    said = _digests(gist)
    content = pd.Series(said + _digests(numbers), index=groups.index)
    earlier = content.groupby([groups, content], sort=False).cumcount().to_numpy(np.uint64)
    numbered = _mixed(content.to_numpy() + earlier)
    pairs = zip((said % np.uint64(16**_GIST_DIGITS)).tolist(), numbered.tolist(), strict=True)
    keys = [f"{first:06x}{second:016x}" for first, second in pairs]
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
    """`rows` has `id`, `visit` and `task`. Each person's rows of each task are judged together."""
    clip = "clip" if kind is Rating else "left_clip"
    stored: dict[tuple[str, str], list[str]] = defaultdict(list)
    visits = set(rows["visit"])
    for visit, task, row in store.query(
        f"SELECT visit, task, t.id FROM {kind.table} t JOIN clips ON clips.id = t.{clip} "
        "ORDER BY visit, position"
    ):
        if visit in visits:
            stored[visit, task].append(row)
    again = rows[rows["visit"].isin({visit for visit, _ in stored})]
    ids = again["id"].to_numpy()
    apart: list[tuple[int, list[str], list[str]]] = []
    for group, members in again.groupby(["visit", "task"], sort=False).indices.items():
        old, new = stored.get(group, []), list(ids[members])
        old_set, new_set = set(old), set(new)
        if old_set <= new_set or new_set <= old_set:
            continue
        first = again.index[next(i for i in members if ids[i] not in old_set)]
        if not all(row.startswith(f"{group[0]}-") for row in old):
            _refuse(table, first, f"has {kind.table} of this task that came from no such table")
        if old_set & new_set:
            _refuse(table, first, f"has {kind.table}, and the file repeats some but lacks others")
        apart.append((first, old, new))
    pairs = [pair for _, old, new in apart for pair in zip(old, new, strict=False)]
    if len(pairs) >= _TOO_FEW_TO_TELL and all(_gist(old) == _gist(new) for old, new in pairs):
        _refuse(table, apart[0][0], f"has these {kind.table}, with other numbers beside them")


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
