"""The chosen visits: what they answered, and the buttons that exclude or delete them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from app.analysis.visits import LEFT_EARLY, VisitRow, in_words
from app.lab.frame.context import LabContext
from app.lab.participants_tab.visits_model import name_of, notes_on, started
from app.lab.widgets.findings_page import FindingsPage, Shown
from app.lab.widgets.parts import STRETCH, ElidedLabel, ask, button, card, column, label, row
from app.lab.work import jobs, watching

_REASONS = ("Careless answers", "A test by the research team", "Did not understand the task")


class VisitView(QWidget):
    """The chosen visits' answers, under the buttons that exclude or delete them."""

    closed = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self.visits: Sequence[VisitRow] = ()
        self._name, self._facts = ElidedLabel("heading"), label(kind="muted")
        self.exclude = button("Exclude…", self._exclude)
        self.include = button("Include again", lambda: self._set_reason(self.visits, None))
        self.delete = button("Delete…", self._delete)
        top = row(self._name, button("Back to everyone", self.closed.emit, "quiet"))
        top.setStretch(0, 1)
        about = card(top, self._facts, row(self.exclude, self.include, self.delete, STRETCH))
        self.page = FindingsPage(context)
        header = column(about)
        header.setContentsMargins(0, 0, 16, 0)
        self.setLayout(column(header, self.page, spacing=12))

    def display(self, visits: Sequence[VisitRow]) -> None:
        if visits == self.visits:
            return
        if [visit.id for visit in visits] != [visit.id for visit in self.visits]:
            self.page.set_placeholder("")
            self.page.keep_only()
        self.visits = visits
        self.exclude.setVisible(any(not visit.excluded_reason for visit in visits))
        self.include.setVisible(any(visit.excluded_reason for visit in visits))
        self.delete.setVisible(len(visits) == 1)
        if len(visits) != 1:
            self._name.setText(f"{len(visits):,} visits")
            self._facts.setText("Choose one alone to see its answers.")
            return
        visit = visits[0]
        self._name.setText(f"Participant {name_of(visit)}")
        self._facts.setText(_facts(visit))
        self.page.simulated = self._context.open.snapshot.simulated
        self._context.open.ask(watching.open_visit, visit.id, then=partial(self._draw, visits))

    def _draw(self, visits: Sequence[VisitRow], findings: list[Shown]) -> None:
        if visits is self.visits:
            self.page.set_placeholder("" if findings else "This visit has no answers.")
            for finding in findings:
                self.page.add(finding)

    def _exclude(self) -> None:
        visits = [visit for visit in self.visits if not visit.excluded_reason]
        used = (visit.excluded_reason for visit in self._context.open.snapshot.visits)
        reasons = list(dict.fromkeys([*filter(None, used), *_REASONS]))
        question = "Fits and reports will leave the answers out, and count them.\nThe reason:"
        reason, agreed = QInputDialog.getItem(self, "Exclude", question, reasons)
        if agreed:
            self._set_reason(visits, reason.strip())

    def _set_reason(self, visits: Sequence[VisitRow], reason: str | None) -> None:
        ids = [visit.id for visit in visits if bool(visit.excluded_reason) == (reason is None)]
        self._context.start(
            "Including" if reason is None else "Excluding", jobs.exclude, ids, reason
        )

    def _delete(self) -> None:
        visit = self.visits[0]
        question = (
            f"Delete participant {name_of(visit)} for good, from the backups too?\n\n"
            f"{_facts(visit)}\n\n"
            "This cannot be undone. To leave answers out of the fits, exclude them instead."
        )
        if ask(self._context.window, "Delete a visit", question, "Delete"):
            self._context.start("Deleting", jobs.delete, visit.id)


def _facts(visit: VisitRow) -> str:
    at = f" at: {visit.stage}" if visit.status in LEFT_EARLY and visit.stage else ""
    about = {
        "Condition": visit.condition,
        "Language": visit.language,
        "Kiosk": visit.kiosk,
        "Code": visit.code,
    }
    when = " · ".join(filter(None, [started(visit), in_words(visit.status) + at]))
    where = " · ".join(f"{name}: {value}" for name, value in about.items() if value)
    counts = (
        f"Items: {visit.responses:,} · "
        + "".join(f"{in_words(kind)}: {count:,} · " for kind, count in visit.answers.items())
        + f"Timeouts: {visit.timeouts:,}"
    )
    return "\n".join(filter(None, [when, where, counts, notes_on(visit)]))
