"""Who gave each row of a table, and whether their answers count."""

import re

import pandas as pd

from study.errors import StudyError
from study.records import VisitStatus, derived_id
from study.tables.importing.mapping import is_mturk
from study.tables.importing.names import one_spelling
from study.tables.reading.table import Table

PARTICIPANT_NAMES = ("participant", "participant_id", "subject", "subject_id", "pid")
PANEL_IDS = ("worker_id", "prolific_pid")
# Qualtrics' Status of a row that no participant gave. As a number it is a sum of these bits.
_NOT_REAL = re.compile("preview|test|spam|synthetic", re.IGNORECASE)
_NOT_REAL_BITS = 1 | 2 | 8 | 256


def participant_column(table: Table, *, required: bool) -> str | None:
    """Failing a column of that name, a panel's id, and then Qualtrics' id of the response."""
    if column := table.find(*PARTICIPANT_NAMES) or table.find("participant", *PANEL_IDS):
        return column
    if table.qualtrics and (column := table.find("participant", "response_id")):
        table.notes.append(
            "No column is named participant, so each response is a person of its own. To join "
            "them to other tables, import with --column participant=NAME instead."
        )
        return column
    if required and "participant" not in table.chosen:
        raise StudyError(
            f"{table.path}: {table.no_such_column('participant')} Say which it is with --column "
            "participant=NAME, or add --column participant= if one person gave all the rows."
        )
    return None


def read_people(table: Table, column: str | None) -> pd.DataFrame:
    """Who gave each of the table's rows. Each column may be missing, but `simulated`.

    `participant` is the name as the file gives it, and `visit_status` a `VisitStatus`.
    """
    own_fallback = table.qualtrics and "response_id" in table
    people = pd.DataFrame(
        {
            "participant": one_spelling(table, table.text(column, required=not own_fallback)),
            "session": table.text(table.find("session")),
            "condition": one_spelling(table, table.text(table.find("condition"))),
            "simulated": table.truths(table.find("simulated")).fillna(False).astype(bool),
            "left_out": table.text(table.find("left_out")),
            "visit_status": table.text(None),
        }
    )
    people.loc[table.truths(table.find("excluded")).fillna(False), "left_out"] = "excluded"
    mixed = people["simulated"] != people["simulated"].any()
    table.refuse(mixed, table.find("simulated"), "is in a table that also has simulated rows")
    if table.qualtrics:
        _follow_qualtrics(table, people)
    if is_mturk(table) and "assignment_status" in table:
        _note_rejected(table)
    return people


def _follow_qualtrics(table: Table, people: pd.DataFrame) -> None:
    statuses = table.text(table.find("status")).fillna("")
    not_real = statuses.isin([status for status in statuses.unique() if _is_not_real(status)])
    # The status is in the survey's language, and the channel is not.
    not_real |= table.text(table.find("distribution_channel")).isin(["preview", "test"])
    people.loc[not_real, "left_out"] = "excluded"
    if not_real.any():
        table.notes.append(f"Qualtrics previews, tests and spam are excluded: {not_real.sum():,}.")
    if "response_id" in table:
        names = people["participant"]
        apart = names.isna() | (not_real & names.isin(names[~not_real]))
        ids = table.cells("response_id")[apart]
        people.loc[apart, "participant"] = ids.map(lambda id_: f"response {derived_id(id_)[1:9]}")
        if nameless := int((apart & ~not_real).sum()):
            table.notes.append(f"Responses that name nobody are people of their own: {nameless:,}.")
    if column := table.find("finished"):
        finished = table.truths(column).fillna(True).astype(bool)
        finished = finished.groupby(people["participant"], dropna=False).transform("any")
        statuses = finished.map({True: VisitStatus.COMPLETED, False: VisitStatus.ABANDONED})
        people["visit_status"] = statuses.astype(object)
        if unfinished := people.loc[~finished, "participant"].nunique():
            table.notes.append(f"Those who did not finish are marked abandoned: {unfinished:,}.")


def _is_not_real(status: str) -> bool:
    if re.fullmatch("[0-9]{1,6}", status):
        return bool(int(status) & _NOT_REAL_BITS)
    return bool(_NOT_REAL.search(status))


def _note_rejected(table: Table) -> None:
    if rejected := int((table.cells("assignment_status") == "Rejected").sum()):
        table.notes.append(
            f"Rejected assignments are read like any other: {rejected:,}. To leave them out, add "
            "--where AssignmentStatus=Approved."
        )
