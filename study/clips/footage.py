"""The frames of a video as its maker saw them: upright, with square pixels, at known times."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from study.errors import StudyError

LONGEST_S = 3600
LONGEST_SIDE = 1280
# Playlists are left out: they would have FFmpeg open other files, or the network.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,apng,ivf,h264,hevc,yuv4mpegpipe"


@dataclass(frozen=True)
class Still:
    """A decoded frame, on screen from `start_s` to `end_s`. `pixel_shape` is width over height."""

    frame: av.VideoFrame
    start_s: float
    end_s: float
    pixel_shape: float

    def upright(self) -> av.VideoFrame:
        """Turned as the camera asks, at most LONGEST_SIDE across, with even sides."""
        sides = np.array([self.frame.width * self.pixel_shape, self.frame.height])
        sides *= min(1, LONGEST_SIDE / sides.max())
        width, height = (max(2, 2 * round(side / 2)) for side in sides)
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


def stills(path: Path) -> Iterator[Still]:
    """Every frame, timed from the first. Damage anywhere in the file is an error."""
    if not path.is_file():
        raise StudyError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}.")
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise StudyError(f"{path}: holds no video.")
            yield from _timed(path, container.decode(stream), stream)
    except av.FFmpegError as error:
        raise StudyError(f"{path}: not a video, or damaged ({error.strerror}).") from error


def _timed(path: Path, frames: Iterable[av.VideoFrame], stream: av.VideoStream) -> Iterator[Still]:
    promised_s = _promised_s(stream)
    _refuse_length(path, promised_s)
    usual_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
    pixel_shape = float(stream.sample_aspect_ratio or 1)
    previous, origin_s, start_s = None, 0.0, 0.0
    for frame in frames:
        if frame.is_corrupt:
            raise StudyError(f"{path}: damaged at {start_s:.1f} s.")
        if previous is None:
            origin_s = frame.time or 0.0
        else:
            # Some containers give no times, or give them out of order.
            end_s = start_s + usual_s if frame.time is None else max(frame.time - origin_s, start_s)
            _refuse_length(path, end_s)
            yield Still(previous, start_s, end_s, pixel_shape)
            start_s = end_s
        previous = frame
    if previous is None:
        raise StudyError(f"{path}: holds no frames.")
    end_s = start_s + (float(previous.duration * (previous.time_base or 0)) or usual_s)
    if origin_s + end_s < promised_s - 0.5:
        raise StudyError(f"{path}: cut short: it ends at {end_s:.1f} s of {promised_s:.1f} s.")
    yield Still(previous, start_s, end_s, pixel_shape)


def _promised_s(stream: av.VideoStream) -> float:
    """The length that the file's header gives the video, or 0. The sound may well be longer."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = len(stream.container.streams) == 1
    return alone * (getattr(stream.container, "duration", None) or 0) / av.time_base


def _refuse_length(path: Path, length_s: float) -> None:
    if length_s > LONGEST_S:
        raise StudyError(f"{path}: is over {LONGEST_S // 60} minutes long. Cut it into clips.")


def at_rate(footage: Iterable[Still], fps: float) -> Iterator[av.VideoFrame]:
    """The frame on screen at each tick of a clock of `fps` ticks a second."""
    ticks = 0
    for still in footage:
        # Containers round times to a millisecond, which must not move a frame across a tick.
        due = math.ceil((still.end_s - 0.0011) * fps)
        if due > ticks:
            picture = still.upright()
            yield from [picture] * (due - ticks)
            ticks = due
