"""What the window has to say: results and failures, and the progress of long tasks."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from app.analysis.findings import Progress
from app.lab.widgets.parts import ElidedLabel, ProgressBar, button, column, label, row, tooltip
from app.lab.work.messages import Failed
from app.lab.work.worker import Worker

_MOST_NOTICES = 3
_LONGEST_TEXT = 700
_NEWS_MS = 20_000

Offer = tuple[str, Callable[[], object]]


class Notice(QFrame):
    """A strip of text. `kind` is news or failure; each offer is a button."""

    def __init__(self, kind: str, text: str = "", *offers: Offer) -> None:
        super().__init__()
        self.setProperty("kind", kind)
        self.text = label(text)
        layout = row(self.text, margin=(12, 7))
        layout.setStretch(0, 1)
        for words, action in offers:
            layout.addWidget(button(words, action, "quiet"))
        self.setLayout(layout)

    def say(self, text: str) -> None:
        """Show the text, or with none, hide."""
        self.text.setText(text)
        self.setVisible(bool(text))


class JobStrip(QFrame):
    """A strip with the progress of a job, and the worker that runs it."""

    def __init__(self, title: str, cancel: Callable[["JobStrip"], object]) -> None:
        super().__init__()
        self.setProperty("kind", "news")
        self.title, self.worker = title, Worker(self)
        self._bar, self._step = ProgressBar(), ElidedLabel("muted")
        stop = button("Cancel", lambda: cancel(self), "quiet")
        layout = row(
            label(title, "strong", wrap=False), self._step, self._bar, stop, margin=(12, 7)
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def advance(self, progress: Progress) -> None:
        self._bar.set_fraction(progress.fraction or None)  # An empty bar looks like no work.
        self._step.setText(progress.text)


class Notices(QWidget):
    """The stack of notices and tasks at the window's foot, where none interrupts or is missed."""

    def __init__(self) -> None:
        super().__init__()
        self._stack = column(spacing=6, margin=(16, 8))
        self.setLayout(self._stack)
        self.shown: list[Notice] = []
        self.tasks: list[JobStrip] = []
        self.hide()

    def tell(self, text: str, *offers: Offer) -> None:
        """Good news goes by itself, unless there is more to it than a line."""
        notice = self._add("news", text, offers)
        if "\n" not in text:
            QTimer.singleShot(_NEWS_MS, notice, lambda: self._remove(notice))

    def fail(self, failure: Failed | Exception) -> None:
        if isinstance(failure, Exception):
            failure = Failed.of(failure)
        details = failure.details
        copy = ("Copy details", lambda: QApplication.clipboard().setText(details))
        self._add("failure", failure.text, (copy,) if details else ())

    def start(
        self, title: str, call: Callable[[], object], then: Callable[[Any], object] | None = None
    ) -> JobStrip:
        """Run a call in a worker of its own. `then` gets its result, which by default is told."""
        task = JobStrip(title, self.cancel)

        def returned(result: object) -> None:
            self._remove(task)
            (then or self.tell)(result)  # type: ignore[arg-type]

        def failed(failure: Failed) -> None:
            self._remove(task)
            self.fail(failure)

        task.worker.run(call, returned=returned, failed=failed, yielded=task.advance)
        self.tasks.append(task)
        self._stack.addWidget(task)
        self.show()
        return task

    def cancel(self, task: JobStrip) -> None:
        self._remove(task)
        self.tell(f"{task.title}: cancelled.")

    def withdraw(self, text: str) -> None:
        """Take back what is no longer true."""
        for notice in [notice for notice in self.shown if notice.text.text() == text]:
            self._remove(notice)

    def clear(self) -> None:
        for notice in list(self.shown):
            self._remove(notice)

    def _add(self, kind: str, text: str, offers: tuple[Offer, ...]) -> Notice:
        brief = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
        self.withdraw(brief)
        if len(self.shown) >= _MOST_NOTICES:
            self._remove(self.shown[0])
        notice: Notice = Notice(kind, brief, *offers, ("Dismiss", lambda: self._remove(notice)))
        notice.setToolTip(tooltip(text) if brief != text else "")
        self.shown.append(notice)
        self._stack.addWidget(notice)
        self.show()
        return notice

    def _remove(self, strip: Notice | JobStrip) -> None:
        if isinstance(strip, JobStrip):
            strip.worker.stop()
        self.tasks = [task for task in self.tasks if task is not strip]
        self.shown = [notice for notice in self.shown if notice is not strip]
        strip.hide()
        strip.deleteLater()
        self.setVisible(bool(self.tasks or self.shown))
