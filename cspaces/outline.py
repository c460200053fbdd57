"""Obstacles in the plane, held as the edges of their outlines.

Polygons and grids both come down to this. A motion that meets no edge lies in one face, so one of
its points then tells whether it is free.
"""

import math

import numpy as np

from pathopt.core.arrays import Blocks, FlagMatrix, Matrix, Vector
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.boxtree import DOUBLE_ROUNDING, BoxTree, item, spatial_order
from pathopt.cspaces.checker import Checker

MOST_EDGES = 10_000_000


class Raster(Struct):
    """A grid's cells, which tell inside from outside at once. Beyond them all is solid."""

    solid: FlagMatrix
    origin: Vector
    x_axis: Vector  # a cell's side in the world, divided by its squared length

    def __init__(self, solid: FlagMatrix, origin: Vector, x_axis: Vector) -> None:
        self.solid, self.origin, self.x_axis = solid, origin, x_axis / (x_axis @ x_axis)
        self.axes: Matrix = np.array([x_axis, (-x_axis[1], x_axis[0])])  # a cell's sides

    @inline
    def is_solid(self, q: Vector) -> bool:
        dx, dy, axis = q[0] - self.origin[0], q[1] - self.origin[1], self.x_axis
        x, y = dx * axis[0] + dy * axis[1], dy * axis[0] - dx * axis[1]
        height, width = self.solid.shape
        if not (-1e-7 <= x <= width + 1e-7 and -1e-7 <= y <= height + 1e-7):
            return True
        return bool(self.solid[min(int(y), height - 1), min(int(x), width - 1)])


NO_RASTER = Raster(np.empty((0, 0), np.bool_), np.zeros(2), np.ones(2))


class Outline(BoxTree):
    """A tree of edges, each with free space on its left. A wall is two edges, one each way."""

    edges: Blocks  # (n, 2, 2): from and to
    rounding: float  # points this near each other touch
    raster: Raster
    encloses_free: bool  # the rings are those of the free space, not of the obstacles
    rightmost: float

    def __init__(
        self, edges: Blocks, bounds: Matrix, raster: Raster, *, reach: float, encloses_free: bool
    ) -> None:
        edges = edges[(edges[:, 0] != edges[:, 1]).any(axis=1) | (reach > 0)]
        self.edges = edges = edges.take(spatial_order((edges[:, 0] + edges[:, 1]) / 2), axis=0)
        self.rounding = DOUBLE_ROUNDING * max(np.abs(bounds).max(), reach)
        self.raster, self.encloses_free = raster, encloses_free
        self.rightmost = edges[..., 0].max(initial=bounds[0, 1]) + np.ptp(bounds[0])
        reach += 64 * self.rounding
        lows, highs = np.minimum(edges[:, 0], edges[:, 1]), np.maximum(edges[:, 0], edges[:, 1])
        super().__init__(lows - reach, highs + reach, bounds, boxes_items=True)

    def is_solid(self, q: Vector, checker: Checker) -> bool:
        """Is q within an obstacle? On an edge, either answer may come."""
        if len(self.raster.solid) > 0:
            return self.raster.is_solid(q)
        far, odd = checker.more_scratch, False
        far[0], far[1] = self.rightmost, q[1]
        cursor = self.first(q, far)
        while cursor:
            p, r = self.edges[item(cursor), 0], self.edges[item(cursor), 1]
            if (p[1] > q[1]) != (r[1] > q[1]):
                # From the lower end, so that both edges of a wall agree.
                odd ^= (cross(p, r, q) if p[1] < r[1] else cross(r, p, q)) > 0.0
            cursor = self.next(cursor, q, far)
        return odd != self.encloses_free


@inline
def cross(a: Vector, b: Vector, q: Vector) -> float:
    """|b − a| times how far q is to the left of the line from a to b."""
    return float((b[0] - a[0]) * (q[1] - a[1]) - (b[1] - a[1]) * (q[0] - a[0]))


@inline
def side(a: Vector, b: Vector, q: Vector, rounding: float) -> int:
    """1 if q is clearly to the left of the line from a to b, −1 if to the right, else 0."""
    left, doubt = cross(a, b, q), rounding * (math.fabs(b[0] - a[0]) + math.fabs(b[1] - a[1]))
    return (left > doubt) - (left < -doubt)


@inline
def crossing(a: Vector, b: Vector, p: Vector, q: Vector, rounding: float) -> float:
    """How far along the segment from a to b it clearly crosses that from p to q; or −1."""
    if side(a, b, p, rounding) * side(a, b, q, rounding) >= 0:
        return -1.0
    if side(p, q, a, rounding) * side(p, q, b, rounding) >= 0:
        return -1.0
    return cross(p, q, a) / (cross(p, q, a) - cross(p, q, b))
