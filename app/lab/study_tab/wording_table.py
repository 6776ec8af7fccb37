"""The table of texts by language, which is edited in place."""

import csv
import io
from collections.abc import Sequence

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QEvent,
    QObject,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QKeySequence, QPaintEvent, QTextCursor
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QPlainTextEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.texts import TextRow
from app.lab.study_tab.forms.editors import whole_text
from app.lab.widgets.grid import Index
from app.lab.widgets.theme import colour
from study.errors import StudyError

_WHERE_WIDTH = 230
_MOST_HEIGHT = 320
_Role = Qt.ItemDataRole


class WordingTable(QTableView):
    """Texts in rows and languages in columns. `refused` gives the error of a paste."""

    refused = Signal(object)

    def __init__(self, draft: DesignDraft) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName("Wording")
        self.cells = _TextsModel(draft, self)
        self.typing_over = False
        self.setModel(self.cells)
        self.setItemDelegate(_TextDelegate(self))
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(self.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(_WHERE_WIDTH)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    @property
    def writing(self) -> bool:
        """Whether a cell is open, or its edit is on its way round."""
        return self.cells.writing or self.state() == QTableView.State.EditingState

    def fill(self, rows: Sequence[TextRow]) -> None:
        self.cells.replace(rows)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(0, _WHERE_WIDTH)

    def go_to_first_gap(self) -> None:
        self.setCurrentIndex(self.cells.index(0, self.cells.columnCount() - 1))
        self.setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Rows are fitted to their texts as they come into view: all at once would be slow."""
        line = max(self.rowAt(0), 0)
        while line < self.cells.rowCount() and self.rowViewportPosition(line) < self.height():
            if (height := self._height_of(line)) != self.rowHeight(line):
                self.setRowHeight(line, height)
            line += 1
        super().paintEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != QTableView.State.EditingState:
                self.edit(self.currentIndex())
        else:
            # As in a spreadsheet, typing over a cell replaces it, and opening it does not.
            self.typing_over = bool(event.text())
            super().keyPressEvent(event)
            self.typing_over = False

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """Qt would open the cell and drop the letter, if it came from an accent key or the like."""
        if event.commitString() or event.preeditString():
            self.typing_over = True
            self.edit(self.currentIndex())
            self.typing_over = False
            if box := self.indexWidget(self.currentIndex()):
                QApplication.sendEvent(box, event)

    def copy(self) -> None:
        lines: dict[int, list[str]] = {}
        for index in sorted(self.selectedIndexes(), key=lambda i: (i.row(), i.column())):
            lines.setdefault(index.row(), []).append(index.data(_Role.EditRole))
        out = io.StringIO()
        csv.writer(out, "excel-tab", lineterminator="\n").writerows(lines.values())
        single = len(self.selectedIndexes()) == 1
        QApplication.clipboard().setText(lines.popitem()[1][0] if single else out.getvalue())

    def paste(self) -> None:
        """One chosen cell takes the whole text. Several take a cell each, and must match them."""
        text, chosen = QApplication.clipboard().text(), self.selectedIndexes()
        cells = [[text.strip()]]
        if len(chosen) > 1:
            cells = [line or [""] for line in csv.reader(io.StringIO(text), "excel-tab")]
        chosen.sort(key=lambda index: (index.row(), index.column()))
        lines, flat = len({i.row() for i in chosen}), [cell for line in cells for cell in line]
        if (len(cells), len(flat)) == (lines, len(chosen)):
            self.cells.write(list(zip(chosen, flat, strict=True)))
        elif chosen:
            self.refused.emit(
                StudyError(
                    f"Nothing was pasted: {len(flat)} cells in {len(cells)} rows were copied, but "
                    f"{len(chosen)} in {lines} are chosen. Choose the cells that they are for."
                )
            )

    def _height_of(self, line: int) -> int:
        heights = [
            self.fontMetrics()
            .boundingRect(
                QRect(0, 0, self.columnWidth(column) - 22, 0),
                Qt.TextFlag.TextWordWrap,
                self.cells.index(line, column).data(),
            )
            .height()
            for column in range(self.cells.columnCount())
        ]
        return min(max(heights) + 14, _MOST_HEIGHT)


class _TextsModel(QAbstractTableModel):
    """The draft's texts. `writing` is true while an edit made here is on its way round."""

    def __init__(self, draft: DesignDraft, parent: QWidget) -> None:
        super().__init__(parent)
        self._draft = draft
        self.rows: list[TextRow] = []
        self._languages: dict[str | None, str] = {}
        self._outdated: set[tuple[str, str]] = set()
        self.writing = False

    def replace(self, rows: Sequence[TextRow]) -> None:
        languages = texts.language_names(self._draft)
        self._outdated = set(self._draft.outdated_translations())
        if (list(rows), languages) != (self.rows, self._languages):
            self.beginResetModel()
            self.rows, self._languages = list(rows), languages
            self.endResetModel()
        elif rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(languages)))

    def write(self, cells: Sequence[tuple[Index, str]]) -> None:
        self.writing = True
        try:
            with self._draft.change():
                for index, text in cells:
                    if index.column() and text != index.data(_Role.EditRole):
                        self._write(index, text)
        finally:
            self.writing = False
        self.replace(self.rows)

    def rowCount(self, _: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _: Index | None = None) -> int:
        return 1 + len(self._languages)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() else flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        across = orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return ["Where", *self._languages.values()][section] if across else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        if role not in (_Role.DisplayRole, _Role.EditRole, _Role.ForegroundRole):
            return None
        text, shown, ink = self._cell(index)
        if role == _Role.ForegroundRole:
            return colour(ink)
        return text if role == _Role.EditRole else shown

    def setData(self, index: Index, value: object, _: int = _Role.EditRole) -> bool:
        self.write([(index, str(value))])
        return True

    def _write(self, index: Index, text: str) -> None:
        row, language = self.rows[index.row()], list(self._languages)[index.column() - 1]
        key = texts.set_text(self._draft, row.key, text, language)
        self.rows[index.row()] = TextRow(key, row.where, row.needed)

    def _cell(self, index: Index) -> tuple[str, str, str]:
        """Its text, what is shown for it, and the name of its colour."""
        row, draft = self.rows[index.row()], self._draft
        if not index.column():
            return row.where, row.where, "muted"
        language = list(self._languages)[index.column() - 1]
        text = texts.text_of(draft, row.key, language)
        if fix := draft.problems_in(Part.WORDING, texts.file_of(draft, language)).get(row.key):
            return text, f"{text}\n⚠ {fix}", "error"
        if (language, row.key) in self._outdated:
            return text, f"{text}\n⚠ Its original has been reworded.", "warning"
        if text:
            return text, text, "ink"
        return ("", "Missing", "warning") if row.needed else ("", "Optional", "faint")


