"""The whole loop in miniature, on a walk whose best policy strides at every step."""

import json
import threading

import numpy as np
import pytest
from typer.testing import CliRunner

from app.api import Policy, Study, StudyError
from app.cli.main import root
from app.training import run
from app.training.history import read_history, training_folder
from modeling.errors import ModelError
from study.folder import Study as Folder
from study.protocol.screens import Attract, Pair
from study.store import erasure, locks
from tests.environments import Walk
from tests.visits import opened, walk
from tests.xserver import eventually


def walker():
    return Walk.make(limit=40, render_mode="rgb_array")


def hurried(observations, actions):
    return -np.ones(len(actions))


@pytest.fixture
def study(tmp_path):
    return Study.new(tmp_path / "study", "train")


def history(study):
    return read_history(Folder(study.folder))


def steps_taken(policy):
    env = walker()
    act, observation = policy.actor(env), env.reset()[0]
    for step in range(1, 41):
        observation, _, terminated, _, _ = env.step(act(observation))
        if terminated:
            return step
    return None


@pytest.mark.parametrize(("sign", "steps"), [(1, 10), (-1, None)])
def test_whether_the_episode_is_ended_or_dragged_out_is_up_to_the_answers(study, sign, steps):
    def teacher(observations, actions):
        return sign * hurried(observations, actions)

    trained = study.train(walker, teacher=teacher, labels=24, steps=6200)
    assert steps_taken(trained.policy) == steps
    assert trained.labels == len(study.comparisons()) == 24
    assert set(study.comparisons()["chosen_by"]) == {"random", "active"}
    assert study.participants()["source"].tolist() == ["simulated"]


class KilledError(Exception):
    pass


def test_it_resumes_and_asks_nothing_twice(study):
    said = []

    def report(progress):
        said.append(progress.text)
        if len(said) == 4:
            raise KilledError

    options = {"teacher": hurried, "labels": 12, "steps": 4100, "report": report}
    with pytest.raises(KilledError):
        study.train(walker, **options)
    before = history(study).checkpoints
    assert study.train(walker, **options).labels == len(study.comparisons()) == 12
    assert [each.steps for each in history(study).checkpoints[:-1]] == [c.steps for c in before]
    assert sum("to step 2,050" in text for text in said) == 1


def test_a_deletion_during_a_fit_leaves_nothing_that_rests_on_it(study):
    folder, deleted, kept_meanwhile = Folder(study.folder), [], []

    def report(progress):
        if progress.text.startswith("Training") and not deleted:
            deleted.extend(study.comparisons()["id"])
            erasure.delete(folder, study.participants()["participant"][0])
        elif "starts again" in progress.text:
            kept_meanwhile.append(list(folder.derived_folder.rglob("*")))

    study.train(walker, teacher=hurried, labels=6, steps=64, report=report)
    assert kept_meanwhile == [[]]
    assert len(history(study).answer_ids - set(deleted)) == len(history(study).answer_ids) == 6
    erasure.delete(folder, study.participants()["participant"][0])
    assert not training_folder(folder).exists()


def test_it_waits_for_people_and_the_kiosk_shows_the_pairs_that_it_queues(study, monkeypatch):
    monkeypatch.setattr(run, "_POLL_S", 0.02)
    folder, done = Folder(study.folder), []
    trainer = threading.Thread(
        target=lambda: done.append(study.train(walker, labels=24, steps=64)), daemon=True
    )
    trainer.start()
    for lacking in 24, 12:
        eventually(lambda n=lacking: history(study) and f"for {n} more" in history(study).status)
        assert locks.is_training(folder)
        with pytest.raises(StudyError, match="already training"):
            study.train(walker)
        with opened(folder) as protocol:
            walk(protocol, Pair)
            walk(protocol, Attract)
    trainer.join(120)
    assert (done[0].labels, done[0].simulated) == (24, False)
    assert "active" in set(study.comparisons()["chosen_by"])
    with pytest.raises(StudyError, match="real people's answers"):
        study.train(walker, teacher="simulated")


def test_two_objectives_give_policies_along_the_front(study, tmp_path):
    def torn(observations, actions):
        return np.column_stack([actions, 1 - actions])

    trained = study.train(walker, teacher=torn, labels=10, steps=64)
    assert [policy.weights[0] for policy in trained.policies] == [1, 0.75, 0.5, 0.25, 0]
    assert trained.policy.weights == (0.5, 0.5)
    assert np.shape(trained.learned_returns) == (5, 2)
    assert len(history(study).latest_videos) == 5
    trained.save(file := tmp_path / "front.npz")
    assert Policy.load(file, 2).weights == (0.75, 0.25)
    with pytest.raises(ModelError, match="numbered 1 to 5"):
        Policy.load(file)


def test_the_command_makes_the_study_and_saves_a_policy_that_can_be_filmed(tmp_path):
    def atrium(*arguments):
        return CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False).stdout

    folder, file = tmp_path / "new", tmp_path / "pole.npz"
    options = "--teacher", "simulated", "--labels", 6, "--steps", 64, "--save", file, "--json"
    printed = json.loads(atrium("train", "CartPole-v1", folder, *options))
    assert (printed["labels"], printed["steps"]) == (6, 64)
    assert 8 <= printed["true_return"] <= 500
    with np.load(file, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)
    atrium("clips", "record", "CartPole-v1", folder, "--policy", file, "--episodes", 1)
    assert [clip.agent for clip in Folder(folder).clips()] == ["pole"]
    with pytest.raises(ModelError, match="trained on CartPole-v1"):
        atrium("clips", "record", "Pendulum-v1", folder, "--policy", file)
    for mistake, message in (
        (["Nothing-v0"], "cannot be made"),
        (["CartPole-v1", "--teacher", "robots"], "people, simulated or"),
        (["CartPole-v1", "--labels", 0], "labels is a whole number"),
    ):
        with pytest.raises(StudyError, match=message):
            atrium("train", mistake[0], tmp_path / "other", *mistake[1:])
    assert not (tmp_path / "other").exists()
