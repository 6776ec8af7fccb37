"""Starting the kiosk as a process of its own, which goes on if the window closes or crashes."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from app.lab.work.messages import Failed
from study.system.processes import detached

_POLL_MS = 300


class KioskRun(QObject):
    """A running `atrium kiosk`. With no `options`, it is the locked full screen."""

    failed = Signal(object)

    def __init__(self, parent: QObject, folder: Path, options: Sequence[str]) -> None:
        super().__init__(parent)
        # A file, not a pipe: writing to a pipe would kill the kiosk once the window has gone.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "app", "kiosk", str(folder), *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            **detached(),
        )
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._check)
        self._poll.start()

    def _check(self) -> None:
        if (status := self.process.poll()) is None:
            return
        self._poll.stop()
        with self._errors:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip()
        if status:
            _, explained, cause = said.rpartition("Error: ")
            text = cause if explained else f"It ended with status {status}."
            self.failed.emit(Failed(f"The kiosk stopped. {text}", said))
        self.deleteLater()
