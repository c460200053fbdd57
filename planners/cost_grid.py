"""The cheapest way of a round robot under a penalty: A* on a grid with 32 directions.

So many directions make a line at most 1.3% too long. A node that is in an obstacle but near its
edge is moved out, so that a door has nodes in it however narrow it is.
"""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import IndexMatrix, Matrix, Vector, layout
from pathopt.core.budget import Budget
from pathopt.core.heap import Heap
from pathopt.core.jit import Struct, inline, kernel
from pathopt.core.points import PointList
from pathopt.cspaces.checker import FULL, Checker
from pathopt.cspaces.plane.density import Density
from pathopt.cspaces.plane.field import NOTHING
from pathopt.cspaces.space import ObstacleSpace

_REACH = 3  # of the longest link, in nodes; the grid has a blocked border this wide
_LINKS = np.array(
    sorted(
        ((x, y) for x in range(-3, 4) for y in range(-3, 4) if math.gcd(x, y) == 1),
        key=lambda link: math.atan2(link[1], link[0]),
    )
)
_FAN = 5  # links to each side of the last one, among which the next is, unless space is tight
_MOST_NODES = 1_000_000
_SOURCE = -1
_PUSHES = 8  # the most times that a node is moved away from an obstacle
_INNER_FOUR = 5, 6, 9, 10  # of the 4×4 nodes round a point: the corners of its own cell

_NODE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("cost", "f8"),  # from the nearest source, in this query
        ("gap", "f4"),  # not above 0 if it is blocked
        ("density", "f4"),  # 0 until the node has been placed
        ("query", "i4"),
        ("link", "i2"),  # by which it was reached, or _SOURCE
        ("is_settled", "i2"),
    ]
)


