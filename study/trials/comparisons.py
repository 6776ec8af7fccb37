"""A comparison: which of two segments somebody finds better."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from study.records import Trial


class Outcome(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    EQUAL = "equal"
    INCOMPARABLE = "incomparable"


class PairSource(StrEnum):
    """How a pair was chosen."""

    RANDOM = "random"
    ACTIVE = "active"


@dataclass(frozen=True, kw_only=True)
class Comparison(Trial):
    """`count` is above 1 only in an imported table of counts."""

    table: ClassVar[str] = "comparisons"
    left_clip: str
    left_start: int
    left_stop: int
    right_clip: str
    right_start: int
    right_stop: int
    outcome: Outcome | None = None
    decision_s: float | None = None
    replays: int = 0
    chosen_by: PairSource | None = None
    count: int = 1
