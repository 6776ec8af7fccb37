"""What tables of ratings and of comparisons have in common: who answered, and whether it counts."""

import unicodedata

import numpy as np
import pandas as pd

from study.errors import StudyError
from study.records import TrialStatus
from study.tables.reading.columns import listing
from study.tables.reading.labels import label_key
from study.tables.reading.table import Table

PARTICIPANT_NAMES = ("participant", "participant_id", "subject", "subject_id", "pid")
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


def name_key(name: str) -> str:
    """Spreadsheets change letter case and drop leading zeros, so neither tells two names apart."""
    name = unicodedata.normalize("NFKC", name)
    return name.lstrip("0") or "0" if name.isdecimal() else " ".join(name.casefold().split())


def distinct_names(names: pd.Series) -> list[str]:
    """In order of appearance, without the missing ones."""
    return [name for name in pd.unique(names.to_numpy()) if isinstance(name, str)]


def one_spelling(table: Table, names: pd.Series) -> pd.Series:
    """The names, each as it was first spelt."""
    first: dict[str, str] = {}
    spelt = {name: first.setdefault(name_key(name), name) for name in distinct_names(names)}
    if changed := [name for name, spelling in spelt.items() if name != spelling]:
        table.notes.append(
            f"Names that differ only in case, spacing or leading zeros are one: {listing(changed)}."
        )
        return names.map(spelt).astype(object)
    return names


def require_rows(table: Table) -> None:
    if not len(table) and not is_export(table):
        raise StudyError(f"{table.path}: has a header, but no rows under it.")


def read_people(table: Table, column: str | None) -> pd.DataFrame:
    """A row for each of the table's: `participant`, `condition`, `simulated` and `left_out`."""
    conditions = table.text(table.find("condition"))
    people = pd.DataFrame(
        {
            "participant": one_spelling(table, table.text(column, required=True)),
            "condition": one_spelling(table, conditions),
            "simulated": table.truths(table.find("simulated")).fillna(False).astype(bool),
            "left_out": table.text(table.find("left_out")),
        }
    )
    people.loc[table.truths(table.find("excluded")).fillna(False), "left_out"] = "excluded"
    mixed = people["simulated"] != people["simulated"].any()
    table.refuse(mixed, table.find("simulated"), "is in a table that also has simulated rows")
    return people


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
    table.refuse(stop <= start, last, f"should be above {first}")
    return start, stop


def seconds(table: Table, *names: str) -> pd.Series:
    """A duration from the column named `NAME_s`, `NAME` or, in milliseconds, `NAME_ms`."""
    spellings = [name + unit for name in names for unit in ("_s", "", "_sec", "_seconds", "_ms")]
    column = table.find(*spellings)
    values = table.numbers(column)
    table.refuse(values < 0, column, "is a negative time")
    if column and column.endswith("ms"):
        return values / 1000
    if column and not column.endswith(("s", "sec")) and (values.dropna() > 100).mean() > 0.5:
        cause = f"may be in milliseconds. Name the column {names[0]}_s or {names[0]}_ms"
        table.refuse(values > 100, column, cause)
    return values


def _trial_numbers(table: Table) -> str | None:
    return (
        "trial" if "trial" in table and all(map(str.isdecimal, table.distinct("trial"))) else None
    )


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
    if "status" not in table:
        return None
    ours = set(map(label_key, _STATUSES))
    return "status" if ours & set(map(label_key, table.distinct("status"))) else None
