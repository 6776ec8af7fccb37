"""The sentences of the methods on languages, conditions, questions, checks and the debriefing.

They quote what the researcher wrote, and never what a participant did.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from app.report.procedure import Procedure, Version, in_some, varying
from study.design.conditions import PAUSING, Condition
from study.design.design import Design
from study.design.questionnaire import When
from study.design.questions import Check, Item
from study.plurals import counted, listed

_MOST_QUOTED_CHARACTERS = 240
_PLACES = {
    When.BEFORE: "Before the trials",
    When.AFTER_CLIP: "After each clip",
    When.AFTER_AGENT: "After each agent's clips",
    When.END: "At the end",
}
_IF_WRONG = {
    "flag": "flagged the visit",
    "exclude": "excluded the visit",
    "end": "ended the visit and excluded it",
}


def languages(procedure: Procedure) -> Iterator[str]:
    names = {
        code: version.design.words(code)("language.name")
        for version in procedure.versions
        for code in version.design.settings.languages
    }
    if len(names) > 1:
        chosen = (
            f"{name} ({counted(procedure.languages[c], 'visit')})" for c, name in names.items()
        )
        yield f"They chose a language: {listed(chosen, 'or')}."


def conditions(procedure: Procedure) -> Iterator[str]:
    visits: dict[str, Counter[str]] = defaultdict(Counter)
    changes: dict[str, list[str]] = defaultdict(list)
    for version in procedure.versions:
        settings = version.design.settings
        levels = settings.levels(version.condition)
        for factor, name in levels.items():
            visits[factor][name] += version.visits
        for condition in settings.named_conditions:
            if condition.name in levels.values():
                changes[condition.name] += _changes(version.design, condition)
    varied = {factor: counts for factor, counts in visits.items() if len(counts) > 1}
    for factor, counts in varied.items():
        groups = (f"“{name}” ({counted(n, 'visit')})" for name, n in sorted(counts.items()))
        named = f" of the factor “{factor}”" * (factor != PAUSING)
        yield f"Each was assigned, in balance, to one condition{named}: {' or '.join(groups)}."
    if len(varied) > 1:
        yield "The factors were crossed."
    for name, own in sorted(changes.items()):
        if own:
            yield f"In “{name}”, {'; '.join(dict.fromkeys(own))}."


def questions(procedure: Procedure, when: When) -> Iterator[str]:
    if asking := [version for version in procedure.versions if version.items_at(when)]:
        asked = varying(asking, lambda version: _items(version.items_at(when)))
        place = _PLACES[when]
        some = in_some(asking, procedure.versions)
        yield f"{place}, {some}they were asked {asked}."


def checks(procedure: Procedure) -> Iterator[str]:
    items = dict.fromkeys(item for version in procedure.versions for item in version.items)
    for item in items:
        if item.check is not Check.NONE:
            result = _IF_WRONG[item.if_wrong]
            yield f"A wrong answer to the {item.check} check “{item.id}” {result}."


def debriefing(procedure: Procedure) -> Iterator[str]:
    versions = procedure.versions
    if debriefed := [version for version in versions if version.settings.debriefing.text]:
        revealed = " told them how they had been misled, and" * _misleads(debriefed)
        yield (
            f"{in_some(debriefed, versions)}a debriefing, which also followed Stop,{revealed} "
            "offered to delete their answers."
        )
    if procedure.withdrawals:
        yield f"A further {procedure.withdrawals:,} withdrew, and their answers were deleted."


def _misleads(versions: Sequence[Version]) -> bool:
    return any(version.settings.debriefing.misleading for version in versions)


def _changes(design: Design, condition: Condition) -> Iterator[str]:
    for page in design.asked.pages:
        if condition.name in page.conditions:
            if text := " ".join(page.text.split()).rstrip("."):
                is_short = len(text) <= _MOST_QUOTED_CHARACTERS
                yield f"a page said “{text}”" if is_short else f"the page “{page.id}” was shown"
            if page.items:
                yield f"{counted(len(page.items), 'item')} stood on the page “{page.id}”"
    for key, text in condition.wording.items():
        yield f"the text {key} read “{text}”"
    for key, value in condition.settings.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        yield f"{key} was {shown}"


def _items(items: Sequence[Item]) -> str:
    groups: dict[tuple[str, str], int] = Counter(
        ("", f"an {item.check} check")
        if item.check is not Check.NONE
        else (item.domain or item.id, _answered_by(item))
        for item in items
    )
    parts = [
        f"{name} ({counted(n, 'item') + ', ' if n > 1 else ''}{kind})" if name else kind
        for (name, kind), n in groups.items()
    ]
    return f"{counted(len(items), 'item')}: {listed(parts, most=20)}"


def _answered_by(item: Item) -> str:
    points = f"{len(item.values)} points"
    return {
        "scale": points,
        "ends": f"{points} between opposite words",
        "slider": f"a slider from {item.minimum} to {item.maximum}",
    }.get(item.kind, item.question_kind.title.lower())
