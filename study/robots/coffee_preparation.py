"""Coffee preparation, with Panda: place the mug, open the lid and the drawer, load the pod, close.

The scene has the sizes and the observation layout of the published CHARM rollouts, so that it can
replay them too.
"""

import math
import xml.etree.ElementTree as ET
from typing import Any

import mujoco
import numpy as np
from robosuite.environments.manipulation.single_arm_env import SingleArmEnv
from robosuite.models.arenas import TableArena
from robosuite.models.tasks import ManipulationTask
from robosuite.utils.observables import Observable, sensor

from assets import ASSETS
from study.clips.observations import BODIES, CABINET, HOLDER, JOINTS, MACHINE, MUG, POD
from study.robots.poses import (
    TO_XYZW,
    Observation,
    Pose,
    finger_gap,
    gripper_pose,
    level_distance,
    object_pose,
)
from study.robots.stepping import CoarseStepping
from study.robots.subgoals import Subgoal, Waypoint

OPEN_GAP = 0.06

_TABLE_SIZE = (0.8, 0.8, 0.05)
_MUG_CENTRE = (0.0, -0.022, 0.0)
_MUG_HANDLE = (0.0, 0.038, 0.016)
_UNDER_SPOUT = (0.0, 0.112, -0.06)
_HINGE = np.array([0.0, 0.0605, 0.106])
_KNOB_RADIUS = 0.104
# Leaning away from the machine keeps the wrist clear of the lid.
_LEAN = 0.45


def _scene() -> list[ET.Element]:
    bodies = ET.parse(ASSETS / "coffee_scene.xml").findall("worldbody/body")
    holder = next(part for body in bodies for part in body.iterfind("body[@name='holder']"))
    for group, staves in (("0", 8), ("1", 20)):
        for angle in np.linspace(0, math.tau, staves, endpoint=False):
            ET.SubElement(
                holder,
                "geom",
                type="box",
                group=group,
                size=f"0.002 {0.034 * math.tan(math.pi / staves)} 0.028",
                pos=f"{0.032 * math.cos(angle)} {0.032 * math.sin(angle)} 0",
                euler=f"0 0 {angle}",
                rgba="0.75 0.77 0.8 1",
                friction="0.2 0.005 0.0001",
                priority="1",
            )
    for body in bodies:
        for drawn in body.iterfind(".//geom[@group='1']"):
            drawn.attrib.update(contype="0", conaffinity="0")
    return bodies


