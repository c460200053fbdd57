"""A bounding volume hierarchy of boxes, and its traversal by sixteen spheres at once.

The items are sorted along a Morton curve, and a node's run of them is split where their codes
first differ (Lauterbach et al. 2009). That takes a few milliseconds for 100,000 points.
"""

from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Indices, Matrix, Vector, layout
from pathopt.core.jit import Struct, inline, kernel, subroutine
from pathopt.core.jit.lanes import Lanes
from pathopt.cspaces.arms.vectors import POINT, Point, beyond, dot, scaled, write

RUN = np.dtype([("first", "i4"), ("size", "i4")])
BOX = np.dtype([("low", POINT), ("high", POINT)])

# A key is an item's Morton code, followed by its index.
_BITS_AN_AXIS, _INDEX_BITS = 13, 24
MOST_ITEMS = 1 << _INDEX_BITS
_CELLS = 1 << _BITS_AN_AXIS
_SPREAD = np.sum(
    [(np.arange(_CELLS) >> bit & 1) << 3 * bit for bit in range(_BITS_AN_AXIS)], axis=0
)

_FANOUT, _IN_A_LEAF = 8, 16
STACK_SIZE = 64 * _FANOUT  # each level takes at least one bit of the keys
_FAR = Point(*np.full(3, np.inf, np.float32))
_SAMPLE, _OUTLIERS = 256, 4  # of the items, to find where most of them lie


class Hierarchy(Struct):
    """*Entries* are the sorted items, and then the nodes. A node's children are a run of entries.

    Args:
        lows: (n, 3) corners of the items' boxes, with n ≥ 1.
        origin: (3,). Boxes are relative to it, to suit single precision. By default it is amid
            most of the items.
    """

    boxes: Annotated[Any, layout(BOX)]  # of each entry
    runs: Annotated[Any, layout(RUN)]  # of each node
    root: int  # the first node, and so the number of items

    def __init__(self, lows: Matrix, highs: Matrix, origin: Vector | None = None) -> None:
        sample = np.sort(lows[:: len(lows) // _SAMPLE + 1], axis=0)
        outliers = _OUTLIERS * len(sample) // _SAMPLE
        low, high = sample[outliers], sample[-1 - outliers]
        middle, side = sample[len(sample) // 2], 4 * (high - low).max() + 1e-9
        self.origin = middle if origin is None else origin
        self.root, self._keys = len(lows), np.empty(len(lows), np.int64)
        _encode(lows, highs, middle - side / 2, _CELLS / side, _SPREAD, self._keys)
        self._keys.sort()
        runs = np.empty(2 * len(lows), RUN)
        self.runs = runs[: _split(self._keys, runs)].copy()
        self.boxes = np.empty(len(lows) + len(self.runs), BOX)
        self._fit(lows, highs, self.origin, self._keys)

    @property
    def order(self) -> Indices:
        """The index that each item had."""
        return self._keys & (MOST_ITEMS - 1)

    @inline
    def children(self, node: int) -> range:
        run = self.runs[node - self.root]
        return range(run.first, run.first + run.size)

    @kernel
    def _fit(self, lows: Matrix, highs: Matrix, origin: Vector, keys: Indices) -> None:
        for item in range(self.root):
            row = keys[item] & (MOST_ITEMS - 1)
            _write_relative(self.boxes[item].low, lows[row], origin)
            _write_relative(self.boxes[item].high, highs[row], origin)
        for node in range(len(self.boxes) - 1, self.root - 1, -1):
            low, high = _FAR, scaled(_FAR, np.float32(-1.0))
            for child in self.children(node):
                a, b = self.boxes[child].low, self.boxes[child].high
                low = Point(min(low.x, a.x), min(low.y, a.y), min(low.z, a.z))
                high = Point(max(high.x, b.x), max(high.y, b.y), max(high.z, b.z))
            write(self.boxes[node].low, low)
            write(self.boxes[node].high, high)


class Traversal(Struct):
    """One thread's depth-first search of a hierarchy."""

    stack: Indices
    size: int

    def __init__(self) -> None:
        self.stack = np.empty(STACK_SIZE, np.int64)

    @inline
    def start(self, tree: Hierarchy) -> None:
        self.stack[0], self.size = tree.root, 1

    @inline
    def push_if(self, entry: int, is_wanted: bool) -> None:
        """Without a branch, which could not be predicted."""
        self.stack[self.size] = entry
        self.size += is_wanted

    @inline
    def pop(self) -> int:
        self.size -= 1
        return int(self.stack[self.size])

    @inline
    def next_near(self, tree: Hierarchy, p: Point, squared_reach: Lanes) -> int:
        """The next item whose box is within reach of one of sixteen points; or −1."""
        while self.size:
            entry = self.pop()
            if entry < tree.root:
                return entry
            for child in tree.children(entry):
                gap = beyond(p, tree.boxes[child])
                self.push_if(child, (dot(gap, gap) < squared_reach) != 0)
        return -1


@kernel
def _encode(
    lows: Matrix, highs: Matrix, corner: Vector, scale: float, spread: Indices, keys: Indices
) -> None:
    for i in range(len(keys)):
        code = 0
        for k in range(3):
            cell = ((lows[i, k] + highs[i, k]) / 2 - corner[k]) * scale
            code = code << 1 | spread[int(min(max(cell, 0.0), _CELLS - 1.0))]
        keys[i] = code << _INDEX_BITS | i


@kernel
def _split(keys: Indices, runs: Any) -> int:
    """Make the nodes, breadth first, and count them. Until its turn, each has a run of items."""
    runs[0].first, runs[0].size = 0, len(keys)
    node, count = 0, 1
    while node < count:
        if runs[node].size > _IN_A_LEAF:
            first, runs[count] = count, runs[node]
            count, largest = count + 1, count
            while count - first < _FANOUT and runs[largest].size > _IN_A_LEAF:
                _halve(keys, runs[largest], runs[count])
                count += 1
                for child in range(first, count):
                    largest = child if runs[child].size > runs[largest].size else largest
            runs[node].first, runs[node].size = len(keys) + first, count - first
        node += 1
    return count


@subroutine
def _halve(keys: Indices, run: Any, rest: Any) -> None:
    """Cut a run where the highest bit that varies in it changes."""
    low, high = np.int64(run.first), np.int64(run.first + run.size - 1)
    first, last, end = keys[low], keys[high], high + 1
    while high - low > 1:
        middle = (low + high) // 2
        is_like_first = keys[middle] ^ first < keys[middle] ^ last
        low, high = (middle, high) if is_like_first else (low, middle)
    run.size, rest.first, rest.size = high - run.first, high, end - high


@inline
def _write_relative(point: Any, row: Vector, origin: Vector) -> None:
    point.x, point.y, point.z = row[0] - origin[0], row[1] - origin[1], row[2] - origin[2]
