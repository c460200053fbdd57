"""A broad phase: a tree of boxes, 32 to a node, that a segment is tested against all at once.

It runs in single precision and errs toward touching. A subclass decides what the leaves hold.
"""

import numpy as np

from pathopt.core.arrays import Floats, Indices, Matrix, SingleBlocks, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.jit import inline, lanes, virtual
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.cspaces.checker import Geometry

FANOUT = 2 * SINGLE_WIDTH
ROOT = 0
_ALL_LANES = (1 << FANOUT) - 1
SINGLE_ROUNDING = 8 * float(np.finfo(np.float32).eps)
DOUBLE_ROUNDING = 32 * float(np.finfo(np.float64).eps)
_MOST_BLUR = 1e-5  # rounding, as a part of the smallest obstacle


class BoxTree(Geometry):
    """Nodes are numbered level by level. Leaf ``first_leaf + i`` holds items 32·i to 32·i + 31."""

    origin: Vector  # lanes hold (q − origin)·scale, to make the most of single precision
    scale: float
    lows: SingleBlocks  # (2·inner nodes, d, 16); infinite in unused lanes
    highs: SingleBlocks
    first_child: Indices
    first_leaf: int
    leaves: int  # that the root has room for

    def __init__(
        self, lows: Matrix, highs: Matrix, bounds: Matrix, *, boxes_items: bool = False
    ) -> None:
        """Take the boxes of the items, which must be in `spatial_order`.

        With ``boxes_items`` it keeps those too, which `first` and `next` need.
        """
        super().__init__(bounds, exact=True)
        self.origin = np.median(lows + highs, axis=0) / 2 if len(lows) else self.low
        reach = np.abs([lows - self.origin, highs - self.origin]).max(initial=0)
        self.scale = 1 / max(reach, 1e-15 * np.abs(bounds.T - self.origin).max())  # no overflow
        low, high = self.to_tree_frame(lows), self.to_tree_frame(highs)
        margin = SINGLE_ROUNDING * (np.abs(low) + np.abs(high)) + 1e-30
        levels = [(nodes(low - margin), nodes(high + margin))]
        while len(levels[0][0]) > 1:
            low, high = levels[0]
            levels.insert(0, (nodes(np.nanmin(low, axis=1)), nodes(np.nanmax(high, axis=1))))
        sizes = [len(low) for low, _ in levels]
        self.first_leaf, self.depth = sum(sizes[:-1]), len(sizes)
        self.leaves = FANOUT ** (self.depth - 1)
        self.lows, self.highs = (
            blocks(np.concatenate(side)[: None if boxes_items else self.first_leaf], unused=np.inf)
            for side in zip(*levels, strict=True)
        )
        self.first_child = np.concatenate(
            [end + FANOUT * np.arange(n) for n, end in zip(sizes, np.cumsum(sizes), strict=True)]
        )

    def to_tree_frame(self, points: Floats) -> Floats:
        return (points - self.origin) * self.scale

    @inline
    def first(self, a: Vector, b: Vector) -> int:
        """A cursor on the items whose boxes a segment in the plane may cross; 0 if none.

        It holds the number of a leaf and, below that, a bit for each of its items still to come.
        """
        return self._seek(ROOT, 0, self.leaves, 0, a, b)

    @inline
    def next(self, cursor: int, a: Vector, b: Vector) -> int:
        cursor &= cursor - 1
        if cursor & _ALL_LANES:
            return cursor
        return self._seek(ROOT, 0, self.leaves, (cursor >> FANOUT) + 1, a, b)

    @virtual  # which lets it recurse
    def _seek(self, node: int, first: int, leaves: int, least: int, a: Vector, b: Vector) -> int:
        """A cursor on the first leaf from ``least`` on, among the leaves under a node."""
        if first + leaves <= least:
            return 0
        crossed = self.children_crossed(node, a[:2], b)
        if leaves == 1:
            return first << FANOUT | crossed if crossed else 0
        each = leaves // FANOUT
        while crossed:
            lane = lanes.first_lane(crossed)
            crossed &= crossed - 1
            child = self.first_child[node] + lane
            if first + (lane + 1) * each > least:
                cursor = self._seek(child, first + lane * each, each, least, a, b)
                if cursor:
                    return cursor
        return 0

    @inline
    def children_crossed(self, node: int, a: Vector, b: Vector) -> int:
        """One bit for each child of an inner node whose box the segment may cross."""
        return self._crossed(2 * node, a, b) | self._crossed(2 * node + 1, a, b) << SINGLE_WIDTH

    @inline
    def _crossed(self, block: int, a: Vector, b: Vector) -> int:
        """The slab test: is there a time at which the segment is within the box on every axis?"""
        enter = lanes.splat(np.float32(0.0))
        leave = enter + 1.0
        for k in range(len(a)):
            start = (a[k] - self.origin[k]) * self.scale
            per_span = float(np.float32(1.0) / np.float32((b[k] - a[k]) * self.scale))
            at_low = (lanes.load(self.lows[block, k]) - start) * per_span
            at_high = (lanes.load(self.highs[block, k]) - start) * per_span
            enter = lanes.maximum(lanes.minimum(at_low, at_high), enter)
            leave = lanes.minimum(lanes.maximum(at_low, at_high), leave)
        return enter < leave * (1 + SINGLE_ROUNDING) + 1e-30


