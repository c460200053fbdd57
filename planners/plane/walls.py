"""The outline of a point robot's free space, in the form that a mesh needs."""

from typing import Any

import numpy as np

from pathopt.core.arrays import Blocks, Floats, Matrix, Vector
from pathopt.core.jit import Struct
from pathopt.cspaces.outline import Outline
from pathopt.cspaces.space import Space

_DIAMOND = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class Frame(Struct):
    """The coordinates of a mesh. A grid's are its cells, in which all corners are exact."""

    origin: Vector
    axes: Matrix  # rows: the mesh's x and y axes, in the space
    inverse: Matrix

    def __init__(self, origin: Vector, axes: Matrix) -> None:
        self.origin, self.axes = origin.copy(), axes
        self.inverse = np.linalg.inv(axes).astype(np.float64)

    def to_space(self, points: Floats) -> Floats:
        return points @ self.axes + self.origin

    def to_mesh(self, q: Vector, out: Vector) -> None:
        dx, dy = q[0] - self.origin[0], q[1] - self.origin[1]
        for k in range(2):
            out[k] = dx * self.inverse[0, k] + dy * self.inverse[1, k]


def walls_of(space: Space, outline: Outline, standoff: float) -> tuple[Blocks, Frame]:
    """The (n, 2, 2) walls, which have the free space on their left, and their frame."""
    if len(outline.raster.solid):
        frame = Frame(outline.raster.origin, outline.raster.axes)
        return np.rint((outline.edges - frame.origin) @ frame.inverse), frame
    return _polygon_walls(space, outline, standoff), Frame(np.zeros(2), np.eye(2))


def _polygon_walls(space: Any, outline: Outline, standoff: float) -> Blocks:
    """Give thin walls a thickness, and plug the points at which obstacles touch.

    Then every point of the outline is free, and lies in just one sector of the free space.
    """
    import shapely  # slow to import, and a grid does not need it

    from pathopt.cspaces.polygons import line_edges, ring_edges

    vertices = outline.edges.reshape(-1, 2)
    pinches = np.unique(vertices[~space.valid(vertices)], axis=0)
    if not (len(pinches) or len(space.walls)):
        return outline.edges
    rhombi = _rhombi(line_edges(space.walls), standoff)
    rings = np.concatenate([pinches[:, None] + standoff * _DIAMOND, rhombi])
    # By lines, because an overlay of polygons may lose some that are so thin.
    lines = shapely.boundary([*space.solids, shapely.box(*space.bounds.T.flat)])
    noded = shapely.union_all(np.append(lines, np.asarray(shapely.linearrings(rings))))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(noded)))
    faces = faces[shapely.area(faces) > standoff * shapely.length(faces)]
    inside = shapely.get_coordinates(shapely.point_on_surface(faces))
    return ring_edges(faces[space.valid(inside)])


def _rhombi(edges: Blocks, half_width: float) -> Blocks:
    """Thickest in the middle, so that a path can turn exactly at a wall's free end."""
    a, b = edges[(edges[:, 0] != edges[:, 1]).any(axis=1)].transpose(1, 0, 2)
    aside = (b - a)[:, ::-1] * (-1, 1) * half_width / np.linalg.norm(b - a, axis=1, keepdims=True)
    return np.stack([a, (a + b) / 2 - aside, b, (a + b) / 2 + aside], axis=1)
