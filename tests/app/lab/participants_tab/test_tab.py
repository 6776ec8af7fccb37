import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from app.lab.frame.window import PARTICIPANTS
from study.folder import Study


@pytest.fixture
def tab(window):
    window.tabs.setCurrentIndex(PARTICIPANTS)
    return window.participants_tab


def stored(study):
    with study.open_store() as store:
        return {visit.label: visit.excluded_reason for visit in store.visits()}


def test_the_choice_follows_its_visit_and_an_exclusion_can_be_undone(
    study, tab, add_visit, until, monkeypatch
):
    add_visit(study, [1, 2], label="early", started_at="2030-01-01T10:30:00+02:00")
    until(lambda: tab.model.shown)
    tab.table.selectRow(0)
    add_visit(study, label="late", started_at="2030-01-01T09:00:00+00:00")
    until(lambda: len(tab.model.shown) == 2)
    assert [visit.label for visit in tab.model.shown] == ["late", "early"]
    tab.table.sortByColumn(6, Qt.AscendingOrder)
    until(lambda: tab.visit.page.cards)
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("A test", True))
    tab.visit.exclude.click()
    until(lambda: tab.counts["Excluded"].text() == "1")
    assert stored(study) == {"early": "A test", "late": None}
    tab.visit.include.click()
    until(lambda: tab.counts["Excluded"].text() == "0")
    assert stored(study) == {"early": None, "late": None}


def test_a_visit_is_found_and_deleted_by_its_code_once_confirmed(
    study, window, tab, add_visit, until, answer, monkeypatch
):
    code = add_visit(study, label="goes").code.lower().replace("-", " ")
    add_visit(study, label="stays")
    until(lambda: len(tab.model.shown) == 2)
    tab.search.setText(code)
    tab.table.selectRow(0)
    assert [visit.label for visit in tab.model.shown] == ["goes"]
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: (code, True))
    answer("Cancel")
    tab.delete_by_code()
    assert not window.context.notices.tasks
    answer("Delete")
    tab.delete_by_code()
    until(lambda: not tab.model.shown and not window.context.notices.tasks)
    assert list(stored(study)) == ["stays"] and not tab.visit.visits


def test_a_visit_that_a_check_excludes_is_counted_as_excluded(
    open_window, add_visit, until, tmp_path
):
    study = Study.create(tmp_path / "museum", "compare")
    for answer in 2, 5:
        ended = "2030-01-01T09:00:00+00:00"
        add_visit(study, responses={"attention": answer}, debriefed=True, ended_at=ended)
    window = open_window(study)
    window.tabs.setCurrentIndex(PARTICIPANTS)
    until(lambda: window.participants_tab.counts["All visits"].text() == "2")
    assert window.participants_tab.counts["Excluded"].text() == "1"
