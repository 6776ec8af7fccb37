"""What a user can map a table's columns and answers to."""

from dataclasses import dataclass

from study.design.questionnaire import Questionnaire
from study.design.questions import DECLINED, Control
from study.plurals import listing
from study.records import TrialStatus
from study.tables.reading.table import Table
from study.trials.comparisons import Outcome
from study.trials.ratings import RATING_LABELS

_OF_PEOPLE = ("condition", "session", "excluded")
_OF_TRIALS = ("task", *_OF_PEOPLE, "position", "practice", "timed_out")
_OPTION_CONTROLS = (Control.BUTTONS, Control.TICK_BOXES)
_NAMING = ("participant", "clip", "left", "right", "task", "agent", "condition")


@dataclass(frozen=True)
class MappingChoices:
    """Atrium's `columns` for one kind of table, and the `meanings` of its `answer_columns`."""

    columns: tuple[str, ...]
    answer_columns: tuple[str, ...]
    meanings: tuple[str, ...]


def choices_for(kind: str, questionnaire: Questionnaire) -> MappingChoices:
    columns: tuple[str, ...]
    if kind == "ratings":
        own = ("value", "clip", "agent", "delay_s", "delay_ms", "reward", "window", "start", "stop")
        meanings = (*RATING_LABELS.values(), TrialStatus.TIMED_OUT.value)
        return MappingChoices(("participant", *own, *_OF_TRIALS), ("value",), meanings)
    if kind == "comparisons":
        sides = ("left", "right", "outcome", "winner", "loser", "left_agent", "right_agent")
        columns = ("participant", *sides, "count", "decision_s", "decision_ms", *_OF_TRIALS)
        meanings = (*map(str, Outcome), TrialStatus.CANT_TELL.value, TrialStatus.TIMED_OUT.value)
        return MappingChoices(columns, ("outcome",), meanings)
    if kind != "questionnaire":
        return MappingChoices((), (), ())
    items = tuple(item.id for item in questionnaire.items)
    options = dict.fromkeys(option for item in questionnaire.items for option in item.options)
    with_options = [item for item in questionnaire.items if item.control in _OPTION_CONTROLS]
    places = range(1, max((len(item.values) for item in with_options), default=0) + 1)
    columns = ("participant", *items, "item", "value", "asked", "agent", "clip", *_OF_PEOPLE)
    return MappingChoices(
        columns,
        (*(item.id for item in with_options), "value"),
        (*map(str, places), *options, DECLINED),
    )


def names_in(table: Table) -> str:
    """Some names of people and items. Those that a wrong encoding would garble come first."""
    found = table.found()
    columns = [found[role] for role in _NAMING if role in found]
    names = dict.fromkeys(name for column in columns for name in table.distinct(column) if name)
    return listing(sorted(names, key=str.isascii), 8)
