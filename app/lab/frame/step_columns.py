"""What each column of a video's table will become, with a list to change it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from app.lab.frame.notices import Notice
from app.lab.widgets.parts import column, label, named, scrolled
from app.lab.work import clip_jobs
from app.lab.work.worker import Worker
from study.tables.reading.columns import column_key
from study.tables.reading.options import NO_OPTIONS, TableOptions

_FEATURE, _NOTHING = "a feature", "left out"
# In words, and as `--column` names each.
_ROLES = {
    "the reward": "reward",
    "the step's number": "step",
    "the time, in seconds": "time_s",
    "the time, in milliseconds": "time_ms",
    "whether the episode ends": "terminated",
    "the episode's number": "episode",
}
_ENCODINGS = ("", "utf-8", "cp1252", "mac-roman", "cp1250", "cp1251", "shift_jis", "gb18030")
_TYPING_MS = 300


class _RoleBox(QComboBox):
    """A list that the wheel scrolls past, and does not change."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class StepColumns(QWidget):
    """A preview of a step table's columns. It is `accepted` with no table, or one that reads."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.accepted = True
        self.boxes: dict[str, QComboBox] = {}
        self._file: Path | None = None
        self._chosen: dict[str, str] = {}
        self._episode_heading = ""
        self._worker = Worker(self)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._preview)
        self.problem = Notice("failure")
        self.encoding = QComboBox(editable=True)
        self.encoding.addItems(_ENCODINGS)
        if line := self.encoding.lineEdit():
            line.setPlaceholderText("Only if the names below look wrong")
        self.encoding.currentTextChanged.connect(self._edited)
        self.episode = QLineEdit(placeholderText="Its number, if the table holds several")
        self.episode.textChanged.connect(self._edited)
        self._reading, self._roles = (QFormLayout(horizontalSpacing=14) for _ in range(2))
        self._reading.addRow("&Episode", self.episode)
        self._reading.addRow("E&ncoding", self.encoding)
        roles = scrolled(self._roles)
        roles.setMinimumSize(440, 300)
        heading = label("What each column becomes", "strong")
        self.setLayout(column(heading, self._reading, self.problem, roles))
        self.hide()

    @property
    def options(self) -> TableOptions:
        if self._file is None:
            return NO_OPTIONS
        columns: dict[str, str] = {}
        for heading, role in self._chosen.items():
            key = column_key(heading)
            if role == _NOTHING:
                columns.setdefault(key, "")
            else:
                feature = f"{key}_value" if key in _ROLES.values() else key
                columns[_ROLES.get(role, feature)] = heading
        episode = self.episode.text().strip()
        where = {self._episode_heading: episode} if episode and self._episode_heading else {}
        return TableOptions(columns, encoding=self.encoding.currentText() or None, where=where)

    def read(self, file: Path | None) -> None:
        self._file, self._chosen, self._episode_heading = file, {}, ""
        self.setVisible(file is not None)
        self._edited()

    def stop(self) -> None:
        self._typing.stop()
        self._worker.stop()

    def _edited(self) -> None:
        if self._worker.busy:
            self._worker.stop()
        self.accepted = self._file is None
        self._typing.start()
        self.changed.emit()

    def _choose(self, heading: str, box: QComboBox) -> None:
        role = box.currentText()
        if role in _ROLES:  # One column has each of these.
            self._chosen = {other: own for other, own in self._chosen.items() if own != role}
        if role in (_FEATURE, _NOTHING, *_ROLES):
            self._chosen[heading] = role
        self._edited()

    def _preview(self) -> None:
        if self._file:
            self._worker.run(
                partial(clip_jobs.column_roles, self._file, self.options),
                returned=lambda found: self._show(*found),
                failed=lambda failure: self._show({}, failure.text),
            )

    def _show(self, roles: dict[str, str], problem: str) -> None:
        if list(roles) != list(self.boxes):
            while self._roles.rowCount():
                self._roles.removeRow(0)
            self.boxes = {heading: named(_RoleBox(), heading) for heading in roles}
            for heading, box in self.boxes.items():
                box.activated.connect(lambda _, h=heading, b=box: self._choose(h, b))
                self._roles.addRow(label(heading[:40], wrap=False), box)
        for heading, role in roles.items():
            now = self._chosen.get(heading, role)
            self.boxes[heading].clear()
            self.boxes[heading].addItems(list(dict.fromkeys([now, _FEATURE, _NOTHING, *_ROLES])))
        episodes = [heading for heading, role in roles.items() if role.endswith("episode's number")]
        self._episode_heading = episodes[0] if episodes else self._episode_heading
        self._reading.setRowVisible(self.episode, bool(self._episode_heading))
        self.problem.say(problem)
        self.accepted = not problem
        self.changed.emit()
