"""The dialog that makes a new study, and the form that others build on."""

import os
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit

from app.lab.frame.context import LabContext
from app.lab.widgets.parts import STRETCH, Part, button, column, label, row
from study.design.presets import PRESETS, preset_names

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
TABLES = f"Tables ({' '.join('*' + suffix for suffix in TABLE_SUFFIXES)})"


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
    """The form for a new study. `preset` fixes the preset, for one that an import is to fill."""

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
