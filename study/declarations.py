"""How a table of the store is declared: as a dataclass, with a field for each column.

The schema, the migration from an older format, merging, erasing and the data frames' types all
follow from these declarations.
"""

from dataclasses import MISSING, dataclass, fields
from enum import Enum, auto
from types import NoneType
from typing import Annotated, ClassVar, get_args, get_origin, get_type_hints

_SQL_TYPES = {str: "TEXT", bool: "INTEGER", int: "INTEGER", float: "REAL", bytes: "BLOB"}


class Holds(Enum):
    """What a table's rows are, which settles whether they are merged and when they are erased."""

    PERSONAL = auto()  # Of one visit: merged, and erased with it.
    SHARED = auto()  # Of nobody: merged, and never erased.
    DERIVED = auto()  # Worked out from answers: not merged, and emptied when anybody is deleted.
    LOCAL = auto()  # Of this copy of the study: neither merged row by row nor erased.


@dataclass(frozen=True)
class References:
    """A column that holds another table's key. With `cascade`, the row goes when that one does."""

    table: str
    cascade: bool = False


VisitId = Annotated[str, References("visits", cascade=True)]
ClipId = Annotated[str, References("clips")]


@dataclass(frozen=True)
class Index:
    """An index on some columns. In a unique one, two missing values count as equal.

    Where a merge brings two rows that a unique index lets only one of stay, the one with the later
    time in the column `latest` does. With no `latest`, the one that is there stays.
    """

    columns: tuple[str, ...]
    unique: bool = False
    latest: str | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    """A row of the store. The first field is the key, and a field that allows None may be NULL.

    A field that is added later needs a default, which the rows of older studies take. `checks` are
    SQL conditions that every row meets. A table that is not `ordered` keeps no order of arrival.
    """

    table: ClassVar[str]
    holds: ClassVar[Holds] = Holds.PERSONAL
    checks: ClassVar[tuple[str, ...]] = ()
    indexes: ClassVar[tuple[Index, ...]] = ()
    ordered: ClassVar[bool] = True


@dataclass(frozen=True)
class Column:
    """A record's field as the store sees it.

    `type` is str, bool, int, float or bytes. `choices` are the values of a field that is an enum.
    """

    name: str
    type: type
    nullable: bool
    default: object
    references: References | None
    choices: tuple[object, ...]

    @property
    def sql_type(self) -> str:
        return _SQL_TYPES[self.type]


def declared_columns(kind: type[Record]) -> tuple[Column, ...]:
    if kind not in _DECLARED:
        _DECLARED[kind] = _read_declaration(kind)
    return _DECLARED[kind]


_DECLARED: dict[type[Record], tuple[Column, ...]] = {}


def _read_declaration(kind: type[Record]) -> tuple[Column, ...]:
    hints = get_type_hints(kind, include_extras=True)
    declared = []
    for field in fields(kind):
        parts = _parts(hints[field.name])
        types = [part for part in parts if isinstance(part, type)]
        plain = next((p for p in _SQL_TYPES if any(issubclass(t, p) for t in types)), None)
        if plain is None:
            raise TypeError(f"{kind.__name__}.{field.name}: a column is text, a number or bytes.")
        references = next((part for part in parts if isinstance(part, References)), None)
        default = None if field.default is MISSING else field.default
        choices = tuple(member.value for t in types if issubclass(t, Enum) for member in t)
        declared.append(Column(field.name, plain, NoneType in types, default, references, choices))
    return tuple(declared)


def columns(kind: type[Record]) -> tuple[str, ...]:
    return tuple(column.name for column in declared_columns(kind))


def columns_naming(kind: type[Record], table: str) -> tuple[str, ...]:
    """The columns that hold keys of that table."""
    return tuple(
        column.name
        for column in declared_columns(kind)
        if column.references and column.references.table == table
    )


def _parts(hint: object) -> list[object]:
    """The types and marks in an annotation, whatever unions and `Annotated` wrap them."""
    if get_origin(hint) is None:
        return [hint]
    return [part for argument in get_args(hint) for part in _parts(argument)]
