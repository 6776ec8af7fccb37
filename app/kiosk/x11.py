"""Two calls that Qt does not offer, on its own connection to the X server. Elsewhere, nothing."""

import ctypes
from functools import cache

from PySide6.QtGui import QGuiApplication


def in_use() -> bool:
    return QGuiApplication.platformName() == "xcb"


@cache
def _connection() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    display = QGuiApplication.instance().nativeInterface().display()  # type: ignore[union-attr]
    return ctypes.CDLL("libX11.so.6"), ctypes.c_void_p(display)


def wait_until_drawn() -> None:
    if in_use():
        xlib, display = _connection()
        xlib.XSync(display, 0)


def reset_screen_saver() -> None:
    if in_use():
        xlib, display = _connection()
        xlib.XResetScreenSaver(display)
        xlib.XFlush(display)
