"""The gap between two solids, of which the first may be moving.

Between convex sets it is found by GJK (Gilbert, Johnson and Keerthi 1988). Any direction gives a
lower bound, so a verdict of "apart" does not depend on how well GJK converges. Between shapes of
many pieces it is found by descending both hierarchies, whose nodes are convex too.

A moving solid has two poses. Each convex set is then replaced by the hull of its two copies, which
holds every chord from a point's first place to its second (Schulman et al. 2014).
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, layout
from pathopt.core.jit import Struct, inline, kernel
from pathopt.cspaces.arms.solids import simplex
from pathopt.cspaces.arms.solids.hierarchy import STACK_SIZE, Traversal
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.solids.table import Solid, Solids
from pathopt.cspaces.arms.vectors import (
    DOUBLE_POINT,
    FRAME,
    Axes,
    Point,
    along_axes,
    clamped,
    composed,
    dot,
    double,
    frame_records,
    midpoint,
    minus,
    place,
    relative,
    scaled,
    seen_from,
    squared_distance,
    step,
    write,
    write_frame,
)

_ENTRIES = np.dtype([("a", "i8"), ("b", "i8")])
_MOST_STEPS = 64


class _Convex(NamedTuple):
    """The hull of a run of vertices; or, if there are none, a box widened by a disc."""

    low: Point
    high: Point
    disc: float
    pieces: Pieces
    first: int
    size: int


class Proximity(Struct):
    """One thread's tests of a solid a against a solid b, in b's frame.

    Args:
        tolerance: a gap may be underestimated by this much.
    """

    tolerance: float
    poses: Annotated[Any, layout(FRAME)]  # of a: the first, and the last
    moves: bool
    apart: Annotated[Any, layout(DOUBLE_POINT)]  # the last direction that led from b to a
    is_warm: bool  # there has been such a direction
    extent: float  # how far along that the last of a's convex sets begins, or else −∞
    stack: Annotated[Any, layout(_ENTRIES)]
    size: int
    search: Traversal

    def __init__(self, tolerance: float) -> None:
        self.tolerance, self.search = tolerance, Traversal()
        self.poses, self.apart = np.zeros(2, FRAME), np.zeros(1, DOUBLE_POINT)
        self.stack = np.empty(2 * STACK_SIZE, _ENTRIES)

    def between(
        self, ones: Solids, a: int, others: Solids, b: int, pose: Matrix, far: float
    ) -> float:
        """For Python: the gap, from 0 to ``far``. The first table has this pose in the second."""
        return self._between(ones, a, others, b, frame_records(pose[None]), far)

    @kernel
    def _between(
        self, ones: Solids, a: int, others: Solids, b: int, pose: Any, far: float
    ) -> float:
        self.forget()
        self.hold(relative(composed(pose[0], ones.each[a].pose), others.each[b].pose))
        gap = self.gap(ones.solid(a), others.solid(b), 0.0, far)
        return 0.0 if gap <= 0.0 or self.is_enclosed(ones.solid(a), others.solid(b)) else gap

    @inline
    def forget(self) -> None:
        """Start on another pair. Its gaps then do not depend on what was tested before."""
        self.is_warm = False

    @inline
    def hold(self, pose: Axes) -> None:
        self.sweep(pose, pose, False)

    @inline
    def sweep(self, first: Axes, last: Axes, moves: bool) -> None:
        write_frame(self.poses[0], first)
        write_frame(self.poses[1], last)
        self.moves = moves

    @inline
    def are_apart(self, a: Solid, b: Solid, by: float) -> bool:
        return self.gap(a, b, by, by) >= by

    def gap(self, a: Solid, b: Solid, near: float, far: float) -> float:
        """The gap between the nearest pieces, if it is from ``near`` to ``far``.

        A wider gap gives ``far``, and a narrower one gives something less than ``near``.
        """
        balls, last, self.size = a.ball + b.ball, -1, 0
        self._push(a.root, b.root)
        while self.size:
            i, j = self._pop()
            one, other = _convex(a, i), _convex(b, j)
            # The plane that has just parted two nodes often parts the siblings of one as well.
            if i == last and self.is_warm and self._beyond_plane(other) >= far + balls:
                continue
            are_pieces, last = _is_piece(a, i) and _is_piece(b, j), i
            gap = self._convex_gap(one, other, (near if are_pieces else far) + balls, far + balls)
            if gap >= far + balls:
                continue
            if are_pieces:
                far = gap - balls
                if far <= near:
                    break
            elif _is_piece(a, i) or (not _is_piece(b, j) and _width(other) > _width(one)):
                for child in b.pieces.tree.children(j):
                    self._push(i, child)
            else:
                for child in a.pieces.tree.children(i):
                    self._push(child, j)
        return far

    def is_enclosed(self, a: Solid, b: Solid) -> bool:
        """Is a part of either solid inside the other? Their pieces must not touch."""
        pose = self.poses[0]
        for i in range(_seed_count(a) * b.pieces.has_inside):
            if self._contains(b, place(pose, _seed(a, i))):
                return True
        if not a.pieces.has_inside or a.pieces.is_convex:
            return False
        if not (b.is_primitive or len(b.pieces.seeds)):
            return self._encloses_box(a, b)
        for j in range(_seed_count(b)):  # noqa: SIM110
            if self._contains(a, seen_from(_seed(b, j), pose)):
                return True
        return False

    @inline
    def _encloses_box(self, a: Solid, b: Solid) -> bool:
        """A cloud has too many points to try, so try those that are inside a's hull."""
        hull, self.size = _convex(a, a.root), 0
        self._push(a.root, b.root)
        while self.size:
            i, j = self._pop()
            if (
                self._convex_gap(hull, _convex(b, j), self.tolerance, self.tolerance)
                > self.tolerance
            ):
                continue
            if not _is_piece(b, j):
                for child in b.pieces.tree.children(j):
                    self._push(i, child)
            elif self._contains(a, seen_from(_seed(b, j), self.poses[0])):
                return True
        return False

    @inline
    def _contains(self, solid: Solid, p: Point) -> bool:
        return clamped(p, solid) == p and solid.pieces.contains(self.search, p)

    @inline
    def _beyond_plane(self, b: _Convex) -> float:
        direction = double(self.apart[0])
        return float(self.extent - dot(_support(b, direction), direction))

    def _convex_gap(self, a: _Convex, b: _Convex, near: float, far: float) -> float:
        """A lower bound on the gap, which is tight if the gap is from ``near`` to ``far``."""
        # A ball round a is a quick first test. It also trims a huge box, which would slow GJK.
        middle = midpoint(a.low, a.high)
        first, last = place(self.poses[0], middle), place(self.poses[1], middle)
        centre, radius = midpoint(first, last), (_width(a) + _length(first, last)) / 2
        lower, self.extent = _length(centre, clamped(centre, b)) - radius - b.disc, -math.inf
        if lower >= far:
            return lower
        ones = Point(1.0, 1.0, 1.0)
        low, high = clamped(step(centre, ones, -radius), b), clamped(step(centre, ones, radius), b)
        b = _Convex(low, high, b.disc, b.pieces, b.first, b.size)

        direction = (
            double(self.apart[0]) if self.is_warm else _unit(minus(centre, midpoint(low, high)))
        )
        nearest = simplex.vertex(direction)
        for steps in range(_MOST_STEPS):
            start = self._swept_support(a, scaled(direction, -1.0))
            w = minus(start, _support(b, direction))
            if dot(w, direction) > max(lower, 0.0):
                write(self.apart[0], direction)
                self.extent, self.is_warm = dot(start, direction), True
            lower = max(lower, dot(w, direction))
            if lower >= far:
                break
            nearest = simplex.with_vertex(nearest, w) if steps else simplex.vertex(w)
            upper = math.sqrt(dot(nearest.nearest, nearest.nearest))
            if upper < near or upper - max(lower, 0.0) < self.tolerance:
                break
            direction = scaled(nearest.nearest, 1.0 / upper)
        return max(lower, 0.0)

    @inline
    def _swept_support(self, a: _Convex, direction: Point) -> Point:
        first = place(self.poses[0], _support(a, along_axes(direction, self.poses[0])))
        if not self.moves:
            return first
        last = place(self.poses[1], _support(a, along_axes(direction, self.poses[1])))
        return first if dot(first, direction) > dot(last, direction) else last

    @inline
    def _push(self, i: int, j: int) -> None:
        self.stack[self.size].a, self.stack[self.size].b = i, j
        self.size += 1

    @inline
    def _pop(self) -> tuple[int, int]:
        self.size -= 1
        return self.stack[self.size].a, self.stack[self.size].b


