"""Joins a protocol to a window: it passes presses one way and screens the other, on time."""

import math
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from app.kiosk.pages.page import AnimationState
from app.kiosk.widgets.video_pane import VideoPane
from app.kiosk.window import KioskWindow
from app.speaker import NoOutputError, Speaker
from study.clips.clip import Clip
from study.errors import StudyError
from study.protocol import Device, Setup, VisitMachine
from study.protocol.screens import PlayableSegment, Pressed

# The protocol hears from the kiosk at least this often, and takes a far longer silence for a stall.
_PULSE_S = 0.05
LONGEST_GAP_S = 0.5
_MOST_BEHIND_S = 0.4
_LONGEST_LOADING_S = 5.0


class KioskController(QObject):
    """The link between a protocol and a window.

    `accepted` gives each choice that the protocol took, once it is stored and painted.
    A study with sound raises `NoOutputError`, here or later, so that nobody judges it in silence.
    """

    accepted = Signal(object)

    def __init__(self, protocol: VisitMachine, window: KioskWindow) -> None:
        super().__init__(window)
        self.protocol = protocol
        self._window = window
        self._speaker = Speaker()
        if protocol.setup.needs_sound:
            self._speaker.open()
        self._shown_at = 0.0
        self._stuck_since: dict[VideoPane, float] = {}
        self._waiting_since: float | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.pulse)
        window.chosen.connect(self._press)
        window.activity.connect(self._note_activity)
        window.focus_changed.connect(self._focus)
        window.closing.connect(self._close)
        for pane in window.panes:
            pane.stepped.connect(partial(self._stepped, pane))
            pane.failed.connect(self._clip_failed, Qt.ConnectionType.QueuedConnection)
        self._closed = False
        self._draw()

    def offer(self, setup: Setup) -> None:
        """Show these clips from the next visit on."""
        if setup.needs_sound and not self.protocol.setup.needs_sound:
            self._speaker.open()
        self.protocol.offer(setup)

    def pulse(self) -> None:
        self.protocol.tick()
        self._draw()

    def _press(self, choice: Pressed, device: Device | None, age_s: float) -> None:
        taken = self.protocol.press(choice, device, self.protocol.clock.now() - age_s)
        if taken and self._window.page:
            self._window.page.acknowledge(choice)
        self._draw()
        if taken:
            self.accepted.emit(choice)

    def _stepped(self, pane: VideoPane, _step: int) -> None:
        self._stuck_since.pop(pane, None)
        if self._waiting_since is not None and not self._closed:
            self._timer.start(0)

    def _note_activity(self) -> None:
        self.protocol.note_activity()

    def _focus(self, held: bool) -> None:
        if not self._closed:
            self.protocol.focus(held=held)

    def _clip_failed(self, clip: Clip, reason: str) -> None:
        if not self._closed:
            self.protocol.clip_failed(clip, reason)
            self._draw()

    def _close(self) -> None:
        self._closed = True
        self._timer.stop()
        self._speaker.close()
        self.protocol.close()

    def _draw(self) -> None:
        protocol, window = self.protocol, self._window
        if self._closed:
            return
        screen, now = protocol.screen, protocol.clock.now()
        segments = screen.videos
        self._play_sound()
        # A prompt opens only over the last frame of what it asks about.
        opening = protocol.awaits_paint and protocol.asking
        if opening and not self._play(segments):
            self._wait_for_video(segments, now)
            return
        window.use(protocol.visit_setup)
        window.present(screen, protocol.progress, protocol.code)
        ready = self._play(segments)
        asked_s = 0.0 if protocol.awaits_paint else now - self._shown_at
        assert window.page is not None
        due_s = window.page.animate(
            AnimationState(now, protocol.countdown(), asked_s, protocol.guarded_s > 0)
        )
        if not ready and protocol.awaits_paint:
            self._wait_for_video(segments, now)
            return
        self._waiting_since = None
        handle = window.windowHandle()
        if protocol.awaits_paint and handle and handle.isExposed():
            window.paint_now()
            self._shown_at = protocol.clock.now()
            protocol.shown(self._shown_at)
            self._play_sound()
        elif asked_s and not protocol.playing:
            self._prepare()
        self._keep_up(segments, now)
        self._wake_in(due_s or _PULSE_S, segments)

    def _play(self, segments: tuple[PlayableSegment, ...]) -> bool:
        """Ask for the frames that are due, and say whether they are there."""
        played_s, ready = self.protocol.played_s(), True
        starts_s = self.protocol.screen.starts_s
        in_turn = any(starts_s) and (self.protocol.playing or not self.protocol.asking)
        for pane, segment, start_s in zip(self._window.panes, segments, starts_s, strict=False):
            if pane.segment != segment:
                try:
                    self.protocol.setup.require_unchanged(segment.clip)
                except StudyError as error:
                    pane.unload()
                    pane.failed.emit(segment.clip, str(error))
                    return False
                pane.load(segment.clip, segment.start, segment.stop)
            pane.seek(segment.step_at(played_s - start_s))
            pane.dim(in_turn and not start_s <= played_s < start_s + segment.seconds)
            ready &= pane.step == pane.wanted
        return ready

    def _play_sound(self) -> None:
        protocol = self.protocol
        if not (protocol.playing and (heard := protocol.screen.heard(protocol.played_s()))):
            self._speaker.hush()
            return
        try:
            self._speaker.follow(*heard)
        except NoOutputError:
            raise
        except StudyError as error:
            self._window.panes[0].failed.emit(heard[0], str(error))

    def _wait_for_video(self, segments: tuple[PlayableSegment, ...], now: float) -> None:
        if self._waiting_since is None:
            self._waiting_since = now
        if now - self._waiting_since > _LONGEST_LOADING_S:
            self._waiting_since = None
            for pane, segment in zip(self._window.panes, segments, strict=False):
                if pane.step != pane.wanted:
                    self.protocol.clip_failed(segment.clip, "gave no picture in time.")
        self._timer.start(round(_PULSE_S * 1000))

    def _keep_up(self, segments: tuple[PlayableSegment, ...], now: float) -> None:
        """Hold the protocol back if decoding has fallen behind, so that nothing goes unseen."""
        for pane, segment in zip(self._window.panes, segments, strict=False):
            behind_s = 0.0 if pane.step is None else (pane.wanted - pane.step) / segment.clip.fps
            if behind_s > max(_MOST_BEHIND_S, 2 / segment.clip.fps):
                if now - self._stuck_since.setdefault(pane, now) > _LONGEST_LOADING_S:
                    self.protocol.clip_failed(segment.clip, "stopped giving pictures.")
                else:
                    self.protocol.video_stalled(behind_s)
                return

    def _prepare(self) -> None:
        """Decode the next trial's start while the video stands still and needs no processor."""
        for pane, segment in zip(self._window.panes, self.protocol.upcoming(), strict=False):
            pane.prepare(segment)

    def _wake_in(self, seconds: float, segments: tuple[PlayableSegment, ...]) -> None:
        waits, played_s = [seconds, _PULSE_S], self.protocol.played_s()
        if self.protocol.playing:
            for segment, start_s in zip(segments, self.protocol.screen.starts_s, strict=False):
                fps = segment.clip.fps
                waits.append((1 - (played_s - start_s) * fps % 1) / fps)
        if (deadline := self.protocol.deadline) is not None:
            waits.append(deadline - self.protocol.clock.now())
        self._timer.start(max(0, math.ceil(min(waits) * 1000)))
