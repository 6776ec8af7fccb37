"""A scrolling page of findings, each of which keeps its place as it is updated."""

from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QScrollArea

from app.analysis.findings import Figure, Role, Shown, Statement, Table
from app.lab.frame.context import LabContext
from app.lab.widgets.cards import Card, FigureCard, PassageCard, TableCard
from app.lab.widgets.parts import STRETCH, button, card, column, frame, label, row
from study.clips.clip import Segment

_REST_MS = 4
_COLUMN_WIDTH = 520
_MOST_COLUMNS = 2  # Analyses yield an estimate right after its truth, to stand side by side.
_NOTES = {Role.LIMIT: "Limits", Role.METHOD: "Method", Role.DEPARTURE: "Departures from the paper"}
_Place = tuple[QGridLayout, Card, int, int, int]  # With its row, its column and its span.


class FindingsPage(QScrollArea):
    """A summary, cards and limits, and under them a button that opens the details.

    It makes one card or draws one finding at each turn of the event loop, and none while hidden.
    """

    segment_clicked = Signal(Segment)
    person_clicked = Signal(str)

    def __init__(self, context: LabContext) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._context = context
        self.simulated = False
        self._placeholder = ""
        self.cards: dict[str, Card] = {}
        self.statements: dict[str, Statement] = {}
        self._blank: Card | None = None
        self._waiting: dict[str, Shown] = {}
        self._ranks: dict[str, int] = {}
        self._places: list[_Place] = []
        self._shortfall, self._results = label(kind="shortfall"), label()
        self._summary = frame(
            column(self._results, self._shortfall, spacing=3, margin=(14, 9)), "card"
        )
        self._grid, self._detail_grid = QGridLayout(), QGridLayout()
        for grid in (self._grid, self._detail_grid):
            grid.setSpacing(12)
        self._notes: dict[Role, tuple[QFrame, QLabel]] = {}
        for role, title in _NOTES.items():
            text = label(kind="muted")
            self._notes[role] = (card(label(title, "strong"), text), text)
        limits, *methods = [box for box, _ in self._notes.values()]
        self._detail_words = label()
        self._detail_summary = card(self._detail_words)
        self._details = frame(column(self._detail_summary, self._detail_grid, *methods, spacing=12))
        self.details_button = button("", self._toggle_details)
        self._show_details(False)
        opener = row(self.details_button, STRETCH)
        page = column(self._summary, self._grid, limits, opener, self._details, STRETCH, spacing=12)
        page.setContentsMargins(0, 0, 4, 12)
        self.setWidget(frame(page))
        self._turn = QTimer(self, singleShot=True, interval=_REST_MS)
        self._turn.timeout.connect(self._draw_next)
        self._write_statements()

    @property
    def drawing(self) -> bool:
        return bool(self._waiting)

    def add(self, finding: Shown) -> None:
        self._waiting[finding.key] = finding
        if not self._turn.isActive():
            self._turn.start()

    def set_placeholder(self, text: str) -> None:
        """Hold the summary's place with this text until it arrives."""
        self._placeholder = text
        self._write_statements()

    def keep_only(self, keys: Collection[str] = ()) -> None:
        self._waiting = {key: f for key, f in self._waiting.items() if key in keys}
        self.statements = {key: s for key, s in self.statements.items() if key in keys}
        self._drop_blank()
        for key in [key for key in self.cards if key not in keys]:
            self._drop(key)
        self._write_statements()
        self._arrange()

    def put_in_order(self, keys: Sequence[str]) -> None:
        """Otherwise cards stand in the order in which they first came."""
        self._ranks = {key: rank for rank, key in enumerate(keys)}
        self._arrange()

    def scroll_to_video(self) -> None:
        """Bring the first figure that is drawn along a clip into view, if there is one."""
        along = [c for c in self.cards.values() if isinstance(c, FigureCard) and c.finding.video]
        if along:
            self.ensureWidgetVisible(min(along, key=Card.y), 0, 0)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._turn.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._summary.setMinimumHeight(0)
        self._arrange()  # First, or every card would be sized for the old columns too.
        super().resizeEvent(event)

    def _draw_next(self) -> None:
        if not (self._waiting and self.isVisible()):
            return
        finding = next(iter(self._waiting.values()))
        if isinstance(finding, Statement) and not finding.title:
            del self._waiting[finding.key]
            self.statements[finding.key] = finding
            self._write_statements()
        elif shown := self._card_for(finding):
            del self._waiting[finding.key]
            shown.display(finding)
            self._arrange()
        self._turn.start()

    def _card_for(self, finding: Shown) -> Card | None:
        """None if it has only just been made, which is enough for one turn."""
        key = finding.key
        if key in self.cards and type(self.cards[key].finding) is not type(finding):
            self._drop(key)
        if key in self.cards:
            return self.cards[key]
        if self._blank and type(self._blank.finding) is type(finding):
            self.cards[key], self._blank = self._blank, None
            return self.cards[key]
        self._drop_blank()
        if isinstance(finding, Figure):
            self._blank = FigureCard(self._context, finding, self.simulated)
            self._blank.plot.segment_clicked.connect(self.segment_clicked)
            self._blank.plot.person_clicked.connect(self.person_clicked)
        elif isinstance(finding, Table):
            self._blank = TableCard(self._context, finding, self.simulated)
        else:
            self._blank = PassageCard(finding)
        self._blank.setParent(self.widget())
        self._blank.hide()
        self._blank.ensurePolished()
        return None

    def _drop_blank(self) -> None:
        if self._blank:
            self._blank.deleteLater()
        self._blank = None

    def _drop(self, key: str) -> None:
        gone = self.cards.pop(key)
        self._take_out(gone)
        gone.hide()
        gone.deleteLater()

    def _take_out(self, shown: Card) -> None:
        for grid in (self._grid, self._detail_grid):
            grid.removeWidget(shown)

    def _toggle_details(self) -> None:
        self._show_details(self._details.isHidden())

    def _show_details(self, is_open: bool) -> None:
        self._details.setVisible(is_open)
        self.details_button.setText("Hide details" if is_open else "Details")

    def _offer_details(self) -> None:
        has_cards = any(shown.finding.detail for shown in self.cards.values())
        has_words = any(
            s.text and (s.detail or s.role in (Role.METHOD, Role.DEPARTURE))
            for s in self.statements.values()
        )
        self.details_button.setVisible(has_cards or has_words)

    def _write_statements(self) -> None:
        said = [statement for statement in self.statements.values() if statement.text]
        behind = [s for s in said if s.detail and s.role not in (Role.METHOD, Role.DEPARTURE)]
        said = [statement for statement in said if statement not in behind]
        self._detail_words.setText("\n".join(statement.text for statement in behind))
        self._detail_summary.setVisible(bool(behind))
        self._offer_details()
        texts = {role: "\n".join(s.text for s in said if s.role is role) for role in Role}
        if not texts[Role.SHORTFALL]:
            texts[Role.RESULT] = texts[Role.RESULT] or self._placeholder
        # The summary does not shrink between updates, or every plot below it would move.
        keeps_height = self.cards and self._summary.isVisible()
        self._summary.setMinimumHeight(self._summary.height() if keeps_height else 0)
        self._summary.setVisible(bool(texts[Role.RESULT] or texts[Role.SHORTFALL]))
        parts = {
            Role.RESULT: (self._results, self._results),
            Role.SHORTFALL: (self._shortfall, self._shortfall),
            **self._notes,
        }
        for role, (box, words) in parts.items():
            words.setText(texts[role])
            box.setVisible(bool(texts[role]))

    def _arrange(self) -> None:
        columns = min(max(self.viewport().width() // _COLUMN_WIDTH, 1), _MOST_COLUMNS)
        keys = sorted(self.cards, key=lambda key: self._ranks.get(key, len(self._ranks)))
        places = []
        for grid, detail in ((self._grid, False), (self._detail_grid, True)):
            cards = (self.cards[key] for key in keys if self.cards[key].finding.detail == detail)
            places += _fill_rows(grid, cards, columns)
            for i in range(_MOST_COLUMNS):
                grid.setColumnStretch(i, i < columns)
        for place in places:
            if place not in self._places:
                grid, shown, line, first, span = place
                self._take_out(shown)
                grid.addWidget(shown, line, first, 1, span)
                shown.show()
        self._places = places
        self._offer_details()


def _fill_rows(grid: QGridLayout, cards: Iterable[Card], columns: int) -> list[_Place]:
    """In order, except that a narrow card goes back to fill a gap left before a wide one."""
    free: list[int] = []
    places = []
    for shown in cards:
        span = columns if shown.wide else 1
        line = next((i for i, room in enumerate(free) if room >= span), len(free))
        if line == len(free):
            free.append(columns)
        places.append((grid, shown, line, columns - free[line], span))
        free[line] -= span
    return places