@inline
def item(cursor: int) -> int:
    return FANOUT * (cursor >> FANOUT) + lanes.first_lane(cursor)


def spatial_order(centers: Matrix, cell: int = FANOUT) -> Indices:
    """An order in which every aligned run of 2ᵏ ≥ ``cell`` points is one cell of a k-d tree."""
    n, dimension = centers.shape
    size = 1 << max(n - 1, 0).bit_length()
    padded = np.pad(centers, ((0, size - n), (0, 0)), constant_values=np.nan).T.copy()
    order = np.arange(size)
    while size > cell:
        cells = padded.take(order, axis=1).reshape(dimension, -1, size)
        spread = np.fmax.reduce(cells, axis=2) - np.fmin.reduce(cells, axis=2)
        keys = cells[spread.argmax(axis=0), np.arange(cells.shape[1])]
        # The padding stays at the end: NaN sorts last, and a half-empty cell is sorted again.
        halves = np.argpartition(keys, size // 2, axis=1)
        halves[(n - 1) // size] = np.argsort(keys[(n - 1) // size])
        order = np.take_along_axis(order.reshape(-1, size), halves, axis=1).ravel()
        size //= 2
    return order[:n]


def nodes(values: Floats) -> Floats:
    """(n, …) values as (nodes, 32, …), padded with NaN."""
    padded = np.full((max(1, -(-len(values) // FANOUT)) * FANOUT, *values.shape[1:]), np.nan)
    padded[: len(values)] = values
    return padded.reshape(-1, FANOUT, *values.shape[1:])


def blocks(values: Floats, *, unused: float) -> SingleBlocks:
    """(nodes, 32, d) values as (2·nodes, d, 16) singles."""
    rows = np.where(np.isnan(values), unused, values).reshape(-1, SINGLE_WIDTH, values.shape[2])
    return np.ascontiguousarray(rows.transpose(0, 2, 1), np.float32)


def require_precision(bounds: Matrix, lows: Matrix, highs: Matrix) -> None:
    """Refuse bounds so far out that rounding errors would blur the obstacles in these boxes.

    An obstacle that is tiny beside its own coordinates is not the fault of the bounds.
    """
    farthest = np.maximum(np.abs(lows), np.abs(highs)).max(axis=1)
    sizes = np.maximum((highs - lows).max(axis=1), 1e-4 * farthest)
    size = sizes[sizes > 0].min(initial=np.ptp(bounds, axis=1).max())
    reach = np.abs(bounds).max()
    if len(sizes) and DOUBLE_ROUNDING * reach > _MOST_BLUR * size:
        raise PathoptError(
            f"the bounds reach {reach:g} from the origin, where rounding errors of "
            f"{DOUBLE_ROUNDING * reach:.2g} would blur obstacles of size {size:.2g}; narrow the "
            "bounds, or move the origin nearer to the obstacles"
        )