class _TextDelegate(QStyledItemDelegate):
    """Edits a cell in a box of several lines, in which Enter goes on to the cell below."""

    def __init__(self, table: WordingTable) -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, _: QStyleOptionViewItem, __: Index) -> QWidget:
        return QPlainTextEdit(parent, tabChangesFocus=True)

    def updateEditorGeometry(self, box: QWidget, option: QStyleOptionViewItem, _: Index) -> None:
        area = QRect(option.rect)
        area.setHeight(max(area.height() + 14, 62))
        area.moveBottom(min(area.bottom(), self._table.viewport().height()))
        box.setGeometry(area)

    def setEditorData(self, box: QWidget, index: Index) -> None:
        if isinstance(box, QPlainTextEdit) and not box.document().isModified():
            box.setPlainText(index.data(_Role.EditRole))
            box.moveCursor(QTextCursor.MoveOperation.End)
            if self._table.typing_over:
                box.selectAll()

    def setModelData(self, box: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(box, QPlainTextEdit):
            model.setData(index, whole_text(box))

    def eventFilter(self, box: QObject, event: QEvent) -> bool:
        if not (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            return super().eventFilter(box, event)
        self.commitData.emit(box)
        self.closeEditor.emit(box, QStyledItemDelegate.EndEditHint.NoHint)
        current = self._table.currentIndex()
        if (below := current.siblingAtRow(current.row() + 1)).isValid():
            self._table.setCurrentIndex(below)
        return True
