import numpy as np
import pytest

from study.clips.clip import SOUND_FILE, read_clip
from study.clips.playback import verify
from study.clips.sound import open_sound
from study.errors import StudyError
from study.folder import BUNDLED_CLIPS
from tests.inputs.videos import add, record, table


def beep_at_s(clip):
    with open_sound(clip) as track:
        left = np.frombuffer(track.readframes(track.getnframes()), np.int16)[::2]
    assert len(left) == pytest.approx(clip.seconds * 48_000, abs=1)
    return np.argmax(abs(left) > 4000) / 48_000


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(("from_s", "until_s"), [(0, 2), (0.5, 1.5), (0, 3)])
def test_kept_sound_is_in_step_with_the_picture(empty, tmp_path, name, from_s, until_s):
    video = record(tmp_path / name, beep_s=1, sound_from_s=from_s, sound_s=until_s)
    assert beep_at_s(add(empty, video, sound=True)) == pytest.approx(1, abs=0.005)


def test_sound_starts_later_when_the_first_frame_is_left_out(empty, tmp_path):
    video, steps = record(tmp_path / "a.mp4", 11, 5, beep_s=1), table(tmp_path, "x\n" + "1\n" * 10)
    assert beep_at_s(add(empty, video, table=steps, sound=True)) == pytest.approx(0.8, abs=0.005)


def test_sound_is_kept_only_if_asked_for_and_there(empty, tmp_path):
    notes = []
    assert not add(empty, record(tmp_path / "a.mp4", beep_s=1), on_note=notes.append).sound
    assert not add(empty, record(tmp_path / "b.mp4", 9), sound=True, on_note=notes.append).sound
    assert notes == ["a: its sound was not kept.", "b: has no sound to keep."]


def test_one_picture_with_two_sound_tracks_is_two_clips(empty, tmp_path):
    clips = [add(empty, record(tmp_path / f"{n}.mp4", beep_s=n), sound=True) for n in (0, 1)]
    assert clips[0].id != clips[1].id


def test_a_silent_clip_keeps_the_id_that_released_studies_know_it_by():
    assert (
        read_clip(BUNDLED_CLIPS / "nut_assembly-hasty-1").id == "342ee0ab8a96b6ab0fce697aa67f6b16"
    )


def test_a_sound_track_that_is_cut_short_is_found(empty, tmp_path):
    clip = add(empty, record(tmp_path / "a.mp4", beep_s=1), sound=True)
    verify(clip)
    track = clip.folder / SOUND_FILE
    track.write_bytes(track.read_bytes()[:-5000])
    with pytest.raises(StudyError, match="last the clip's 2 s"):
        verify(clip)
