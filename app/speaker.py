"""Playing a clip's sound by the clock that moves its picture.

PortAudio is loaded at the first sound, so a study with none never pays for it.
"""

import time
import wave
from dataclasses import dataclass
from typing import Any

from study.clips.clip import Clip
from study.clips.sound import CHANNELS, SAMPLE_BYTES, SAMPLES_PER_SECOND, open_sound
from study.errors import StudyError

# Each jump clicks, so the sound jumps only when it is this far from the clock.
_MOST_DRIFT_S = 0.04
# With no word from the clock for a frame and this long, the sound stops.
_PATIENCE_S = 0.5
# Enough to outlast a turn of Python's lock, which the callback must wait for.
_BUFFER_S = 0.06


class NoOutputError(StudyError):
    """A failure to open any loudspeaker or headphones."""


@dataclass(frozen=True)
class _Cue:
    """What to play: the track's start is heard at `origin_s`, by `time.perf_counter`."""

    clip: Clip
    track: wave.Wave_read
    origin_s: float
    until_s: float


class Speaker:
    """The computer's default sound output, which plays one clip at a time."""

    def __init__(self) -> None:
        self._stream: Any = None
        self._cue: _Cue | None = None
        self._heard: wave.Wave_read | None = None

    def open(self) -> None:
        """Start the output, silent, or raise `NoOutputError`. It takes a moment, so do it early."""
        if self._stream and self._stream.active:
            return
        self.close()
        try:
            self._stream = _started_stream(self._callback)
        except OSError as error:
            raise NoOutputError(f"No sound output can be opened ({error}).") from error

    def close(self) -> None:
        self.hush()
        if self._stream:
            self._stream.close()
        self._stream = None

    def follow(self, clip: Clip, at_s: float) -> None:
        """Say that `clip` is now `at_s` seconds in. Call it at every frame."""
        now_s, cue = time.perf_counter(), self._cue
        self.open()
        track = cue.track if cue and cue.clip == clip else open_sound(clip)
        self._cue = _Cue(clip, track, now_s - at_s, now_s + 1 / clip.fps + _PATIENCE_S)

    def hush(self) -> None:
        self._cue = None

    def samples(self, count: int, heard_s: float) -> bytes:
        """The next `count` samples, of which the first will be heard at `heard_s`."""
        cue, samples = self._cue, b""
        if cue and heard_s < cue.until_s:
            track, due = cue.track, round((heard_s - cue.origin_s) * SAMPLES_PER_SECOND)
            drift_s = abs(due - track.tell()) / SAMPLES_PER_SECOND
            if track is not self._heard or drift_s > _MOST_DRIFT_S:
                track.setpos(min(max(due, 0), track.getnframes()))
            self._heard, samples = track, track.readframes(count)
        return samples.ljust(count * SAMPLE_BYTES, b"\0")

    def _callback(self, buffer: Any, count: int, times: Any, _: object) -> None:
        delay_s = times.outputBufferDacTime - times.currentTime
        if not 0 < delay_s < 1:  # Some drivers do not say.
            delay_s = _BUFFER_S
        buffer[:] = self.samples(count, time.perf_counter() + delay_s)


def _started_stream(callback: object) -> Any:
    import sounddevice  # It raises OSError where PortAudio is not installed.

    try:
        stream = sounddevice.RawOutputStream(
            SAMPLES_PER_SECOND,
            channels=CHANNELS,
            dtype="int16",
            latency=_BUFFER_S,
            callback=callback,
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise OSError(f"PortAudio says: {error}") from error
    return stream
