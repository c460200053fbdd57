"""Shortcuts that can change which side of an obstacle the path takes."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.random import Stream
from pathopt.planners.informed import draw_informed_step
from pathopt.shortcut.moves.branches import Branches
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Candidate, Polyline

_OVERREACH = 0.5  # drawing places beyond the path's ends makes the ends themselves likely
_BY_BRANCH = 0.4  # how often each end is a branch, if there is one
_DIRECT = 0.3  # how often a branch is joined with no new point


class Detour(Move):
    """Leave the path, pass one new point, and rejoin it.

    When a detour fails, its free legs stay as branches, and later detours may leave or arrive
    along them. So a route that needs several unlikely legs is found one leg at a time.
    """

    name = "detour"
    leaving: Branches
    arriving: Branches
    middle: Vector

    def prepared(self, dimension: int) -> "Detour":
        move = type(self)(self.weight, onset=self.onset)
        move.leaving = Branches(dimension, arriving=False)
        move.arriving = Branches(dimension, arriving=True)
        move.middle = np.empty(dimension)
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
        if abs(path.cost() - path.length()) > 1e-9 * path.length():
            room *= 1.0 + 2.0 * stream.octaves(10)  # under a cost, longer may be cheaper
        if before > 0:
            room -= self.leaving.lay(first, path.metric, stream, out)
        if after > 0:
            room -= self.arriving.lay(last, path.metric, stream, out)
        a, b = out.points[before], out.points[before + new]
        direct = path.metric.distance(a, b)
        if room <= (1 + 1e-9) * direct:
            return False
        if new == 2:
            via = out.points[before + 1]
            path.metric.interpolate(a, b, 0.5, self.middle)
            draw_informed_step(path.metric, a, b, direct, room, stream, via)
            path.metric.displace(self.middle, via)
        return True

    def failed(self, path: Polyline, candidate: Candidate) -> None:
        end = candidate.start_arc + candidate.replaced
        self.leaving.save(candidate, candidate.start_arc)
        self.arriving.save(candidate, math.inf if candidate.end == path.size - 1 else end)

    def follow(self, candidate: Candidate) -> None:
        start, longer = candidate.start_arc, candidate.length - candidate.replaced
        self.leaving.follow(start, start + candidate.replaced, longer)
        self.arriving.follow(start, start + candidate.replaced, longer)
