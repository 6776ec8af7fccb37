"""Reading a column of answers, and telling the user how to label those that mean nothing yet."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from study.tables.importing.mapping import is_psychopy
from study.tables.reading.labels import relabelled
from study.tables.reading.numbers import readings
from study.tables.reading.options import flag
from study.tables.reading.table import Table

QUALTRICS_UNANSWERED = "-99"
_MOST_FLAGS = 11


def answer_reader(table: Table, read: Callable[[str], Any]) -> Callable[[str], Any]:
    """`read`, after the user's labels and the program's own way to write "no answer"."""
    no_answer = [QUALTRICS_UNANSWERED] * table.qualtrics + ["None"] * is_psychopy(table)
    read_labelled = relabelled(read, table.options.labels)

    def read_answer(text: str) -> Any:
        try:
            return read_labelled(text)
        except KeyError:
            if text in no_answer:
                return None
            raise

    return read_answer


def label_flags(cells: Sequence[str], meanings: Sequence[object]) -> str:
    pairs = zip(cells, meanings, strict=True)
    return " ".join(flag("label", cell[:200], str(meaning)) for cell, meaning in pairs)


def ask_for_labels(cells: Sequence[str], placeholder: str) -> str:
    """The flags to fill in, for cells whose meaning only the user knows."""
    shown = cells[:_MOST_FLAGS]
    more = " and so on" * (len(cells) > len(shown))
    return (
        f"Say what each means with {label_flags(shown, [placeholder] * len(shown))}{more}, "
        "with nothing after the = for one that is no answer."
    )


def numbers_in(cells: Iterable[str]) -> dict[float, str]:
    """Those of the cells that are numbers, by value, from the lowest."""
    found = {min(values.values(), key=abs): c for c in cells if (values := readings(c))}
    return dict(sorted(found.items()))