@inline
def _support(convex: _Convex, d: Point) -> Point:
    """The point that lies farthest in a direction."""
    if convex.size:
        return convex.pieces.farthest(convex.first, convex.size, d)
    low, high, across = convex.low, convex.high, d.x * d.x + d.y * d.y
    x, y = high.x if d.x > 0 else low.x, high.y if d.y > 0 else low.y
    rim = convex.disc / math.sqrt(across) if convex.disc > 0 and across > 0 else 0.0
    return Point(x + rim * d.x, y + rim * d.y, high.z if d.z > 0 else low.z)


@inline
def _convex(solid: Solid, entry: int) -> _Convex:
    pieces = solid.pieces
    if solid.is_primitive:
        return _Convex(solid.low, solid.high, solid.disc, pieces, 0, 0)
    low, high = double(pieces.tree.boxes[entry].low), double(pieces.tree.boxes[entry].high)
    if not len(pieces.hulls):
        return _Convex(low, high, 0.0, pieces, 0, 0)
    run = pieces.hulls[entry]
    return _Convex(low, high, 0.0, pieces, np.int64(run.first), np.int64(run.size))  # type: ignore[arg-type]


@inline
def _is_piece(solid: Solid, entry: int) -> bool:
    return entry < solid.pieces.tree.root or solid.pieces.is_convex


@inline
def _seed_count(solid: Solid) -> int:
    """How many connected parts it has, at most."""
    return len(solid.pieces.seeds) or solid.pieces.tree.root


@inline
def _seed(solid: Solid, index: int) -> Point:
    """A point of one of those parts."""
    if len(solid.pieces.seeds):
        return double(solid.pieces.seeds[index])
    box = _convex(solid, index)
    return midpoint(box.low, box.high)


@inline
def _width(convex: _Convex) -> float:
    return _length(convex.low, convex.high) + 2 * convex.disc


@inline
def _length(a: Point, b: Point) -> float:
    return math.sqrt(squared_distance(a, b))


@inline
def _unit(d: Point) -> Point:
    length = math.sqrt(dot(d, d))
    return scaled(d, 1.0 / length) if length > 0.0 else Point(0.0, 0.0, 1.0)
