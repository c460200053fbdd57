"""Partial shortcuts (Geraerts and Overmars 2007), along any direction."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

_OVERREACH = 0.3  # drawing places beyond the path's ends makes the ends themselves likely
_BY_COORDINATE = 0.5  # of the directions


class Partial(Move):
    """Straighten a run of waypoints in one direction, and leave it as it is in the others.

    An obstacle holds a path in only one direction, so in many dimensions most others are free. The
    direction is a coordinate's, as suits the joints of an arm, or a random one. The move is not
    drawn in the plane.
    """

    name = "partial"
    least_dimension = 3
    direction: Vector

    def prepared(self, dimension: int) -> "Partial":
        move = type(self)(self.weight, onset=self.onset)
        move.direction = np.empty(dimension)
        return move

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if path.size < 3:
            return False
        u = path.place_at(stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length())
        v = path.place_at(stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length())
        first, last = int(min(u, v)), math.ceil(max(u, v))
        if last - first > MOST_LEGS:
            first += stream.below(last - first - MOST_LEGS + 1)
            last = first + MOST_LEGS
        if last - first < 2:
            return False
        out.span(path, float(first), float(last), last - first)
        metric, a, b, direction = path.metric, path.points[first], path.points[last], self.direction
        self._draw_direction(metric, a, b, stream)
        part = min(stream.uniform(0.4, 1.5), 1.0)  # of the way to the straight line
        for i in range(1, last - first):
            q, step, pull = path.points[first + i], out.points[i], 0.0
            t = (path.marks[first + i].arc - out.start_arc) / out.replaced
            for k in range(len(q)):
                pull += direction[k] * (t * metric.offset(a, b, k) - metric.offset(a, q, k))
            for k in range(len(q)):
                step[k] = part * pull * direction[k]
            metric.displace(q, step)
        return True

    def _draw_direction(self, metric: Metric, a: Vector, b: Vector, stream: Stream) -> None:
        """A unit vector: along one coordinate, or at right angles to the line from a to b."""
        direction = self.direction
        if stream.random() < _BY_COORDINATE:
            axis = stream.below(len(a))
            for k in range(len(a)):
                direction[k] = k == axis
            return
        for k in range(len(a)):
            direction[k] = stream.bell()
        metric.turn_across(a, b, direction)
