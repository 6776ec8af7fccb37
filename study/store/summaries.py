"""Counts and short listings of the trials of any kind, cheap enough for a live window."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from study.store.store import Store
from study.trials import TRIAL_KINDS, TrialKind


class Tally(NamedTuple):
    """One visit's answers of one kind. `timed` of them have a time, and `fast` a short one."""

    trials: int = 0
    answers: int = 0
    timeouts: int = 0
    all_same: bool = False
    timed: int = 0
    fast: float = 0


def answers(store: Store, kind: TrialKind) -> int:
    """How many trials of this kind were answered, practice included."""
    sql = f"SELECT total({kind.count or 1}) FROM {kind.name} WHERE {kind.answer} IS NOT NULL"
    return int(store.scalar(sql))


def tallies(store: Store, kind: TrialKind, fast_s: float) -> dict[str, Tally]:
    """By visit, with practice left out."""
    count, answer, seconds = kind.count or 1, kind.answer, kind.seconds
    rows = store.query(
        f"SELECT visit, sum({count}), sum({count} * ({answer} IS NOT NULL)), "
        f"sum(status = 'timed_out'), min({answer}) = max({answer}), count({seconds}), "
        f"total({seconds} < ?) FROM {kind.name} WHERE NOT practice GROUP BY visit",
        [fast_s],
    )
    return {visit: Tally(*tally) for visit, *tally in rows}


def response_tallies(store: Store) -> dict[str, Tally]:
    """By visit, the answers to the questionnaire."""
    rows = store.query(
        "SELECT visit, count(value), min(value) = max(value) FROM responses GROUP BY visit"
    )
    return {visit: Tally(answers=count, all_same=same) for visit, count, same in rows}


def trials_of(
    store: Store, kind: TrialKind, visit: str, columns: Sequence[str], most: int = -1
) -> list[tuple[Any, ...]]:
    """A visit's trials in order, without practice: the name of each clip, and then the columns."""
    names = [f"(SELECT name FROM clips WHERE id = {clip})" for clip in kind.clip_columns]
    return store.query(
        f"SELECT {', '.join([*names, *columns])} FROM {kind.name} "
        "WHERE visit = ? AND NOT practice ORDER BY position LIMIT ?",
        [visit, most],
    )


def clips_shown(store: Store, kind: TrialKind) -> set[str]:
    """The ids of the clips in trials of this kind."""
    return {clip for (clip,) in store.query(_clips_shown_sql(kind))}


def tasks_with_trials(store: Store) -> list[str]:
    shown = " UNION ".join(map(_clips_shown_sql, TRIAL_KINDS))
    rows = store.query(f"SELECT DISTINCT task FROM clips WHERE id IN ({shown}) ORDER BY task")
    return [task for (task,) in rows]


def _clips_shown_sql(kind: TrialKind) -> str:
    return " UNION ".join(f"SELECT {clip} FROM {kind.name}" for clip in kind.clip_columns)
