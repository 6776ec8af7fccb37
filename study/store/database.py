"""A connection to a study's SQLite file, on which every commit is durable."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from study.errors import StudyError
from study.store.migration import build_tables, show_as_declared
from study.store.schema import APPLICATION_ID, FORMAT_VERSION
from study.system.files import is_on_network, is_writable

BUSY_TIMEOUT_S = 30.0
WRITE_LOCK = ".write.lock"
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")
RESTORE = "`atrium restore` brings back the latest backup."
_LARGE_CACHE_KIB = 64_000
_NEARLY_FULL_BYTES = 1 << 20


class StoreError(StudyError):
    """A failure to read or write the file, so whatever was being saved was not saved."""


class DamageError(StoreError):
    """A failure because the file's content is broken, as opposed to out of reach."""


def file_parts(path: Path) -> list[Path]:
    """An SQLite file, and the logs beside it that may be part of it."""
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        # The one error that comes from Python, and so has no name, is text that is not UTF-8.
        name = getattr(error, "sqlite_errorname", None)
        if name is None:
            raise DamageError(f"{path}: damaged (some text is unreadable). {RESTORE}") from error
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamageError(f"{path}: damaged ({error}). {RESTORE}") from error
        if name == "SQLITE_FULL" or (
            name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) and _is_full(path.parent)
        ):
            raise StoreError(f"{path}: the disk is full. Free some space on it.") from error
        raise StoreError(f"{path}: {error}.") from error


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
    return False


def _connect(path: Path, access: str, timeout_s: float) -> sqlite3.Connection:
    # Quoted whole, since SQLite takes the start of a Windows path like \\?\C:\ for a host.
    address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?{access}"
    return sqlite3.connect(address, uri=True, timeout=timeout_s, isolation_level=None)


@lru_cache(maxsize=64)
def require_local_disk(folder: Path) -> None:
    """Write-ahead logging needs memory that all its users share (https://sqlite.org/wal.html)."""
    if is_on_network(folder):
        raise StudyError(
            f"{folder}: is on a network drive, where a study's answers can be lost or damaged. "
            "Keep the study on this computer's own disk, and only copies on the network."
        )


def _open(path: Path, *, read_only: bool, timeout_s: float) -> sqlite3.Connection:
    require_local_disk(path.absolute().parent)
    _, log, log_index, _ = file_parts(path)
    if not is_writable(path.parent):
        # Even a reader makes files beside the store, unless it is told that nothing can change.
        if not log.exists():
            return _connect(path, "mode=ro&immutable=1", timeout_s)
        if not log_index.exists():
            # A connection that has the file to itself keeps the log's index in memory.
            system = "win32" if os.name == "nt" else "unix"
            connection = _connect(path, f"mode=ro&vfs={system}-none", timeout_s)
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            return connection
    if read_only and log.exists():
        # The last connection to close moves the log into the file, unless it cannot write.
        with closing(_connect(path, "mode=ro", timeout_s)) as probe:
            if probe.execute("PRAGMA user_version").fetchone()[0] != FORMAT_VERSION:
                return _connect(path, "mode=ro", timeout_s)
    return _connect(path, "mode=rw", timeout_s)


