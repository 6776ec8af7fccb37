"""How a table relates to the answers of its kind that a study holds.

1. With the rows of an import, in any order, it adds nothing.
2. Under an import's file name, and beginning with its rows, it adds the rest.
3. It is added if its people have no such answers, or only answers of other, named sessions.
4. Otherwise it overlaps, and the user must say what it is.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.plurals import counted
from study.records import derived_id
from study.store import Store
from study.store.imports.history import (
    VERSION_1,
    VERSION_1_TITLE,
    HeldImport,
    by_series,
    held_imports,
    summary,
)
from study.store.imports.records import ImportPart
from study.store.imports.roster import NAMELESS
from study.store.imports.rows import is_of_version_1, rows_by_origin
from study.tables.importing.checked import CheckedTable
from study.tables.importing.names import name_key
from study.tables.importing.storing.digests import (
    STORED,
    Digests,
    cell_digests,
    mixed,
    row_digests,
    text_digests,
)
from study.tables.importing.storing.overlap import Overlap, OverlapError, Relation

Series = list[HeldImport]


@dataclass(frozen=True)
class OfferedRows:
    """A checked table's rows, less deleted people's, each with its `visit`.

    The visit is just `NAMELESS` if the table names nobody. `content` is the table's, with sessions.
    """

    checked: CheckedTable
    rows: pd.DataFrame
    content: pd.DataFrame

    @cached_property
    def digests(self) -> Digests:
        return row_digests(self.content)

    @cached_property
    def signed(self) -> Digests:
        """Digests of what each row says, and of who said it."""
        codes, visits = pd.factorize(self.rows["visit"].to_numpy())
        return mixed(self.digests + _signatures(visits)[codes])

    @cached_property
    def file_digest(self) -> str:
        return derived_id(name_key(self.checked.table.path.name))

    @cached_property
    def sessions(self) -> dict[str, set[str]]:
        return sessions_by_visit(self.rows)

    @cached_property
    def cells(self) -> set[str]:
        table = self.checked.table
        return set(cell_digests(table, table.rows))


@dataclass(frozen=True)
class ImportDecision:
    """What to do with a table. Its first `held` rows are those of the imports `known`.

    The imports `replaced` go, and so do the rows that version 1 imported for the `old_visits`.
    """

    held: int = 0
    known: Sequence[HeldImport] = ()
    replaced: Sequence[HeldImport] = ()
    old_visits: dict[str, int] = field(default_factory=dict)

    @property
    def replaces(self) -> bool:
        return bool(self.replaced or self.old_visits)


def decide_import(offered: OfferedRows, store: Store, relation: Relation) -> ImportDecision:
    """Raises `OverlapError` under rule 4, unless the `relation` settles it."""
    if relation.append:
        return ImportDecision()
    kind, number = offered.checked.kind.table, relation.replace_import
    files = by_series(held for held in held_imports(store) if held.record.kind == kind)
    if number is None and (verdict := _repeated(offered, files) or _grown(offered, files)):
        return verdict
    found = _overlaps(offered, files, store)
    path = offered.checked.table.path
    error = OverlapError(str(path), tuple(overlap for overlap, _ in found))
    if number is not None:
        return _chosen(number, files, found, offered)
    if not found:
        return ImportDecision()
    if relation.replace and len(error.replaceable) == 1:
        return next(verdict for _, verdict in found if verdict.replaces)
    raise error


def sessions_by_visit(rows: pd.DataFrame) -> dict[str, set[str]]:
    """An empty text stands for rows that name no session."""
    if rows["session"].isna().all():
        return {visit: {""} for visit in pd.unique(rows["visit"].to_numpy())}
    sessions: dict[str, set[str]] = {}
    for visit, session in rows[["visit", "session"]].drop_duplicates().fillna("").to_numpy():
        sessions.setdefault(visit, set()).add(name_key(session))
    return sessions


def title(series: Sequence[HeldImport]) -> str:
    later = ", ".join(str(held.number) for held in series[1:])
    return summary(series[0]).title + (f", continued by import {later}" if later else "")


def _repeated(offered: OfferedRows, files: list[Series]) -> ImportDecision | None:
    for series in files:
        stages = (series[:end] for end in range(2, len(series) + 1))
        for imports in (*([held] for held in series), *stages):
            if _begins_with(offered, imports) == len(offered.rows):
                return ImportDecision(len(offered.rows), imports)
    return None


def _grown(offered: OfferedRows, files: list[Series]) -> ImportDecision | None:
    named_alike = (s for s in files if any(p.file_digest == offered.file_digest for p in _parts(s)))
    verdicts = [
        ImportDecision(n, series) for series in named_alike if (n := _begins_with(offered, series))
    ]
    return max(verdicts, key=lambda verdict: verdict.held, default=None)


def _begins_with(offered: OfferedRows, imports: Sequence[HeldImport]) -> int:
    """How many rows the imports have, if they are the table's first, in any order. Otherwise 0."""
    parts = _parts(imports)
    if any(_whose(part.visit) not in offered.sessions for part in parts):
        return 0
    held = _signed(parts)
    return len(held) * np.array_equal(np.sort(held), np.sort(offered.signed[: len(held)]))


