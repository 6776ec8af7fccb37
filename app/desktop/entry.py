"""What every desktop's entries have in common."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from assets import ASSETS
from study.errors import StudyError

ICON = ASSETS / "lab" / "icon.svg"
_ICON_PX = 256


@dataclass(frozen=True)
class Entry:
    """Something that a desktop starts. `word` tells `app.desktop.__main__` which it is."""

    word: str
    name: str
    comment: str

    @property
    def arguments(self) -> list[str]:
        """For this Python. They name no study, so no desktop's quoting can alter one's path."""
        return ["-P", "-m", "app.desktop", self.word]

    @property
    def shell_command(self) -> str:
        return f"exec {shlex.join([sys.executable, *self.arguments])}"


WINDOW = Entry("window", "Atrium", "Study how people judge robots")
KIOSK = Entry("kiosk", "Atrium kiosk", "Start a study's kiosk at log-in")


def write_icon(file: Path) -> None:
    """In the format that the file's suffix names."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(_ICON_PX, _ICON_PX))
    file.parent.mkdir(parents=True, exist_ok=True)
    if not reader.read().save(str(file)):
        raise StudyError(f"{file}: the icon could not be written.")
