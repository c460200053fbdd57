"""The graph of tangents between free arcs. It grows as searches reach new arcs, and is kept."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Vector, layout
from pathopt.core.budget import Budget
from pathopt.core.errors import TooLargeError
from pathopt.core.heap import Heap
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.plane.capsules import Capsules
from pathopt.planners.plane.directions import wrapped
from pathopt.planners.plane.rims import NO_ARC, Rims
from pathopt.planners.plane.sweep import Sweep, heading_past

START = 0  # the bend at a query's start, which is on an arc of no radius
GOAL, NOWHERE = -1, -2  # where a tangent may lead, other than to a bend
UNKNOWN, FREE, BLOCKED = range(3)

MOST_TANGENTS = 20_000_000
_MOST_TO_KEEP = 2_000_000

_TANGENT = np.dtype(
    [
        ("heading", "f8"),
        ("length", "f8"),
        ("end_x", "f8"),
        ("end_y", "f8"),
        ("source", "i4"),  # the bends at its two ends
        ("target", "i4"),
        ("status", "i4"),
        ("parent", "i4"),  # this and the rest are for the search
        ("cost", "f8"),  # at its start
        ("query", "i8"),
    ]
)
_BEND = np.dtype([("first", "i8"), ("end", "i8")])


class Bends(Struct):
    """A *bend* is an arc that is followed to the left (2·arc) or to the right (2·arc + 1)."""

    growing = ("rows",)
    rows: Annotated[Any, layout(_BEND)]  # of its tangents; none, until they have been found

    def __init__(self) -> None:
        self.rows = np.zeros(512, _BEND)


class TangentGraph(Struct):
    """A bend's tangents are in the order of travel, after one row for the tangent to the goal."""

    growing = ("tangents",)
    rims: Rims
    sweep: Sweep
    bends: Bends
    order: Heap
    tangents: Annotated[Any, layout(_TANGENT)]
    size: int
    reserved: int  # rows, for the start's

    def __init__(self, obstacles: Capsules, budget: Budget) -> None:
        self.rims, self.sweep = Rims(obstacles), Sweep(obstacles, budget)
        self.bends, self.order = Bends(), Heap()
        self.size = self.reserved = 2 * len(obstacles.discs) + 1
        self.tangents = np.zeros(2 * self.reserved, _TANGENT)

    @inline
    def arc(self, bend: int) -> Any:
        return self.rims.arcs[bend >> 1]

    @inline
    def turn(self, bend: int) -> int:
        return 1 - 2 * (bend & 1)

    @inline
    def progress(self, bend: int, heading: float) -> float:
        """The angle from the beginning of a bend to the point where it has this heading."""
        arc, turn = self.arc(bend), self.turn(bend)
        beginning = arc.low if turn > 0 else arc.low + arc.width
        return wrapped(turn * (heading - beginning) - math.pi / 2)

    @inline
    def point(self, bend: int, heading: float, scale: float, out: Vector) -> None:
        """Write the point of a bend that has this heading, but so many radii from the centre."""
        arc = self.arc(bend)
        reach = self.turn(bend) * arc.radius * scale
        out[0], out[1] = arc.x + reach * math.sin(heading), arc.y - reach * math.cos(heading)

    def begin(self, start: Vector) -> None:
        if self.size - self.reserved > _MOST_TO_KEEP:
            self.size = self.reserved
            for bend in range(len(self.bends.rows)):
                self.bends.rows[bend].end = 0
        self.rims.set_arc(START, start[0], start[1], 0.0)
        self._find_tangents(START, 0)

    def leaving(self, bend: int) -> tuple[int, int]:
        """The first row of a bend's tangents, and the row after the last."""
        if bend >= len(self.bends.rows):
            self.bends.enlarge(bend + 1)
        if not self.bends.rows[bend].end:
            self.size = self._find_tangents(bend, self.size)
        return self.bends.rows[bend].first, self.bends.rows[bend].end

    def aim(self, row: int, goal: Vector) -> None:
        """Make the first row of a bend's its tangent to the goal."""
        tangent = self.tangents[row]
        arc, bend = self.arc(tangent.source), tangent.source
        dx, dy, shift = goal[0] - arc.x, goal[1] - arc.y, -self.turn(bend) * arc.radius
        distance = math.sqrt(dx * dx + dy * dy)
        tangent.heading = heading_past(distance or 1.0, math.atan2(dy, dx), shift)
        tangent.length = self.sweep.tangent_length(distance, shift)
        tangent.end_x, tangent.end_y, tangent.status = goal[0], goal[1], UNKNOWN
        is_on_arc = self.progress(bend, tangent.heading) <= arc.width
        tangent.target = GOAL if is_on_arc and tangent.length >= 0.0 else NOWHERE

    def _find_tangents(self, bend: int, first: int) -> int:
        """Write them from this row on, and give the row after the last."""
        self.order.clear()
        self.sweep.begin(self.arc(bend), self.turn(bend))
        event = self.sweep.next_tangent()
        while event >= 0:
            self.order.push(self.progress(bend, self.sweep.events[event].heading), event)
            event = self.sweep.next_tangent()
        if first + self.order.size >= len(self.tangents):
            if first > MOST_TANGENTS:
                raise TooLargeError("too many obstacles can see each other for an exact search")
            self.enlarge(first + self.order.size + 1)
        self.tangents[first].source, self.tangents[first].query, end = bend, 0, first + 1
        while self.order.size:
            end += self._write(end, bend, self.sweep.events[self.order.pop()])
        self.bends.rows[bend].first, self.bends.rows[bend].end = first, end
        return end

    def _write(self, row: int, source: int, event: Any) -> bool:
        """Write a tangent, if it ends on a free arc."""
        arc = self.rims.arc_at(event.target, event.heading - event.turn * math.pi / 2)
        if arc == NO_ARC:
            return False
        tangent, end = self.tangents[row], self.rims.arcs[arc]
        tangent.heading, tangent.length = event.heading, event.size
        tangent.end_x = end.x + event.turn * end.radius * math.sin(event.heading)
        tangent.end_y = end.y - event.turn * end.radius * math.cos(event.heading)
        tangent.source, tangent.target = source, 2 * arc + (event.turn < 0)
        tangent.status, tangent.query = UNKNOWN, 0
        return True
