import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication, QMenu

from app.lab.study_tab.drafts.fields import FIELDS, STEPS_OF
from app.lab.study_tab.drafts.outline import STEP_SETTINGS, Step
from app.lab.study_tab.drafts.questions import Position
from app.lab.study_tab.file_dialog import FileDialog
from app.lab.study_tab.forms.apply_dialog import ApplyDialog
from app.lab.study_tab.forms.form import Form
from app.lab.study_tab.forms.settings_form import SettingsForm
from app.lab.study_tab.tab import PAGES
from app.lab.study_tab.visit.scale_dialog import ScaleDialog
from study.design.questionnaire import When
from study.design.settings import CONDITION_SETTINGS
from study.folder import Study


def visit_page(tab, *targets):
    tab.show_page("Visit")
    tab.page("Visit").choose(targets)
    return tab.page("Visit")


def setting_rows(tab):
    """Each setting's row, once every page and step has been turned to."""
    for name in PAGES:
        tab.show_page(name)
    for step in STEP_SETTINGS:
        visit_page(tab, step)
    return {key: row for form in tab.findChildren(SettingsForm) for key, row in form.rows.items()}


@pytest.fixture
def type_in(qtbot):
    def typed(row, text):
        row.editor.control.selectAll()
        qtbot.keyClicks(row.editor.control, text)

    return typed


def rewrite(study, old, new):
    text = study.settings_file.read_text()
    assert old in text
    study.settings_file.write_text(text.replace(old, new, 1))


def test_every_setting_has_a_control_that_is_saved_and_showing_them_edits_nothing(
    study, window, qtbot
):
    tab = window.study_tab
    rows = setting_rows(tab)
    assert set(rows) == set(FIELDS) - {"factors", "languages", *STEPS_OF.values()}
    assert not tab.edited
    switches = {key: field.default for key, field in FIELDS.items() if field.annotation is bool}
    for key in switches:
        rows[key].editor.control.click()
    rows["debriefing.text"].editor.control.setPlainText("The truth")
    rows["ratings.conditions"].editor.box("unpaused").setCheckState(Qt.Checked)
    qtbot.keyClick(rows["visit.block_order"].editor.control, Qt.Key_Down)
    assert tab.save()
    saved = study.settings().model_dump(mode="json")
    assert all(saved[k.split(".")[0]][k.split(".")[1]] is not was for k, was in switches.items())
    assert saved["ratings"]["conditions"] == ["paused", "unpaused"]
    assert saved["visit"]["block_order"] == "ratings_first"


def test_a_mistake_stands_beside_its_field_until_mended_and_saving_keeps_comments(
    study, window, type_in, said, until
):
    rewrite(study, "timeout_s = 5.0", "timeout_s = 5.0  # Agreed with the board")
    tab, before = window.study_tab, study.settings_file.read_text()
    rows = setting_rows(tab)
    type_in(timeout := rows["ratings.timeout_s"], "-1")
    assert not tab.save() and study.settings_file.read_text() == before
    assert timeout.mistake.isVisible() and "greater than 0" in timeout.mistake.text()
    assert "Not saved" in said(window)
    type_in(timeout, "2,5")
    assert tab.save() and not said(window)
    assert study.settings_file.read_text() == before.replace("timeout_s = 5.0", "timeout_s = 2.5")
    until(lambda: "min" in tab.length.text())
    for key in ("comparisons.count", "ratings.rollouts"):
        type_in(rows[key], "0")
    until(lambda: "“Comparisons › Pairs” are both 0" in tab.length.text())


def test_a_length_counted_in_steps_is_shown_and_set_in_seconds(study, window, type_in):
    length = setting_rows(window.study_tab)["ratings.window_s"]
    visit_page(window.study_tab, Step.RATINGS)
    assert length.editor.control.text() == "1.5"  # 30 steps, at 20 a second
    type_in(length, "0.5")
    assert window.study_tab.save()
    assert study.settings().ratings.steps_between_prompts(900, 20) == 10


def test_unsaved_edits_outlast_a_cancelled_close_and_a_change_to_the_file(
    study, window, type_in, answer, until
):
    type_in(window.study_tab.findChild(SettingsForm).rows["title"], "Mine")
    study.change_settings({"ratings.rollouts": 1})
    until(lambda: window.study_tab.draft.setting("ratings.rollouts") == 1)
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


def test_empty_lines_between_two_answers_are_points_and_no_answers_is_said_plainly(study, window):
    answers = visit_page(window.study_tab, Position("item Q1")).forms.item_form.rows["options"]
    answers.editor.control.setPlainText("")
    assert answers.mistake.text() == "⚠ Write 2 to 11 answers, one on each line."
    answers.editor.control.setPlainText("Machinelike\n\n\n\nHumanlike\n")
    assert answers.about.text().startswith("5 points") and window.study_tab.save()
    assert study.questionnaire().items[0].options == ("Machinelike", "", "", "", "Humanlike")


