"""Episodes from a robomimic-format HDF5 file, such as mimicgen's data sets."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from study.clips.observations import OBSERVED
from study.errors import StudyError
from study.robots.episodes import Episode
from study.robots.simulation import STEPS_PER_SECOND, Simulation
from study.robots.tasks import find_task

MAX_STEPS = 100_000
# What robosuite 1.5 renamed in a scene, and its name in the robosuite 1.4 that replays it.
_RENAMED = {
    "/bases/meshes/": "/mounts/meshes/",
    "gripper0_right_": "gripper0_",
    "fixed_mount0_": "mount0_",
}


@dataclass(frozen=True)
class RobomimicFile:
    """An HDF5 file of episodes of one task.

    `episodes` are the names of the file's groups, `demo_0` first.
    """

    path: Path
    task: str
    episodes: tuple[str, ...]
    is_v15: bool = False

    @classmethod
    def open(cls, path: Path) -> "RobomimicFile":
        with _data(path) as data:
            arguments = json.loads(data.attrs["env_args"])
            environment, settings = arguments["env_name"], arguments["env_kwargs"]
            robots = np.atleast_1d(settings["robots"]).tolist()
            controller = settings["controller_configs"]
            if is_v15 := "body_parts" in controller:
                controller = controller["body_parts"]["right"]
            names = [name for name in data if re.fullmatch(r"demo_\d+", name)]
            is_usual = (
                len(robots) == 1
                and controller["type"] == "OSC_POSE"
                and controller.get("control_delta", True)
                and controller.get("input_type", "delta") == "delta"
                and settings.get("control_freq", STEPS_PER_SECOND) == STEPS_PER_SECOND
            )
        if not is_usual:
            raise StudyError(
                f"{path}: Atrium takes one arm under relative OSC_POSE control, "
                f"at {STEPS_PER_SECOND} steps a second, and this file has something else."
            )
        if not names:
            raise StudyError(f"{path}: holds no episodes.")
        task = find_task(f"{environment}-{robots[0]}").name
        return cls(path, task, tuple(sorted(names, key=lambda name: int(name[5:]))), is_v15)

    def episode(self, name: str, simulation: Simulation) -> Episode:
        """A file of bare states has its observations worked out by the simulator.

        So has one from robosuite 1.5, which orders the numbers of `object` in another way.
        """
        with _data(self.path) as data:
            group = data[name]
            if not 0 < len(group["actions"]) <= MAX_STEPS:
                raise ValueError(f"{name} must have 1 to {MAX_STEPS:,} steps")
            actions, states = group["actions"][()], group["states"][()]
            model_xml = group.attrs["model_file"]
            if isinstance(model_xml, bytes):
                model_xml = model_xml.decode()
            if self.is_v15:
                for theirs, ours in _RENAMED.items():
                    model_xml = model_xml.replace(theirs, ours)
            model = simulation.model(model_xml=model_xml)
            if actions.shape[1:] != (7,) or states.shape != (len(actions), 1 + model.nq + model.nv):
                raise ValueError(f"the actions and states of {name} do not fit its scene")
            # A state is the time, then qpos, then qvel.
            qpos = states[:, 1 : 1 + model.nq]
            is_observed = "rewards" in group and all(f"obs/{key}" in group for key in OBSERVED)
            if is_observed and not self.is_v15:
                observations = {key: group["obs"][key][()] for key in OBSERVED}
                observations["sparse_reward"] = group["rewards"][()]
            else:
                observations = simulation.observe(model_xml, qpos)
            for key, values in {**observations, "actions": actions, "states": states}.items():
                if len(values) != len(actions) or not np.isfinite(values).all():
                    raise ValueError(f"{key} of {name} needs a finite value at every step")
        layout = simulation.task.layout
        if layout and observations["object"].shape[1:] != (size := layout.objects.size,):
            raise StudyError(f"{self.path}: `object` of {name} should have {size} numbers.")
        success = bool(observations["sparse_reward"].max() >= 1)
        driver = f"Recorded as {name} in {self.path.name}"
        return Episode(observations, actions, qpos, success, driver, model_xml=model_xml)


@contextmanager
def _data(path: Path) -> Iterator[h5py.Group]:
    if not path.is_file():
        raise StudyError(f"{path}: no such file.")
    try:
        with h5py.File(path) as file:
            yield file["data"]
    except (OSError, KeyError, SyntaxError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise StudyError(f"{path}: not a sound robomimic HDF5 file ({cause}).") from error
