"""The Participants tab: every visit as it happens, beside who took part or the visit chosen."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QInputDialog,
    QLineEdit,
    QSplitter,
    QStackedWidget,
)

from app.analysis.visits import LEFT_EARLY, VisitRow
from app.lab.frame.context import LabContext
from app.lab.participants_tab.visit_view import VisitView
from app.lab.participants_tab.visits_table import VisitsTable
from app.lab.widgets.empty import invitation
from app.lab.widgets.panes import LivePane
from app.lab.widgets.parts import STRETCH, ask, button, column, frame, label, named, row
from app.lab.work import jobs
from study.records import VisitStatus

_GROUPS: dict[str, Callable[[VisitRow], object]] = {
    "All visits": bool,
    "In progress": lambda visit: visit.status == VisitStatus.IN_PROGRESS,
    "Completed": lambda visit: visit.status == VisitStatus.COMPLETED,
    "Left early": lambda visit: visit.status in LEFT_EARLY,
    "Flagged": lambda visit: visit.flags or visit.failed_checks,
    "Excluded": lambda visit: visit.excluded,
}


class ParticipantsTab(QStackedWidget):
    """The table of visits, beside one visit in full or figures of them all."""

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self.table = VisitsTable()
        self.model = self.table.visits
        self.search = QLineEdit(
            placeholderText="Find a participant or code", clearButtonEnabled=True
        )
        self.group = named(QComboBox(), "Show")
        self.group.addItems(list(_GROUPS))
        self.counts = {name: label("0", "number", wrap=False) for name in _GROUPS}
        tiles = row()
        for name, count in self.counts.items():
            tile = column(count, label(name, "muted", wrap=False), spacing=0, margin=(12, 8))
            tiles.addWidget(frame(tile, "card"), 1)
        tools = row(self.search, self.group, button("Delete by code…", self.delete_by_code))
        left = column(tiles, tools, self.table, spacing=10)
        left.setContentsMargins(0, 0, 0, 12)

        self.everyone = LivePane(context, "app.analysis.kept.analyses:KeptParticipants")
        self.everyone.status.setParent(self.everyone)
        self.everyone.status.hide()
        self.visit = VisitView(context)
        self._right = QStackedWidget()
        self._right.setMinimumWidth(340)
        self._right.addWidget(self.everyone)
        self._right.addWidget(self.visit)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=12)
        self.splitter.addWidget(frame(left))
        self.splitter.addWidget(self._right)
        self.splitter.setSizes([940, 390])
        whole = column(self.splitter)
        whole.setContentsMargins(16, 12, 4, 0)
        self.addWidget(frame(whole))
        text = (
            "Each visit appears here as it happens, with its progress and any sign of carelessness."
        )
        self.addWidget(
            frame(column(invitation(context, "No visits yet", text), STRETCH, margin=16))
        )

        self.search.textChanged.connect(self._filter)
        self.group.currentIndexChanged.connect(self._filter)
        self.table.choice_changed.connect(self._show_chosen)
        self.visit.closed.connect(self.table.clearSelection)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)

    def delete_by_code(self) -> None:
        question = "The code that the participant was shown:"
        code, agreed = QInputDialog.getText(self._context.window, "Delete by code", question)
        warning = f"Delete the visit with the code {code.strip()} for good, from the backups too?"
        if (
            agreed
            and code.strip()
            and ask(self._context.window, "Delete by code", warning, "Delete")
        ):
            self._context.start("Deleting", jobs.delete_by_code, code)

    def showEvent(self, _: QShowEvent) -> None:
        self._study_changed()

    def _study_opened(self) -> None:
        self.table.clearSelection()
        self.search.clear()
        self.group.setCurrentIndex(0)
        self._study_changed()

    def _study_changed(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._context.open.snapshot
        unused = not (snapshot.visits or snapshot.refusals or snapshot.deletions)
        self.setCurrentIndex(int(self._context.open.loaded and unused))
        if snapshot.visits is self.model.all:
            return
        self.model.set_visits(snapshot.visits)
        for name, belongs in _GROUPS.items():
            self.counts[name].setText(f"{sum(1 for _ in filter(belongs, snapshot.visits)):,}")

    def _filter(self) -> None:
        belongs, sought = _GROUPS[self.group.currentText()], _search_key(self.search.text())

        def matches(visit: VisitRow) -> object:
            names = (visit.id, visit.label or "", visit.code or "")
            return belongs(visit) and any(sought in _search_key(name) for name in names)

        self.model.set_filter(matches if sought else belongs)

    def _show_chosen(self) -> None:
        chosen = self.table.chosen()
        self.visit.display(chosen)
        self._right.setCurrentWidget(self.visit if chosen else self.everyone)


def _search_key(text: str) -> str:
    return text.casefold().replace("-", "").replace(" ", "")
