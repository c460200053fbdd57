"""Partial shortcuts (Geraerts and Overmars 2007), along any direction."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

TUNE = np.array([0.3, 0.5, 0.4, 1.5, 0.0, 0.0, 0, 0])


class Partial(Move):
    """Straighten a run of waypoints in one direction, and leave it as it is in the others.

    An obstacle holds a path in only one direction, so in many dimensions most others are free. The
    direction is a coordinate's, as suits the joints of an arm, or a random one. The move proposes
    nothing in the plane.
    """

    name = "partial"
    direction: Vector
    tune: Vector

    def prepared(self, dimension: int) -> "Partial":
        move = type(self)(self.weight, onset=self.onset)
        move.direction = np.empty(dimension)
        move.tune = TUNE
        return move

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if path.size < 3 or len(self.direction) < 3:
            return False
        T = self.tune
        u = path.place_at(stream.uniform(-T[0], 1 + T[0]) * path.length())
        v = path.place_at(stream.uniform(-T[0], 1 + T[0]) * path.length())
        first, last = int(min(u, v)), math.ceil(max(u, v))
        if last - first > MOST_LEGS:
            first += stream.below(last - first - MOST_LEGS + 1)
            last = first + MOST_LEGS
        if last - first < 2:
            return False
        out.span(path, float(first), float(last), last - first)
        metric, a, b, direction = path.metric, path.points[first], path.points[last], self.direction
        self._draw_direction(metric, a, b, stream)
        part = min(stream.uniform(T[2], T[3]), 1.0)
        back = T[4] * stream.random()
        for i in range(1, last - first):
            q, step = path.points[first + i], out.points[i]
            t = (path.marks[first + i].arc - out.start_arc) / out.replaced
            pull, squared = 0.0, 1e-300  # toward the same part of the straight line
            for k in range(len(q)):
                step[k] = t * metric.offset(a, b, k) - metric.offset(a, q, k)
                pull += direction[k] * step[k]
                squared += step[k] ** 2
            for k in range(len(q)):
                step[k] = part * pull * (direction[k] - back * pull / squared * step[k])
            metric.displace(q, step)
        return True

    def _draw_direction(self, metric: Metric, a: Vector, b: Vector, stream: Stream) -> None:
        """A unit vector: along one coordinate, or at right angles to the line from a to b."""
        direction = self.direction
        if stream.random() < self.tune[1]:
            axis = stream.below(len(a))
            for k in range(len(a)):
                direction[k] = k == axis
            return
        for k in range(len(a)):
            direction[k] = stream.bell()
        metric.turn_across(a, b, direction)
