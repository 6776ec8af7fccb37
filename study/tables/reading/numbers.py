"""Numbers as people write them, with a decimal point or a decimal comma."""

import re
import unicodedata
from collections.abc import Iterable

_SIGNS = str.maketrans("−–’", "--'")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """The text's value under each decimal mark that can read it: "1,250" has two, "1,25" one."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS) if _is_ornate(text) else text
    return {
        mark: float(re.sub(f"[{group} ']", "", text).replace(",", "."))
        for mark, group in (".,", ",.")
        if _PATTERNS[mark].fullmatch(text)
    }


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of these texts can only be read with."""
    marked = (readings(text) for text in texts if "," in text or "." in text)
    return {mark for found in marked if len(found) == 1 for mark in found}


def _is_ornate(text: str) -> bool:
    """Full-width digits and typographic signs are plain ones; a superscript is not a digit."""
    return not text.isascii() and not any(c.isdigit() and not c.isdecimal() for c in text)
