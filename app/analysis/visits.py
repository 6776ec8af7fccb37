"""Each visit at a glance, and one visit in full. SQL alone, so that a live table stays cheap."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Series, Table
from study.clips.clip import Segment
from study.plurals import counted
from study.records import TrialStatus, VisitStatus
from study.store import Store
from study.trials.ratings import RATING_LABELS

# Seeing a prompt and choosing among several buttons takes a person longer than this.
FASTEST_S = 0.25
LEAST_FOR_FAST = 5
LEAST_FOR_ONE_BUTTON = 10
FLAG_RULES = (
    f"One button: {LEAST_FOR_ONE_BUTTON} or more answers of one kind, all the same. Too fast: of "
    f"{LEAST_FOR_FAST} or more answers of one kind, most came within {FASTEST_S} s of the prompt. "
    "A flag excludes nobody."
)
LEFT_EARLY = (VisitStatus.STOPPED, VisitStatus.ABANDONED, VisitStatus.INTERRUPTED)
_MOST_ROLLOUTS = 24
_MOST_COMPARISONS = 200

_TALLY = """
    SELECT visit, sum({count}), sum({count} * ({answer} IS NOT NULL)), sum(status = 'timed_out'),
        min({answer}) = max({answer}), count({seconds}), total({seconds} < ?)
    FROM {table} WHERE NOT practice GROUP BY visit"""
_TALLIES = (
    _TALLY.format(table="ratings", answer="value", seconds="delay_s", count=1),
    _TALLY.format(table="comparisons", answer="outcome", seconds="decision_s", count="count"),
)


class Carelessness(StrEnum):
    ONE_BUTTON = "one button"
    TOO_FAST = "too fast"


class VisitRow(NamedTuple):
    """Counts leave practice out. `progress` is the share of trials done, if a plan is known.

    A tuple, since thousands cross to the window at each update.
    """

    id: str
    label: str | None
    code: str | None
    started_at: str | None
    ended_at: str | None
    status: str
    stage: str | None
    condition: str | None
    kiosk: str | None
    repeat: bool
    excluded_reason: str | None
    progress: float | None
    responses: int
    ratings: int
    comparisons: int
    timeouts: int
    flags: tuple[Carelessness, ...]


class _Tally(NamedTuple):
    trials: int = 0
    answers: int = 0
    timeouts: int = 0
    all_same: bool = False
    timed: int = 0
    fast: float = 0


def visit_rows(store: Store) -> list[VisitRow]:
    """Every visit, in order of arrival."""
    with store.transaction(write=False):
        ratings, comparisons = (
            {visit: _Tally(*tally) for visit, *tally in store.query(sql, [FASTEST_S])}
            for sql in _TALLIES
        )
        responses = {
            visit: _Tally(answers=answers, all_same=all_same)
            for visit, answers, all_same in store.query(
                "SELECT visit, count(value), min(value) = max(value) FROM responses GROUP BY visit"
            )
        }
        visits = store.visits()
    rows = []
    for visit in visits:
        rated, compared, asked = tallies = [
            kind.get(visit.id, _Tally()) for kind in (ratings, comparisons, responses)
        ]
        progress = None
        if visit.status == VisitStatus.COMPLETED:
            progress = 1.0
        elif visit.planned_trials:
            progress = min((rated.trials + compared.trials) / visit.planned_trials, 1.0)
        rows.append(
            VisitRow(
                visit.id,
                visit.label,
                visit.code,
                visit.started_at,
                visit.ended_at,
                visit.status,
                visit.stage,
                visit.condition,
                visit.kiosk,
                bool(visit.repeat),
                visit.excluded_reason,
                progress,
                asked.answers,
                rated.answers,
                compared.answers,
                rated.timeouts + compared.timeouts,
                _flags(tallies),
            )
        )
    return rows


def _flags(tallies: list[_Tally]) -> tuple[Carelessness, ...]:
    flags = []
    if any(t.all_same and t.answers >= LEAST_FOR_ONE_BUTTON for t in tallies):
        flags.append(Carelessness.ONE_BUTTON)
    if any(t.timed >= LEAST_FOR_FAST and t.fast > t.timed / 2 for t in tallies):
        flags.append(Carelessness.TOO_FAST)
    return tuple(flags)


def in_words(name: str | None) -> str:
    """A stored name, such as `in_progress`, for reading."""
    return (name or "").replace("_", " ").capitalize()


def who_is_left_out(visits: Sequence[VisitRow], *, fits_repeats: bool) -> str:
    """Why the fits have fewer people than the study, or nothing if they have them all."""
    excluded = sum(bool(v.excluded_reason) for v in visits)
    repeats = 0 if fits_repeats else sum(v.repeat and not v.excluded_reason for v in visits)
    counts = {"excluded visit": excluded, "repeat visit": repeats}
    parts = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return parts and f"Of {counted(len(visits), 'visit')}, the fits leave out {parts}."


def visit_findings(store: Store, visit: str) -> list[Finding]:
    """A visit's ratings along each rollout, and its comparisons."""
    with store.transaction(write=False):
        return [*_rollouts(store, visit), *_comparisons(store, visit)]


