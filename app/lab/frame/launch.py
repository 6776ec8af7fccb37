"""Opening the researcher window."""

import gc
import signal
import sys
from types import TracebackType

import av  # noqa: F401  Loading it holds the GIL, which at the first clip would stall the window.
from platformdirs import user_config_path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from app.lab.frame.window import LabWindow
from app.lab.work.messages import Failed
from study.folder import Study


def open_window(study: Study) -> LabWindow:
    if QApplication.instance() is None:
        QApplication(["atrium"]).setApplicationName("Atrium")
    QApplication.setStyle("Fusion")
    file = user_config_path("atrium", appauthor=False) / "window.ini"
    window = LabWindow(study, QSettings(str(file), QSettings.Format.IniFormat))
    window.show()
    # A full collection would otherwise walk every imported object, and stall the window.
    gc.freeze()
    return window


def run(study: Study) -> int:
    window = open_window(study)

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        sys.__excepthook__(kind, error, trace)
        window.context.notices.fail(Failed.of(error))

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window, window.close))
    return QApplication.exec()
