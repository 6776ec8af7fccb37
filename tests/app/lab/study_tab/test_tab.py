import pytest
from PySide6.QtCore import Qt

from app.lab.study_tab.draft import FIELDS, SettingsDraft
from app.lab.study_tab.file_dialog import FileDialog


@pytest.fixture
def type_in(qtbot):
    def typed(tab, key, text):
        control = tab.forms[key.rpartition(".")[0]].editors[key].control
        control.selectAll()
        qtbot.keyClicks(control, text)

    return typed


def rewrite(study, old, new):
    text = study.settings_file.read_text()
    assert old in text
    study.settings_file.write_text(text.replace(old, new, 1))


def test_every_setting_has_a_control_and_showing_them_edits_nothing(window):
    tab = window.study_tab
    assert {key for form in tab.forms.values() for key in form.editors} == set(FIELDS)
    assert not tab.edited


def test_every_tick_box_and_choice_is_saved(study, window, qtbot):
    tab = window.study_tab
    switches = {key: field.default for key, field in FIELDS.items() if field.annotation is bool}
    for key in switches:
        tab.forms[key.rpartition(".")[0]].editors[key].control.click()
    tab.forms["ratings"].editors["ratings.conditions"].boxes["unpaused"].click()
    qtbot.keyClick(tab.forms["visit"].editors["visit.block_order"].control, Qt.Key_Down)
    tab.questionnaire.form.editors["reversed"].control.click()
    assert tab.save()
    saved = SettingsDraft(study)
    assert switches and all(saved.value(key) is not was for key, was in switches.items())
    assert saved.value("ratings.conditions") == ["paused", "unpaused"]
    assert saved.value("visit.block_order") == "ratings_first"
    assert study.questionnaire().items[0].reversed


def test_a_mistake_stands_beside_its_field_until_mended_and_saving_keeps_comments(
    study, window, type_in, said
):
    rewrite(study, "timeout_s = 5.0", "timeout_s = 5.0  # Agreed with the board")
    tab, before, length = (
        window.study_tab,
        study.settings_file.read_text(),
        window.study_tab.length.text(),
    )
    type_in(tab, "ratings.timeout_s", "-1")
    assert "greater than 0" in tab.forms["ratings"].mistakes["ratings.timeout_s"].text()
    assert not tab.save() and study.settings_file.read_text() == before
    assert "Not saved" in said(window)
    type_in(tab, "ratings.timeout_s", "2,5")
    assert tab.save() and not said(window)
    assert study.settings_file.read_text() == before.replace("timeout_s = 5.0", "timeout_s = 2.5")
    type_in(tab, "comparisons.count", "0")
    assert tab.length.text() != length


def test_unsaved_edits_outlast_a_cancelled_close_and_a_change_to_the_file(
    study, window, type_in, answer, until
):
    type_in(window.study_tab, "title", "Mine")
    study.change_settings({"ratings.rollouts": 1})
    until(lambda: window.study_tab.draft.value("ratings.rollouts") == 1)
    answer("Cancel")
    assert not window.close()
    answer("Save")
    assert window.close()
    assert (study.settings().title, study.settings().ratings.rollouts) == ("Mine", 1)


@pytest.mark.parametrize(
    ("wrong", "fix"), [("timout_s = 5.0", "Did you mean timeout_s?"), ("timeout_s 5", "line")]
)
def test_a_broken_file_opens_says_what_to_fix_and_can_be_mended(
    study, open_window, monkeypatch, wrong, fix
):
    sound = study.settings_file.read_text()
    rewrite(study, "timeout_s = 5.0", wrong)
    tab = open_window(study).study_tab
    assert fix in tab.problem.text.text()

    def mend(dialog):
        assert fix in dialog.problem.text.text()
        assert dialog.editor.textCursor().block().text() == wrong
        dialog.editor.setPlainText(sound)
        dialog.accept()

    monkeypatch.setattr(FileDialog, "exec", mend)
    tab.edit_file("study.toml")
    assert not tab.problem.text.text() and study.settings_file.read_text() == sound


def test_a_section_that_is_not_a_table_is_a_mistake_that_edits_cannot_hide(study):
    study.settings_file.write_text("ratings = 3\n")
    draft = SettingsDraft(study)
    draft.edit("ratings.rollouts", 1)
    assert [mistake.key for mistake in draft.mistakes] == ["ratings"]


def test_the_questionnaire_is_edited_and_saved(study, window, qtbot):
    page, count = window.study_tab.questionnaire, len(study.questionnaire().items)
    page.add.click()
    assert not window.study_tab.save()
    qtbot.keyClicks(page.form.editors["text"].control, "Do you own a robot?")
    page.up.click()
    assert window.study_tab.save()
    items = study.questionnaire().items
    assert (items[0].text, items[1].id, len(items)) == ("Do you own a robot?", "Q1", count + 1)


def test_a_clip_plays_and_a_removed_one_is_kept_aside(study, window, answer, until):
    page, first = window.study_tab.clips, study.clips()[0]
    window.study_tab.show_page("Clips")
    until(lambda: page.player.video.step)
    answer("Remove")
    page.remove.click()
    assert first not in study.clips()
    assert (study.folder / "removed_clips" / first.name / "video.mp4").exists()
