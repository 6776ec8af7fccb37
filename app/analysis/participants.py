"""Who took part, where people gave up, and which of their answers the models learn from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from statistics import median

import pandas as pd

from app.analysis.findings import Axis, Figure, Finding, Mark, Role, Series, Statement, Table
from app.analysis.visits import (
    FLAG_RULES,
    LEFT_EARLY,
    Carelessness,
    VisitRow,
    in_words,
    visit_rows,
)
from study.folder import Study
from study.frames import read_frames
from study.plurals import counted, listed
from study.records import DeletionReason, VisitStatus
from study.selection import EVERYTHING, Selection
from study.trials import TRIAL_KINDS, TrialKind

_STAGES = ("questionnaire", "overview", *(kind.name for kind in TRIAL_KINDS))
_STAGE_NAMES = {"repeat": "First question", None: "Before any question"}
_STATUSES = {
    VisitStatus.COMPLETED: "Completed",
    VisitStatus.STOPPED: "Stopped by choice",
    VisitStatus.SCREENED_OUT: "Ended by a check",
    VisitStatus.ABANDONED: "Abandoned",
    VisitStatus.INTERRUPTED: "Interrupted by the kiosk closing",
    VisitStatus.IN_PROGRESS: "In progress",
}
_REASONS = {
    "fitted": "Fitted",
    "excluded": "Participant excluded",
    "not_debriefed": "Never reached the debriefing",
    "ineligible": "Not eligible",
    "failed_attention": "Failed an attention check",
    "repeat_visit": "Repeat visit",
    "practice": "Practice",
    "timed_out": "Timed out",
    "unprompted": "Passed with no prompt",
    "cant_tell": "Can't tell",
    "skipped": "Clip could not be shown",
    "short_window": "Window shorter than the rest",
}

_BY_DESIGN = {
    "not_debriefed": "that never reached the debriefing",
    "ineligible": "that failed a test of eligibility",
    "failed_attention": "that failed an attention check",
}


class ParticipantsAnalysis:
    """The `Analysis` of who took part."""

    def __init__(self, folder: Path, selection: Selection = EVERYTHING) -> None:
        self._study, self._selection = Study.open(folder), selection

    def update(self) -> Iterator[Finding]:
        with read_frames(self._study, self._selection) as frames:
            condition = self._selection.condition
            visits = [v for v in visit_rows(frames.store) if condition in (None, v.condition)]
            people = frames.participants
            people = people[people["condition"] == condition] if condition else people
            left_out = Counter(people["left_out"].dropna())
            refusals, deletions, simulated = frames.refusals, frames.deletions, frames.simulated
            withdrawn = Counter(
                deletion.condition
                for deletion in frames.store.deletions().values()
                if deletion.reason == DeletionReason.WITHDRAWN
            )
            counts = [self._counts_by_reason(kind, frames.trials(kind)) for kind in TRIAL_KINDS]
        yield _summary(visits, left_out, refusals, deletions, simulated)
        if not visits:
            return
        yield from _giving_up(visits)
        yield _who(visits, left_out, refusals, deletions, withdrawn)
        if any(counts):
            yield Table(
                "participants.answers",
                "What became of each trial",
                "Every trial stays in the exported data. Each is counted under its first reason.",
                ("Trials", *(in_words(kind.name) for kind in TRIAL_KINDS)),
                [
                    (
                        _REASONS.get(reason, in_words(reason)),
                        *(f"{c[reason]:,}" for c in counts),
                    )
                    for reason in dict.fromkeys(chain(_REASONS, *counts))
                    if any(c[reason] for c in counts)
                ],
            )
        if reasons := Counter(v.excluded_reason for v in visits if v.excluded_reason):
            yield Table(
                "participants.exclusions",
                "Exclusions",
                "The researcher's reasons. No fit uses these participants' answers.",
                ("Reason", "Participants"),
                [(reason, f"{count:,}") for reason, count in reasons.most_common()],
            )

    def _counts_by_reason(self, kind: TrialKind, trials: pd.DataFrame) -> Counter[str]:
        for column in ("task", "condition"):
            if wanted := getattr(self._selection, column):
                trials = trials[trials[column] == wanted]
        weights = trials[kind.count] if kind.count else pd.Series(1, index=trials.index)
        sums = weights.groupby(trials["left_out"].fillna("fitted")).sum()
        return Counter({str(reason): int(count) for reason, count in sums.items()})


def _summary(
    visits: Sequence[VisitRow],
    left_out: Counter[str],
    refusals: int,
    deletions: int,
    simulated: bool,
) -> Statement:
    who = "simulated participant" if simulated else "participant"
    completed = sum(visit.status == VisitStatus.COMPLETED for visit in visits)
    text = (
        f"{counted(len(visits), who)} took part, of whom {completed:,} completed the visit."
        if visits
        else "No visit is stored yet."
    )
    kinds = {
        "excluded": counted(left_out["excluded"], "excluded participant"),
        **{why: f"{counted(left_out[why], 'visit')} {that}" for why, that in _BY_DESIGN.items()},
        "repeat_visit": counted(left_out["repeat_visit"], "repeat visit"),
    }
    if parts := [words for why, words in kinds.items() if left_out[why]]:
        text += f" The fits leave out {listed(parts)}."
    text += (
        f" The study records {counted(refusals, 'refusal')} of consent and "
        f"{counted(deletions, 'deletion')}."
    )
    return Statement("participants.summary", Role.RESULT, text)


def _who(
    visits: Sequence[VisitRow],
    left_out: Counter[str],
    refusals: int,
    deletions: int,
    withdrawn: Counter[str | None],
) -> Table:
    statuses = Counter(visit.status for visit in visits)
    flags = Counter(flag for visit in visits for flag in visit.flags)
    conditions = Counter(visit.condition for visit in visits if visit.condition)
    counts = [
        ("Refused consent", refusals),
        ("Deleted", deletions),
        *(
            (f"– Withdrew, in condition “{name}”" if name else "– Withdrew", count)
            for name, count in withdrawn.most_common()
        ),
        ("Stored", len(visits)),
        *(
            (f"– {name}", statuses[status])
            for status, name in _STATUSES.items()
            if statuses[status]
        ),
        *((f"In condition “{name}”", n) for name, n in conditions.items() if len(conditions) > 1),
        *((f"Flagged: {flag}", flags[flag]) for flag in Carelessness),
        ("Excluded by the researcher", left_out["excluded"]),
        *((_REASONS[why], left_out[why]) for why in _BY_DESIGN if left_out[why]),
        ("Repeat visits left out", left_out["repeat_visit"]),
        ("Eligible for the fits", len(visits) - left_out.total()),
    ]
    rows = [(name, f"{count:,}") for name, count in counts]
    minutes = [
        (datetime.fromisoformat(v.ended_at) - datetime.fromisoformat(v.started_at)).total_seconds()
        / 60
        for v in visits
        if v.status == VisitStatus.COMPLETED and v.started_at and v.ended_at
    ]
    if minutes:
        rows.append(("Median completed visit (min)", f"{median(minutes):.1f}"))
    return Table("participants.who", "Who took part", FLAG_RULES, ("Visits", "Number"), rows)


def _giving_up(visits: Sequence[VisitRow]) -> Iterator[Figure]:
    left = Counter((v.status, v.stage) for v in visits if v.status in LEFT_EARLY)
    if not left:
        return
    seen = [stage for _, stage in left]
    stages = list(dict.fromkeys([*(s for s in (None, "repeat") if s in seen), *_STAGES, *seen]))
    yield Figure(
        "participants.giving_up",
        "Where people give up",
        "The last screen of each unfinished visit. A tall bar marks a part to shorten or explain.",
        Axis("Last screen", [_STAGE_NAMES.get(stage) or in_words(stage) for stage in stages]),
        Axis("Visits (count)"),
        [
            Series(
                _STATUSES[status],
                Mark.BARS,
                range(len(stages)),
                [left[status, stage] for stage in stages],
                colour=colour,
            )
            for colour, status in enumerate(LEFT_EARLY)
            if any(left[status, stage] for stage in stages)
        ],
    )
    # An interruption is not the person's choice, and a visit in progress may yet be finished.
    ended = (VisitStatus.COMPLETED, VisitStatus.STOPPED, VisitStatus.ABANDONED)
    reached = [v.progress for v in visits if v.status in ended and v.progress is not None]
    if reached:
        shares = range(0, 101, 2)
        staying = [100 * sum(100 * p >= share for p in reached) / len(reached) for share in shares]
        yield Figure(
            "participants.staying",
            "How long people stay",
            "A steep fall marks where many leave. One at the start means before the first trial.",
            Axis("Trials done (% of the visit's)", limits=(0, 100)),
            Axis("Still taking part (%)", limits=(0, 104)),
            [Series("", Mark.LINE, shares, staying)],
        )
