"""The kiosk's colours and type, and how it scales to a screen."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QFont, QFontDatabase

from study.design.wording import Wording

NIGHT = QColor("#0e1825")
CARD = QColor("#1a293b")
RAISED = QColor("#283d55")
EDGE = QColor("#7f96b0")
PAPER = QColor("#f6f3ec")
MIST = QColor("#b9c7d8")
AMBER = QColor("#ffc857")
SKY = QColor("#8fd3ff")

LEAST_TARGET_PX = 48
# Sizes are given for this screen, upright or on its side, and scaled to the real one.
_DESIGN = (1366, 768)


@dataclass
class Look:
    """What every widget of one window draws by. `keys` shows the focus and the shortcuts."""

    words: Wording
    unit: float = 1.0
    portrait: bool = False
    keys: bool = False

    def fit(self, size: QSize) -> None:
        short, long = sorted((size.width(), size.height()))
        self.unit = min(long / _DESIGN[0], short / _DESIGN[1])
        self.portrait = size.height() > size.width()

    def px(self, size: float) -> int:
        return max(1, round(size * self.unit))

    def target(self, size: float) -> int:
        """The same for something to be pressed, which is never too small for a finger."""
        return max(LEAST_TARGET_PX, self.px(size))

    def verbatim(self, text: str) -> str:
        """Text, such as a code, that a right-to-left sentence around it must not reorder."""
        return f"\u2068{text}\u2069" if self.words.right_to_left else text

    def code(self, code: str) -> str:
        return self.verbatim(f"\u200e{code}") if self.words.right_to_left else code


@cache
def _family() -> str:
    return "Noto Sans" if QFontDatabase.hasFamily("Noto Sans") else QFont().family()


def font(pixels: int, *, bold: bool) -> QFont:
    face = QFont(_family())
    face.setPixelSize(pixels)
    face.setBold(bold)
    # Hinted letters are spaced unevenly at fractional scales.
    face.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return face
