"""A table of worded cells."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableView, QWidget

from app.lab.widgets.parts import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROW_HEIGHT = 27
_MOST_ROWS = 20
_CELL_PADDING = 24
_NUMERIC = re.compile(r"[\s<>≤≥±+−–—-]*(\d|$)")


class Grid(QTableView):
    """Worded cells, as tall as its rows need. Columns of numbers are set flush right."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setProperty("kind", "plain")
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self._widths: list[int] = []

    @property
    def natural_width(self) -> int:
        return sum(self._widths)

    def fill(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self._cells.replace(columns, rows)
        width = self.fontMetrics().horizontalAdvance
        self._widths = [
            min(max(map(width, texts)), 480) + _CELL_PADDING
            for texts in zip(columns, *rows[:200], strict=False)
        ]
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        rows = self._cells.rowCount()
        spare = self.width() - self.natural_width - (14 if rows > _MOST_ROWS else 0)
        for i, width in enumerate(self._widths):
            self.setColumnWidth(i, width + max(spare, 0) // len(self._widths))
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header + min(rows, _MOST_ROWS) * _ROW_HEIGHT + (14 if spare < 0 else 2))


class _Cells(QAbstractTableModel):
    """The grid's cells, as Qt's views want them."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._columns: Sequence[str] = ()
        self._rows: Sequence[Sequence[str]] = ()
        self._alignments: list[Qt.AlignmentFlag] = []

    def replace(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.beginResetModel()
        self._columns, self._rows = columns, rows
        self._alignments = [
            Qt.AlignmentFlag.AlignVCenter
            | (
                Qt.AlignmentFlag.AlignRight
                if i and all(_NUMERIC.match(cells[i]) for cells in rows[:200])
                else Qt.AlignmentFlag.AlignLeft
            )
            for i in range(len(columns))
        ]
        self.endResetModel()

    def rowCount(self, _: Index | None = None) -> int:
        return len(self._rows)

    def columnCount(self, _: Index | None = None) -> int:
        return len(self._columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return self._cell(self._rows[index.row()], index.column(), role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        across = orientation == Qt.Orientation.Horizontal
        return self._cell(self._columns, section, role) if across else None

    def _cell(self, cells: Sequence[str], i: int, role: int) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return cells[i]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignments[i]
        if role == Qt.ItemDataRole.ToolTipRole and len(cells[i]) > 40:
            return tooltip(cells[i])
        return None
