"""Partial shortcuts (Geraerts and Overmars 2007), along coordinates and along any direction.

An obstacle holds a path in only one direction, so in many dimensions most others are free. Each
waypoint of a run has a *pull* toward its own part of the straight line. A partial shortcut moves
it by a projection of that pull.
"""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import virtual
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

_OVERREACH = 0.3  # drawing places beyond the path's ends makes the ends themselves likely


class Partial(Move):
    """Straighten one coordinate, or a few, between two waypoints, and leave the others.

    It helps where obstacles constrain only some coordinates, as they do for an arm. It is not drawn
    in the plane.
    """

    name = "partial"
    least_dimension = 3
    direction: Vector

    def prepared(self, dimension: int) -> "Partial":
        move = type(self)(self.weight, onset=self.onset)
        move.direction = np.empty(dimension)
        return move

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        u = path.place_at(stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length())
        v = path.place_at(stream.uniform(-_OVERREACH, 1 + _OVERREACH) * path.length())
        first, last = int(min(u, v)), math.ceil(max(u, v))
        if last - first < 2:
            return False
        if last - first > MOST_LEGS:
            first += stream.below(last - first - MOST_LEGS + 1)
            last = first + MOST_LEGS
        out.span(path, float(first), float(last), last - first)
        metric, a, b = path.metric, path.points[first], path.points[last]
        self.draw_direction(metric, a, b, stream)
        for i in range(1, last - first):
            q, pull = path.points[first + i], out.points[i]
            t = (path.marks[first + i].arc - out.start_arc) / out.replaced
            for k in range(len(q)):
                pull[k] = t * metric.offset(a, b, k) - metric.offset(a, q, k)
            self.project(pull)
            metric.displace(q, pull)
        return True

    @virtual
    def draw_direction(self, metric: Metric, a: Vector, b: Vector, stream: Stream) -> None:
        """Choose what to straighten between a and b. Here, 1 marks a chosen coordinate."""
        for k in range(len(a)):
            self.direction[k] = 0.0
        for _ in range(1 + int(len(a) * stream.random() ** 4)):
            self.direction[stream.below(len(a))] = 1.0

    @virtual
    def project(self, out: Vector) -> None:
        for k in range(len(out)):
            out[k] *= self.direction[k]


class Oblique(Partial):
    """A partial shortcut along a random direction, which goes all or part of the way."""

    name = "oblique"
    part: float

    def draw_direction(self, metric: Metric, a: Vector, b: Vector, stream: Stream) -> None:
        for k in range(len(a)):
            self.direction[k] = stream.bell()
        metric.turn_across(a, b, self.direction)
        self.part = min(stream.uniform(0.4, 1.5), 1.0)

    def project(self, out: Vector) -> None:
        along = 0.0
        for k in range(len(out)):
            along += out[k] * self.direction[k]
        for k in range(len(out)):
            out[k] = self.part * along * self.direction[k]
