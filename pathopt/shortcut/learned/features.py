"""What is known about a leg before it is tested. Every feature is a ratio, so scale drops out."""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.compile import inline
from pathopt.core.lanes import WIDTH
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import interpolate, nearest_fractions, squared_gap
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.collisions import Collisions
from pathopt.shortcut.polyline import Polyline

_MOST_GIVEN = 256
_BESIDE = 1 / 64  # of the path: collisions nearer a leg than this weigh alike


class Features(NamedTuple):
    """Distances are in lengths of the leg.

    Attributes:
        length: of the leg, in lengths of the path.
        collision: the distance to the nearest known collision; infinite if there is none.
        flanked: from 0, if the collisions beside the leg are all on one side of it, to 1, if they
            surround it.
        stray: the distance from the middle of the leg to the path, which is known to be free.
        end_stray: the same for the farther of its ends; 0 if both are known to be free.
        slack: √(l² − d²), for the stretch of length l that the move replaces by length d.
        clutter: how many collisions would lie along the leg, at this run's rate so far.
        located: the share of failed checks that said where.
        dimension: of the space.
    """

    length: float
    collision: float
    flanked: float
    stray: float
    end_stray: float
    slack: float
    clutter: float
    located: float
    dimension: float


class Evidence(Collisions):
    """The checks made so far."""

    checked: float  # total length
    failures: int
    unlocated: int
    middle: Vector
    offsets: Matrix  # (d, 8) from the leg to a block of collisions
    pulls: Matrix  # (d, 8) weighted sums of their directions

    def __init__(self, dimension: int) -> None:
        super().__init__(dimension)
        self.middle = np.empty(dimension)
        self.offsets, self.pulls = np.zeros((2, dimension, WIDTH))

    def begin(self, path: Polyline, given: Matrix) -> None:
        """Start afresh, with an even sample of the given collisions that a shortcut could meet."""
        self.size = self.failures = self.unlocated = 0
        self.checked, matter = 0.0, 0
        for i in range(len(given)):
            matter += path.could_pass(given[i])
        due = 0.0
        for i in range(len(given)):
            due += _MOST_GIVEN / matter if path.could_pass(given[i]) else 0.0
            if due >= 1.0:
                self.add(given[i])
                due %= 1.0

    @inline
    def observe(self, candidate: Candidate, leg: int, checker: Checker) -> None:
        self.checked += candidate.legs[leg].length
        if not candidate.legs[leg].free:
            self.failures += 1
            self.unlocated += not checker.located
            self.add_failure(candidate.points[leg], candidate.points[leg + 1], checker)

    @inline
    def _survey(self, a: Vector, b: Vector, length: float, beside: float) -> tuple[float, float]:
        """The distance to the nearest collision, and how far the collisions flank the segment."""
        nearest, weights = lanes.splat(math.inf), lanes.splat(0.0)
        for index in range(self.block_count()):
            block, squared = self.blocks[index], lanes.splat(0.0)
            t = nearest_fractions(block, a, b, 1.0 / length**2)
            for k in range(len(a)):
                offset = lanes.load(block[k]) - a[k] - t * (b[k] - a[k])
                lanes.store(self.offsets[k], offset)
                squared += offset * offset
            gap = lanes.sqrt(squared)
            nearest = lanes.minimum(gap, nearest)
            abreast = lanes.minimum((t - t * t) * 1e9, 1.0)  # 0 beyond either end
            pull = abreast / (gap * (squared + beside**2))
            weights += lanes.maximum(pull * gap, 0.0)
            for k in range(len(a)):
                term = lanes.load(self.offsets[k]) * pull
                term = lanes.maximum(term, 0.0) + lanes.minimum(term, 0.0)  # NaN becomes 0
                lanes.store(self.pulls[k], lanes.load(self.pulls[k]) + term)
        net = 0.0
        for k in range(len(a)):
            net += lanes.total(lanes.load(self.pulls[k])) ** 2
            lanes.store(self.pulls[k], lanes.splat(0.0))
        weight = lanes.total(weights)
        return lanes.least(nearest), 1.0 - math.sqrt(net) / weight if weight > 0.0 else 0.0

    @inline
    def describe(self, path: Polyline, candidate: Candidate, leg: int) -> Features:
        a, b, length = candidate.points[leg], candidate.points[leg + 1], candidate.legs[leg].length
        per_length = 1.0 / length
        nearest, flanked = self._survey(a, b, length, _BESIDE * path.length())

        before = 0.0  # how far along the move the leg starts
        for i in range(leg):
            before += candidate.legs[i].length
        interpolate(a, b, 0.5, self.middle)
        stray, end_stray = _stray(self.middle, before + length / 2, path, candidate), 0.0
        if leg > 0 and not candidate.legs[leg - 1].known:
            end_stray = _stray(a, before, path, candidate)
        if leg < candidate.size - 1 and not candidate.legs[leg + 1].known:
            end_stray = max(end_stray, _stray(b, before + length, path, candidate))
        return Features(
            length / path.length(),
            nearest * per_length,
            flanked + 0.03,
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
