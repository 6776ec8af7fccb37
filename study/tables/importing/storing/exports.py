"""Loading a table of one of Atrium's own exports.

Its rows carry their ids, so the study takes those that it lacks, and records no import.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from study.declarations import columns, columns_naming
from study.design.questionnaire import Questionnaire
from study.folder import Study
from study.plurals import counted
from study.records import Answer, Response, Source, StoredClip, Visit, VisitStatus, deletion_digest
from study.store import Store
from study.store.imports.records import Retraction
from study.store.imports.roster import Name, Person, Roster, is_named_id, published_people
from study.store.imports.rows import is_retracted, version_1_mark, version_1_marks
from study.tables.export import layout
from study.tables.importing import checking
from study.tables.importing.checked import CheckedTable
from study.tables.importing.respondents import read_people
from study.tables.importing.storing import people
from study.tables.importing.storing.export_folder import (
    Export,
    declared_fields,
    export_around,
    members,
    times,
)
from study.tables.importing.storing.overlap import Overlap, OverlapError, Relation
from study.tables.importing.storing.plan import ImportPlan, plain_rows
from study.tables.importing.storing.responses import new_responses, plan_questionnaire
from study.tables.reading.table import Table
from study.trials import TRIAL_KINDS, TrialKind


@dataclass(frozen=True)
class ExportedTable:
    """An exported table whose rows have their `id`, and its export, unless it was moved away.

    With trials come the `failed_checks`, the responses that keep their people out of the fits.
    """

    checked: CheckedTable
    export: Export | None
    failed_checks: pd.DataFrame | None


def check_export(kind: str, table: Table, study: Study) -> ExportedTable:
    export, settings = export_around(table), study.settings()
    clips = {**(export.clips if export else {}), **study.all_clips()}
    if kind == "questionnaire":
        checked = _responses(table, study.questionnaire(), export)
    elif kind in checking.KINDS_WITH_READERS:
        window_steps = settings.ratings.window_steps
        checked = checking.check(kind, table, clips, study.questionnaire(), window_steps)
        table.refuse(checked.rows["position"].isna(), table.require("position"), "is empty")
    else:
        checked = _trials(table, next(each for each in TRIAL_KINDS if each.name == kind))
    recorded = {
        "id": table.text("answer_id", required=True),
        "at": times(table, table.find("at")),
        "visit_status": members(table, table.find("visit_status"), VisitStatus),
        **{name: table.text(table.find(name)) for name in ("kiosk", "device")},
    }
    table.refuse(recorded["id"].duplicated(), "answer_id", "is the id of a row above too")
    rows = checked.rows.assign(
        **{n: cells.loc[checked.rows.index] for n, cells in recorded.items()}
    )
    needed = dict(checked.clips)
    if export:  # All its clips come, in order, since models may learn from unrated ones too.
        steps = export.step_bytes()
        brought = {key: (clip, steps.get(key)) for key, clip in export.clips.items()}
        needed = {**brought, **needed, **brought}
        strangers = ~rows["participant"].isin({visit.id for visit in export.visits})
        table.refuse(strangers, "participant", "is not in the export's participants table")
    for column in columns_naming(checked.kind, StoredClip.table):
        lacking = rows[column].notna() & ~rows[column].isin(needed)
        cause = "is no clip of this study's. Import the table from its export"
        table.refuse(lacking & ~rows[column].isin(clips), column, cause)
        needed |= {key: (clips[key], None) for key in rows[column][lacking].unique()}
    _note_what_is_missing(table, export, settings.analysis.include_repeat_visits)
    failed = None
    if export and export.failed_checks and checked.kind is not Response:
        failed = _failed_checks(export, study.questionnaire())
    return ExportedTable(replace(checked, rows=rows, clips=needed), export, failed)


def plan_export(exported: ExportedTable, store: Store, relation: Relation) -> ImportPlan:
    checked, export = exported.checked, exported.export
    plan, table = ImportPlan(checked.kind, Roster(store), clips=dict(checked.clips)), checked.table
    rows = checked.rows.assign(visit=checked.rows["participant"])
    visits = export.visits if export else people.described_visits(table, rows, None)
    for source in {visit.source for visit in visits}:
        store.require_kind(simulated=source == Source.SIMULATED)
    if export:  # Everyone comes at once, so that they keep their order whichever table is first.
        plan.configurations.update(export.procedure["configurations"])
        plan.planted_truth = export.procedure.get("planted_truth")
    absent = {p.id for p in plan.roster.people.values() if p.id and not p.visit}
    published = published_people(store, plan.roster)
    found = _identify([v for v in visits if v.id not in published], rows, export, store, plan)
    gone = {visit for visit, person in {**published, **found}.items() if person.deletion}
    people.note_deleted(table.notes, int(rows["visit"].isin(gone).sum()))
    ids = {visit: person.id for visit, person in found.items() if person.id and visit not in gone}
    rows = _under_our_ids(rows[rows["visit"].isin(ids)], ids)
    rows = _without_the_undone(rows, store, checked.kind)
    emptied = absent - set(rows["visit"]) if store.count(Retraction) else set()
    ours = [replace(v, id=ids[v.id]) for v in visits if v.id in ids and ids[v.id] not in emptied]
    has_status = bool(export) or bool(rows["visit_status"].notna().any())
    people.plan_visits(plan, ours, table.notes, has_status=has_status, corrected=set())
    stored = dict(store.rows(checked.kind, ["id", "visit"]))
    new = ~rows["id"].isin(stored)
    if not relation.append:
        _refuse_second_imports(table, rows[new], stored, set(rows["id"]))
    if checked.kind is Response:
        if checked.questionnaire:
            plan_questionnaire(plan, store, table, rows, checked.questionnaire)
        else:
            _take_questionnaires(plan, store, ours)
        new &= new_responses(plan, store, table, rows)
    elif exported.failed_checks is not None:
        present = {theirs: own for theirs, own in ids.items() if own not in emptied}
        if checks := _checks_not_held(exported.failed_checks, present, store):
            _take_questionnaires(plan, store, ours)
            plan.records += checks
            table.notes.append(f"The answers that failed a check come too: {len(checks):,}.")
    plan.offered, plan.rows = rows.assign(new=new), rows[new]
    return plan


def _responses(table: Table, current: Questionnaire, export: Export | None) -> CheckedTable:
    # An export's `item` tells the versions of a reworded item apart, and `item_id` does not.
    under = {"id": "answer_id", "visit": "participant", "item": "item_id", "text": "free_text"}
    fields = declared_fields(table, Response, under).drop(columns="visit")
    if "free_text" in table:  # Someone may well write NA.
        fields["text"] = table.cells("free_text").replace("", None)
    if export:
        fields["clip"] = fields["clip"].fillna(table.text(table.find("last_clip")))
    rows = pd.concat([read_people(table, table.require("participant")), fields], axis=1)
    if not export:
        items = {item.id: max(item.values[-1:], default=0) for item in current.items}
        table.refuse(~rows["item"].isin(items), "item_id", "is not an item in questionnaire.toml")
        beyond = rows["value"].astype("Int64") > rows["item"].map(items)
        table.refuse(beyond, "value", "is no option of the item in questionnaire.toml")
    said = ("item", "value")
    asked = None if export else current
    return CheckedTable(table, Response, rows, rows[list(said)], said, None, questionnaire=asked)


def _failed_checks(export: Export, current: Questionnaire) -> pd.DataFrame:
    table = checking.read("questionnaire", export.folder / layout.table_file("questionnaire"))
    rows = _responses(table, current, export).rows
    asked = zip(rows["participant"], table.text(table.require("item")), strict=True)
    failed = rows.loc[[each in export.failed_checks for each in asked]]
    return failed.assign(visit=failed["participant"])[list(columns(Response))]


def _checks_not_held(failed: pd.DataFrame, ids: dict[str, str], store: Store) -> list[Response]:
    rows = _under_our_ids(failed[failed["visit"].isin(ids)], ids)
    rows = _without_the_undone(rows, store, Response)
    given = (Response(**dict(zip(rows.columns, row, strict=True))) for row in plain_rows(rows))
    held = set(store.rows(Response, ["visit", "item"]))
    return [each for each in given if (each.visit, each.item) not in held]


def _trials(table: Table, kind: TrialKind) -> CheckedTable:
    """The trials of a kind that has no reader of its own, field by field."""
    under = {"id": "answer_id", "visit": "participant"}
    fields = declared_fields(table, kind.record, under).drop(columns="visit")
    for column in kind.free_text_columns:
        if column in table:
            fields[column] = table.cells(column).replace("", None)
    rows = pd.concat([read_people(table, table.require("participant")), fields], axis=1)
    said = (*kind.own_columns, "status")
    return CheckedTable(table, kind.record, rows, rows[list(said)], said, None)


def _note_what_is_missing(table: Table, export: Export | None, repeats: bool) -> None:
    if not export:
        table.notes.append(
            "This exported table is away from its folder, so its visits come without their "
            "settings, and clips that the study lacks without their per-step data."
        )
    elif export.procedure["include_repeat_visits"] != repeats:
        table.notes.append(
            "The exported study had analysis.include_repeat_visits = "
            f"{str(not repeats).lower()}. Set the same here for the same fits."
        )


def _identify(
    visits: list[Visit], rows: pd.DataFrame, export: Export | None, store: Store, plan: ImportPlan
) -> dict[str, Person]:
    """Our person for each visit's id. Those who are new are added to the plan's roster."""
    roster = plan.roster
    told = export.procedure.get("people", {}) if export else {}
    untold = [v for v in visits if v.id not in told and is_named_id(v.id, v.started_at)]
    alike = _by_version_1_rows(untold, rows, store, plan) if untold else {}
    found = {}
    for visit in visits:
        digest, named = deletion_digest(visit.id), is_named_id(visit.id, visit.started_at)
        own_name = Name(roster.tag, digest)
        other = Person(digest, visit.id, keys=set() if named else {digest})
        if visit.id in told:
            other.keys = set(told[visit.id]["keys"])
            other.names = {Name(*name) for name in told[visit.id]["names"]}
            known = roster.sharing_a_key(other) or roster.named(other.names)
        else:
            same_id = [roster.people[digest]] if digest in roster.people else []
            known = alike.get(visit.id) or same_id or roster.sharing_a_key(other)
        if known:
            found[visit.id] = next((person for person in known if person.deletion), known[0])
        else:  # A table that is imported here later may name them too.
            free = named and digest not in roster.people and not roster.named([own_name])
            names = other.names | ({own_name} if free else set())
            found[visit.id] = roster.admit(visit.id, other.keys, names)
    return found


def _by_version_1_rows(
    visits: list[Visit], rows: pd.DataFrame, store: Store, plan: ImportPlan
) -> dict[str, list[Person]]:
    """For an export that does not say which study named its people: who has their name and rows."""
    roster = plan.roster
    held: dict[str, set[str]] = {}
    for (visit, _), marks in version_1_marks(store).items():
        held.setdefault(visit, set()).update(marks)
    given: dict[str, set[str]] = {}
    for row, visit, value in plain_rows(rows.reindex(columns=["id", "visit", "value"])):
        given.setdefault(visit, set()).add(version_1_mark(plan.kind, row, value))
    alike = {}
    for each in visits:
        name = Name(roster.tag, deletion_digest(each.id))
        anywhere = roster.named([name], in_any_study=True)
        same = [p for p in anywhere if held.get(p.id or "", set()) & given.get(each.id, set())]
        alike[each.id] = same or roster.named([name]) or anywhere
    return alike


def _under_our_ids(rows: pd.DataFrame, ids: dict[str, str]) -> pd.DataFrame:
    if all(theirs == ours for theirs, ours in ids.items()):
        return rows
    keys = [
        ids[visit] + row.removeprefix(visit) if row.startswith(f"{visit}-") else row
        for row, visit in zip(rows["id"], rows["visit"], strict=True)
    ]
    return rows.assign(id=keys, visit=rows["visit"].map(ids))


def _without_the_undone(rows: pd.DataFrame, store: Store, kind: type[Answer]) -> pd.DataFrame:
    """The rows that no undo or replacement has removed."""
    if not (marks := {(each.person, each.mark) for each in store.records(Retraction)}):
        return rows
    said = plain_rows(rows.reindex(columns=["id", "visit", "value"]))
    return rows.loc[[not is_retracted(marks, kind, *row) for row in said]]


def _refuse_second_imports(
    table: Table, new: pd.DataFrame, stored: dict[str, str], exported: set[str]
) -> None:
    """Imported rows have other ids in each copy that imported them, so may be here already."""
    bringing = set(new["visit"][["-" in row for row in new["id"]]])
    ours = [v for row, v in stored.items() if v in bringing and "-" in row and row not in exported]
    if ours:
        how = (
            f"it has {counted(len(set(ours)), 'participant')} in common. If the export is another "
            "study's, import it into a new study, and merge that"
        )
        overlap = Overlap(None, "what was imported here", len(ours), how)
        raise OverlapError(str(table.path), (overlap,))


def _take_questionnaires(plan: ImportPlan, store: Store, visits: Iterable[Visit]) -> None:
    """A visit that came from a table away from its export has no questionnaire yet."""
    known = store.configurations()
    for visit in visits:
        ours = plan.roster.of(visit.id).visit
        lacking = ours and not known.get(ours.configuration or "", {}).get("questionnaire")
        if lacking and visit.configuration in plan.configurations:
            plan.change(visit.id, configuration=visit.configuration)
