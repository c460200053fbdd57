"""Pulling a path taut, like a string among pegs, so that it passes every obstacle as it did.

Each waypoint in turn is replaced by the convex hull of the obstacles in the triangle that it makes
with its neighbours. That hull lies within the triangle, so it is free and crosses nothing.
"""

import math
import time
from typing import Any

import numpy as np
import shapely

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError
from pathopt.cspaces.space import Space
from pathopt.planners.plane.capsules import Capsules
from pathopt.planners.plane.index import Index, index_of
from pathopt.planners.plane.mesh import Mesh
from pathopt.planners.plane.tangent_search import EXCESS
from pathopt.planners.plane.triangulation import NONE

_LEAST_GAIN = 1e-9  # of the path's length


def pulled_taut(space: Space, path: Matrix, time_limit: float | None) -> Matrix:
    """The shortest path into which a free one can be deformed, with its ends held."""
    index, length, began = index_of(space), space.length(path), time.perf_counter()
    is_mesh = isinstance(index.obstacles, Mesh)
    pegs = _Corners(index) if is_mesh else _Discs(index, length)
    done, ahead = [path[0]], [*path[:0:-1]]
    while len(ahead) > 1:
        if time_limit is not None and time.perf_counter() - began > time_limit:
            raise NoPathError(f"the lap was not taut within the budget (time_limit={time_limit:g})")
        corner = np.array([done[-1], ahead[-1], ahead[-2]])
        chain = _hull(corner, pegs, index.standoff)
        gains = len(chain) == 2 or _length(chain) < _length(corner) - _LEAST_GAIN * length
        if gains and space.motions_valid(chain[:-1], chain[1:]).all():
            ahead[-1:] = chain[-2:0:-1]
            if len(done) > 1:  # the waypoint before may be slack now
                ahead.append(done.pop())
        else:
            done.append(ahead.pop())
    return np.array([*done, *ahead])


def _hull(corner: Matrix, pegs: "_Corners | _Discs", standoff: float) -> Matrix:
    """The way from a triangle's first point to its last, round the pegs that are in it."""
    a, b, c = corner
    if np.array_equal(a, c) or abs(height := _offsets(a, c, b)) < standoff / 8:
        return corner[::2]
    triangle = corner[::-1] if height > 0 else corner  # anticlockwise
    inside = pegs.within(triangle)
    inside = inside[_offsets(triangle[2], triangle[0], inside) > standoff / 8]
    if not len(inside):
        return corner[::2]
    ring = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints([a, c, *inside])))[:-1]
    ring = np.roll(ring, -np.linalg.norm(ring - a, axis=1).argmin(), axis=0)
    between = ring[:1:-1] if np.array_equal(ring[1], c) else ring[1:-1]
    return np.vstack([a, between, c])


class _Corners:
    """The pegs of a point robot."""

    def __init__(self, index: Index) -> None:
        mesh = index.obstacles
        assert isinstance(mesh, Mesh)
        points, tails = (
            index.frame.to_space(mesh.triangulation.points),
            mesh.triangulation.edges["tail"],
        )
        walls = mesh.corners[mesh.corners["leaving"] != NONE]
        self.points, self.rounding = points[tails[walls["leaving"]]], index.standoff / 32
        self.neighbours = points[tails[[walls["arriving"], walls["leaving"] ^ 1]]]
        self.tree = shapely.STRtree(shapely.points(self.points))

    def within(self, triangle: Matrix) -> Matrix:
        """A corner on one of the two free sides counts if its obstacle is on the inside."""
        near = self.tree.query(shapely.polygons(triangle), "dwithin", self.rounding)
        for a, b in (triangle[:2], triangle[1:]):
            is_clear = _offsets(a, b, self.points[near]) > self.rounding
            near = near[is_clear | (_offsets(a, b, self.neighbours[:, near]).sum(axis=0) > 0)]
        return np.asarray(self.points[near])


class _Discs:
    """The pegs of a round robot, each as a polygon that just holds it."""

    def __init__(self, index: Index, length: float) -> None:
        assert isinstance(index.obstacles, Capsules)
        discs, self.standoff = index.obstacles.discs, index.standoff
        self.centers, self.radii = np.column_stack([discs["x"], discs["y"]]), discs["radius"]
        reaches = self.radii[:, None]
        self.tree = shapely.STRtree(
            shapely.box(*(self.centers - reaches).T, *(self.centers + reaches).T)
        )
        # Two full turns round the largest disc add no more than the planner's edges do.
        curved = min(2 * math.tau * self.radii.max(initial=self.standoff), length)
        sides = max(math.ceil(math.tau / math.sqrt(9 * EXCESS * length / curved)), 8)
        angles = np.arange(sides) * math.tau / sides
        self.outline = np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / sides)

    def within(self, triangle: Matrix) -> Matrix:
        shape = shapely.polygons(triangle)
        near = self.tree.query(shape)
        gaps = shapely.distance(shape, shapely.points(self.centers[near]))
        near = near[gaps < self.radii[near] - 1.5 * self.standoff]
        polygons = shapely.polygons(
            self.centers[near, None] + self.radii[near, None, None] * self.outline
        )
        return shapely.get_coordinates(shapely.intersection(polygons, shape))


def _offsets(a: Vector, b: Vector, points: Any) -> Any:
    """How far points are to the left of the line from a to b."""
    return (points - a) @ (a[1] - b[1], b[0] - a[0]) / math.dist(a, b)


def _length(path: Matrix) -> float:
    return sum(map(math.dist, path[:-1].tolist(), path[1:].tolist()))
