"""Pulling a path taut: the shortest path in its homotopy class.

Each waypoint in turn is replaced by the convex hull of the obstacles in the triangle that it makes
with its neighbours. That hull lies within the triangle, so it is free and crosses nothing.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import NoPathError
from pathopt.core.jit import working_time
from pathopt.cspaces.plane.capsules import Capsules
from pathopt.cspaces.space import Space
from pathopt.planners.plane.index import Index, index_of
from pathopt.planners.plane.mesh import Mesh
from pathopt.planners.plane.tangent_search import EXCESS
from pathopt.planners.plane.triangulation import NONE
from pathopt.planners.shortest import shortest_path

_LEAST_GAIN = 1e-9  # of the path's length
_SAMPLES = 500  # along a path that collides
_RING = np.column_stack([f(np.arange(24) * math.tau / 24) for f in (np.cos, np.sin)])


def pulled_taut(space: Space, path: Matrix, time_limit: float | None) -> Matrix:
    """The shortest path into which this one can be deformed, with its ends held."""
    index, length, began = index_of(space), space.length(path), working_time()
    path = _pushed_out(space, path, length)
    is_mesh = isinstance(index.obstacles, Mesh)
    obstacles = _Corners(index) if is_mesh else _Discs(index, length)
    # The path is `done`, which is taut, and then `ahead` from its end. The next waypoint is tried.
    done, ahead = [path[0]], [*path[:0:-1]]
    while len(ahead) > 1:
        if time_limit is not None and working_time() - began > time_limit:
            raise NoPathError(f"the lap was not taut within the budget (time_limit={time_limit:g})")
        corner = np.array([done[-1], ahead[-1], ahead[-2]])
        chain = _hull(corner, obstacles, index.standoff)
        gains = len(chain) == 2 or _length(chain) < _length(corner) - _LEAST_GAIN * length
        if gains and space.motions_valid(chain[:-1], chain[1:]).all():
            ahead[-1:] = chain[-2:0:-1]
            if len(done) > 1:  # the waypoint before may be slack now
                ahead.append(done.pop())
        else:
            done.append(ahead.pop())
    return np.array([*done, *ahead])


def _pushed_out(space: Space, path: Matrix, length: float) -> Matrix:
    """Move what collides to the nearest free points, so that it keeps to its side of an obstacle.

    The shortest way between the ends of a colliding part might go round the other side.
    """
    is_free = space.motions_valid(path[:-1], path[1:])
    if is_free.all():
        return path
    counts = np.where(is_free, 1, 1 + space.distances(path[:-1], path[1:]) / length * _SAMPLES)
    edges = zip(pairwise(path), counts.astype(int), strict=True)
    points = np.vstack([*(np.linspace(a, b, n, endpoint=False) for (a, b), n in edges), path[-1]])
    blocked, reach = 1 + np.flatnonzero(~space.valid(points[1:-1])), length / _SAMPLES / 8
    while len(blocked) and reach < space.diagonal:
        rings = points[blocked, None] + reach * _RING
        free = space.valid(rings.reshape(-1, 2)).reshape(len(blocked), -1)
        found = free.any(axis=1)
        points[blocked[found]] = rings[found, free[found].argmax(axis=1)]
        blocked, reach = blocked[~found], reach * 1.2
    return np.vstack([path[0], *(shortest_path(space, a, b).path[1:] for a, b in pairwise(points))])


def _hull(corner: Matrix, obstacles: "_Corners | _Discs", standoff: float) -> Matrix:
    """The way from a triangle's first point to its last, round the obstacles that are in it."""
    a, b, c = corner
    if np.array_equal(a, c) or abs(height := _offsets(a, c, b)) < standoff / 8:
        return corner[::2]
    triangle = corner[::-1] if height > 0 else corner  # anticlockwise
    inside = obstacles.within(triangle)
    inside = inside[_offsets(triangle[2], triangle[0], inside) > standoff / 8]
    if not len(inside):
        return corner[::2]
    ordered = sorted([a.tolist(), c.tolist(), *inside.tolist()])
    ring = _half_hull(ordered)[:-1] + _half_hull(ordered[::-1])[:-1]
    first = min(range(len(ring)), key=lambda i: math.dist(ring[i], a))
    _, *rest = ring[first:] + ring[:first]
    between = rest[:-1] if height < 0 else rest[:0:-1]  # the ring is anticlockwise
    return np.array([a, *between, c])


def _half_hull(points: list[list[float]]) -> list[list[float]]:
    """Andrew's monotone chain. shapely's hull of nearly collinear points may not be convex."""
    chain: list[list[float]] = []
    for x, y in points:
        while len(chain) > 1:
            (ax, ay), (bx, by) = chain[-2:]
            if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                break
            chain.pop()
        chain.append([x, y])
    return chain


class _Corners:
    """The corners that a point robot's path can bend round."""

    def __init__(self, index: Index) -> None:
        mesh = index.obstacles
        assert isinstance(mesh, Mesh)
        points = index.frame.to_space(mesh.triangulation.points)
        tails = mesh.triangulation.edges["tail"]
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
    """The discs that a round robot's path can bend round, each as a circumscribed polygon."""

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
