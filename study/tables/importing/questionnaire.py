"""A table of questionnaire answers: a column for each item, or a row for each answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from study.design.questionnaire import Item, Questionnaire
from study.errors import StudyError
from study.records import derived_id
from study.tables.importing.people import People
from study.tables.importing.plan import plain_rows
from study.tables.importing.trials import PARTICIPANT_NAMES, is_export, read_people, require_rows
from study.tables.reading.numbers import readings
from study.tables.reading.table import Table, column_key, label_reader, listing

COLUMNS = "|".join((*PARTICIPANT_NAMES, r"item|value|q_?\d+|response_id"))
_MIDDLES = ("neither", "neutral", "neither agree nor disagree", "neither disagree nor agree")
# Qualtrics' Status, as a number or in words, of a row that no participant gave.
_NOT_REAL = ("1", "2", "8", "9", "12", "17", "survey preview", "survey test", "spam")


def plan_responses(table: Table, people: People, current: Questionnaire) -> pd.DataFrame:
    """Every answer in the table that the study may take: `id`, `visit`, `item`, `value`, `new`."""
    require_rows(table)
    column = _participant_column(table, people.names)
    rows = read_people(table, column)
    if table.qualtrics and "status" in table:
        previews = table.text("status").fillna("").str.casefold().isin(_NOT_REAL)
        rows.loc[previews, "left_out"] = "excluded"
        if previews.any():
            table.notes.append(
                f"Qualtrics previews, tests and spam are excluded: {previews.sum()}."
            )
    rows["visit"] = people.identify(rows["participant"])
    rows = people.admit(rows)
    if not people.export:
        table.notes.append(
            "Items are matched by name: check that questionnaire.toml has the questions as asked."
        )
    parts = [
        _answers(table, part, asked) for asked, part in _by_questionnaire(people, rows, current)
    ]
    answers = pd.concat(parts or [rows.assign(item="", value=0)]).sort_index(kind="stable")
    return _mark_new(table, people, answers)


def _participant_column(table: Table, names: Sequence[str]) -> str:
    if table.qualtrics and names == PARTICIPANT_NAMES and not table.find(*names):
        table.notes.append(
            "No column is named participant, so each response is a person of its own. To join "
            "them to ratings, name the column that says who they are."
        )
        return table.require("response_id")
    return table.require(*names)


def _by_questionnaire(
    people: People, rows: pd.DataFrame, current: Questionnaire
) -> list[tuple[Questionnaire, pd.DataFrame]]:
    """Each visit keeps the questionnaire that it has, and one with none gets the study's."""
    known = {**people.store.configurations(), **people.plan.configurations}
    keys = {}
    for visit in rows["visit"].unique():
        key = people.visit(visit).configuration or ""
        configuration: Any = known.get(key, {})
        if not (configuration.get("questionnaire") or {}).get("items"):
            key = f"{key} with a questionnaire"
            if key not in known:
                known[key] = {**configuration, "questionnaire": current.model_dump(mode="json")}
                people.plan.configurations[key] = known[key]
            people.change(visit, configuration=key)
        keys[visit] = key
    return [
        (Questionnaire.model_validate(known[str(key)]["questionnaire"]), part)
        for key, part in rows.groupby(rows["visit"].map(keys), sort=False)
    ]


def _answers(table: Table, rows: pd.DataFrame, asked: Questionnaire) -> pd.DataFrame:
    # An export's `item` tells the versions of a reworded item apart, and `item_id` does not.
    keys = ("item_id", "item") if is_export(table) else ("item", "item_id", "question")
    named_in = next((key for key in keys if key in table), None)
    if named_in and (column := table.find("value", "answer", "response")):
        return _long_answers(table, rows, asked, named_in, column)
    parts = [
        rows.assign(item=item.id, value=_values(table, rows, column, item), column=column)
        for item in asked.items
        if (column := table.find(item.id, item.text))
    ]
    if not parts:
        raise StudyError(
            f"{table.path}: no column is named like an item in questionnaire.toml "
            f"({listing((item.id for item in asked.items), 3)}). "
            f"The header has {listing(table.headings.values())}."
        )
    return pd.concat(parts).dropna(subset="value")


def _long_answers(
    table: Table, rows: pd.DataFrame, asked: Questionnaire, named_in: str, column: str
) -> pd.DataFrame:
    texts = Counter(column_key(item.text) for item in asked.items)
    items = {key: item for item in asked.items if texts[key := column_key(item.text)] == 1}
    items |= {column_key(item.id): item for item in asked.items}
    names = table.text(named_in, required=True)[rows.index]
    keys = names.map({name: column_key(name) for name in names.unique()})
    table.refuse(~keys.isin(items), named_in, "is not an item in questionnaire.toml")
    return pd.concat(
        part.assign(item=item.id, value=_values(table, part, column, item), column=column)
        for key, part in rows.groupby(keys, sort=False)
        for item in [items[str(key)]]
    )


def _values(table: Table, rows: pd.DataFrame, column: str, item: Item) -> pd.Series:
    read = _option_reader(item, by_label=not is_export(table))
    cause = f"should be 1 to {len(item.options)}, or an option of {item.id} in questionnaire.toml"
    return table.converted(column, read, cause, rows.index).astype("Int64")


def _option_reader(item: Item, *, by_label: bool) -> Callable[[str], int | None]:
    """Where options are themselves numbers, a cell gives the one that the person saw."""
    labels = {option: number for number, option in enumerate(item.options, 1)}
    numbers = {str(number): number for number in labels.values()}
    middles = {
        m: n for option, n in labels.items() if option.casefold() in _MIDDLES for m in _MIDDLES
    }
    if not by_label:
        return label_reader(numbers)
    shifted = any(
        number not in found.values()
        for option, number in labels.items()
        if (found := readings(option))
    )
    return label_reader({**({} if shifted else numbers), **middles, **labels})


def _mark_new(table: Table, people: People, answers: pd.DataFrame) -> pd.DataFrame:
    stored = {
        (visit, item): value
        for visit, item, value in people.store.query("SELECT visit, item, value FROM responses")
    }
    in_file: dict[tuple[str, str], int | None] = {}
    new = []
    for row, (visit, item, value) in enumerate(plain_rows(answers[["visit", "item", "value"]])):
        for where, earlier in (("the study", stored), ("a row above", in_file)):
            if earlier.get((visit, item), value) != value:
                cause = f"differs from this participant's answer to {item} in {where}"
                wrong = table.rows == answers.index[row]
                table.refuse(wrong, answers["column"].iloc[row], cause)
        new.append((visit, item) not in stored and (visit, item) not in in_file)
        in_file[visit, item] = value
    answers["new"] = pd.array(new, dtype=bool)
    digests = {item: derived_id(item)[1:11] for item in answers["item"].unique()}
    answers["id"] = [f"{v}-{digests[item]}" for v, item in plain_rows(answers[["visit", "item"]])]
    return answers
