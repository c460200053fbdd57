"""Small changes, for a cost under which the straight line is not the best."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import inline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Candidate, Polyline

_AT_A_WAYPOINT, _ALIGNS = 0.7, 0.5  # how often
_LONGEST, _OCTAVES = 0.4, 6  # a step, in lengths of the shorter leg; and how far below that they go
_YAW = 2


class Perturb(Move):
    """Move a waypoint by a random step, or bend a part of an edge at a new one.

    Args:
        steers: the third coordinate is a heading, which is often turned along the new path.
    """

    name = "perturb"
    steers: bool
    point: Vector

    def __init__(self, weight: float = 1.0, *, onset: int = 0, steers: bool = False) -> None:
        super().__init__(weight, onset=onset)
        self.steers = steers

    def prepared(self, dimension: int) -> "Perturb":
        move = type(self)(self.weight, onset=self.onset, steers=self.steers and dimension == 3)
        move.point = np.empty(dimension)
        return move

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if path.size > 2 and stream.random() < _AT_A_WAYPOINT:
            place = 1.0 + stream.below(path.size - 2)
            start, end = place - _some_of_an_edge(stream), place + _some_of_an_edge(stream)
        else:
            edge = stream.below(path.size - 1)
            place = edge + stream.uniform(0.1, 0.9)
            start = place - (place - edge) * _some_of_an_edge(stream)
            end = min(place + (edge + 1 - place) * _some_of_an_edge(stream), edge + 1.0)
        out.span(path, max(start, math.ceil(place) - 1.0), end, 2)
        before = path.arc_at(place) - out.start_arc
        size = _LONGEST * min(before, out.replaced - before) * stream.octaves(_OCTAVES)
        via = out.points[1]
        for k in range(len(via)):
            via[k] = size * stream.bell()
        path.point_at(place, self.point)
        path.metric.displace(self.point, via)
        if self.steers and stream.random() < _ALIGNS:
            _align(path.metric, out.points[0], via, out.points[2])
        return True


@inline
def _some_of_an_edge(stream: Stream) -> float:
    """Mostly all of it, which adds no waypoint."""
    return 1.0 if stream.random() < 0.75 else stream.octaves(4)


@inline
def _align(metric: Metric, a: Vector, via: Vector, b: Vector) -> None:
    """Turn a pose along the mean of its two legs, facing as nearly as it did."""
    into = math.atan2(via[1] - a[1], via[0] - a[0])
    along = into + metric.short_way(_YAW, math.atan2(b[1] - via[1], b[0] - via[0]) - into) / 2
    via[_YAW] += metric.short_way(_YAW, 2 * (along - via[_YAW])) / 2
    metric.wrap(via)
