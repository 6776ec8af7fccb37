"""The process that shows the screens. `atrium kiosk` starts it, and starts it again if it dies.

It reads a pickled `Launch` from its standard input, then a `Setup` whenever the clips have
changed, and leaves when that input closes. It writes a `Report` a line to its standard output.
"""

import gc
import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from types import TracebackType

# Before Qt, which reads and keeps the source of every module that is imported after it.
from app.kiosk.supervision.launch import Launch, Report

# isort: split
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from app.kiosk import x11
from app.kiosk.controller import LONGEST_GAP_S, KioskController
from app.kiosk.first_start import FirstStart
from app.kiosk.widgets.theme import font
from app.kiosk.window import KioskWindow
from app.speaker import NoOutputError
from study.errors import StudyError
from study.protocol import Button, SystemClock, VisitMachine
from study.store import Store
from study.system.processes import ignore_stops, take_standard_input, write_utf8

_BEAT_MS = 500
# Under the supervisor's patience, so that waiting on another writer is not taken for a hang.
_BUSY_MS = 6000


def report(kind: Report, detail: str = "") -> None:
    with suppress(OSError):  # The supervisor has gone, and `_SupervisorPipe` is about to notice.
        os.write(sys.stdout.fileno(), f"{kind} {' '.join(detail.split())}\n".encode())


def _exit_on_fault(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    """Qt would carry on after an exception, in a state that nobody has thought about."""
    traceback.print_exception(kind, error, trace)
    report(Report.FAULT, f"{kind.__name__}: {error}")
    os._exit(1)


class _SupervisorPipe(QObject):
    """The standard input. `ended` is emitted when the supervisor closes it, or dies."""

    ended = Signal()
    offered = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.input = take_standard_input()

    def watch(self) -> None:
        with suppress(EOFError, pickle.UnpicklingError):  # It may die in mid-message.
            while True:
                self.offered.emit(pickle.load(self.input))
        self.ended.emit()


def _first_start(launch: Launch, pipe: _SupervisorPipe, beat: QTimer) -> None:
    contact = launch.setup.settings.consent.contact
    form = FirstStart(launch.study, contact, needs_pin=launch.pin is None)
    pipe.ended.connect(form.reject)
    beat.timeout.connect(lambda: report(Report.BUSY))
    threading.Thread(target=pipe.watch, daemon=True).start()
    report(Report.CONFIGURED if form.exec() else Report.CLOSED)


def _start_protocol(launch: Launch, window: KioskWindow) -> KioskController:
    store = Store(launch.store_file, timeout_s=_BUSY_MS / 1000)
    protocol = VisitMachine(
        launch.setup,
        store,
        SystemClock(),
        kiosk=launch.kiosk,
        longest_gap_s=LONGEST_GAP_S,
        start=launch.preview,
    )
    controller = KioskController(protocol, window)

    def report_press(choice: object) -> None:
        if protocol.visit and not isinstance(choice, Button):
            report(Report.ANSWERED)
        elif protocol.visit:
            report(Report.BUSY)
        else:
            report(Report.IDLE)

    controller.accepted.connect(report_press)
    return controller


def _show_screens(app: QApplication, launch: Launch, pipe: _SupervisorPipe, beat: QTimer) -> None:
    window = KioskWindow(
        launch.setup, launch.pin if launch.locked else None, preview=bool(launch.preview)
    )
    controller = None
    if launch.notice:
        window.present(launch.notice, lambda: None, None)
    else:
        try:
            controller = _start_protocol(launch, window)
            pipe.offered.connect(controller.offer)
        except NoOutputError as error:
            report(Report.FAULT, f"{error} This study's clips have sound: connect a loudspeaker.")
            return
        except StudyError as error:
            report(Report.CANNOT_SAVE, str(error))
            return

    def beat_once() -> None:
        report(Report.BUSY if controller and controller.protocol.visit else Report.IDLE)
        window.hold_screen()
        if launch.locked:
            x11.reset_screen_saver()

    beat.timeout.connect(beat_once)
    pipe.ended.connect(window.leave)
    threading.Thread(target=pipe.watch, daemon=True).start()
    gc.freeze()  # A full collection of all that is loaded by now would cost a frame.
    window.open()
    QTimer.singleShot(0, beat_once)
    app.exec()
    report(Report.CLOSED)


def main() -> None:
    ignore_stops()  # They reach the supervisor too, which then closes the screens in good order.
    write_utf8()
    sys.excepthook = _exit_on_fault
    threading.excepthook = lambda fault: _exit_on_fault(
        fault.exc_type, fault.exc_value, fault.exc_traceback
    )
    app = QApplication(["atrium"])
    font(12, bold=False)  # Finds the fonts while the supervisor is still checking the study.
    pipe = _SupervisorPipe()
    try:
        launch = pickle.load(pipe.input)
    except EOFError:
        return
    beat = QTimer(interval=_BEAT_MS)
    beat.start()
    if launch.needs_first_start:
        _first_start(launch, pipe, beat)
    else:
        _show_screens(app, launch, pipe, beat)
    # Everything is on disk, and the decoders' threads have nothing to finish.
    os._exit(0)


if __name__ == "__main__":
    main()
