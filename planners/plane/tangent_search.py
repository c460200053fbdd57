"""The shortest path of a round robot, or among discs: A* on the graph of tangents.

Such a path is made of tangents and of arcs between them. The space's own check judges a tangent
when the search first takes it. In the end, short straight edges go round the outside of each arc.
"""

import math
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import inline, kernel
from pathopt.cspaces.checker import FULL, Geometry
from pathopt.cspaces.plane.capsules import Capsules
from pathopt.planners.plane import tangent_graph
from pathopt.planners.plane.directions import wrapped
from pathopt.planners.plane.search import BLOCKED, COLLIDES, DISCONNECTED, LATE, UNFINISHED, Search
from pathopt.planners.plane.tangent_graph import FREE, GOAL, NOWHERE, START, UNKNOWN, TangentGraph

EXCESS = 2e-4  # of the path's length: the most that straight edges add to its arcs
_WIDEST_STEP, _FINEST_STEP = math.pi / 2, 1e-8  # the angle by which a waypoint turns
_NO_PARENT = -1
_FIRST_TANGENTS = 8000


class TangentSearch(Search):
    """In its queue, a tangent goes by its row in the graph."""

    graph: TangentGraph
    ends: Matrix  # working memory for three points

    def __init__(self, geometry: Geometry, obstacles: Capsules) -> None:
        super().__init__(geometry, obstacles.standoff)
        self.graph, self.ends = TangentGraph(obstacles, self.budget), np.empty((3, 2))

    def solve(self, start: Vector, goal: Vector) -> int:
        """If the search goes on for long, look whether the goal is shut in a small room."""
        most, began = _FIRST_TANGENTS, self.query
        while (outcome := self._search(start, goal, most, self.query > began)) == UNFINISHED:
            if self._search(goal, start, most // 8, True) == DISCONNECTED:
                return DISCONNECTED
            most *= 8
        return outcome

    @kernel
    def _search(self, start: Vector, goal: Vector, most: int, is_again: bool) -> int:
        """Take up to so many tangents."""
        if not is_again:
            self.budget.restart()
        if not self.begin(start, goal):
            return BLOCKED
        if self.checker.allows_motion(start, goal, FULL):
            self.path.append(start)
            self.path.append(goal)
            return self.finish()
        self.graph.begin(start)
        self._follow(START, 0.0, 0.0, _NO_PARENT, goal)
        while self.queue.size:
            most -= 1
            if self.budget.late or most < 0:
                return LATE if self.budget.late else UNFINISHED
            estimate, row = self.queue.least_key(), self.queue.pop()
            tangent = self.graph.tangents[row]
            if estimate > self._estimate(tangent, goal) or not self._is_free(tangent):
                continue
            cost = tangent.cost + tangent.length
            if tangent.target == GOAL:
                return self.finish() if self._trace_back(row, cost, start, goal) else COLLIDES
            self._follow(tangent.target, tangent.heading, cost, row, goal)
        return DISCONNECTED

    def _follow(self, bend: int, heading: float, cost: float, parent: int, goal: Vector) -> None:
        """Go round a bend, and queue its tangents until a cheaper way has reached one."""
        graph = self.graph
        first, end = graph.leaving(bend)
        arc, to_goal = graph.arc(bend), graph.tangents[first]
        # Tangents that are in line may seem to turn back, by an angle that rounding explains.
        slack = min(math.sqrt(self.standoff / (2 * arc.radius)), 1e-2)
        place = graph.progress(bend, heading) - slack
        most = math.tau if arc.width == math.tau else arc.width - place
        if to_goal.query != self.query:
            graph.aim(first, goal)
            to_goal.query, to_goal.cost = self.query, math.inf
        angle = wrapped(graph.progress(bend, to_goal.heading) - place)
        if to_goal.target != NOWHERE and angle <= most:
            self._offer(first, cost + arc.radius * max(angle - slack, 0.0), parent, goal)
        row = self._first_after(bend, wrapped(place), first + 1, end)
        for _ in range(end - first - 1):
            row = row if row < end else first + 1
            angle = wrapped(graph.progress(bend, graph.tangents[row].heading) - place)
            reached = cost + arc.radius * max(angle - slack, 0.0)
            if angle > most or not (self._offer(row, reached, parent, goal) or angle < 2 * slack):
                break
            row += 1

    @inline
    def _first_after(self, bend: int, place: float, first: int, end: int) -> int:
        while first < end:
            middle = (first + end) >> 1
            if self.graph.progress(bend, self.graph.tangents[middle].heading) < place:
                first = middle + 1
            else:
                end = middle
        return first

    @inline
    def _offer(self, row: int, cost: float, parent: int, goal: Vector) -> bool:
        """Queue a tangent, if this is the cheapest way to its start so far."""
        tangent = self.graph.tangents[row]
        if tangent.query == self.query and tangent.cost <= cost + self.standoff:
            return False
        tangent.query, tangent.cost, tangent.parent = self.query, cost, parent
        self.queue.push(self._estimate(tangent, goal), row)
        return True

    @inline
    def _estimate(self, tangent: Any, goal: Vector) -> float:
        rest = math.sqrt((goal[0] - tangent.end_x) ** 2 + (goal[1] - tangent.end_y) ** 2)
        return float(tangent.cost + tangent.length + rest)

    def _is_free(self, tangent: Any) -> bool:
        self.budget.step(1)
        if tangent.status == UNKNOWN:
            a, b = self.ends[0], self.ends[1]
            self.graph.point(tangent.source, tangent.heading, 1.0, a)
            b[0], b[1] = tangent.end_x, tangent.end_y
            is_free = self.checker.allows_motion(a, b, FULL)
            tangent.status = FREE if is_free else tangent_graph.BLOCKED
        return bool(tangent.status == FREE)

    def _trace_back(self, last: int, length: float, start: Vector, goal: Vector) -> bool:
        """Write the waypoints. False if an arc is too near an obstacle for straight edges."""
        tangents, curved, row = self.graph.tangents, length, last
        while row != _NO_PARENT:
            curved, row = curved - tangents[row].length, tangents[row].parent
        # Edges that turn by an angle a are longer than their arc by a part a²/12, and a bit.
        step = min(math.sqrt(9 * EXCESS * length / max(curved, self.standoff)), _WIDEST_STEP)
        self.path.append(goal)
        row = last
        while tangents[row].parent != _NO_PARENT:
            leaving, row = tangents[row], tangents[row].parent
            if not self._go_back_round(
                leaving.source, leaving.heading, tangents[row].heading, step
            ):
                return False
        self.path.append(start)
        self.path.reverse()
        return True

    def _go_back_round(self, bend: int, heading: float, arrival: float, widest: float) -> bool:
        """Add the corners of edges that are tangent to an arc, with finer steps where they hit."""
        graph, turn, (a, corner, b) = self.graph, self.graph.turn(bend), self._three_points()
        left = wrapped(turn * (heading - arrival) + 0.02) - 0.02
        if left <= _FINEST_STEP:
            graph.point(bend, arrival, 1.0, corner)
            self.path.append(corner)
        limit = widest
        while left > _FINEST_STEP:
            step = left / math.ceil(left / limit)
            graph.point(bend, heading, 1.0, a)
            graph.point(bend, heading - turn * step / 2, 1 / math.cos(step / 2), corner)
            graph.point(bend, heading - turn * step, 1.0, b)
            if self._allows(a, corner) and self._allows(corner, b):
                self.path.append(corner)
                heading, left, limit = heading - turn * step, left - step, min(2 * limit, widest)
            elif step < 2 * _FINEST_STEP:
                return False
            else:
                limit = step / 2
        return True

    @inline
    def _three_points(self) -> tuple[Vector, Vector, Vector]:
        return self.ends[0], self.ends[1], self.ends[2]

    def _allows(self, a: Vector, b: Vector) -> bool:
        return self.checker.allows_motion(a, b, FULL)
