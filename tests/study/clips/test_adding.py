import os
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from study.clips.clip import read_clip
from study.clips.playback import verify
from study.clips.steps import StepData
from study.errors import StudyError
from tests.inputs.videos import add, greys, numbers_shown, record, table


@pytest.mark.parametrize(
    ("name", "codec", "fps", "size"),
    [
        ("a.mp4", "libx264", 60, (64, 48)),
        ("a.mov", "mjpeg", 30, (64, 48)),
        ("a.webm", "libvpx-vp9", 24, (65, 47)),
        ("a.mkv", "libx264", 30, (64, 48)),
        ("a.avi", "mpeg4", 25, (64, 48)),
        ("a.ts", "mpeg2video", 25, (64, 48)),
        ("a.gif", "gif", 10, (33, 33)),
    ],
)
def test_two_seconds_of_any_video_are_forty_steps(empty, tmp_path, name, codec, fps, size):
    clip = add(empty, record(tmp_path / name, 2 * fps, fps, size, codec))
    assert (clip.steps, clip.fps) == (40, 20)
    assert empty.clips() == [clip]
    verify(clip)


def test_an_uneven_frame_rate_keeps_its_timing(empty, tmp_path):
    clip = add(empty, record(tmp_path / "a.mkv", 4, 10, times_ms=[0, 100, 600, 700]))
    assert numbers_shown(clip)[:15].tolist() == [0] * 2 + [1] * 10 + [2] * 2 + [3]


@pytest.mark.parametrize(
    ("anticlockwise", "mirrored", "shape", "corner"),
    [
        (90, False, (64, 48), (-4, 4)),
        (-90, False, (64, 48), (4, -4)),
        (180, False, (48, 64), (-4, -4)),
        (0, True, (48, 64), (4, -4)),
    ],
)
def test_a_phone_video_is_turned_upright(empty, tmp_path, anticlockwise, mirrored, shape, corner):
    def turn(stream):
        stream.set_display_rotation(anticlockwise, hflip=mirrored)

    first = greys(add(empty, record(tmp_path / "a.mov", 6, prepare=turn)))[0]
    assert first.shape == shape
    assert first[corner] > 200 > first[4, 4]


def test_a_large_video_is_scaled_down_in_proportion(empty, tmp_path):
    clip = add(empty, record(tmp_path / "a.avi", 2, size=(2560, 1440), codec="mpeg4"))
    assert greys(clip).shape[1:] == (720, 1280)


def test_a_row_a_frame_makes_each_frame_a_step(empty, tmp_path):
    rows = "".join(f"{n + 1};{n},5;{-n}\n" for n in range(50))
    steps = table(tmp_path, "Step;Reward;Jerk\n" + rows)
    clip = add(empty, record(tmp_path / "a.mp4", 50, 50), table=steps)
    data = StepData.from_bytes(clip.read_step_bytes())
    assert (clip.steps, clip.fps) == (50, 50)
    assert numbers_shown(clip).tolist() == list(range(50))
    assert data.reward.tolist() == [n + 0.5 for n in range(50)]
    assert list(data.features) == ["jerk"]


def test_timed_rows_fall_into_the_steps_that_they_span(empty, tmp_path):
    steps = table(tmp_path, "time_s,reward\n0,10\n0.5,0\n1,0\n1.5,20\n")
    clip = add(empty, record(tmp_path / "a.mp4"), table=steps)
    reward = StepData.from_bytes(clip.read_step_bytes()).reward
    assert reward == pytest.approx([1] * 10 + [0] * 20 + [2] * 10)


def test_a_column_of_remarks_is_left_out_with_a_note(empty, tmp_path):
    steps, notes = table(tmp_path, "speed,Remarks\n1,take 2\n2,\n"), []
    clip = add(empty, record(tmp_path / "a.mp4", 2), table=steps, on_note=notes.append)
    assert list(StepData.from_bytes(clip.read_step_bytes()).features) == ["speed"]
    assert "'Remarks': left out" in notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reward\n" + "1\n" * 58, "58 rows, but a.mp4 has 60 frames"),
        ("time_s,reward\n0,1\n5,1\n10,1\n", "runs from 0 s to 15 s, but a.mp4 runs from 0 s to 2"),
        ("step,reward\n0,1\n2,1\n", "row 3.*out of turn"),
        ("step,reward\n0,1\n1,much\n", "row 3.*not a number"),
        ("step,reward,speed\n0,1,\n1,1,2\n", "row 2.*empty"),
        ("step\n0\n1\n", "no rewards and no features"),
    ],
)
def test_a_table_that_does_not_match_is_refused(empty, tmp_path, text, cause):
    with pytest.raises(StudyError, match=cause):
        add(empty, record(tmp_path / "a.mp4"), table=table(tmp_path, text))
    assert not list(empty.clips_folder.iterdir())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("beep_s", [None, 1])
