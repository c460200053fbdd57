"""The tangents that leave an arc, found by sweeping outward while obstacles cast their shadows.

A path that goes round a disc has its centre at a *signed radius* ρ to its left. A line with
heading θ that is tangent to it passes a point at distance d and bearing φ at the signed offset

    b = d·sin(φ − θ) + ρ,    so    θ = φ − asin((b − ρ) / d).

With b as the signed radius of another disc, that is their common tangent. With b = ±r, it bounds
the shadow of an obstacle of radius r. The sweep ends when every heading is in a shadow, so its
time depends on what can be seen and not on the size of the map.
"""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import layout
from pathopt.core.budget import Budget
from pathopt.core.heap import Heap
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.plane.capsules import NO_DISC, ROOT, Capsules
from pathopt.planners.plane.directions import Directions, wrapped

_NODE, _SHADOW, _TANGENT = range(3)
_EVENT = np.dtype(
    [
        ("kind", "i4"),
        ("turn", "i4"),  # round the disc that a tangent reaches: 1 is left, −1 right
        ("target", "i8"),  # that disc, or the node
        ("heading", "f8"),  # of the tangent, or the lowest in the shadow
        ("size", "f8"),  # the tangent's length, or the shadow's width
    ]
)
_IN_LINE = 1 / 8  # of the standoff; a disc so near a tangent's line is reached by way of its end


class Sweep(Struct):
    """Gives tangents from the shortest to the longest. A few of them may yet be blocked."""

    growing = ("events",)
    obstacles: Capsules
    budget: Budget
    open: Directions  # the headings that are in no shadow so far
    queue: Heap  # of events, by the distance at which they happen
    events: Annotated[Any, layout(_EVENT)]
    size: int
    x: float
    y: float
    signed_radius: float

    def __init__(self, obstacles: Capsules, budget: Budget) -> None:
        self.obstacles, self.budget = obstacles, budget
        self.open, self.queue, self.events = Directions(), Heap(), np.zeros(1024, _EVENT)

    def begin(self, arc: Any, turn: int) -> None:
        self.x, self.y, self.signed_radius, self.size = arc.x, arc.y, turn * arc.radius, 0
        self.open.reset(arc.low + turn * math.pi / 2, arc.width)
        self.queue.clear()
        self._add_node(ROOT)

    def next_tangent(self) -> int:
        """The row in ``events`` of the next tangent; or −1, after the last."""
        while self.queue.size and self.open.size:
            self.budget.step(1)
            row = self.queue.pop()
            event = self.events[row]
            if event.kind == _SHADOW:
                self.open.remove(event.heading, event.size)
            elif event.kind == _NODE:
                if self.open.meets(event.heading, event.size):
                    self._open_node(event.target)
            elif self.open.meets(event.heading, 0.0):
                in_line = min(_IN_LINE * self.obstacles.standoff / event.size, 1e-6)
                self.open.remove(event.heading - in_line, 2 * in_line)
                return row
        return -1

    def _open_node(self, node: int) -> None:
        obstacles = self.obstacles
        if node < obstacles.first_leaf:
            self._add_node(2 * node)
            self._add_node(2 * node + 1)
            return
        for i in range(obstacles.first_in(node), obstacles.first_in(node + 1)):
            capsule = obstacles.capsules[i]
            distance, bearing = self._polar(capsule.x, capsule.y)
            if distance > obstacles.standoff:
                self._add_shadow(capsule, distance, bearing)
                for turn in range(-1, 2 if capsule.disc != NO_DISC else -1, 2):
                    self._add_tangent(capsule.disc, turn, distance, bearing)

    def _add_node(self, node: int) -> None:
        circle = self.obstacles.nodes[node]
        reach = circle.radius + 2 * self.obstacles.standoff
        if circle.radius < 0.0:
            return
        distance, bearing = self._polar(circle.x, circle.y)
        gap, low, width = distance - reach - abs(self.signed_radius), 0.0, math.tau
        if gap > 0.0:
            low = self._heading(distance, bearing, reach)
            width = self._heading(distance, bearing, -reach) - low
        self._add(gap, _NODE, node, 0, low, width)

    def _add_shadow(self, capsule: Any, distance: float, bearing: float) -> None:
        """It begins only beyond the capsule's far end, so it hides nothing that is in front."""
        low = self._heading(distance, bearing, capsule.radius)
        high = self._heading(distance, bearing, -capsule.radius)
        if capsule.end_x != capsule.x or capsule.end_y != capsule.y:
            far, far_bearing = self._polar(capsule.end_x, capsule.end_y)
            change = wrapped(far_bearing - bearing + math.pi) - math.pi
            if far <= self.obstacles.standoff or abs(change) > math.pi - 1e-6:
                return  # it passes the centre, on a side that rounding may have changed
            low = min(low, self._heading(far, bearing + change, capsule.radius))
            high = max(high, self._heading(far, bearing + change, -capsule.radius))
            distance = max(distance, far)
        self._add(distance + self.obstacles.standoff, _SHADOW, 0, 0, low, high - low)

    def _add_tangent(self, disc: int, turn: int, distance: float, bearing: float) -> None:
        offset = turn * self.obstacles.discs[disc].radius
        length = self.tangent_length(distance, offset - self.signed_radius)
        if length >= 0.0:
            heading = self._heading(distance, bearing, offset)
            self._add(length, _TANGENT, disc, turn, heading, length)

    @inline
    def tangent_length(self, distance: float, shift: float) -> float:
        """Or −1 if there is none. An end of a path may be within the standoff of a disc."""
        if abs(shift) > distance + 2 * self.obstacles.standoff:
            return -1.0
        return math.sqrt(max((distance - shift) * (distance + shift), 0.0))

    @inline
    def _polar(self, x: float, y: float) -> tuple[float, float]:
        dx, dy = x - self.x, y - self.y
        return math.sqrt(dx * dx + dy * dy), math.atan2(dy, dx)

    @inline
    def _heading(self, distance: float, bearing: float, offset: float) -> float:
        return heading_past(distance, bearing, offset - self.signed_radius)

    def _add(
        self, distance: float, kind: int, target: int, turn: int, heading: float, size: float
    ) -> None:
        if not self.open.meets(heading, 0.0 if kind == _TANGENT else size):
            return
        if self.size == len(self.events):
            self.enlarge(self.size + 1)
        event = self.events[self.size]
        event.kind, event.target, event.turn = kind, target, turn
        event.heading, event.size = heading, size
        self.queue.push(distance, self.size)
        self.size += 1


@inline
def heading_past(distance: float, bearing: float, shift: float) -> float:
    """The heading θ for a ``shift`` of b − ρ; or square to the bearing, if none is so far."""
    return bearing - math.asin(min(max(shift / distance, -1.0), 1.0))
