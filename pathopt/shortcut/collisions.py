"""Known collisions, laid out to be measured against a segment eight at a time."""

import math

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import Blocks, Vector
from pathopt.core.compile import inline
from pathopt.core.lanes import WIDTH
from pathopt.core.struct import Struct
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import interpolate, squared_distance, squared_gaps


class Collisions(Struct):
    growing = ("blocks",)
    blocks: Blocks  # (n / 8, d, 8); NaN in unused lanes
    size: int

    def __init__(self, dimension: int) -> None:
        self.blocks = np.empty((16, dimension, WIDTH))

    @inline
    def block_count(self) -> int:
        return (self.size + WIDTH - 1) // WIDTH

    def add(self, q: Vector) -> None:
        block, lane = self.size // WIDTH, self.size % WIDTH
        if block == len(self.blocks):
            self.enlarge(block + 1)
        for k in range(len(q)):
            if lane == 0:
                lanes.store(self.blocks[block, k], lanes.splat(math.nan))
            self.blocks[block, k, lane] = q[k]
        self.size += 1

    def add_failure(self, a: Vector, b: Vector, checker: Checker) -> None:
        """Add where a segment collided or, if the checker did not say, its middle."""
        if not checker.located:
            interpolate(a, b, 0.5, checker.witness)
        self.add(checker.witness)

    @inline
    def gap(self, a: Vector, b: Vector) -> float:
        """The distance from a segment to the nearest collision."""
        reciprocal = 1.0 / squared_distance(a, b)
        nearest = lanes.splat(math.inf)
        for block in range(self.block_count()):
            nearest = lanes.minimum(squared_gaps(self.blocks[block], a, b, reciprocal), nearest)
        return math.sqrt(lanes.least(nearest))
