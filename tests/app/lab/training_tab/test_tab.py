import gymnasium
import numpy as np

from app.api import Policy
from app.api import Study as ApiStudy
from app.lab.frame.clip_dialogs import RecordDialog
from app.lab.frame.window import TRAINING
from app.lab.work import clip_jobs
from app.training.learner import PolicyLearner
from app.training.policy import save_policies
from study.folder import Study
from study.store import erasure
from tests.environments import Walk


def test_training_from_a_study_of_other_clips_gets_its_own_and_can_be_stopped(
    window, answer, until, said
):
    window.tabs.setCurrentIndex(TRAINING)
    tab = window.training_tab
    tab.form.environment.setCurrentText("Nothing-v0")
    answer("In a new study")
    tab.train.click()
    assert window.context.open.study.folder.name == "Nothing-v0-1"
    until(lambda: "Nothing-v0: cannot be made" in said(window))
    tab.train.click()
    assert (tab.train.text(), tab.form.isEnabled()) == ("Stop", False)
    tab.train.click()
    assert (tab.train.text(), tab.trainer.running) == ("Train", False)


def test_the_record_dialog_films_a_saved_policy(window, study, tmp_path):
    learner = PolicyLearner(lambda: gymnasium.make("CartPole-v1"), "CartPole-v1", (1.0,), 64, 0)
    save_policies([learner.policy()], file := tmp_path / "pole.npz")
    dialog = RecordDialog(window.context)
    dialog.environment.setCurrentText("CartPole-v1")
    dialog.episodes.setValue(1)
    dialog.policy.setText(str(file))
    list(clip_jobs.record(study.folder, *dialog.answers()))
    assert [clip.agent for clip in study.clips() if clip.task == "CartPole-v1"] == ["pole"]


def test_a_point_of_the_front_plays_its_policy_until_a_deletion(open_window, until, tmp_path):
    study = ApiStudy.new(tmp_path / "walk", "train")
    study.train(
        lambda: Walk.make(limit=40, render_mode="rgb_array"),
        teacher=lambda _, actions: np.column_stack([actions, 1 - actions]),
        labels=6,
        steps=64,
    )
    window = open_window(Study(study.folder))
    window.tabs.setCurrentIndex(TRAINING)
    tab = window.training_tab
    until(lambda: {"front-2", "learned", "true"} <= tab.page.cards.keys())
    assert (tab.form.labels.value(), tab.latest.clip.name) == (6, "video-64-3")
    plot = tab.page.cards["front-2"].plot
    plot.segment_clicked.emit(plot.figure.series[0].segments[4])
    assert tab.latest.clip.name == "video-64-5"
    window.context.file_to_write = lambda *_: tmp_path / "saved.npz"
    tab.save.click()
    assert Policy.load(tmp_path / "saved.npz", 5).weights == (0, 1)
    erasure.delete(Study(study.folder), study.participants()["participant"][0])
    until(lambda: not tab.page.cards and tab.latest.clip is None)
