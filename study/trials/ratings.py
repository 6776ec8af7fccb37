"""A rating: how satisfied somebody is with one window of a clip."""

from dataclasses import dataclass
from typing import ClassVar

from study.records import Trial

RATING_LABELS = {
    -2: "Very Dissatisfied",
    -1: "Dissatisfied",
    0: "Neutral",
    1: "Satisfied",
    2: "Very Satisfied",
}


@dataclass(frozen=True, kw_only=True)
class Rating(Trial):
    """`reward` is the window's, where an import gave one; otherwise the clip's steps give it."""

    table: ClassVar[str] = "ratings"
    clip: str
    window: int
    start: int
    stop: int
    full_window: bool = True
    value: int | None = None
    delay_s: float | None = None
    reward: float | None = None
