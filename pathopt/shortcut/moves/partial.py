"""Partial shortcuts (Geraerts and Overmars 2007), along coordinates and along any direction.

An obstacle holds a path in only one direction, so in many dimensions most others are free. Each
waypoint of a run has a *pull* toward its own part of the straight line. A partial shortcut moves
it by a projection of that pull.
"""

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import virtual
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate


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
        if path.size < 3:
            return False
        legs = 2 + stream.below(min(path.size - 1, MOST_LEGS) - 1)
        first = stream.below(path.size - legs)
        last = first + legs
        out.span(path, float(first), float(last), legs)
        metric, a, b = path.metric, path.points[first], path.points[last]
        self.draw_direction(metric, a, b, stream)
        for i in range(1, legs):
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
        """Keep only the part of a pull that is in the chosen direction."""
        for k in range(len(out)):
            out[k] *= self.direction[k]


class Oblique(Partial):
    """A partial shortcut along a random direction, which goes all or part of the way."""

    name = "oblique"
    part: float

    def draw_direction(self, metric: Metric, a: Vector, b: Vector, stream: Stream) -> None:
        """Choose a direction across the line from a to b, and how far to go."""
        for k in range(len(a)):
            self.direction[k] = stream.bell()
        metric.turn_across(a, b, self.direction)
        self.part = min(stream.uniform(0.4, 1.5), 1.0)

    def project(self, out: Vector) -> None:
        """Keep the chosen part of what a pull has along the direction."""
        along = 0.0
        for k in range(len(out)):
            along += out[k] * self.direction[k]
        for k in range(len(out)):
            out[k] = self.part * along * self.direction[k]
