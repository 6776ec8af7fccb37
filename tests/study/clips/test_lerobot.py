import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from study.clips.goals import task_goals
from study.clips.lerobot import add_lerobot, episode_numbers
from study.clips.steps import StepData
from study.errors import StudyError
from tests.inputs.videos import numbers_shown, record

CAMERA = "observation.images.top"
ROWS = {0: range(4), 1: range(4, 10)}
PATHS = {
    "v2.1": {
        "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/"
        "episode_{episode_index:06d}.mp4",
    },
    "v3.0": {
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    },
}


def rows_of(episode):
    return [
        {
            **{"observation.state": [row, -row], "action": [row], "next.reward": row / 2},
            **{"timestamp": step / 10, "frame_index": step, "episode_index": episode, "index": row},
        }
        for step, row in enumerate(ROWS[episode])
    ]


def write(root, version, cameras=(CAMERA,)):
    def file(name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    features = {key: {"dtype": "float32"} for key in rows_of(0)[0]}
    features |= {camera: {"dtype": "video"} for camera in cameras}
    info = {"codebase_version": version, "fps": 10, "chunks_size": 1000, "features": features}
    file("meta/info.json").write_text(json.dumps(info | PATHS[version]))
    episodes = [
        {"episode_index": number, "tasks": ["Push the block."], "length": len(rows)}
        for number, rows in ROWS.items()
    ]
    if version == "v2.1":
        file("meta/episodes.jsonl").write_text("\n".join(map(json.dumps, episodes)))
        for number, rows in ROWS.items():
            name = f"episode_00000{number}"
            table = pa.Table.from_pylist(rows_of(number))
            parquet.write_table(table, file(f"data/chunk-000/{name}.parquet"))
            record(file(f"videos/chunk-000/{CAMERA}/{name}.mp4"), len(rows), 10)
    else:
        for episode, rows in zip(episodes, ROWS.values(), strict=True):
            episode[f"videos/{CAMERA}/from_timestamp"] = rows[0] / 10
            for part in ("data", f"videos/{CAMERA}"):
                episode |= {f"{part}/chunk_index": 0, f"{part}/file_index": 0}
        for folder, rows in (("meta/episodes", episodes), ("data", rows_of(0) + rows_of(1))):
            table = pa.Table.from_pylist(rows)
            parquet.write_table(table, file(f"{folder}/chunk-000/file-000.parquet"))
        record(file(f"videos/{CAMERA}/chunk-000/file-000.mp4"), 10, 10)
    return root


@pytest.mark.parametrize(("version", "first_frame"), [("v2.1", 0), ("v3.0", 4)])
def test_each_episode_gets_its_own_rows_and_frames(empty, tmp_path, version, first_frame):
    _, clip = add_lerobot(empty, write(tmp_path / "push", version))
    steps = StepData.from_bytes(clip.read_step_bytes())
    assert numbers_shown(clip).tolist() == list(range(first_frame, first_frame + 6))
    assert steps.observations["state"].tolist() == [[row, -row] for row in range(4, 10)]
    assert steps.reward.tolist() == [2, 2.5, 3, 3.5, 4, 4.5]
    assert (steps.features, steps.terminated) == ({}, None)
    assert (clip.name, clip.agent, clip.fps) == ("push-1", "push", 10)
    assert task_goals(empty)[clip.task] == "Push the block."


def test_one_of_several_cameras_must_be_chosen(empty, tmp_path):
    root = write(tmp_path / "push", "v3.0", [CAMERA, "observation.images.wrist"])
    with pytest.raises(StudyError, match=r"images\.wrist.*--camera"):
        next(add_lerobot(empty, root))
    assert [clip.steps for clip in add_lerobot(empty, root, camera="top", episodes=[1])] == [6]


@pytest.mark.parametrize("damaged", ["meta/info.json", "data/*/*", "videos/*/*/*"])
def test_a_damaged_data_set_is_refused_by_name(empty, tmp_path, damaged):
    (file,) = write(tmp_path / "push", "v3.0").glob(damaged)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(StudyError, match="push"):
        list(add_lerobot(empty, tmp_path / "push"))
    assert not empty.clips()


def test_episodes_are_chosen_by_numbers_and_ranges():
    assert episode_numbers("2-4, 0,3") == [2, 3, 4, 0]
    with pytest.raises(StudyError, match="like 0-9"):
        episode_numbers("4-2")
