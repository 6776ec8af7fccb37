"""A page of findings with the worker that fills it, its progress and its Cancel button."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from app.analysis.findings import UNFINISHED, Finding, Progress
from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.widgets.findings_page import FindingsPage
from app.lab.widgets.parts import ElidedLabel, ProgressBar, button, column, frame, row
from app.lab.work import analysing
from app.lab.work.messages import Failed
from app.lab.work.worker import Worker
from study.clips.clip import Segment
from study.selection import EVERYTHING, Selection

_LEAST_REST_S = 0.2
_MOST_REST_S = 20.0


class Pane(QWidget):
    """A page of findings, with the worker that fills it.

    `status` is the strip with the progress, which the owner places.
    """

    def __init__(self, context: LabContext, niceness: int = 10) -> None:
        super().__init__()
        self.page = FindingsPage(context)
        self.worker = Worker(self, niceness)
        self._details = ""
        self.failure = Notice("failure", "", ("Copy details", self._copy_details))
        self.failure.hide()
        self.stack = column(self.failure, self.page)
        self.setLayout(self.stack)
        self.state, self._bar = ElidedLabel("muted"), ProgressBar()
        self.switch = button("Cancel", self.toggle, "quiet")
        self.status = frame(row(self.state, self._bar, self.switch))
        self.status.layout().setStretch(0, 1)  # type: ignore[union-attr]
        self._show_state("", None)

    def run(self, call: Callable[[], analysing.Changes]) -> None:
        self._send(call)
        self._bar.set_fraction(0)
        self._show_state("Working…", "Cancel")

    def _send(self, call: Callable[[], analysing.Changes]) -> None:
        self.worker.run(call, yielded=self._found, returned=self._finished, failed=self._failed)

    def toggle(self) -> None:
        self.worker.stop()
        self._show_state("Cancelled. What is shown may be unfinished.", None)

    def clear(self) -> None:
        if self.worker.busy:
            self.worker.stop()
        self.page.keep_only()
        self.failure.hide()
        self._show_state("", None)

    def _found(self, finding: Finding) -> None:
        self.failure.hide()
        if isinstance(finding, Progress):
            self._bar.set_fraction(finding.fraction)
            self.state.setText(finding.text)
        else:
            self.page.add(finding)

    def _finished(self, keys: list[str]) -> None:
        self.page.keep_only(keys)
        self._show_state("Finished", None)

    def _failed(self, failure: Failed) -> None:
        self._details = failure.details or failure.text
        self.failure.say(failure.text)
        self._show_state("Stopped", None)

    def _show_state(self, text: str, action: str | None) -> None:
        self.state.setText(text)
        self.page.set_placeholder("Working…" if self.worker.busy else "")
        self._bar.setVisible(self.worker.busy)
        self.switch.setText(action or "")
        self.switch.setVisible(action is not None)

    def _copy_details(self) -> None:
        QApplication.clipboard().setText(self._details)


class LivePane(Pane):
    """A pane that follows the open study while it is on show.

    New answers never interrupt an update: the next one starts after it, and after a rest in
    proportion to its length. An exclusion, a deletion or a new filter starts over at once.
    """

    def __init__(self, context: LabContext, analysis: str, niceness: int = 10) -> None:
        super().__init__(context, niceness)
        self._open, self._analysis = context.open, analysis
        self._selection = EVERYTHING
        self._stale = self._afresh = True
        self._paused = self._follows_another = self._is_unfinished = False
        self._basis: object = None
        self._clip: str | None = None
        self._person: str | None = None
        self._started_at = 0.0
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._update_if_due)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)

    @property
    def up_to_date(self) -> bool:
        return not (self._stale or self.worker.busy or self.page.drawing)

    def select(self, selection: Selection) -> None:
        if selection != self._selection:
            self._selection = selection
            self._start_over()

    def follow(self, segment: Segment) -> None:
        """For an analysis that draws one clip of each task in detail: make it this one."""
        self._clip = segment.clip
        self._update_soon()

    def single_out(self, person: str) -> None:
        """For an analysis that can single a person out: choose this one or, if chosen, nobody."""
        self._person = "" if person == self._person else person
        if self._person:
            self.page.scroll_to_video()
        self._update_soon()

    def _update_soon(self) -> None:
        self._stale = True
        self._rest.stop()
        self._update_if_due()

    def run(self, call: Callable[[], analysing.Changes]) -> None:
        if self._is_unfinished:  # One piece of work goes on, so its progress stays as it is.
            self._send(call)
        else:
            super().run(call)
        self._is_unfinished = False

    def toggle(self) -> None:
        if self.worker.busy or self._is_unfinished:
            self.worker.stop()
            self._is_unfinished = False
            self._paused = self._stale = self._afresh = True
            self._show_state("Cancelled. What is shown may be out of date.", "Resume")
        else:
            self._paused, self._stale = False, True
            self._rest.stop()
            self._update_if_due()

    def showEvent(self, _: QShowEvent) -> None:
        self._update_if_due()

    def _study_opened(self) -> None:
        # The worker may still hold what it learned from the last study.
        self.worker.stop()
        self._basis = self._clip = self._person = None
        self._start_over()

    def _study_changed(self) -> None:
        snapshot = self._open.snapshot
        excluded = {v.id for v in snapshot.visits if v.excluded_reason}
        basis = (snapshot.simulated, excluded, snapshot.deletions, snapshot.fits_repeats)
        self._stale = True
        if basis == self._basis:
            self._update_if_due()
        else:
            self._basis, self.page.simulated = basis, snapshot.simulated
            self._start_over(let_finish=not (self.page.cards or excluded or snapshot.deletions))

    def _start_over(self, *, let_finish: bool = False) -> None:
        if not (let_finish and self.worker.busy):
            self.clear()
            self._afresh = True
        self._stale, self._paused, self._is_unfinished = True, False, False
        self._rest.stop()
        self._update_if_due()

    def _update_if_due(self) -> None:
        waiting = self._paused or self.worker.busy or self._rest.isActive()
        if self._stale and self._open.loaded and self.isVisible() and not waiting:
            folder = self._open.study.folder
            self._follows_another = bool(self.page.cards or self.page.statements)
            update = partial(analysing.update, self._analysis, folder, self._selection)
            self.run(partial(update, afresh=self._afresh, clip=self._clip, person=self._person))
            self._stale = self._afresh = False
            self._started_at = time.monotonic()

    def _finished(self, keys: list[str]) -> None:
        self._is_unfinished = UNFINISHED.key in keys
        if self._is_unfinished:
            self.page.keep_only(keys)
            self._stale = True
        else:
            super()._finished(keys)
            self._show_state("New answers are next" if self._stale else "Up to date", None)
        rest_s = (time.monotonic() - self._started_at) / 4
        self._rest.start(round(1000 * min(max(rest_s, _LEAST_REST_S), _MOST_REST_S)))

    def _failed(self, failure: Failed) -> None:
        """An earlier update's figures go: nothing would say that they are out of date."""
        super()._failed(failure)
        if self._follows_another:
            self.page.keep_only()
        self._afresh = True
        self._show_state("Stopped", "Try again")
        self._rest.start(round(1000 * (_MOST_REST_S if failure.details else _LEAST_REST_S)))
