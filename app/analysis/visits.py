"""Each visit at a glance, and one visit in full. No data frames, so a live table is cheap."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from app.analysis.findings import (
    NEUTRAL,
    Axis,
    Figure,
    Finding,
    Mark,
    Role,
    Series,
    Statement,
    Table,
)
from study.clips.clip import Segment
from study.design.questionnaire import Questionnaire, When
from study.design.questions import Check, Item
from study.plurals import counted, listed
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
    """A sign that somebody answered without looking."""

    ONE_BUTTON = "one button"
    TOO_FAST = "too fast"


class FailedCheck(NamedTuple):
    """A question with a right answer that somebody got wrong."""

    item: str
    excludes: bool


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
    failed_checks: tuple[FailedCheck, ...] = ()
    not_debriefed: bool = False

    @property
    def left_out_by_design(self) -> bool:
        """Whether a rule that was set beforehand keeps it out of every result."""
        return self.not_debriefed or any(check.excludes for check in self.failed_checks)

    @property
    def excluded(self) -> bool:
        """Whether the researcher has left it out, or such a rule has now that it is over."""
        return bool(self.excluded_reason or (self.left_out_by_design and self.ended_at))


def visit_rows(store: Store, *, stranded: bool = False, misleading: bool = False) -> list[VisitRow]:
    """Every visit, in order of arrival. If `stranded`, those in progress show as interrupted.

    `misleading` is the study's present setting, which holds for earlier visits too.
    """
    with store.transaction(write=False):
        trials = {kind.name: summaries.tallies(store, kind, FASTEST_S) for kind in TRIAL_KINDS}
        responses = summaries.response_tallies(store)
        visits, configurations = store.visits(), store.configurations()
        failed = _failed_checks(store, visits, configurations)
    misled = {
        key
        for key, stored in configurations.items()
        if (stored.get("settings") or {}).get("debriefing", {}).get("misleading")
    }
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
                tuple(failed.get(visit.id, ())),
                (misleading or visit.configuration in misled) and visit.debriefed == 0,
            )
        )
    return rows


def _failed_checks(
    store: Store, visits: Sequence[Visit], configurations: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[FailedCheck, None]]:
    """By visit. Each answer is judged by its question as it was then."""
    checks = {
        (key, values["id"]): Item.model_validate(values)
        for key, stored in configurations.items()
        for values in (stored.get("questionnaire") or {}).get("items", ())
        if values.get("check", Check.NONE) != Check.NONE
    }
    ran_with = {visit.id: visit.configuration or "" for visit in visits}
    failed: dict[str, dict[FailedCheck, None]] = defaultdict(dict)
    columns = ["visit", "value", "chosen", "text", "declined"]
    for name in dict.fromkeys(name for _, name in checks):
        for visit, *reply in store.rows(Response, columns, item=name):
            item = checks.get((ran_with.get(visit, ""), name))
            if item and item.failed_by(Response.reply_of(*reply)):
                failed[visit][FailedCheck(name, item.if_wrong != "flag")] = None
    return failed


def _flags(tallies: list[Tally]) -> tuple[Carelessness, ...]:
    flags = []
    if any(t.all_same and t.answers >= LEAST_FOR_ONE_BUTTON for t in tallies):
        flags.append(Carelessness.ONE_BUTTON)
    if any(t.timed >= LEAST_FOR_FAST and t.fast > t.timed / 2 for t in tallies):
        flags.append(Carelessness.TOO_FAST)
    return tuple(flags)


def short_name(visit: str, label: str | None) -> str:
    """What the window calls the participant of the visit with this id."""
    return label or visit[:7]


def in_words(name: str | None) -> str:
    """A stored name, such as `in_progress`, for reading."""
    return (name or "").replace("_", " ").capitalize()


def who_is_left_out(visits: Sequence[VisitRow], *, fits_repeats: bool) -> str:
    """Why the fits have fewer people than the study, or nothing if they have them all."""

    def reason(visit: VisitRow) -> tuple[str, str] | None:
        if visit.not_debriefed:
            return "visit", " that never reached the debriefing"
        if visit.excluded_reason:
            return "excluded visit", ""
        if visit.left_out_by_design:
            return "visit", " that failed a check"
        return ("repeat visit", "") if visit.repeat and not fits_repeats else None

    counts = Counter(filter(None, map(reason, visits)))
    parts = [counted(count, noun) + rest for (noun, rest), count in sorted(counts.items())]
    return (
        f"Of {counted(len(visits), 'visit')}, the fits leave out {listed(parts)}." if parts else ""
    )


def visit_findings(store: Store, visit: str) -> list[Finding]:
    """A visit's questionnaire, its ratings along each rollout, and tables of its other trials."""
    with store.transaction(write=False):
        rollouts = list(_rollouts(store, visit))
        others = (kind for kind in TRIAL_KINDS if not (kind is RATINGS and rollouts))
        tables = [table for kind in others for table in _trial_table(store, kind, visit)]
        return [*_responses(store, visit), *rollouts, *tables]


def _rollouts(store: Store, visit: str) -> Iterator[Figure]:
    rows = summaries.trials_of(store, RATINGS, visit, ["clip", "start", "stop", "value", "status"])
    rollouts = [list(windows) for _, windows in groupby(rows, key=lambda row: row[1])]
    if len(rollouts) == len(rows):
        return  # Each clip was rated once, which a table shows better.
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


def _trial_table(store: Store, kind: TrialKind, visit: str) -> Iterator[Table]:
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
                    in_words(status) if answer is None else _answer_in_words(kind, answer),
                    "" if seconds is None else f"{seconds:.1f}",
                )
                for *clips, answer, status, seconds in rows
            ],
        )


def _answer_in_words(kind: TrialKind, answer: Any) -> str:
    return RATING_LABELS[answer] if kind is RATINGS else in_words(str(answer))


def _responses(store: Store, visit: str) -> Iterator[Table | Statement]:
    if not (responses := store.records(Response, visit=visit)):
        return
    ((ran_with,),) = store.rows(Visit, ["configuration"], id=visit)
    configuration = store.configurations().get(ran_with) or {}
    questionnaire = Questionnaire.model_validate(configuration.get("questionnaire") or {})
    items = {item.id: item for item in questionnaire.items}
    rows, comments = [], []
    for given in responses:
        reply = Response.reply_of(given.value, given.chosen, given.text, given.declined)
        item = items.get(given.item)
        words = item.in_words(reply) if item else given.value
        label = "agent" if given.asked == When.AFTER_AGENT else "name"
        about = store.rows(StoredClip, [label], id=given.clip)[0][0] if given.clip else given.agent
        answer = "Skipped" if words is None else str(words)
        if item and item.failed_by(reply):
            answer += " (wrong)"
        if given.text:
            comments.append(f"{item.text if item else given.item}\n“{given.text}”")
        rows.append((given.item, about or "", answer, item.text if item else ""))
    if comments:
        yield Statement("visit.comments", Role.RESULT, "\n".join(comments), "In their own words")
    yield Table(
        "visit.questionnaire",
        "Questionnaire",
        "In the order answered, and in the study's first language.",
        ("Item", "About", "Answer", "Question"),
        rows,
    )
