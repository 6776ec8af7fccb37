"""The dialog that shows how a table is understood, and maps it, before anything is stored."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QInputDialog

from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.widgets.grid import Grid
from app.lab.widgets.parts import STRETCH, ElidedLabel, button, column, label, named, row, scrolled
from app.lab.work.messages import Failed
from app.lab.work.table_preview import TablePreview, preview_table
from app.lab.work.worker import Worker
from study.tables.importing.kinds import TABLE_KINDS
from study.tables.reading.options import TableOptions
from study.tables.sides import SIDES

_ENCODINGS = {
    "UTF-8": "utf-8",
    "Western (Windows)": "cp1252",
    "Western (Mac Roman)": "mac-roman",
    "Central European (Windows)": "cp1250",
    "Central European (ISO)": "iso-8859-2",
    "Cyrillic (Windows)": "cp1251",
    "Greek (Windows)": "cp1253",
    "Turkish (Windows)": "cp1254",
    "Hebrew (Windows)": "cp1255",
    "Arabic (Windows)": "cp1256",
    "Baltic (Windows)": "cp1257",
    "Japanese (Shift JIS)": "cp932",
    "Chinese, simplified (GB)": "gb18030",
    "Chinese, traditional (Big5)": "cp950",
    "Korean (Windows)": "cp949",
    "UTF-16": "utf-16",
}
_AUTOMATIC = "Automatic"
_ABOUT_FLAGS = "The lists on the left do what --column, --label, --where and --encoding do."
_ABOUT_FILE = "The file's first rows:"
_CAPTION_WIDTH = 130


class ImportDialog(QDialog):
    """A preview of an import, beside drop-down lists for its columns, answers and encoding."""

    def __init__(self, context: LabContext, file: Path) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Import a table")
        self._folder, self._file, self._worker = context.open.study.folder, file, Worker(self)
        self._asked = 0
        self._shown = TablePreview()
        self.kind = _DropDown("The table holds", {kind: kind for kind in TABLE_KINDS})
        self.kind.setCurrentText(next((k for k in TABLE_KINDS if k[:6] in file.stem.lower()), ""))
        self.encoding = _DropDown("Encoding", {_AUTOMATIC: None, **_ENCODINGS})
        self.where, self.wanted = _DropDown("Rows", {"All": None}), _DropDown("That hold", {})
        self.columns, self.labels = _DropDownForm(), _DropDownForm()
        self._labels_title = label("What each answer means", "strong")
        self.add_feature = button("Add a feature…", self._add_feature)
        self.summary, self.names, self.problem = label(), label(), Notice("failure")
        self.grid = Grid()
        self.go = button("Import", self.accept, "primary")
        self.go.setDefault(True)
        self._lay_out()
        self.kind.currentTextChanged.connect(self._start_again)
        self.encoding.currentIndexChanged.connect(self._read_again)
        self.where.currentIndexChanged.connect(self._offer_cells)
        self.where.currentIndexChanged.connect(self._preview)
        self.wanted.currentIndexChanged.connect(self._preview)
        self.finished.connect(self._worker.stop)
        self._offer_cells()
        self._start_again()

    def options(self) -> TableOptions:
        heading = self.where.currentData()
        where = {heading: self.wanted.currentData()} if heading else {}
        return TableOptions(
            self.columns.chosen(), self.labels.chosen(), self.encoding.currentData(), where
        )

    def _lay_out(self) -> None:
        self._file_form = _DropDownForm()
        for box in (self.kind, self.encoding, self.where, self.wanted):
            self._file_form.add_row(box)
        lists = scrolled(
            column(
                self._file_form,
                self._labels_title,
                self.labels,
                label("Which column holds what", "strong"),
                self.columns,
                row(self.add_feature, STRETCH),
                STRETCH,
                spacing=12,
                margin=(8, 0),
            )
        )
        lists.setFixedWidth(400)
        preview = scrolled(column(self.problem, self.names, self.summary, self.grid, STRETCH))
        buttons = row(STRETCH, button("Cancel", self.reject), self.go)
        body = row(lists, preview, spacing=18)
        self.setLayout(column(label(self._file.name, "heading"), body, buttons, margin=18))
        self.resize(1120, 660)

    def _start_again(self) -> None:
        """Another kind of table has other columns and answers."""
        self.columns.clear()
        self.labels.clear()
        self._labels_title.hide()
        self.add_feature.setVisible(self.kind.currentText() == "comparisons")
        self._preview()

    def _read_again(self) -> None:
        """Choices stay, unless they hold letters that another encoding spells otherwise."""
        for box in (*self.columns.boxes.values(), self.where):
            if not (box.currentData() or "").isascii():
                box.setCurrentIndex(0)
        for cell, box in self.labels.boxes.items():
            if not cell.isascii():
                box.setCurrentIndex(0)
        self._preview()

    def _offer_cells(self) -> None:
        cells = self._shown.cells.get(self.where.currentData(), ())
        self.wanted.offer({cell or "(nothing)": cell for cell in cells})
        self._file_form.setRowVisible(self.wanted, self.where.currentData() is not None)

    def _preview(self) -> None:
        self._asked += 1
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        if not self._worker.busy:
            call = partial(
                preview_table, self._folder, self.kind.currentText(), self._file, self.options()
            )
            done = partial(self._finished, self._asked)
            self._worker.run(call, returned=done, failed=done)

    def _finished(self, asked: int, result: TablePreview | Failed) -> None:
        if asked != self._asked:  # A list was changed meanwhile.
            self._preview()
        else:
            self._show(TablePreview(problem=result.text) if isinstance(result, Failed) else result)

    def _show(self, preview: TablePreview) -> None:
        if preview.cells:
            self._shown = preview
            self._offer_lists(preview)
        about_flags = f"\n\n{_ABOUT_FLAGS}" * (" --" in preview.problem)
        self.problem.say(preview.problem + about_flags)
        self.summary.setText(preview.summary or _ABOUT_FILE * bool(preview.rows))
        self.names.setText(f"Names: {preview.names}")
        self.names.setVisible(preview.names not in preview.summary)
        self.grid.fill(preview.columns, preview.rows)
        self.grid.setVisible(bool(preview.rows))
        self.go.setEnabled(not preview.problem)

    def _offer_lists(self, preview: TablePreview) -> None:
        for ours in dict.fromkeys([*preview.fields, *self.columns.boxes]):
            self._offer_headings(ours, preview.fields.get(ours, ""))
        meanings = {"As it stands": None, "No answer": "", **{m: m for m in preview.meanings}}
        self.labels.keep_only(preview.answers)
        for cell in preview.answers:
            if cell not in self.labels.boxes:
                self.labels.add(cell, meanings).currentIndexChanged.connect(self._preview)
        self._labels_title.setVisible(bool(self.labels.boxes))
        self.where.offer({"All": None, **{f"Only by {h}": h for h in preview.cells}})
        self._offer_cells()

    def _offer_headings(self, ours: str, found: str = "") -> None:
        if ours not in self.columns.boxes:
            self.columns.add(ours, {}).currentIndexChanged.connect(self._preview)
        box = self.columns.boxes[ours]
        automatic = f"{found} (automatic)" if found and box.currentData() is None else "—"
        box.offer({automatic: None, "(do not read)": "", **{h: h for h in self._shown.cells}})

    def _add_feature(self) -> None:
        name, given = QInputDialog.getText(self, "Add a feature", "Its name, such as speed")
        if given and name.strip():
            for side in SIDES:
                self._offer_headings(f"{side}_{name.strip()}")


class _DropDown(QComboBox):
    """A drop-down list whose entries each stand for a value. Scrolling past it changes nothing."""

    def __init__(self, name: str, entries: Mapping[str, str | None]) -> None:
        super().__init__(minimumContentsLength=14)
        named(self, name)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(entries)

    def offer(self, entries: Mapping[str, str | None]) -> None:
        """Replace the entries, and keep the choice if it is among them."""
        if list(entries) == [self.itemText(index) for index in range(self.count())]:
            return
        chosen, values = self.currentData(), list(entries.values())
        with QSignalBlocker(self):
            self.clear()
            for words, value in entries.items():
                self.addItem(words, value)
            self.setCurrentIndex(values.index(chosen) if chosen in values else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _DropDownForm(QFormLayout):
    """A form with a drop-down list for each name."""

    def __init__(self) -> None:
        super().__init__(horizontalSpacing=14, verticalSpacing=6)
        self.setFieldGrowthPolicy(self.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.boxes: dict[str, _DropDown] = {}

    def add(self, name: str, entries: Mapping[str, str | None]) -> _DropDown:
        box = self.boxes[name] = _DropDown(name, entries)
        self.add_row(box)
        return box

    def add_row(self, box: _DropDown) -> None:
        caption = ElidedLabel()
        caption.setText(" ".join(box.accessibleName().split()))
        caption.setFixedSize(_CAPTION_WIDTH, box.sizeHint().height())
        self.addRow(caption, box)

    def chosen(self) -> dict[str, str]:
        values = {name: box.currentData() for name, box in self.boxes.items()}
        return {name: value for name, value in values.items() if value is not None}

    def keep_only(self, names: Iterable[str]) -> None:
        """Remove the other lists, but for those in which something was chosen."""
        for name in self.boxes.keys() - {*names, *self.chosen()}:
            self.removeRow(self.boxes.pop(name))

    def clear(self) -> None:
        while self.boxes:
            self.removeRow(self.boxes.popitem()[1])
