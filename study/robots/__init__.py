"""Robot tasks in robosuite: their scenes, demonstrators, features and videos.

MuJoCo picks its renderer when it is first imported, so that choice is made here.
"""

import importlib.util
import logging

from study.errors import StudyError
from study.system.simulator import prepare_robosuite

if not all(importlib.util.find_spec(name) for name in ("robosuite", "mujoco", "h5py")):
    raise StudyError(
        "This needs the simulator. In Atrium's folder, run `./run install sim`, "
        "or install '.[sim]' with pip."
    )

# robosuite warns three times on import about a settings file that it does not need.
logging.getLogger("robosuite_logs").addFilter(lambda record: record.levelno >= logging.ERROR)
prepare_robosuite()
