"""Planning to store a researcher's own table, as a recorded import."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from study.records import Response, Trial, random_id
from study.store import Store
from study.store.imports.history import (
    VERSION_1_TITLE,
    part_retractions,
    version_1_retractions,
)
from study.store.imports.records import Import, ImportPart
from study.store.imports.roster import NAMELESS, Roster
from study.store.imports.rows import next_positions
from study.tables.importing.checked import CheckedTable
from study.tables.importing.storing import people
from study.tables.importing.storing.digests import STORED, Digests, cell_digests, nameless_id
from study.tables.importing.storing.overlap import Relation
from study.tables.importing.storing.plan import ImportPlan, answer_counts
from study.tables.importing.storing.responses import new_responses, plan_questionnaire
from study.tables.importing.storing.rules import (
    ImportDecision,
    OfferedRows,
    decide_import,
    sessions_by_visit,
    title,
)


def plan_table(checked: CheckedTable, store: Store, relation: Relation) -> ImportPlan:
    """Raises `OverlapError` if the table may be more answers or a correction."""
    plan, notes = ImportPlan(checked.kind, Roster(store)), checked.table.notes
    if len(checked.rows):
        store.require_kind(simulated=bool(checked.rows["simulated"].any()))
    content = checked.content.assign(session=checked.rows["session"].to_numpy())
    table_id = nameless_id(content) if checked.rows["participant"].isna().all() else None
    offered = _without_the_deleted(checked, content, plan.roster, table_id)
    plan.offered = rows = offered.rows
    if rows.empty:
        plan.offered = rows.assign(new=False)
        return plan
    verdict = decide_import(offered, store, relation)
    if table_id:
        notes.append("No column is named participant, so the table counts as one person.")
        person = people.nameless_person(plan.roster, table_id, _nameless_of(verdict))
        rows = rows.assign(visit=person.id)
    visits = people.described_visits(checked.table, rows, checked.participant_column)
    corrected = _earlier_visits(verdict) if relation.corrects else set()
    has_status = bool(rows["visit_status"].notna().any())
    people.plan_visits(plan, visits, notes, has_status=has_status, corrected=corrected)
    _plan_verdict(plan, store, verdict)
    if relation.replace and not verdict.replaces:
        notes.append("Nothing is replaced, since the table contradicts no import.")
    new = np.arange(len(rows)) >= verdict.held
    if new.any():
        added = _recorded(plan, offered, rows[new], offered.digests[new], verdict)
        plan.number = store.count(Import) + 1
        plan.clips.update(checked.clips)
        if issubclass(checked.kind, Trial):
            plan.rows = _positioned(added, next_positions(store, _going(plan, verdict)))
        elif checked.kind is Response and checked.questionnaire:
            plan_questionnaire(plan, store, checked.table, added, checked.questionnaire)
            lacking = new_responses(plan, store, checked.table, added)
            plan.rows, new[verdict.held :] = added[lacking], lacking
    plan.offered = rows.assign(new=new)
    return plan


def _without_the_deleted(
    checked: CheckedTable, content: pd.DataFrame, roster: Roster, table_id: str | None
) -> OfferedRows:
    names = checked.rows["participant"]
    if table_id:
        visits = pd.Series(NAMELESS, index=names.index, dtype=object)
        kept = np.full(len(names), not people.is_deleted_table(roster, table_id))
    else:
        found = people.identify(checked.table, names, roster)
        visits = names.map({name: p.id for name, p in found.items() if not p.deletion})
        kept = visits.notna().to_numpy()
    people.note_deleted(checked.table.notes, int((~kept).sum()))
    rows = checked.rows.assign(visit=visits.astype(object).array)
    return OfferedRows(checked, *((rows, content) if kept.all() else (rows[kept], content[kept])))


def _earlier_visits(verdict: ImportDecision) -> set[str]:
    imports = (*verdict.known, *verdict.replaced)
    return {part.visit for held in imports for part in held.parts} | verdict.old_visits.keys()


def _nameless_of(verdict: ImportDecision) -> str | None:
    """The person of the nameless table that this one repeats, continues or corrects."""
    return min((v for v in _earlier_visits(verdict) if v.startswith(NAMELESS)), default=None)


def _plan_verdict(plan: ImportPlan, store: Store, verdict: ImportDecision) -> None:
    if verdict.known:
        plan.number = verdict.known[-1].number
        whole = verdict.held == len(plan.offered)
        plan.remark = f"The table {'has' if whole else 'begins with'} the rows of "
        plan.remark += f"{title(verdict.known)}."
    if verdict.replaced:
        plan.retractions = part_retractions(store, verdict.replaced)
        plan.replaced = sum(part.answers for held in verdict.replaced for part in held.parts)
        plan.remark = f"It replaces {title(verdict.replaced)}."
    if verdict.old_visits:
        old = {(visit, plan.kind.table) for visit in verdict.old_visits}
        plan.retractions = version_1_retractions(store, old)
        plan.replaced = len(plan.retractions)
        plan.remark = f"It replaces these participants' answers in {VERSION_1_TITLE}."


def _recorded(
    plan: ImportPlan,
    offered: OfferedRows,
    rows: pd.DataFrame,
    digests: Digests,
    verdict: ImportDecision,
) -> pd.DataFrame:
    """Plan the record of an import of these rows, and give them their ids."""
    key, table = random_id(), offered.checked.table
    series = verdict.known[0].record.series if verdict.known else key
    everyone = len(offered.rows) == len(offered.checked.rows)  # Or it may name somebody deleted.
    name = table.path.name.encode(errors="replace").decode() if everyone else None
    plan.records.append(Import(id=key, series=series, kind=plan.kind.table, file=name))
    # Sorted, so that rows in the order of their visits are in the order of their ids too.
    codes, visits = pd.factorize(rows["visit"].to_numpy(), sort=True)
    parts = sorted(random_id() for _ in visits)
    order = codes.argsort(kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(visits)))
    answers = np.add.reduceat(answer_counts(rows).to_numpy()[order], starts)
    sessions = sessions_by_visit(rows)
    shares = np.split(digests[order].astype(STORED), starts[1:])
    firsts = cell_digests(table, rows.index[order[starts]])
    plan.records += [
        ImportPart(
            id=part,
            import_id=key,
            visit=visit,
            answers=int(count),
            digests=share.tobytes(),
            first_cells=first,
            sessions=json.dumps(sorted(sessions[visit])),
            file_digest=offered.file_digest,
        )
        for part, visit, count, share, first in zip(
            parts, visits, answers, shares, firsts, strict=True
        )
    ]
    return rows.assign(id=np.array(_row_ids(parts, codes.tolist()), dtype=object))


def _row_ids(parts: Sequence[str], codes: Sequence[int]) -> list[str]:
    return [f"{parts[code]}-{row}" for row, code in enumerate(codes)]


def _going(plan: ImportPlan, verdict: ImportDecision) -> set[tuple[str, str]]:
    parts = (part.id for held in verdict.replaced for part in held.parts)
    return {(plan.kind.table, origin) for origin in (*parts, *verdict.old_visits)}


def _positioned(rows: pd.DataFrame, following: dict[str, int]) -> pd.DataFrame:
    """New trials follow a person's stored ones, in the file's order unless it numbers them."""
    if rows["position"].notna().all() and not rows.duplicated(["visit", "position"]).any():
        rows = rows.sort_values("position", kind="stable")
    first = rows["visit"].map(following).fillna(0).astype("int64")
    return rows.assign(position=first + rows.groupby("visit", sort=False).cumcount())
