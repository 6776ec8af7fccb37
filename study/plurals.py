"""Numbers and lists of things, in English, for messages and reports."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """Such as "1 rating" or "1,200 ratings"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Iterable[str], last: str = "and", most: int = 8) -> str:
    """Distinct names in a sentence, with spaces for underscores."""
    words = [name.replace("_", " ") for name in dict.fromkeys(names)]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names as they are, in quotes, for a message about them. A very long one is cut."""
    names = list(names)
    shown = ", ".join(repr(n if len(n) <= 44 else f"{n[:16]}…{n[-27:]}") for n in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
