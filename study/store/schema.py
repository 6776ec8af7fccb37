"""The tables of `answers.sqlite`, as SQL that follows from their declarations."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

from study import records
from study.declarations import Column, Holds, Index, Record, declared_columns
from study.store.imports import records as imports
from study.store.relabellings import Relabelling
from study.trials import TRIAL_KINDS

FORMAT_VERSION = 2
APPLICATION_ID = 0x4154524D  # "ATRM"


def in_order(kinds: Iterable[type[Record]]) -> tuple[type[Record], ...]:
    """The tables, each after those that it names. One that erasure would miss is refused."""
    named = {kind.table: kind for kind in kinds}
    links = {
        table: [column.references for column in declared_columns(kind) if column.references]
        for table, kind in named.items()
    }
    parents = {table: [link.table for link in links[table]] for table in named}
    order = list(TopologicalSorter(parents).static_order())
    erased = {records.Visit.table}
    for table in order:
        if any(link.cascade and link.table in erased for link in links[table]):
            erased.add(table)
        elif named[table].holds is Holds.PERSONAL and table not in erased:
            raise TypeError(f"{table}: needs a `VisitId` field, or must say what it `holds`.")
    return tuple(named[table] for table in order)


TABLES = in_order(
    [
        records.Note,
        records.StoredConfiguration,
        records.StoredClip,
        records.ClipSteps,
        Relabelling,
        records.Visit,
        records.Response,
        records.Event,
        records.Refusal,
        records.Deletion,
        records.Suggestion,
        *imports.TABLES,
        *(kind.record for kind in TRIAL_KINDS),
    ]
)


def table_sql(kind: type[Record]) -> str:
    key, *others = declared_columns(kind)
    parts = [
        f"{_column_sql(key)} PRIMARY KEY",
        *map(_column_sql, others),
        *(f"CHECK ({check})" for check in kind.checks),
    ]
    return f"CREATE TABLE {kind.table} ({', '.join(parts)})" + " WITHOUT ROWID" * (not kind.ordered)


def index_sql(kind: type[Record]) -> list[str]:
    return [
        f"CREATE {'UNIQUE ' * index.unique}INDEX {kind.table}_by_{'_'.join(index.columns)} "
        f"ON {kind.table} ({index_terms(kind, index)})"
        for index in kind.indexes
    ]


def index_terms(kind: type[Record], index: Index) -> str:
    # To SQLite no two NULLs are equal, so a unique index would let such rows in twice.
    nullable = {column.name for column in declared_columns(kind) if column.nullable}
    return ", ".join(
        f"ifnull({name}, '')" if index.unique and name in nullable else name
        for name in index.columns
    )


def default_sql(column: Column) -> str:
    match column.default:
        case None:
            return "NULL"
        case str(text):
            return "'" + text.replace("'", "''") + "'"
        case bool(truth):
            return str(int(truth))
        case number:
            return str(number)


def _column_sql(column: Column) -> str:
    sql = f"{column.name} {column.sql_type}" + " NOT NULL" * (not column.nullable)
    if column.default is not None:
        sql += f" DEFAULT {default_sql(column)}"
    if link := column.references:
        sql += f" REFERENCES {link.table}" + " ON DELETE CASCADE" * link.cascade
    return sql
