"""Robot tasks in robosuite: their scenes, demonstrators, features and videos.

MuJoCo picks its renderer when it is first imported, so that choice is made here.
"""

import ctypes.util
import importlib.util
import logging
import os
import sys

from study.errors import StudyError

if not all(importlib.util.find_spec(name) for name in ("robosuite", "mujoco", "h5py")):
    raise StudyError(
        "This needs the simulator. In Atrium's checkout, run: "
        ".venv/bin/pip install -c .ci/constraints.txt -e '.[sim]'"
    )

if sys.platform == "linux":
    # Left alone, robosuite insists on EGL, which fails to import without a graphics driver.
    os.environ.setdefault("MUJOCO_GL", "osmesa" if ctypes.util.find_library("OSMesa") else "glx")

# robosuite warns three times on import about a settings file that it does not need.
logging.getLogger("robosuite_logs").addFilter(lambda record: record.levelno >= logging.ERROR)
