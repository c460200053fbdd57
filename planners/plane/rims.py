"""The free arcs on the rim of each disc, found when they are first asked for."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import layout
from pathopt.core.jit import Struct, virtual
from pathopt.cspaces.plane.capsules import ROOT, Capsules
from pathopt.planners.plane.directions import Directions, wrapped

NO_ARC = -1

_RIM = np.dtype([("first", "i8"), ("end", "i8"), ("is_known", "i8")])
_ARC = np.dtype([(name, "f8") for name in ("x", "y", "radius", "low", "width")])


class Rims(Struct):
    """An arc goes anticlockwise from the angle ``low``. Arc 0 is spare, for a query's start."""

    growing = ("arcs",)
    obstacles: Capsules
    rims: Annotated[Any, layout(_RIM)]  # for each disc, its rows in `arcs`
    arcs: Annotated[Any, layout(_ARC)]
    size: int
    free: Directions

    def __init__(self, obstacles: Capsules) -> None:
        self.obstacles, self.rims = obstacles, np.zeros(len(obstacles.discs), _RIM)
        self.arcs, self.size, self.free = np.zeros(256, _ARC), 1, Directions()

    def arc_at(self, disc: int, angle: float) -> int:
        """The free arc that has this point of a disc's rim, or NO_ARC."""
        rim = self.rims[disc]
        if not rim.is_known:
            self._find_arcs(disc)
        for arc in range(rim.first, rim.end):
            if wrapped(angle - self.arcs[arc].low) <= self.arcs[arc].width:
                return arc
        return NO_ARC

    def _find_arcs(self, disc: int) -> None:
        free, circle, rim = self.free, self.obstacles.discs[disc], self.rims[disc]
        free.reset(0.0, math.tau)
        for i in range(len(self.obstacles.bounds)):
            bound = self.obstacles.bounds[i]
            dx, dy = bound.x - circle.x, bound.y - circle.y
            gap = dx * bound.normal_x + dy * bound.normal_y
            self._block(bound.normal, gap / circle.radius)
        self._block_by_node(disc, ROOT)
        parts, rim.first = free.intervals, self.size
        joins = free.size > 1 and parts[0].low == 0.0 and parts[free.size - 1].high == math.tau
        if joins:
            parts[free.size - 1].high += parts[0].high
        for i in range(1 if joins else 0, free.size):
            self.set_arc(self.size, circle.x, circle.y, circle.radius)
            arc = self.arcs[self.size]
            arc.low, arc.width = parts[i].low, parts[i].high - parts[i].low
            self.size += 1
        rim.end, rim.is_known = self.size, True

    def set_arc(self, row: int, x: float, y: float, radius: float) -> None:
        """Make a row a whole circle."""
        if row == len(self.arcs):
            self.enlarge(row + 1)
        arc = self.arcs[row]
        arc.x, arc.y, arc.radius, arc.low, arc.width = x, y, radius, 0.0, math.tau

    @virtual  # which lets it recurse
    def _block_by_node(self, disc: int, node: int) -> None:
        obstacles, circle = self.obstacles, self.obstacles.discs[disc]
        if not self.free.size or obstacles.gap(node, circle.x, circle.y) > circle.radius:
            return
        if node < obstacles.first_leaf:
            self._block_by_node(disc, 2 * node)
            self._block_by_node(disc, 2 * node + 1)
        else:
            for i in range(obstacles.first_in(node), obstacles.first_in(node + 1)):
                self._block_by_capsule(circle, obstacles.capsules[i])

    def _block_by_capsule(self, circle: Any, capsule: Any) -> None:
        """Of the discs that make up a capsule, three block all that any does.

        They are the nearest, and the two that meet the rim where the capsule's side does.
        """
        x, y = capsule.x - circle.x, capsule.y - circle.y
        dx, dy = capsule.end_x - capsule.x, capsule.end_y - capsule.y
        length = math.sqrt(dx * dx + dy * dy)
        dx, dy = (dx / length, dy / length) if length > 0.0 else (1.0, 0.0)
        foot, off = -(x * dx + y * dy), abs(x * dy - y * dx)
        half_chord = math.sqrt(max(circle.radius**2 - (capsule.radius - off) ** 2, 0.0))
        for n in range(-1, 2 if length > 0.0 else 0):
            along = min(max(foot + n * half_chord, 0.0), length)
            to_x, to_y = x + along * dx, y + along * dy
            squared = to_x * to_x + to_y * to_y
            excess = (circle.radius - capsule.radius) * (circle.radius + capsule.radius)
            cosine = (squared + excess) / (2 * circle.radius * math.sqrt(squared))
            if cosine < 1.0:
                self._block(math.atan2(to_y, to_x), cosine)

    def _block(self, middle: float, cosine: float) -> None:
        """Block the rim as far to each side of an angle as this cosine says."""
        if cosine <= -1.0:
            self.free.clear()
        elif cosine < 1.0:
            self.free.remove(middle - math.acos(cosine), 2 * math.acos(cosine))
