"""A shape that is made of many convex pieces: a mesh's triangles, or boxes, which may be points."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Blocks, Indices, Matrix, SingleMatrix, Vector, layout
from pathopt.core.jit import Struct, inline, kernel, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms.solids.hierarchy import RUN, Hierarchy, Traversal
from pathopt.cspaces.arms.solids.hulls import fills_hull, find_hulls
from pathopt.cspaces.arms.solids.shells import find_shells
from pathopt.cspaces.arms.vectors import (
    POINT,
    POINTS,
    Point,
    beyond,
    cross,
    dot,
    double,
    in_lane,
    load,
    minus,
    numbers,
    records,
    splat,
)

_TRIANGLE = np.dtype([*((part, POINT) for part in ("a", "b", "c", "normal")), ("weight", "i8")])
_LANES = np.arange(SINGLE_WIDTH, dtype=np.float32)
_RAY = Point(1 / math.e, 1 / math.sqrt(3), math.pi / 4.31)  # along no edge that a designer draws


class Pieces(Struct):
    """The pieces of one shape, relative to ``tree.origin``. Threads share them.

    Args:
        lows: (n, 3) corners of the pieces' boxes.
        triangles: (n, 3, 3), if the pieces are not the boxes themselves.
    """

    tree: Hierarchy
    triangles: Annotated[Any, layout(_TRIANGLE)]
    vertices: SingleMatrix  # a row for each axis
    hulls: Annotated[Any, layout(RUN)]  # each entry's vertices, if there are triangles
    seeds: Annotated[Any, layout(POINT)]  # a point of each shell of triangles
    has_inside: bool  # some shell is closed
    is_convex: bool  # so the root's hull is the only piece that matters

    def __init__(
        self, lows: Matrix, highs: Matrix, triangles: Blocks | None = None, *, solid: bool = True
    ) -> None:
        self.tree = Hierarchy(lows, highs)
        self.triangles, self.vertices = np.zeros(0, _TRIANGLE), np.zeros((3, 0), np.float32)
        self.hulls, self.seeds = np.zeros(0, RUN), np.zeros(0, POINT)
        root = self.tree.boxes[self.tree.root]
        self.low, self.high = numbers(root["low"]), numbers(root["high"])
        if triangles is not None:
            rounded = (triangles[self.tree.order] - self.tree.origin).astype(np.float32)
            self._add_triangles(rounded.astype(np.float64), solid)

    def _add_triangles(self, triangles: Blocks, solid: bool) -> None:
        a, b, c = triangles.swapaxes(0, 1)
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
        shells, hulls = find_shells(triangles), find_hulls(self.tree, triangles)
        self.triangles = np.zeros(len(triangles), _TRIANGLE)
        for part, values in {"a": a, "b": b, "c": c, "normal": normals}.items():
            self.triangles[part] = records(values)
        self.triangles["weight"], self.seeds = shells.weights, records(shells.seeds)
        self.vertices = np.zeros((3, len(hulls.vertices) + SINGLE_WIDTH), np.float32)
        self.vertices[:, :-SINGLE_WIDTH], self.hulls = hulls.vertices.T, hulls.runs
        self.has_inside = solid and bool(shells.weights.any())
        for rows in shells.facing_inward(triangles) if self.has_inside else ():
            self._hollow_out(rows, triangles[rows].reshape(-1, 3))
        first, size = hulls.runs[self.tree.root].tolist()
        may_be_convex = self.has_inside and hulls.is_whole and len(shells.seeds) == 1
        self.is_convex = may_be_convex and fills_hull(triangles, hulls.vertices[first:][:size])

    def _hollow_out(self, rows: Indices, corners: Matrix) -> None:
        """A shell that faces inward is a cavity if it is wholly within others. It cancels them."""
        weights = self.triangles["weight"]
        own, weights[rows] = weights[rows], 0
        self._sum_weights(corners, Traversal(), sums := np.empty(len(corners), np.int64))
        weights[rows] = sums[0] if sums[0] and np.ptp(sums) == 0 else own

    @kernel
    def _sum_weights(self, points: Matrix, search: Traversal, out: Indices) -> None:
        for i in range(len(out)):
            out[i] = self._weight_round(search, Point(points[i, 0], points[i, 1], points[i, 2]))

    def depths(self, points: Matrix, reach: float = math.inf) -> Vector:
        """How far inside each of (n, 3) points is, up to ``reach``; negative if it is outside."""
        if not len(points):
            return np.empty(0)
        padded = np.pad(
            points - self.tree.origin, ((0, -len(points) % SINGLE_WIDTH), (0, 0)), "edge"
        )
        groups = np.array(padded.reshape(-1, SINGLE_WIDTH, 3).mT, np.float32, order="C")
        depths = np.empty(len(padded))
        self._measure(
            groups.reshape(len(groups), -1).view(POINTS)[:, 0], reach, Traversal(), depths
        )
        return depths[: len(points)]

    @kernel
    def _measure(self, groups: Any, reach: float, search: Traversal, depths: Vector) -> None:
        for g in range(len(groups)):
            reaches = lanes.splat(np.float32(reach))
            squared = self.squared_distances(search, load(groups[g]), reaches, math.inf, 0.0)
            for lane in range(SINGLE_WIDTH):
                sign = 1.0 if self.contains(search, in_lane(groups[g], lane)) else -1.0
                depths[g * SINGLE_WIDTH + lane] = sign * math.sqrt(lanes.pick(squared, lane))

    def squared_distances(
        self, search: Traversal, p: Point, reach: Lanes, exact_within: float, enough: float
    ) -> Lanes:
        """From sixteen points to the nearest pieces, or reach² where none is within reach.

        A distance beyond ``exact_within`` may be that of any piece within reach. The search ends
        as soon as one within reach is less than ``enough``.
        """
        beyond_reach = nearest = bound = reach * reach
        search.start(self.tree)
        piece = search.next_near(self.tree, p, bound)
        while piece >= 0:
            nearest = lanes.minimum(self.squared_distance(piece, p), nearest)
            found = nearest < beyond_reach
            if found & (nearest < enough * enough):
                break
            bound = lanes.where(found, lanes.minimum(nearest, exact_within**2), beyond_reach)
            piece = search.next_near(self.tree, p, bound)
        return nearest

    def offset(self, search: Traversal, point: Point, reach: float) -> Point:
        """The vector to a point from the nearest piece, or zero if none is within reach."""
        p, least, offset = splat(point), np.float64(reach) ** 2, Point(0.0, 0.0, 0.0)
        search.start(self.tree)
        while True:
            piece = search.next_near(self.tree, p, lanes.splat(np.float32(least)))
            if piece < 0:
                return offset
            x, y, z = self._offsets(piece, p)
            found = double(Point(lanes.pick(x, 0), lanes.pick(y, 0), lanes.pick(z, 0)))
            if dot(found, found) < least:
                least, offset = dot(found, found), found

    @inline
    def squared_distance(self, piece: int, p: Point) -> Any:
        offsets = self._offsets(piece, p)
        return dot(offsets, offsets)

    @inline
    def _offsets(self, piece: int, p: Point) -> Point:
        if len(self.triangles):
            return _from_triangle(p, self.triangles[piece])
        return beyond(p, self.tree.boxes[piece])

    @inline
    def contains(self, search: Traversal, p: Point) -> bool:
        return self.has_inside and self._weight_round(search, p) != 0

    def _weight_round(self, search: Traversal, p: Point) -> int:
        """The sum along a ray, which the `shells` module explains."""
        tree, total = self.tree, 0
        search.start(tree)
        while search.size:
            entry = search.pop()
            if entry < tree.root:
                total += self.triangles[entry].weight * _crossing(p, self.triangles[entry])
            else:
                for child in tree.children(entry):
                    search.push_if(child, _ray_meets_box(p, tree.boxes[child]))
        return total

    @inline
    def farthest(self, first: int, size: int, direction: Point) -> Point:
        """The vertex of a run that lies farthest in a direction."""
        x, y, z = self.vertices[0], self.vertices[1], self.vertices[2]
        best, places = lanes.splat(np.float32(-np.inf)), lanes.load(_LANES)
        winners = places
        for i in range(first, first + size, SINGLE_WIDTH):
            reach = dot(Point(lanes.load(x[i:]), lanes.load(y[i:]), lanes.load(z[i:])), direction)
            better = (reach > best) & (places < size)
            best, winners = lanes.where(better, reach, best), lanes.where(better, places, winners)
            places += SINGLE_WIDTH
        lane = lanes.first_lane(~(best < lanes.greatest(best)))
        i = first + int(lanes.pick(winners, lane))
        return double(Point(x[i], y[i], z[i]))


@inline
def _from_triangle(p: Point, triangle: Any) -> Point:
    """The vector to each point from the nearest point of a triangle."""
    a, b, c, normal = triangle.a, triangle.b, triangle.c, triangle.normal
    first, within_first = _from_side(p, a, b, normal)
    second, within_second = _from_side(p, b, c, normal)
    third, within_third = _from_side(p, c, a, normal)
    side, height = _shorter(first, _shorter(second, third)), dot(minus(p, a), normal)
    face = Point(height * normal.x, height * normal.y, height * normal.z)
    return _where(within_first & within_second & within_third, face, side)


@inline
def _from_side(p: Point, start: Any, end: Any, normal: Any) -> tuple[Point, int]:
    """The vectors from a side, and the lanes that lie on the triangle's side of it."""
    side, offset = minus(end, start), minus(p, start)
    along = dot(offset, side) * (np.float32(1.0) / dot(side, side))
    t = lanes.minimum(lanes.maximum(along, 0.0), 1.0)
    nearest = Point(t * side.x, t * side.y, t * side.z)
    return minus(offset, nearest), dot(offset, cross(normal, side)) > 0.0


