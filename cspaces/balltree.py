"""Exact segment tests against many balls.

A segment meets a ball when its nearest point to the centre is nearer than the radius. Balls are
stored 32 to a node, and a node's bounding ball is stored in its parent the same way. So one
vector test, free of branches, is both the broad and the narrow phase.
"""

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import Blocks, Floats, Indices, Matrix, Vector
from pathopt.core.compile import inline
from pathopt.core.lanes import WIDTH
from pathopt.core.struct import virtual
from pathopt.cspaces.checker import Checker, Geometry
from pathopt.cspaces.metric import (
    distance,
    interpolate,
    nearest_fraction,
    squared_distance,
    squared_gaps,
)

_BLOCKS = 4  # of eight lanes, in a node
_FANOUT = _BLOCKS * WIDTH
_ROOT = 0
_ROUNDING = 8 * float(np.finfo(np.float64).eps)
_DEEPEST_GRAZE = 1e-6  # of the radius, however large the coordinates
_PINCH = 16  # a gap of fewer rounding errors than this is closed


class BallTree(Geometry):
    centers: Matrix
    radii: Vector
    rounding: float  # the error of a computed distance
    lane_centers: Blocks  # (blocks, d, 8); NaN in unused lanes, which therefore meet nothing
    lane_reaches: Matrix  # (blocks, 8) squared radii, a rounding error too large
    first_child: Indices  # of each node: a node, or in a leaf a ball
    first_leaf: int

    def __init__(self, centers: Matrix, radii: Vector, bounds: Matrix) -> None:
        super().__init__(bounds, exact=True)
        order = _spatial_order(centers)
        self.centers, self.radii = centers[order], radii[order]
        self.rounding = _ROUNDING * max(np.abs(bounds).max(), radii.max(initial=0.0))
        levels = [(_nodes(self.centers), _nodes(self.radii + self.rounding))]
        while len(levels[0][0]) > 1:
            middles, reaches = _bounding_balls(*levels[0])
            levels.insert(0, (_nodes(middles), _nodes(reaches + self.rounding)))
        blocks = np.concatenate([c for c, _ in levels]).reshape(-1, WIDTH, len(bounds))
        self.lane_centers = blocks.transpose(0, 2, 1).copy()
        self.lane_reaches = np.concatenate([r for _, r in levels]).reshape(-1, WIDTH) ** 2
        sizes = [len(level) for level, _ in levels]
        below = [*np.cumsum(sizes[:-1]), 0]  # where the children of each level start
        self.first_child = np.concatenate(
            [start + _FANOUT * np.arange(n) for n, start in zip(sizes, below, strict=True)]
        )
        self.first_leaf, self.depth = sum(sizes[:-1]), len(sizes)

    def allows(self, q: Vector, checker: Checker) -> bool:
        return not self._blocks(_ROOT, q, q, False, checker)

    def allows_motion(self, a: Vector, b: Vector, checker: Checker) -> bool:
        return not self._blocks(_ROOT, a, b, False, checker)

    @virtual  # which lets it recurse
    def _blocks(self, node: int, a: Vector, b: Vector, by_touch: bool, checker: Checker) -> bool:
        """Does a ball under this node block the segment or, if ``by_touch``, so much as touch it?"""
        # Twice the same, but in the first the compiler knows the dimension and unrolls.
        touched = self._touched(node, a[:2], b) if len(a) == 2 else self._touched(node, a, b)
        while touched:
            child = self.first_child[node] + lanes.first_lane(touched)
            touched &= touched - 1
            if node < self.first_leaf:
                if self._blocks(child, a, b, by_touch, checker):
                    return True
            elif by_touch or self._ball_blocks(child, a, b, checker):
                return True
        return False

    @inline
    def _touched(self, node: int, a: Vector, b: Vector) -> int:
        """One bit for each child of the node that the segment touches."""
        reciprocal = 1.0 / squared_distance(a, b)
        touched = 0
        for i in range(_BLOCKS):
            block = _BLOCKS * node + i
            gaps = squared_gaps(self.lane_centers[block], a, b, reciprocal)
            touched |= (gaps < lanes.load(self.lane_reaches[block])) << (WIDTH * i)
        return touched

    @inline
    def _ball_blocks(self, ball: int, a: Vector, b: Vector, checker: Checker) -> bool:
        """Tell a collision from a graze, and leave the deepest point as the witness."""
        center, radius, deepest = self.centers[ball], self.radii[ball], checker.witness
        interpolate(a, b, nearest_fraction(center, a, b), deepest)
        core = radius - min(self.rounding, _DEEPEST_GRAZE * radius)
        inside = squared_distance(deepest, center) < core * core
        checker.located = inside or self._is_pinched(deepest, center, checker)
        return checker.located

    def _is_pinched(self, contact: Vector, center: Vector, checker: Checker) -> bool:
        """Does another ball, or a bound, lie just beyond this point of a ball's surface?"""
        beyond = checker.scratch
        interpolate(contact, center, -_PINCH * self.rounding / distance(contact, center), beyond)
        return not self.contains(beyond) or self._blocks(_ROOT, beyond, beyond, True, checker)


def _spatial_order(centers: Matrix) -> Indices:
    """An order in which every aligned run of 2ᵏ balls is one cell of a k-d tree."""
    n, dimension = centers.shape
    size = 1 << max(n - 1, 0).bit_length()
    padded = np.pad(centers, ((0, size - n), (0, 0)), constant_values=np.nan).T.copy()
    order = np.arange(size)
    while size > _FANOUT:
        cells = padded[:, order].reshape(dimension, -1, size)
        spread = np.fmax.reduce(cells, axis=2) - np.fmin.reduce(cells, axis=2)
        keys = cells[spread.argmax(axis=0), np.arange(cells.shape[1])]
        # NaN sorts last, so the padding stays at the end.
        order = np.take_along_axis(order.reshape(-1, size), keys.argsort(axis=1), axis=1).ravel()
        size //= 2
    return order[:n]


def _nodes(values: Floats) -> Floats:
    nodes = np.full((max(1, -(-len(values) // _FANOUT)) * _FANOUT, *values.shape[1:]), np.nan)
    nodes[: len(values)] = values
    return nodes.reshape(-1, _FANOUT, *values.shape[1:])


def _bounding_balls(centers: Blocks, radii: Matrix) -> tuple[Matrix, Vector]:
    """A ball round each node of (nodes, 32, d) centres and (nodes, 32) radii."""
    low = np.nanmin(centers - radii[..., None], axis=1)
    high = np.nanmax(centers + radii[..., None], axis=1)
    middles = (low + high) / 2
    return middles, np.nanmax(np.linalg.norm(centers - middles[:, None], axis=2) + radii, axis=1)