def test_half_a_video_is_refused(empty, tmp_path, name, beep_s):
    video = record(tmp_path / name, 300, beep_s=beep_s)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    with pytest.raises(StudyError, match=r"damaged|cut short"):
        add(empty, video)
    assert not list(empty.clips_folder.iterdir())


def test_a_playlist_is_not_followed(empty, tmp_path):
    record(tmp_path / "a.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(StudyError, match="not a video"):
        add(empty, tmp_path / "list.mp4")


def test_a_repeat_adds_nothing_and_a_namesake_replaces_nothing(empty, tmp_path):
    first = add(empty, record(tmp_path / "my run.mp4"))
    assert add(empty, tmp_path / "my run.mp4") == first
    second = add(empty, record(tmp_path / "my run.mp4", 30))
    assert empty.clips() == [first, second]
    assert (first.name, second.name) == ("my_run", "my_run-mine")  # Its agent.
    assert add(empty, record(tmp_path / "my run.mp4", 20)).name == "my_run-mine-2"


def test_a_row_a_frame_is_refused_if_its_times_are_another_videos(empty, tmp_path):
    video = record(tmp_path / "a.mp4", frames=4, fps=2)
    with pytest.raises(StudyError, match=r"span 30 s, but the frames of a\.mp4 span 1\.5 s"):
        add(empty, video, table=table(tmp_path, "time_s,reward\n0,1\n10,1\n20,1\n30,1\n"))
    assert (
        add(empty, video, table=table(tmp_path, "t,reward\n9,1\n9.5,1\n10,1\n10.5,1\n")).steps == 4
    )


def test_milliseconds_are_a_time_and_not_a_feature(empty, tmp_path):
    steps = table(tmp_path, "time_ms,reward\n0,10\n1000,20\n")
    data = StepData.from_bytes(
        add(empty, record(tmp_path / "a.mp4"), table=steps).read_step_bytes()
    )
    assert (data.features, data.reward[:20].sum()) == ({}, pytest.approx(10))


@pytest.mark.parametrize("detail", ["table", "driver", "outcome"])
def test_a_video_added_again_with_other_details_is_refused(empty, tmp_path, detail):
    video, table = record(tmp_path / "run.mp4"), tmp_path / "run.csv"
    table.write_text("speed\n" + "1\n" * 60)
    options = {"table": {"table": table}, "driver": {"driver": "me"}, "outcome": {"success": True}}
    first = add(empty, video)
    with pytest.raises(StudyError, match=f"already the clip run, with another {detail}"):
        add(empty, video, **options[detail])
    assert empty.clips() == [first]
    first.folder.rename(tmp_path / "removed")
    assert add(empty, video, **options[detail]).name == "run"


def test_sound_that_outlasts_the_picture_is_no_sign_of_a_cut(empty, tmp_path):
    assert add(empty, record(tmp_path / "a.mkv", 30, beep_s=3, sound_s=4)).steps == 20


def test_time_stamps_may_start_at_two_hours(empty, tmp_path):
    times_ms = [7_200_000 + 50 * n for n in range(20)]
    assert add(empty, record(tmp_path / "a.mkv", 20, 20, times_ms=times_ms)).steps == 20


@pytest.mark.parametrize(
    ("size", "yuv"), [((1280, 720), (63, 102, 240)), ((64, 48), (81, 90, 240))], ids=["709", "601"]
)
def test_untagged_red_stays_red_in_the_standard_of_its_size(empty, tmp_path, size, yuv):
    """`yuv` is pure red, by each standard's own table."""
    width, height = size
    planes = np.repeat(np.uint8(yuv), [width * height, width * height // 4, width * height // 4])
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", Fraction(20), width=width, height=height)
        frame = av.VideoFrame.from_ndarray(planes.reshape(-1, width), format="yuv420p")
        container.mux([*stream.encode(frame), *stream.encode()])
    with av.open(str(add(empty, tmp_path / "a.mp4").video)) as container:
        pixel = next(container.decode()).to_ndarray(format="rgb24")[20, 20]
    assert pixel == pytest.approx([255, 0, 0], abs=5)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_a_file_name_that_is_not_utf8_still_names_a_clip(empty, tmp_path):
    video = record(tmp_path / "a.mp4", 6).rename(tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert read_clip(add(empty, video, agent=None).folder).agent == r"caf\xe9"


@pytest.mark.parametrize("tabled_first", [True, False])
def test_a_clip_with_no_table_among_others_is_pointed_out(empty, tmp_path, tabled_first):
    notes = []
    videos = [
        (record(tmp_path / "full.mp4", 2), table(tmp_path, "speed\n1\n2\n")),
        (record(tmp_path / "bare.mp4", 6), None),
    ]
    for video, steps in videos if tabled_first else videos[::-1]:
        assert not any("no table" in note for note in notes)
        add(empty, video, table=steps, on_note=notes.append)
    assert notes[-1].startswith("'bare' has no table, while other clips of stack do.")
