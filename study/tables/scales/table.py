"""A scale's questions from a table with a row for each."""

from pathlib import Path

from study.design.questions import MOST_POINTS
from study.errors import StudyError
from study.plurals import listing
from study.tables.reading.labels import label_key
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table
from study.tables.scales.rows import ScaleRow, require_few, without_mark

_NAMES = {
    "question": ("question", "text", "statement", "wording", "item_text"),
    "item": ("item",),
    "id": ("id", "item_id", "code"),
    "scale": ("scale", "subscale", "domain"),
    "low": ("low", "low_end", "left", "left_anchor"),
    "high": ("high", "high_end", "right", "right_anchor"),
    "answers": ("answers", "options"),
    "points": ("points",),
    "reversed": ("reversed", "reverse", "reverse_scored", "reverse_coded"),
}
_REVERSED = {
    **dict.fromkeys(("yes", "y", "true", "1", "r", "x", "reversed"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}


def read_scale(path: Path) -> tuple[list[ScaleRow], list[str]]:
    """The questions, and what a person should know about how the table was read."""
    table = read_table(path, "|".join(n for names in _NAMES.values() for n in names))
    found = {role: table.find(*names) for role, names in _NAMES.items()}
    # A column called "item" holds the wording, unless another does.
    if not (found["question"] and found["id"]):
        found["id" if found["question"] else "question"] = found["item"]
    if not (found["question"] or (found["low"] and found["high"])):
        raise StudyError(
            f"{path}: needs a column named question, or two named low and high. "
            f"It has {listing(table.headings.values())}."
        )
    require_few(len(table))
    if not len(table):
        raise StudyError(f"{path}: has no questions below its header.")
    roles = ("question", "low", "high", "id", "scale", "answers")
    cells = table.text(None).to_frame().assign(**{r: _words(table, found[r]) for r in roles})
    one_end = (cells["low"] == "") != (cells["high"] == "")
    table.refuse(one_end, None, "has a word for only one end of its scale")
    table.refuse((cells["question"] == "") & (cells["low"] == ""), None, "has no question")
    first_spelling = cells["scale"].groupby(cells["scale"].map(label_key)).transform("first")
    cause = "is spelt another way above. Spell it one way, or give it a name of its own"
    table.refuse(cells["scale"] != first_spelling, found["scale"], cause)
    points = table.whole_numbers(found["points"], least=2).fillna(0)
    table.refuse(points > MOST_POINTS, found["points"], f"is more than {MOST_POINTS} points")
    reversals = table.labelled(found["reversed"], _REVERSED, "yes or no")
    table.note_unread()
    rows = []
    for row, steps, reversal in zip(cells.to_dict("records"), points, reversals, strict=True):
        marked = [without_mark(row[role]) for role in ("question", "low", "high")]
        text, *ends = (words for words, _ in marked)
        answers = tuple(map(str.strip, row["answers"].split("|"))) if row["answers"] else ()
        is_reversed = reversal is True or any(mark for _, mark in marked)
        own = row["id"], row["scale"], answers, int(steps)
        rows.append(ScaleRow(text, tuple(filter(None, ends)), is_reversed, *own))
    return rows, table.notes


def _words(table: Table, column: str | None) -> list[str]:
    return [cell if isinstance(cell, str) else "" for cell in table.text(column)]
