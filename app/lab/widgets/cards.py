"""One figure, table or passage, with its title and its buttons."""

import re
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QMenu

from app.analysis.findings import Figure, Role, Shown, Statement, Table
from app.lab.frame.context import LabContext
from app.lab.widgets import theme
from app.lab.widgets.grid import Grid
from app.lab.widgets.parts import STRETCH, button, column, label, row
from app.lab.widgets.player import Player
from app.lab.work import jobs
from app.plots.plot import Plot

_PLOT_HEIGHT = 300
_DATA_HEIGHT = 190
_JOURNAL_WIDTHS_MM = {"one column": 85, "two columns": 178}


class Card(QFrame):
    """A framed finding under its title."""

    def __init__(self, finding: Shown) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.finding = finding
        self._title = label(kind="strong")

    @property
    def wide(self) -> bool:
        """Whether it takes a whole row of the page."""
        return False

    def display(self, finding: Shown) -> None:
        self.finding = finding
        self._title.setText(finding.title)


class PassageCard(Card):
    """A statement that has a title, with a button that copies it."""

    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        self.words = label(kind="shortfall" if statement.role is Role.SHORTFALL else "")
        top = row(self._title, button("Copy", self._copy, "quiet"), spacing=0)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.words, STRETCH, spacing=6, margin=(14, 10)))

    def display(self, finding: Shown) -> None:
        assert isinstance(finding, Statement)
        super().display(finding)
        self.words.setText(finding.text.replace("\n", "\n\n"))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.words.text())


class _ExportableCard(Card):
    """A figure's or table's card, with its reading and an Export button."""

    finding: Figure | Table

    def __init__(self, context: LabContext, finding: Figure | Table, simulated: bool) -> None:
        super().__init__(finding)
        self._context, self._simulated = context, simulated
        self._reading = label(kind="muted")
        export = button("Export", kind="quiet")
        menu = QMenu(export)
        for kind in ("CSV",) if isinstance(finding, Table) else ("PNG", "SVG", "CSV"):
            menu.addAction(f"{kind}…", partial(self.export, kind))
        for words, width_mm in _JOURNAL_WIDTHS_MM.items() if isinstance(finding, Figure) else ():
            menu.addAction(f"PDF, {words} ({width_mm} mm)…", partial(self.export, "PDF", width_mm))
        export.setMenu(menu)
        self._top = row(self._title, export, spacing=0)
        self._top.setStretch(0, 1)

    def display(self, finding: Shown) -> None:
        assert not isinstance(finding, Statement)
        super().display(finding)
        hint = finding.hint if isinstance(finding, Figure) else ""
        self._reading.setText(f"{finding.reading} {hint}".strip())

    def export(self, kind: str, width_mm: float = 0) -> None:
        finding, suffix = self.finding, "." + kind.lower()
        words = re.findall(r"\w+", f"{'simulated ' * self._simulated}{finding.title.lower()}")
        name = "-".join(words)[:80] + suffix
        if file := self._context.file_to_write(f"Export as {kind}", name):
            call = partial(jobs.save_finding, finding, file, self._simulated, width_mm)
            self._context.notices.start("Exporting", call)


class FigureCard(_ExportableCard):
    """A figure's card. One about a clip plays it beside the plot, with a cursor at its step."""

    finding: Figure

    def __init__(
        self, context: LabContext, figure: Figure, simulated: bool, *, large: bool = False
    ) -> None:
        super().__init__(context, figure, simulated)
        self.plot = Plot(theme.current_scheme(), simulated=simulated, zoomable=large)
        self.plot.segment_clicked.connect(context.watch)
        self.plot.arranged.connect(self._fit_height, Qt.ConnectionType.QueuedConnection)
        self.player: Player | None = None
        self._enlarged: FigureCard | None = None
        self._large = large
        self._body = row(self.plot, spacing=16)
        self._body.setStretch(0, 3)
        if large:
            self._top.insertWidget(1, button("Reset zoom", self.plot.show_everything, "quiet"))
        else:
            self._top.insertWidget(1, button("Enlarge", self.enlarge, "quiet"))
        self.setLayout(column(self._top, self._body, self._reading, spacing=6, margin=(14, 10)))
        self._reading.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.layout().setStretch(1 if large else 2, 1)  # type: ignore[union-attr]

    @property
    def wide(self) -> bool:
        return self.player is not None or len(self.finding.x.categories) > 14

    def display(self, finding: Shown) -> None:
        assert isinstance(finding, Figure)
        video_before = self.finding.video if self.player else None
        super().display(finding)
        self.plot.draw(finding)
        self._fit_height()
        if finding.video != video_before:
            self._load_video()
        if self._enlarged:
            self._enlarged.display(finding)

    def enlarge(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle(self.finding.title)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._enlarged = FigureCard(self._context, self.finding, self._simulated, large=True)
        self._enlarged.display(self.finding)
        hint = label("Scroll to zoom, and drag to pan.", "muted")
        dialog.setLayout(column(self._enlarged, hint, margin=12))
        dialog.finished.connect(self._forget_enlarged)
        dialog.resize(self.window().size() * 0.85)
        dialog.open()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _fit_height(self) -> None:
        """Slanted names and a long legend add to the height, and take none from the data."""
        if not self._large:
            data = max(_DATA_HEIGHT, 17 * len(self.finding.y.categories))
            usual = max(_PLOT_HEIGHT, round(0.32 * self.window().height()))
            self.plot.setFixedHeight(max(usual, data + self.plot.margin_height))

    def _forget_enlarged(self) -> None:
        self._enlarged = None

    def _load_video(self) -> None:
        segment = self.finding.video
        clip = self._context.open.video_of(segment.clip) if segment else None
        if clip and not self.player:
            self.player = Player()
            self.player.stepped.connect(self.plot.set_cursor)
            self.plot.x_clicked.connect(self._seek)
            self._body.addWidget(self.player, 2)
        if self.player:
            self.player.setVisible(clip is not None)
            self.plot.set_cursor(None)
            if clip:
                self.player.load(clip, segment)

    def _seek(self, step: float) -> None:
        if self.player:
            self.player.video.seek(round(step))


class TableCard(_ExportableCard):
    """A table's card."""

    def __init__(self, context: LabContext, table: Table, simulated: bool) -> None:
        super().__init__(context, table, simulated)
        self.grid = Grid()
        self.setLayout(
            column(self._top, self.grid, self._reading, STRETCH, spacing=6, margin=(14, 10))
        )

    @property
    def wide(self) -> bool:
        return self.grid.natural_width > 520

    def display(self, finding: Shown) -> None:
        assert isinstance(finding, Table)
        super().display(finding)
        self.grid.fill(finding.columns, finding.rows)
