"""What an import would add to a study, worked out in full before anything is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd

from study.clips.clip import Clip
from study.records import Response, Visit
from study.store import Store
from study.store.store import PLANTED_TRUTH
from study.trials.comparisons import Comparison
from study.trials.ratings import Rating

Answers = type[Rating] | type[Comparison] | type[Response]
_ROWS_AT_ONCE = 20_000
_CACHE_KIB = 65_536  # Spilling to the log midway would write pages twice.


@dataclass
class Plan:
    """`rows` has the fields of `kind` as columns, and a row for each answer that is new.

    `visits` are the new ones, `changes` sets fields of stored ones, and each clip comes with its
    packed steps. A visit's `configuration` may be a key of `configurations`.
    """

    kind: Answers
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    visits: dict[str, Visit] = field(default_factory=dict)
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)
    clips: dict[str, tuple[Clip, bytes | None]] = field(default_factory=dict)
    configurations: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    planted_truth: object = None

    def carry_out(self, store: Store) -> None:
        """All or nothing."""
        with store.transaction():
            self._keep_truth(store)
            for clip, steps in self.clips.values():
                store.add_clip(clip, steps)
                # A file that has grown may rate later windows of an item with no video.
                store.query(
                    "UPDATE clips SET steps = max(steps, ?) WHERE id = ?", [clip.steps, clip.id]
                )
            ids = {key: store.add_configuration(c) for key, c in self.configurations.items()}
            store.add_all(
                replace(visit, configuration=ids.get(visit.configuration or ""))
                for visit in self.visits.values()
            )
            for visit, changes in self.changes.items():
                if key := changes.get("configuration"):
                    changes = {**changes, "configuration": ids[key]}
                store.update_visit(visit, **changes)
            self._add_rows(store)

    def _add_rows(self, store: Store) -> None:
        if self.rows.empty:
            return
        # SQLite's driver binds None and booleans several times more slowly than numbers.
        rows = self.rows[[field.name for field in fields(self.kind) if field.name in self.rows]]
        rows = rows.dropna(axis=1, how="all")
        rows = rows.astype(dict.fromkeys(rows.select_dtypes("bool"), "int8"))
        if self.kind is not Response:  # Trials have positions, so may go in their indexes' order.
            rows = rows.take(pd.factorize(rows["visit"], sort=True)[0].argsort(kind="stable"))
        store.query(f"PRAGMA cache_size = -{_CACHE_KIB}")
        store.add_rows(self.kind, list(rows.columns), plain_rows(rows))

    def _keep_truth(self, store: Store) -> None:
        """No single truth stands behind simulated crowds that were given different ones."""
        if self.visits and not store.is_simulated():
            if self.planted_truth is not None:
                store.set_note(PLANTED_TRUTH, self.planted_truth)
        elif self.visits and store.note(PLANTED_TRUTH) != self.planted_truth:
            store.set_note(PLANTED_TRUTH, None)


def plain_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Rows of Python's own values, with None for what is missing."""
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[first : first + _ROWS_AT_ONCE]
        values = (column.to_numpy(object, na_value=None).tolist() for _, column in part.items())
        yield from zip(*values, strict=True)
