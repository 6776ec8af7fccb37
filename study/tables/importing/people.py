"""Which visit each imported row belongs to, so that one person's tables join up."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from study.records import Source, Visit, VisitStatus, deletion_digest, derived_id
from study.store import Store
from study.store.pseudonyms import known_keys, pseudonym
from study.tables.importing.exported import Export, members
from study.tables.importing.plan import Plan, plain_rows
from study.tables.importing.trials import distinct_names, is_export, name_key
from study.tables.reading.table import Table

_EXCLUDED = "excluded in the imported table"
# If such a column says who answered, only a hash of it is kept.
_PERSONAL = re.compile("response_id|ip_?address|recipient_.*|external_reference|.*e_?mail.*")


@dataclass
class People:
    """Finds the visits of a table's rows, and adds to the plan those that the study lacks.

    `names` are those that the column of participants may have.
    """

    table: Table
    store: Store
    plan: Plan
    export: Export | None
    names: tuple[str, ...]

    @cached_property
    def stored(self) -> dict[str, Visit]:
        return {visit.id: visit for visit in self.store.visits()}

    def visit(self, visit: str) -> Visit:
        return self.stored.get(visit) or self.plan.visits[visit]

    def identify(self, participants: pd.Series) -> pd.Series:
        """A participant is a stored visit's id or label, or else someone new."""
        if is_export(self.table):
            return participants
        known: dict[str, set[str]] = defaultdict(set)
        for visit in self.stored.values():
            for name in filter(None, (visit.id, visit.label)):
                known[name_key(name)].add(visit.id)
        ids = {}
        for name in participants.unique():
            key = name_key(name)
            found = {key} if self._is_deleted(key) else known.get(key)
            if found and len(found) > 1:
                cause = f"{name!r} names {len(found)} of the study's participants. Use an id"
                self.table.refuse(participants == name, None, cause)
            ids[name] = min(found) if found else derived_id("participant", key)
        return participants.map(ids).astype(object)

    def admit(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Plan the visits in `rows["visit"]`, and return the rows that the study may take."""
        simulated = bool(rows["simulated"].any())
        if len(rows):
            self.store.require_kind(simulated=simulated)
        visits = self._exported(rows) if self.export else self._described(rows)
        deleted = {visit.id for visit in visits if self._is_deleted(visit.id)}
        passed_over = deleted | {v.id for v in visits if v.id in self._own_pseudonyms}
        for visit in visits:
            if visit.id not in passed_over and visit.id not in self.stored:
                self.plan.visits[visit.id] = visit
        known = [visit for visit in visits if visit.id in self.stored]
        self._catch_up(known)
        self._follow_exclusions(known)
        if not passed_over:
            return rows
        if count := int(rows["visit"].isin(deleted).sum()):
            self.table.notes.append(
                f"Rows of participants who were deleted from this study stay out: {count:,}."
            )
        return rows[~rows["visit"].isin(passed_over)]

    def change(self, visit: str, **changes: Any) -> None:
        if visit in self.plan.visits:
            self.plan.visits[visit] = replace(self.plan.visits[visit], **changes)
        else:
            self.plan.changes.setdefault(visit, {}).update(changes)

    def _exported(self, rows: pd.DataFrame) -> list[Visit]:
        """Everyone comes at once, so that they keep their order whichever table is first."""
        assert self.export
        strangers = ~rows["visit"].isin({visit.id for visit in self.export.visits})
        self.table.refuse(strangers, "participant", "is not in the export's participants table")
        self.plan.configurations.update(self.export.procedure["configurations"])
        self.plan.planted_truth = self.export.procedure.get("planted_truth")
        for source in {visit.source for visit in self.export.visits}:
            self.store.require_kind(simulated=source == Source.SIMULATED)
        return self.export.visits

    def _described(self, rows: pd.DataFrame) -> list[Visit]:
        excluded = rows["left_out"].isin(["excluded"])
        if excluded.any():
            partly = excluded != excluded.groupby(rows["visit"]).transform("any")
            cause = "is not excluded, unlike this participant's other rows. Exclude all or none"
            self.table.refuse(partly, None, cause)
        firsts = rows[~rows["visit"].duplicated()]
        if distinct_names(rows["condition"]):
            conditions = rows.groupby("visit")["condition"]
            single = conditions.nunique() <= 1
            if not single.all():
                self.table.notes.append(
                    "A participant has one condition, so it was not kept for those with several."
                )
            firsts = firsts.assign(condition=firsts["visit"].map(conditions.first()[single]))
        statuses = members(self.table, self._status_column, VisitStatus).loc[firsts.index]
        about = firsts[["visit", "participant", "condition", "simulated", "left_out"]]
        about = about.assign(status=statuses.fillna(VisitStatus.COMPLETED))
        labelled = not _PERSONAL.fullmatch(self.table.find(*self.names) or "response_id")
        return [
            Visit(
                id=visit,
                source=Source.SIMULATED if simulated else Source.IMPORTED,
                status=status,
                label=name if labelled and name != visit else None,
                condition=condition,
                repeat=left_out == "repeat_visit" or None,
                excluded_reason=_EXCLUDED if left_out == "excluded" else None,
            )
            for visit, name, condition, simulated, left_out, status in plain_rows(about)
        ]

    def _catch_up(self, visits: list[Visit]) -> None:
        """A later table may know more of a visit, such as how one that was in progress ended."""
        for visit in visits:
            ours = self.stored[visit.id]
            news = [name for name in ("condition", "repeat") if getattr(ours, name) is None]
            if self._status_column and VisitStatus(visit.status).follows(ours.status):
                news += ["status", "stage", "ended_at"]
            known = {name: value for name in news if (value := getattr(visit, name)) is not None}
            if known:
                self.change(visit.id, **known)

    def _follow_exclusions(self, visits: list[Visit]) -> None:
        """A table may exclude someone, but never undoes what the researcher decided here."""
        differing = 0
        for visit in visits:
            ours = self.stored[visit.id]
            if bool(visit.excluded_reason) == bool(ours.excluded_reason):
                continue
            if visit.excluded_reason and not ours.exclusion_changed_at:
                self.change(visit.id, excluded_reason=visit.excluded_reason)
                self.table.notes.append(f"{ours.label or ours.id} is excluded, as the file says.")
            else:
                differing += bool(visit.excluded_reason or self.export)
        if differing:
            self.table.notes.append(
                f"The study keeps its own exclusions, which differ from the file's for {differing}."
            )

    @cached_property
    def _status_column(self) -> str | None:
        return self.table.find("visit_status") if is_export(self.table) else None

    def _is_deleted(self, visit: str) -> bool:
        if not self._deletions:
            return False
        return self._own_pseudonyms.get(visit, deletion_digest(visit)) in self._deletions

    @cached_property
    def _deletions(self) -> set[str]:
        return set(self.store.deletions())

    @cached_property
    def _own_pseudonyms(self) -> dict[str, str]:
        """The digest behind each id that an export of these people for publication gives."""
        keys = known_keys(self.store) if is_export(self.table) else []
        digests = self._deletions | set(map(deletion_digest, self.stored))
        return {pseudonym(key, digest): digest for key in keys for digest in digests}
