"""Pictures of an episode."""

import copy
from collections.abc import Iterator

import av
import mujoco
import numpy as np

from study.errors import StudyError
from study.robots.tasks import Camera

# Mesh detail finer than this hardly shows, and costs most of a software renderer's time.
_MESH_DETAIL_M = 0.005
# Drawing larger and scaling down smooths edges at half the cost of multisampling, in software.
_OVERSAMPLING = 4 / 3
_FEW_TRIANGLES = 1500
_HIDDEN_GROUP = 3
_TABLE_COLOUR = (0.93, 0.9, 0.84, 1)
_BACKDROP_COLOUR = (178, 192, 206)


def render_frames(
    model: mujoco.MjModel, qpos: np.ndarray, camera: Camera, size: tuple[int, int]
) -> Iterator[av.VideoFrame]:
    """A picture of `size` (width, height) for each row of `qpos`."""
    model = copy.copy(model)
    width, height = (round(side * _OVERSAMPLING) for side in size)
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    _light(model)
    _clear_room(model)
    _simplify_meshes(model)
    _part_shared_faces(model)
    data = mujoco.MjData(model)
    view = mujoco.MjvCamera()
    view.lookat, view.distance = camera.look_at, camera.distance
    view.azimuth, view.elevation = camera.azimuth, camera.elevation
    shown = mujoco.MjvOption()
    shown.geomgroup = [0, 1, 0, 0, 0, 0]
    shown.sitegroup = 0
    try:
        renderer = mujoco.Renderer(model, height, width)
    except (mujoco.FatalError, RuntimeError) as error:
        raise StudyError(
            f"Cannot render ({error}). On Linux with no screen, install the package libosmesa6."
        ) from error
    with renderer:
        renderer.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        for pose in qpos:
            data.qpos = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_camlight(model, data)
            renderer.update_scene(data, view, shown)
            drawn = av.VideoFrame.from_ndarray(renderer.render(), format="rgb24")
            yield drawn.reformat(*size, "yuv420p", interpolation="BICUBIC")


def _light(model: mujoco.MjModel) -> None:
    """One lamp above the table, whose shadows show how high the gripper is."""
    model.vis.headlight.ambient = 0.36
    model.vis.headlight.diffuse = 0.36
    model.vis.headlight.specular = 0.05
    model.light_active = 0
    model.light_active[0] = model.light_castshadow[0] = model.light_directional[0] = 1
    model.light_pos[0] = (0.15, 0.3, 1.8)
    model.light_dir[0] = (-0.2, -0.3, -0.933)
    model.light_diffuse[0], model.light_specular[0] = 0.42, 0.15
    model.stat.extent = 2.0
    model.vis.map.znear, model.vis.map.zfar, model.vis.map.shadowclip = 0.05, 4.0, 0.36
    model.vis.quality.shadowsize, model.vis.quality.offsamples = 1024, 0
    model.vis.quality.numslices, model.vis.quality.numstacks = 24, 6
    model.vis.quality.numquads = 1


def _clear_room(model: mujoco.MjModel) -> None:
    """A plain backdrop and table leave the eye to the task, and are quick to draw."""
    for geom in map(model.geom, range(model.ngeom)):
        if geom.name.startswith(("floor", "wall")):
            geom.group = _HIDDEN_GROUP
        elif geom.name == "table_visual":
            geom.matid, geom.rgba = -1, _TABLE_COLOUR
    for sky in np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX):
        pixels = model.tex_height[sky] * model.tex_width[sky]
        model.tex_data[model.tex_adr[sky] :][: 3 * pixels] = np.tile(_BACKDROP_COLOUR, pixels)


def _part_shared_faces(model: mujoco.MjModel) -> None:
    """A nut's boxes overlap in one plane, which flickers unless their sizes differ a little."""
    boxes = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_BOX)
    drawn = boxes[model.geom_group[boxes] == 1]
    model.geom_size[drawn] += 4e-5 * (np.arange(len(drawn)) % 9)[:, None]


def _simplify_meshes(model: mujoco.MjModel) -> None:
    """Merge each mesh's vertices on a grid, and drop the triangles that collapse."""
    for mesh in np.flatnonzero(model.mesh_facenum > _FEW_TRIANGLES):
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        rows = model.mesh_faceadr[mesh] + np.arange(model.mesh_facenum[mesh])
        spacing = max(_MESH_DETAIL_M, np.ptp(vertices, axis=0).max() / 70)
        _, cell = np.unique(np.round(vertices / spacing), axis=0, return_inverse=True)
        centres = np.stack([np.bincount(cell, axis) for axis in vertices.T], axis=1)
        vertices[:] = (centres / np.bincount(cell)[:, None])[cell]
        corners = cell[model.mesh_face[rows]]
        kept = rows[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
        for table in (model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord):
            table[rows[: len(kept)]] = table[kept]
        model.mesh_facenum[mesh] = len(kept)
