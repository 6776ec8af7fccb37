"""A widget that shows a clip. Frames are decoded and scaled ahead of time, off the GUI thread."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import closing

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from app.speaker import Speaker
from study.clips.clip import Clip
from study.clips.playback import Picture, pictures
from study.errors import StudyError
from study.protocol.screens import PlayableSegment

# Beyond this many frames, seeking is quicker than decoding through them.
_MOST_SKIPPED = 12
_MOST_AHEAD = 3
_AHEAD_BYTES = 8 * 2**20
_POLL_MS = 2
# Decoding waits this long after a step, so as not to take the processor from its painting.
_PAINT_MS = 8


class _Decoder:
    """A thread that decodes a segment from step `first` on, round and round for replays."""

    def __init__(
        self, owner: QWidget, segment: PlayableSegment, first: int, room: list[int]
    ) -> None:
        self.segment = segment
        self.next_step = first
        self._ready: deque[Picture | StudyError] = deque()
        self._slots = threading.Semaphore(0)
        self._depth = 1
        self._freed = 0
        self._closed = False
        self.close = weakref.finalize(owner, self._close)
        threading.Thread(target=self._decode, args=(first, room), daemon=True).start()

    def _decode(self, first: int, room: list[int]) -> None:
        clip, stop = self.segment.clip, self.segment.stop
        try:
            while not self._closed:
                with closing(pictures(clip, first, stop, lambda: (room[0], room[1]))) as frames:
                    for picture in frames:
                        self._ready.append(picture)
                        self._slots.acquire()
                        if self._closed:
                            return
                first = self.segment.start
        except StudyError as error:
            self._ready.append(error)

    def _close(self) -> None:
        self._closed = True
        self._slots.release()

    def take(self) -> Picture | StudyError | None:
        if not self._ready:
            return None
        taken = self._ready.popleft()
        if isinstance(taken, Picture):
            following = taken.step + 1
            self.next_step = following if following < self.segment.stop else self.segment.start
            # A decoder that is only standing by holds one frame; one in use gets further ahead.
            deepens = self._depth < min(_MOST_AHEAD, _AHEAD_BYTES // len(taken.pixels))
            self._depth += deepens
            self._freed += 1 + deepens
        return taken

    def refill(self) -> None:
        """Let the thread replace the frames that were taken."""
        if self._freed:
            self._slots.release(self._freed)
            self._freed = 0


class VideoView(QWidget):
    """A clip's picture. `load`, then either `play`, or `seek` to each step by your own clock.

    `stepped` gives each step as it goes on screen. `failed` gives the clip and the reason.
    If `play` cannot play the sound that it was asked for, `muted` says why; the picture goes on.
    """

    stepped = Signal(int)
    finished = Signal()
    failed = Signal(object, str)
    muted = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.segment: PlayableSegment | None = None
        self.wanted = 0
        self._picture: Picture | None = None
        self._decoder: _Decoder | None = None
        self._standby: _Decoder | None = None
        self._room = [640, 480]
        self._loop = self._audible = False
        self._speaker = Speaker()
        self._origin = 0.0
        self._poll = self._timer()
        self._poll.timeout.connect(self._collect)
        self._painted = self._timer()
        self._painted.timeout.connect(self._refill)
        self._clock = self._timer()
        self._clock.timeout.connect(self._advance)

    def _timer(self) -> QTimer:
        return QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)

    @property
    def step(self) -> int | None:
        """The step on screen, or None while there is no picture."""
        return self._picture.step if self._picture else None

    @property
    def playing(self) -> bool:
        return self._clock.isActive()

    def load(self, clip: Clip, start: int = 0, stop: int | None = None) -> None:
        """Show the first of the steps `start` to `stop` (exclusive), paused."""
        segment = PlayableSegment(clip, start, clip.steps if stop is None else stop)
        self.unload()
        if self._standby and self._standby.segment == segment:
            self._decoder, self._standby = self._standby, None
        self.segment = segment
        self.seek(start)

    def prepare(self, segment: PlayableSegment) -> None:
        """Decode the start of what is to be loaded next, so that it appears at once."""
        if self._standby and self._standby.segment == segment:
            return
        if self._standby:
            self._standby.close()
        self._standby = _Decoder(self, segment, segment.start, self._room)

    def clear(self) -> None:
        """Show nothing, and let go of the files."""
        self.unload()
        if self._standby:
            self._standby.close()
            self._standby = None

    def unload(self) -> None:
        """Show nothing, but keep what `prepare` has made ready."""
        self.pause()
        self._poll.stop()
        if self._decoder:
            self._decoder.close()
        self.segment = self._decoder = self._picture = None
        self.update()

    def play(self, *, loop: bool = False, sound: bool = False) -> None:
        if not self.segment:
            return
        self._loop, self._audible = loop, sound and self.segment.clip.sound
        self._with_sound(self._speaker.open)
        self._clock.start(0)
        self.seek(self.wanted if self.wanted < self.segment.stop - 1 else self.segment.start)

    def pause(self) -> None:
        self._clock.stop()
        self._speaker.close()

    def _with_sound(self, call: Callable[[], None]) -> None:
        if self._audible:
            try:
                call()
            except StudyError as error:
                self._audible = False
                self.muted.emit(str(error))

    def seek(self, step: int) -> None:
        """Show a step as soon as it is decoded. If playing, play on from there."""
        if not self.segment:
            return
        step = min(max(step, self.segment.start), self.segment.stop - 1)
        self._origin = time.perf_counter() - (step - self.segment.start) / self.segment.clip.fps
        self._want(self.segment, step)

    def _advance(self) -> None:
        if not (segment := self.segment):
            return
        played_s, frame_s = time.perf_counter() - self._origin, 1 / segment.clip.fps
        if played_s >= segment.seconds and not self._loop:
            self._speaker.close()
            self._want(segment, segment.stop - 1)
            self.finished.emit()
            return
        self._clock.start(int((frame_s - played_s % frame_s) * 1000) + 1)
        if self.step != self.wanted:
            self._origin += frame_s  # A slow machine plays slowly, rather than not at all.
        elif played_s >= segment.seconds:
            self.seek(segment.start)
        else:
            at_s = segment.start * frame_s + played_s
            self._with_sound(lambda: self._speaker.follow(segment.clip, at_s))
            self._want(segment, max(self.wanted, segment.step_at(played_s)))

    def _want(self, segment: PlayableSegment, step: int) -> None:
        earlier, self.wanted = self.wanted, step
        if step == self.step:
            return
        decoder = self._decoder
        if decoder and not 0 <= step - decoder.next_step <= _MOST_SKIPPED + max(
            0, earlier - decoder.next_step
        ):
            decoder.close()
            decoder = None
        self._decoder = decoder or _Decoder(self, segment, step, self._room)
        self._collect()

    def _collect(self) -> None:
        before = self.step
        while self._decoder and self.step != self.wanted:
            taken = self._decoder.take()
            if taken is None:
                self._decoder.refill()
                self._poll.start(_POLL_MS)
                break
            if isinstance(taken, StudyError):
                clip = self._decoder.segment.clip
                self.unload()
                self.failed.emit(clip, str(taken))
                return
            self._picture = taken
        if self._picture and self.step != before:
            self._painted.start(_PAINT_MS)
            self.update()
            self.stepped.emit(self._picture.step)

    def _refill(self) -> None:
        if self._decoder:
            self._decoder.refill()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure_room()

    def _measure_room(self) -> None:
        ratio = self.devicePixelRatioF()
        self._room[:] = max(2, int(self.width() * ratio)), max(2, int(self.height() * ratio))

    def picture_area(self) -> QRectF:
        """Where the picture is drawn: as large as fits, in the middle."""
        area = QRectF(self.rect())
        if picture := self._picture:
            ratio = self.devicePixelRatioF()
            scale = min(self._room[0] / picture.width, self._room[1] / picture.height) / ratio
            width, height = picture.width * scale, picture.height * scale
            left, top = (area.width() - width) // 2, (area.height() - height) // 2
            area = QRectF(left, top, width, height)
        return area

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (picture := self._picture):
            return
        self._measure_room()  # Moving to a screen of another density resizes nothing.
        image = QImage(
            picture.pixels,
            picture.width,
            picture.height,
            picture.stride,
            QImage.Format.Format_RGB32,
        )
        with QPainter(self) as painter:
            if picture.width == self._room[0] or picture.height == self._room[1]:
                image.setDevicePixelRatio(self.devicePixelRatioF())
                painter.drawImage(self.picture_area().topLeft(), image)
            else:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.picture_area(), image)
