"""What one side of a merge has imported that the other has not, and which of it is one file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from study.store import Store
from study.store.imports.history import by_series, held_imports
from study.store.imports.records import ImportPart, Retraction
from study.store.imports.roster import Person, Roster
from study.store.imports.rows import version_1_marks

_DIGEST_BYTES = 8


@dataclass(eq=False)
class ImportedFile:
    """The parts of one file's imports that only one side has. Each person is under a `handle`."""

    series: str
    kind: str
    parts: dict[str, list[ImportPart]]

    @cached_property
    def rows(self) -> dict[str, Counter[bytes]]:
        return {
            name: Counter(
                part.digests[start : start + _DIGEST_BYTES]
                for part in parts
                for start in range(0, len(part.digests), _DIGEST_BYTES)
            )
            for name, parts in self.parts.items()
        }

    @cached_property
    def file_digests(self) -> set[str]:
        return {part.file_digest for parts in self.parts.values() for part in parts}


class MergeSide:
    """One side of a merge: its people, and their imported answers."""

    def __init__(self, store: Store) -> None:
        self.roster = Roster(store)
        self.retractions = store.records(Retraction)
        self._series = by_series(held_imports(store))
        self.part_ids = {p.id for series in self._series for held in series for p in held.parts}
        # By person and kind. Rows that were undone here still show who somebody is.
        self.version_1: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for (visit, kind), marks in version_1_marks(store).items():
            self.version_1[self.roster.of(visit).digest][kind] |= marks
        for each in self.retractions:
            if each.person:
                self.version_1[each.person][each.kind].add(each.mark)

    @cached_property
    def deleted_names(self) -> set[str]:
        people = self.roster.people.values()
        return {person.handle for person in people if person.deletion}

    def files_unknown_to(self, other: "MergeSide") -> list[ImportedFile]:
        known = other.part_ids | {each.mark for each in other.retractions}
        files = []
        for series in self._series:
            parts: dict[str, list[ImportPart]] = defaultdict(list)
            for part in (part for held in series for part in held.parts if part.id not in known):
                parts[self.roster.of(part.visit).handle].append(part)
            if parts:
                files.append(ImportedFile(series[0].record.series, series[0].record.kind, parts))
        return files

    def has_the_version_1_rows_of(self, own: Person, other: "MergeSide", person: Person) -> bool:
        """Whether, of each kind that both people have, one's rows are all among the other's."""
        ours, theirs = self.version_1.get(own.digest, {}), other.version_1.get(person.digest, {})
        kinds = ours.keys() & theirs.keys()
        return bool(kinds) and all(ours[k] <= theirs[k] or theirs[k] <= ours[k] for k in kinds)


@dataclass(frozen=True)
class SameFile:
    """A file that both sides imported. It `grew_there` if the other side's holds more rows."""

    ours: ImportedFile
    theirs: ImportedFile
    grew_there: bool

    @property
    def names(self) -> list[str]:
        return [name for name in self.theirs.parts if name in self.ours.parts]


def same_files(
    ours: list[ImportedFile], theirs: list[ImportedFile], here: MergeSide, there: MergeSide
) -> Iterator[SameFile]:
    """Pairs with the same rows, or with one file name and one's rows all among the other's."""
    unpaired = list(ours)
    for their in theirs:
        for our in unpaired:
            if our.kind != their.kind or our.parts.keys().isdisjoint(their.parts):
                continue
            all_here = _holds(our, their, here.deleted_names)
            all_there = _holds(their, our, there.deleted_names)
            one_name = bool(our.file_digests & their.file_digests)
            if (all_here and all_there) or (one_name and (all_here or all_there)):
                unpaired.remove(our)
                yield SameFile(our, their, grew_there=not all_here)
                break


def _holds(whole: ImportedFile, other: ImportedFile, deleted: set[str]) -> bool:
    return all(name in whole.parts or name in deleted for name in other.parts) and all(
        rows <= whole.rows[name] for name, rows in other.rows.items() if name in whole.parts
    )