class AtriumCoffeePreparation(CoarseStepping, SingleArmEnv):
    """The robosuite environment of Atrium's own coffee scene."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(hard_reset=False, initialization_noise="default", **settings)

    def reward(self, action: np.ndarray | None = None) -> float:
        return float(self._check_success())

    def _check_success(self) -> bool:
        seen = {"object": self._objects()}
        return _mug_error(seen) < 0.03 and _pod_is_loaded(seen) and _lid_angle(seen) < 0.12

    def _load_model(self) -> None:
        super()._load_model()
        robot = self.robots[0].robot_model
        robot.set_base_xpos(robot.base_xpos_offset["table"](_TABLE_SIZE[0]))
        arena = TableArena(table_full_size=_TABLE_SIZE, table_offset=(0, 0, 0.8))
        self.model = ManipulationTask(arena, [robot])
        self.model.worldbody.extend(_scene())

    def _reset_internal(self) -> None:
        super()._reset_internal()
        # robosuite draws its own starts from NumPy's global generator, which the caller seeds.
        uniform = np.random.uniform
        starts = {
            "machine": ((-0.16, -0.26, -0.62), (-0.14, -0.24, -0.42)),
            "mug": ((-0.1, 0.06, -0.7), (0.02, 0.2, 0.1)),
            "pod": ((0.12, -0.285, 0.0), (0.18, -0.255, math.tau)),
        }
        for name, (low, high) in starts.items():
            x, y, yaw = uniform(low, high)
            pose = self.sim.data._data.joint(name).qpos
            pose[:2] = x, y
            pose[3:] = math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)

    def _setup_observables(self) -> dict[str, Observable]:
        observables = super()._setup_observables()
        reading = sensor(modality="object")(lambda _: self._objects())
        observables["objects"] = Observable("objects", reading, sampling_rate=self.control_freq)
        return observables

    def _objects(self) -> np.ndarray:
        data = self.sim.data._data
        robot = self.robots[0]
        back_position, back_turn = np.empty(3), np.empty(4)
        hand = data.site_xpos[robot.eef_site_id], data.body(robot.robot_model.eef_name).xquat
        mujoco.mju_negPose(back_position, back_turn, *hand)
        numbers = []
        for body in map(data.body, BODIES):
            position, turn = np.empty(3), np.empty(4)
            mujoco.mju_mulPose(position, turn, back_position, back_turn, body.xpos, body.xquat)
            numbers += [body.xpos, body.xquat[TO_XYZW], position, turn[TO_XYZW]]
        return np.concatenate([*numbers, *(data.joint(name).qpos for name in JOINTS)])


def _lid_angle(observation: Observation) -> float:
    return float(observation["object"][JOINTS["lid_hinge"]])


def _drawer_travel(observation: Observation) -> float:
    return -float(observation["object"][JOINTS["drawer_slide"]])


def _mug_to_spout(observation: Observation) -> np.ndarray:
    spot = object_pose(observation, MACHINE).point(_UNDER_SPOUT)
    return spot - object_pose(observation, MUG).point(_MUG_CENTRE)


def _mug_error(observation: Observation) -> float:
    upright = object_pose(observation, MUG).rotation[2, 2] > 0.9
    return float(np.linalg.norm(_mug_to_spout(observation))) if upright else math.inf


def _pod_to_holder(observation: Observation) -> np.ndarray:
    return object_pose(observation, HOLDER).position - object_pose(observation, POD).position


def _pod_is_loaded(observation: Observation) -> bool:
    offset = _pod_to_holder(observation)
    return level_distance(offset) < 0.015 and abs(offset[2]) < 0.02


def _knob(machine: Pose, angle: float) -> np.ndarray:
    return machine.point(_HINGE + _KNOB_RADIUS * np.array([0, math.cos(angle), math.sin(angle)]))


def _drawer_handle(observation: Observation, travel: float) -> np.ndarray:
    return object_pose(observation, CABINET).point((0, -0.23 - travel, 0.116))


def _holds(observation: Observation, place: np.ndarray, width: float) -> bool:
    near = math.dist(observation["robot0_eef_pos"], place) < 0.025
    return near and finger_gap(observation) < width + 0.006


def subgoals(observation: Observation) -> list[Subgoal]:
    loading = _load_pod(observation)
    return [
        _place_mug(observation),
        _swing_lid(observation, opening=True, loaded=loading.done),
        _open_drawer(observation, loaded=loading.done),
        loading,
        _swing_lid(observation, opening=False, loaded=loading.done),
    ]


def _place_mug(observation: Observation) -> Subgoal:
    gripper, mug = gripper_pose(observation), object_pose(observation, MUG)
    handle = mug.point(_MUG_HANDLE)
    held = _holds(observation, handle, 0.014)
    offset = _mug_to_spout(observation)
    squared_up = gripper.yaw + object_pose(observation, MACHINE).yaw - mug.yaw
    place = gripper.position + offset
    return Subgoal(
        done=_mug_error(observation) < (0.009 if held else 0.03),
        held=held,
        grasp=Waypoint(handle, mug.yaw + math.pi / 2, 0.95, _LEAN),
        carry=Waypoint(place, squared_up, place[2] + 0.025, _LEAN),
        remaining=float(np.linalg.norm(offset)),
    )


def _swing_lid(observation: Observation, opening: bool, loaded: bool) -> Subgoal:
    gripper, machine = gripper_pose(observation), object_pose(observation, MACHINE)
    angle = _lid_angle(observation)
    knob = _knob(machine, angle)
    held = _holds(observation, knob, 0.024)
    if opening:
        done = loaded or angle > (1.95 if held else 1.6)
        ahead, end = min(angle + 0.25, 2.15), 2.0
    else:
        done = loaded and angle < (0.05 if held else 0.12)
        ahead, end = max(angle - 0.25, -0.08), 0.0
    # From underneath, the way to the knob is round its front.
    detour = 0.06 * np.clip((knob[2] - gripper.position[2] - 0.01) / 0.02, 0, 1) * (angle < 1)
    facing = machine.yaw + math.pi / 2
    return Subgoal(
        done=done,
        held=held,
        grasp=Waypoint(knob + detour * machine.rotation[:, 1], facing, knob[2] + 0.045, _LEAN),
        carry=Waypoint(_knob(machine, ahead), facing, 0, _LEAN),
        remaining=0.2 * abs(end - angle),
    )


def _open_drawer(observation: Observation, loaded: bool) -> Subgoal:
    travel = _drawer_travel(observation)
    handle = _drawer_handle(observation, travel)
    held = _holds(observation, handle, 0.016)
    return Subgoal(
        done=loaded or travel > (0.18 if held else 0.15),
        held=held,
        # Standing a little forward leaves room for the finger that goes behind the bar.
        grasp=Waypoint(_drawer_handle(observation, travel + 0.012), 0.0, 1.16),
        carry=Waypoint(_drawer_handle(observation, min(travel + 0.04, 0.2)), 0.0, 0),
        remaining=2 * (0.2 - travel),
    )


def _load_pod(observation: Observation) -> Subgoal:
    gripper, pod = gripper_pose(observation), object_pose(observation, POD)
    top = pod.position + np.array([0, 0, 0.01])
    held = _holds(observation, top, 0.046)
    offset = _pod_to_holder(observation)
    facing = object_pose(observation, MACHINE).yaw + math.pi / 2
    # The fingers do not fit into the holder, so the pod falls the last few centimetres.
    drop = 0.034
    return Subgoal(
        done=level_distance(offset) < 0.012 and -drop - 0.009 < offset[2] < 0.02,
        held=held,
        grasp=Waypoint(top, 1.35, 0.99),
        carry=Waypoint(gripper.position + offset + np.array([0, 0, drop]), facing, 1.075),
        remaining=float(np.linalg.norm(offset)),
    )


def landmarks(observation: Observation) -> tuple[list[np.ndarray], list[float]]:
    """The offsets and angles that matter to this task, for a policy to read."""
    gripper = gripper_pose(observation)
    machine, mug = object_pose(observation, MACHINE), object_pose(observation, MUG)
    travel, angle = _drawer_travel(observation), _lid_angle(observation)
    grips = [
        mug.point(_MUG_HANDLE),
        _knob(machine, angle),
        _drawer_handle(observation, travel),
        object_pose(observation, POD).position,
    ]
    offsets = [grip - gripper.position for grip in grips]
    offsets += [_mug_to_spout(observation), _pod_to_holder(observation)]
    offsets.append(np.array([0.2 - travel, 0.1 * angle, 0.1 * (2 - angle)]))
    return offsets, [mug.yaw - gripper.yaw, machine.yaw - gripper.yaw, mug.yaw - machine.yaw]
