"""The protocol as a view sees it: screens out; presses, paints and time in."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from study.clips.clip import Clip
from study.protocol.clock import Clock, ClockMonitor, Flag, ManualClock
from study.protocol.flow import VisitFlow
from study.protocol.outline import PreviewStart
from study.protocol.pending_writes import PendingWrites
from study.protocol.screens import (
    Attract,
    Button,
    Device,
    PlayableSegment,
    Pressed,
    Screen,
    Trouble,
)
from study.protocol.setup import Setup
from study.protocol.stages.stage import LEAST_REACTION_S, Press, TrialStage
from study.records import Source
from study.store import Store, StoreError


class VisitMachine:
    """The state machine that runs one visit after another.

    Whatever a call decides is on disk before it returns. A view that ticks often gives
    `longest_gap_s`: a longer silence then flags the trial.
    """

    def __init__(
        self,
        setup: Setup,
        store: Store,
        clock: Clock,
        *,
        source: Source = Source.KIOSK,
        kiosk: str = "",
        seed: int | None = None,
        longest_gap_s: float = math.inf,
        start: PreviewStart | None = None,
    ) -> None:
        self.setup = setup
        self._offered: Setup | None = None
        self.clock = clock
        self._writes = PendingWrites(store, clock, kiosk)
        self._flow = VisitFlow(setup, self._writes, source, seed, start or PreviewStart())
        self._clock_monitor = ClockMonitor(clock, longest_gap_s)
        self._watches_clock = source != Source.SIMULATED
        self._active_at = clock.now()
        self._turned_at = -math.inf
        self._last_press = Press(None, -math.inf, None)
        self._focused = True
        self._just_disturbed = False
        with self._step():
            self._flow.open(clock.now())

    @property
    def visit_setup(self) -> Setup:
        """The setup in the language and condition of whoever is at the kiosk."""
        return self._flow.visit_setup

    @property
    def screen(self) -> Screen:
        return self._flow.stage.screen

    @property
    def visit(self) -> str | None:
        """The id of the visit in progress, or being debriefed."""
        return self._flow.visit_id

    @property
    def code(self) -> str | None:
        """The deletion code to show."""
        return self._flow.code

    @property
    def awaits_paint(self) -> bool:
        return self._flow.stage.shown_at is None

    @property
    def asking(self) -> bool:
        """Whether a trial's prompt is open, or waits to be painted."""
        return self.screen.prompting

    @property
    def guarded_s(self) -> float:
        """How much longer the screen ignores presses that may have been meant for the last."""
        return max(0.0, self._turned_at + self._flow.stage.guard_s - self.clock.now())

    @property
    def playing(self) -> bool:
        """Whether a trial's video is moving."""
        stage, now = self._flow.stage, self.clock.now()
        return isinstance(stage, TrialStage) and stage.played_s(now + 1) > stage.played_s(now)

    @property
    def deadline(self) -> float | None:
        """When `tick` next has something to do."""
        if (due := self._flow.stage.deadline()) is not None or isinstance(self.screen, Attract):
            return due
        times, reading = self._flow.times, self._flow.stage.reading
        return self._active_at + (times.consent_idle_s if reading else times.idle_s)

    def countdown(self) -> tuple[float, float] | None:
        """The seconds left to answer, and the full time."""
        if not (closes := self._flow.stage.countdown()):
            return None
        return min(max(0.0, closes[0] - self.clock.now()), closes[1]), closes[1]

    def progress(self) -> tuple[float, float] | None:
        """The share of the visit that is done, and the seconds that the rest should take."""
        flow = self._flow
        if not flow.active_visit:
            return None
        left_s = sum(s.remaining_s() for s in (flow.covered or flow.stage, *flow.ahead))
        return 1 - left_s / flow.length_s, left_s

    def played_s(self) -> float:
        """How far into its videos a trial is."""
        stage = self._flow.stage
        return stage.played_s(self.clock.now()) if isinstance(stage, TrialStage) else 0.0

    def upcoming(self) -> tuple[PlayableSegment, ...]:
        """The video that the next stage opens with. Asking settles which pair comes next."""
        try:
            return self._flow.ahead[0].opening() if self._flow.ahead else ()
        except StoreError:
            return ()  # The next step meets the same fault, and reports it.

    def shown(self, at: float | None = None) -> None:
        """The screen has been painted, video and all. Its clocks start at the first such call."""
        if self.awaits_paint:
            self._active_at = self.clock.now() if at is None else at
            self._flow.stage.shown(self._active_at)

    def note_activity(self) -> None:
        """Somebody is there: they scrolled, say, or touched nothing in particular."""
        self._active_at = self.clock.now()

    def offer(self, setup: Setup) -> None:
        """The same design with other clips, which a `tick` between visits takes up."""
        self._offered = setup

    def tick(self) -> None:
        with self._step():
            if self._offered and self._flow.take_up(self._offered):
                self.setup, self._offered = self._offered, None
            self._catch_up(self.clock.now())

    def press(self, choice: Pressed, device: Device | None = None, at: float | None = None) -> bool:
        """Whether it was accepted. `at` is when the key or finger went down, if not just now."""
        at = self.clock.now() if at is None else at
        flow, accepted, press = self._flow, False, Press(choice, at, device)
        with self._step():
            self._catch_up(at)
            stage = flow.stage
            if choice == Button.STOP and flow.active_visit and not flow.covered:
                flow.ask_to_stop(at)
                accepted = True
            elif self._is_deliberate(press):
                accepted = stage.press(press)
            self._last_press = press
            if accepted and flow.active_visit:
                flow.active_visit.missed = 0
            flow.move_on(at)
            self._active_at = max(self._active_at, at)
            if accepted and self.awaits_paint:
                self._turned_at = at
            self._writes.commit()
            return accepted
        return False

    def _is_deliberate(self, press: Press) -> bool:
        """Whether the press can have been meant for what is now on show."""
        stage = self._flow.stage
        if stage.shown_at is None or press.repeats(self._last_press):
            return False
        seen_at = stage.shown_at + self.asking * LEAST_REACTION_S
        return press.at >= max(seen_at, self._turned_at + stage.guard_s)

    def focus(self, *, held: bool) -> None:
        """The kiosk's window lost the focus, or has it again. Trials meanwhile are flagged."""
        if held != self._focused:
            with self._step():
                self._focused = held
                self._flow.log("focus_regained" if held else Flag.FOCUS_LOST)
                self._flag(Flag.FOCUS_LOST)

    def video_stalled(self, lost_s: float) -> None:
        """The video is so far behind. It takes up from there, and the trial is flagged."""
        with self._step():
            self._disturbed(Flag.STALL, lost_s)

    def clip_failed(self, clip: Clip, reason: str) -> None:
        """Skip the trial that shows this clip, and leave it out of those to come."""
        flow = self._flow
        with self._step():
            if clip.id not in flow.schedule.broken:
                flow.schedule.broken.add(clip.id)
                self._writes.log("clip_failed", detail=f"{clip.name}: {reason}")
            if isinstance(flow.stage, TrialStage):
                flow.stage.skip(clip)
                flow.move_on(self.clock.now())

    def log(self, kind: str, detail: str = "") -> None:
        """Store an event of the kiosk's own."""
        with self._step():
            self._writes.log(kind, detail=detail)

    def close(self) -> None:
        """End the visit in progress, if any, as interrupted."""
        with self._step():
            self._flow.interrupt()

    def saving_at_end(self) -> AbstractContextManager[None]:
        """Store all that is decided in the block at its end. For simulated visits alone."""
        return self._writes.deferred()

    def wait(self, seconds: float | None = None) -> None:
        """On a `ManualClock`, let time pass with each screen painted the moment it is due.

        With no `seconds`, wait for the next deadline: the end of a window or playing, say.
        """
        clock = self.clock
        assert isinstance(clock, ManualClock)
        self.shown()
        due = self.deadline
        until = (due or clock.seconds) if seconds is None else clock.seconds + seconds
        while due is not None and due <= until:
            clock.seconds = max(clock.seconds, due)
            self.tick()
            self.shown()
            due = self.deadline
        clock.seconds = max(clock.seconds, until)

    @contextmanager
    def _step(self) -> Iterator[None]:
        flow = self._flow
        code = self.code if self.visit else None
        try:
            disturbances = self._clock_monitor.look() if self._watches_clock else []
            for flag, seconds in disturbances:
                self._disturbed(flag, seconds)
            self._just_disturbed = bool(disturbances)
            if not self._focused:
                self._flag(Flag.FOCUS_LOST)
            yield
            self._writes.commit()
        except StoreError as error:
            self._writes.discard()
            flow.break_down(Trouble.CANNOT_SAVE, str(error), self.clock.now(), code)

    def _flag(self, flag: Flag, lost_s: float = 0.0) -> None:
        if isinstance(stage := self._flow.stage, TrialStage):
            stage.disturb(flag, lost_s)

    def _disturbed(self, flag: Flag, seconds: float) -> None:
        flow = self._flow
        # On a slow disk, logging one stall would cause the next, for ever.
        if flag != Flag.STALL or (flow.active_visit and not self._just_disturbed):
            flow.log(flag, f"{seconds:.3f} s")
        if flag != Flag.STALL:
            self._flag(flag)
        elif self.asking or not self.awaits_paint:
            self._flag(flag, seconds)
        if flag != Flag.CLOCK_CHANGE and flow.code and seconds > flow.times.idle_s:
            flow.abandon()  # Whoever is there now may well be somebody else.

    def _catch_up(self, now: float) -> None:
        flow = self._flow
        while (due := self.deadline) is not None and due <= now:
            if flow.stage.deadline() is None:
                flow.ask_still_there(now)
            else:
                flow.stage.expire()
                flow.move_on(now)
            self._active_at = now
            if not isinstance(flow.stage, TrialStage) and flow.code:
                self._turned_at = now  # A press meant for the prompt that has just closed.
