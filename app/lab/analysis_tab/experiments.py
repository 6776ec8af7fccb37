"""Running either paper's experiments, and drawing them as they go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox

from app.analysis.mobt.catalogue import EXPERIMENTS, default_cache
from app.lab.frame.context import LabContext
from app.lab.widgets.panes import Pane
from app.lab.widgets.parts import STRETCH, button, card, column, label, named, row
from app.lab.work import analysing


@dataclass(frozen=True)
class _Experiment:
    """An experiment in the list. `call` takes the open study's folder and whether to be quick."""

    title: str
    summary: str
    call: Callable[[Path, bool], Callable[[], analysing.Changes]]
    simulated: bool


def _mobt(name: str, _: Path, quick: bool) -> Callable[[], analysing.Changes]:
    return partial(
        analysing.once, "app.analysis.mobt.experiments:run", name, quick, default_cache()
    )


def _charm(folder: Path, _: bool) -> Callable[[], analysing.Changes]:
    return partial(analysing.once, "app.analysis.charm:reproduce", folder)


_CHOICES = (
    *(
        _Experiment(f"MOBT: {e.title}", e.summary, partial(_mobt, e.name), True)
        for e in EXPERIMENTS
    ),
    _Experiment(
        "CHARM: the published results",
        "Runs the paper's method on the open study, and sets the results beside the published "
        "ones. For the paper's own data, first use File > Import the published CHARM data.",
        _charm,
        False,
    ),
)


class ExperimentsPane(Pane):
    """The page that runs the papers' experiments."""

    def __init__(self, context: LabContext) -> None:
        super().__init__(context, niceness=15)
        self._open = context.open
        self._on_study = False
        self.choice = named(QComboBox(), "Experiment")
        self.choice.addItems([experiment.title for experiment in _CHOICES])
        self.quick = QCheckBox("Only a quick preview")
        self._summary = label(kind="muted")
        controls = row(self.choice, button("Run", self.start, "primary"), self.quick, STRETCH)
        top = column(card(controls, self._summary))
        top.setContentsMargins(0, 0, 16, 4)
        self.stack.insertLayout(0, top)
        self.choice.currentIndexChanged.connect(self._describe)
        context.open.opened.connect(self._study_opened)
        self._describe()

    def start(self) -> None:
        experiment = _CHOICES[self.choice.currentIndex()]
        self.clear()
        self._on_study = not experiment.simulated
        self.page.simulated = experiment.simulated or self._open.snapshot.simulated
        self.run(experiment.call(self._open.study.folder, self.quick.isChecked()))

    def _describe(self) -> None:
        experiment = _CHOICES[self.choice.currentIndex()]
        self._summary.setText(experiment.summary)
        self.quick.setVisible(experiment.simulated)

    def _study_opened(self) -> None:
        if self._on_study:
            self.clear()