@inline
def _shorter(a: Point, b: Point) -> Point:
    return _where(dot(a, a) < dot(b, b), a, b)


@inline
def _where(mask: int, a: Point, b: Point) -> Point:
    x, y = lanes.where(mask, a.x, b.x), lanes.where(mask, a.y, b.y)
    return Point(x, y, lanes.where(mask, a.z, b.z))


@inline
def _ray_meets_box(p: Point, box: Any) -> bool:
    low, high = minus(box.low, p), minus(box.high, p)
    x, y, z = 1 / _RAY.x, 1 / _RAY.y, 1 / _RAY.z
    enters = max(max(low.x * x, low.y * y), max(low.z * z, 0.0))
    return bool(enters <= min(high.x * x, min(high.y * y, high.z * z)) * (1 + 1e-9))


@inline
def _crossing(p: Point, triangle: Any) -> int:
    """1 if the ray from p comes out of the triangle's front, −1 if it goes in there, or else 0."""
    a, b, c = minus(triangle.a, p), minus(triangle.b, p), minus(triangle.c, p)
    volume = dot(cross(a, b), c)
    sides = dot(cross(a, b), _RAY), dot(cross(b, c), _RAY), dot(cross(c, a), _RAY)
    crosses = min(sides[0] * volume, sides[1] * volume, sides[2] * volume) > 0.0
    return (1 if volume > 0.0 else -1) if crosses else 0
