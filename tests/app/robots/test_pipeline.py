"""The whole pipeline in miniature, on the real simulator."""

import json
import shutil

import h5py
import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli.main import root
from app.robots import training
from app.robots.jobs import simulation_of
from app.robots.task_folder import TaskFolder
from modeling.saved import SavedModel
from study.clips.clip import Clip, read_clips
from study.clips.playback import pictures, verify
from study.clips.steps import StepData
from study.errors import StudyError
from study.robots.robomimic import RobomimicFile
from study.robots.tasks import TASKS

TASK = "nut_assembly"
SMALL = ("--size", "64x48", "--jobs", 1)
FEATURES = {"progress", "speed", "smoothness", "effort", "clearance", "collisions"}


def clips(*arguments):
    return CliRunner().invoke(root, ["clips", *map(str, arguments)], catch_exceptions=False).stdout


def build(folder, *more):
    sizes = ("--demonstrations", 2, "--seeds", 1, "--per-agent", 1, "--per-style", 0)
    where = (folder / "clips", "--work", folder / "work", "--task", TASK)
    return clips("build", *where, *sizes, "--epochs", 1, 2, 4, *SMALL, *more)


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    clips("demonstrate", TASK, "--count", 2, "--work", folder / "work", "--jobs", 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(vars(TASKS[TASK]), "horizon", 30)
        build(folder)
    return folder


@pytest.fixture
def task_folder(built, tmp_path):
    return TaskFolder(shutil.copytree(built / "work", tmp_path / "work"), TASK)


def test_each_agent_gets_a_scored_clip_that_says_what_drove_it(built):
    made = {clip.agent: clip for clip in read_clips(built / "clips")}
    assert made.keys() == {"minimal", "medium", "well"}
    assert made["medium"].driver.endswith("epoch 2 of training on 2 demonstrations")
    for clip in made.values():
        verify(clip)
        steps = StepData.from_bytes(clip.read_step_bytes())
        assert steps.features.keys() == FEATURES
        assert {len(values) for values in steps.arrays().values()} == {clip.steps}
        assert steps.reward.mean() < 0  # A held-out demonstration earns 0.
        assert clip.success is False
    first = next(pictures(made["well"]))
    blue, _, red, _ = np.frombuffer(first.pixels, np.uint8).reshape(-1, 4).T.astype(int)
    assert (red > blue + 100).sum() > 30  # Sawyer is in the picture.


def test_a_second_build_redoes_nothing(built):
    before = written(built)
    assert "0 of 1" in build(built)
    assert written(built) == before


def test_another_clip_of_the_same_name_is_kept(built):
    before = written(built)
    with pytest.raises(StudyError, match="another clip has this name"):
        build(built, "--size", "32x32")
    assert written(built) == before


def test_interrupted_training_ends_with_the_same_agent(built, task_folder):
    shutil.rmtree(task_folder.folder / "agents")
    next(
        progress for progress in training.train(task_folder, (1, 2, 4)) if progress.fraction == 0.5
    )
    assert [progress.fraction for progress in training.train(task_folder, (1, 2, 4))] == [
        0,
        0.75,
        1,
    ]
    resumed = SavedModel.read(task_folder.agent_file("well")).arrays
    whole = SavedModel.read(TaskFolder(built / "work", TASK).agent_file("well")).arrays
    assert resumed["head.weight"] == pytest.approx(whole["head.weight"], abs=1e-5)


def test_a_retrained_agent_is_not_credited_with_old_rollouts(task_folder):
    seeds = range(1_000_000, 1_000_001)
    assert all(path.exists() for path in task_folder.rollout_files("well", seeds).values())
    list(training.train(task_folder, (1, 2, 3)))
    assert not any(path.exists() for path in task_folder.rollout_files("well", seeds).values())


def test_an_imported_rollout_is_replayed_into_the_study(task_folder, study):
    shown = task_folder.demonstrations()[0]
    seen = {name: values[:6] for name, values in shown.observations.items()}
    steps = StepData(reward=np.arange(6.0), actions=shown.actions[:6], observations=seen)
    with study.open_store() as store:
        store.add_clip(Clip("exp_01-nut", TASK, "medium", 6, id="a"), steps.to_bytes())
    clips("replay", study.folder, *SMALL)
    (clip,) = (clip for clip in study.clips() if clip.name == "exp_01-nut")
    assert (clip.agent, clip.steps) == ("medium", 6)
    assert StepData.from_bytes(clip.read_step_bytes()).reward.tolist() == [0, 1, 2, 3, 4, 5]


@pytest.fixture
def robomimic_file(task_folder, tmp_path):
    """The last steps of two demonstrations: one with its observations, one as bare states."""
    scene = simulation_of(TASK)._environment.model.get_xml()
    settings = {"robots": ["Sawyer"], "controller_configs": {"type": "OSC_POSE"}}
    with h5py.File(tmp_path / "runs.hdf5", "w") as file:
        data = file.create_group("data")
        data.attrs["env_args"] = json.dumps({"env_name": "NutAssembly", "env_kwargs": settings})
        for number, shown in enumerate(task_folder.demonstrations()):
            group = data.create_group(f"demo_{number}")
            moved = scene.replace("\\", "/").replace("site-packages", "another/computer")
            # The second was recorded on Windows.
            group.attrs["model_file"] = (
                moved.replace("/robosuite/", "\\robosuite\\") if number else moved
            )
            group["actions"] = shown.actions[-20:]
            group["states"] = np.pad(shown.qpos[-20:], [(0, 0), (1, 21)])
            if number == 0:
                group["rewards"] = shown.observations["sparse_reward"][-20:]
                for name, values in shown.observations.items():
                    group[f"obs/{name}"] = values[-20:]
    return tmp_path / "runs.hdf5"


def test_a_file_with_one_success_is_replayed_with_no_reward_and_says_so(robomimic_file, tmp_path):
    with h5py.File(robomimic_file, "a") as file:
        del file["data/demo_1"]
    assert "have no reward" in clips("replay", robomimic_file, tmp_path / "clips", *SMALL)
    (clip,) = read_clips(tmp_path / "clips")
    assert StepData.from_bytes(clip.read_step_bytes()).reward is None


def test_a_robomimic_file_serves_as_demonstrations(robomimic_file, task_folder):
    task = "NutAssembly-Sawyer"
    clips("demonstrate", task, "--from", robomimic_file, "--work", task_folder.root, "--jobs", 1)
    taken = TaskFolder(task_folder.root, task).demonstrations()
    for theirs, ours in zip(taken, task_folder.demonstrations(), strict=True):
        assert theirs.success
        for name in ("object", "robot0_eef_pos"):
            assert theirs.observations[name] == pytest.approx(
                ours.observations[name][-20:], abs=1e-4
            )


def test_a_robomimic_file_serves_as_rollouts(robomimic_file, tmp_path):
    clips("replay", robomimic_file, tmp_path / "clips", "--only", "demo_0", *SMALL)
    (clip,) = read_clips(tmp_path / "clips")
    assert (clip.steps, clip.success, clip.driver) == (20, True, "Recorded as demo_0 in runs.hdf5")
    assert StepData.from_bytes(clip.read_step_bytes()).reward.shape == (20,)


def test_a_damaged_robomimic_file_is_named(robomimic_file, tmp_path):
    robomimic_file.write_bytes(robomimic_file.read_bytes()[:5000])
    with pytest.raises(StudyError, match=r"runs\.hdf5: not a sound robomimic"):
        clips("replay", robomimic_file, tmp_path / "clips")


def test_a_file_from_robosuite_1_5_is_read_in_the_terms_of_1_4(robomimic_file, task_folder):
    arm = {"type": "OSC_POSE", "input_type": "delta"}
    controller = {"type": "BASIC", "body_parts": {"right": arm}}
    settings = {"robots": ["Sawyer"], "controller_configs": controller}
    with h5py.File(robomimic_file, "a") as file:
        data, group = file["data"], file["data/demo_0"]
        data.attrs["env_args"] = json.dumps({"env_name": "NutAssembly", "env_kwargs": settings})
        scene = group.attrs["model_file"].replace("/mounts/", "/bases/")
        group.attrs["model_file"] = scene.replace("gripper0_", "gripper0_right_")
        group["obs/object"][...] = np.roll(group["obs/object"], 7, axis=1)
    file = RobomimicFile.open(robomimic_file)
    objects = file.episode("demo_0", simulation_of(file.task)).observations["object"]
    recorded = task_folder.demonstrations()[0].observations["object"][-20:]
    assert objects == pytest.approx(recorded, abs=1e-4)
