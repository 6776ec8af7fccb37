"""What tables of ratings and of comparisons have in common: who answered, and whether it counts."""

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.plurals import listing
from study.records import TrialStatus
from study.tables.importing.names import one_spelling
from study.tables.importing.respondents import read_people
from study.tables.reading.labels import label_key
from study.tables.reading.options import flag
from study.tables.reading.table import Table

MAX_STEPS = 1_000_000  # Over nine hours at 30 steps a second, and far below any clock time.
_STATUSES = {
    **{status.value: status.value for status in TrialStatus},
    **dict.fromkeys(("timeout", "time out"), TrialStatus.TIMED_OUT.value),
}
_IN_ORDER = [status.value for status in TrialStatus]
_UNSAID, _ANSWERED, _TIMED_OUT = -1, _IN_ORDER.index("answered"), _IN_ORDER.index("timed_out")
UNANSWERED_LABELS = {
    **{label: status for label, status in _STATUSES.items() if status != TrialStatus.ANSWERED},
    **dict.fromkeys(("can't tell", "cannot tell"), TrialStatus.CANT_TELL.value),
}


def is_export(table: Table) -> bool:
    """Whether Atrium wrote the table, so that its ids are those of a study."""
    return "answer_id" in table and "simulated" in table


def require_rows(table: Table) -> None:
    if not len(table) and not is_export(table):
        raise StudyError(f"{table.path}: has a header, but no rows under it.")


def read_trials(
    table: Table, participant: str | None, answers: pd.Series, answer_column: str | None
) -> pd.DataFrame:
    """`read_people`'s columns, with `task`, `position`, `status`, `timed_out`, `practice`, `flag`.

    `answers` holds each row's answer, or the status that its cell gave instead of one.
    """
    trials = read_people(table, participant)
    trials["task"] = one_spelling(table, table.text(table.find("task")))
    trials["position"] = table.whole_numbers(table.find("position") or _trial_numbers(table))
    trials["status"] = _statuses(table, answers, answer_column)
    trials["timed_out"] = trials["status"].isin([TrialStatus.TIMED_OUT.value])
    trials["practice"] = table.truths(table.find("practice")).fillna(False).astype(bool)
    trials["flag"] = table.text("flag" if is_export(table) and "flag" in table else None)
    own_reason = trials["status"].mask(trials["practice"], "practice")
    own_reason = own_reason[~own_reason.isin([TrialStatus.ANSWERED.value])]
    trials["left_out"] = trials["left_out"].astype("str").fillna(own_reason)
    return trials


def read_steps(table: Table, prefix: str = "") -> tuple[pd.Series, pd.Series]:
    """The first step shown and the one after the last, if the table gives both."""
    given = prefix + "start" in table and prefix + "stop" in table
    first, last = (prefix + "start", prefix + "stop") if given else (None, None)
    start, stop = (table.whole_numbers(column, required=True) for column in (first, last))
    leave_out = f"If these are times and not steps, add --column {first}= --column {last}=."
    table.refuse(stop <= start, last, f"should be above {first}", leave_out)
    if not is_export(table):
        table.refuse(stop > MAX_STEPS, last, f"is past the limit of {MAX_STEPS:,} steps", leave_out)
    return start, stop


def seconds(table: Table, *names: str) -> pd.Series:
    """A duration from the column named `NAME_s`, `NAME` or, in milliseconds, `NAME_ms`."""
    spellings = [name + unit for name in names for unit in ("_s", "", "_sec", "_seconds", "_ms")]
    column = table.find(*spellings)
    values = table.numbers(column)
    if column:
        table.use_as(column, f"{names[0]}_{'ms' if column.endswith('ms') else 's'}")
    table.refuse(values < 0, column, "is a negative time")
    if column and column.endswith("ms"):
        return values / 1000
    if column and not column.endswith(("s", "sec")) and (values.dropna() > 100).mean() > 0.5:
        flags = (flag("column", names[0] + unit, table.headings[column]) for unit in ("_ms", "_s"))
        table.refuse(values > 100, column, "may be in milliseconds", f"Add {' or '.join(flags)}.")
    return values


def _trial_numbers(table: Table) -> str | None:
    numbered = "trial" in table and all(map(str.isdecimal, table.distinct("trial")))
    return table.find("position", "trial") if numbered else None


def _statuses(table: Table, answers: pd.Series, column: str | None) -> pd.Series:
    if column is None:
        return pd.Series(TrialStatus.ANSWERED.value, index=answers.index, dtype=object)
    stated = table.labelled(_status_column(table), _STATUSES, listing(map(str, TrialStatus)))
    timed_out = table.truths(table.find("timed_out"))
    places = _places(stated)
    said = _places(answers)
    answered = said == _ANSWERED
    places = np.where((places == _UNSAID) & ~answered, said, places)
    places[timed_out.to_numpy(bool, na_value=False)] = _TIMED_OUT
    unsaid = places == _UNSAID
    contradicted = answered & ~unsaid & (places != _ANSWERED)
    table.refuse(contradicted, column, "is an answer in a row marked as having none. Clear one")
    promised = (places == _ANSWERED) | (unsaid & timed_out.notna().to_numpy())
    table.refuse(~answered & promised, column, "is empty, though the row did not time out")
    blank = unsaid & ~answered
    if len(blank) and blank.all():
        raise StudyError(f"{table.path}: the column {table.headings[column]!r} is empty.")
    if blank.any():
        table.notes.append(
            f"Rows with no {table.headings[column]} are kept as timeouts, and never fitted: "
            f"{blank.sum():,}, the first being row {table.rows[blank.argmax()]}."
        )
    places[answered], places[blank] = _ANSWERED, _TIMED_OUT
    return pd.Series(np.array(_IN_ORDER, dtype=object)[places], index=answers.index, dtype=object)


def _places(cells: pd.Series) -> np.ndarray:
    """Each status as its place in `_IN_ORDER`, since numbers compare much faster than text."""
    codes, distinct = pd.factorize(cells.to_numpy())
    places = [_IN_ORDER.index(cell) if cell in _IN_ORDER else _ANSWERED for cell in distinct]
    return np.array([*places, _UNSAID])[codes]


def _status_column(table: Table) -> str | None:
    """Other programs have a `status` too, which means something else."""
    if "status" not in table or table.chosen.get("status"):
        return table.find("status")
    ours = set(map(label_key, _STATUSES))
    return "status" if ours & set(map(label_key, table.distinct("status"))) else None
