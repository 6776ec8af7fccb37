import shutil
import subprocess
import sys
from contextlib import suppress

from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from app.lab.frame.clip_dialogs import VideosDialog
from app.lab.frame.dialogs import NewStudyDialog
from app.lab.frame.import_dialog import ImportDialog
from app.lab.frame.window import ANALYSIS
from app.lab.study_tab.drafts.outline import Step
from app.lab.study_tab.forms.settings_form import SettingsForm
from app.lab.widgets import theme
from app.plots.colours import DARK
from study.folder import Study
from study.store.erasure import UNFINISHED
from tests.inputs.films import write_clip
from tests.platforms import ON_WINDOWS


def test_the_window_imports_no_heavy_library():
    code = (
        "import sys, app.lab.frame.launch; print({'pandas', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def clips_beside_plots(pane):
    videos = (getattr(card.finding, "video", None) for card in pane.page.cards.values())
    return {video.clip for video in videos if video}


def test_one_button_fits_a_simulated_crowd_in_a_study_of_its_own(
    study, window, until, monkeypatch, tmp_path
):
    monkeypatch.setattr("app.lab.frame.window.CROWD", 6)
    window.start_crowd()
    pane = window.analysis_tab.reward
    until(lambda: len(window.context.open.snapshot.visits) == 6 and pane.up_to_date)
    assert window.badge.isVisible() and "simulated" in window.windowTitle()
    assert not pane.failure.isVisible()
    card = next(c for c in pane.page.cards.values() if "planted truth" in c.finding.title)
    assert len(card.finding.series[0].y)
    shown = clips_beside_plots(pane)
    plot, other = next(
        (c.plot, segment)
        for c in pane.page.cards.values()
        for series in getattr(c.finding, "series", ())
        for segment in series.segments
        if segment.clip not in shown
    )
    plot.segment_clicked.emit(other)
    until(lambda: pane.up_to_date)
    assert other.clip in clips_beside_plots(pane)
    cloud = pane.page.cards["reward.people"].plot
    dots = next(series for series in cloud.figure.series if series.people)
    at = cloud.pixel_of(dots.x[0], dots.y[0]).toPoint()
    QTest.mouseClick(cloud.viewport(), Qt.MouseButton.LeftButton, pos=at)
    until(lambda: pane.up_to_date)
    titles = [c.finding.title for c in pane.page.cards.values()]
    assert any(title.startswith(f"Participant {dots.people[0].name}'s") for title in titles)
    monkeypatch.setattr(window.context, "file_to_write", lambda _, name: tmp_path / name)
    card.export("SVG")
    until(lambda: not window.context.notices.tasks)
    assert "SIMULATED DATA" in next(tmp_path.glob("simulated-*.svg")).read_text()
    window.back.click()
    until(lambda: window.context.open.loaded)
    assert window.context.open.study == study and not window.context.open.snapshot.visits
    assert not window.badge.isVisible()


def test_the_analysis_tab_says_whom_the_fits_leave_out(study, window, add_visit, until):
    line = window.analysis_tab.left_out
    add_visit(study)
    add_visit(study, repeat=True)
    add_visit(study, repeat=True, excluded_reason="A test")
    until(lambda: len(window.context.open.snapshot.visits) == 3)
    assert "leave out 1 excluded visit and 1 repeat visit. To fit" in line.text()
    study.change_settings({"analysis.include_repeat_visits": True})
    until(lambda: window.context.open.snapshot.fits_repeats)
    assert line.text() == "Of 3 visits, the fits leave out 1 excluded visit."


def test_the_published_data_opens_on_its_plots(study, window, monkeypatch, tmp_path, said):
    monkeypatch.setattr(window.context, "folder", lambda _: tmp_path)
    monkeypatch.setattr(NewStudyDialog, "exec", lambda _: QDialog.Accepted)
    monkeypatch.setattr(NewStudyDialog, "folder", study.folder)
    monkeypatch.setattr(window.context.notices, "start", lambda title, call, then: then("Added."))
    window.commands.import_charm()
    assert (window.tabs.currentIndex(), said(window)) == (ANALYSIS, "Added.")


def test_a_new_study_opens_and_the_window_is_remembered(
    study, window, open_window, until, monkeypatch, tmp_path
):
    def fill_in(dialog):
        dialog.title.setText("<b>Café</b> / day 1")
        dialog.place.setText(str(tmp_path))
        dialog.preset.setCurrentText("mobt")
        return QDialog.Accepted

    monkeypatch.setattr(NewStudyDialog, "exec", fill_in)
    window.commands.new()
    made = Study(tmp_path / "b-café-b-day-1")
    until(lambda: window.context.open.study == made)
    assert made.settings().comparisons.count == 40
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.PlainText}
    window.set_appearance(theme.Appearance.DARK)
    window.tabs.setCurrentIndex(ANALYSIS)
    assert window.close()
    again = open_window(study)
    assert again.recent_studies() == [study.folder, made.folder]
    assert (again.tabs.currentIndex(), theme.current_scheme()) == (ANALYSIS, DARK)


