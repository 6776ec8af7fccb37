from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.clips.adding import add_video
from study.clips.playback import verify
from study.clips.step_tables import StepTable
from study.clips.steps import StepData
from study.errors import StudyError
from study.folder import Study


@pytest.fixture
def empty(tmp_path):
    study = Study(tmp_path / "study")
    study.clips_folder.mkdir(parents=True)
    study.settings_file.touch()
    return study


def record(path, frames=60, fps=30, size=(64, 48), codec="libx264", times_ms=None, prepare=None):
    """Frame i has the grey 4i, and a white patch at its top left."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps)
        stream.width, stream.height = size
        stream.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number in range(frames):
            pixels = np.full((size[1], size[0], 3), 4 * number % 240, np.uint8)
            pixels[:12, :12] = 255
            frame = av.VideoFrame.from_ndarray(pixels)
            if times_ms:
                frame.pts, frame.time_base = times_ms[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def add(study, video, **options):
    return add_video(study.folder, video, task="stack", agent="mine", **options)


def greys(clip):
    with av.open(str(clip.video)) as container:
        return np.array([frame.to_ndarray(format="rgb24")[..., 1] for frame in container.decode()])


def numbers_shown(clip):
    return np.round(greys(clip)[:, 20:, 20:].mean(axis=(1, 2)) / 4 + 0.1)


def table(folder, text):
    (folder / "steps.csv").write_text(text)
    return folder / "steps.csv"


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
    assert "'Remarks'" in notes[-1]


@given(st.lists(st.floats(-100, 100), min_size=2, max_size=80), st.integers(1, 90))
def test_matching_by_time_keeps_the_sum(values, steps):
    times_s = np.linspace(0, steps / 20, len(values), endpoint=False)
    rows = StepTable("t.csv", {"reward": np.array(values)}, times_s, [])
    assert rows.by_time("v.mp4", steps, 20).reward.sum() == pytest.approx(sum(values), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reward\n" + "1\n" * 59, "59 rows, but a.mp4 has 60 frames"),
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
def test_half_a_video_is_refused(empty, tmp_path, name):
    video = record(tmp_path / name, 300)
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
    assert (first.name, second.name) == ("my_run", "my_run-2")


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
