"""Configurations, laid out to be measured against a segment sixteen at a time.

They only guide the search, so single precision is enough. To make the most of it they are held
relative to the path's start, in lengths of the path.
"""

import numpy as np

from pathopt.core.arrays import SingleBlocks, SingleVector, Vector
from pathopt.core.budget import UNLIMITED
from pathopt.core.jit import Struct, inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.cspaces.metric import Metric, copy
from pathopt.shortcut.path import Polyline

_FAR = 1e6  # where unused lanes lie


class PointBlocks(Struct):
    """A set of configurations. Beyond its ``capacity``, each new one replaces the oldest."""

    growing = ("blocks",)
    blocks: SingleBlocks  # (n / 16, d, 16)
    size: int
    added: int
    capacity: int
    metric: Metric
    origin: Vector
    scale: float
    start: SingleVector  # of the segment being measured
    span: SingleVector

    def __init__(self, metric: Metric, capacity: int = UNLIMITED) -> None:
        self.metric, self.capacity, dimension = metric, capacity, len(metric.weights)
        self.blocks = np.empty((16, dimension, SINGLE_WIDTH), np.float32)
        self.origin = np.empty(dimension)
        self.start, self.span = np.empty((2, dimension), np.float32)

    @inline
    def clear(self, path: Polyline) -> None:
        copy(path.points[0], self.origin)
        self.size, self.added, self.scale = 0, 0, 1.0 / path.length()

    def add(self, q: Vector) -> None:
        row = self.added if self.added < self.capacity else self.added % self.capacity
        block, lane = row // SINGLE_WIDTH, row % SINGLE_WIDTH
        if block == len(self.blocks):
            self.enlarge(block + 1)
        for k in range(len(q)):
            if lane == 0 and row == self.size:
                lanes.store(self.blocks[block, k], lanes.splat(np.float32(_FAR)))
            self.blocks[block, k, lane] = min(
                max(self.metric.offset(self.origin, q, k) * self.scale, -_FAR), _FAR
            )
        self.size, self.added = max(self.size, row + 1), self.added + 1

    @inline
    def block_count(self) -> int:
        return (self.size + SINGLE_WIDTH - 1) // SINGLE_WIDTH

    @inline
    def set_segment(self, a: Vector, b: Vector) -> float:
        """Set the segment to measure against, and return its squared length."""
        squared = 0.0
        for k in range(len(a)):
            self.start[k] = self.metric.offset(self.origin, a, k) * self.scale
            self.span[k] = span = self.metric.offset(a, b, k) * self.scale
            squared += span * span
        return squared
