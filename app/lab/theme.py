"""Light and dark."""

from dataclasses import asdict
from enum import StrEnum
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from app.plots.colours import DARK, LIGHT, Scheme
from app.plots.plot import Plot
from assets import ASSETS

IMAGES = ASSETS / "lab"
_CHROME = {
    LIGHT: {
        "ground": "#f3f5f8",
        "line": "#e0e4ea",
        "edge": "#c6cdd6",
        "faint": "#8b95a3",
        "hover": "#e9edf2",
        "accent": "#0b6bb0",
        "accent_hover": "#095a95",
        "accent_wash": "#dcebf8",
        "link": "#0b63a5",
        "warning_wash": "#fdf0d9",
        "error": "#b3261e",
        "error_wash": "#fbe4e2",
    },
    DARK: {
        "ground": "#15191f",
        "line": "#2d343f",
        "edge": "#444e5c",
        "faint": "#727d8c",
        "hover": "#2a313b",
        "accent": "#1a73bd",
        "accent_hover": "#1663a3",
        "accent_wash": "#1d3750",
        "link": "#74bbf5",
        "warning_wash": "#40321a",
        "error": "#ff9a90",
        "error_wash": "#4a2422",
    },
}
_ROLES = {
    "ground": ("Window", "AlternateBase"),
    "paper": ("Base", "Button", "ToolTipBase"),
    "ink": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Accent"),
    "link": ("Link",),
}


class Appearance(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


def apply(appearance: Appearance, window: QWidget) -> None:
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if appearance is Appearance.SYSTEM else appearance is Appearance.DARK
    scheme = DARK if dark else LIGHT
    colours = {**asdict(scheme), **_CHROME[scheme]}
    palette = QPalette(QColor(scheme.paper), QColor(colours["ground"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[name]))
    for role in _ROLES["ink"]:
        disabled = QPalette.ColorGroup.Disabled
        palette.setColor(disabled, QPalette.ColorRole[role], QColor(colours["faint"]))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    QApplication.setPalette(palette)
    sheet = Template((IMAGES / "theme.qss").read_text(encoding="utf-8"))
    window.setStyleSheet(sheet.substitute(colours, images=IMAGES.as_posix()))
    for plot in window.findChildren(Plot):
        plot.set_scheme(scheme)


def current_scheme() -> Scheme:
    return DARK if QApplication.palette().base().color() == QColor(DARK.paper) else LIGHT
