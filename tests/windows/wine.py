"""Running Atrium on Windows' Python, on an X server of its own."""

import os
import secrets
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from PySide6.QtGui import QImage
from Xlib import X

from study.pin import set_pin
from tests.xserver import START_BUTTON, XScreen

PIN = "2468"
_MARK = "ATRIUM_WINE_RUN"


def windows_python():
    if not (command := os.environ.get("ATRIUM_WINDOWS_PYTHON")):
        sys.exit("Set ATRIUM_WINDOWS_PYTHON to the command that runs Windows' Python under Wine.")
    return shlex.split(command)


def windows_path(path):
    """Wine shows the root folder as drive Z."""
    return "Z:" + str(path).replace("/", "\\")


class WineScreen(XScreen):
    pictures = Path()

    def __init__(self, name):
        super().__init__(name)
        del self.env["QT_QPA_PLATFORM"]
        # Wine's processes are not children of those that started them, so they carry a mark.
        self.env[_MARK] = secrets.token_hex(8)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def photograph(self, name):
        size = self.root.get_geometry()
        data = self.root.get_image(0, 0, size.width, size.height, X.ZPixmap, 0xFFFFFFFF).data
        data = data.encode() if isinstance(data, str) else data
        path = self.pictures / f"{name}.png"
        assert QImage(data, size.width, size.height, QImage.Format_RGB32).save(str(path))

    def pythons(self, module=None):
        """The Windows Pythons that were started on this screen; or only those of one module."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.name() == "python.exe" and (not module or module in process.cmdline()):
                    found += [process] * (process.environ().get(_MARK) == self.env[_MARK])
        return found

    def kill(self, _=None):
        while found := self.pythons():
            for process in found:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.05)

    @contextmanager
    def python(self, *arguments):
        """Gives the running command, with all that it prints in `stdout`."""
        with subprocess.Popen(
            [*windows_python(), *arguments],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            process.stderr = process.stdout
            try:
                yield process
            except BaseException:
                self.photograph("failure")
                raise
            finally:
                self.kill()

    @contextmanager
    def kiosk(self, study, *_):
        """Always locked and in full screen, where no frame shifts what is drawn."""
        set_pin(study, PIN)
        study.change_settings({"consent.contact": "lab@example.org"})
        self.wait(START_BUTTON, amber=False)
        self.point_at((5, 400))
        with self.python("-m", "app", "kiosk", windows_path(study.folder)) as process:
            yield process
