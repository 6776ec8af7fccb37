"""Reading one of Atrium's own exports: its records, and what lies beside its tables."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from study.clips.clip import Clip
from study.clips.steps import StepData
from study.declarations import Column, Record, declared_columns
from study.design.questionnaire import Questionnaire
from study.design.settings import Settings
from study.errors import StudyError
from study.plurals import listing
from study.records import Source, Visit, VisitStatus
from study.tables.export import layout
from study.tables.importing.storing.plan import plain_rows
from study.tables.reading.labels import MISSING
from study.tables.reading.reader import read_table
from study.tables.reading.sheets import MAX_BYTES
from study.tables.reading.table import Table


class _Configuration(BaseModel):
    """What some visits ran with."""

    settings: Settings | None = None
    questionnaire: Questionnaire | None = None


class _Identity(BaseModel):
    """What tells an imported person from another study's. See `store.imports.roster`."""

    keys: list[str]
    names: list[tuple[str, str]]


class _Procedure(BaseModel):
    """The content of `layout.PROCEDURE`. Version 1's, and one for publication, has no `people`."""

    include_repeat_visits: bool
    configurations: dict[str, _Configuration]
    people: dict[str, _Identity] = {}


@dataclass(frozen=True)
class Export:
    """An export's folder, less its answers. `procedure` is the content of `layout.PROCEDURE`.

    `failed_checks` pairs a participant with each item that they failed.
    """

    folder: Path
    procedure: dict[str, Any]
    visits: list[Visit]
    clips: dict[str, Clip]
    failed_checks: set[tuple[str, str]]

    def step_bytes(self) -> dict[str, bytes]:
        """The packed steps of the clips that have any."""
        path = self.folder / layout.STEPS
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > 8 * MAX_BYTES:
                    raise StudyError(f"holds more than {8 * MAX_BYTES // 2**30} GiB.")
                stored = set(archive.namelist())
                packed = {c: archive.read(f"{c}.npz") for c in self.clips if f"{c}.npz" in stored}
            for content in packed.values():
                StepData.from_bytes(content)
        except (OSError, zipfile.BadZipFile, zlib.error, StudyError) as error:
            raise StudyError(f"{path}: cannot be read: {error}") from error
        return packed


def export_around(table: Table) -> Export | None:
    """The export that a table lies in, or None if it was moved away."""
    folder = table.path.absolute().parent.parent
    if not (folder / layout.PROCEDURE).is_file():
        return None
    procedure = _procedure(folder / layout.PROCEDURE)
    people = read_table(folder / layout.table_file("participants"), "participant|source")
    visits = _visits(people)
    failed = zip(visits, people.text(people.find("failed_checks")).fillna(""), strict=True)
    return Export(
        folder,
        procedure,
        visits,
        _clips(read_table(folder / layout.table_file("clips"), "clip|task|agent")),
        {(visit.id, item) for visit, items in failed if items for item in items.split(", ")},
    )


def declared_fields(table: Table, kind: type[Record], under: Mapping[str, str]) -> pd.DataFrame:
    """A record's fields, each from the column of its name or of the name that it is `under`.

    An export that is older than a field lacks its column, and gives its default.
    """
    return pd.DataFrame(
        {c.name: _field(table, c, under.get(c.name, c.name)) for c in declared_columns(kind)}
    )


def times(table: Table, column: str | None) -> pd.Series:
    def read(text: str) -> str | None:
        if text.casefold() in MISSING:
            return None
        if datetime.fromisoformat(text).tzinfo is None:
            raise ValueError(text)
        return text

    return table.converted(column, read, "should be an ISO 8601 time with its offset")


def members(table: Table, column: str | None, kind: type[StrEnum]) -> pd.Series:
    values = [member.value for member in kind]
    return table.labelled(column, dict(zip(values, values, strict=True)), listing(values))


def _field(table: Table, declared: Column, name: str) -> pd.Series:
    needed = not declared.nullable and declared.default is None
    column = table.require(name) if needed else table.find(name)
    if declared.choices:
        choices = {str(choice): choice for choice in declared.choices}
        cells = table.labelled(column, choices, listing(choices))
    elif declared.type is bool:
        cells = table.truths(column)
    elif declared.type is int:
        cells = table.converted(column, _whole_number, "should be a whole number")
    elif declared.type is float:
        cells = table.numbers(column)
    elif name == "at" or name.endswith("_at"):
        cells = times(table, column)
    else:
        cells = table.text(column, required=needed)
    if needed:
        table.refuse(cells.isna(), column, "is empty")
    return cells if declared.nullable or needed else cells.mask(cells.isna(), declared.default)


def _whole_number(text: str) -> int | None:
    """Exact as written. A spreadsheet rounds a long seed to a form like 1.2E+18, which is lost."""
    if text.casefold() in MISSING or "e+" in text.casefold():
        return None
    return int(text.removesuffix(".0"))


def _procedure(path: Path) -> dict[str, Any]:
    try:
        procedure: dict[str, Any] = json.loads(path.read_bytes())
        if procedure["format"] > layout.FORMAT_VERSION:
            raise StudyError(f"{path}: made by a newer Atrium. Upgrade Atrium to import it.")
        _Procedure.model_validate(procedure)
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise StudyError(f"{path}: damaged. Export the study again.") from error
    return procedure


def _visits(table: Table) -> list[Visit]:
    fields = declared_fields(table, Visit, {"id": "participant"})
    for name, kind in (("source", Source), ("status", VisitStatus)):
        fields[name] = members(table, table.require(name), kind)
        table.refuse(fields[name].isna(), name, "is empty")
    excluded = table.truths(table.find("excluded")).fillna(False)
    reasons = fields["excluded_reason"]
    fields["excluded_reason"] = reasons.mask(excluded & reasons.isna(), "no reason given")
    names = list(fields.columns)
    return [Visit(**dict(zip(names, row, strict=True))) for row in plain_rows(fields)]


def _clips(table: Table) -> dict[str, Clip]:
    fields = {
        "id": table.text(table.require("clip"), required=True),
        **{
            name: table.text(table.require(name)).fillna("")
            for name in ("name", "task", "agent", "driver")
        },
        "steps": table.whole_numbers(table.require("steps"), required=True),
        "fps": table.numbers(table.require("fps"), required=True),
        "success": table.truths(table.find("success")),
    }
    rows = plain_rows(pd.DataFrame(fields))
    return {row[0]: Clip(**dict(zip(fields, row, strict=True))) for row in rows}
