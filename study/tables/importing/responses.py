"""A table of questionnaire answers: a column for each item, or a row for each answer."""

import re
from collections import Counter
from collections.abc import Callable

import pandas as pd

from study.design.questionnaire import Item, Questionnaire
from study.errors import StudyError
from study.tables.importing.answer_cells import QUALTRICS_UNANSWERED, answer_reader, ask_for_labels
from study.tables.importing.respondents import PANEL_IDS, PARTICIPANT_NAMES, read_people
from study.tables.importing.trials import require_rows
from study.tables.reading.columns import Column, column_key, listing
from study.tables.reading.labels import label_reader
from study.tables.reading.numbers import readings
from study.tables.reading.options import flag
from study.tables.reading.table import Table

COLUMNS = "|".join((*PARTICIPANT_NAMES, *PANEL_IDS, r"item|value|q_?\d+|response_id"))
_MIDDLES = ("neither", "neutral", "neither agree nor disagree", "neither disagree nor agree")
_NUMBERING = re.compile(r"^\s*Q?\d+[.):]\s+| - Selected Choice$")


def clean_responses(table: Table, participant: str | None, asked: Questionnaire) -> pd.DataFrame:
    """A row for each answer, under its row's number: `item`, `value` and `read_people`'s."""
    require_rows(table)
    people = read_people(table, participant)
    named_in = next((key for key in ("item", "item_id", "question") if key in table), None)
    if named_in and (column := table.find("value", "answer", "response")):
        parts = _long_answers(table, asked, named_in, column)
    else:
        parts = _wide_answers(table, asked)
    answers = pd.concat(parts).sort_index(kind="stable")
    answers = answers.assign(**{name: cells.loc[answers.index] for name, cells in people.items()})
    return _without_repeats(table, answers)


def _wide_answers(table: Table, asked: Questionnaire) -> list[pd.DataFrame]:
    columns = _item_columns(table, asked)
    if not columns:
        first = asked.items[0].id if asked.items else "ITEM"
        raise StudyError(
            f"{table.path}: no column is named like an item in questionnaire.toml "
            f"({listing((item.id for item in asked.items), 3)}). The header has "
            f"{listing(table.headings.values(), 40)}. Write the file's questions in "
            f"questionnaire.toml, or say which column holds each, as in --column {first}=NAME."
        )
    parts = []
    for item, column in columns.items():
        table.use_as(column, item.id)
        parts.append(_answers(table, item, column, table.rows).dropna(subset="value"))
    return parts


def _item_columns(table: Table, asked: Questionnaire) -> dict[Item, str]:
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


def _long_answers(
    table: Table, asked: Questionnaire, named_in: str, column: str
) -> list[pd.DataFrame]:
    texts = Counter(column_key(item.text) for item in asked.items)
    items = {key: item for item in asked.items if texts[key := column_key(item.text)] == 1}
    items |= {column_key(item.id): item for item in asked.items}
    names = table.text(named_in, required=True)
    table.use_as(named_in, "item")
    keys = names.map({name: column_key(name) for name in names.unique()})
    table.refuse(~keys.isin(items), named_in, "is not an item in questionnaire.toml")
    if named_in != "question" and (worded := table.find("question", "question_text")):
        given = table.text(worded).dropna()
        wordings = given.map({text: column_key(text) for text in given.unique()})
        ours = keys[given.index].map({key: column_key(item.text) for key, item in items.items()})
        table.refuse(wordings != ours, worded, "is not this item's text in questionnaire.toml")
    return [
        _answers(table, items[str(key)], column, part.index)
        for key, part in keys.groupby(keys, sort=False)
    ]


def _answers(table: Table, item: Item, column: str, rows: pd.Index) -> pd.DataFrame:
    read = answer_reader(table, _option_reader(item))
    cause = f"should be 1 to {len(item.options)}, or an option of {item.id} in questionnaire.toml"
    values = table.converted(column, read, cause, rows, lambda c: ask_for_labels(c, "OPTION"))
    return pd.DataFrame({"item": item.id, "value": values.astype("Int64"), "column": column})


def _option_reader(item: Item) -> Callable[[str], int | None]:
    """Where options are themselves numbers, a cell gives the one that the person saw."""
    labels = {option: number for number, option in enumerate(item.options, 1)}
    numbers = {str(number): number for number in labels.values()}
    middles = {
        m: n for option, n in labels.items() if option.casefold() in _MIDDLES for m in _MIDDLES
    }
    shifted = any(
        number not in found.values()
        for option, number in labels.items()
        if (found := readings(option))
    )
    return label_reader(
        {QUALTRICS_UNANSWERED: None, **({} if shifted else numbers), **middles, **labels}
    )


def _without_repeats(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    """A person answers an item once, so a second answer must be the same."""
    answers = answers[~answers.duplicated(["participant", "item", "value"]).to_numpy()]
    differing = answers[answers.duplicated(["participant", "item"]).to_numpy()]
    if len(differing):
        first = differing.iloc[0]
        unfinished = table.qualtrics and "finished" in table
        table.refuse(
            table.rows == differing.index[0],
            first["column"],
            f"differs from this participant's answer to {first['item']} in a row above",
            "Remove one, or choose rows with --where"
            + (", as in --where Finished=True." if unfinished else " COLUMN=CELL."),
        )
    return answers.drop(columns="column")
