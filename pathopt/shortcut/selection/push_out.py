"""A candidate that failed is pushed out of the collision that it met, and tested again.

In many dimensions a free shortcut is rarely drawn by luck, but a colliding one is seldom far from
free. Where the geometry has ``find_escape``, a failed check therefore says what to try next.
"""

import math

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import Struct, inline
from pathopt.core.random import Stream
from pathopt.cspaces.checker import Checker, Geometry
from pathopt.cspaces.metric import Metric
from pathopt.shortcut.path import Polyline
from pathopt.shortcut.path.candidate import MOST_LEGS, Candidate

_CHANCE = 0.6  # that a leg is free, once it has been pushed
_OVERSHOOT = 1.5  # the escape step is known only to first order, and only for one contact
_LEEWAY, _OCTAVES = 0.1, 6  # a random extra step: up to this part of the path, over so many octaves
_HEAD_ON = 1e-3  # an escape step so nearly along the leg cannot move the leg aside


class PushOut(Struct):
    """Remembers the last collision of a candidate, and moves the candidate's points to avoid it."""

    count: int  # of pushes in a row
    most: int
    has_step: bool
    step: Vector
    moved: Vector

    def __init__(self, dimension: int, most: int) -> None:
        self.most = most
        self.step, self.moved = np.empty((2, dimension))

    @inline
    def forget(self) -> None:
        self.has_step, self.count = False, 0

    @inline
    def note_failure(self, checker: Checker) -> None:
        may_push = self.count < self.most and checker.located
        self.has_step = may_push and checker.geometry.find_escape(self.step)

    @inline
    def apply(
        self, path: Polyline, candidate: Candidate, stream: Stream, geometry: Geometry
    ) -> bool:
        """Make the candidate that has just failed ready for another test, if that can be done."""
        if not (self.has_step and self._move_leg(path, candidate, stream)):
            return False
        candidate.clamp(geometry)
        for i in range(candidate.size):
            candidate.set_chance(i, 1.0 if candidate.legs[i].known else _CHANCE)
        candidate.order_legs()
        return True

    def _move_leg(self, path: Polyline, candidate: Candidate, stream: Stream) -> bool:
        """Push the failed leg aside: by its ends if they may move, or else by a new point."""
        leg, self.has_step = candidate.failed_leg, False
        if not self._turn_step_across(path, candidate, leg, stream):
            return False
        self.count += 1
        candidate.know_free_legs()
        t = path.metric.distance(candidate.points[leg], candidate.hit) / candidate.legs[leg].length
        first, second = (1 - t) * (leg > 0), t * (leg + 1 < candidate.size)
        if first + second > (0.5 if candidate.size < MOST_LEGS else 0.1):
            # The least movement of the two ends that carries the collision's point by the step.
            self._push(path.metric, candidate, leg, first / (first**2 + second**2))
            self._push(path.metric, candidate, leg + 1, second / (first**2 + second**2))
        elif candidate.size < MOST_LEGS:
            candidate.split(leg, candidate.hit)
            self._push(path.metric, candidate, leg + 1, 1.0)
        else:
            return False
        return True

    @inline
    def _turn_step_across(
        self, path: Polyline, candidate: Candidate, leg: int, stream: Stream
    ) -> bool:
        """Keep only the part of the step that is across the leg, and lengthen it to make up."""
        a, b, step = candidate.points[leg], candidate.points[leg + 1], self.step
        squared = along = 0.0
        for k in range(len(step)):
            self.moved[k] = path.metric.offset(a, b, k) / candidate.legs[leg].length
            squared, along = squared + step[k] ** 2, along + step[k] * self.moved[k]
        leeway = _LEEWAY * path.length() * stream.octaves(_OCTAVES)
        scale = (_OVERSHOOT + leeway / math.sqrt(squared)) * squared / (squared - along**2)
        for k in range(len(step)):
            step[k] = (step[k] - along * self.moved[k]) * scale
        return along**2 < (1 - _HEAD_ON) * squared

    @inline
    def _push(self, metric: Metric, candidate: Candidate, point: int, share: float) -> None:
        if share > 0.0:
            candidate.move_point(metric, point, self.step, share)
