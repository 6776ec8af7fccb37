"""Keeping the display awake."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@contextmanager
def desktop_kept_awake() -> Iterator[None]:
    """Ask the desktop not to blank, lock or sleep. The asking does not hold up the start."""
    finished = threading.Event()

    def hold() -> None:
        if not finished.wait(2):
            from wakepy import keep

            # A bare X server has no desktop to ask; `reset_x11_screen_saver` serves there.
            with keep.presenting(on_fail="pass"):
                finished.wait()

    thread = threading.Thread(target=hold, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join(2)


@cache
def _xlib() -> ctypes.CDLL:
    return ctypes.CDLL("libX11.so.6")


def reset_x11_screen_saver(display: int) -> None:
    """`display` is the address of the process's own Xlib connection."""
    _xlib().XResetScreenSaver(ctypes.c_void_p(display))
    _xlib().XFlush(ctypes.c_void_p(display))
