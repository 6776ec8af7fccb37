"""Importing a table into a study: read, map, check, store. All or nothing, and safe to repeat."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from study.derived import discard_fits
from study.drafts import draft_folder
from study.folder import Study
from study.plurals import counted
from study.store import Store
from study.store.backups import back_up
from study.store.imports.roster import Roster
from study.store.imports.rows import answer_noun
from study.store.locks import room_to_write
from study.tables.importing.checked import CheckedTable
from study.tables.importing.checking import check, read
from study.tables.importing.storing.exports import check_export, plan_export
from study.tables.importing.storing.overlap import UNSAID, OverlapError, Relation
from study.tables.importing.storing.plan import ImportPlan, answer_counts, plain_rows
from study.tables.importing.storing.tables import plan_table
from study.tables.importing.trials import is_export
from study.tables.reading.options import NO_OPTIONS, TableOptions

PREVIEW_ROWS = 20
Planner = Callable[[Store], ImportPlan]


@dataclass(frozen=True)
class Imported:
    """What an import did, or in a dry run, would do.

    `added` and `participants` count what is new, `already_there` the answers that the study had,
    and `replaced` those that it lost. `number` is the import's, or that of the one that it repeats;
    an export has none. `columns` and `rows` show the first answers as they were understood.
    `overlap` is what would stop a dry run's table.
    """

    noun: str
    number: int | None
    added: int
    already_there: int
    replaced: int
    participants: int
    notes: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    dry_run: bool
    overlap: OverlapError | None = None

    def __str__(self) -> str:
        if self.overlap:
            return "\n".join([self.overlap.description, *self.notes])
        new = f"{counted(self.added, self.noun)} and {counted(self.participants, 'participant')}"
        said = f"{'Would add' if self.dry_run else 'Added'} {new}"
        said += f", as import {self.number}." if self.added and self.number else "."
        if self.already_there:
            said += f" The study already had {self.already_there:,}."
        if self.replaced:
            said += f" {'Would remove' if self.dry_run else 'Removed'} {self.replaced:,}."
        return "\n".join([said, *self.notes])


def import_table(
    kind: str,
    file: str | Path,
    study_folder: str | Path,
    options: TableOptions = NO_OPTIONS,
    *,
    relation: Relation = UNSAID,
    dry_run: bool = False,
) -> Imported:
    """Add a table of one of `TABLE_KINDS` to a study, making the study if need be.

    Raises `OverlapError` if the table may be more answers or a correction, and the `relation` does
    not say which. A dry run only previews, and gives that error as its `overlap`.
    """
    table = read(kind, file, options)
    with _target(Path(study_folder), dry_run) as study:
        planner: Callable[..., ImportPlan]
        if is_export(table):
            exported = check_export(kind, table, study)
            checked, planner = exported.checked, partial(plan_export, exported)
        else:
            window_steps = study.settings().ratings.window_steps
            checked = check(kind, table, study.all_clips(), study.questionnaire(), window_steps)
            planner = partial(plan_table, checked)
        if dry_run:
            return _preview(study, checked, planner, relation)
        plan = _store(study, partial(planner, relation=relation))
        if plan.retractions:
            discard_fits(study)
        return _outcome(checked, plan, dry_run=False)


@contextmanager
def _target(folder: Path, dry_run: bool) -> Iterator[Study]:
    if dry_run and not Study(folder).settings_file.exists():
        with draft_folder(Path(tempfile.gettempdir())) as scratch:
            yield Study.create(scratch / "study")
    else:
        with Study.open_or_create(folder) as study:
            yield study


def _store(study: Study, planner: Planner) -> ImportPlan:
    with study.open_store() as store:
        # Planned on a snapshot, so that a running kiosk waits only while the rows are written.
        with store.transaction(write=False):
            seen, plan = store.revision(), planner(store)
        with room_to_write(study, len(plan.rows) + len(plan.clips) + plan.replaced):
            backup = back_up(study).name if plan.retractions else None
            with store.transaction():
                if store.revision() != seen:
                    plan = planner(store)
                if backup or not plan.retractions:
                    plan.carry_out(store, backup)
                    return plan
    return _store(study, planner)  # Another import came between, and is to be replaced.


def _preview(
    study: Study, checked: CheckedTable, planner: Callable[..., ImportPlan], relation: Relation
) -> Imported:
    with study.read_store() as store, store.transaction(write=False):
        try:
            return _outcome(checked, planner(store, relation), dry_run=True)
        except OverlapError as overlap:
            plan = ImportPlan(checked.kind, Roster(store), offered=checked.rows.assign(new=None))
            return replace(_outcome(checked, plan, dry_run=True), already_there=0, overlap=overlap)


def _outcome(checked: CheckedTable, plan: ImportPlan, *, dry_run: bool) -> Imported:
    added, offered = (int(answer_counts(rows).sum()) for rows in (plan.rows, plan.offered))
    notes = tuple(filter(None, dict.fromkeys([plan.remark, *checked.table.notes])))
    counts = added, offered - added, plan.replaced, len(plan.visits)
    first = _first_rows(plan.offered, checked.shown)
    return Imported(answer_noun(checked.kind), plan.number, *counts, notes, *first, dry_run)


def _first_rows(
    rows: pd.DataFrame, names: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    first = rows.head(PREVIEW_ROWS)[["participant", *names, "new"]]
    first = first.assign(new=first["new"].map({True: "yes", False: "no"}))
    first = first.dropna(axis=1, how="all").reset_index(names="row")
    cells = (("" if value is None else str(value) for value in row) for row in plain_rows(first))
    return tuple(first.columns), tuple(map(tuple, cells))
