"""Decoding a clip's video, frame by frame."""

import filecmp
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from study.clips.clip import DESCRIPTION_FILE, STEPS_FILE, VIDEO_FILE, Clip
from study.clips.sound import open_sound
from study.errors import StudyError
from study.folder import BUNDLED_CLIPS
from study.system.files import for_slow_reading

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer


@dataclass(frozen=True)
class Picture:
    """The frame of one step: rows of `stride` bytes, in which a pixel is blue, green, red, 255."""

    step: int
    width: int
    height: int
    stride: int
    pixels: memoryview


def pictures(
    clip: Clip,
    start: int = 0,
    stop: int | None = None,
    within: Callable[[], tuple[int, int]] | None = None,
) -> Generator[Picture, None, None]:
    """Steps `start` to `stop`, or a `StudyError` at the first that cannot be decoded.

    `within` is asked at each frame for the width and height that the picture is to fill.
    """
    from av.video.reformatter import VideoReformatter

    stop = clip.steps if stop is None else stop
    reformatter = VideoReformatter()
    with _opened(clip) as container:
        for step, frame in zip(range(start, stop), _frames(container, clip, start), strict=False):
            width, height = frame.width, frame.height
            if within:
                room = within()
                scale = min(room[0] / width, room[1] / height)
                width, height = max(2, round(width * scale)), max(2, round(height * scale))
            plane = reformatter.reformat(frame, width, height, "bgra", threads=1).planes[0]
            yield Picture(step, width, height, plane.line_size, memoryview(plane))


def verify(clip: Clip) -> None:
    """Raise a `StudyError` unless every step has its frame, its data and any sound.

    A copy of a bundled clip is known to be whole.
    """
    if _is_bundled(clip):
        return
    with _opened(clip) as container:
        for _ in zip(range(clip.steps), _frames(container, clip, 0), strict=False):
            pass
    _verify_steps(clip)
    if clip.sound:
        open_sound(clip).close()


def _verify_steps(clip: Clip) -> None:
    from study.clips.steps import StepData  # Most starts of the kiosk need no numpy.

    if not (clip.folder and (packed := clip.read_step_bytes())):
        return
    path = clip.folder / STEPS_FILE
    try:
        steps = StepData.from_bytes(packed).checked_length()
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from error
    if steps not in (None, clip.steps):
        raise StudyError(f"{path}: does not have a row for each of {clip.steps} steps.")


def _is_bundled(clip: Clip) -> bool:
    original = BUNDLED_CLIPS / clip.name
    if clip.folder is None or clip.folder == original:
        return False
    names = [DESCRIPTION_FILE, VIDEO_FILE, STEPS_FILE]
    filecmp.clear_cache()
    return filecmp.cmpfiles(original, clip.folder, names, shallow=False)[0] == names


@contextmanager
def _opened(clip: Clip) -> Iterator["InputContainer"]:
    import av

    if clip.video is None:
        raise StudyError(f"{clip.name}: has no video.")
    try:
        # Naming the format keeps a file that is really a playlist from opening other files.
        with av.open(for_slow_reading(clip.video), "r", format="mp4") as container:
            if not container.streams.video:
                raise StudyError(f"{clip.video}: holds no video.")
            yield container
    except av.FFmpegError as error:
        raise StudyError(f"{clip.video}: cannot be played: {error.strerror}.") from error


def _frames(container: "InputContainer", clip: Clip, start: int) -> Iterator["VideoFrame"]:
    """Frames from number `start` on. Asking for one past the last is an error."""
    stream = container.streams.video[0]
    stream.codec_context.thread_count = 1
    # Left to itself, the decoder paints over damage and says nothing.
    stream.codec_context.options = {"err_detect": "explode"}
    first_time = None
    if start:
        # Frames are counted, not timed, so that an uneven frame rate cannot shift the steps.
        times = sorted(
            p.pts for p in container.demux(stream) if p.pts is not None and not p.is_discard
        )
        if start >= len(times):
            raise _too_short(clip, len(times))
        first_time = times[start]
        container.seek(first_time, stream=stream)
    step = start
    for frame in container.decode(stream):
        if frame.is_corrupt:
            raise StudyError(f"{clip.video}: damaged at frame {step}.")
        if first_time is None or (frame.pts or 0) >= first_time:
            yield frame
            step += 1
    raise _too_short(clip, step)


def _too_short(clip: Clip, frames: int) -> StudyError:
    return StudyError(f"{clip.video}: has {frames} frames, but the clip has {clip.steps} steps.")
