"""Light and dark."""

import re
import time
from collections import deque
from dataclasses import asdict
from enum import StrEnum
from string import Template

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QToolTip, QWidget
from shiboken6 import isValid

from app.plots.colours import DARK, LIGHT, Scheme
from app.plots.plot import Plot
from assets import ASSETS

IMAGES = ASSETS / "lab"
_TURN_S = 0.008
_REST_MS = 4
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
    """The theme that the researcher has chosen."""

    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


def apply(appearance: Appearance, window: QWidget) -> None:
    """A new style sheet would restyle every widget in one long stall. So one sheet holds both
    themes, and widgets take up the other a few at a time, those on screen first.
    """
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if appearance is Appearance.SYSTEM else appearance is Appearance.DARK
    palette = _palette(DARK if dark else LIGHT)
    QApplication.setPalette(palette)
    QToolTip.setPalette(palette)
    window.setProperty("dark", dark)
    if window.styleSheet():
        widgets = [window, *window.findChildren(QWidget)]
        restyling = window.findChild(_Restyling) or _Restyling(window)
        restyling.waiting = deque(sorted(widgets, key=_is_out_of_sight))
        restyling.start()
    else:
        window.setStyleSheet(_rules(LIGHT, "") + _rules(DARK, 'QMainWindow[dark="true"] '))


class _Restyling(QTimer):
    """A timer that restyles waiting widgets. A window has one, which a second change takes over."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, singleShot=True, interval=_REST_MS)
        self.waiting: deque[QWidget] = deque()
        self.timeout.connect(self._take_turn)

    def _take_turn(self) -> None:
        deadline, scheme = time.monotonic() + _TURN_S, current_scheme()
        while self.waiting and time.monotonic() < deadline:
            if isValid(widget := self.waiting.popleft()):
                widget.style().unpolish(widget)
                widget.setPalette(QApplication.palette())
                widget.style().polish(widget)
                QWidget.update(widget)
                if isinstance(widget, Plot):
                    widget.set_scheme(scheme)
        if self.waiting:
            self.start()


def _is_out_of_sight(widget: QWidget) -> bool:
    return not widget.isVisible() or widget.visibleRegion().isEmpty()


def _colours(scheme: Scheme) -> dict[str, str]:
    return {**asdict(scheme), **_CHROME[scheme]}


def _palette(scheme: Scheme) -> QPalette:
    colours = _colours(scheme)
    palette = QPalette(QColor(scheme.paper), QColor(colours["ground"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[name]))
    for role in _ROLES["ink"]:
        disabled = QPalette.ColorGroup.Disabled
        palette.setColor(disabled, QPalette.ColorRole[role], QColor(colours["faint"]))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    return palette


def _rules(scheme: Scheme, ancestor: str) -> str:
    """The style sheet in these colours, with `ancestor` before each selector."""
    sheet = re.sub(
        r"(?m)(^|, )(?=Q[A-Z])", rf"\1{ancestor}", (IMAGES / "theme.qss").read_text("utf-8")
    )
    return Template(sheet).substitute(_colours(scheme), images=IMAGES.as_posix())


def colour(name: str) -> QColor:
    """One of the present theme's colours, under its name in the style sheet."""
    scheme = current_scheme()
    return QColor(_CHROME[scheme].get(name) or getattr(scheme, name))


def current_scheme() -> Scheme:
    return DARK if QApplication.palette().base().color() == QColor(DARK.paper) else LIGHT
