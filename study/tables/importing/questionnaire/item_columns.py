"""Which of a table's columns holds each item of the questionnaire."""

import re

from study.design.questionnaire import Questionnaire
from study.design.questions import Item
from study.errors import StudyError
from study.tables.reading.columns import Column, column_key
from study.tables.reading.options import flag
from study.tables.reading.table import Table

_NUMBERING = re.compile(r"^\s*Q?\d+[.):]\s+| - Selected Choice$")


def item_columns(table: Table, asked: Questionnaire) -> dict[Item, str]:
    """Where the file gives its questions' text, the text decides, since anyone's first is Q1."""
    wordings = {key: _wordings(column) for key, column in table.columns.items()}
    found, by_name_only = {}, {}
    for item in asked.items:
        text, named = column_key(item.text), table.find(item.id, item.text)
        same = [key for key in wordings if text in wordings[key] and key not in table.chosen]
        if column_key(item.id) in table.chosen or (named and _may_ask(wordings[named], text)):
            if named:
                found[item] = named
        elif len(same) > 1:
            flags = " or ".join(flag("column", item.id, table.headings[key]) for key in same[:4])
            raise StudyError(f"{table.path}: {len(same)} columns ask {item.text!r}. Add {flags}.")
        elif same:
            found[item] = same[0]
        elif named:
            by_name_only[item] = named
    if doubtful := {item: key for item, key in by_name_only.items() if key not in found.values()}:
        _refuse_other_questions(table, doubtful)
    if any(not wordings[key] for key in found.values()):
        table.notes.append(
            "Items are matched by name: check that questionnaire.toml has the questions as asked."
        )
    return found


def _wordings(column: Column) -> set[str]:
    """A row of a Qualtrics matrix has the matrix's own text before it, and then a dash."""
    if column.question in ("", column.heading):
        return set()
    question = _NUMBERING.sub("", column.question)
    starts = [0, *(dash.end() for dash in re.finditer("-", question))]
    return {column_key(question[start:]) for start in starts[-20:]} | {column_key(question)}


def _may_ask(wordings: set[str], text: str) -> bool:
    """Qualtrics' legacy files cut a long question short."""
    return not wordings or any(
        wording == text or (wording.count("_") >= 3 and text.startswith(wording))
        for wording in wordings
    )


def _refuse_other_questions(table: Table, doubtful: dict[Item, str]) -> None:
    item, key = next(iter(doubtful.items()))
    column = table.columns[key]
    same = " ".join(flag("column", i.id, table.headings[k]) for i, k in doubtful.items())
    other = " ".join(flag("column", i.id, "") for i in doubtful)
    more = f" The same goes for {len(doubtful) - 1} more." * (len(doubtful) > 1)
    raise StudyError(
        f"{table.path}: the column {column.heading!r} asks {column.question[:120]!r}, but the "
        f"study's {item.id} is {item.text!r}.{more} Write the file's questions in "
        f"questionnaire.toml. Or, if they ask the same in other words, add {same}; to leave them "
        f"out, add {other}."
    )
