from dataclasses import replace

import pytest

from study.clips.playback import pictures, verify
from study.errors import StudyError
from tests.inputs.films import SHADES, shade_of, write_clip


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "clip", fps=29.97)


@pytest.mark.parametrize("start", [0, 1, 39, 40, 41, 77, 117])
def test_a_stretch_starts_on_exactly_its_frame(clip, start):
    shown = [(picture.step, shade_of(picture)) for picture in pictures(clip, start, start + 3)]
    assert shown == [(step, step % SHADES) for step in range(start, start + 3)]


def test_a_picture_keeps_its_shape_within_the_room_given(clip):
    picture = next(pictures(clip, within=lambda: (1000, 300)))
    assert (picture.width, picture.height) == (400, 300)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a video" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:1500] + bytes(600) + data[2100:],
    ],
    ids=["empty", "text", "cut short", "zeroed"],
)
def test_a_damaged_video_is_named(clip, damage):
    verify(clip)
    clip.video.write_bytes(damage(clip.video.read_bytes()))
    with pytest.raises(StudyError, match=r"video\.mp4"):
        verify(clip)


def test_a_video_with_too_few_frames_is_named(clip):
    with pytest.raises(StudyError, match="has 120 frames, but the clip has 121 steps"):
        verify(replace(clip, steps=121))


def test_a_damaged_copy_of_a_bundled_clip_is_not_taken_on_trust(study):
    clip = study.clips()[0]
    data = clip.video.read_bytes()
    clip.video.write_bytes(data[:20_000] + bytes(20_000) + data[40_000:])
    with pytest.raises(StudyError, match=clip.name):
        verify(clip)
