"""Giving a file of an older format the declared tables: for good, or only to one reader."""

import sqlite3

from study.declarations import Record, columns, declared_columns
from study.store import schema


def stored_columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """The columns that the file's table really has. None if it has no such table."""
    return [name for _, name, *_ in connection.execute(f"PRAGMA main.table_info({table})")]


def build_tables(connection: sqlite3.Connection) -> None:
    """Make every table as it is declared, with the rows that the file has of it, in their order.

    Call it in a transaction, with foreign keys off. A new file is one that lacks every table.
    """
    # Otherwise the tables that name a renamed one would follow it to its new name.
    connection.execute("PRAGMA legacy_alter_table = ON")
    for kind in schema.TABLES:
        if stored := stored_columns(connection, kind.table):
            connection.execute(f"ALTER TABLE {kind.table} RENAME TO outdated")
        connection.execute(schema.table_sql(kind))
        if stored:
            connection.execute(
                f"INSERT INTO {kind.table} SELECT {_as_declared(kind, stored)} FROM outdated"
                + " ORDER BY rowid" * kind.ordered
            )
            connection.execute("DROP TABLE outdated")
        for statement in schema.index_sql(kind):
            connection.execute(statement)
    connection.execute("PRAGMA legacy_alter_table = OFF")
    connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")


def show_as_declared(connection: sqlite3.Connection) -> None:
    """Let this connection read what `build_tables` would give, with no change to the file.

    A temporary view hides the table of its name, and holds no rows of its own.
    """
    for kind in schema.TABLES:
        stored = stored_columns(connection, kind.table)
        if set(stored) >= set(columns(kind)):
            continue
        rowid = "rowid" if stored and kind.ordered else "NULL"
        source = f"FROM main.{kind.table}" if stored else "WHERE 0"
        connection.execute(
            f"CREATE TEMP VIEW {kind.table} AS "
            f"SELECT {_as_declared(kind, stored)}, {rowid} AS rowid {source}"
        )


def _as_declared(kind: type[Record], stored: list[str]) -> str:
    return ", ".join(
        column.name if column.name in stored else f"{schema.default_sql(column)} AS {column.name}"
        for column in declared_columns(kind)
    )