def test_a_dropped_table_is_previewed_imported_and_exported(window, until, monkeypatch, tmp_path):
    table = tmp_path / "my ratings.csv"
    table.write_text("participant;value\nAda;Very Satisfied\nAda;-1\n")

    def look_then_agree(dialog):
        until(dialog.go.isEnabled)
        assert "Would add 2 ratings" in dialog.summary.text()
        assert not window.context.open.snapshot.visits
        dialog.accept()
        return QDialog.Accepted

    monkeypatch.setattr(ImportDialog, "exec", look_then_agree)
    window.take_files([table])
    until(lambda: window.context.open.snapshot.visits)
    monkeypatch.setattr(window.context, "folder", lambda _: tmp_path)
    window.commands.export()
    until(lambda: not window.context.notices.tasks)
    (ratings,) = (tmp_path / "study-export").rglob("*ratings*.csv")
    assert len(ratings.read_text().splitlines()) == 3


def test_a_dropped_video_becomes_a_clip(window, until, monkeypatch, tmp_path):
    def name_it(dialog):
        assert not dialog.go.isEnabled()
        dialog.task.setCurrentText("pouring")
        dialog.agent.setCurrentText("ours")
        return QDialog.Accepted

    monkeypatch.setattr(VideosDialog, "exec", name_it)
    window.take_files([write_clip(tmp_path / "film", steps=20).video])
    until(lambda: any(clip.task == "pouring" for clip in window.context.open.snapshot.clips))
    window.study_tab.show_page("Visit")
    window.study_tab.page("Visit").choose([Step.TRIALS])
    forms = window.study_tab.page("Visit").forms.findChild(SettingsForm)
    assert "pouring" in forms.rows["visit.tasks"].editor.options


def _removed(path):
    with suppress(PermissionError):
        path.unlink(missing_ok=True)
    return not path.exists()


def test_failures_are_told_and_the_study_stays_open(study, window, until, said, tmp_path):
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(tmp_path)])
    drop = QDropEvent(QPointF(), Qt.MoveAction | Qt.CopyAction, dragged, Qt.NoButton, Qt.NoModifier)
    window.dropEvent(drop)
    until(lambda: "not a study" in said(window))
    assert drop.dropAction() == Qt.CopyAction and window.context.open.study == study
    study.change_settings({"visit.tasks": ["juggling"]})
    window.start_kiosk(["--preview"])
    until(lambda: "juggling" in said(window))
    if ON_WINDOWS:  # It removes no file that is open. The window lets go for a restore's draft.
        study.backups_folder.mkdir(exist_ok=True)
        (study.backups_folder / UNFINISHED).touch()
    until(lambda: _removed(study.store_file))
    until(window.damage.isVisible)
    assert "missing" in window.damage.text.text()


def test_the_study_never_changes_under_an_open_dialog(study, window, said, tmp_path):
    other, dialog = Study.create(tmp_path / "other"), QDialog(window)
    dialog.open()
    assert not window.open_study(other.folder)
    assert window.context.open.study == study and "is ready" in said(window)
    dialog.reject()
    assert window.open_study(other.folder)


def test_a_lone_recent_study_is_read_back_from_disk(study, window, tmp_path):
    window.memory.sync()
    copy = shutil.copy(window.memory.fileName(), tmp_path / "next start.ini")
    window.memory = QSettings(str(copy), QSettings.IniFormat)
    assert window.recent_studies() == [study.folder]


def test_notices_fit_on_a_small_laptops_screen(window, qapp):
    window.context.notices.tell("Starting the kiosk.")
    window.context.notices.fail(OSError("The kiosk stopped."))
    qapp.processEvents()
    assert window.minimumSizeHint().height() < 680  # 768, less a title bar and a task bar.
