"""The tasks by name: Atrium's two, and mimicgen's where that is installed."""

import contextlib
import importlib
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from robosuite.environments.base import REGISTERED_ENVS
from robosuite.environments.manipulation.single_arm_env import SingleArmEnv

from study.clips.observations import BODIES, JOINTS, OBJECT_LAYOUTS, ROUND, SQUARE, ObjectLayout
from study.errors import StudyError
from study.robots import coffee_preparation, nut_assembly
from study.robots.demonstrator import STEADY, Demonstrator, Style
from study.robots.poses import Observation, finger_gap, gripper_pose
from study.robots.subgoals import Subgoal

# Only an editable install finds its model files.
MIMICGEN_INSTALL = (
    "git clone https://github.com/NVlabs/mimicgen.git && "
    ".venv/bin/pip install --no-deps -e mimicgen"
)
_ARMS = ("Panda", "Sawyer", "IIWA", "UR5e", "Jaco", "Kinova3")


@dataclass(frozen=True)
class Camera:
    """A free camera of MuJoCo's, in metres and degrees."""

    look_at: tuple[float, float, float] = (0.0, 0.0, 0.93)
    distance: float = 1.15
    azimuth: float = 200.0
    elevation: float = -30.0


@dataclass(frozen=True)
class TaskLayout:
    """What the numbers in a task's `object` observation mean.

    `free_joints` gives each loose thing's place among the objects, and `joints` each hinge's or
    slide's index.
    """

    objects: ObjectLayout
    free_joints: Mapping[str, int]
    subgoals: Callable[[Observation], Sequence[Subgoal]]
    landmarks: Callable[[Observation], tuple[list[np.ndarray], list[float]]]
    joints: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """A robot and what it is to do.

    `horizon` is the most steps that a rollout may take.

    `open_gap` is the demonstrator's setting, and None for a task that has no demonstrator.
    """

    name: str
    environment: str
    robot: str
    horizon: int
    camera: Camera = Camera()
    layout: TaskLayout | None = None
    open_gap: float | None = None

    def demonstrator(self, style: Style = STEADY) -> Demonstrator:
        if self.layout is None or self.open_gap is None:
            raise StudyError(
                f"{self.name} has no scripted demonstrator. "
                "Give it a robomimic HDF5 file of demonstrations with --from."
            )
        return Demonstrator(self.layout.subgoals, self.open_gap, style)

    def policy_input(self, observation: Observation) -> np.ndarray:
        """What an agent sees: its own pose and, where they are known, the task's landmarks."""
        gripper = gripper_pose(observation)
        own = np.r_[gripper.position, gripper.rotation[:, ::2].ravel(), finger_gap(observation)]
        if self.layout is None:
            return np.concatenate([own, observation["object"]], dtype=np.float32)
        offsets, angles = self.layout.landmarks(observation)
        far = np.concatenate(offsets)
        # A second, magnified copy resolves the last centimetres, where grasps are won or lost.
        near = np.tanh(far / 0.02)
        return np.concatenate([own, far, near, np.sin(angles), np.cos(angles)], dtype=np.float32)


NUT_ASSEMBLY = Task(
    name="nut_assembly",
    environment=nut_assembly.AtriumNutAssembly.__name__,
    robot="Sawyer",
    horizon=480,
    camera=Camera((0.03, 0.0, 0.94), 0.88, 200, -28),
    layout=TaskLayout(
        objects=OBJECT_LAYOUTS["nut_assembly"],
        free_joints={"SquareNut_joint0": SQUARE, "RoundNut_joint0": ROUND},
        subgoals=nut_assembly.subgoals,
        landmarks=nut_assembly.landmarks,
    ),
    open_gap=nut_assembly.OPEN_GAP,
)
COFFEE_PREPARATION = Task(
    name="coffee_preparation",
    environment=coffee_preparation.AtriumCoffeePreparation.__name__,
    robot="Panda",
    horizon=690,
    camera=Camera((-0.02, -0.09, 0.98), 0.92, 194, -29),
    layout=TaskLayout(
        objects=OBJECT_LAYOUTS["coffee_preparation"],
        free_joints={name: BODIES.index(name) for name in ("pod", "machine", "mug")},
        subgoals=coffee_preparation.subgoals,
        landmarks=coffee_preparation.landmarks,
        joints=JOINTS,
    ),
    open_gap=coffee_preparation.OPEN_GAP,
)
TASKS = {task.name: task for task in (NUT_ASSEMBLY, COFFEE_PREPARATION)}


def find_task(name: str) -> Task:
    """One of Atrium's tasks, or a one-arm environment of robosuite's or mimicgen's.

    An environment may be followed by another robot than its usual one: `Square_D0-Sawyer`.
    """
    if name in TASKS:
        return TASKS[name]
    environment, _, robot = name.partition("-")
    is_mimicgen = re.fullmatch(r"[A-Za-z]+_[DO]\d", environment)
    horizons = _import_mimicgen(environment) if is_mimicgen else {}
    if not issubclass(REGISTERED_ENVS.get(environment, object), SingleArmEnv):
        raise StudyError(
            f"There is no task {environment!r}. Use {', '.join(TASKS)}, or the name of a one-arm "
            "environment in robosuite or mimicgen, such as Lift or NutAssembly_D0."
        )
    if robot and robot not in _ARMS:
        raise StudyError(f"There is no robot {robot!r}. Use {', '.join(_ARMS)}.")
    usual = "Sawyer" if environment in ("NutAssembly_D0", "PickPlace_D0") else "Panda"
    horizon = horizons.get(environment.replace("_", "").lower(), 500)
    if robot not in ("", usual):
        return Task(name, environment, robot, horizon)
    twins = {
        "NutAssembly_D0": NUT_ASSEMBLY,
        # Its observations mean what ours do, but the demonstrator needs our lid's knob.
        "CoffeePreparation_D0": replace(COFFEE_PREPARATION, open_gap=None),
    }
    if twin := twins.get(environment):
        return replace(twin, name=environment, environment=environment, horizon=horizon)
    return Task(environment, environment, usual, horizon)


def _import_mimicgen(name: str) -> dict[str, int]:
    """Register mimicgen's environments with robosuite, and return their horizons."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints notes on optional parts.
            mimicgen = importlib.import_module("mimicgen")
    except ImportError as error:
        raise StudyError(
            f"{name} needs mimicgen, which has a non-commercial licence and is not installed. "
            f"Get it with: {MIMICGEN_INSTALL}"
        ) from error
    datasets = mimicgen.DATASET_REGISTRY["core"]
    return {key.replace("_", ""): dataset["horizon"] for key, dataset in datasets.items()}
