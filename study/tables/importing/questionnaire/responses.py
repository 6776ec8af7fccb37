"""A table of questionnaire answers: a column for each item, or a row for each answer."""

from collections import Counter

import pandas as pd

from study.design.questionnaire import Questionnaire, When
from study.design.questions import Item, Reply
from study.errors import StudyError
from study.plurals import listing
from study.records import Response
from study.tables.importing.answer_cells import ask_for_labels
from study.tables.importing.clip_matching import ClipMatcher
from study.tables.importing.names import one_spelling
from study.tables.importing.questionnaire.item_columns import item_columns
from study.tables.importing.questionnaire.replies import expected_of, reply_reader
from study.tables.importing.respondents import PANEL_IDS, PARTICIPANT_NAMES, read_people
from study.tables.importing.trials import require_rows
from study.tables.reading.columns import column_key
from study.tables.reading.table import Table

COLUMNS = "|".join((*PARTICIPANT_NAMES, *PANEL_IDS, r"item|value|q_?\d+|response_id"))
REPLY_COLUMNS = tuple(Response.fields_of(Reply()))
# With the participant, these say which answer a row is.
ABOUT_COLUMNS = ("item", "asked", "agent", "clip")
_SUBJECTS = {When.AFTER_CLIP: "clip", When.AFTER_AGENT: "agent"}


def clean_responses(
    table: Table, participant: str | None, asked: Questionnaire, matcher: ClipMatcher
) -> pd.DataFrame:
    """A row for each answer, under its row's number.

    Its columns are `read_people`'s, `ABOUT_COLUMNS` (the clip by name), `REPLY_COLUMNS`, and the
    `answer` in words.
    """
    require_rows(table)
    people = read_people(table, participant)
    named_in = next((key for key in ("item", "item_id", "question") if key in table), None)
    if named_in and (column := table.find("value", "answer", "response")):
        parts = _long_answers(table, asked, named_in, column)
    else:
        parts = _wide_answers(table, asked, matcher)
    answers = pd.concat(parts).sort_index(kind="stable")
    answers = answers.assign(
        **{str(name): cells.loc[answers.index] for name, cells in people.items()}
    )
    return _without_repeats(table, answers)


def _wide_answers(table: Table, asked: Questionnaire, matcher: ClipMatcher) -> list[pd.DataFrame]:
    parts = []
    for item, column in item_columns(table, asked).items():
        table.use_as(column, item.id)
        answers = _answers(table, item, column, table.rows).dropna(subset="answer")
        parts.append(_placed(table, answers, item, _places(asked, item)))
    for item in asked.items:
        for when in _places(asked, item):
            parts += _answers_by_subject(table, item, when, matcher)
    if not parts:
        first = asked.items[0].id if asked.items else "ITEM"
        raise StudyError(
            f"{table.path}: no column is named like an item in questionnaire.toml "
            f"({listing((item.id for item in asked.items), 3)}). The header has "
            f"{listing(table.headings.values(), 40)}. Write the file's questions in "
            f"questionnaire.toml, or say which column holds each, as in --column {first}=NAME."
        )
    return parts


def _answers_by_subject(
    table: Table, item: Item, when: When, matcher: ClipMatcher
) -> list[pd.DataFrame]:
    """From columns that each name an item and what it was about, such as trust_ppo."""
    if (subject := _SUBJECTS.get(when)) is None:
        return []
    names = {clip.agent if subject == "agent" else clip.name for clip in matcher.clips.values()}
    parts = []
    for name in sorted(names):
        if (column := column_key(f"{item.id} {name}")) in table:
            table.use_as(column, f"{item.id}_{name}")
            answers = _answers(table, item, column, table.rows).dropna(subset="answer")
            parts.append(
                answers.assign(**{"asked": str(when), "agent": None, "clip": None, subject: name})
            )
    return parts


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
        _placed(table, _answers(table, item, column, part.index), item, _places(asked, item))
        for key, part in keys.groupby(keys, sort=False)
        for item in [items[str(key)]]
    ]


def _answers(table: Table, item: Item, column: str, rows: pd.Index) -> pd.DataFrame:
    def advise(cells: list[str]) -> str:
        return ask_for_labels(cells, "OPTION" if item.options else "NUMBER")

    replies = table.converted(column, reply_reader(table, item), expected_of(item), rows, advise)
    codes, distinct = pd.factorize(replies)
    fields = [
        {**Response.fields_of(reply), "answer": item.in_words(reply)}
        for reply in [*distinct, Reply()]
    ]
    answers = pd.DataFrame(fields, dtype=object).astype({"value": "Int64", "declined": bool})
    return answers.iloc[codes].set_axis(rows).assign(item=item.id, column=column)


def _places(asked: Questionnaire, item: Item) -> list[When]:
    return list(dict.fromkeys(page.when for page in asked.all_pages() if item.id in page.items))


def _placed(table: Table, answers: pd.DataFrame, item: Item, places: list[When]) -> pd.DataFrame:
    """Say where in a visit each answer belongs, and which agent or clip it is about."""
    when = pd.Series(str(places[0]), index=answers.index, dtype=object)
    if column := table.find("asked"):
        stated = table.labelled(column, {w.value: w.value for w in When}, listing(map(str, When)))
        when = stated[answers.index].fillna(when if len(places) == 1 else "")
        table.refuse(~when.isin(places), column, f"should be {' or '.join(places)} for {item.id}")
    elif len(places) > 1 and len(answers):
        raise StudyError(
            f"{table.path}: {item.id} is asked in several places, so the table needs a column "
            f"named asked, which says {' or '.join(places)}."
        )
    answers = answers.assign(asked=when, agent=None, clip=None)
    for place, subject in _SUBJECTS.items():
        if (about := when == place).any():
            if not (column := table.find(subject)):
                raise StudyError(
                    f"{table.path}: {item.id} is asked about each {subject}. Give a row for each, "
                    f"and add --column {subject}=NAME; or a column for each, and add --column "
                    f"{item.id}_{subject.upper()}=NAME with the {subject}'s name."
                )
            names = one_spelling(table, table.text(column))[answers.index]
            table.refuse(about & names.isna(), column, f"is empty, but {item.id} is about it")
            answers[subject] = names.where(about)
    return answers


def _without_repeats(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    """A person answers an item once in each place, so a second answer must be the same."""
    answers = answers[
        ~answers.duplicated(["participant", *ABOUT_COLUMNS, *REPLY_COLUMNS]).to_numpy()
    ]
    differing = answers[answers.duplicated(["participant", *ABOUT_COLUMNS]).to_numpy()]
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
