"""What an analysis yields, as plain data: the window, the report and the terminal all draw it.

A finding replaces any earlier one with the same `key`, which is how plots grow during a fit. One
marked `detail` stands behind "Details", so that a page opens with what the researcher asked.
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
    """How a series is drawn."""

    LINE = "line"
    DASHED = "dashed"
    POINTS = "points"
    BARS = "bars"


@dataclass(frozen=True)
class Axis:
    """An axis, whose `label` includes the unit. Position i may be labelled `categories[i]`."""

    label: str
    categories: Sequence[str] = ()
    limits: tuple[float, float] | None = None
    log: bool = False


@dataclass(frozen=True)
class Participant:
    """Whom a point stands for. Only the window shows `name`: no report or export holds either."""

    id: str
    name: str


@dataclass(frozen=True)
class Series:
    """A line, points or bars. Bars of several series at one x stand side by side.

    `low` and `high` bound an interval on y. `colour` indexes the palette, so that one thing keeps
    one colour across figures. `segments`, one for each point, are what a click on it plays.
    `people`, one for each point, are whom a click on it chooses. `faint` points are small and pale,
    however few, as single people's are beside their mean, and a `faint` line is thin and pale.
    """

    label: str
    mark: Mark
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    colour: int = 0
    segments: Sequence[Segment] = ()
    faint: bool = False
    people: Sequence[Participant] = ()


@dataclass(frozen=True)
class Heatmap:
    """A grid of colours: `values[row][column]`, with row 0 at the bottom.

    `extent` is (left, right, bottom, top). With `categories`, value i is a region named
    `categories[i]`, tinted with palette colour i.
    """

    label: str
    values: Sequence[Sequence[float]]
    extent: tuple[float, float, float, float]
    limits: tuple[float, float] | None = None
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """A plot. `reading` says how to read it, and `hint` what a click does, in the window alone.

    A `video` plays beside it, and x is then its step.
    """

    key: str
    title: str
    reading: str
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    heatmap: Heatmap | None = None
    video: Segment | None = None
    hint: str = ""
    detail: bool = False


@dataclass(frozen=True)
class Table:
    """A table whose cells are worded and rounded for reading."""

    key: str
    title: str
    reading: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    detail: bool = False


class Role(StrEnum):
    """What a statement is for, which decides where it stands."""

    RESULT = "result"
    SHORTFALL = "shortfall"  # What the study lacks, such as how many more answers it needs.
    LIMIT = "limit"
    METHOD = "method"  # For the report's methods paragraph.
    DEPARTURE = "departure"  # A difference from the paper's method.


@dataclass(frozen=True)
class Statement:
    """Sentences, a paragraph to a line.

    With a `title` it is a passage of its own, in its place among the figures and tables.
    """

    key: str
    role: Role
    text: str
    title: str = ""
    detail: bool = False


@dataclass(frozen=True)
class Progress:
    """How far a long task has come, from 0 to 1."""

    fraction: float
    text: str


Shown = Figure | Table | Statement
Finding = Shown | Progress
# Yielded by a live analysis that has put off slow work, so that the window updates it again.
UNFINISHED = Statement("unfinished", Role.METHOD, "")


class Analysis(Protocol):
    """A source of findings. It lives in a worker, and may keep what it learned between updates."""

    def update(self) -> Iterator[Finding]:
        """Read the study as it now is and yield every finding, the quickest first."""
        ...
