"""The list that draws an outline's rows, and lets questions and pages be dragged in it."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QDropEvent, QFont, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.lab.study_tab.drafts.outline import Row, Target
from app.lab.study_tab.drafts.questions import Position
from app.lab.widgets.grid import Index
from app.lab.widgets.theme import colour

_INDENT = 18
_ROW_HEIGHT = 28


class OutlineList(QListWidget):
    """An outline. `dropped` gives the index of the row that the chosen ones were dropped above."""

    dropped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.rows: Sequence[Row] = ()
        self.setAccessibleName("Outline of the visit")
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_RowPainter(self))

    @property
    def chosen(self) -> list[Row]:
        return [self.rows[i] for i in sorted(index.row() for index in self.selectedIndexes())]

    def fill(self, rows: Sequence[Row], chosen: Collection[Target]) -> None:
        """If none of the `chosen` is there, a row next to where they were is chosen."""
        places = [i for i, row in enumerate(rows) if row.target in chosen]
        before = sorted(index.row() for index in self.selectedIndexes())
        if not places:
            place = min(next(iter(before), 0), len(rows) - 1)
            places = [place if isinstance(rows[place].target, Position) else max(place - 1, 0)]
        with QSignalBlocker(self):
            while self.count() > len(rows):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(rows) - self.count()))
            for i, row in enumerate(rows):
                if i >= len(self.rows) or row != self.rows[i]:
                    self._describe(i, row)
            self.rows = rows
            if places != before:
                self._select(places)
        self.viewport().update()

    def dropEvent(self, event: QDropEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        below = point.y() > self.visualRect(index).center().y()
        # The draft moves the rows. Any other action would have Qt remove them from the list.
        event.setDropAction(Qt.DropAction.IgnoreAction)
        event.accept()
        self.setState(QListWidget.State.NoState)
        self.dropped.emit(index.row() + below if index.isValid() else len(self.rows))

    def _describe(self, index: int, row: Row) -> None:
        item = self.item(index)
        item.setText(row.title)
        item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, row.detail)
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        movable = isinstance(row.target, Position)
        item.setFlags(flags | Qt.ItemFlag.ItemIsDragEnabled if movable else flags)

    def _select(self, places: Sequence[int]) -> None:
        indexes, selection = [self.model().index(i, 0) for i in places], QItemSelection()
        for index in indexes:
            selection.select(index, index)
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(indexes[0], flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)
        self.scrollTo(indexes[0])


class _RowPainter(QStyledItemDelegate):
    """Draws a row: its title, indented, and its detail flush right."""

    def __init__(self, outline: OutlineList) -> None:
        super().__init__(outline)
        self._outline = outline

    def sizeHint(self, option: QStyleOptionViewItem, _: Index) -> QSize:
        return QSize(0, max(_ROW_HEIGHT, option.fontMetrics.height() + 10))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        outline, row = self._outline, self._outline.rows[index.row()]
        outline.style().drawControl(QStyle.ControlElement.CE_ItemViewItem, option, painter, outline)
        area = option.rect.adjusted(8 + _INDENT * row.depth, 0, -8, 0)
        font, middle = QFont(option.font), Qt.AlignmentFlag.AlignVCenter
        elide = Qt.TextElideMode.ElideRight
        painter.save()
        painter.setPen(colour("muted"))
        detail = painter.fontMetrics().elidedText(row.detail, elide, area.width() // 2)
        painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, detail)
        area.setRight(area.right() - painter.fontMetrics().horizontalAdvance(detail) - 12)
        if not isinstance(row.target, Position):
            font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(colour("error" if row.wrong else "ink"))
        title = painter.fontMetrics().elidedText("⚠ " * row.wrong + row.title, elide, area.width())
        painter.drawText(area, middle, title)
        painter.restore()
