"""The frames of a video as its maker saw them: upright, with square pixels, at known times."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from study.errors import StudyError

LONGEST_S = 3600
LONGEST_SIDE = 1280
# Playlists are left out: they would have FFmpeg open other files, or the network.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,apng,ivf,h264,hevc,yuv4mpegpipe"
_UNTAGGED, _BT709 = 2, 1  # FFmpeg's AVCOL_SPC_UNSPECIFIED and AVCOL_SPC_BT709.


def playable_size(width: float, height: float) -> tuple[int, int]:
    """At most LONGEST_SIDE across, with even sides."""
    scale = min(1, LONGEST_SIDE / max(width, height))
    return max(2, 2 * round(width * scale / 2)), max(2, 2 * round(height * scale / 2))


@dataclass(frozen=True)
class TimedFrame:
    """A decoded frame, on screen from `start_s` to `end_s`. `pixel_shape` is width over height."""

    frame: av.VideoFrame
    start_s: float
    end_s: float
    pixel_shape: float

    def upright(self) -> av.VideoFrame:
        """In RGB, turned as the camera asks, and of a playable size."""
        is_hd = self.frame.width >= 1280 or self.frame.height > 576
        if is_hd and self.frame.colorspace == _UNTAGGED:
            self.frame.colorspace = _BT709  # As players take it. FFmpeg would take it for BT.601.
        width, height = playable_size(self.frame.width * self.pixel_shape, self.frame.height)
        picture = self.frame.to_ndarray(
            width=width, height=height, format="rgb24", interpolation="AREA"
        )
        if turn := self.frame.side_data.get("DISPLAYMATRIX"):
            # The matrix sends the point (x, y) to (ax + cy, bx + dy).
            a, b, _, c, d = np.frombuffer(bytes(turn), np.int32)[:5].tolist()
            if abs(b) > abs(a):
                picture, a, d = picture.swapaxes(0, 1), c, b
            picture = picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
        return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture, np.uint8), format="rgb24")


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """A user's video file, and its picture's stream. FFmpeg's errors become `StudyError`s."""
    if not path.is_file():
        raise StudyError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}.")
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise StudyError(f"{path}: holds no video.")
            yield container, stream
    except av.FFmpegError as error:
        raise StudyError(f"{path}: not a video, or damaged ({error.strerror}).") from error


def timed_frames(path: Path) -> Iterator[TimedFrame]:
    """Every frame, timed from the first. Damage anywhere in the file is an error."""
    with opened(path) as (container, stream):
        if "matroska" in container.format.name:
            _require_whole_matroska(path)
        yield from _timed(path, container.decode(stream), stream)


def _require_whole_matroska(path: Path) -> None:
    """Its header says only when its last track ends, and FFmpeg reads half a file in silence."""
    with opened(path) as (container, stream):
        promised_s, reached_s = (container.duration or 0) / av.time_base, 0.0
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = packet.pts + (packet.duration or 0)
                reached_s = max(reached_s, float(end * packet.time_base))
        if reached_s < promised_s - _usual_s(stream) - 0.1:
            origin_s = (container.start_time or 0) / av.time_base
            raise _cut_short(path, reached_s - origin_s, promised_s - origin_s)


def _timed(
    path: Path, frames: Iterable[av.VideoFrame], stream: av.VideoStream
) -> Iterator[TimedFrame]:
    promised_s = float((stream.duration or 0) * (stream.time_base or 0))
    usual_s, pixel_shape = _usual_s(stream), float(stream.sample_aspect_ratio or 1)
    previous, origin_s, start_s = None, 0.0, 0.0
    for frame in frames:
        if frame.is_corrupt:
            raise StudyError(f"{path}: damaged at {start_s:.1f} s.")
        if previous is None:
            origin_s = frame.time or 0.0
            # Some headers give the time of the end, and others the length.
            promised_s = (promised_s or _length_if_alone_s(stream)) - origin_s
            _refuse_length(path, promised_s)
        else:
            # Some containers give no times, or give them out of order.
            end_s = start_s + usual_s if frame.time is None else max(frame.time - origin_s, start_s)
            _refuse_length(path, end_s)
            yield TimedFrame(previous, start_s, end_s, pixel_shape)
            start_s = end_s
        previous = frame
    if previous is None:
        raise StudyError(f"{path}: holds no frames.")
    end_s = start_s + (float(previous.duration * (previous.time_base or 0)) or usual_s)
    if end_s < promised_s - 0.5:
        raise _cut_short(path, end_s, promised_s)
    yield TimedFrame(previous, start_s, end_s, pixel_shape)


def _usual_s(stream: av.VideoStream) -> float:
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def _length_if_alone_s(stream: av.VideoStream) -> float:
    """The length of the whole file, or 0 if it has other tracks, which may well be longer."""
    alone = len(stream.container.streams) == 1
    return alone * (getattr(stream.container, "duration", None) or 0) / av.time_base


def _cut_short(path: Path, end_s: float, promised_s: float) -> StudyError:
    return StudyError(f"{path}: cut short: it ends at {end_s:.1f} s of {promised_s:.1f} s.")


def _refuse_length(path: Path, length_s: float) -> None:
    if length_s > LONGEST_S:
        raise StudyError(f"{path}: is over {LONGEST_S // 60} minutes long. Cut it into clips.")


def at_rate(source: Iterable[TimedFrame], fps: float) -> Iterator[av.VideoFrame]:
    """The frame on screen at each tick of a clock of `fps` ticks a second."""
    ticks = 0
    for timed in source:
        # Containers round times to a millisecond, which must not move a frame across a tick.
        due = math.ceil((timed.end_s - 0.0011) * fps)
        if due > ticks:
            picture = timed.upright()
            yield from [picture] * (due - ticks)
            ticks = due
