"""Clocks, and noticing when they cannot be trusted."""

import time
import typing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from study.system import clocks

# Time services nudge the calendar clock by far less than this between two looks.
_JUMP_S = 0.2


class Clock(typing.Protocol):
    """The protocol's only source of time."""

    def now(self) -> float:
        """Monotonic seconds. Every delay and deadline is on this clock."""

    def calendar(self) -> datetime:
        """The date and time, with an offset, for time stamps alone."""

    def asleep_s(self) -> float:
        """How long the machine has been suspended in all, while `now` stood still."""


class SystemClock:
    """The computer's own clocks."""

    def now(self) -> float:
        return time.perf_counter()  # On Windows, `monotonic` moves in steps of 16 ms.

    def calendar(self) -> datetime:
        return datetime.now().astimezone()

    def asleep_s(self) -> float:
        return clocks.asleep_s()


@dataclass
class ManualClock:
    """A clock that stands still until `seconds` is changed, as `VisitMachine.wait` does."""

    start: datetime = datetime(2030, 1, 1, 9, tzinfo=UTC)
    seconds: float = 0.0
    slept_s: float = 0.0

    def now(self) -> float:
        return self.seconds

    def calendar(self) -> datetime:
        return self.start + timedelta(seconds=self.seconds + self.slept_s)

    def asleep_s(self) -> float:
        return self.slept_s


class Flag(StrEnum):
    """Why a trial's timing is not to be trusted."""

    CLOCK_CHANGE = "clock_change"
    SUSPEND = "suspend"
    STALL = "stall"  # The kiosk or its video stood still.
    FOCUS_LOST = "focus_lost"
    INTERRUPTED = "interrupted"  # A dialogue covered the trial, which then began again.


class ClockMonitor:
    """A detector of suspends, changed clocks, and stalls: gaps of over `longest_gap_s`."""

    def __init__(self, clock: Clock, longest_gap_s: float) -> None:
        self._clock = clock
        self._longest_gap_s = longest_gap_s
        self._last = self._read()

    def _read(self) -> tuple[float, float, float]:
        return self._clock.now(), self._clock.calendar().timestamp(), self._clock.asleep_s()

    def look(self) -> list[tuple[Flag, float]]:
        """What has happened since the last look, and for how many seconds."""
        old, new = self._last, self._read()
        self._last = new
        passed, calendar, asleep = new[0] - old[0], new[1] - old[1], new[2] - old[2]
        found = []
        if asleep > _JUMP_S:
            found.append((Flag.SUSPEND, asleep))
        if abs(jump := calendar - passed - asleep) > _JUMP_S:
            found.append((Flag.CLOCK_CHANGE, jump))
        if passed > self._longest_gap_s:
            found.append((Flag.STALL, passed))
        return found
