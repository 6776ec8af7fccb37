"""A fit is a generator: it yields how it is going, so it can be drawn or dropped, then returns."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

Fitted = TypeVar("Fitted")
Report = TypeVar("Report")


@dataclass(frozen=True)
class FitProgress:
    """How far a fit has come: in all, and in `batches` of the fold under way.

    `loss` is the mean training loss since the last step.
    """

    fraction: float
    batches: int
    loss: float


def relay(
    fitting: Generator[FitProgress, None, Fitted], report: Callable[[FitProgress], Iterable[Report]]
) -> Generator[Report, None, Fitted]:
    """Run a fit, yielding what `report` makes of each step."""
    while True:
        try:
            step = next(fitting)
        except StopIteration as end:
            return end.value
        yield from report(step)


def as_part(
    fitting: Generator[FitProgress, None, Fitted], part: int, parts: int
) -> Generator[FitProgress, None, Fitted]:
    return relay(fitting, lambda step: [replace(step, fraction=(part + step.fraction) / parts)])


def finish(fitting: Generator[object, None, Fitted]) -> Fitted:
    """Run a fit to its end."""
    while True:
        try:
            next(fitting)
        except StopIteration as end:
            return end.value
