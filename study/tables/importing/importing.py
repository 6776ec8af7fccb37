"""Importing a researcher's table into a study: all or nothing, and safe to repeat."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from study.errors import StudyError
from study.folder import Study
from study.records import Response
from study.store import Store
from study.store.locks import room_to_write
from study.tables.importing import comparisons, questionnaire, ratings
from study.tables.importing.answers import plan_comparisons, plan_ratings
from study.tables.importing.exported import export_around, times
from study.tables.importing.items import Items
from study.tables.importing.people import People
from study.tables.importing.plan import Answers, Plan, plain_rows
from study.tables.importing.trials import PARTICIPANT_NAMES, is_export
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table, column_key
from study.trials.comparisons import Comparison
from study.trials.ratings import Rating

PREVIEW_ROWS = 20


@dataclass(frozen=True)
class _Kind:
    record: Answers
    noun: str
    expected: str
    shown: tuple[str, ...]


KINDS = {
    "ratings": _Kind(
        Rating,
        "ratings",
        ratings.COLUMNS,
        ("task", "window", "value", "delay_s", "reward", "status"),
    ),
    "comparisons": _Kind(
        Comparison,
        "comparisons",
        comparisons.COLUMNS,
        ("left", "right", "outcome", "count", "status"),
    ),
    "questionnaire": _Kind(
        Response, "questionnaire answers", questionnaire.COLUMNS, ("item", "value")
    ),
}


@dataclass(frozen=True)
class Imported:
    """How many answers and participants are new, and how many answers the study already had.

    `columns` and `rows` show the first answers as they were understood.
    """

    kind: str
    added: int
    already_there: int
    participants: int
    notes: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    dry_run: bool

    def __str__(self) -> str:
        verb = "Would add" if self.dry_run else "Added"
        noun = KINDS[self.kind].noun.removesuffix("s" * (self.added == 1))
        people = f"{self.participants:,} participant{'s' * (self.participants != 1)}"
        old = f" The study already had {self.already_there:,}." if self.already_there else ""
        return "\n".join([f"{verb} {self.added:,} {noun} and {people}.{old}", *self.notes])


def import_table(
    kind: str,
    file: str | Path,
    study_folder: str | Path,
    *,
    dry_run: bool = False,
    participant_column: str | None = None,
) -> Imported:
    """Add a table of `KINDS` to a study, making the study if need be. A dry run only previews."""
    if kind not in KINDS:
        raise StudyError(f"Cannot import {kind!r}. The kinds are {', '.join(KINDS)}.")
    table = read_table(Path(file), KINDS[kind].expected)
    names = (column_key(participant_column),) if participant_column else PARTICIPANT_NAMES
    if participant_column:
        table.require(participant_column)
    with _target(Path(study_folder), dry_run) as study, study.open_store() as store:
        # A snapshot, so that a running kiosk waits only while the rows are written.
        with store.transaction(write=False):
            plan = Plan(KINDS[kind].record)
            rows = _plan(table, study, store, plan, names)
        if not dry_run:
            with room_to_write(study, len(plan.rows) + len(plan.clips)):
                plan.carry_out(store)
    columns, shown = _first_rows(rows, KINDS[kind].shown)
    added = _answers(plan.rows)
    known = _answers(rows) - added
    notes = tuple(dict.fromkeys(table.notes))
    return Imported(kind, added, known, len(plan.visits), notes, columns, shown, dry_run)


@contextmanager
def _target(folder: Path, dry_run: bool) -> Iterator[Study]:
    if dry_run and not Study(folder).settings_file.exists():
        with tempfile.TemporaryDirectory() as scratch:
            yield Study.create(Path(scratch, "study"))
    else:
        with Study.open_or_create(folder) as study:
            yield study


def _plan(
    table: Table, study: Study, store: Store, plan: Plan, names: tuple[str, ...]
) -> pd.DataFrame:
    export = export_around(table)
    people = People(table, store, plan, export, names)
    if plan.kind is Response:
        rows = questionnaire.plan_responses(table, people, study.questionnaire())
    else:
        read = plan_ratings if plan.kind is Rating else plan_comparisons
        rows = read(table, people, Items(table, study, plan, export))
    if is_export(table):
        recorded = {
            "id": table.text("answer_id", required=True),
            "at": times(table, table.find("at")),
            **{name: table.text(table.find(name)) for name in ("kiosk", "device")},
        }
        table.refuse(recorded["id"].duplicated(), "answer_id", "is the id of a row above too")
        rows = rows.assign(**{name: cells.loc[rows.index] for name, cells in recorded.items()})
    else:
        table.note_unread()
    if is_export(table) and not export:
        table.notes.append(
            "This exported table is away from its folder, so its visits come without their "
            "settings, and clips that the study lacks without their per-step data."
        )
    repeats = study.settings().analysis.include_repeat_visits
    if export and export.procedure["include_repeat_visits"] != repeats:
        table.notes.append(
            "The exported study had analysis.include_repeat_visits = "
            f"{str(not repeats).lower()}. Set the same here for the same fits."
        )
    plan.rows = rows[rows["new"]]
    return rows


def _answers(rows: pd.DataFrame) -> int:
    return int(rows["count"].sum()) if "count" in rows else len(rows)


def _first_rows(
    rows: pd.DataFrame, names: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    first = rows.sort_index(kind="stable").head(PREVIEW_ROWS)
    first = first[["participant", *names, "new"]].dropna(axis=1, how="all").reset_index(names="row")
    first["new"] = first["new"].map({True: "yes", False: "no"}) if len(first) else []
    cells = (("" if value is None else str(value) for value in row) for row in plain_rows(first))
    return tuple(first.columns), tuple(map(tuple, cells))
