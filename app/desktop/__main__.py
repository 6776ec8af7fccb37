"""What the desktop starts: `atrium`, with its errors in a dialog for want of a terminal."""

import signal
import subprocess
import sys
from pathlib import Path

from platformdirs import user_log_path

from app.desktop.entry import KIOSK
from app.desktop.shortcuts import autostart
from study.system.processes import no_console

_SHOWN_CHARACTERS = 1000


def main(word: str) -> int:
    if word != KIOSK.word:
        return _run(word, ["open"])
    if chosen := autostart():
        return _run(word, ["kiosk", f"--name={chosen.name}", "--", str(chosen.study)])
    _show("No study's kiosk is set to start at log-in. Choose one with `atrium autostart STUDY`.")
    return 1


def _run(word: str, arguments: list[str]) -> int:
    log = user_log_path("atrium", appauthor=False, ensure_exists=True) / f"{word}.log"
    python = Path(sys.executable)
    if sys.platform == "win32":
        python = python.with_name("python.exe")  # Its children share its hidden console.
    with log.open("wb") as output:
        process = subprocess.Popen(
            [python, "-P", "-m", "app", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **no_console(),
        )
    # At log-out, the kiosk is to make its last backup before this process is seen to end.
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    status = process.wait()
    if status and status != -signal.SIGTERM:
        _, explained, cause = log.read_text("utf-8", "replace").strip().rpartition("Error: ")
        text = cause[:_SHOWN_CHARACTERS] if explained else f"It ended with status {status}."
        _show(f"Atrium's {word} stopped. {text}\n\nWhat it printed is in {log}.")
    return status


def _show(text: str) -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication, QMessageBox

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _application = QApplication.instance() or QApplication(["atrium"])
    box = QMessageBox(QMessageBox.Icon.Warning, "Atrium", text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