class CostGrid(Struct):
    """Serves one thread. Its nodes are placed on first need, and kept for later queries."""

    checker: Checker
    density: Density
    radius: float  # of the robot, with its margin
    slack: float  # what the density's gaps exceed the robot's by
    nodes: Annotated[Any, layout(_NODE)]
    links: IndexMatrix
    columns: int
    left: float
    bottom: float
    spacing: float
    queue: Heap
    query: int
    target: Vector
    frontier: float  # the least estimate among the nodes that are not settled
    ends: Matrix  # working memory
    path: PointList

    def __init__(
        self, world: ObstacleSpace, density: Density, spacing: float, budget: Budget
    ) -> None:
        self.checker = Checker(world.geometry, budget)
        self.density, self.radius = density, world.robot_radius
        self.slack, sides = world.added_margin, np.ptp(world.bounds, axis=1)
        self.spacing = max(
            spacing, math.sqrt(sides.prod() / _MOST_NODES), 10 * sides.max() / _MOST_NODES
        )
        self.columns, rows = np.ceil(sides / self.spacing).astype(int) + 2 * _REACH + 2
        self.left, self.bottom = world.bounds[:, 0] - (_REACH + 0.5) * self.spacing
        self.nodes, self.links = np.zeros(self.columns * rows, _NODE), _LINKS
        self.queue, self.path = Heap(), PointList(2)
        self.target, self.ends = np.zeros(2), np.zeros((2, 2))

    @kernel
    def cheapest(self, start: Vector, goals: Matrix) -> bool:
        """Leave the way from the start to a goal in ``path``. False if the grid has none."""
        node = self.spread(goals, start, 1.0, 0.0)
        self.path.clear()
        self.path.append(start)
        while node >= 0:
            self.ends[0, 0], self.ends[0, 1] = self.nodes[node].x, self.nodes[node].y
            self.path.append(self.ends[0])
            link = self.nodes[node].link
            if link == _SOURCE:
                self.path.append(goals[self._nearest_seen(node, goals)])
                return True
            node -= self.links[link, 0] + self.links[link, 1] * self.columns
        return False

    def spread(self, sources: Matrix, target: Vector, factor: float, more: float) -> int:
        """Settle nodes outward from the sources. Gives the best beside the target, or −1.

        It goes on until the estimates exceed the cost at the target times a factor, and some more.
        """
        self.query += 1
        self.queue.clear()
        self.target[0], self.target[1] = target[0], target[1]
        for i in range(len(sources)):
            for near in range(16):
                self._enter(self._around(sources[i, 0], sources[i, 1], near), sources[i])
        best, found = math.inf, -1
        while self.queue.least_key() < factor * best + more and not self.checker.budget.late:
            index = self.queue.pop()
            node = self.nodes[index]
            if not node.is_settled:
                node.is_settled = True
                self._expand(index)
                rest = self._to_target(node.x, node.y)
                total = node.cost + rest * node.density
                if (
                    rest < 2 * self.spacing
                    and total < best
                    and self._sees(index, target[0], target[1])
                ):
                    best, found = total, index
        self.frontier = self.queue.least_key()
        return found

    def estimate(self, x: float, y: float) -> float:
        """The cost from a point to the nearest source; infinite, if the grid knows no way."""
        least = math.inf
        for near in _INNER_FOUR:
            node = self.nodes[self._around(x, y, near)]
            if node.query == self.query and node.is_settled:
                least = min(least, node.cost + math.sqrt((node.x - x) ** 2 + (node.y - y) ** 2))
        return least if least < math.inf else self.frontier - self._to_target(x, y)

    def _expand(self, index: int) -> None:
        node, count = self.nodes[index], len(self.links)
        self.checker.budget.step(3)
        is_tight = node.link == _SOURCE or node.gap < self.spacing
        first, last = (0, count - 1) if is_tight else (node.link - _FAN, node.link + _FAN)
        for n in range(first, last + 1):
            link = (n + count) & (count - 1)
            dx, dy = self.links[link, 0], self.links[link, 1]
            other = self._placed(index + dx + dy * self.columns)
            is_known = other.query == self.query
            if other.gap <= 0.0 or (is_known and other.is_settled):
                continue
            # Simpson's rule, with the mean of the nodes on each side of the link's middle.
            one = index + (dx >> 1) + (dy >> 1) * self.columns
            two = index + dx - (dx >> 1) + (dy - (dy >> 1)) * self.columns
            middle = self._placed(one).density + self._placed(two).density
            length = math.sqrt((other.x - node.x) ** 2 + (other.y - node.y) ** 2)
            cost = node.cost + length * (node.density + 2 * middle + other.density) / 6
            if is_known and other.cost <= cost:
                continue
            if node.gap + other.gap > length or self._sees(index, other.x, other.y):
                self._reach(index + dx + dy * self.columns, cost, link)

    def _enter(self, index: int, source: Vector) -> None:
        node = self._placed(index)
        cost = node.density * math.sqrt((node.x - source[0]) ** 2 + (node.y - source[1]) ** 2)
        is_better = node.query != self.query or cost < node.cost
        if node.gap > 0.0 and is_better and self._sees(index, source[0], source[1]):
            self._reach(index, cost, _SOURCE)

    @inline
    def _reach(self, index: int, cost: float, link: int) -> None:
        node = self.nodes[index]
        node.query, node.cost, node.link, node.is_settled = self.query, cost, link, False
        self.queue.push(cost + self._to_target(node.x, node.y), index)

    def _nearest_seen(self, index: int, goals: Matrix) -> int:
        node, best, least = self.nodes[index], 0, math.inf
        for i in range(len(goals)):
            squared = (node.x - goals[i, 0]) ** 2 + (node.y - goals[i, 1]) ** 2
            if squared < least and self._sees(index, goals[i, 0], goals[i, 1]):
                best, least = i, squared
        return best

    @inline
    def _to_target(self, x: float, y: float) -> float:
        return math.sqrt((x - self.target[0]) ** 2 + (y - self.target[1]) ** 2)

    @inline
    def _around(self, x: float, y: float, near: int) -> int:
        """One of the 4×4 nodes round a point that is in bounds."""
        column, row = int((x - self.left) / self.spacing), int((y - self.bottom) / self.spacing)
        return column - 1 + (near & 3) + (row - 1 + (near >> 2)) * self.columns

    def _sees(self, index: int, x: float, y: float) -> bool:
        a, b, geometry = self.ends[0], self.ends[1], self.checker.geometry
        a[0], a[1], b[0], b[1] = self.nodes[index].x, self.nodes[index].y, x, y
        return geometry.allows_motion_as(a, b, FULL, self.checker)

    @inline
    def _placed(self, index: int) -> Any:
        if not self.nodes[index].density:
            self._place(index)
        return self.nodes[index]

    def _place(self, index: int) -> None:
        """Push a node away from the nearest obstacle, by less each time, until it has some room."""
        field, node, point = self.density.field, self.nodes[index], self.ends[0]
        x = home_x = self.left + index % self.columns * self.spacing
        y = home_y = self.bottom + index // self.columns * self.spacing
        room = self.spacing / 4
        for _ in range(_PUSHES + 1):
            nearest = field.nearest_capsule(x, y)
            gap = field.gap_to(nearest, x, y) - self.radius
            if nearest == NOTHING or gap > room / 2 or room < self.spacing / 2**_PUSHES:
                break
            x, y = field.moved_away(nearest, x, y, room - gap)
            room /= 2
        point[0], point[1] = x, y
        is_near = (x - home_x) ** 2 + (y - home_y) ** 2 < (0.75 * self.spacing) ** 2
        is_inner = _REACH <= index % self.columns < self.columns - _REACH
        is_inner &= _REACH * self.columns <= index < len(self.nodes) - _REACH * self.columns
        is_free = is_near and is_inner and gap > 0.0 and self.checker.geometry.contains(point)
        is_free = is_free and self.checker.geometry.allows(point, self.checker)
        node.x, node.y, node.gap = x, y, min(gap * (1 - 1e-6), 1e30) if is_free else 0.0
        node.density = 1.0 + self.density.penalty(x, y, (gap if is_free else 0.0) + self.slack)