def _rollouts(store: Store, visit: str) -> Iterator[Figure]:
    rows = store.query(
        "SELECT clip, name, start, stop, value, status FROM ratings JOIN clips ON clip = clips.id "
        "WHERE visit = ? AND NOT practice ORDER BY position",
        [visit],
    )
    rollouts = [list(windows) for _, windows in groupby(rows, key=lambda row: row[0])]
    for number, windows in enumerate(rollouts[:_MOST_ROLLOUTS], 1):
        clip, name = windows[0][:2]
        segments = [Segment(clip, start, stop) for _, _, start, stop, _, _ in windows]
        ends = [segment.stop for segment in segments]
        levels = [math.nan if value is None else value + 2 for *_, value, _ in windows]
        series = [
            Series("", Mark.LINE, ends, levels),
            Series("", Mark.POINTS, ends, levels, segments=segments),
        ]
        names = list(RATING_LABELS.values())
        unanswered = defaultdict(list)
        for segment, (*_, status) in zip(segments, windows, strict=True):
            if status != TrialStatus.ANSWERED:
                unanswered[status].append(segment)
        for status, missed in unanswered.items():
            # A row of their own, so that a missed prompt cannot be read as a rating.
            x, y = [segment.stop for segment in missed], [len(names)] * len(missed)
            series.append(Series("", Mark.POINTS, x, y, colour=NEUTRAL, segments=missed))
            names.append(in_words(status))
        yield Figure(
            f"visit.rollout.{number}",
            f"Rollout {number} of {len(rollouts)}: {name}",
            "Each point is the answer about the window that ends there. Click one to watch it.",
            Axis("Time in the rollout (steps)"),
            Axis("Rating", names),
            series,
        )


def _comparisons(store: Store, visit: str) -> Iterator[Table]:
    rows = store.query(
        "SELECT l.name, r.name, coalesce(outcome, status), decision_s FROM comparisons "
        "JOIN clips AS l ON left_clip = l.id JOIN clips AS r ON right_clip = r.id "
        "WHERE visit = ? AND NOT practice ORDER BY position LIMIT ?",
        [visit, _MOST_COMPARISONS],
    )
    if rows:
        cut = f" Only the first {len(rows)} are listed." if len(rows) == _MOST_COMPARISONS else ""
        yield Table(
            "visit.comparisons",
            "Comparisons",
            f"In the order shown. Time runs from the end of the first playing.{cut}",
            ("Left", "Right", "Answer", "Time (s)"),
            [
                (left, right, in_words(answer), "" if seconds is None else f"{seconds:.1f}")
                for left, right, answer, seconds in rows
            ],
        )
