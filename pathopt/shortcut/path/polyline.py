"""A path that a kernel can measure and splice.

A *place* on a path is one number: 3.25 is a quarter of the way from waypoint 3 to waypoint 4.
"""

from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Vector, layout
from pathopt.core.jit import inline
from pathopt.core.points import PointList
from pathopt.cspaces.metric import Metric, copy

# The status of an edge.
UNCHECKED = 0  # all or part of an input edge, not yet checked
PROVISIONAL = 1  # passed only coarsely, or as part of a longer edge by an inexact checker
VERIFIED = 2

_MARK = np.dtype(
    [
        ("arc", "f8"),  # the length so far
        ("cost", "f8"),  # the cost so far
        ("place", "f8"),  # on the input, to which a corridor has matched it
        ("status", "i4"),  # of the edge that arrives here
        ("vouched", "?"),  # that edge is all or part of an input edge that is assumed valid
        ("kept", "?"),
    ],
    align=True,
)


class Polyline(PointList):
    """Waypoints. ``marks`` records the length and cost up to each, and its edge's status."""

    growing = ("points", "marks")
    marks: Annotated[Any, layout(_MARK)]
    metric: Metric
    ends_freely: bool  # its last waypoint is the whole path's, and is not kept

    def __init__(self, metric: Metric, capacity: int) -> None:
        super().__init__(len(metric.weights), capacity)
        self.metric = metric
        self.marks = np.zeros(capacity, _MARK)

    @inline
    def length(self) -> float:
        return float(self.marks[self.size - 1].arc)

    @inline
    def cost(self) -> float:
        return float(self.marks[self.size - 1].cost)

    @inline
    def arc_at(self, place: float) -> float:
        before = self.marks[int(place)].arc
        after = self.marks[min(int(place) + 1, self.size - 1)].arc
        return float(before + (place - int(place)) * (after - before))

    @inline
    def edge_at(self, arc: float, first: int, last: int) -> int:
        """The edge at this length along the path, among those between two waypoints."""
        edge, edges = first, last - first
        while edges > 1:
            half = edges // 2
            edge += half * (self.marks[edge + half].arc <= arc)
            edges -= half
        return edge

    @inline
    def place_at(self, arc: float) -> float:
        """The place at this length along the path, or the nearer end if it is off the path."""
        edge = self.edge_at(arc, 0, self.size - 1)
        before, after = self.marks[edge].arc, self.marks[edge + 1].arc
        return float(edge + min(1.0, max(0.0, (arc - before) / (after - before))))

    @inline
    def place_near(self, arc: float) -> float:
        """The same for a remembered length, which may miss a waypoint by a rounding error."""
        place = self.place_at(arc)
        waypoint = int(place + 0.5)
        return (
            float(waypoint)
            if abs(self.marks[waypoint].arc - arc) < 1e-12 * self.length()
            else place
        )

    @inline
    def point_at(self, place: float, out: Vector) -> None:
        before, after = int(place), min(int(place) + 1, self.size - 1)
        self.metric.interpolate(self.points[before], self.points[after], place - before, out)

    @inline
    def could_pass(self, q: Vector) -> bool:
        """Is there a path through q, with the same ends, that is no longer?"""
        start, goal = self.points[0], self.points[self.size - 1]
        return self.metric.distance(start, q) + self.metric.distance(q, goal) <= self.length()

    def begin(self, q: Vector) -> None:
        self.size = 1
        copy(q, self.points[0])
        self.marks[0].kept = True

    @inline
    def add(self, q: Vector, length: float, cost: float, status: int) -> None:
        """Add a waypoint, reached by an edge of this length, cost and status."""
        i = self.append(q)
        mark, previous = self.marks[i], self.marks[i - 1]
        mark.arc, mark.cost = previous.arc + length, previous.cost + cost
        mark.status, mark.vouched, mark.kept = status, False, False

    @inline
    def add_part(self, q: Vector, length: float, cost: float, whole: Any, status: int) -> None:
        """Add what is left of the edge with the mark ``whole``, with this status if checked."""
        self.add(q, length, cost, UNCHECKED if whole.status == UNCHECKED else status)
        self.marks[self.size - 1].vouched = whole.vouched

    def extend(self, source: "Polyline", first: int, last: int) -> None:
        """Add the source's edges from waypoint ``first``, where this path ends, to ``last``."""
        for i in range(first + 1, last + 1):
            mark, previous = source.marks[i], source.marks[i - 1]
            length, cost = mark.arc - previous.arc, mark.cost - previous.cost
            self.add(source.points[i], length, cost, mark.status)
            added = self.marks[self.size - 1]
            added.vouched, added.kept, added.place = mark.vouched, mark.kept, mark.place

    def take(self, source: "Polyline", first: int, last: int) -> None:
        """Become a copy of the source between two of its waypoints."""
        self.begin(source.points[first])
        self.match(0, source.marks[first].place)
        self.extend(source, first, last)

    def splice(self, first: int, last: int, patch: "Polyline") -> None:
        """Replace the stretch between two waypoints by a patch. Only a free end may differ."""
        size, kept = self.size, self.marks[last].kept
        shift = patch.size - 1 - (last - first)
        longer = patch.length() - (self.marks[last].arc - self.marks[first].arc)
        costlier = patch.cost() - (self.marks[last].cost - self.marks[first].cost)
        self.reserve(size + shift)
        for n in range(last + 1, size):
            i = n if shift <= 0 else size + last - n  # never write on what is yet to be moved
            copy(self.points[i], self.points[i + shift])
            self.marks[i + shift] = self.marks[i]
            self.marks[i + shift].arc += longer
            self.marks[i + shift].cost += costlier
        self.size = first + 1
        self.extend(patch, 0, patch.size - 1)
        self.marks[self.size - 1].kept = kept
        self.size = size + shift

    def collapse(self, cost: float, status: int) -> None:
        """Replace a path that ends where it starts by one edge of no length."""
        last = self.size - 1
        kept, place, self.size = self.marks[last].kept, self.marks[last].place, 1
        self.add(self.points[last], 0.0, cost, status)
        self.marks[1].kept, self.marks[1].place = kept, place

    @inline
    def match(self, waypoint: int, place: float) -> None:
        self.marks[waypoint].place = place

    @inline
    def mark_verified(self, edge: int) -> None:
        self.marks[edge].status = VERIFIED

    def count(self, status: int, first: int, last: int) -> int:
        """How many edges between two waypoints have this status."""
        total = 0
        for i in range(first + 1, last + 1):
            total += self.marks[i].status == status
        return total
