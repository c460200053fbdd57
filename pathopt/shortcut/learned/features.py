"""What is known about a leg before it is tested. Every feature is a ratio, so scale drops out."""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.compile import inline
from pathopt.core.lanes import WIDTH
from pathopt.cspaces.metric import interpolate, squared_distance, squared_gap, squared_gaps
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.collisions import Collisions
from pathopt.shortcut.polyline import Polyline


class Features(NamedTuple):
    """Distances are in lengths of the leg.

    Attributes:
        length: of the leg, in lengths of the path.
        collision: the distance to the nearest known collision; infinite if there is none.
        approach: the least ratio of a collision's distance from the leg to its distance from the
            path, which is known to be free. Below 1, the leg moves toward a collision.
        stray: the distance from the middle of the leg to the path.
        end_stray: the same for the farther of its ends, which is 0 for a chord.
        slack: √(l² − d²), for the stretch of length l that the move replaces by length d.
        clutter: how many collisions would lie along the leg, at this run's rate so far.
        located: the share of failed checks that said where.
        dimension: of the space.
    """

    length: float
    collision: float
    approach: float
    stray: float
    end_stray: float
    slack: float
    clutter: float
    located: float
    dimension: float


class Evidence(Collisions):
    """The checks made so far, and how near the path has come to each collision."""

    growing = ("blocks", "clearances")
    clearances: Matrix  # (n / 8, 8), squared
    checked: float  # total length
    failures: int
    unlocated: int
    middle: Vector

    def __init__(self, dimension: int) -> None:
        super().__init__(dimension)
        self.clearances = np.ones((len(self.blocks), WIDTH))
        self.middle = np.empty(dimension)

    def clear(self) -> None:
        self.size = self.failures = self.unlocated = 0
        self.checked = 0.0

    def place_newest(self, q: Vector, path: Polyline) -> None:
        """Note how far the newest collision, q, is from the path."""
        block, lane = divmod(self.size - 1, WIDTH)
        self.clearances[block, lane] = path.squared_gap(q)

    def follow(self, patch: Polyline) -> None:
        for i in range(1, patch.size):
            a, b = patch.points[i - 1], patch.points[i]
            reciprocal = 1.0 / squared_distance(a, b)
            for block in range(self.block_count()):
                gaps = squared_gaps(self.blocks[block], a, b, reciprocal)
                row = self.clearances[block]
                lanes.store(row, lanes.minimum(gaps, lanes.load(row)))

    @inline
    def describe(self, path: Polyline, candidate: Candidate, leg: int) -> Features:
        a, b, length = candidate.points[leg], candidate.points[leg + 1], candidate.legs[leg].length
        per_length = 1.0 / length
        nearest = approach = lanes.splat(math.inf)
        for block in range(self.block_count()):
            gaps = squared_gaps(self.blocks[block], a, b, per_length * per_length)
            nearest = lanes.minimum(gaps, nearest)
            approach = lanes.minimum(gaps / lanes.load(self.clearances[block]), approach)

        before = 0.0  # how far along the move the leg starts
        for i in range(leg):
            before += candidate.legs[i].length
        interpolate(a, b, 0.5, self.middle)
        stray, end_stray = _stray(self.middle, before + length / 2, path, candidate), 0.0
        if leg > 0:
            end_stray = _stray(a, before, path, candidate)
        if leg < candidate.size - 1:
            end_stray = max(end_stray, _stray(b, before + length, path, candidate))
        return Features(
            length / path.length(),
            math.sqrt(lanes.least(nearest)) * per_length,
            math.sqrt(lanes.least(approach)),
            math.sqrt(stray) * per_length,
            math.sqrt(end_stray) * per_length,
            math.sqrt(abs(candidate.replaced**2 - candidate.length**2)) * per_length,
            length * (self.failures + 0.5) / (self.checked + 0.5 * path.length()),
            1.0 - self.unlocated / (self.failures + 0.01),
            float(len(a)),
        )


@inline
def _stray(q: Vector, along: float, path: Polyline, candidate: Candidate) -> float:
    """The squared distance from a point of a move to the edge that is as far along the path."""
    arc = candidate.start_arc + candidate.replaced * along / candidate.length
    edge = path.edge_at(arc, candidate.first, candidate.last)
    return squared_gap(q, path.points[edge], path.points[edge + 1])
