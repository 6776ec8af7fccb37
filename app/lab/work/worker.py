"""The window's end of a worker process, in which everything slow runs."""

import pickle
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject, QProcess, QTimer

from app.lab.work.messages import LENGTH, Failed, Returned, Yielded, packed

_TURN_S = 0.015
_KEPT_ERROR_BYTES = 4000
_END_MS = 3000


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class _Callbacks:
    """What to call with each of a worker's messages about one call."""

    returned: Callable[[Any], object]
    failed: Callable[[Failed], object]
    yielded: Callable[[Any], object]


class Worker(QObject):
    """A process that runs calls in turn. It starts with the first, and stays for the next."""

    def __init__(self, parent: QObject, niceness: int = 10) -> None:
        super().__init__(parent)
        self._niceness = niceness
        self._process: QProcess | None = None
        self._calls: deque[_Callbacks] = deque()
        self._received = bytearray()
        self._errors = b""
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._calls)

    def run(
        self,
        call: Callable[[], object],
        *,
        failed: Callable[[Failed], object],
        returned: Callable[[Any], object] = _ignore,
        yielded: Callable[[Any], object] = _ignore,
    ) -> None:
        """`call` must pickle. If it gives a generator, `yielded` gets each of its values."""
        self._calls.append(_Callbacks(returned, failed, yielded))
        process = self._process or self._start()
        process.write(packed(call))

    def stop(self) -> None:
        """Drop every call at once. The process tidies up and ends by itself."""
        process, self._process = self._process, None
        self._calls.clear()
        self._received.clear()
        if process:
            for signal in (process.readyReadStandardOutput, process.readyReadStandardError):
                signal.disconnect()
            process.finished.disconnect()
            process.errorOccurred.disconnect()
            if process.state() == QProcess.ProcessState.NotRunning:
                process.deleteLater()
            else:
                process.finished.connect(process.deleteLater)
                process.closeWriteChannel()

    def _start(self) -> QProcess:
        # The application owns it, so that it can finish tidying after this worker has gone.
        process = self._process = QProcess(QCoreApplication.instance())
        self._errors = b""
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._read_errors)
        process.finished.connect(self._ended)
        process.errorOccurred.connect(self._broke)
        # -P: a user's own folder named `study` must not shadow the package.
        process.start(sys.executable, ["-P", "-m", "app.lab.work", str(self._niceness)])
        return process

    def _read(self) -> None:
        if self._process:
            self._received += self._process.readAllStandardOutput().data()
            self._next_turn.start()

    def _read_errors(self) -> None:
        if self._process:
            self._errors += self._process.readAllStandardError().data()
            self._errors = self._errors[-_KEPT_ERROR_BYTES:]

    def _deliver(self, turn_s: float = _TURN_S) -> None:
        """Hand over replies for one short turn, so that a burst of them cannot stall the window."""
        deadline = time.monotonic() + turn_s
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            if time.monotonic() > deadline:
                self._next_turn.start()
                return
            reply = pickle.loads(self._received[LENGTH.size : end])
            del self._received[:end]
            match reply:
                case Yielded(value):
                    self._calls[0].yielded(value)
                case Returned(value):
                    self._calls.popleft().returned(value)
                case Failed():
                    self._calls.popleft().failed(reply)

    def _broke(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            QTimer.singleShot(0, self, self._ended)

    def _ended(self) -> None:
        process = self._process
        self._read()
        self._deliver(float("inf"))
        if self._process is not process:
            return
        calls = list(self._calls)
        self.stop()
        text = "The background process ended unexpectedly. It may have run out of memory."
        for call in calls:
            call.failed(Failed(text, self._errors.decode(errors="replace")))


def end_workers(owner: QObject) -> None:
    """Stop every worker under `owner`, and wait until their processes have tidied up."""
    for worker in owner.findChildren(Worker):
        worker.stop()
    if application := QCoreApplication.instance():
        for process in application.findChildren(QProcess):
            if not process.waitForFinished(_END_MS):
                process.kill()
