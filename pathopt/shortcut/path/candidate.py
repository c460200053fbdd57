"""A proposed shortcut: leave the path at one place, go along some legs, rejoin it at another."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector, layout
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.checker import Checker, Geometry
from pathopt.cspaces.metric import Metric, copy
from pathopt.shortcut.path.objective import Objective
from pathopt.shortcut.path.polyline import Polyline

MOST_LEGS = 8

_LEG = np.dtype(
    [
        ("length", "f8"),
        ("cost", "f8"),
        ("chance", "f8"),
        ("rank", "f8"),  # legs of a low rank are tested first; it is usually the chance
        ("order", "i4"),  # legs[n].order is the leg to test n-th
        ("known", "?"),  # part of a segment that passed before, so it needs no test
        ("free", "?"),  # known, or tested and passed
    ],
    align=True,
)


class Candidate(Struct):
    """Straight legs that would replace the path from the place ``start`` to the place ``end``.

    Its *head* and *tail* are what is left of the edges on which it starts and ends.
    """

    start: float
    end: float
    first: int  # the waypoints that enclose it
    last: int
    size: int  # legs
    points: Matrix  # leg i goes from point i to point i + 1
    legs: Annotated[Any, layout(_LEG)]
    move_index: int  # of the move that proposed it
    length: float  # of the legs
    start_arc: float
    replaced: float  # the length of the path from start to end
    head_cost: float
    tail_cost: float
    gain: float
    failed_leg: int
    hit: Vector  # where that leg collides, or its middle if the checker did not say
    moved: Vector  # working memory

    def __init__(self, dimension: int) -> None:
        self.points = np.empty((MOST_LEGS + 1, dimension))
        self.legs = np.empty(MOST_LEGS, _LEG)
        self.hit, self.moved = np.empty((2, dimension))

    @inline
    def span(self, path: Polyline, start: float, end: float, legs: int) -> None:
        """Set the ends. A move with several legs then fills in the points between."""
        self.start, self.end, self.size = start, end, legs
        self.first, self.last = int(start), math.ceil(end)
        self.start_arc = path.arc_at(start)
        self.replaced = path.arc_at(end) - self.start_arc
        path.point_at(start, self.points[0])
        path.point_at(end, self.points[legs])
        for i in range(legs):
            self.legs[i].known = False

    def take(self, other: "Candidate") -> None:
        """Become a copy of another candidate."""
        self.start, self.end = other.start, other.end
        self.first, self.last = other.first, other.last
        self.size, self.move_index, self.length = other.size, other.move_index, other.length
        self.start_arc, self.replaced, self.gain = other.start_arc, other.replaced, other.gain
        self.failed_leg = other.failed_leg
        copy(other.hit, self.hit)
        self.take_legs(other)

    def take_legs(self, other: "Candidate") -> None:
        """Copy the points and the legs of a candidate that has as many."""
        copy(other.points[0], self.points[0])
        for i in range(other.size):
            copy(other.points[i + 1], self.points[i + 1])
            self.legs[i] = other.legs[i]

    def follow(self, spliced: "Candidate") -> bool:
        """Update the arcs and the gain after a splice. False if the candidate is now useless."""
        start, end = spliced.start_arc, spliced.start_arc + spliced.replaced
        longer = spliced.length - spliced.replaced
        if self.start_arc >= end:
            self.start_arc += longer
        elif self.start_arc <= start and end <= (self.start_arc + self.replaced) * (1 + 1e-12):
            self.replaced, self.gain = self.replaced + longer, self.gain - spliced.gain
        elif self.start_arc + self.replaced > start:
            return False
        return self.gain > 0.0

    @inline
    def is_inside(self, geometry: Geometry) -> bool:
        """Are all of its new waypoints within the bounds?"""
        inside = True
        for i in range(1, self.size):
            geometry.snap_to_bounds(self.points[i])
            inside &= geometry.contains(self.points[i])
        if geometry.has_slack:  # the path itself may stray outside, but no new waypoint may
            inside &= self.start == self.first or geometry.contains(self.points[0])
            inside &= self.end == self.last or geometry.contains(self.points[self.size])
        return inside

    @inline
    def clamp(self, geometry: Geometry) -> None:
        for i in range(1, self.size):
            geometry.clamp(self.points[i])

    @inline
    def split(self, leg: int, q: Vector) -> None:
        """Make a leg two, which meet at q."""
        for i in range(self.size, leg, -1):
            copy(self.points[i], self.points[i + 1])
            self.legs[i].known = self.legs[i - 1].known
        copy(q, self.points[leg + 1])
        self.size += 1

    def move_point(self, metric: Metric, point: int, step: Vector, scale: float) -> None:
        """Move a point between two legs by a multiple of a step in the chart."""
        for k in range(len(step)):
            self.moved[k] = scale * step[k]
        metric.displace(self.points[point], self.moved)
        copy(self.moved, self.points[point])
        self.legs[point - 1].known = self.legs[point].known = False

    def drop_point(self, point: int) -> None:
        """Make one leg of the two that meet at this point."""
        self.size -= 1
        for i in range(point, self.size + 1):
            copy(self.points[i + 1], self.points[i])
            self.legs[i - 1].known = i > point and self.legs[i].known

    @inline
    def clear_outcomes(self) -> None:
        """Before any leg is tested, only the known ones are free."""
        for i in range(self.size):
            self.legs[i].free = self.legs[i].known

    @inline
    def record_outcome(self, leg: int, free: bool, checker: Checker) -> None:
        self.legs[leg].free = free
        if free:
            return
        self.failed_leg = leg
        if checker.located:
            copy(checker.witness, self.hit)
        else:
            checker.geometry.metric.interpolate(
                self.points[leg], self.points[leg + 1], 0.5, self.hit
            )

    @inline
    def know_free_legs(self) -> None:
        """Before it is tried again: the legs that have passed need no new test."""
        for i in range(self.size):
            self.legs[i].known = self.legs[i].free

    @inline
    def set_chance(self, leg: int, chance: float) -> None:
        self.legs[leg].chance = self.legs[leg].rank = chance

    @inline
    def set_rank(self, leg: int, rank: float) -> None:
        self.legs[leg].rank = rank

    @inline
    def set_known(self, leg: int, known: bool) -> None:
        self.legs[leg].known = known

    @inline
    def trimmed_edges(self) -> int:
        """How many edges it trims, from 0 to 2."""
        return (self.start > self.first) + (self.end < self.last)

    @inline
    def waypoints_saved(self) -> int:
        return self.last - self.first - self.size - self.trimmed_edges()

    @inline
    def measure(self, path: Polyline, objective: Objective) -> None:
        """Work out the gain, which is −∞ if a leg has no length."""
        length = cost = 0.0
        for i in range(self.size):
            leg, a, b = self.legs[i], self.points[i], self.points[i + 1]
            leg.length = path.metric.distance(a, b)
            leg.cost = objective.cost(a, b, leg.length) if leg.length > 0.0 else math.inf
            length, cost = length + leg.length, cost + leg.cost
        self.length, self.gain = length, self.replaced - cost
        if objective.non_additive:
            self._cost_head_and_tail(path, objective)
            whole = path.marks[self.last].cost - path.marks[self.first].cost
            self.gain = whole - (self.head_cost + cost + self.tail_cost)

    def _cost_head_and_tail(self, path: Polyline, objective: Objective) -> None:
        """Ask anew, because the cost of an edge need not be the sum over its parts."""
        self.head_cost = self.tail_cost = 0.0
        if self.start > self.first:
            self.head_cost = objective.evaluate(path.points[self.first], self.points[0])
        if self.end < self.last:
            self.tail_cost = objective.evaluate(self.points[self.size], path.points[self.last])

    @inline
    def order_legs(self) -> None:
        """Sort the legs so that the likeliest to fail is tested first."""
        for i in range(self.size):
            n = i
            while n > 0 and self.legs[self.legs[n - 1].order].rank > self.legs[i].rank:
                self.legs[n].order = self.legs[n - 1].order
                n -= 1
            self.legs[n].order = i

    def lay_out(
        self, path: Polyline, objective: Objective, tested: int, trimmed: int, patch: Polyline
    ) -> None:
        """Write the stretch that would replace the path's, from ``first`` to ``last``.

        ``tested`` is the status of a new leg, and ``trimmed`` of what is left of a checked edge.
        """
        patch.begin(path.points[self.first])
        if self.start > self.first:
            length = path.metric.distance(path.points[self.first], self.points[0])
            cost = self.head_cost if objective.non_additive else length
            patch.add_part(self.points[0], length, cost, path.marks[self.first + 1], trimmed)
        for i in range(self.size):
            leg = self.legs[i]
            patch.add(self.points[i + 1], leg.length, leg.cost, trimmed if leg.known else tested)
        if self.end < self.last:
            length = path.metric.distance(self.points[self.size], path.points[self.last])
            cost = self.tail_cost if objective.non_additive else length
            patch.add_part(path.points[self.last], length, cost, path.marks[self.last], trimmed)
