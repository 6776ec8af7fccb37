"""What all stages share. A kind of trial can import it, since it imports nothing of the store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any

from study.clips.clip import Clip, Segment
from study.protocol.clock import Flag
from study.protocol.screens import Button, Device, Entry, Overview, PlayableSegment, Pressed, Screen
from study.records import TrialStatus, neighbouring_ids

if TYPE_CHECKING:
    from study.protocol.pending_writes import PendingWrites
    from study.protocol.schedule import Plan, Schedule
    from study.protocol.setup import Setup

# The second half of a double click comes within this time, and no considered answer does.
DOUBLE_PRESS_S = 0.4
# Nobody answers a prompt sooner, or presses one button twice faster: that is a chattering switch.
LEAST_REACTION_S = 0.1
# Estimates, for the length of a visit.
PAGE_S = 6.0
_CHARACTERS_READ_A_SECOND = 20.0


def reading_s(text: str) -> float:
    return PAGE_S + len(text) / _CHARACTERS_READ_A_SECOND


@dataclass(frozen=True)
class Press:
    """A choice, with when and with what it was made."""

    choice: Pressed
    at: float
    device: Device | None

    def repeats(self, last: Press) -> bool:
        """Whether it is the same button again, too soon for a finger.

        On a page of several items, one key gives the same reply to each in turn.
        """
        if self.at - last.at >= LEAST_REACTION_S:
            return False
        own, other = (c.reply if isinstance(c, Entry) else c for c in (self.choice, last.choice))
        return own == other


@dataclass
class ActiveVisit:
    """A visit in progress. `missed` counts the prompts that have timed out in a row.

    It gets `writes` when it begins: one that is only laid out, for the outline, has none.
    """

    id: str
    setup: Setup
    plan: Plan
    schedule: Schedule
    rng: Random
    writes: PendingWrites = field(init=False)
    missed: int = 0
    screened_out: bool = False
    introduced: set[str] = field(default_factory=set)
    seen: set[frozenset[Segment]] = field(default_factory=set)
    practised: set[frozenset[Segment]] = field(default_factory=set)
    _position: int = 0
    # A visit's answers have neighbouring ids, so that storing them changes few pages of an index.
    _ids: Iterator[str] = field(default_factory=neighbouring_ids)
    _counted: bool = False

    def overviews(self, tasks: Iterable[str]) -> Iterator[Stage]:
        """A page for each of these tasks that has not had one."""
        for task in tasks:
            if self.setup.settings.visit.overviews and task not in self.introduced:
                self.introduced.add(task)
                yield Stage("overview", Overview(self.setup.example(task)))

    def answer_fields(self, press: Press | None) -> dict[str, Any]:
        return {
            "id": next(self._ids),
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
    `name` is stored as how far a visit got, and `step` is its part of the outline.
    """

    screen: Screen
    # How many trials it is to store, practice apart.
    trials = 0
    length_s = PAGE_S
    # Whether it has a text to read, and so waits as long as the consent page does.
    reading = False
    # How long it ignores presses, after the one that brought it up.
    guard_s = DOUBLE_PRESS_S

    def __init__(self, name: str, screen: Screen | None = None, *, step: str = "") -> None:
        self.name = name
        self.step = step
        self.back_to: Stage | None = None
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
        return self.length_s

    def opening(self) -> tuple[PlayableSegment, ...]:
        """The video that the stage starts with, so that a view can have it ready."""
        return ()


class TrialStage(Stage):
    """A stage that plays video and times answers.

    `origin` is when the video would have started, had it never paused.
    """

    def __init__(self, name: str, visit: ActiveVisit, *, practice: bool) -> None:
        super().__init__(name)
        self.visit = visit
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
