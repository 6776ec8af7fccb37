import os

import pytest
from PySide6.QtCore import Qt

from app.analysis.findings import Axis, Figure, Mark, Role, Series, Statement, Table
from app.lab.widgets.findings_page import FindingsPage
from app.lab.widgets.panes import LivePane
from study.clips.clip import Segment
from study.selection import Selection
from study.store import erasure

GATED = """
import time
from app.analysis.findings import Progress, Role, Statement
from study.folder import Study

class Counting:
    def __init__(self, folder, selection):
        self.folder, self.task, self.seen = folder, selection.task, []

    def update(self):
        with Study(self.folder).open_store() as store:
            self.seen.append(store.scalar("SELECT count(*) FROM visits"))
        yield Progress(0, "At the gate")
        while (self.folder / "gate").exists():
            time.sleep(0.01)
        yield Statement("seen", Role.RESULT, f"{self.task} {self.seen}")
"""


@pytest.fixture
def pane(window, tmp_path, monkeypatch):
    (tmp_path / "gated.py").write_text(GATED)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    pane = LivePane(window.context, "gated:Counting", niceness=0)
    pane.setParent(window)
    window.context.open.changed.emit()
    return pane


def seen(pane):
    return pane.up_to_date and pane.page.statements["seen"].text


def test_new_answers_wait_for_the_update_in_hand_and_then_make_one_more(
    study, window, pane, add_visit, until
):
    (study.folder / "gate").touch()
    pane.show()
    until(lambda: pane.state.text() == "At the gate")
    for count in (1, 2):
        add_visit(study)
        until(lambda count=count: len(window.context.open.snapshot.visits) == count)
    (study.folder / "gate").unlink()
    until(lambda: seen(pane))
    assert seen(pane) == "None [0, 2]"
    pane.select(Selection(task="stack"))
    until(lambda: seen(pane))
    assert seen(pane) == "stack [2]"


def test_a_deletion_ends_the_update_that_had_read_the_visit(study, window, pane, add_visit, until):
    add_visit(study)
    until(lambda: window.context.open.snapshot.visits)
    (study.folder / "gate").touch()
    pane.show()
    until(lambda: pane.state.text() == "At the gate")
    erasure.delete(study, window.context.open.snapshot.visits[0].id)
    until(lambda: window.context.open.snapshot.deletions)
    (study.folder / "gate").unlink()
    until(lambda: seen(pane))
    assert seen(pane) == "None [0]"


def test_cancel_is_at_once_and_holds_until_resumed(study, window, pane, add_visit, until):
    (study.folder / "gate").touch()
    pane.show()
    until(lambda: pane.state.text() == "At the gate")
    pane.switch.click()
    assert not pane.worker.busy and pane.switch.text() == "Resume"
    add_visit(study)
    until(lambda: window.context.open.snapshot.visits)
    assert not pane.worker.busy
    (study.folder / "gate").unlink()
    pane.switch.click()
    until(lambda: seen(pane))
    assert seen(pane) == "None [1]"


def test_a_plot_out_of_sight_follows_a_resize_too(window, until):
    page = FindingsPage(window.context)
    page.setParent(window)
    page.resize(900, 300)
    page.show()
    for key in "abc":
        page.add(Figure(key, "t", "r", Axis("x"), Axis("y"), [Series("", Mark.LINE, [0], [0])]))
    until(lambda: not page.drawing and page.cards["c"].plot.box.width() > 700)
    plot = page.cards["c"].plot
    assert plot.visibleRegion().isEmpty()
    page.resize(600, 300)
    until(lambda: plot.box.geometry().right() < plot.width() < 600)


def test_a_point_plays_its_clip_and_a_cursor_follows_the_video(study, window, qtbot, until):
    segment = Segment(study.clips()[0].id, 10, 60)
    points = Series("", Mark.POINTS, [10, 60], [0, 1], segments=[segment] * 2)
    page = FindingsPage(window.context)
    page.setParent(window)
    page.resize(1200, 600)
    page.show()
    page.add(Figure("k", "t", "r", Axis("Step"), Axis("y"), [points], video=segment))
    until(lambda: page.cards and page.cards["k"].player.video.step == 10)
    card = page.cards["k"]

    def click(x, y):
        qtbot.mouseClick(
            card.plot.viewport(), Qt.LeftButton, pos=card.plot.pixel_of(x, y).toPoint()
        )

    click(30, 0.5)
    until(lambda: card.plot.cursor_line.value() == 30)
    click(60, 1)
    assert window.context.clip_window.player.video.segment.by_id == segment


def test_details_stay_out_of_sight_until_they_are_asked_for(window, until):
    page = FindingsPage(window.context)
    page.setParent(window)
    page.show()
    page.add(Statement("answer", Role.RESULT, "A beat B.", title="The answer"))
    until(lambda: not page.drawing)
    assert not page.details_button.isVisible()
    page.add(Table("loss", "Losses", "", ["Loss"], [["0.3"]], detail=True))
    until(lambda: not page.drawing)
    assert page.cards["answer"].isVisible()
    assert not page.cards["loss"].isVisible()
    page.details_button.click()
    assert page.cards["loss"].isVisible()
