"""The rows of a draft's outline. Unlike a visit's, it has empty places and unfinished pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.fields import keys_in, with_titles
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import (
    Position,
    QuestionEdits,
    is_bare_question,
    value_of,
    when_of,
)
from app.lab.study_tab.drafts.toml_text import Values
from study.clips.clip import Clip
from study.design.design import Design
from study.design.questionnaire import When
from study.design.questions import QUESTION_KINDS, Check
from study.errors import StudyError
from study.plurals import counted
from study.protocol import visit_length_s
from study.protocol.segments import require_enough


class Step(StrEnum):
    """A part of every visit, under the id at which a preview of it starts."""

    START = "attract"
    CONSENT = "consent"
    TRIALS = "trials"
    RATINGS = "ratings"
    COMPARISONS = "comparisons"
    DEBRIEFING = "debriefing"
    THANKS = "thanks"


_ON_ARRIVAL = ["visit.ask_repeat", "visit.questionnaire"]
# The settings that each step's form holds.
STEP_SETTINGS = {
    Step.CONSENT: [*keys_in("consent"), *_ON_ARRIVAL],
    Step.TRIALS: [key for key in keys_in("visit") if key not in _ON_ARRIVAL],
    Step.RATINGS: [key for key in keys_in("ratings") if key != "ratings.conditions"],
    Step.COMPARISONS: keys_in("comparisons"),
    Step.DEBRIEFING: keys_in("debriefing"),
}
PLACES = {
    When.BEFORE: "Before the trials",
    When.AFTER_CLIP: "After each clip",
    When.AFTER_AGENT: "After each agent's clips",
    When.END: "At the end",
}
Target = Step | When | Position
_SWITCHED_OFF = "Switched off"


@dataclass(frozen=True)
class Row:
    """A line of the outline. `when` is where something added from this row goes."""

    target: Target
    when: When
    depth: int
    title: str
    detail: str = ""
    wrong: bool = False


def outline_rows(draft: DesignDraft) -> list[Row]:
    settings, wrong = draft.design.settings, draft.problems_in(Part.SETTINGS)
    ratings, comparisons = settings.ratings, settings.comparisons

    def step(target: Step, when: When, depth: int, title: str, detail: str = "") -> Row:
        mistaken = any(key in wrong for key in STEP_SETTINGS.get(target, ()))
        return Row(target, when, depth, title, detail, mistaken)

    rated = counted(ratings.rollouts, "clip") + ", whole" * ratings.whole_clips
    compared = counted(comparisons.count, "pair") + ", whole" * comparisons.whole_clips
    blocks = [
        [
            step(
                Step.RATINGS, When.AFTER_CLIP, 1, "Ratings", rated if ratings.rollouts else "None"
            ),
            *_place(draft, When.AFTER_CLIP, 2),
            *_place(draft, When.AFTER_AGENT, 2),
        ],
        [
            step(
                Step.COMPARISONS,
                When.END,
                1,
                "Comparisons",
                compared if comparisons.count else "None",
            )
        ],
    ]
    order = settings.visit.block_order
    first, second = reversed(blocks) if order == "comparisons_first" else blocks
    either = order == "balanced" and ratings.rollouts and comparisons.count
    debriefing = "" if settings.debriefing.text else "None"
    return [
        step(Step.START, When.BEFORE, 0, "Start screen", " · ".join(settings.languages)),
        step(Step.CONSENT, When.BEFORE, 0, "Consent"),
        *_place(draft, When.BEFORE, 0),
        step(Step.TRIALS, When.BEFORE, 0, "Trials", "In either order" if either else ""),
        *first,
        *second,
        *_place(draft, When.END, 0),
        step(Step.DEBRIEFING, When.END, 0, "Debriefing", debriefing),
        step(Step.THANKS, When.END, 0, "Thanks"),
    ]


def page_title(page: Values, items: dict[str, Values]) -> str:
    asked = page.get("items", ())
    words = page.get("title") or page.get("text")
    if not words and asked:
        words = items[asked[0]]["text"] if len(asked) == 1 else "Questions on one page"
    return _one_line(words or ("New question" if asked else "New page"))


def preview_step(rows: Sequence[Row], row: Row) -> str:
    """Where a preview from this row starts: at the first step, from it on, that is shown."""
    for later in rows[rows.index(row) :]:
        if isinstance(later.target, Position) and later.detail != _SWITCHED_OFF:
            return f"page:{later.target.page}"
        if (
            isinstance(later.target, Step)
            and later.target != Step.TRIALS
            and later.detail != "None"
        ):
            return later.target.value
    return Step.THANKS.value


def drop(
    edits: QuestionEdits, rows: Sequence[Row], positions: Sequence[Position], index: int
) -> list[Position]:
    """Move what was dragged to above the row `index`. Among a page's questions, it joins them."""
    above, below = rows[max(index - 1, 0)], rows[min(index, len(rows) - 1)].target
    if edits.items_at(positions):
        if isinstance(below, Position) and below.item:
            return edits.move_onto(positions, below)
        last = above.target
        if isinstance(last, Position) and all(p.item and p.page == last.page for p in positions):
            return edits.move_onto(positions, Position(last.page))
    later = (row.target for row in rows[index:] if row.when == above.when)
    before = next((t.page for t in later if isinstance(t, Position) and not t.item), None)
    return edits.move(positions, above.when, before)


def describe_length(_: Path, design: Design, clips: Sequence[Clip]) -> str:
    """How long a visit takes, or why there can be none. With many clips, this is for a worker."""
    try:
        require_enough(clips, design.settings, "⚠ The kiosk cannot start")
    except StudyError as error:
        return with_titles(str(error)).replace("`atrium clips add`", "The Clips page")
    return f"A visit takes about {max(1, round(visit_length_s(design, clips) / 60))} min"


def _place(draft: DesignDraft, when: When, depth: int) -> Iterator[Row]:
    edits = QuestionEdits(draft)
    items, pages = edits.items, [page for page in edits.pages.values() if when_of(page) == when]
    wrong = {(problem.part, problem.name) for problem in draft.problems}
    off = "" if draft.design.settings.visit.questionnaire else _SWITCHED_OFF
    yield Row(when, when, depth, PLACES[when], "" if pages else "Nothing")
    for page in pages:
        asked, bare = page.get("items", []), is_bare_question(page)
        what = counted(len(asked), "question") if asked else "Text"
        what = _about(items[asked[0]]) if bare else what
        if only := page.get("conditions"):
            what = f"Only {', '.join(only)}"
        mistaken = (Part.PAGE, page["id"]) in wrong or (bare and (Part.ITEM, asked[0]) in wrong)
        title = page_title(page, items)
        yield Row(Position(page["id"]), when, depth + 1, title, off or what, mistaken)
        for item in (items[id_] for id_ in asked if not bare):
            position, title = Position(page["id"], item["id"]), item["text"] or "New question"
            mistaken = (Part.ITEM, item["id"]) in wrong
            yield Row(position, when, depth + 2, _one_line(title), off or _about(item), mistaken)


def _about(item: Values) -> str:
    if value_of(item, "check") != Check.NONE:
        return f"{item['check'].capitalize()} check"
    scale = item.get("domain", "") and item["domain"] + ", reversed" * value_of(item, "reversed")
    return scale or QUESTION_KINDS[value_of(item, "kind")].title


def _one_line(text: str) -> str:
    return " ".join(text[:200].split())
