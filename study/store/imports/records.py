"""The tables that record imports.

An imported answer's id is its `ImportPart`'s id, a dash and a number. Version 1 recorded no
imports: there, an imported answer's id is its visit's id, a dash and a digest.
"""

from dataclasses import dataclass, field
from typing import Annotated

from study.declarations import Holds, Index, Record, References
from study.records import VisitId, random_id, timestamp


@dataclass(frozen=True, kw_only=True)
class Import(Record):
    """One table's coming into the study. `kind` names the table of answers that it went into.

    The imports of a file that grew share a `series`, which is the first one's id. A file's name may
    be somebody's, so it is forgotten as soon as any part of the series goes.
    """

    table = "imports"
    holds = Holds.SHARED
    id: str
    series: str
    kind: str
    file: str | None
    at: str = field(default_factory=timestamp)


@dataclass(frozen=True, kw_only=True)
class ImportPart(Record):
    """One person's share of an import: all that is recorded of their rows, and erased with them.

    `digests` has eight bytes for each row, of what it says. `first_cells` is a digest of their
    first row as it stood in the file, whatever its columns were taken to mean. `sessions` is a JSON
    list, with an empty text for rows that name none.
    """

    table = "import_parts"
    indexes = (Index(("visit",)),)
    id: str = field(default_factory=random_id)
    import_id: Annotated[str, References("imports")]
    visit: VisitId
    answers: int
    digests: bytes
    first_cells: str
    sessions: str
    file_digest: str


@dataclass(frozen=True, kw_only=True)
class RepeatedPart(Record):
    """A part that a merge kept out, since the `series` holds its rows. It is undone with that."""

    table = "repeated_parts"
    holds = Holds.LOCAL
    id: str
    series: str


@dataclass(frozen=True, kw_only=True)
class Retraction(Record):
    """Imported rows that were undone or replaced, and that no merge may bring back.

    With no `person`, the `mark` is a part's id. Otherwise it is the end of the id of one row that
    version 1 imported for the visit with that `deletion_digest`. `backup` names the backup that was
    made just before.
    """

    table = "retractions"
    holds = Holds.LOCAL
    indexes = (Index(("person",)),)
    id: str
    kind: str
    mark: str
    person: str | None = None
    backup: str | None = None


@dataclass(frozen=True, kw_only=True)
class Alias(Record):
    """One way in which other studies and copies know the visit whose `deletion_digest` is `person`.

    `key` is random, and the same wherever the person has been merged to. `study` is the tag of a
    study that imported them, and `name` the `deletion_digest` of the id that their name gives.
    Only `visit` goes when the person is deleted: the rest is what keeps them out.
    """

    table = "aliases"
    holds = Holds.LOCAL
    indexes = (Index(("person",)),)
    id: str
    person: str
    visit: str | None
    key: str
    study: str
    name: str


TABLES = (Import, ImportPart, RepeatedPart, Retraction, Alias)
