"""A table's way from its file to answers that a study can store: read, map, check."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from study.clips.clip import Clip
from study.design.questionnaire import Questionnaire
from study.errors import StudyError
from study.records import Response, TrialStatus
from study.tables.importing import comparisons, ratings
from study.tables.importing.checked import CheckedTable
from study.tables.importing.choices import names_in
from study.tables.importing.clip_matching import ClipMatcher
from study.tables.importing.kinds import TABLE_KINDS
from study.tables.importing.mapping import map_program_columns
from study.tables.importing.questionnaire import responses
from study.tables.importing.respondents import participant_column
from study.tables.importing.trials import is_export
from study.tables.reading.columns import column_key
from study.tables.reading.options import NO_OPTIONS, TableOptions
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table
from study.tables.sides import SIDES
from study.trials.comparisons import Comparison, PairSource
from study.trials.ratings import Rating

_EXPECTED = {
    "ratings": ratings.COLUMNS,
    "comparisons": comparisons.COLUMNS,
    "questionnaire": responses.COLUMNS,
}
# The kinds that have a reader for other programs' tables. The rest come only from an export.
KINDS_WITH_READERS = tuple(_EXPECTED)
_REASONS_KEPT = ("excluded", "repeat_visit", "practice", "short_window", "zero_count", *TrialStatus)


def read(kind: str, file: str | Path, options: TableOptions = NO_OPTIONS) -> Table:
    """The file's cells, under Atrium's names for its columns."""
    if kind not in TABLE_KINDS:
        raise StudyError(f"Cannot import {kind!r}. The kinds are {', '.join(TABLE_KINDS)}.")
    table = read_table(Path(file), _EXPECTED.get(kind, "participant|answer_id"), options)
    map_program_columns(table)
    return table


def check(
    kind: str,
    table: Table,
    clips: Mapping[str, Clip],
    questionnaire: Questionnaire,
    window_steps: int,
) -> CheckedTable:
    """The table's answers, for a study with these clips, items and length of window."""
    if kind not in KINDS_WITH_READERS:
        raise StudyError(f"{table.path}: {kind} can be imported only from one of Atrium's exports.")
    who = participant_column(table, required=kind != "comparisons")
    if kind == "ratings":
        checked = _check_ratings(table, who, ClipMatcher(table, clips), window_steps)
    elif kind == "comparisons":
        checked = _check_comparisons(table, who, ClipMatcher(table, clips))
    else:
        checked = _check_responses(table, who, ClipMatcher(table, clips), questionnaire)
    if not is_export(table):
        reasons = checked.rows["left_out"]
        unknown = reasons.notna() & ~reasons.isin(_REASONS_KEPT)
        table.refuse(unknown, table.find("left_out"), "is no reason that a study can keep")
        table.note_roles()
        _note_encoding(table)
    return checked


def _check_ratings(
    table: Table, who: str | None, matcher: ClipMatcher, window_steps: int
) -> CheckedTable:
    rows = ratings.clean_ratings(table, who)
    said = ["task", "agent", "clip", "window", "start", "stop", "value", "status", "practice"]
    content = rows[[*said, "delay_s", "reward", "position"]]
    if is_export(table):
        rows["found"] = matcher.by_id(rows["clip"])
        rows["clip"] = table.text(table.find("clip_name")).fillna(rows["clip"])
    else:
        rows["found"] = matcher.by_name(rows["clip"])
    rows["task"] = matcher.tasks(rows["found"], rows["task"])
    rows["clip_name"] = rows["clip"]
    rows = matcher.place_ratings(rows, window_steps)
    shown = ("task", "clip_name", "window", "value", "delay_s", "reward", "status")
    return CheckedTable(table, Rating, rows, content, shown, _own_key(table, who), matcher.needed)


def _check_comparisons(table: Table, who: str | None, matcher: ClipMatcher) -> CheckedTable:
    rows, features = comparisons.clean_comparisons(table, who)
    if empty := int((rows["count"] == 0).sum()):
        table.notes.append(f"Rows with a count of 0 hold no answer, and stay out: {empty:,}.")
    if is_export(table):
        sources = {source.value: source.value for source in PairSource}
        rows["chosen_by"] = table.labelled(table.find("chosen_by"), sources, " or ".join(sources))
        found = [matcher.by_id(table.text(table.require(f"{side}_clip"))) for side in SIDES]
    elif features.columns.empty:
        both = matcher.by_name(pd.concat([rows[side] for side in SIDES]))
        found = [both.iloc[: len(rows)], both.iloc[len(rows) :]]
    else:  # The table's own features count, not those of a clip that has the same name.
        found = [table.text(None)] * 2
    rows["left_found"], rows["right_found"] = found
    rows = rows[rows["count"] > 0]
    steps = [f"{side}_{end}" for side in SIDES for end in ("start", "stop")]
    said = ["task", *SIDES, *steps, "outcome", "status", "practice", "decision_s", "count"]
    content = pd.concat([rows[[*said, "position"]], features.loc[rows.index]], axis=1)
    rows["task"] = matcher.tasks(rows["left_found"], rows["task"])
    rows = matcher.place_comparisons(rows, features)
    shown = ("task", "left", "right", "outcome", "count", "status")
    key = _own_key(table, who)
    return CheckedTable(table, Comparison, rows, content, shown, key, matcher.needed)


def _check_responses(
    table: Table, who: str | None, matcher: ClipMatcher, asked: Questionnaire
) -> CheckedTable:
    rows = responses.clean_responses(table, who, asked, matcher)
    content = rows[[*responses.ABOUT_COLUMNS, *responses.REPLY_COLUMNS]]
    rows = matcher.place_responses(rows.assign(clip_name=rows["clip"]))
    shown = ("item", "agent", "clip_name", "value", "answer")
    key = _own_key(table, who)
    return CheckedTable(table, Response, rows, content, shown, key, matcher.needed, asked)


def _note_encoding(table: Table) -> None:
    """Only a person can tell that text was read in the wrong one of the older encodings."""
    if table.encoding == "cp1252" and not table.options.encoding:
        table.notes.append(
            "The file is not UTF-8, so was read as Western Windows text. If names look wrong, name "
            f"its encoding, as in --encoding mac-roman or --encoding cp1250: {names_in(table)}."
        )
    elif table.options.encoding and table.encoding:
        table.notes.append(f"Read as {table.encoding}, names are: {names_in(table)}.")


def _own_key(table: Table, column: str | None) -> str | None:
    """The file's own name for a column tells whether it holds something personal."""
    return column_key(table.headings[column]) if column else None
