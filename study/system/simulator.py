"""Making robosuite 1.4.1 load on Windows, and on Linux with no graphics driver."""

import ctypes
import ctypes.util
import importlib
import os
import sys
from types import ModuleType
from typing import Any


def prepare_robosuite() -> None:
    """Call this before MuJoCo is first imported, which is when it picks its renderer."""
    if sys.platform == "linux":
        # Left alone, robosuite insists on EGL, which fails to import without a graphics driver.
        renderer = "osmesa" if ctypes.util.find_library("OSMesa") else "glx"
        os.environ.setdefault("MUJOCO_GL", renderer)
    elif sys.platform == "win32":
        from unittest.mock import patch

        # robosuite reads its settings from this module. Windows has no EGL for it to insist on.
        settings = ModuleType("robosuite.macros_private")
        vars(settings)["MUJOCO_GPU_RENDERING"] = False
        sys.modules.setdefault(settings.__name__, settings)
        load = ctypes.WinDLL

        def load_unless_missing(path: str, *arguments: Any, **options: Any) -> object:
            """robosuite looks for this library in its own folder, and does not ship it."""
            if str(path).endswith(os.path.join("robosuite", "utils", "mujoco.dll")):  # noqa: PTH118
                return None  # `import mujoco` has loaded it.
            return load(path, *arguments, **options)

        with patch.object(ctypes, "WinDLL", load_unless_missing):
            importlib.import_module("robosuite")
