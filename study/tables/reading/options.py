"""What a user says about a table that is not laid out as Atrium's are."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from study.errors import StudyError


@dataclass(frozen=True)
class TableOptions:
    """How to read one table.

    `columns` goes from Atrium's name for a column to the file's, or to "" if it is not to be read.
    `labels` goes from an answer as the file has it to Atrium's, or to "" if it means no answer.
    `encoding` is any that Python knows. `where` keeps only the rows that have the given cell in
    each of the given columns.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    where: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_flags(
        cls,
        columns: Iterable[str] | None = None,
        labels: Iterable[str] | None = None,
        encoding: str | None = None,
        where: Iterable[str] | None = None,
    ) -> Self:
        """From the command line's `--column`, `--label`, `--encoding` and `--where`."""
        return cls(
            _pairs("--column", "OURS=THEIRS", columns),
            _pairs("--label", "THEIRS=OURS", labels),
            encoding,
            _pairs("--where", "COLUMN=CELL", where),
        )

    def __bool__(self) -> bool:
        return bool(self.columns or self.labels or self.encoding or self.where)

    def refuse_for_study(self, study: object) -> None:
        """For a command whose source is a study or a table, when it was given a study."""
        if self:
            raise StudyError(
                f"{study}: is a study. --column, --label, --encoding and --where are for a table."
            )


NO_OPTIONS = TableOptions()


def flag(option: str, left: str, right: str) -> str:
    """An option as it is typed, for a message to offer. Every common shell reads double quotes."""
    pair = "".join(c if c.isprintable() else " " for c in f"{left}={right}")
    if re.fullmatch(r"[\w=.-]+", pair):
        return f"--{option} {pair}"
    return f"--{option} " + (shlex.quote(pair) if re.search(r'[$`"!\\]', pair) else f'"{pair}"')


def _pairs(option: str, form: str, texts: Iterable[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        # The file's own words may hold an equals sign.
        split = text.rpartition if form.startswith("THEIRS") else text.partition
        left, sign, right = (part.strip() for part in split("="))
        if not sign or not left:
            raise StudyError(f"{option} {text}: should have the form {option} {form}.")
        if pairs.setdefault(left, right) != right:
            raise StudyError(f"{option}: {left!r} is given as {pairs[left]!r} and as {right!r}.")
    return pairs
