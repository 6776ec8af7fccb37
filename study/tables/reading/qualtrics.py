"""The two or three header rows of a file from Qualtrics.

Under the columns' names come the questions' text and then, in a CSV file, their import ids. In
the legacy layout Qualtrics' own columns are V1 to V10, and have their names in the second row.
"""

import re
from collections.abc import Sequence

_LEGACY_NAME = re.compile(r"V\d+")
_OWN_TEXT = {"responseid": "response id", "v1": "responseid", "startdate": "start date"}


def is_question_row(names: Sequence[str], row: Sequence[str]) -> bool:
    """Whether `row` describes the columns that are called `names`, in any language."""
    under = dict(zip(names, row, strict=False))
    if "ResponseId" in under and under.get("StartDate", "StartDate") not in ("", "StartDate"):
        return not re.search(r"\d", under["StartDate"])
    return any(
        _OWN_TEXT.get(re.sub(r"[ _]", "", name.casefold())) == cell.casefold()
        for name, cell in zip(names, row, strict=False)
        if cell != name
    )


def is_import_id_row(row: Sequence[str]) -> bool:
    return any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row)


def column_names(names: Sequence[str], questions: Sequence[str]) -> list[str]:
    """The names, with those of the legacy layout's own columns spelt out."""
    if not questions or names[0] != "V1":
        return list(names)
    pairs = zip(names, questions, strict=True)
    return [question if _LEGACY_NAME.fullmatch(name) else name for name, question in pairs]
