"""Shortcuts that work outward from the straight line, round one collision after another."""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import inline
from pathopt.core.random import Stream
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.moves.move import Move
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

_KEPT, _FADING = 8, 0.9  # failed candidates, and how their priority falls with each new failure
_LONGEST_STEP, _OCTAVES = 0.35, 3  # in lengths of the failed leg; and how far below that steps go
_STOPS_SHORT, _MOVES_A_POINT, _DROPS_A_POINT = 0.25, 0.3, 0.3  # how often
_LEAST_LEVERAGE = 0.3  # of a waypoint on the collision, for it to be moved


class Bend(Move):
    """Take a candidate that has failed, and bend its failed leg aside at the collision.

    If that fails too, it is bent again elsewhere. So the best routes near the straight line are
    tried first, whichever side of the obstacles the path itself takes.
    """

    name = "bend"
    failures: tuple[Candidate, ...]
    priorities: Vector  # their gains, which fade
    size: int
    step: Vector

    def prepared(self, dimension: int) -> "Bend":
        move = type(self)(self.weight, onset=self.onset)
        move.failures = tuple(Candidate(dimension) for _ in range(_KEPT))
        move.priorities, move.step = np.empty(_KEPT), np.empty(dimension)
        return move

    def begin(self) -> None:
        self.size = 0

    def failed(self, path: Polyline, candidate: Candidate) -> None:
        """Keep the candidate, in place of the one with the lowest priority if that is lower."""
        slot, lowest = self.size, candidate.gain
        for i in range(self.size if self.size == _KEPT else 0):
            self.priorities[i] *= _FADING
            if self.priorities[i] < lowest:
                slot, lowest = i, self.priorities[i]
        if slot < _KEPT:
            self.failures[slot].take(candidate)
            self.priorities[slot], self.size = candidate.gain, max(self.size, slot + 1)

    def follow(self, candidate: Candidate) -> None:
        for i in range(self.size - 1, -1, -1):
            failure = self.failures[i]
            gain = failure.gain
            if failure.follow(candidate):
                self.priorities[i] *= failure.gain / gain
            else:
                self.size -= 1
                failure.take(self.failures[self.size])
                self.priorities[i] = self.priorities[self.size]

    def propose(self, path: Polyline, stream: Stream, out: Candidate) -> bool:
        if self.size == 0:
            return False
        failure, metric = self.failures[stream.below(self.size)], path.metric
        start = path.place_near(failure.start_arc)
        end = path.place_near(failure.start_arc + failure.replaced)
        if stream.random() < _STOPS_SHORT:
            return _stop_short(path, start, end, failure.hit, stream, out)
        out.span(path, start, end, failure.size)
        out.take_legs(failure)
        out.know_free_legs()
        self._draw_step(metric, failure, stream)
        if stream.random() < _MOVES_A_POINT and self._move_an_end(metric, failure, out):
            return True
        return self._add_a_point(metric, failure, stream, out)

    @inline
    def _move_an_end(self, metric: Metric, failure: Candidate, out: Candidate) -> bool:
        """Move an end of the failed leg, far enough to carry the collision's point by the step."""
        leg = failure.failed_leg
        t = metric.distance(out.points[leg], failure.hit) / failure.legs[leg].length
        moves_first = leg > 0 and (t < 0.5 or leg + 1 == out.size)
        point, leverage = (leg, 1 - t) if moves_first else (leg + 1, t)
        if point == out.size or leverage < _LEAST_LEVERAGE:
            return False
        out.move_point(metric, point, self.step, 1 / leverage)
        return True

    @inline
    def _add_a_point(
        self, metric: Metric, failure: Candidate, stream: Stream, out: Candidate
    ) -> bool:
        """Put a new point beside the collision. It may replace its neighbours."""
        if out.size == MOST_LEGS:
            return False
        point = failure.failed_leg + 1
        out.split(point - 1, failure.hit)
        out.move_point(metric, point, self.step, 1.0)
        if point + 1 < out.size and stream.random() < _DROPS_A_POINT:
            out.drop_point(point + 1)
        if point > 1 and stream.random() < _DROPS_A_POINT:
            out.drop_point(point - 1)
        return True

    @inline
    def _draw_step(self, metric: Metric, failure: Candidate, stream: Stream) -> None:
        """Across the failed leg, and no farther than would still be shorter than the path."""
        leg, step = failure.failed_leg, self.step
        for k in range(len(step)):
            step[k] = stream.bell()
        metric.turn_across(failure.points[leg], failure.points[leg + 1], step)
        length = failure.legs[leg].length
        longest = length + abs(failure.replaced - failure.length)
        room = math.sqrt(longest**2 - length**2) / 2
        size = min(room, _LONGEST_STEP * length) * stream.octaves(_OCTAVES)
        for k in range(len(step)):
            step[k] *= size


@inline
def _stop_short(
    path: Polyline, start: float, end: float, hit: Vector, stream: Stream, out: Candidate
) -> bool:
    """Propose the line from either end to the waypoint between that is nearest the collision."""
    nearest, least = 0, math.inf
    for i in range(int(start) + 1, math.ceil(end)):
        distance = path.metric.distance(path.points[i], hit)
        if distance < least:
            nearest, least = i, distance
    if nearest == 0:
        return False
    if stream.random() < 0.5:
        out.span(path, start, float(nearest), 1)
    else:
        out.span(path, float(nearest), end, 1)
    return True
