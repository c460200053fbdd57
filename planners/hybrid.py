"""Hybrid A* (Dolgov, Thrun, Montemerlo and Diebel 2010): a search over a vehicle's short motions.

Poses are continuous, but only the cheapest in each cell of (x, y, yaw) is expanded. The estimate of
the remaining cost is that of the largest circle in the vehicle, among the obstacles. From some
poses the search tries an *analytic expansion*, which is the direct manoeuvre to the goal.

A motion that collides is tried at half and at a quarter of its length, and the pose at its end
then gets a cell that is as much smaller. So the search is fine only where space is tight.
"""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector, layout
from pathopt.core.budget import Budget
from pathopt.core.heap import Heap
from pathopt.core.jit import Struct, inline, kernel
from pathopt.core.points import PointList
from pathopt.core.random import scrambled
from pathopt.cspaces.checker import FULL, Checker
from pathopt.cspaces.plane.motion import Pose, Segment, advance, pose_of, short_angle
from pathopt.cspaces.vehicles.cost import ManoeuvreCost
from pathopt.cspaces.vehicles.geometry import VehicleGeometry
from pathopt.cspaces.vehicles.steering import Steering
from pathopt.planners.cost_grid import CostGrid

FOUND, EXHAUSTED, UNFINISHED = range(3)

_WEIGHT = 1.3  # of the estimate, as in weighted A*
_HALVINGS = 2
_STEP = 1.5  # cells, so that a motion leaves its cell
_ROOT = -1
_BEYOND, _FARTHER = 1.15, 6  # how far the estimates are worked out: a factor, and turning radii

_NODE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("yaw", "f8"),
        ("cost", "f8"),
        ("cell", "i8"),
        ("parent", "i4"),
        ("motion", "i1"),
        ("gear", "i1"),
        ("is_open", "?"),
    ],
    align=True,
)


