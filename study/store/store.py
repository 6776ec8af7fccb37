"""Reading and writing a study's records."""

import hashlib
import json
import marshal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from study.clips.clip import Clip, Segment
from study.declarations import Holds, Record, columns, declared_columns
from study.errors import StudyError
from study.records import (
    Configuration,
    Deletion,
    DeletionReason,
    Source,
    Visit,
    VisitStatus,
    deletion_digest,
    derived_id,
    timestamp,
)
from study.store import schema, withdrawals
from study.store.damage import find_damage
from study.store.database import Database
from study.store.imports.forgetting import forget
from study.store.migration import stored_columns

PLANTED_TRUTH = "planted_truth"
# The note that a study's copies and backups share, and no other study does. It is a secret.
LINEAGE = "lineage"
_ROWS_A_STATEMENT = 100
R = TypeVar("R", bound=Record)
_CLIP_COLUMNS = ("id", "name", "task", "agent", "steps", "fps", "driver", "success")


class Store(Database):
    """A study's records, in its SQLite file."""

    def add(self, *records: Record) -> int:
        return self.add_all(records)

    def add_all(self, records: Iterable[Record]) -> int:
        """Store the records durably, all or none, and return how many were new.

        Visits and clips come before the rows that name them. A record whose id is already stored
        is passed over, as is one of a deleted visit.
        """
        added = 0
        with self.transaction():
            for kind, group in groupby(records, key=type):
                given = list(group)
                visits = set(map(_visit_of, given)) if self.count(Deletion) else set()
                deleted = {visit for visit in visits if visit and self.is_deleted(visit)}
                kept = [record for record in given if _visit_of(record) not in deleted]
                names = columns(kind)
                rows = ([getattr(record, name) for name in names] for record in kept)
                added += self.add_rows(kind, names, rows)
                for source in {r.source for r in kept if isinstance(r, Visit)}:
                    self.require_kind(simulated=source == Source.SIMULATED)
        return added

    def add_rows(
        self,
        kind: type[Record],
        names: Sequence[str],
        rows: Iterable[Sequence[object]],
        on_conflict: str = "",
    ) -> int:
        """Store rows of the named fields in bulk, and return how many had new ids.

        `on_conflict` is SQL that replaces the rule to pass over a row whose id is stored.
        """
        on_conflict = on_conflict or f"ON CONFLICT ({columns(kind)[0]}) DO NOTHING"
        added, waiting, marks = 0, iter(rows), f"({', '.join('?' * len(names))})"
        with self.transaction():
            while batch := list(islice(waiting, _ROWS_A_STATEMENT)):
                added += self.connection.execute(
                    f"INSERT INTO {kind.table} ({', '.join(names)}) "
                    f"VALUES {', '.join([marks] * len(batch))} {on_conflict}",
                    list(chain.from_iterable(batch)),
                ).rowcount
        return added

    def rows(
        self, kind: type[Record], names: Sequence[str] = (), /, **equal: object
    ) -> list[tuple[Any, ...]]:
        """The named fields, or all, of the rows with these values, in the order of storing."""
        order = " ORDER BY rowid" * kind.ordered
        return self.query(
            f"SELECT {', '.join(names or columns(kind))} FROM {kind.table}{_where(equal)}{order}",
            list(equal.values()),
        )

    def records(self, kind: type[R], /, **equal: object) -> list[R]:
        """The records with these values, in the order of storing."""
        names = columns(kind)
        return [kind(**dict(zip(names, row, strict=True))) for row in self.rows(kind, **equal)]

    def keys(self, kind: type[Record], /, **equal: object) -> set[Any]:
        sql = f"SELECT {columns(kind)[0]} FROM {kind.table}{_where(equal)}"
        return {key for (key,) in self.query(sql, list(equal.values()))}

    def count(self, kind: type[Record], /, **equal: object) -> int:
        sql = f"SELECT count(*) FROM {kind.table}{_where(equal)}"
        return int(self.scalar(sql, list(equal.values())))

    def digest(self, kind: type[Record]) -> str:
        """A hash of a table's rows and their order, which differs if any value does."""
        digest, order = hashlib.sha256(), " ORDER BY rowid" * kind.ordered
        holds_bytes = any(column.type is bytes for column in declared_columns(kind))
        with self.transaction(write=False):
            rows = self.connection.execute(
                f"SELECT {', '.join(columns(kind))} FROM {kind.table}{order}"
            )
            while batch := rows.fetchmany(1 if holds_bytes else _ROWS_A_STATEMENT):
                # Later versions of the format depend on which objects are shared.
                digest.update(marshal.dumps(batch, 2))
        return digest.hexdigest()

    def update(self, kind: type[Record], key: object, /, **changes: object) -> None:
        """Set fields of the record with this key."""
        assignments = ", ".join(f"{name} = ?" for name in changes)
        with self.transaction():
            self.query(
                f"UPDATE {kind.table} SET {assignments} WHERE {columns(kind)[0]} = ?",
                [*changes.values(), key],
            )

    def remove(self, kind: type[Record], /, **equal: object) -> int:
        """Remove the records with these values, and count them. For people, see `delete_visit`."""
        with self.transaction():
            sql = f"DELETE FROM {kind.table}{_where(equal)}"
            return self.connection.execute(sql, list(equal.values())).rowcount

    def visits(self) -> list[Visit]:
        withdrawn = self.withdrawn_visits()
        return [visit for visit in self.records(Visit) if visit.id not in withdrawn]

    def damage(self) -> list[str]:
        """What is wrong with the file, if anything."""
        return find_damage(self)

    def require_visit(self, visit: str) -> None:
        if not self.query("SELECT 1 FROM visits WHERE id = ?", [visit]):
            raise StudyError(f"{self.path.parent}: no participant has the id {visit!r}.")

    def update_visit(self, visit: str, **changes: object) -> None:
        """Set fields of a stored `Visit`."""
        self.update(Visit, visit, **changes)

    def close_unfinished(self) -> None:
        """Mark as interrupted the visits that were never closed. Their answers stay."""
        self.query(
            "UPDATE visits SET status = ? WHERE status = ?",
            [VisitStatus.INTERRUPTED, VisitStatus.IN_PROGRESS],
        )

    def exclude(self, visit: str, reason: str | None) -> None:
        """Leave a visit out of every fit for this reason, or with None, take it back in."""
        if reason is not None and not reason.strip():
            raise StudyError("An exclusion needs a reason.")
        self.require_visit(visit)
        self.update_visit(visit, excluded_reason=reason, exclusion_changed_at=timestamp())

    def delete_visit(self, visit: str, reason: DeletionReason = DeletionReason.OTHER) -> None:
        """Remove a visit's rows at once. `erasure.scrub` then clears the bytes left over."""
        with self.transaction():
            self._delete([visit], [Deletion(digest=deletion_digest(visit), reason=reason)])

    def request_withdrawal(self, visit: str) -> None:
        """Note for good that a participant withdrew. It works while the file cannot be written.

        From now on the visit counts as deleted, and `erasure.scrub` deletes it if nothing has yet.
        """
        withdrawals.request(self.path, deletion_digest(visit))

    def pending_withdrawals(self) -> dict[str, Deletion]:
        """The withdrawals that `erasure.scrub` has yet to finish, by `deletion_digest`."""
        return {
            digest: Deletion(digest=digest, reason=DeletionReason.WITHDRAWN)
            for digest in withdrawals.pending(self.path)
        }

    def withdrawn_visits(self) -> set[str]:
        """The visits whose rows are still here although they withdrew. Nothing may use them."""
        pending = self.pending_withdrawals()
        return {v for v in self.keys(Visit) if deletion_digest(v) in pending} if pending else set()

    def deletions(self) -> dict[str, Deletion]:
        """Every deleted or withdrawn visit, by its `deletion_digest`."""
        names = self._stored(Deletion)
        rows = (dict(zip(names, row, strict=True)) for row in self.rows(Deletion, names))
        deletions = {row["digest"]: Deletion(**row) for row in rows}
        for digest, withdrawal in self.pending_withdrawals().items():
            if digest not in deletions or deletions[digest].reason != withdrawal.reason:
                deletions[digest] = withdrawal
        return deletions

    def apply_deletions(self, deletions: Iterable[Deletion]) -> int:
        """Delete what another copy of the study deleted, and return how many visits were here."""
        given = list(deletions)
        digests = {deletion.digest for deletion in given}
        with self.transaction():
            found = [visit for visit in self.keys(Visit) if deletion_digest(visit) in digests]
            self._delete(found, given)
        return len(found)

    def _delete(self, visits: Sequence[str], deletions: Sequence[Deletion]) -> None:
        """It also serves a backup of an older format, which stays in that format."""
        if not self.outdated:
            forget(self, visits, [deletion.digest for deletion in deletions])
        conditions = {}
        for visit in visits:
            for (condition,) in self.rows(Visit, ["condition"], id=visit):
                conditions[deletion_digest(visit)] = condition
            self.remove(Visit, id=visit)
        for kind in schema.TABLES:
            if visits and kind.holds is Holds.DERIVED and self._stored(kind):
                self.remove(kind)
        has_reasons = "reason" in self._stored(Deletion)
        for deletion in deletions:
            self.add_rows(Deletion, ["digest"], [[deletion.digest]])
            if has_reasons and deletion.reason == DeletionReason.WITHDRAWN:
                condition = deletion.condition or conditions.get(deletion.digest)
                self.query(
                    "UPDATE deletions SET reason = ?, condition = ifnull(condition, ?) "
                    "WHERE digest = ?",
                    [deletion.reason, condition, deletion.digest],
                )

    def _stored(self, kind: type[Record]) -> Sequence[str]:
        return stored_columns(self.connection, kind.table) if self.outdated else columns(kind)

    def is_deleted(self, visit: str) -> bool:
        return bool(
            self.query("SELECT 1 FROM deletions WHERE digest = ?", [deletion_digest(visit)])
        )

    def is_simulated(self) -> bool:
        return self._has_source(Source.SIMULATED)

    def require_kind(self, *, simulated: bool) -> None:
        """Refuse to mix real people and simulated ones."""
        if simulated and (self._has_source(Source.KIOSK) or self._has_source(Source.IMPORTED)):
            raise StudyError(
                f"{self.path.parent}: holds real people's answers, so it cannot take simulated "
                "ones. Use a new study."
            )
        if not simulated and self.is_simulated():
            raise StudyError(
                f"{self.path.parent}: holds simulated participants, so it cannot take real "
                "people's answers. Use a new study."
            )

    def _has_source(self, source: Source) -> bool:
        return bool(self.query("SELECT 1 FROM visits WHERE source = ? LIMIT 1", [source]))

    def add_configuration(self, configuration: Mapping[str, Any]) -> str:
        """Keep what a visit ran with, and return its id."""
        text = json.dumps(configuration, sort_keys=True, ensure_ascii=False)
        key = derived_id(text)
        self.query("INSERT OR IGNORE INTO configurations VALUES (?, ?)", [key, text])
        return key

    def configurations(self) -> dict[str, Configuration]:
        """Those that a stored visit ran with, oldest first."""
        rows = self.query(
            "SELECT id, json FROM configurations "
            "WHERE id IN (SELECT configuration FROM visits) ORDER BY rowid"
        )
        return {key: json.loads(text) for key, text in rows}

    def add_clip(self, clip: Clip, step_bytes: bytes | None = None) -> None:
        """Keep a clip's description and per-step data, whatever later becomes of its folder."""
        if self.query("SELECT 1 FROM clips WHERE id = ?", [clip.id]):
            return
        with self.transaction():
            self.query(
                f"INSERT OR IGNORE INTO clips ({', '.join(_CLIP_COLUMNS)}, had_video) "
                f"VALUES ({'?, ' * len(_CLIP_COLUMNS)}?)",
                [*(getattr(clip, name) for name in _CLIP_COLUMNS), clip.folder is not None],
            )
            if step_bytes := step_bytes or clip.read_step_bytes():
                self.query("INSERT OR IGNORE INTO clip_steps VALUES (?, ?)", [clip.id, step_bytes])

    def clips(self) -> list[Clip]:
        """Every stored clip, with no folder: `Study.all_clips` finds the videos."""
        rows = self.query(f"SELECT {', '.join(_CLIP_COLUMNS)} FROM clips ORDER BY rowid")
        return [
            Clip(name, task, agent, steps, fps, driver, None if won is None else bool(won), key)
            for key, name, task, agent, steps, fps, driver, won in rows
        ]

    def step_bytes(self, clip: str) -> bytes | None:
        packed: bytes | None = self.scalar("SELECT npz FROM clip_steps WHERE id = ?", [clip])
        return packed

    def set_suggestions(self, pairs: Iterable[tuple[Segment, Segment]]) -> None:
        """Replace the queue of suggested pairs, best first."""
        with self.transaction():
            self.query("DELETE FROM suggestions")
            self.connection.executemany(
                "INSERT INTO suggestions VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                ((*astuple(left), *astuple(right)) for left, right in pairs),
            )

    def suggestions(self) -> list[tuple[Segment, Segment]]:
        rows = self.query("SELECT * FROM suggestions ORDER BY rank")
        return [(Segment(*row[1:4]), Segment(*row[4:7])) for row in rows]

    def drop_suggestion(self, left: Segment, right: Segment) -> None:
        self.query(
            "DELETE FROM suggestions WHERE (left_clip, left_start, left_stop, "
            "right_clip, right_start, right_stop) = (?, ?, ?, ?, ?, ?)",
            [*astuple(left), *astuple(right)],
        )

    def note(self, key: str) -> Any:
        """A fact about the whole study, or None."""
        return json.loads(self.scalar("SELECT json FROM notes WHERE key = ?", [key]) or "null")

    def set_note(self, key: str, value: object) -> None:
        self.query("INSERT OR REPLACE INTO notes VALUES (?, ?)", [key, json.dumps(value)])


def _where(equal: Mapping[str, object]) -> str:
    return " WHERE " + " AND ".join(f"{name} IS ?" for name in equal) if equal else ""


def _visit_of(record: Record) -> str | None:
    return record.id if isinstance(record, Visit) else getattr(record, "visit", None)
