import av
import numpy as np
import pytest

from study.clips.clip import clip_folders
from study.clips.writing import new_clip_folder, write_video


def test_keyframes_are_regular_and_no_frame_looks_ahead(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (70, 32, 32, 3), np.uint8)
    assert write_video(tmp_path / "v.mp4", map(av.VideoFrame.from_ndarray, noise), 20) == 70
    with av.open(str(tmp_path / "v.mp4")) as container:
        frames = list(container.decode())
        assert not container.streams.video[0].codec_context.has_b_frames
    assert [number for number, frame in enumerate(frames) if frame.key_frame] == [0, 30, 60]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(70) / 20)
    assert frames[0].format.name == "yuv420p"


def test_an_interrupted_clip_leaves_the_one_that_it_was_to_replace(tmp_path):
    with new_clip_folder(tmp_path / "a") as draft:
        (draft / "clip.toml").write_text("old")
        assert clip_folders(tmp_path) == []
    with pytest.raises(KeyboardInterrupt), new_clip_folder(tmp_path / "a", replace=True) as draft:
        (draft / "clip.toml").write_text("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.rglob("clip.toml")] == ["old"]


def test_a_studys_replaced_clip_is_kept(study):
    old = study.clips()[0]
    video = old.video.read_bytes()
    with new_clip_folder(old.folder, replace=True) as draft:
        (draft / "video.mp4").write_bytes(b"new")
    (kept,) = study.removed_clips_folder.glob("*/video.mp4")
    assert (kept.read_bytes(), old.video.read_bytes()) == (video, b"new")
