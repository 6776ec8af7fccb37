"""Listing a study's imports, and undoing one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from study.derived import discard_fits
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.records import Response, deletion_digest
from study.store import Store
from study.store.backups import back_up
from study.store.imports.records import Import, ImportPart, RepeatedPart, Retraction
from study.store.imports.roster import Roster
from study.store.imports.rows import remove_leftovers, retract, retraction, version_1_marks
from study.store.locks import room_to_write

# The number that stands for all that version 1 imported, since it kept no record of the files.
VERSION_1 = 0
VERSION_1_TITLE = f"import {VERSION_1} (what Atrium 0.1 imported)"
LISTED_COLUMNS = ("Import", "Kind", "File", "When", "Participants", "Answers")


@dataclass(frozen=True)
class HeldImport:
    """An import, under its number in this copy of the study, with the parts that are still here."""

    number: int
    record: Import
    parts: list[ImportPart]


@dataclass(frozen=True)
class ImportSummary:
    """An import that the study still holds, as it is listed.

    `file` is None once anybody in it has been deleted. `continues` is the number of the import
    whose file had grown to give this one.
    """

    number: int
    kind: str
    file: str | None
    at: str | None
    participants: int
    answers: int
    continues: int | None = None

    @property
    def cells(self) -> tuple[str, ...]:
        """Its row under `LISTED_COLUMNS`."""
        file = self.file or ("(by Atrium 0.1)" if self.number == VERSION_1 else "(name erased)")
        file += f", grown since import {self.continues}" if self.continues else ""
        when = (self.at or "")[:16].replace("T", " ")
        return (
            str(self.number),
            self.kind,
            file,
            when,
            f"{self.participants:,}",
            f"{self.answers:,}",
        )

    @property
    def title(self) -> str:
        if self.number == VERSION_1:
            return VERSION_1_TITLE
        return f"import {self.number}" + (f" ({self.file})" if self.file else "")


@dataclass(frozen=True)
class Undone:
    """An import that was taken back. `participants` counts those who had no other answers."""

    undone: ImportSummary
    participants: int
    backup: Path

    def __str__(self) -> str:
        return (
            f"Undid {self.undone.title}: removed {counted(self.undone.answers, 'answer')} and "
            f"{counted(self.participants, 'participant')}. They are still in {self.backup}."
        )


def kind_name(table: str) -> str:
    """What `atrium import` calls the kind of answer that is stored in this table."""
    return "questionnaire" if table == Response.table else table


def held_imports(store: Store) -> list[HeldImport]:
    """Oldest first. An import's number is never given to another."""
    parts: dict[str, list[ImportPart]] = defaultdict(list)
    for part in store.records(ImportPart):
        parts[part.import_id].append(part)
    numbered = enumerate(store.records(Import), 1)
    return [HeldImport(n, record, parts[record.id]) for n, record in numbered if record.id in parts]


def by_series(imports: Iterable[HeldImport]) -> list[list[HeldImport]]:
    """Each file's imports together: the first, and one for each time that it grew."""
    series: dict[str, list[HeldImport]] = defaultdict(list)
    for held in imports:
        series[held.record.series].append(held)
    return list(series.values())


def summary(held: HeldImport, continues: int | None = None) -> ImportSummary:
    record, answers = held.record, sum(part.answers for part in held.parts)
    kind = kind_name(record.kind)
    return ImportSummary(
        held.number, kind, record.file, record.at, len(held.parts), answers, continues
    )


def list_imports(study: Study) -> list[ImportSummary]:
    """The imports that the study still holds any answers of, oldest first."""
    with study.read_store() as store, store.transaction(write=False):
        return _summaries(store)


def undo_import(study: Study, number: int) -> Undone:
    """Remove an import's answers, after a backup."""
    listed = {each.number: each for each in list_imports(study)}
    if number not in listed:
        raise StudyError(f"{study.folder}: holds no import {number}. `atrium imports` lists them.")
    with study.open_store() as store, room_to_write(study, listed[number].answers):
        backup = back_up(study)
        with store.transaction():
            if number == VERSION_1:
                retractions = version_1_retractions(store)
            else:
                held = [each for each in held_imports(store) if each.number == number]
                retractions = part_retractions(store, held)
            retractions = [replace(each, backup=backup.name) for each in retractions]
            gone = remove_leftovers(store, retract(store, Roster(store), retractions))
    discard_fits(study)
    return Undone(listed[number], gone, backup)


def part_retractions(store: Store, imports: Iterable[HeldImport]) -> list[Retraction]:
    """Of the imports' rows, and of the same rows as other copies imported them."""
    return [
        retraction(held.record.kind, part, None)
        for held in imports
        for part in (
            *(part.id for part in held.parts),
            *store.keys(RepeatedPart, series=held.record.series),
        )
    ]


def version_1_retractions(
    store: Store, only: Collection[tuple[str, str]] | None = None
) -> list[Retraction]:
    """Of all the rows that version 1 imported, or `only` those of some visits and kinds."""
    return [
        retraction(kind, mark, deletion_digest(visit))
        for (visit, kind), marks in version_1_marks(store).items()
        if only is None or (visit, kind) in only
        for mark in marks
    ]


def _summaries(store: Store) -> list[ImportSummary]:
    listed = [
        summary(held, series[0].number if held is not series[0] else None)
        for series in by_series(held_imports(store))
        for held in series
    ]
    if marks := version_1_marks(store):
        kinds = ", ".join(dict.fromkeys(kind_name(kind) for _, kind in marks))
        people, rows = {visit for visit, _ in marks}, sum(map(len, marks.values()))
        listed.append(ImportSummary(VERSION_1, kinds, None, None, len(people), rows))
    return sorted(listed, key=lambda each: each.number)
