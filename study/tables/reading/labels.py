"""What the words and codes in a table's cells mean."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from study.tables.reading.numbers import readings

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "<na>"))


def label_key(text: str) -> str:
    """A label without its letter case, spacing, full stop and style of apostrophe."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"_|(?<=\w)-|(?<=\w)\.$", " ", plain).split())


def value_key(text: str) -> str:
    """The same for every way to write a label or a number: "+1", "1.0" and "1" are one."""
    number = min(readings(text).values(), key=abs, default=None)
    return label_key(text) if number is None else repr(number + 0.0)


def label_reader(meanings: Mapping[str, Any]) -> Callable[[str], Any]:
    """A function from a cell to its meaning: None if it is missing, KeyError if it has none."""
    exact = {label_key(label): meaning for label, meaning in meanings.items()}
    by_value = {value_key(label): meaning for label, meaning in meanings.items()}

    def read(text: str) -> Any:
        key = label_key(text)
        return exact.get(key) if key in exact or key in MISSING else by_value[value_key(text)]

    return read


def relabelled(read: Callable[[str], Any], labels: Mapping[str, str]) -> Callable[[str], Any]:
    """`read`, after `--label` has had its say.

    Once a label turns a number into another, every number needs one: a scale that is half recoded
    would be read without an error, and wrongly.
    """
    ours = {value_key(theirs): label for theirs, label in labels.items()}
    recoded = any(
        readings(theirs) and readings(label) and value_key(theirs) != value_key(label)
        for theirs, label in labels.items()
    )

    def read_relabelled(text: str) -> Any:
        key = value_key(text)
        if recoded and key not in ours and readings(text):
            raise KeyError(text)
        return read(ours.get(key, text))

    return read_relabelled if labels else read
