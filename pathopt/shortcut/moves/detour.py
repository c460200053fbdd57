"""Shortcuts that can change which side of an obstacle the path takes."""

import math

from pathopt.core.arrays import Vector
from pathopt.core.compile import inline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import distance, squared_distance
from pathopt.shortcut.candidate import Candidate
from pathopt.shortcut.moves.branches import Branches
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.polyline import Polyline

_OVERREACH = 0.5  # drawing places beyond the path's ends makes the ends themselves likely
_BY_BRANCH = 0.4  # how often each end is a branch, if there is one
_DIRECT = 0.3  # how often a branch is joined with no new point


class Detour(Move):
    """Leave the path, pass one new point, and rejoin it.

    When a detour fails, its free legs stay as branches, and later detours may leave or arrive
    along them. So a way that needs several lucky legs is found one leg at a time.
    """

    name = "detour"
    leaving: Branches
    arriving: Branches

    def prepared(self, dimension: int) -> "Detour":
        move = type(self)(self.weight, onset=self.onset)
        move.leaving = Branches(dimension, arriving=False)
        move.arriving = Branches(dimension, arriving=True)
        return move

    def begin(self) -> None:
        self.leaving.clear()
        self.arriving.clear()

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        u = stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length()
        v = stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length()
        first, start, before = self.leaving.draw(stream, _BY_BRANCH, min(u, v))
        last, end, after = self.arriving.draw(stream, _BY_BRANCH, max(u, v))
        if min(end, path.length()) <= max(start, 0.0):
            return False
        new = 1 if before + after > 0 and stream.random() < _DIRECT else 2
        out.span(path, path.place_at(start), path.place_at(end), before + new + after)
        room = out.replaced
        if path.cost() != path.length():  # under a cost, a longer way may be the cheaper
            room *= 1.0 + 2.0 * stream.octaves(10)
        if before > 0:
            room -= self.leaving.lay(first, stream, out)
        if after > 0:
            room -= self.arriving.lay(last, stream, out)
        a, b = out.points[before], out.points[before + new]
        if room <= (1 + 1e-9) * distance(a, b):
            return False
        if new == 2:
            _draw_via(a, b, room, stream, out.points[before + 1])
        return True

    def failed(self, path: Polyline, candidate: Candidate) -> None:
        end = candidate.start_arc + candidate.replaced
        self.leaving.save(candidate, candidate.start_arc)
        self.arriving.save(candidate, math.inf if candidate.end == path.size - 1 else end)

    def follow(self, candidate: Candidate) -> None:
        start, longer = candidate.start_arc, candidate.length - candidate.replaced
        self.leaving.follow(start, start + candidate.replaced, longer)
        self.arriving.follow(start, start + candidate.replaced, longer)


@inline
def _draw_via(a: Vector, b: Vector, length: float, stream: Stream, via: Vector) -> None:
    """Draw a point through which the way from a to b is shorter than ``length``.

    Such points fill an ellipse with a and b as its foci, and a half-width of ½√(l² − d²). It is
    a ball of that radius, stretched along the line from a to b.
    """
    norm = along = 0.0
    for k in range(len(via)):
        via[k] = stream.bell()
        norm, along = norm + via[k] ** 2, along + via[k] * (b[k] - a[k])
    squared = squared_distance(a, b)
    radius, width = math.sqrt(stream.random() / norm), math.sqrt(length**2 - squared) / 2
    stretch = (length / 2 - width) * along / squared
    for k in range(len(via)):
        via[k] = (a[k] + b[k]) / 2 + radius * (width * via[k] + stretch * (b[k] - a[k]))
