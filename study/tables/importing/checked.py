"""A table that has been read, mapped and checked: all that the step of storing it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from study.clips.clip import Clip
from study.design.questionnaire import Questionnaire
from study.records import Answer
from study.tables.reading.table import Table


@dataclass(frozen=True)
class CheckedTable:
    """A table's answers as records in waiting, made with no knowledge of the study's people.

    `rows` has a row for each answer, in the file's order and under the file's row numbers, which
    repeat where one row gives several answers. Its columns are those of `read_people` and the
    fields of `kind`, but for `id` and `visit`; `position` is the file's own, or missing.

    `content` has the same rows, and says what each answer is, as the file gives it: items by name,
    and features, before they are matched to clips. Two tables with the same content, names and
    sessions hold the same answers.

    `clips` are those that the rows name, by id, each new one with its packed steps. `shown` names
    the columns of `rows` that a preview shows.
    """

    table: Table
    kind: type[Answer]
    rows: pd.DataFrame
    content: pd.DataFrame
    shown: tuple[str, ...]
    participant_column: str | None
    clips: Mapping[str, tuple[Clip, bytes | None]] = field(default_factory=dict)
    questionnaire: Questionnaire | None = None
