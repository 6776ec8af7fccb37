"""What an analysis yields, as plain data: the window, the report and the terminal all draw it.

A finding replaces any earlier one with the same `key`, which is how plots grow during a fit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # Every command imports this module, and `study.clips.clip` brings in pydantic.
    from study.clips.clip import Segment

NEUTRAL = -1  # A `colour` for what is only there to compare with: chance, a floor, a diagonal.


class Mark(StrEnum):
    LINE = "line"
    DASHED = "dashed"
    POINTS = "points"
    BARS = "bars"


@dataclass(frozen=True)
class Axis:
    """`label` includes the unit. With `categories`, position i is labelled `categories[i]`."""

    label: str
    categories: Sequence[str] = ()
    limits: tuple[float, float] | None = None
    log: bool = False


@dataclass(frozen=True)
class Series:
    """`low` and `high` bound an interval on y. Bars of several series at one x stand side by side.

    `colour` indexes the palette, so that one thing keeps one colour across figures. `segments`,
    one for each point, are what a click on that point plays.
    """

    label: str
    mark: Mark
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    colour: int = 0
    segments: Sequence[Segment] = ()


@dataclass(frozen=True)
class Heatmap:
    """`values[row][column]`, row 0 at the bottom, spread over `extent` (left, right, bottom, top).

    With `categories`, value i is a region named `categories[i]`, tinted with palette colour i.
    """

    label: str
    values: Sequence[Sequence[float]]
    extent: tuple[float, float, float, float]
    limits: tuple[float, float] | None = None
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """`reading` says how to read it. A `video` plays beside it, and x is then its step."""

    key: str
    title: str
    reading: str
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    heatmap: Heatmap | None = None
    video: Segment | None = None


@dataclass(frozen=True)
class Table:
    """Cells are worded and rounded for reading."""

    key: str
    title: str
    reading: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Role(StrEnum):
    RESULT = "result"
    SHORTFALL = "shortfall"  # What the study lacks, such as how many more answers it needs.
    LIMIT = "limit"
    METHOD = "method"  # For the report's methods paragraph.
    DEPARTURE = "departure"  # A difference from the paper's method.


@dataclass(frozen=True)
class Statement:
    key: str
    role: Role
    text: str


@dataclass(frozen=True)
class Progress:
    fraction: float
    text: str


Finding = Figure | Table | Statement | Progress


class Analysis(Protocol):
    """Lives in a worker, and may keep what it learned to make the next update quick."""

    def update(self) -> Iterator[Finding]:
        """Read the study as it now is and yield every finding, the quickest first."""
        ...
