"""Obstacles from files of geometry: meshes, point clouds and octomaps.

Each is named after its file, and lies in the world's frame until it is `placed`.
"""

from pathlib import Path

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Floats
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.arms import Mesh, PointCloud, Shape, Voxels
from pathopt.cspaces.arms.clouds import RADIUS
from pathopt.formats import source
from pathopt.formats.arms import clouds, meshes, octomaps

_OCTOMAPS = (".bt", ".ot")
_WIDEST = 30  # metres, beyond which the unit is in doubt


def load_mesh(file: FileName, *, scale: float | None = None, solid: bool = True) -> Mesh:
    """Read an STL, OBJ, COLLADA, PLY, OFF or GLB file. It needs the `arms` extra.

    Args:
        scale: the metres in the file's unit. By default 1, unless the mesh would be over 30 m wide.
        solid: as for `Mesh`.
    """
    triangles = meshes.read(Path(file))
    with source.naming(file):
        return Mesh(_in_metres(triangles, scale, 0), name=_name(file), solid=solid)


def load_point_cloud(
    file: FileName, *, radius: float = RADIUS, scale: float | None = None
) -> PointCloud:
    """Read a PCD or PLY file, as text or binary. It needs the `arms` extra.

    Args:
        radius: of the ball round each point, in metres.
        scale: as for `load_mesh`. The width leaves out a hundredth of the points on each side.
    """
    with source.naming(file):
        points = clouds.read(source.read_bytes(file, clouds.LARGEST))
        points = points[np.isfinite(points).all(axis=1)]
        return PointCloud(_in_metres(points, scale, 1), radius, name=_name(file))


def load_octomap(file: FileName) -> Voxels:
    """Read the occupied cells of a `.bt` or `.ot` file. It needs the `octomap` extra."""
    with source.naming(file):
        return octomaps.read(source.read_bytes(file)).named(_name(file))


def is_geometry(file: FileName) -> bool:
    return source.suffix(file) in (*meshes.SUFFIXES, ".pcd", *_OCTOMAPS)


def load_geometry(file: FileName, *, scale: float | None = None, radius: float = RADIUS) -> Shape:
    """Read whichever of the three a file holds. A PLY file with no faces is a cloud."""
    if (suffix := source.suffix(file)) in _OCTOMAPS:
        return load_octomap(file)
    with source.naming(file):
        is_cloud = suffix == ".pcd" or (
            suffix == ".ply" and not clouds.has_faces(source.read_bytes(file, clouds.LARGEST))
        )
    if is_cloud:
        return load_point_cloud(file, radius=radius, scale=scale)
    return load_mesh(file, scale=scale)


def _in_metres(points: Floats, scale: float | None, percent_left_out: float) -> Floats:
    """In millimetres, a table would lie far beyond the arm's reach and stop nothing."""
    if scale is not None:
        return points * inputs.positive("scale", scale)
    if len(points):
        ends = np.percentile(points.reshape(-1, 3), (percent_left_out, 100 - percent_left_out), 0)
        if (width := np.ptp(ends, axis=0).max()) > _WIDEST:
            raise PathoptError(
                f"is {width:.0f} units wide, so may not be in metres; give scale=0.001 for "
                "millimetres, or 1 for metres, to load_mesh, load_point_cloud or --scene-scale"
            )
    return points


def _name(file: FileName) -> str:
    return Path(str(file).removesuffix(".gz")).stem
