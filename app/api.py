"""Atrium from Python: open a study, get data frames, fit, predict and save."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from app.analysis import charm
from app.analysis.mobt import predictions
from app.analysis.mobt.summary import Summary
from app.simulation import simulate
from modeling.charm import Oracle
from modeling.errors import ModelError
from modeling.mobt import Model
from study.errors import StudyError
from study.folder import Study as Folder
from study.frames import fitted, read_frames
from study.selection import Selection
from study.tables.export.exporting import export

__all__ = ["Model", "ModelError", "Oracle", "Study", "StudyError", "fitted", "predict"]


@dataclass(frozen=True)
class Study:
    """Each call reads the study as it then is, so a kiosk may be running.

    Frames hold every row. `left_out` says why one is not fitted, and `fitted(frame)` drops those.
    """

    folder: Path

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        return cls(Folder.open(folder).folder)

    @classmethod
    def new(cls, folder: str | Path, preset: str = "default") -> "Study":
        return cls(Folder.create(folder, preset).folder)

    def participants(self) -> pd.DataFrame:
        return self._frame("participants")

    def ratings(self) -> pd.DataFrame:
        return self._frame("ratings")

    def comparisons(self) -> pd.DataFrame:
        return self._frame("comparisons")

    def events(self) -> pd.DataFrame:
        return self._frame("events")

    def clips(self) -> pd.DataFrame:
        return self._frame("clips")

    def questionnaire(self, *, scored: bool = False) -> pd.DataFrame:
        """Participants × items. Scoring turns the reversed items round."""
        with read_frames(Folder.open(self.folder)) as frames:
            return frames.questionnaire("score" if scored else "value")

    def simulate(self, participants: int, *, seed: int = 0, traits_matter: bool = False) -> None:
        list(simulate(Folder.open(self.folder), participants, seed, traits_matter))

    def fit_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> Oracle:
        """The `adaptive` oracle, fitted on everything."""
        return charm.fit_oracle(self.folder, Selection(task, condition), seed)

    def evaluate_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> dict[str, Any]:
        """What `atrium fit charm --json` prints."""
        analysis = charm.CharmAnalysis(self.folder, Selection(task, condition), seed)
        list(analysis.update())
        return analysis.summary()

    def fit_mobt(
        self,
        objectives: int | None = None,
        *,
        task: str | None = None,
        condition: str | None = None,
        seed: int = 0,
    ) -> Model:
        """With no `objectives`, the study's setting decides, or else held-out answers do."""
        folder = Folder.open(self.folder).folder
        return Summary.of(folder, Selection(task, condition), objectives, seed=seed).fitted.model

    def export(self, folder: str | Path, *, publication: bool = False) -> None:
        export(Folder.open(self.folder), Path(folder), publication=publication)

    def report(self, file: str | Path) -> None:
        from app.report.writing import write_report  # Only this call needs Qt.

        list(write_report(self.folder, file))

    def _frame(self, name: str) -> pd.DataFrame:
        with read_frames(Folder.open(self.folder)) as frames:
            return getattr(frames, name)


def predict(model: Oracle | Model, source: Study | str | Path) -> pd.DataFrame:
    """What `atrium predict` prints, for a study or a table's file."""
    path = source.folder if isinstance(source, Study) else Path(source)
    if isinstance(model, Oracle):
        return charm.predict(model, path)
    return predictions.predict(model, path)
