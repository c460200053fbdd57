"""Shapes as vertices and faces, for drawing."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from pathopt.core.arrays import IndexMatrix, Matrix
from pathopt.cspaces.arms import Mesh, Shape, Voxels
from pathopt.cspaces.arms.clouds import Cloud
from pathopt.cspaces.arms.shapes import Primitive, RoundedBox, transform

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1
_AROUND, _UP = np.meshgrid(
    np.linspace(0, 2 * np.pi, 24, endpoint=False), np.linspace(-1, 1, 13) * np.pi / 2
)
_CIRCLE = np.column_stack([np.cos(_AROUND[0]), np.sin(_AROUND[0]), np.zeros(24)])
_SPHERE = np.stack([np.cos(_AROUND) * np.cos(_UP), np.sin(_AROUND) * np.cos(_UP), np.sin(_UP)], -1)


def surface(shapes: Sequence[Shape], largest: float) -> tuple[Matrix, IndexMatrix]:
    """Of several shapes together. A plane or a box is cut off so far from its centre."""
    vertices, faces, count = [], [], 0
    for shape in shapes:
        points, corners = _surface(shape, largest)
        vertices.append(transform(shape.pose, points))
        faces.append(corners + count)
        count += len(points)
    return np.concatenate(vertices), np.concatenate(faces)


def outline_points(box: RoundedBox) -> Matrix:
    """Points whose convex hull is nearly the shape."""
    points = np.unique(_CORNERS * box.half, axis=0)
    for radius, round_it in ((box.disc, _CIRCLE), (box.ball, _SPHERE.reshape(-1, 3))):
        points = (points[:, None] + radius * round_it).reshape(-1, 3) if radius else points
    return points


def _surface(shape: Shape, largest: float) -> tuple[Matrix, IndexMatrix]:
    if isinstance(shape, Mesh):
        vertices = np.reshape(shape.triangles, (-1, 3))
        return vertices, np.arange(len(vertices)).reshape(-1, 3)
    if isinstance(shape, Cloud):
        halves = np.divide(shape.size, 2) if isinstance(shape, Voxels) else shape.radii
        cubes = np.asarray(shape.points)[:, None] + np.reshape(halves, (-1, 1, 1)) * _CORNERS
        faces = ConvexHull(_CORNERS).simplices + 8 * np.arange(len(shape))[:, None, None]
        return cubes.reshape(-1, 3), faces.reshape(-1, 3)
    assert isinstance(shape, Primitive)
    x, y, z = np.clip(shape.rounded_box.half, 1e-6, largest).tolist()
    points = outline_points(shape.rounded_box._replace(half=(x, y, z)))
    return points, ConvexHull(points, qhull_options="QJ").simplices.astype(np.int64)
