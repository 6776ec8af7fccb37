"""What lies beside a table in Atrium's own export: its visits, clips and procedure."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from study.clips.clip import Clip
from study.clips.steps import StepData
from study.declarations import columns
from study.design.questionnaire import Questionnaire
from study.design.settings import Settings
from study.errors import StudyError
from study.records import Source, Visit, VisitStatus
from study.tables.export import layout
from study.tables.importing.plan import plain_rows
from study.tables.importing.trials import is_export
from study.tables.reading.reader import read_table
from study.tables.reading.sheets import MAX_BYTES
from study.tables.reading.table import MISSING, Table, listing


class _Configuration(BaseModel):
    settings: Settings | None = None
    questionnaire: Questionnaire | None = None


class _Procedure(BaseModel):
    include_repeat_visits: bool
    configurations: dict[str, _Configuration]


@dataclass(frozen=True)
class Export:
    """`procedure` is the content of `layout.PROCEDURE`."""

    folder: Path
    procedure: dict[str, Any]
    visits: list[Visit]
    clips: dict[str, Clip]

    def step_bytes(self, clips: list[str]) -> dict[str, bytes]:
        """The packed steps of those of the clips that have any."""
        path = self.folder / layout.STEPS
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > 8 * MAX_BYTES:
                    raise StudyError(f"holds more than {8 * MAX_BYTES // 2**30} GiB.")
                stored = set(archive.namelist())
                packed = {c: archive.read(f"{c}.npz") for c in clips if f"{c}.npz" in stored}
            for content in packed.values():
                StepData.from_bytes(content)
        except (OSError, zipfile.BadZipFile, zlib.error, StudyError) as error:
            raise StudyError(f"{path}: cannot be read: {error}") from error
        return packed


def export_around(table: Table) -> Export | None:
    """None for a researcher's own table, and for an exported one that was moved away."""
    folder = table.path.absolute().parent.parent
    if not is_export(table) or not (folder / layout.PROCEDURE).is_file():
        return None
    return Export(
        folder,
        _procedure(folder / layout.PROCEDURE),
        _visits(read_table(folder / layout.table_file("participants"), "participant|source")),
        _clips(read_table(folder / layout.table_file("clips"), "clip|task|agent")),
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
    fields = {
        "id": table.text(table.require("participant"), required=True),
        "source": members(table, table.require("source"), Source),
        "status": members(table, table.require("status"), VisitStatus),
        "seed": table.converted(table.find("seed"), _seed, "should be a whole number"),
        "planned_trials": table.whole_numbers(table.find("planned_trials")),
        "repeat": table.truths(table.find("repeat")),
    }
    for name in ("source", "status"):
        table.refuse(fields[name].isna(), name, "is empty")
    for name in columns(Visit):
        if name not in fields:
            read = times if name.endswith("_at") else Table.text
            fields[name] = read(table, table.find(name))
    unexplained = (
        table.truths(table.find("excluded")).fillna(False) & fields["excluded_reason"].isna()
    )
    fields["excluded_reason"] = fields["excluded_reason"].mask(unexplained, "no reason given")
    return [
        Visit(**dict(zip(fields, row, strict=True))) for row in plain_rows(pd.DataFrame(fields))
    ]


def _seed(text: str) -> int | None:
    """Exact as written. A spreadsheet rounds a long one to a form like 1.2E+18, which is lost."""
    return None if text.casefold() in MISSING or "e+" in text.casefold() else int(text)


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
