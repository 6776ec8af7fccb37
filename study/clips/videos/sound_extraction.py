"""Copying a video's sound into a clip, in step with its picture."""

import math
import wave
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av

from study.clips.sound import CHANNELS, SAMPLE_BYTES, SAMPLES_PER_SECOND
from study.clips.videos.decoding import opened

# Containers round times, so a smaller gap or overlap between two packets is none.
_LEAST_GAP = SAMPLES_PER_SECOND // 100


def has_sound(video: Path) -> bool:
    with opened(video) as (container, _):
        return bool(container.streams.audio)


def extract_sound(video: Path, target: Path, start_s: float, length_s: float) -> None:
    """Write what is heard from `start_s` after the first frame on. Gaps become silence."""
    with opened(video) as (container, picture):
        origin_s = (next(container.decode(picture)).time or 0.0) + start_s
    wanted, written = math.ceil(length_s * SAMPLES_PER_SECOND), 0
    with wave.open(str(target), "wb") as track:
        track.setparams((CHANNELS, 2, SAMPLES_PER_SECOND, 0, "NONE", ""))
        for time_s, samples in chain(_timed_samples(video), [(origin_s + length_s + 1, b"")]):
            due = written if time_s is None else round((time_s - origin_s) * SAMPLES_PER_SECOND)
            if due < written - _LEAST_GAP or (due < 0 and not written):
                samples = samples[(written - due) * SAMPLE_BYTES :]
            elif due > written + _LEAST_GAP or not written or not samples:
                while (silent := min(due, wanted, written + SAMPLES_PER_SECOND) - written) > 0:
                    track.writeframesraw(bytes(silent * SAMPLE_BYTES))
                    written += silent
            samples = samples[: (wanted - written) * SAMPLE_BYTES]
            track.writeframesraw(samples)
            written += len(samples) // SAMPLE_BYTES
            if written == wanted:
                break


def _timed_samples(video: Path) -> Iterator[tuple[float | None, bytes]]:
    with opened(video) as (container, _):
        stream = container.streams.best("audio")
        assert isinstance(stream, av.AudioStream)
        resampler = av.AudioResampler("s16", "stereo", SAMPLES_PER_SECOND)
        for frame in chain(container.decode(stream), [None]):
            for part in resampler.resample(frame):
                yield part.time, bytes(part.planes[0])[: part.samples * SAMPLE_BYTES]
