"""The Analysis tab: the open study's results, both models, and the papers' own experiments."""

from collections.abc import Iterable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QStackedWidget, QTabBar, QWidget

from app.analysis.visits import in_words, who_is_left_out
from app.lab.analysis_tab.experiments import ExperimentsPane
from app.lab.analysis_tab.results import ResultsPane
from app.lab.analysis_tab.reward import RewardPane
from app.lab.frame.context import LabContext
from app.lab.widgets.empty import invitation
from app.lab.widgets.panes import LivePane, Pane
from app.lab.widgets.parts import column, frame, label, named, row
from study.selection import Selection

_ABOUT_REPEATS = " To fit people who said that they had taken part before, see Study > Analysis."


class AnalysisTab(QWidget):
    """A page for each analysis, under filters that they share. A study opens on its results."""

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._open = context.open
        self.results = ResultsPane(context)
        self.reward = RewardPane(context)
        self.charm = LivePane(context, "app.analysis.kept.analyses:KeptCharm", niceness=15)
        self.experiments = ExperimentsPane(context)
        panes: dict[str, Pane] = {
            "Results": self.results,
            "Reward (MOBT)": self.reward,
            "Ratings (CHARM)": self.charm,
            "The papers' experiments": self.experiments,
        }
        self.pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.pages.setProperty("kind", "pages")
        self._stack = QStackedWidget()
        self.task, self.condition = (
            _filter("Task", "All tasks"),
            _filter("Condition", "All conditions"),
        )
        self._filters = frame(row(self.task, self.condition))
        top = row(self.pages, self._filters, spacing=16)
        for title, pane in panes.items():
            self.pages.addTab(title)
            self._stack.addWidget(pane)
            top.addWidget(pane.status, 1)
        self._panes = list(panes.values())
        self._invitation = invitation(
            context, "No answers yet", "The plots appear here, and move, as answers arrive."
        )
        self.left_out = label(kind="muted")
        above = column(top, self.left_out, self._invitation, spacing=10)
        above.setContentsMargins(0, 0, 16, 0)
        layout = column(above, self._stack, spacing=10)
        layout.setContentsMargins(16, 10, 4, 0)
        self.setLayout(layout)
        self._expecting = False
        self.pages.currentChanged.connect(self._turn)
        for box in (self.task, self.condition):
            box.currentIndexChanged.connect(self._select)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)
        self._turn()

    def show_pane(self, pane: Pane) -> None:
        self.pages.setCurrentIndex(self._panes.index(pane))

    def expect_answers(self, pane: Pane | None = None) -> None:
        """A crowd is on its way: invite no answers, and turn to `pane` or else the live reward."""
        self._expecting = True
        self.show_pane(pane or self.reward)

    def _turn(self) -> None:
        pane = self._panes[self.pages.currentIndex()]
        self._stack.setCurrentWidget(pane)
        for other in self._panes:
            other.status.setVisible(other is pane)
        is_live = isinstance(pane, LivePane)
        self._filters.setVisible(is_live)
        snapshot = self._open.snapshot
        text = who_is_left_out(snapshot.visits, fits_repeats=snapshot.fits_repeats)
        self.left_out.setText(text + _ABOUT_REPEATS * ("repeat" in text))
        self.left_out.setVisible(is_live and bool(text))
        unused = self._open.loaded and not (snapshot.visits or self._expecting)
        self._invitation.setVisible(is_live and unused)

    def _select(self) -> None:
        for pane in self._panes:
            if isinstance(pane, LivePane):
                pane.select(Selection(self.task.currentData(), self.condition.currentData()))

    def _study_opened(self) -> None:
        self._expecting = False
        if self._stack.currentWidget() is not self.experiments:
            self.show_pane(self.results)
        self._offer(self.task, ())
        self._offer(self.condition, ())
        self._turn()

    def _study_changed(self) -> None:
        visits = self._open.snapshot.visits
        self._offer(self.task, self._open.snapshot.tasks)
        self._offer(self.condition, sorted({v.condition for v in visits if v.condition}))
        self._turn()

    def _offer(self, box: QComboBox, names: Iterable[str]) -> None:
        names = list(names)
        if names != [box.itemData(i) for i in range(1, box.count())]:
            chosen = box.currentData()
            with QSignalBlocker(box):
                while box.count() > 1:
                    box.removeItem(1)
                for name in names:
                    box.addItem(in_words(name), name)
                box.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)
            self._select()
        box.setEnabled(len(names) > 1 or box.currentIndex() > 0)


def _filter(name: str, everything: str) -> QComboBox:
    box = named(QComboBox(), name)
    box.setMinimumContentsLength(14)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItem(everything, None)
    return box
