"""Numbers of things, in English, for messages and reports."""


def counted(number: int, noun: str) -> str:
    """Such as "1 rating" or "1,200 ratings"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
