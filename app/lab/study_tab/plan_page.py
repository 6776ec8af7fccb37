"""The Plan page: the people and clips that a difference needs, and a simulated crowd to try it."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QLabel, QSpinBox

from app.analysis.findings import Finding, Table
from app.analysis.planning.question import MOST_CLIPS, SPREADS, SPREADS_TABLE, PlanQuestion
from app.lab.frame.context import LabContext
from app.lab.widgets.panes import Pane
from app.lab.widgets.parts import STRETCH, button, card, column, label, named, row
from app.lab.work import analysing
from app.lab.work.crowds import Rehearsal
from study.errors import StudyError
from study.protocol.segments import clips_in_any_condition

_SETTLE_MS = 400
_SPREAD_COLUMNS = 3
_NEITHER = "none of these"


class PlanPage(Pane):
    """Plans the saved study whenever it comes on show, or a number is changed."""

    def __init__(self, context: LabContext) -> None:
        super().__init__(context)
        self._context = context
        self._changed: dict[str, float] = {}
        self._basis: object = None
        self._names: list[str] = []
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self.plan)
        self.difference = _points("Difference to find", 0.5, 0.05, 3)
        self.factor = named(QComboBox(), "Between")
        self.clips = named(QSpinBox(maximum=MOST_CLIPS), "Clips an agent")
        self.clips.setSpecialValueText("the study's")
        self.spreads = {name: _points(words, 0, 0, 2) for name, words in SPREADS.items()}
        self._source = label("Finding how much ratings vary…", "muted")
        self._reset = button("Reset the spreads", self._forget_changes, "quiet")
        self.favoured = named(QComboBox(), "Which is better")
        self.favoured.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.crowd = named(QSpinBox(minimum=2, maximum=1000, value=60), "Simulated people")
        self.start_crowd = button("Start the crowd", self._rehearse)
        self.difference.valueChanged.connect(self._plan_soon)
        self.factor.activated.connect(self._plan_soon)
        self.clips.valueChanged.connect(self._plan_soon)
        grid = QGridLayout()
        for i, (name, box) in enumerate(self.spreads.items()):
            box.setEnabled(False)  # Until the plan says where they start.
            box.valueChanged.connect(partial(self._change, name))
            line, place = divmod(i, _SPREAD_COLUMNS)
            grid.addLayout(row(box, _words(SPREADS[name]), STRETCH), line, place)
        asking = row(
            *(_words("Find a difference of"), self.difference, _words("rating points between")),
            *(self.factor, _words("Clips an agent:"), self.clips, self.status),
        )
        asking.setStretchFactor(self.status, 1)
        source = row(self._source, self._reset)
        source.setStretch(0, 1)
        trying = row(
            *(_words("Try this study on"), self.crowd, _words("simulated people who favour")),
            *(self.favoured, _words("by that difference")),
            *(self.start_crowd, STRETCH),
        )
        top = column(card(asking, source, grid, trying))
        top.setContentsMargins(0, 0, 16, 4)
        self.stack.insertLayout(0, top)
        self.stack.setContentsMargins(12, 12, 0, 0)
        context.open.opened.connect(self._study_opened)
        context.open.changed.connect(self._study_changed)

    def plan(self) -> None:
        question = PlanQuestion(
            self.difference.value(),
            self.factor.currentData(),
            self.clips.value() or None,
            dict(self._changed),
        )
        self.clear()
        self._reset.setVisible(bool(self._changed))
        name, folder = "app.analysis.planning.findings:plan_study", self._context.open.study.folder
        self.run(partial(analysing.once, name, folder, question))

    def showEvent(self, _: QShowEvent) -> None:
        self._basis = None
        self._study_changed()

    def _found(self, finding: Finding) -> None:
        if not (isinstance(finding, Table) and finding.key == SPREADS_TABLE):
            super()._found(finding)
            return
        self._source.setText(f"How much ratings vary. {finding.reading}")
        for _, name, spread in finding.rows:
            self.spreads[name].setEnabled(True)
            if name not in self._changed:
                with QSignalBlocker(self.spreads[name]):
                    self.spreads[name].setValue(float(spread))

    def _study_opened(self) -> None:
        self._changed, self._basis = {}, None
        self.clear()

    def _study_changed(self) -> None:
        """New answers do not move the plan while it is being read; a saved design does."""
        opened = self._context.open
        basis = (opened.snapshot.files, opened.snapshot.clips)
        if opened.loaded and self.isVisible() and basis != self._basis:
            self._basis = basis
            self._offer_names()
            self.plan()

    def _offer_names(self) -> None:
        clips = self._context.open.snapshot.clips
        try:
            settings = self._context.open.study.settings()
        except StudyError:  # The plan itself then says what is wrong.
            return
        agents = sorted({clip.agent for clip in clips_in_any_condition(clips, settings)})
        conditions = [n for names in settings.crossed.values() if names[1:] for n in names]
        factors = ["agent"] * (len(agents) > 1) + ["condition"] * bool(conditions)
        _refill(self.factor, {f"{factor}s": factor for factor in factors})
        self._names = [*agents, *conditions]
        _refill(self.favoured, {**{name: name for name in self._names}, _NEITHER: ""})

    def _change(self, name: str, spread: float) -> None:
        self._changed[name] = spread
        self._plan_soon()

    def _forget_changes(self) -> None:
        self._changed = {}
        self.plan()

    def _plan_soon(self, *_: object) -> None:
        self._soon.start()

    def _rehearse(self) -> None:
        if self._names:
            name, folder = self.favoured.currentData(), self._context.open.study.folder
            planted = (name, self.difference.value()) if name else (self._names[0], 0.0)
            self._context.rehearsal_wanted.emit(Rehearsal(folder, self.crowd.value(), *planted))


def _points(name: str, value: float, least: float, most: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=least, maximum=most, singleStep=0.05, value=value)
    box.setKeyboardTracking(False)
    return named(box, name)


def _words(text: str) -> QLabel:
    return label(text, wrap=False)


def _refill(box: QComboBox, choices: dict[str, str]) -> None:
    chosen = box.currentData()
    box.clear()
    for words, value in choices.items():
        box.addItem(words, value)
    box.setCurrentIndex(max(box.findData(chosen), 0))
