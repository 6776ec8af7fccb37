"""The dialogs that ask for more than a file: a new study, and a table to import."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit

from app.analysis.findings import Table
from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.widgets.grid import Grid
from app.lab.widgets.parts import STRETCH, Part, button, column, label, row, scrolled
from app.lab.work import jobs
from app.lab.work.messages import Failed
from app.lab.work.worker import Worker
from study.design.presets import PRESETS, preset_names

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
TABLES = f"Tables ({' '.join('*' + suffix for suffix in TABLE_SUFFIXES)})"
TABLE_KINDS = ("ratings", "comparisons", "questionnaire")


class FormDialog(QDialog):
    """A dialog of a form, Cancel, and the button `go`."""

    def __init__(self, context: LabContext, title: str, action: str) -> None:
        super().__init__(context.window)
        self.setMinimumWidth(560)
        self.setWindowTitle(title)
        self._context = context
        self.form = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        self.go = button(action, self.accept, "primary")
        self.go.setDefault(True)

    def _lay_out(self, *parts: Part) -> None:
        buttons = row(STRETCH, button("Cancel", self.reject), self.go)
        self.setLayout(column(*parts, buttons, spacing=14, margin=18))


class NewStudyDialog(FormDialog):
    """`preset` fixes the preset, for a study that an import is to fill."""

    def __init__(
        self, context: LabContext, title: str = "My study", preset: str | None = None
    ) -> None:
        super().__init__(context, "New study", "Create")
        self.title, self.place = QLineEdit(title), QLineEdit(str(context.last_folder))
        self.preset = QComboBox()
        self.preset.addItems([preset] if preset else preset_names())
        self.preset.setCurrentText("default")
        self._about, self._where = label(kind="muted"), label(kind="muted")
        self._about.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.form.addRow("&Title", self.title)
        if not preset:
            self.form.addRow("&Preset", self.preset)
            self.form.addRow("", self._about)
        self.form.addRow("In the folder", row(self.place, button("Browse…", self._browse)))
        self.form.addRow("", self._where)
        self._lay_out(self.form, STRETCH)
        for signal in (
            self.title.textChanged,
            self.place.textChanged,
            self.preset.currentTextChanged,
        ):
            signal.connect(self._describe)
        self.title.selectAll()
        self._describe()

    @property
    def folder(self) -> Path:
        words = "".join(c if c.isalnum() else " " for c in self.title.text().lower()).split()
        place = Path.home() / os.path.expanduser(self.place.text().strip())  # noqa: PTH111
        return place / ("-".join(words)[:60] or "study")

    def _browse(self) -> None:
        if folder := self._context.folder("Where the study's folder goes"):
            self.place.setText(str(folder))

    def _describe(self) -> None:
        lines = (PRESETS / f"{self.preset.currentText()}.toml").read_text("utf-8").splitlines()
        self._about.setText(lines[0].removeprefix("# "))
        taken = os.path.lexists(self.folder)
        self._where.setText(
            f"⚠ {self.folder} already exists. Choose another title or folder."
            if taken
            else f"The study will be {self.folder}"
        )
        self.go.setEnabled(not taken and bool(self.title.text().strip()))


class ImportDialog(FormDialog):
    """Shows how a table is understood before anything is stored."""

    def __init__(self, context: LabContext, file: Path) -> None:
        super().__init__(context, "Import a table", "Import")
        self._file, self._worker = file, Worker(self)
        self.kind = QComboBox()
        self.kind.addItems(TABLE_KINDS)
        self.kind.setCurrentText(next((k for k in TABLE_KINDS if k[:6] in file.stem.lower()), ""))
        self.form.addRow("The table holds", row(self.kind, STRETCH))
        self.summary, self.problem, self.grid = label(), Notice("failure"), Grid()
        preview = scrolled(column(self.problem, self.summary, self.grid, STRETCH))
        self._lay_out(label(file.name, "heading"), self.form, preview)
        self.resize(820, 560)
        self.kind.currentTextChanged.connect(self._preview)
        self.finished.connect(self._worker.stop)
        self._preview()

    def _preview(self) -> None:
        if self._worker.busy:
            self._worker.stop()
        self.go.setEnabled(False)
        self.problem.hide()
        self.grid.hide()
        self.summary.setText("Reading…")
        folder, kind = self._context.open.study.folder, self.kind.currentText()
        call = partial(jobs.preview_table, folder, kind, self._file)
        self._worker.run(call, returned=self._understood, failed=self._refused)

    def _understood(self, table: Table) -> None:
        self.summary.setText(f"{table.reading}\n\nThe first rows, as they are understood:")
        self.grid.fill(table.columns, table.rows)
        self.grid.show()
        self.go.setEnabled(True)

    def _refused(self, failure: Failed) -> None:
        self.summary.clear()
        self.problem.say(failure.text)
