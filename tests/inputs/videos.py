"""Videos as a researcher brings them, and their tables."""

from fractions import Fraction

import av
import numpy as np

from study.clips.adding import add_video

SAMPLE_RATE = 44_100


def record(
    path,
    frames=60,
    fps=30,
    size=(64, 48),
    codec="libx264",
    times_ms=None,
    prepare=None,
    beep_s=None,
    sound_s=None,
    sound_from_s=0,
):
    """Frame i has the grey 4i, and a white patch at its top left.

    With `beep_s` it has a sound track, silent but for a twentieth of a second from that time.
    """
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps)
        stream.width, stream.height = size
        stream.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if beep_s is not None:
            _add_beep(container, beep_s, sound_from_s, sound_s or frames / fps)
        for number in range(frames):
            pixels = np.full((size[1], size[0], 3), 4 * number % 240, np.uint8)
            pixels[:12, :12] = 255
            frame = av.VideoFrame.from_ndarray(pixels)
            if times_ms:
                frame.pts, frame.time_base = times_ms[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _add_beep(container, beep_s, from_s, until_s):
    stream = container.add_stream("aac", SAMPLE_RATE, layout="mono")
    times_s = np.arange(from_s, until_s, 1 / SAMPLE_RATE)
    wave = 0.5 * np.sin(2000 * np.pi * times_s) * (times_s >= beep_s) * (times_s < beep_s + 0.05)
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
    frame.pts = round(from_s * SAMPLE_RATE)
    container.mux([*stream.encode(frame), *stream.encode()])


def add(study, video, agent="mine", **options):
    return add_video(study.folder, video, task="stack", agent=agent, **options)


def greys(clip):
    with av.open(str(clip.video)) as container:
        return np.array([frame.to_ndarray(format="rgb24")[..., 1] for frame in container.decode()])


def numbers_shown(clip):
    return np.round(greys(clip)[:, 20:, 20:].mean(axis=(1, 2)) / 4 + 0.1)


def table(folder, text):
    (folder / "steps.csv").write_text(text)
    return folder / "steps.csv"
