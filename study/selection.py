"""Which part of a study an analysis looks at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """None means every task, or every condition."""

    task: str | None = None
    condition: str | None = None


EVERYTHING = Selection()
