"""Each visit at a glance, and one visit in full. No data frames, so a live table is cheap."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from app.analysis.findings import NEUTRAL, Axis, Figure, Finding, Mark, Series, Table
from study.clips.clip import Segment
from study.design.questionnaire import Questionnaire
from study.plurals import counted
from study.records import Response, StoredClip, TrialStatus, Visit, VisitStatus
from study.store import Store, summaries
from study.store.summaries import Tally
from study.trials import TRIAL_KINDS, TrialKind
from study.trials.ratings import RATING_LABELS, RATINGS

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
_MOST_LISTED = 200


class Carelessness(StrEnum):
    ONE_BUTTON = "one button"
    TOO_FAST = "too fast"


class VisitRow(NamedTuple):
    """One visit at a glance. `progress` is the share of trials done, if a plan is known.

    `answers` has a count for each kind of trial, by its name. Counts leave practice out.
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
    language: str | None
    kiosk: str | None
    repeat: bool
    excluded_reason: str | None
    progress: float | None
    responses: int
    answers: dict[str, int]
    timeouts: int
    flags: tuple[Carelessness, ...]


def visit_rows(store: Store, *, stranded: bool = False) -> list[VisitRow]:
    """Every visit, in order of arrival. If `stranded`, those in progress show as interrupted."""
    with store.transaction(write=False):
        trials = {kind.name: summaries.tallies(store, kind, FASTEST_S) for kind in TRIAL_KINDS}
        responses = summaries.response_tallies(store)
        visits = store.visits()
    rows = []
    for visit in visits:
        tallies = {name: by_visit.get(visit.id, Tally()) for name, by_visit in trials.items()}
        asked = responses.get(visit.id, Tally())
        cut_short = stranded and visit.status == VisitStatus.IN_PROGRESS
        progress = None
        if visit.status == VisitStatus.COMPLETED:
            progress = 1.0
        elif visit.planned_trials:
            progress = min(sum(t.trials for t in tallies.values()) / visit.planned_trials, 1.0)
        rows.append(
            VisitRow(
                visit.id,
                visit.label,
                visit.code,
                visit.started_at,
                visit.ended_at,
                VisitStatus.INTERRUPTED.value if cut_short else visit.status,
                visit.stage,
                visit.condition,
                visit.language,
                visit.kiosk,
                bool(visit.repeat),
                visit.excluded_reason,
                progress,
                asked.answers,
                {name: tally.answers for name, tally in tallies.items()},
                sum(tally.timeouts for tally in tallies.values()),
                _flags([*tallies.values(), asked]),
            )
        )
    return rows


def _flags(tallies: list[Tally]) -> tuple[Carelessness, ...]:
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
    """A visit's ratings along each rollout, and tables of its other trials and its responses."""
    with store.transaction(write=False):
        others = (kind for kind in TRIAL_KINDS if kind is not RATINGS)
        tables = [table for kind in others for table in _listed(store, kind, visit)]
        return [*_rollouts(store, visit), *tables, *_responses(store, visit)]


def _rollouts(store: Store, visit: str) -> Iterator[Figure]:
    rows = summaries.trials_of(store, RATINGS, visit, ["clip", "start", "stop", "value", "status"])
    rollouts = [list(windows) for _, windows in groupby(rows, key=lambda row: row[1])]
    for number, windows in enumerate(rollouts[:_MOST_ROLLOUTS], 1):
        name, clip = windows[0][:2]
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


def _listed(store: Store, kind: TrialKind, visit: str) -> Iterator[Table]:
    rows = summaries.trials_of(
        store, kind, visit, [kind.answer, "status", kind.seconds], most=_MOST_LISTED
    )
    if rows:
        cut = f" Only the first {len(rows)} are listed." if len(rows) == _MOST_LISTED else ""
        yield Table(
            f"visit.{kind.name}",
            in_words(kind.name),
            f"In the order shown. Time runs from when the question was asked.{cut}",
            (*map(in_words, kind.name_columns.values()), "Answer", "Time (s)"),
            [
                (
                    *clips,
                    in_words(status if answer is None else str(answer)),
                    "" if seconds is None else f"{seconds:.1f}",
                )
                for *clips, answer, status, seconds in rows
            ],
        )


def _responses(store: Store, visit: str) -> Iterator[Table]:
    if not (responses := store.records(Response, visit=visit)):
        return
    ((ran_with,),) = store.rows(Visit, ["configuration"], id=visit)
    configuration = store.configurations().get(ran_with) or {}
    questionnaire = Questionnaire.model_validate(configuration.get("questionnaire") or {})
    items = {item.id: item for item in questionnaire.items}
    rows = []
    for given in responses:
        reply = Response.reply_of(given.value, given.chosen, given.text, given.declined)
        item = items.get(given.item)
        words = item.in_words(reply) if item else given.value
        about = store.rows(StoredClip, ["name"], id=given.clip)[0][0] if given.clip else given.agent
        answer = "Skipped" if words is None else str(words)
        rows.append((given.item, about or "", answer, item.text if item else ""))
    yield Table(
        "visit.questionnaire",
        "Questionnaire",
        "In the order answered, and in the study's first language.",
        ("Item", "About", "Answer", "Question"),
        rows,
    )
