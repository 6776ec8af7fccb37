"""What robosuite's observations of the two tasks hold. Reading them needs no simulator."""

from dataclasses import dataclass

import numpy as np

# With how many numbers each has, where that is the same on any task and robot.
OBSERVED = {
    "object": None,
    "robot0_eef_pos": 3,
    "robot0_eef_quat": 4,
    "robot0_gripper_qpos": None,
    "robot0_joint_pos": None,
}
# In `object`, each thing has a position, a quaternion, and the same two relative to the gripper.
NUMBERS_PER_OBJECT = 14

SQUARE, ROUND = range(2)  # The nuts.

# The coffee scene.
BODIES = ("pod", "machine", "holder", "lid", "cabinet", "mug")
POD, MACHINE, HOLDER, LID, CABINET, MUG = range(len(BODIES))
JOINTS = {"lid_hinge": 84, "drawer_slide": 85}
# From the cabinet, which always stands the same way round.
_HANDLE_WHEN_SHUT = np.array([0, 0.23, 0.116])


@dataclass(frozen=True)
class ObjectLayout:
    """A task's `object` observation: its `size`, and which things in it the task is about."""

    size: int
    moved: tuple[int, ...]
    has_drawer: bool = False

    def positions(self, objects: np.ndarray) -> np.ndarray:
        """`object_positions`, (steps, things, 3). A drawer is where its handle is."""
        found = [_position(objects, thing) for thing in self.moved]
        if self.has_drawer:
            slide = np.outer(objects[:, JOINTS["drawer_slide"]], [0, 1, 0])
            found.append(_position(objects, CABINET) + _HANDLE_WHEN_SHUT - slide)
        return np.stack(found, axis=1)


def _position(objects: np.ndarray, thing: int) -> np.ndarray:
    return objects[:, thing * NUMBERS_PER_OBJECT :][:, :3]


OBJECT_LAYOUTS = {
    "nut_assembly": ObjectLayout(28, (SQUARE, ROUND)),
    "coffee_preparation": ObjectLayout(86, (POD, MUG, LID), has_drawer=True),
}
