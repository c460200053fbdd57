"""Moving an edge of the path out of a small collision.

An optimiser seeks out the gaps between a checker's samples, and a planner's own path may graze an
obstacle between its samples. Stepping aside there is far cheaper than searching or planning again.
"""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.jit import Struct, inline, virtual
from pathopt.core.random import Stream
from pathopt.cspaces.callbacks import Callbacks
from pathopt.cspaces.checker import COARSE
from pathopt.cspaces.metric import copy
from pathopt.shortcut.path import Splicer
from pathopt.shortcut.path.polyline import PROVISIONAL, Polyline
from pathopt.shortcut.verification.sampler import FOR_AN_AUDIT, Sampler
from pathopt.shortcut.verification.tester import Tester

# Steps start at half the checker's finest, or else at a part of the path's length.
_GROWTH, _FIRST_STEP = 1.4, 5e-4
_NOISE, _MORE_NOISE = 0.3, 0.1  # beside the likely direction: at first, and with each attempt
_SAME_PLACE, _NEARBY = 2, 6  # steps
_SCREENED = 32  # points on a leg
_NEAR_AN_END = 0.25  # of the edge


class Effort(NamedTuple):
    """How hard to try."""

    attempts: int
    longest_step: float  # as a part of the path's length; after it, steps start small again


BRIEFLY, THOROUGHLY = Effort(12, 0.025), Effort(400, 0.4)


class Mender(Struct):
    """Leads the path past the checker's last collision, through one new or moved waypoint."""

    tester: Tester
    sampler: Sampler
    splicer: Splicer
    stream: Stream
    screens: bool  # a motion check is made only once some cheap point checks have passed
    first: int  # the waypoint at which the last change begins
    last_step: float
    hit: Vector
    direction: Vector
    via: Vector
    halfway: Vector

    def __init__(self, tester: Tester, splicer: Splicer, stream: Stream) -> None:
        self.tester, self.sampler = tester, tester.sampler
        self.splicer, self.stream = splicer, stream
        self.screens = not isinstance(tester.checker.geometry, Callbacks)
        self.hit, self.direction, self.via, self.halfway = np.zeros(
            (4, len(tester.checker.witness))
        )

    def begin(self) -> None:
        self.last_step = 0.0

    @virtual  # so that another core can compile it
    def mend(self, path: Polyline, edge: int, effort: Effort, reserved: int) -> bool:
        """Replace an edge by provisional ones, leaving so many motion checks. False if it fails."""
        checker = self.tester.checker
        if not checker.located:
            return False
        a, b = path.points[edge - 1], path.points[edge]
        # If the last mend was nearby, smaller steps than its own will not do.
        is_again = self._collides_within(path, _NEARBY)
        copy(checker.witness, self.hit)
        is_guided = self.sampler.direction_to_free(self.hit, self.direction)
        is_guided = is_guided and path.metric.turn_across(a, b, self.direction)
        along = path.metric.distance(a, self.hit) / path.metric.distance(a, b)
        longest = path.length() * effort.longest_step
        shortest = checker.geometry.finest_step / 2 or _FIRST_STEP * path.length()
        shortest = min(shortest, longest / 10)
        step = min(self.last_step, longest) if is_again else shortest
        for attempt in range(effort.attempts):
            if not checker.budget.affords(reserved + 2):
                return False
            noise = _NOISE + _MORE_NOISE * attempt if is_guided else math.inf
            self._draw_step(path, a, b, step, noise)
            self.last_step = step
            if self._step_aside(path, edge, along, attempt % 2 == 0):
                return True
            step = step * _GROWTH if step * _GROWTH < longest else shortest
        self.last_step = 0.0
        return False

    @inline
    def _collides_within(self, path: Polyline, steps: float) -> bool:
        """Is the checker's last collision within so many steps of the one that was mended last?"""
        gap = path.metric.distance(self.tester.checker.witness, self.hit)
        return gap < steps * self.last_step

    def _draw_step(self, path: Polyline, a: Vector, b: Vector, size: float, noise: float) -> None:
        """Draw into ``via`` a step across the edge, in about the likely direction."""
        step = self.via
        for k in range(len(step)):
            step[k] = self.stream.bell() / math.sqrt(len(step))
            step[k] += self.direction[k] / noise if noise < math.inf else 0.0
        path.metric.turn_across(a, b, step)
        for k in range(len(step)):
            step[k] *= size

    def _step_aside(self, path: Polyline, edge: int, along: float, moves_an_end: bool) -> bool:
        """Move the point of collision by the step, with a new waypoint or by the nearer end."""
        end, off = (edge - 1, along) if along < 0.5 else (edge, 1.0 - along)
        is_free_to_move = end < path.size - 1 and not path.marks[end].kept
        moves_an_end = is_free_to_move and (off < 1e-9 or (moves_an_end and off < _NEAR_AN_END))
        first, last = (end - 1, end + 1) if moves_an_end else self._enclose(path, edge)
        for k in range(len(self.via)):
            self.halfway[k] = self.via[k] / 2
            self.via[k] /= 1.0 - off if moves_an_end else 1.0
        self._displace(path, self.hit, self.halfway)
        self._displace(path, path.points[end] if moves_an_end else self.hit, self.via)
        # A point checker's next answers are cheap. A motion check is made only with room to spare.
        if not self.sampler.allows(self.via if self.sampler.by_points else self.halfway):
            return False
        a, b, patch = path.points[first], path.points[last], self.splicer.patch
        if self.screens and not (
            self._screen(path, self.via, a) and self._screen(path, self.via, b)
        ):
            return False
        patch.begin(a)
        if not (self._add_leg(path, a, self.via) and self._add_leg(path, self.via, b)):
            return False
        if not self.splicer.matches(path, first, last):
            return False
        self.splicer.splice(path, first, last)
        self.first = first
        return True

    def _enclose(self, path: Polyline, edge: int) -> tuple[int, int]:
        """The nearest waypoints on each side that are kept, or are well clear of the collision."""
        first, last, near = edge - 1, edge, _SAME_PLACE * self.last_step
        while first > 0 and not path.marks[first].kept:
            if path.metric.distance(path.points[first], self.hit) >= near:
                break
            first -= 1
        while last < path.size - 1 and not path.marks[last].kept:
            if path.metric.distance(path.points[last], self.hit) >= near:
                break
            last += 1
        return first, last

    def _screen(self, path: Polyline, a: Vector, b: Vector) -> bool:
        """Test some points of a leg, most densely near a, which is beside the collision."""
        for i in range(_SCREENED):
            path.metric.interpolate(a, b, (i / _SCREENED) ** 2, self.halfway)
            if not self.sampler.allows(self.halfway):
                return False
        return True

    def _displace(self, path: Polyline, q: Vector, step: Vector) -> None:
        path.metric.displace(q, step)
        self.tester.checker.geometry.clamp(step)

    def _add_leg(self, path: Polyline, a: Vector, b: Vector) -> bool:
        """Add a leg to the patch, if it seems free and has a length and a cost."""
        length = path.metric.distance(a, b)
        if not length > 0.0:
            return False
        if self.sampler.by_points:
            # A collision elsewhere on the edge is left for the next mend.
            seems_free = self.sampler.probe(path, a, b, FOR_AN_AUDIT) or (
                self.tester.checker.located and not self._collides_within(path, _SAME_PLACE)
            )
        else:
            seems_free = self.tester.test(path, a, b, COARSE)
        cost = self.splicer.objective.cost(a, b, length) if seems_free else math.inf
        self.splicer.patch.add(b, length, cost, PROVISIONAL)
        return cost < math.inf
