"""Copying the rows of one store into another, for every table that is declared."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any

from study.declarations import Holds, Record, columns, declared_columns
from study.records import Visit, deletion_digest
from study.store import schema
from study.store.relabellings import apply_relabellings
from study.store.store import Store

Row = dict[str, Any]
RowEdit = Callable[[type[Record], Row], Row | None]


def copy_rows(
    source: Store,
    target: Store,
    edit: RowEdit | None = None,
    unedited: Container[type[Record]] = (),
) -> dict[str, int]:
    """Add the personal and shared rows that the target lacks, and count them by table.

    A visit that either has deleted is left out. So is a row that would be deleted along with one
    that the target does not hold. `edit` sees each row first, and may change it, or leave it out
    by giving None; since it may change ids, it must itself leave out whom the source deleted.
    It is spared the `unedited` tables. The source may be of an older format.
    """
    with source.transaction(write=False), target.transaction():
        target.enlarge_cache()
        deleted = target.deletions().keys() | (() if edit else source.deletions().keys())
        added = {}
        for kind in schema.TABLES:
            if kind.holds in (Holds.PERSONAL, Holds.SHARED):
                names = _filled_columns(source, kind) if kind in unedited else columns(kind)
                rows: Iterable[tuple[Any, ...]] = source.rows(kind, names)
                if edit and kind not in unedited:
                    rows = _edited(kind, rows, edit)
                if kind is Visit:
                    rows = (row for row in rows if deletion_digest(row[0]) not in deleted)
                added[kind.table] = _insert(target, kind, names, rows)
        apply_relabellings(target)
        return added


def _edited(
    kind: type[Record], rows: Iterable[tuple[Any, ...]], edit: RowEdit
) -> Iterator[tuple[Any, ...]]:
    names = columns(kind)
    for row in rows:
        if (edited := edit(kind, dict(zip(names, row, strict=True)))) is not None:
            yield tuple(map(edited.__getitem__, names))


def _filled_columns(store: Store, kind: type[Record]) -> Sequence[str]:
    """All but those that hold nothing, which are many in an imported table, and slow to copy."""
    return [
        column.name
        for column in declared_columns(kind)
        if not column.nullable
        or column.default is not None
        or store.query(f"SELECT 1 FROM {kind.table} WHERE {column.name} IS NOT NULL LIMIT 1")
    ]


def _insert(
    target: Store, kind: type[Record], names: Sequence[str], rows: Iterable[tuple[Any, ...]]
) -> int:
    for column in declared_columns(kind):
        if (link := column.references) and link.cascade and column.name in names:
            parent = next(table for table in schema.TABLES if table.table == link.table)
            rows = _naming(rows, names.index(column.name), {None, *target.keys(parent)})
    every = columns(kind)
    replacements = "".join(
        f"ON CONFLICT ({schema.index_terms(kind, index)}) DO UPDATE SET ({', '.join(every)}) = "
        f"({', '.join(f'excluded.{name}' for name in every)}) "
        f"WHERE julianday(excluded.{index.latest}) > julianday({index.latest}) "
        for index in kind.indexes
        if index.latest
    )
    return target.add_rows(kind, names, rows, f"{replacements} ON CONFLICT DO NOTHING")


def _naming(
    rows: Iterable[tuple[Any, ...]], place: int, keys: set[Any]
) -> Iterator[tuple[Any, ...]]:
    return (row for row in rows if row[place] in keys)
