"""A connection to a study's SQLite file, on which every commit is durable."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from study.errors import StudyError
from study.store.migration import build_tables, show_as_declared
from study.store.schema import APPLICATION_ID, FORMAT_VERSION

BUSY_TIMEOUT_S = 30.0
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")
_RESTORE = "`atrium restore` brings back the latest backup."


class StoreError(StudyError):
    """The file could not be read or written, so whatever was being saved was not saved."""


class DamageError(StoreError):
    """The file's content is broken, as opposed to out of reach."""


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamageError(f"{path}: damaged ({error}). {_RESTORE}") from error
        raise StoreError(f"{path}: {error}.") from error


def _access(path: Path) -> str:
    """Even a reader makes files beside the store, unless it is told that nothing can change."""
    sealed = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return "mode=ro&immutable=1" if sealed else "mode=rw"


class Database:
    """Use each from one thread. Any number may be open on one file, in any process."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        with _explained(self.path):
            self.connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?{_access(path)}",
                uri=True,
                timeout=BUSY_TIMEOUT_S,
                isolation_level=None,
            )
        try:
            self.format = self._read_format()
            for pragma in _PRAGMAS:
                self.query(f"PRAGMA {pragma}")
            if read_only:
                if self.outdated:
                    with _explained(path):
                        show_as_declared(self.connection)
                self.query("PRAGMA query_only = ON")
        except StudyError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path) -> Self:
        with _explained(path), closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("BEGIN")
            build_tables(connection)
            connection.commit()
        return cls(path)

    @property
    def outdated(self) -> bool:
        """Whether the file was of an older format when it was opened."""
        return self.format < FORMAT_VERSION

    def migrate(self) -> None:
        """Bring the file up to the current format, in one transaction."""
        self.query("PRAGMA foreign_keys = OFF")
        try:
            with self.transaction():
                build_tables(self.connection)
        finally:
            self.query("PRAGMA foreign_keys = ON")
        self.format = FORMAT_VERSION

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run one statement. Outside a transaction, a write is on disk when this returns."""
        with _explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def scalar(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        rows = self.query(sql, parameters)
        return rows[0][0] if rows else None

    def revision(self) -> int:
        """Differs from the last call's if another connection has committed since. Cheap to poll."""
        return int(self.scalar("PRAGMA data_version"))

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing. One opened inside another is part of the outer one.

        With `write` false it is a snapshot: its reads see one moment and block no writer.
        """
        if self.connection.in_transaction:
            with _explained(self.path):
                yield
            return
        with _explained(self.path):
            self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    def damage(self) -> list[str]:
        """What SQLite's own checks find wrong with the file."""
        faults = [fault for (fault,) in self.query("PRAGMA integrity_check(3)") if fault != "ok"]
        orphans = {table for table, *_ in self.query("PRAGMA foreign_key_check")}
        return faults + [f"rows of {table} name rows that are missing" for table in sorted(orphans)]

    def empty_log(self) -> bool:
        """Empty the write-ahead log, unless a reader stays in the way for too long."""
        deadline = time.monotonic() + BUSY_TIMEOUT_S
        patience_ms = self.scalar("PRAGMA busy_timeout")
        # A checkpoint that waits shuts writers out meanwhile, so it is tried often and briefly.
        self.query("PRAGMA busy_timeout = 20")
        while (
            busy := self.scalar("PRAGMA wal_checkpoint(TRUNCATE)")
        ) and time.monotonic() < deadline:
            time.sleep(0.2)
        self.query(f"PRAGMA busy_timeout = {patience_ms}")
        return not busy

    def copy_to(self, target: Path) -> None:
        """Make the target, or replace its content, with this file's as it is at one moment."""
        with _explained(target), closing(sqlite3.connect(target, timeout=BUSY_TIMEOUT_S)) as copy:
            self.connection.backup(copy)

    def _read_format(self) -> int:
        if self.scalar("PRAGMA application_id") != APPLICATION_ID:
            raise DamageError(f"{self.path}: not an Atrium study's file. {_RESTORE}")
        if (version := self.scalar("PRAGMA user_version")) > FORMAT_VERSION:
            raise StudyError(
                f"{self.path}: made by a newer Atrium (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade Atrium to open it."
            )
        return int(version)
