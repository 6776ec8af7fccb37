"""What an import would do to a study, worked out in full before anything is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from study.clips.clip import Clip
from study.declarations import columns
from study.records import Answer, Response, Source, Trial, Visit
from study.store import Store
from study.store.imports.records import Import, ImportPart, Retraction
from study.store.imports.roster import Roster
from study.store.imports.rows import (
    keep_planted_truth,
    lengthen_clip,
    remove_leftovers,
    retract,
)

_ROWS_AT_ONCE = 20_000


@dataclass
class ImportPlan:
    """The writes of one import. `rows` has the fields of `kind`, for each answer that is new.

    `visits` are the new ones, `changes` sets fields of stored ones, and each clip comes with its
    packed steps. A visit's `configuration` may be a key of `configurations`. `offered` has all the
    rows that the study may take, with `new` true for those in `rows`, for a preview.
    """

    kind: type[Answer]
    roster: Roster
    offered: pd.DataFrame = field(default_factory=pd.DataFrame)
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    visits: dict[str, Visit] = field(default_factory=dict)
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)
    clips: dict[str, tuple[Clip, bytes | None]] = field(default_factory=dict)
    configurations: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    planted_truth: object = None
    records: list[Import | ImportPart | Response] = field(default_factory=list)
    retractions: list[Retraction] = field(default_factory=list)
    # The number of the import that this will be, or that already holds the rows.
    number: int | None = None
    replaced: int = 0
    remark: str = ""

    def visit(self, visit: str) -> Visit:
        return self.roster.of(visit).visit or self.visits[visit]

    def change(self, visit: str, **changes: Any) -> None:
        if visit in self.visits:
            self.visits[visit] = replace(self.visits[visit], **changes)
        elif changes:
            self.changes.setdefault(visit, {}).update(changes)

    def carry_out(self, store: Store, backup: str | None) -> None:
        """All or nothing. `backup` names the one that was made for a replacement."""
        with store.transaction():
            if self.visits:
                simulated = any(v.source == Source.SIMULATED for v in self.visits.values())
                store.require_kind(simulated=simulated)
                keep_planted_truth(store, self.planted_truth)
            retractions = (replace(each, backup=backup) for each in self.retractions)
            emptied = retract(store, self.roster, retractions)
            for clip, steps in self.clips.values():
                store.add_clip(clip, steps)
                lengthen_clip(store, clip.id, clip.steps)
            ids = {key: store.add_configuration(c) for key, c in self.configurations.items()}
            store.add_all(
                replace(visit, configuration=ids.get(visit.configuration or ""))
                for visit in self.visits.values()
            )
            for visit, changes in self.changes.items():
                if key := changes.get("configuration"):
                    changes = {**changes, "configuration": ids[key]}
                store.update_visit(visit, **changes)
            store.add_all(self.records)
            self._add_rows(store)
            if emptied:
                remove_leftovers(store, emptied)

    def _add_rows(self, store: Store) -> None:
        if self.rows.empty:
            return
        # SQLite's driver binds None and booleans several times more slowly than numbers.
        rows = self.rows[[name for name in columns(self.kind) if name in self.rows]]
        rows = rows.dropna(axis=1, how="all")
        rows = rows.astype(dict.fromkeys(rows.select_dtypes("bool"), "int8"))
        if issubclass(self.kind, Trial):  # They have positions, so may go in their index's order.
            rows = rows.take(pd.factorize(rows["visit"], sort=True)[0].argsort(kind="stable"))
        store.enlarge_cache()
        store.add_rows(self.kind, list(rows.columns), plain_rows(rows))


def plain_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Rows of Python's own values, with None for what is missing."""
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        yield from zip(*(_plain_values(column) for _, column in part.items()), strict=True)


def _plain_values(column: pd.Series) -> list[Any]:
    values = column.to_numpy(object, copy=True)
    values[column.isna().to_numpy()] = None
    return list(values.tolist())


def answer_counts(rows: pd.DataFrame) -> pd.Series:
    """How many answers each row stands for."""
    return rows["count"] if "count" in rows else pd.Series(1, index=rows.index)