class HybridAStar(Struct):
    """Searches forward from the start, or backward from the goals. It serves one thread."""

    growing = ("nodes",)
    geometry: VehicleGeometry
    steering: Steering
    cost: ManoeuvreCost
    checker: Checker
    grid: CostGrid
    queue: Heap
    nodes: Annotated[Any, layout(_NODE)]
    size: int
    table: Annotated[Any, layout(np.int32)]  # a hash table from a cell to its node, plus 1
    motions: Matrix  # each a drive, a turn and a sideways slide
    cell: float
    angle: float
    is_backward: bool
    best: float  # the cost of the best path that an analytic expansion has completed
    last: int  # the node that the expansion leaves from
    aim: int  # the target that it reaches
    here: Vector
    path: PointList

    def __init__(
        self, geometry: VehicleGeometry, cost: ManoeuvreCost, grid: CostGrid, budget: Budget
    ) -> None:
        self.geometry, self.steering, self.cost, self.grid = geometry, cost.steering, cost, grid
        self.checker, self.queue = Checker(geometry, budget), Heap()
        self.nodes, self.here, self.path = np.zeros(4096, _NODE), np.zeros(3), PointList(3)
        self.prepare(1.0, 1, False)

    def prepare(self, cell: float, most_nodes: int, is_backward: bool) -> None:
        """Set the resolution, the size and the direction of the next search."""
        steering, step = self.steering, _STEP * cell
        radius, gears = steering.turning_radius, (1, -1) if steering.reverses else (1,)
        motions: list[tuple[float, float, float]]
        if radius:
            turn = min(step / radius, step / steering.size, math.pi / 6)
            motions = [
                (g * (turn * radius if s else step), g * s * turn, 0)
                for g in gears
                for s in (0, 1, -1)
            ]
        else:
            turn = min(step / steering.size / 2, math.pi / 8)
            motions = [*((gear * step, 0, 0) for gear in gears), (0, turn, 0), (0, -turn, 0)]
        if steering.slides:
            motions = [(step, 0, 0), (-step, 0, 0), *motions[-2:], (0, 0, step), (0, 0, -step)]
        self.motions, self.cell, self.is_backward = np.array(motions, np.float64), cell, is_backward
        self.angle = math.tau / math.ceil(math.tau / turn)
        self.table = np.zeros(1 << (2 * most_nodes + 64).bit_length(), np.int32)

    @kernel
    def search(self, roots: Matrix, targets: Matrix, most_nodes: int, has_estimates: bool) -> int:
        """Leave a path in ``path``, if it is FOUND. With ``has_estimates``, the grid is reused."""
        if not has_estimates:
            turning = max(self.steering.turning_radius, self.steering.size)
            self.grid.spread(targets, roots[0], _BEYOND, _FARTHER * turning)
        self.queue.clear()
        self.size, self.best, most_nodes = 0, math.inf, min(most_nodes, len(self.table) // 2 - 16)
        for i in range(min(len(roots), most_nodes)):
            self._add(pose_of(roots[i]), 0.0, _ROOT, 0, 1, 0, targets)
        countdown = 0.0
        while self.queue.least_key() < self.best:
            if self.size >= most_nodes or not self.checker.budget.affords(16):
                break
            index = self.queue.pop()
            node = self.nodes[index]
            if node.is_open:
                node.is_open, countdown = False, countdown - 4 * self.cell
                if countdown <= 0.0 or node.parent == _ROOT:  # more often near the goal
                    countdown = self._expand_analytically(index, targets)
                self._expand(index, targets)
        if self.best < math.inf:
            self._trace_back(targets)
            return FOUND
        return UNFINISHED if self.queue.size else EXHAUSTED

    def _expand(self, index: int, targets: Matrix) -> None:
        node = self.nodes[index]
        pose, cost, gear = Pose(node.x, node.y, node.yaw), node.cost, int(np.int64(node.gear))
        for motion in range(len(self.motions)):
            for level in range(_HALVINGS + 1):
                part = 0.5**level
                segment = self._segment(pose, motion, part)
                travelled = self._segment(pose, motion, -part) if self.is_backward else segment
                end, surcharge = (
                    advance(pose, travelled, 1.0),
                    self.steering.surcharge(segment, gear),
                )
                least = cost + self.steering.length(segment) + surcharge
                if not self._would_improve(end, level, least):
                    break
                self.checker.budget.count_check()
                if self.geometry.allows_segment(pose, travelled, self.checker):
                    first = end if self.is_backward else pose
                    total = cost + self.cost.of_segment(first, segment, gear)
                    next_gear = self.steering.gear(segment, gear)
                    self._add(end, total, index, motion, next_gear, level, targets)
                    break

    @inline
    def _segment(self, pose: Pose, motion: int, part: float) -> Segment:
        drive, turn, aside = self.motions[motion]
        if not self.steering.slides:
            return Segment(part * drive, part * turn, 0.0, 0.0)
        cos, sin = part * math.cos(pose.yaw), part * math.sin(pose.yaw)
        return Segment(0.0, part * turn, drive * cos - aside * sin, drive * sin + aside * cos)

    def _expand_analytically(self, index: int, targets: Matrix) -> float:
        """Try the direct manoeuvre to the nearest target, and say how far that is."""
        node = self.nodes[index]
        aim = self._nearest(node.x, node.y, targets)
        self._write(index)
        a, b = (targets[aim], self.here) if self.is_backward else (self.here, targets[aim])
        direct = math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
        if node.cost + direct < self.best and self.checker.allows_motion(a, b, FULL):
            cost = node.cost + self.cost.of(a, b)
            if cost < self.best:
                self.best, self.last, self.aim = cost, index, aim
        return direct

    def _estimate(self, pose: Pose, targets: Matrix) -> float:
        """Near the goal, its heading matters too."""
        target = pose_of(targets[self._nearest(pose.x, pose.y, targets)])
        estimate = self.grid.estimate(pose.x, pose.y)
        direct = math.sqrt((pose.x - target.x) ** 2 + (pose.y - target.y) ** 2)
        if estimate == math.inf:  # the grid has missed a way, or there is none
            estimate = direct + self.geometry.high[0] - self.geometry.low[0]
        if direct < _FARTHER * max(self.steering.turning_radius, self.steering.size):
            a, b = (target, pose) if self.is_backward else (pose, target)
            estimate = max(estimate, self.steering.total_length(self.steering.manoeuvre(a, b)))
        return estimate

    @inline
    def _nearest(self, x: float, y: float, targets: Matrix) -> int:
        nearest, least = 0, math.inf
        for i in range(len(targets)):
            squared = (targets[i, 0] - x) ** 2 + (targets[i, 1] - y) ** 2
            if squared < least:
                nearest, least = i, squared
        return nearest

    def _would_improve(self, pose: Pose, level: int, cost: float) -> bool:
        known = self.table[self._slot(self._cell(pose, level))] - 1
        return bool(known < 0 or (self.nodes[known].is_open and cost < self.nodes[known].cost))

    def _add(
        self,
        pose: Pose,
        cost: float,
        parent: int,
        motion: int,
        gear: int,
        level: int,
        targets: Matrix,
    ) -> None:
        if parent != _ROOT and not self._would_improve(pose, level, cost):
            return
        if self.size == len(self.nodes):
            self.enlarge(self.size + 1)
        node, cell = self.nodes[self.size], self._cell(pose, level)
        slot = self._slot(cell)
        if self.table[slot] and parent != _ROOT:
            self.nodes[self.table[slot] - 1].is_open = False
        node.x, node.y, node.yaw, node.cost, node.cell = pose.x, pose.y, pose.yaw, cost, cell
        node.parent, node.motion, node.gear, node.is_open = parent, motion, gear, True
        self.queue.push(cost + _WEIGHT * self._estimate(pose, targets), self.size)
        self.size += 1
        self.table[slot] = self.size

    @inline
    def _cell(self, pose: Pose, level: int) -> int:
        """A number for the pose's cell, in a grid that has been halved ``level`` times."""
        scale, low = (1 << level) / self.cell, self.geometry.low
        x, y = int((pose.x - low[0]) * scale), int((pose.y - low[1]) * scale)
        yaw = int((short_angle(pose.yaw) + math.pi) * (1 << level) / self.angle)
        return ((x * 4_000_037 + y) * 100_003 + yaw) * 4 + level

    @inline
    def _slot(self, cell: int) -> int:
        """Where a cell is in the table, or would go."""
        mask = len(self.table) - 1
        slot = int(np.int64(scrambled(np.uint64(cell)))) & mask
        while self.table[slot] and self.nodes[self.table[slot] - 1].cell != cell:
            slot = (slot + 1) & mask
        return slot

    @inline
    def _write(self, index: int) -> None:
        node = self.nodes[index]
        self.here[0], self.here[1], self.here[2] = node.x, node.y, short_angle(node.yaw)

    def _trace_back(self, targets: Matrix) -> None:
        """Equal motions in a row become one, for up to a quarter turn."""
        index, motion, yaw = self.last, -1, 0.0
        self.path.clear()
        self.path.append(targets[self.aim])
        while index != _ROOT:
            node = self.nodes[index]
            if node.motion != motion or node.parent == _ROOT or abs(node.yaw - yaw) > math.pi / 3:
                self._write(index)
                self.path.append(self.here)
                motion, yaw = node.motion, node.yaw
            index = node.parent
        if not self.is_backward:
            self.path.reverse()
