"""The table of visits. It sorts and filters itself: Qt's proxy would call Python for each cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from app.analysis.visits import VisitRow, in_words, short_name
from app.lab.widgets import theme
from app.lab.widgets.grid import Index
from app.lab.widgets.parts import tooltip
from study.records import VisitStatus
from study.trials import TRIAL_KINDS, TrialKind

_ROLE = Qt.ItemDataRole


def name_of(visit: VisitRow) -> str:
    return short_name(visit.id, visit.label)


def started(visit: VisitRow) -> str:
    return f"{datetime.fromisoformat(visit.started_at):%Y-%m-%d %H:%M}" if visit.started_at else ""


def notes_on(visit: VisitRow) -> str:
    notes = [f"excluded: {visit.excluded_reason}"] if visit.excluded_reason else []
    notes += ["not debriefed"] * (visit.not_debriefed and visit.status != VisitStatus.IN_PROGRESS)
    notes += [f"failed {c.item}{' (left out)' * c.excludes}" for c in visit.failed_checks]
    text = ", ".join([*notes, *visit.flags, *["repeat visit"] * visit.repeat])
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Column:
    """A column of the table. `order` gives what rows sort by, if not by their text."""

    title: str
    width: int
    text: Callable[[VisitRow], str]
    order: Callable[[VisitRow], Any] | None = None
    numeric: bool = False
    # Whether it is hidden while no visit has anything to show in it.
    optional: bool = False


def _count(title: str, width: int, number: Callable[[VisitRow], int]) -> Column:
    return Column(title, width, lambda v: f"{number(v):,}", number, numeric=True)


def _answers(kind: TrialKind) -> Column:
    return _count(in_words(kind.name), 25 + 7 * len(kind.name), lambda v: v.answers[kind.name])


COLUMNS = (
    Column("Participant", 88, name_of),
    Column(
        "Started",
        126,
        started,
        lambda v: datetime.fromisoformat(v.started_at).timestamp() if v.started_at else 0,
    ),
    Column("Status", 90, lambda v: in_words(v.status)),
    Column("Condition", 84, lambda v: v.condition or "", optional=True),
    Column("Language", 80, lambda v: v.language or "", optional=True),
    Column(
        "Progress",
        76,
        lambda v: "" if v.progress is None else f"{v.progress:.0%}",
        lambda v: v.progress or 0,
        numeric=True,
    ),
    *map(_answers, TRIAL_KINDS),
    _count("Timeouts", 80, lambda v: v.timeouts),
    Column("Notes", 60, notes_on),
)
STARTED = 1


class VisitsModel(QAbstractTableModel):
    """The visits, as Qt's views want them."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: list[VisitRow] = []
        self.all: Sequence[VisitRow] = ()
        self._keep: Callable[[VisitRow], object] = bool
        self._column, self._descending = COLUMNS[STARTED], True

    def set_visits(self, visits: Sequence[VisitRow]) -> None:
        self.all = visits
        self._refresh()

    def set_filter(self, keep: Callable[[VisitRow], object]) -> None:
        self._keep = keep
        self._refresh()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._column, self._descending = COLUMNS[column], order == Qt.SortOrder.DescendingOrder
        self._refresh()

    def _refresh(self) -> None:
        key = self._column.order or self._column.text
        shown = sorted(filter(self._keep, self.all), key=key, reverse=self._descending)
        self.beginResetModel()
        self.shown = shown
        self.endResetModel()

    def rowCount(self, _: Index | None = None) -> int:
        return len(self.shown)

    def columnCount(self, _: Index | None = None) -> int:
        return len(COLUMNS)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> object:
        answer = _ANSWERS.get(role)
        return answer(self.shown[index.row()], COLUMNS[index.column()]) if answer else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = COLUMNS[section]
        if role == _ROLE.TextAlignmentRole:
            return _alignment(column)
        return column.title if role == _ROLE.DisplayRole else None


def _alignment(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def _colour(visit: VisitRow, column: Column) -> QColor | None:
    if visit.excluded:
        return QColor(theme.current_scheme().muted)
    flagged = (visit.flags or visit.failed_checks) and column is COLUMNS[-1]
    return QColor(theme.current_scheme().warning) if flagged else None


_ANSWERS: dict[int, Callable[[VisitRow, Column], object]] = {
    _ROLE.DisplayRole: lambda visit, column: column.text(visit),
    _ROLE.TextAlignmentRole: lambda _, column: _alignment(column),
    _ROLE.ForegroundRole: _colour,
    _ROLE.ToolTipRole: lambda visit, _: tooltip(notes_on(visit)),
}
