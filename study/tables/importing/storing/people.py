"""Which visit each imported row belongs to, so that one person's tables join up."""

import re
from collections import defaultdict
from decimal import Decimal

import pandas as pd

from study.plurals import listing
from study.records import Source, Visit, VisitStatus, deletion_digest, derived_id
from study.store.imports.roster import Name, Person, Roster
from study.tables.importing.names import distinct_names, name_key
from study.tables.importing.storing.plan import ImportPlan, plain_rows
from study.tables.reading.table import Table

_EXCLUDED = "excluded in the imported table"
# An exported table that was moved comes without the settings that the last two follow from.
_EXCLUDING = ("excluded", "ineligible", "failed_attention")
# If such a column says who answered, only a hash of it is kept.
_PERSONAL = re.compile(
    "response_id|ip_?address|recipient_.*|external_reference|.*e_?mail.*|worker_id|prolific_pid"
)
# A whole number as pandas saves one beside a gap, 7.0, and as R saves a round one, 1e+05.
_WHOLE_NUMBER = re.compile(r"\d+[.,]00?|\d([.,]\d+)?e\+\d\d")
# Excel shows a number of twelve digits or more to six, and saves what it shows.
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)")


def person_key(name: str) -> str:
    """The `name_key` of a person's name, however a program has written it if it is a number."""
    key = name_key(name)
    if _WHOLE_NUMBER.fullmatch(key) and (number := Decimal(key.replace(",", "."))) == int(number):
        return str(int(number))
    return key


def identify(table: Table, names: pd.Series, roster: Roster) -> dict[str, Person]:
    """The person behind each name: a visit's id or label, or else somebody new to the `roster`."""
    by_label: dict[str, list[Person]] = defaultdict(list)
    for person in roster.people.values():
        if person.visit and person.visit.label and roster.is_own(person):
            by_label[person_key(person.visit.label)].append(person)
    people, namesakes = {}, []
    for name in distinct_names(names):
        if _ROUNDED_BY_EXCEL.fullmatch(name):
            cause = f"the id {name!r} has lost digits in a spreadsheet. Save the column as text"
            table.refuse(names == name, None, cause)
        key = person_key(name)
        # Version 1 made the id from the second.
        ids = [derived_id("participant", each) for each in dict.fromkeys([key, name_key(name)])]
        own = [Name(roster.tag, deletion_digest(each)) for each in ids]
        if by_id := roster.people.get(deletion_digest(key)):
            found = [by_id]
        else:
            found = list(dict.fromkeys([*roster.named(own), *by_label.get(key, ())]))
            found = [person for person in found if person.visit or person.deletion] or found[:1]
        if len(found) > 1 and any(person.visit for person in found):
            cause = f"{name!r} names {len(found)} of the study's participants. Use an id"
            table.refuse(names == name, None, cause)
        if not found and any(p.visit for p in roster.named(own, in_any_study=True)):
            namesakes.append(name)
        people[name] = found[0] if found else roster.admit(ids[0], [], own[:1])
    if namesakes:
        table.notes.append(
            f"These are new people, though some who came from another study have their names: "
            f"{listing(namesakes)}. To mean those, give their ids."
        )
    return people


def nameless_person(roster: Roster, table_id: str, continued: str | None) -> Person:
    """The one person behind a table with this `nameless_id`, unless it `continued` somebody's."""
    name = Name(roster.tag, deletion_digest(table_id))
    if continued:
        roster.learn(roster.of(continued), names=[name])
        return roster.of(continued)
    earlier = [person for person in roster.named([name]) if not person.visit]
    return earlier[0] if earlier else roster.admit(table_id, [], [name])


def is_deleted_table(roster: Roster, table_id: str) -> bool:
    return any(p.deletion for p in roster.named([Name(roster.tag, deletion_digest(table_id))]))


def described_visits(table: Table, rows: pd.DataFrame, column: str | None) -> list[Visit]:
    """The visits in `rows["visit"]`, as the table tells of them. `column` is what named them."""
    excluded = rows["left_out"].isin(_EXCLUDING)
    if excluded.any():
        partly = excluded != excluded.groupby(rows["visit"].to_numpy()).transform("any")
        cause = "is not excluded, unlike this participant's other rows. Exclude all or none"
        table.refuse(partly, None, cause)
    firsts = rows[~rows["visit"].duplicated().to_numpy()]
    if distinct_names(rows["condition"]):
        conditions = rows.groupby("visit")["condition"]
        single = conditions.nunique() <= 1
        if not single.all():
            table.notes.append(
                "A participant has one condition, so it was not kept for those with several."
            )
        firsts = firsts.assign(condition=firsts["visit"].map(conditions.first()[single]))
    about = firsts[["visit", "participant", "condition", "simulated", "left_out", "visit_status"]]
    labelled = not _PERSONAL.fullmatch(column or "response_id")
    return [
        Visit(
            id=visit,
            source=Source.SIMULATED if simulated else Source.IMPORTED,
            status=status or VisitStatus.COMPLETED,
            label=name if labelled and name != visit else None,
            condition=condition,
            repeat=left_out == "repeat_visit" or None,
            debriefed=False if left_out == "not_debriefed" else None,
            excluded_reason=_EXCLUDED if left_out in _EXCLUDING else None,
        )
        for visit, name, condition, simulated, left_out, status in plain_rows(about)
    ]


def plan_visits(
    plan: ImportPlan,
    visits: list[Visit],
    notes: list[str],
    *,
    has_status: bool,
    corrected: set[str],
) -> None:
    """Add the visits that the study lacks, and fill in what the table knows more of the others.

    Of the `corrected`, the table has the last word. It never undoes what the researcher decided.
    """
    differing = 0
    for visit in visits:
        ours = plan.roster.of(visit.id).visit
        if ours is None:
            plan.visits[visit.id] = visit
            continue
        corrects = visit.id in corrected and ours.source != Source.KIOSK
        news = [
            n for n in ("condition", "repeat", "debriefed") if corrects or getattr(ours, n) is None
        ]
        if has_status and (corrects or VisitStatus(visit.status).follows(ours.status)):
            news += ["status", "stage", "ended_at", "debriefed"]
        plan.change(visit.id, **{n: v for n in news if (v := getattr(visit, n)) is not None})
        if bool(visit.excluded_reason) == bool(ours.excluded_reason):
            continue
        if ours.exclusion_changed_at or not (visit.excluded_reason or corrects):
            differing += bool(visit.excluded_reason)
        else:
            plan.change(visit.id, excluded_reason=visit.excluded_reason)
            state = "excluded" if visit.excluded_reason else "no longer excluded"
            notes.append(f"{ours.label or ours.id} is {state}, as the file says.")
    if differing:
        notes.append(
            f"The study keeps its own exclusions, which differ from the file's for {differing}."
        )


def note_deleted(notes: list[str], rows: int) -> None:
    if rows:
        notes.append(f"Rows of participants who were deleted from this study stay out: {rows:,}.")
