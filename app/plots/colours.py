"""Colours that readers with any common colour blindness can tell apart, on light and on dark."""

from dataclasses import dataclass

from PySide6.QtGui import QColor

from app.analysis.findings import NEUTRAL

# Shape repeats what colour says, for print in grey.
_SYMBOLS = ("o", "s", "t1", "d", "t", "p", "h", "star")


@dataclass(frozen=True)
class Scheme:
    """The colours of a plot.

    `series` starts from Okabe and Ito's palette, with their yellow darkened on white.
    """

    paper: str
    ink: str
    muted: str
    grid: str
    warning: str
    series: tuple[str, ...]

    def colour(self, index: int, opacity: float = 1.0) -> QColor:
        colour = QColor(self.muted if index == NEUTRAL else self.series[index % len(self.series)])
        colour.setAlphaF(opacity)
        return colour


LIGHT = Scheme(
    paper="#ffffff",
    ink="#1b2430",
    muted="#5b6675",
    grid="#e8ebf0",
    warning="#8a4b00",
    series=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b6b1f", "#332288"),
)
DARK = Scheme(
    paper="#1f242c",
    ink="#e7ebf0",
    muted="#a3adba",
    grid="#303743",
    warning="#ffc266",
    series=("#3d9be0", "#e69f00", "#1fb88a", "#d98cb6", "#a5d8f7", "#ee7433", "#f0e442", "#a99bf0"),
)


def symbol(index: int) -> str:
    return "o" if index == NEUTRAL else _SYMBOLS[index % len(_SYMBOLS)]
