"""Running `atrium train` for the window."""

from pathlib import Path

from PySide6.QtCore import QObject, QProcess, Signal

from app.lab.work.messages import Failed
from app.launcher.checkout import atrium_command
from app.training.request import TrainingRequest
from study.system.processes import end_descendants


class Trainer(QObject):
    """The window's training process. It ends with the window, and a later one resumes the run."""

    ended = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.setStandardOutputFile(QProcess.nullDevice())
        self._process.finished.connect(self._finish)
        self._stopping = False

    @property
    def running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, folder: Path, request: TrainingRequest) -> None:
        options = {
            "teacher": request.teacher,
            "labels": request.labels,
            "steps": request.steps,
            "seed": request.seed,
            "objectives": request.objectives,
            "goal": request.goal,
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
        program, *first = atrium_command()
        self._stopping = False
        self._process.start(
            program, [*first, "train", *flags, "--", str(request.environment), str(folder)]
        )

    def stop(self) -> None:
        self._stopping = True
        if self.running:  # It may be the launcher, which on Windows stays as the parent.
            end_descendants(self._process.processId())
        self._process.kill()
        self._process.waitForFinished(2000)

    def _finish(self, status: int) -> None:
        said = bytes(self._process.readAllStandardError().data()).decode(errors="replace").strip()
        if status and not self._stopping:
            _, explained, cause = said.rpartition("Error: ")
            text = cause if explained else f"It ended with status {status}."
            self.failed.emit(Failed(f"The training stopped. {text}", said))
        self.ended.emit()
