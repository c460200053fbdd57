"""Known collisions, measured against a segment sixteen at a time."""

import math

import numpy as np

from pathopt.core.arrays import SingleMatrix, Vector
from pathopt.core.budget import UNLIMITED
from pathopt.core.jit import inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.beliefs.blocks import PointBlocks

_THROUGH = 1e-6  # a segment this near a collision goes through it
_BESIDE = 1 / 64  # collisions nearer to a segment than this weigh the same


class Collisions(PointBlocks):
    """A set of colliding configurations."""

    middle: Vector
    offsets: SingleMatrix  # (d, 16) from the segment to a block of collisions
    direction_sums: SingleMatrix  # (d, 16) weighted sums of their directions

    def __init__(self, metric: Metric, capacity: int = UNLIMITED) -> None:
        super().__init__(metric, capacity)
        dimension = len(metric.weights)
        self.middle = np.empty(dimension)
        self.offsets, self.direction_sums = np.zeros((2, dimension, SINGLE_WIDTH), np.float32)

    def add_middle(self, a: Vector, b: Vector) -> None:
        """Rule out a segment whose motion is a curve, and so collides away from the segment."""
        for k in range(len(a)):
            self.middle[k] = a[k] + self.metric.short_way(k, b[k] - a[k]) / 2
        self.add(self.middle)

    @inline
    def gap(self, a: Vector, b: Vector) -> float:
        """The distance from a segment to the nearest collision."""
        reciprocal, nearest = 1.0 / self.set_segment(a, b), lanes.splat(np.float32(math.inf))
        for block in range(self.block_count()):
            nearest = lanes.minimum(self._measure(block, reciprocal, len(a))[1], nearest)
        return self._distance(nearest)

    @inline
    def gap_and_flanking(self, a: Vector, b: Vector) -> tuple[float, float]:
        """The distance to the nearest collision, and how those beside the segment surround it.

        The second is 1 − |the mean of their directions|, the nearest weighing most: 0 if they are
        all on one side, and 1 if they surround it.
        """
        reciprocal, nearest = 1.0 / self.set_segment(a, b), lanes.splat(np.float32(math.inf))
        weights = lanes.splat(np.float32(0.0))
        for block in range(self.block_count()):
            t, squared = self._measure(block, reciprocal, len(a))
            nearest = lanes.minimum(squared, nearest)
            abreast, gap = lanes.minimum((t - t * t) * 1e9, 1.0), lanes.sqrt(squared) + 1e-20
            weight_over_gap = abreast / (gap * (squared + _BESIDE**2))
            weights += weight_over_gap * gap
            for k in range(len(a)):
                direction_sums = self.direction_sums[k]
                lanes.store(
                    direction_sums,
                    lanes.load(direction_sums) + lanes.load(self.offsets[k]) * weight_over_gap,
                )
        net, weight = 0.0, lanes.total(weights)
        for k in range(len(a)):
            net += lanes.total(lanes.load(self.direction_sums[k])) ** 2
            lanes.store(self.direction_sums[k], lanes.splat(np.float32(0.0)))
        return self._distance(nearest), 1.0 - math.sqrt(net) / weight if weight > 0.0 else 0.0

    @inline
    def _measure(self, block: int, reciprocal: float, dimension: int) -> tuple[Lanes, Lanes]:
        """How far along the segment each collision of a block is nearest, and its squared gap."""
        along = squared = lanes.splat(np.float32(0.0))
        for k in range(dimension):
            along += (lanes.load(self.blocks[block, k]) - self.start[k]) * self.span[k]
        t = lanes.minimum(lanes.maximum(along * reciprocal, 0.0), 1.0)
        for k in range(dimension):
            offset = lanes.load(self.blocks[block, k]) - self.start[k] - t * self.span[k]
            lanes.store(self.offsets[k], offset)
            squared += offset * offset
        return t, squared

    @inline
    def _distance(self, squared: Lanes) -> float:
        gap = math.sqrt(lanes.least(squared))
        return gap / self.scale if gap > _THROUGH else 0.0
