from PySide6.QtWidgets import QDialog

from app.lab.frame.clip_dialogs import RelabelDialog, VideosDialog
from app.lab.study_tab import clips_page
from app.lab.work import clip_jobs
from modeling.charm.fitting import finish
from study.clips.editing import remove
from study.clips.goals import task_goals
from study.clips.steps import StepData
from tests.inputs.videos import record, table


def test_several_clips_are_relabelled_and_then_removed_at_once(study, window, until, monkeypatch):
    def name_them(dialog):
        assert not dialog.go.isEnabled()
        dialog.agent.setCurrentText("ours")
        return QDialog.Accepted

    monkeypatch.setattr(RelabelDialog, "exec", name_them)
    monkeypatch.setattr(clips_page, "ask", lambda *_: "Remove")
    page, before = window.study_tab.clips, study.clips()
    until(lambda: page.table.clips)
    page.table.select([1, 3])
    page.relabel.click()
    until(lambda: [clip.agent for clip in page.table.selected] == ["ours", "ours"])
    page.remove.click()
    until(lambda: len(page.table.clips) == len(before) - 2)
    assert study.clips() == [before[0], before[2], *before[4:]]


def test_the_dialog_adds_a_video_with_its_goal_sound_and_columns(study, window, until, tmp_path):
    steps = table(tmp_path, "score,noise,speed\n" + "2,9,1\n" * 30)
    dialog = VideosDialog(window.context, [record(tmp_path / "a.mp4", 30, beep_s=0.5)], steps)
    dialog.task.setCurrentText("nut_assembly")
    assert dialog.goal.text() == task_goals(study)["nut_assembly"]
    dialog.task.setCurrentText("pouring")
    dialog.goal.setText("Pour it.")
    dialog.agent.setCurrentText("ours")
    dialog.sound.setChecked(True)
    until(dialog.go.isEnabled)
    for heading, role in (("score", "the reward"), ("noise", "left out")):
        dialog.columns.boxes[heading].setCurrentText(role)
        dialog.columns.boxes[heading].activated.emit(0)
    dialog.reject()
    finish(clip_jobs.add_videos(study.folder, *dialog.answers()))
    (clip,) = (clip for clip in study.clips() if clip.task == "pouring")
    data = StepData.from_bytes(clip.read_step_bytes())
    assert (data.reward.sum(), list(data.features), clip.sound) == (60, ["speed"], True)
    assert task_goals(study)["pouring"] == "Pour it."


def test_more_videos_are_offered_the_studys_only_task(study, window, until, tmp_path):
    remove(study, "coffee*")
    until(lambda: {clip.task for clip in window.context.open.snapshot.clips} == {"nut_assembly"})
    dialog = VideosDialog(window.context, [tmp_path / "a.mp4", tmp_path / "b.mp4"])
    _, details = dialog.answers()
    assert (details.task, details.agent) == ("nut_assembly", "")
    assert details.goal == task_goals(study)["nut_assembly"]
