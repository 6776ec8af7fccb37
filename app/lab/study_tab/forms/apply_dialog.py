"""A dialog that asks for a few things, and stays open while they are refused."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QWidget

from app.lab.frame.notices import Notice
from app.lab.widgets.parts import STRETCH, Part, button, column, row
from study.errors import StudyError


class ApplyDialog(QDialog):
    """A dialog around `parts`. Its button calls `apply`, whose `StudyError` is shown in it."""

    def __init__(
        self, parent: QWidget, title: str, action: str, apply: Callable[[], object], *parts: Part
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(560)
        self._apply = apply
        self.problem = Notice("failure")
        self.problem.hide()
        self.go = button(action, self.accept, "primary")
        self.go.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.go)
        self.setLayout(column(*parts, self.problem, buttons, spacing=12, margin=16))

    def accept(self) -> None:
        try:
            self._apply()
        except StudyError as error:
            self.problem.say(str(error))
        else:
            super().accept()

    def run(self) -> bool:
        accepted = bool(self.exec())
        self.deleteLater()
        return accepted
