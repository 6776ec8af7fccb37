"""Small clips whose every frame shows its own number, as a shade of grey."""

import wave
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

from study.clips.clip import SOUND_FILE, VIDEO_FILE, Clip, read_clip, write_description

SHADES = 25


def write_clip(folder, *, task="nut_assembly", agent="well", steps=120, fps=20.0, size=(64, 48)):
    folder.mkdir(parents=True)
    with av.open(str(folder / VIDEO_FILE), "w") as container:
        container.metadata["title"] = folder.name
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        stream.width, stream.height = size
        stream.options = {"g": "40", "crf": "12", "preset": "veryfast", "threads": "1"}
        for step in range(steps):
            pixels = np.full((size[1], size[0], 3), step % SHADES * 10, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    write_description(folder, Clip(folder.name, task, agent, steps, fps))
    return read_clip(folder)


def add_beeps(clip):
    """Give a clip a sound track, with a beep halfway through each second."""
    second = np.zeros((48_000, 2), np.int16)
    second[24_000:26_400] = 16_000
    with wave.open(str(clip.folder / SOUND_FILE), "wb") as track:
        track.setparams((2, 2, 48_000, 0, "NONE", ""))
        track.writeframes(second.tobytes() * (int(clip.seconds) + 1))
    write_description(clip.folder, replace(clip, sound=True))
    return read_clip(clip.folder)


def shade_of(picture):
    """The frame's number, modulo SHADES."""
    return round(picture.pixels[1] / 10)
