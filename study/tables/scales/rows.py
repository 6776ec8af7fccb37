"""A scale's questions as rows, from pasted lines, and the items that they make."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from study.design.questions import ENDS_SEPARATOR
from study.errors import StudyError
from study.plurals import counted

AGREEMENT = ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree")
MOST_ROWS = 200
_REVERSED = re.compile(r"\s*[(\[]R[)\]]$", re.IGNORECASE)


class Layout(Enum):
    """What each pasted line holds, as the names of its cells."""

    STATEMENT = ("statement",)
    OPPOSITES = ("low end", "high end")
    QUESTION_AND_OPPOSITES = ("question", "low end", "high end")


@dataclass(frozen=True)
class ScaleRow:
    """One question of a scale. Whatever is empty is as for the whole scale."""

    text: str = ""
    ends: tuple[str, ...] = ()
    reversed: bool = False
    id: str = ""
    scale: str = ""
    options: tuple[str, ...] = ()
    points: int = 0


def without_mark(cell: str) -> tuple[str, bool]:
    """A cell without the "(R)" that papers put after a reversed item, and whether it had one."""
    words, marks = _REVERSED.subn("", cell)
    return words, bool(marks)


def require_few(rows: int) -> None:
    if rows > MOST_ROWS:
        raise StudyError(f"There are {rows:,} questions, and a scale can have {MOST_ROWS} at most.")


def pasted_rows(text: str, layout: Layout) -> list[ScaleRow]:
    """A question on each line. Cells are divided by tabs, as a spreadsheet copies them, or by |."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    require_few(len(lines))
    rows = []
    for number, line in lines:
        cells = (
            next(csv.reader(io.StringIO(line), "excel-tab")) if "\t" in line else line.split("|")
        )
        marked = [without_mark(cell.strip()) for cell in cells if cell.strip()]
        words = [cell for cell, _ in marked if cell]
        if len(words) != len(layout.value):
            raise StudyError(
                f"Line {number} has {counted(len(words), 'part')}, but should be: "
                f"{' | '.join(layout.value)}. Mend it, or choose what each line holds."
            )
        question = "" if layout == Layout.OPPOSITES else words.pop(0)
        rows.append(ScaleRow(question, tuple(words), any(mark for _, mark in marked)))
    return rows


def scale_items(
    rows: Sequence[ScaleRow], scale: str, options: Sequence[str], points: int
) -> list[dict[str, Any]]:
    """The rows as `questionnaire.toml` holds items, with an id only where a row gives one."""
    for id_, times in Counter(row.id.casefold() for row in rows if row.id).items():
        if times > 1:
            raise StudyError(f"{times} questions have the id {id_!r}. Give each its own.")
    items = []
    for row in rows:
        item: dict[str, Any] = {
            "id": row.id,
            "kind": "ends" if row.ends else "",
            "domain": row.scale or scale,
            "text": row.text or ENDS_SEPARATOR.join(row.ends),
            "ends": list(row.ends),
            "options": [] if row.ends else list(row.options or options),
            "points": (row.points or points) if row.ends else 0,
            "reversed": row.reversed,
        }
        items.append({name: value for name, value in item.items() if value})
    return items
