"""The view of the visits, whose selection follows them as rows come, go and move."""

from itertools import groupby

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtWidgets import QTableView

from app.analysis.visits import VisitRow
from app.lab.participants_tab.visits_model import COLUMNS, STARTED, VisitsModel

_FLAG = QItemSelectionModel.SelectionFlag


class VisitsTable(QTableView):
    """The table of visits.

    Qt would carry a selection over cell by cell, which stalls on thousands: this uses rows.
    """

    choice_changed = Signal()

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName("Visits")
        self.visits = VisitsModel(self)
        self.setModel(self.visits)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(30)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        # With a selection model of its own, the header does not ask after every selected cell.
        header.setSelectionModel(QItemSelectionModel(self.visits, self))
        header.setSortIndicator(STARTED, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        for i, column in enumerate(COLUMNS):
            self.setColumnWidth(i, column.width)
        self._chosen: set[str] = set()
        self._current: str | None = None
        self.visits.modelAboutToBeReset.connect(self._remember)
        self.visits.modelReset.connect(self._recall)
        self.visits.modelReset.connect(self._hide_empty_columns)
        self.selectionModel().selectionChanged.connect(self.choice_changed)

    def chosen(self) -> list[VisitRow]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = {i for span in spans for i in range(span.top(), span.bottom() + 1)}
        return [self.visits.shown[i] for i in sorted(rows)]

    def _hide_empty_columns(self) -> None:
        for i, column in enumerate(COLUMNS):
            if column.optional:
                self.setColumnHidden(i, not any(map(column.text, self.visits.all)))

    def _remember(self) -> None:
        self._chosen = {visit.id for visit in self.chosen()}
        current = self.currentIndex()
        self._current = self.visits.shown[current.row()].id if current.isValid() else None

    def _recall(self) -> None:
        ids, index = [visit.id for visit in self.visits.shown], self.visits.index
        selection, first = QItemSelection(), 0
        for is_chosen, run in groupby(ids, self._chosen.__contains__):
            after = first + len(list(run))
            if is_chosen:
                selection.select(index(first, 0), index(after - 1, len(COLUMNS) - 1))
            first = after
        if self._current in ids:
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(
                index(ids.index(self._current), 0), _FLAG.NoUpdate
            )
            self.setAutoScroll(True)
        self.selectionModel().select(selection, _FLAG.Select)
        self.choice_changed.emit()