class Database:
    """A connection to the file. Use each from one thread; any number may be open, in any process.

    With `read_only`, a file of an older format reads as one of the current format. `alone` is for
    a file that nothing else can be writing: a backup, while `upkeep_lock` is held.
    """

    def __init__(
        self,
        path: Path,
        *,
        read_only: bool = False,
        alone: bool = False,
        timeout_s: float = BUSY_TIMEOUT_S,
    ) -> None:
        self.path = path
        self._takes_turns = not (read_only or alone)
        self._write_lock: sqlite3.Connection | None = None
        with _explained(path):
            self.connection = _open(path, read_only=read_only, timeout_s=timeout_s)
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
        with _explained(path), closing(_connect(path, "mode=rwc", BUSY_TIMEOUT_S)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("BEGIN")
            build_tables(connection)
            connection.commit()
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()
        if self._write_lock:
            self._write_lock.close()

    @property
    def outdated(self) -> bool:
        """Whether the file was of an older format when it was opened."""
        return self.format < FORMAT_VERSION

    def format_changed(self) -> bool:
        """Whether the file has been migrated since. A reader must then open it again."""
        return self._read_format() != self.format

    def migrate(self) -> None:
        """Bring the file up to the current format, in one transaction."""
        self.query("PRAGMA foreign_keys = OFF")
        try:
            with self.transaction():
                build_tables(self.connection)
        finally:
            self.query("PRAGMA foreign_keys = ON")
        self.format = FORMAT_VERSION

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run one statement. Outside a transaction, a write is on disk when this returns."""
        commits = not (self.connection.in_transaction or sql.startswith(("SELECT", "PRAGMA")))
        with _explained(self.path), self._turn_to_write() if commits else nullcontext():
            return self.connection.execute(sql, parameters).fetchall()

    def scalar(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        rows = self.query(sql, parameters)
        return rows[0][0] if rows else None

    def revision(self) -> int:
        """Differs from the last call's if another connection has committed since. Cheap to poll."""
        return int(self.scalar("PRAGMA data_version"))

    def enlarge_cache(self) -> None:
        """Keep more of the file in memory, which speeds up a large write or check."""
        self.query(f"PRAGMA cache_size = -{_LARGE_CACHE_KIB}")

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing. One opened inside another is part of the outer one.

        With `write` false it is a snapshot: its reads see one moment and block no writer.
        """
        if self.connection.in_transaction:
            with _explained(self.path):
                yield
            return
        with _explained(self.path), self._turn_to_write() if write else nullcontext():
            self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    def rewrite(self) -> bool:
        """Write the file afresh and empty its log, unless a reader stays in the way too long."""
        # secure_delete zeroes a row where it lies, but not the copies that splitting pages left.
        self.query("VACUUM")
        deadline = time.monotonic() + BUSY_TIMEOUT_S
        while not (emptied := self._empty_log()) and time.monotonic() < deadline:
            time.sleep(0.2)
        return emptied

    def copy_to(self, target: Path) -> None:
        """Make a new file with this one's content, as it is at one moment."""
        with _explained(target), closing(_connect(target, "mode=rwc", BUSY_TIMEOUT_S)) as copy:
            self.connection.backup(copy)

    def replace_with(self, source: "Database") -> None:
        """Take another file's content, in one transaction."""
        with _explained(self.path), self._turn_to_write():
            source.connection.backup(self.connection)
        self.format = source.format

    def _empty_log(self) -> bool:
        with _explained(self.path), self._turn_to_write():
            patience_ms = self.scalar("PRAGMA busy_timeout")
            # A checkpoint that waits shuts writers out meanwhile, so it is tried briefly.
            self.query("PRAGMA busy_timeout = 20")
            busy = self.scalar("PRAGMA wal_checkpoint(TRUNCATE)")
            self.query(f"PRAGMA busy_timeout = {patience_ms}")
        return not busy

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Held for every commit and checkpoint, so that no two connections' overlap.

        SQLite lets one connection start a checkpoint while another commits, and before 3.51.3 that
        race can lose commits (https://sqlite.org/wal.html#walresetbug). Its automatic checkpoint
        runs inside `commit`, and the one on closing only when no other connection is open.

        The lock is a transaction on an empty SQLite file: it holds between threads and processes,
        on every system, and ends with its holder.
        """
        if not self._takes_turns:
            yield
            return
        if self._write_lock is None:
            self._write_lock = _connect(self.path.with_name(WRITE_LOCK), "mode=rwc", 0)
        lock = self._write_lock
        lock.execute(f"PRAGMA busy_timeout = {self.scalar('PRAGMA busy_timeout')}")
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            lock.rollback()

    def _read_format(self) -> int:
        if self.scalar("PRAGMA application_id") != APPLICATION_ID:
            raise DamageError(f"{self.path}: not an Atrium study's file. {RESTORE}")
        if (version := self.scalar("PRAGMA user_version")) > FORMAT_VERSION:
            raise StudyError(
                f"{self.path}: made by a newer Atrium (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade Atrium to open it."
            )
        return int(version)
