"""Finding damage in a store: in the file's structure, and in cells, which SQLite does not check."""

import io
import json
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator

from study.declarations import Record, declared_columns
from study.records import ClipSteps, Note, StoredConfiguration, derived_id
from study.store import schema
from study.store.database import DamageError, Database


def find_damage(store: Database) -> list[str]:
    """What is wrong with the file. Open one of an older format `read_only` for this."""
    with store.transaction(write=False):
        faults = [fault for (fault,) in store.query("PRAGMA integrity_check(3)") if fault != "ok"]
        orphans = {table for table, *_ in store.query("PRAGMA foreign_key_check")}
        faults += [f"rows of {table} name rows that are missing" for table in sorted(orphans)]
        faults = faults or [fault for kind in schema.TABLES for fault in _bad_cells(store, kind)]
        return faults or list(_bad_contents(store))


def _bad_cells(store: Database, kind: type[Record]) -> Iterator[str]:
    declared = declared_columns(kind)
    if texts := [f"ifnull({column.name}, '')" for column in declared if column.type is str]:
        joined = " || ' ' || ".join(texts)
        try:
            with store.transaction(write=False):
                deque(store.connection.execute(f"SELECT {joined} FROM {kind.table}"), maxlen=0)
        except DamageError:
            yield f"some text in {kind.table} is unreadable"
            return
    for column in declared:
        if column.choices and store.query(
            f"SELECT 1 FROM {kind.table} "
            f"WHERE {column.name} NOT IN ({', '.join('?' * len(column.choices))}) LIMIT 1",
            column.choices,
        ):
            yield f"a row of {kind.table} has an unknown {column.name}"


def _bad_contents(store: Database) -> Iterator[str]:
    """Cells that vouch for themselves: by being JSON, or with a hash or a checksum."""
    for key, text in store.query(f"SELECT id, json FROM {StoredConfiguration.table}"):
        if derived_id(text) != key:
            yield "the settings or wording that some visits ran with have changed"
    for key, text in store.query(f"SELECT key, json FROM {Note.table}"):
        try:
            json.loads(text)
        except ValueError:
            yield f"the note {key} is unreadable"
    for clip, packed in store.connection.execute(f"SELECT id, npz FROM {ClipSteps.table}"):
        if not _is_whole_archive(packed):
            yield f"the steps of clip {clip} are unreadable"


def _is_whole_archive(packed: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, TypeError):
        return False
