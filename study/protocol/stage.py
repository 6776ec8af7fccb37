"""The parts that a visit is made of, and what they share."""

from dataclasses import dataclass, field
from random import Random
from typing import Any

from study.clips.clip import Clip, Segment
from study.protocol.clock import Flag
from study.protocol.length import PAGE_S
from study.protocol.pending_writes import PendingWrites
from study.protocol.schedule import Plan, Schedule
from study.protocol.screens import Button, Device, Pressed, Screen, Stretch
from study.protocol.setup import Setup
from study.records import TrialStatus


@dataclass(frozen=True)
class Press:
    choice: Pressed
    at: float
    device: Device | None


@dataclass
class ActiveVisit:
    """A visit in progress. `missed` counts the prompts that have timed out in a row."""

    id: str
    setup: Setup
    plan: Plan
    schedule: Schedule
    writes: PendingWrites
    rng: Random
    missed: int = 0
    seen: set[frozenset[Segment]] = field(default_factory=set)
    practised: set[frozenset[Segment]] = field(default_factory=set)
    _position: int = 0
    _counted: bool = False

    def answer_fields(self, press: Press | None) -> dict[str, Any]:
        return {
            "visit": self.id,
            "at": self.writes.timestamp(),
            "kiosk": self.writes.kiosk,
            "device": press.device if press else None,
        }

    def next_trial(
        self, status: TrialStatus, press: Press | None, *, practice: bool
    ) -> dict[str, Any]:
        """Count a finished trial, and give the fields that every trial has."""
        if not (practice or self._counted):
            self._counted = True
            self.schedule.count_visit(self.plan)
        self.missed += status == TrialStatus.TIMED_OUT
        self._position += 1
        return self.answer_fields(press) | {
            "position": self._position - 1,
            "status": status,
            "practice": practice,
        }


class Stage:
    """One or more screens. As it stands, a page that NEXT turns.

    `shown_at` is when what is now being asked was first painted, and None until then.
    """

    screen: Screen

    def __init__(self, name: str, screen: Screen | None = None) -> None:
        self.name = name
        if screen:
            self.screen = screen
        self.shown_at: float | None = None
        self.done = False

    def enter(self) -> None:
        """Called when its turn comes. It may turn out to be `done` already."""

    def shown(self, now: float) -> None:
        if self.shown_at is None:
            self.shown_at = now

    def press(self, press: Press) -> bool:
        """Whether the press meant something here."""
        self.done = press.choice == Button.NEXT
        return self.done

    def deadline(self) -> float | None:
        """When `expire` is due. With None, the stage waits for the person."""
        return None

    def expire(self) -> None:
        self.done = True

    def countdown(self) -> tuple[float, float] | None:
        """When the open prompt closes, and its full time."""
        return None

    def cover(self) -> None:
        """A dialogue hides the stage, which is to be shown afresh afterwards."""
        self.shown_at = None

    def remaining_s(self) -> float:
        return PAGE_S

    def opening(self) -> tuple[Stretch, ...]:
        """The video that the stage starts with, so that a view can have it ready."""
        return ()


class TrialStage(Stage):
    """Plays video and times answers. `origin` is when the video would have started, unpaused."""

    def __init__(self, name: str, active_visit: ActiveVisit, *, practice: bool) -> None:
        super().__init__(name)
        self.active_visit = active_visit
        self.practice = practice
        self.origin: float | None = None
        self.flag: Flag | None = None

    def played_s(self, now: float) -> float:
        raise NotImplementedError

    def skip(self, clip: Clip) -> None:
        """The clip cannot be shown."""
        raise NotImplementedError

    def disturb(self, flag: Flag, lost_s: float = 0.0) -> None:
        """Flag the trial. The video takes up where it was, `lost_s` ago, so that none is missed."""
        self.flag = self.flag or flag
        if self.origin is not None:
            self.origin += lost_s

    def elapsed_s(self, press: Press | None) -> float | None:
        """From the prompt's first paint to the press, if that can be trusted."""
        if press is None or self.shown_at is None or self.flag:
            return None
        return round(press.at - self.shown_at, 6)
