"""Keeping the display awake."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def desktop_kept_awake() -> Iterator[None]:
    """Ask the desktop not to blank, lock or sleep. The asking does not hold up the start."""
    finished = threading.Event()

    def hold() -> None:
        if not finished.wait(2):
            from wakepy import keep

            # A bare X server has no desktop to ask; `x11.reset_screen_saver` serves there.
            with keep.presenting(on_fail="pass"):
                finished.wait()

    thread = threading.Thread(target=hold, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join(2)