def test_a_number_with_a_right_range_tests_eligibility(study, window, type_in):
    page = visit_page(window.study_tab, When.BEFORE)
    page.add_question("number")
    rows = page.forms.item_form.rows
    type_in(rows["text"], "How old are you?")
    for name, value in (("check", "eligibility"), ("if_wrong", "end")):
        rows[name].editor.edited.emit(value)
    assert rows["right_range"].mistake.isVisible() and not rows["right"].cell.isVisible()
    for side, end in zip(rows["right_range"].editor.sides, (18, 99), strict=True):
        side.control.insert(str(end))
    assert window.study_tab.save()
    item = study.questionnaire().items[-1]
    assert (item.kind, item.right_range, item.if_wrong) == ("number", (18, 99), "end")


def test_a_pasted_scale_is_added_where_chosen_and_its_questions_are_edited_together(
    study, window, type_in, monkeypatch
):
    def paste(dialog):
        dialog.form.rows["lines"].editor.control.setPlainText("It is kind\nIt is <b>cold (R)")
        dialog.accept()
        assert "Give the scale a name" in dialog.problem.text.text()
        type_in(dialog.form.rows["name"], "warmth")
        dialog.accept()

    monkeypatch.setattr(ScaleDialog, "exec", paste)
    page = visit_page(window.study_tab, When.AFTER_AGENT)
    page.add_scale()
    page.forms.item_form.rows["required"].editor.control.click()
    assert window.study_tab.save()
    design = study.design()
    (added,) = design.pages(None, When.AFTER_AGENT)
    assert [
        (i.id, i.text, i.reversed, i.required) for i in design.asked.items if i.id in added.items
    ] == [
        ("warmth_1", "It is kind", False, True),
        ("warmth_2", "It is <b>cold", True, True),
    ]


def test_a_factor_is_added_with_its_pages_and_a_condition_changes_any_setting(
    study, window, type_in, monkeypatch
):
    def fill(dialog):
        rows = dialog.findChild(Form).rows
        type_in(rows["name"], "told")
        rows["names"].editor.control.setPlainText("alone\nsteered")
        dialog.accept()
        return True

    monkeypatch.setattr(ApplyDialog, "exec", fill)
    tab = window.study_tab
    tab.show_page("Conditions")
    page = tab.page("Conditions")
    page.add.click()
    for words in ("By itself", "By a person"):
        assert not tab.save()  # It turns to the page that has no text yet.
        type_in(tab.page("Visit").forms.page_form.rows["text"], words)
    tab.show_page("Conditions")
    menu = page.forms["steered"].findChild(QMenu)
    menu.aboutToShow.emit()
    offered = [action for section in menu.findChildren(QMenu) for action in section.actions()]
    assert len(offered) == len(CONDITION_SETTINGS) - len(STEPS_OF)
    next(action for action in offered if action.text() == "Pairs").trigger()
    type_in(page.forms["steered"].rows["settings:comparisons.count"], "2")
    assert tab.save()
    design = study.design()
    for name, text, pairs in (("alone", "By itself", 15), ("steered", "By a person", 2)):
        assert [page.text for page in design.pages(name, When.BEFORE) if page.text] == [text]
        assert design.settings.in_condition(name).comparisons.count == pairs


def test_the_wording_is_typed_or_pasted_and_a_cell_still_open_is_saved(study, window, qtbot, said):
    study.change_settings({"languages": ["en", "fr"]})
    tab = window.study_tab
    tab.draft.reload()
    tab.show_page("Wording")
    window.activateWindow()
    page = tab.page("Wording")
    page.search.setText("repeat.")
    page.table.selectColumn(2)
    QApplication.clipboard().setText("Déjà venu ?\nNon\n")
    page.table.paste()
    assert "Nothing was pasted" in said(window) and not tab.edited
    QApplication.clipboard().setText('"Déjà\nvenu ?"\nNon\nOui\n')
    page.table.paste()
    page.table.setCurrentIndex(page.table.model().index(2, 2))
    accented = QInputMethodEvent()
    accented.setCommitString("É")
    QApplication.sendEvent(page.table, accented)
    qtbot.waitUntil(lambda: page.table.isAncestorOf(QApplication.focusWidget()))
    qtbot.keyClicks(QApplication.focusWidget(), "videmment")
    assert tab.save()
    words = study.design().words("fr")
    said_in_french = [words(f"repeat.{key}") for key in ("question", "no", "yes")]
    assert said_in_french == ["Déjà\nvenu ?", "Non", "Évidemment"]


def test_the_old_translation_of_a_reworded_question_is_not_kept_unasked(
    tmp_path, open_window, type_in, answer
):
    study = Study.create(tmp_path / "museum", "compare")
    tab = open_window(study).study_tab
    type_in(visit_page(tab, Position("age")).forms.item_form.rows["text"], "How tall are you?")
    assert tab.gaps.text() == "1 text to translate"
    answer("Cancel")
    assert not tab.save()
    answer("Clear them")
    assert tab.save()
    assert study.design().missing_translations([]) == {"es": ["items.age.text"]}


def test_a_clip_plays_and_a_removed_one_is_kept_aside(study, window, answer, until):
    page, first = window.study_tab.clips, study.clips()[0]
    window.study_tab.show_page("Clips")
    until(lambda: page.player.video.step)
    answer("Remove")
    page.remove.click()
    until(lambda: first not in window.context.open.snapshot.clips)
    assert (study.folder / "removed_clips" / first.name / "video.mp4").exists()
