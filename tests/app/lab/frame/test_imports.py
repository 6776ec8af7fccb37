from PySide6.QtWidgets import QMessageBox

from app.lab.frame.imports import ImportsDialog, start_import
from app.lab.frame.merging import start_merge
from study.store.erasure import delete
from study.tables.reading.options import NO_OPTIONS
from tests.inputs.tables_of_answers import bring, copy_of, held, id_of


def test_an_overlap_is_settled_with_a_button_and_an_import_undone_from_the_list(
    study, window, answer, until, said, tmp_path, monkeypatch
):
    bring(study, "Ada 1", "a.csv")
    bring(study, "Bo 1", "b.csv")
    (tmp_path / "fixed.csv").write_text("participant,value\nBo,2\n")
    answer("Replace import 2")
    start_import(window.context, "ratings", tmp_path / "fixed.csv", NO_OPTIONS)
    until(lambda: "It replaces import 2" in said(window))

    def choose_the_first(dialog):
        dialog.list.topLevelItem(0).setSelected(True)
        return dialog.go.isEnabled()

    monkeypatch.setattr(ImportsDialog, "exec", choose_the_first)
    answer("Undo")
    window.commands.imports()
    until(lambda: "Undid import 1" in said(window))
    assert held(study) == "Bo 2"


def test_a_merge_asks_about_namesakes_and_deletions(study, window, until, said, monkeypatch):
    bring(study, "Ada 1")
    copy = copy_of(study, "copy")
    delete(copy, id_of(copy, "Ada"))
    bring(study, "Bo 1")
    bring(copy, "Bo 2")

    def press(box):
        wanted = ("Different people", "Keep their answers")
        next(button for button in box.buttons() if button.text() in wanted).click()

    monkeypatch.setattr(QMessageBox, "exec", press)
    start_merge(window.context, copy.folder)
    until(lambda: "Kept 1 participant" in said(window))
    assert held(study) == "Ada 1, Bo 1, Bo 2"
