"""`python -m tests.windows FOLDER [CHECK...]` leaves studies and screenshots in a new FOLDER."""

import sys
from pathlib import Path

from tests.windows import kiosk, window
from tests.windows.wine import WineScreen
from tests.xserver import virtual_desktop

CHECKS = {
    check.__name__: check for check in (kiosk.visit, kiosk.delays, kiosk.kills, window.window)
}

if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(parents=True)
    for name in sys.argv[2:] or CHECKS:
        with virtual_desktop(window_manager=True, screen=WineScreen) as screen:
            screen.pictures = folder
            print(f"{name}: {CHECKS[name](screen, folder)}.", flush=True)
