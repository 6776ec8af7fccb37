"""Which part of a study an analysis looks at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """The task and the condition to analyse. None means all."""

    task: str | None = None
    condition: str | None = None


EVERYTHING = Selection()
