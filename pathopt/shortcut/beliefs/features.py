"""What is known about a leg before it is tested. Every feature is a ratio, so scale drops out."""

import math
from typing import NamedTuple

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import inline
from pathopt.cspaces.checker import Checker
from pathopt.shortcut.beliefs.collisions import Collisions
from pathopt.shortcut.path import Candidate, Polyline

MOST_GIVEN = 256


class Features(NamedTuple):
    """What the model knows of a leg before it is tested. Distances are in lengths of the leg.

    Attributes:
        length: of the leg, in lengths of the path.
        collision: the distance to the nearest known collision; very large if there is none.
        flanked: from near 0, if the collisions beside the leg are all on one side of it, to 1, if
            they surround it.
        stray: the distance from the middle of the leg to the path, which is known to be free.
        end_stray: the same for the farther of its ends; 0 if both are known to be free.
        slack: √(l² − d²), for the stretch of length l that the move replaces by length d.
        clutter: how many collisions would lie along the leg, at this run's rate so far.
        known: how many collisions are known, in 64s. Among many, a gap is likelier to be free.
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
    known: float
    located: float
    dimension: float


class Evidence(Collisions):
    """The collisions and the counts of the checks made so far, from which features are computed."""

    checked: float  # total length
    failures: int
    unlocated: int

    def begin(self, path: Polyline, given: Matrix) -> None:
        """Start afresh, with an even sample of the given collisions that a shortcut could meet."""
        self.clear(path)
        self.failures = self.unlocated = 0
        self.checked, matter = 0.0, 0
        for i in range(len(given)):
            matter += path.could_pass(given[i])
        due = 0.0
        for i in range(len(given)):
            due += MOST_GIVEN / matter if path.could_pass(given[i]) else 0.0
            if due >= 1.0:
                self.add(given[i])
                due %= 1.0

    @inline
    def observe(self, candidate: Candidate, leg: int, checker: Checker) -> None:
        self.checked += candidate.legs[leg].length
        if not candidate.legs[leg].free:
            self.failures += 1
            self.unlocated += not checker.located
            self.add(candidate.hit)

    @inline
    def describe(self, path: Polyline, candidate: Candidate, leg: int) -> Features:
        a, b, length = candidate.points[leg], candidate.points[leg + 1], candidate.legs[leg].length
        per_length = 1.0 / length
        nearest, flanked = self.gap_and_flanking(a, b)

        before = 0.0  # how far along the move the leg starts
        for i in range(leg):
            before += candidate.legs[i].length
        self.metric.interpolate(a, b, 0.5, self.middle)
        stray, end_stray = _stray(self.middle, before + length / 2, path, candidate), 0.0
        if leg > 0 and not candidate.legs[leg - 1].known:
            end_stray = _stray(a, before, path, candidate)
        if leg < candidate.size - 1 and not candidate.legs[leg + 1].known:
            end_stray = max(end_stray, _stray(b, before + length, path, candidate))
        return Features(
            length / path.length(),
            nearest * per_length,
            max(flanked, 0.03),
            math.sqrt(stray) * per_length,
            math.sqrt(end_stray) * per_length,
            math.sqrt(abs(candidate.replaced**2 - candidate.length**2)) * per_length,
            length * (self.failures + 0.5) / (self.checked + 0.5 * path.length()),
            (self.added + 1) / 64,
            1.0 - self.unlocated / (self.failures + 0.01),
            float(len(a)),
        )


@inline
def _stray(q: Vector, along: float, path: Polyline, candidate: Candidate) -> float:
    """The squared distance from a point of a move to the edge that is as far along the path."""
    arc = candidate.start_arc + candidate.replaced * along / candidate.length
    edge = path.edge_at(arc, candidate.first, candidate.last)
    return path.metric.squared_gap(q, path.points[edge], path.points[edge + 1])
