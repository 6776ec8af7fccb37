"""Editing one of the study's files as text."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from app.lab.frame.notices import Notice
from app.lab.study_tab.forms.editors import whole_text
from app.lab.widgets.parts import STRETCH, ask, button, column, named, row
from study.design.design import QUESTIONNAIRE_FILE, SETTINGS_FILE, WORDING_FILE
from study.design.questionnaire import read_questionnaire
from study.design.tomlfiles import read_text, read_toml, write_text
from study.design.wording import read_wording
from study.errors import StudyError
from study.folder import Study

_READERS: dict[str, Callable[[Path], object]] = {
    SETTINGS_FILE: lambda path: Study(path.parent).settings(),
    QUESTIONNAIRE_FILE: read_questionnaire,
    WORDING_FILE: read_wording,
}


class FileDialog(QDialog):
    """A plain text editor, which saves nothing until the file's own reader accepts it."""

    def __init__(self, parent: QWidget, path: Path) -> None:
        self._text = read_text(path) if path.exists() else ""
        super().__init__(parent)
        self.setWindowTitle(path.name)
        self._path = path
        self.editor = named(QPlainTextEdit(self._text), path.name)
        self.editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.problem = Notice("failure")
        buttons = row(
            STRETCH, button("Cancel", self.reject), button("Save", self.accept, "primary")
        )
        self.setLayout(column(self.editor, self.problem, buttons, margin=14))
        self.resize(900, 620)
        self._point_out_mistake()

    def accept(self) -> None:
        if self._point_out_mistake():
            return
        try:
            now = read_text(self._path) if self._path.exists() else ""
            if now == self._text or may_overwrite(self, self._path):
                write_text(self._path, whole_text(self.editor))
                super().accept()
        except (OSError, StudyError) as error:
            self.problem.say(str(error))

    def reject(self) -> None:
        question = f"Discard your changes to {self._path.name}?"
        if whole_text(self.editor) == self._text or ask(
            self, "Unsaved changes", question, "Discard"
        ):
            super().reject()

    def _point_out_mistake(self) -> bool:
        """Say what is wrong, if anything, and select the line or the key that it names."""
        self.problem.say(mistake := self._mistake())
        document = self.editor.document()
        if line := re.search(r"at line (\d+)", mistake):
            cursor = QTextCursor(document.findBlockByNumber(int(line[1]) - 1))
            cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
            self.editor.setTextCursor(cursor)
        elif key := re.match(r"[\w.]*?(\w+): unknown key", mistake):
            found = document.find(key[1], 0, document.FindFlag.FindWholeWords)
            if not found.isNull():
                self.editor.setTextCursor(found)
        return bool(mistake)

    def _mistake(self) -> str:
        with TemporaryDirectory() as scratch:
            trial = Path(scratch, self._path.name)
            trial.write_text(whole_text(self.editor), encoding="utf-8")
            try:
                _READERS.get(trial.name, read_toml)(trial)
            except StudyError as error:
                return str(error).replace(f"{trial}: ", "")
        return ""


def may_overwrite(parent: QWidget, path: Path) -> bool:
    question = f"Another program has changed {path.name} since you began. Replace its changes?"
    return bool(ask(parent, "Changed elsewhere", question, "Replace"))