def _overlaps(
    offered: OfferedRows, files: list[Series], store: Store
) -> list[tuple[Overlap, ImportDecision]]:
    """Each overlap, with what replacing it would mean."""
    found = []
    for series in files:
        if how := _how_it_overlaps(offered, _parts(series)):
            answers = sum(part.answers for part in _parts(series))
            overlap = Overlap(series[0].number, title(series), answers, how)
            found.append((overlap, ImportDecision(replaced=series)))
    recorded = {part.id for series in files for part in _parts(series)}
    old: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for visit, origin, count in rows_by_origin(store, offered.checked.kind):
        if origin not in recorded and _whose(visit) in offered.sessions:
            (old if is_of_version_1(visit, origin) else others)[visit] += count
    if old:
        overlap = Overlap(VERSION_1, VERSION_1_TITLE, old.total(), _in_common(list(old)))
        found.append((overlap, ImportDecision(old_visits=old)))
    if others:
        source = "what came from a kiosk, an export or the CHARM study"
        found.append(
            (Overlap(None, source, others.total(), _in_common(list(others))), ImportDecision())
        )
    return found


def _how_it_overlaps(offered: OfferedRows, parts: list[ImportPart]) -> str | None:
    nameless = NAMELESS in offered.sessions or _whose(parts[0].visit) == NAMELESS
    if met := [part.visit for part in parts if _meets(offered, part)]:
        equal = int(np.isin(offered.signed, _signed(parts)).sum())
        if not equal:
            return (
                f"{_in_common(met)}. No row is equal in every column, but the same answers with a "
                "column added or changed would look so too"
            )
        return f"{_in_common(met)}, and {equal:,} of this table's {len(offered.rows):,} rows"
    if any(part.first_cells in offered.cells for part in parts):
        return "the same cells, with the columns or labels read another way"
    if nameless and np.array_equal(np.sort(_digests(parts)), np.sort(offered.digests)):
        return "the same rows, once with names and once without"
    return None


def _meets(offered: OfferedRows, part: ImportPart) -> bool:
    """Whether the table has the part's person, in what may be the same sitting."""
    who = _whose(part.visit)
    if who not in offered.sessions:
        return False
    new, old = offered.sessions[who], set(json.loads(part.sessions))
    return who == NAMELESS or "" in new | old or bool(new & old)


def _chosen(
    number: int,
    files: list[Series],
    found: list[tuple[Overlap, ImportDecision]],
    offered: OfferedRows,
) -> ImportDecision:
    for series in files:
        if any(held.number == number for held in series):
            return ImportDecision(replaced=series)
    for overlap, verdict in found:
        if overlap.number == number:
            return verdict
    raise StudyError(
        f"{offered.checked.table.path}: the study holds no import {number} that this table could "
        "replace. `atrium imports` lists them."
    )


def _in_common(visits: list[str]) -> str:
    if _whose(visits[0]) == NAMELESS:
        return "neither names anybody"
    return f"it has {counted(len(set(visits)), 'participant')} in common"


def _parts(imports: Sequence[HeldImport]) -> list[ImportPart]:
    return [part for held in imports for part in held.parts]


def _whose(visit: str) -> str:
    return NAMELESS if visit.startswith(NAMELESS) else visit


def _signatures(visits: Sequence[str] | np.ndarray) -> Digests:
    return text_digests(map(_whose, visits))


def _digests(parts: list[ImportPart]) -> Digests:
    return np.frombuffer(b"".join(part.digests for part in parts), STORED).astype(np.uint64)


def _signed(parts: list[ImportPart]) -> Digests:
    sizes = [len(part.digests) // STORED.itemsize for part in parts]
    return mixed(_digests(parts) + np.repeat(_signatures([p.visit for p in parts]), sizes))
