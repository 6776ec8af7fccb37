"""What tests need to know of the system that runs them."""

import ctypes
import sys

ON_WINDOWS = sys.platform == "win32"
UNDER_WINE = ON_WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def allow_for_wine():
    if UNDER_WINE:
        import _winapi

        vars(_winapi).pop("CopyFile2", None)  # Wine 8 aborts in it, and shutil does without.
