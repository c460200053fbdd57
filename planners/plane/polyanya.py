"""The shortest path of a point: Polyanya (Cui, Harabor and Grastien 2017), on triangles.

It is A* over *cones*. A cone is all that a *root*, which is the start or a corner, sees through one
edge of the mesh. Crossing the next triangle splits it at the apex. If that is a corner, it becomes
the root of the cones that lie in its shadow.

A cone is bounded by two rays, each through two vertices. So every decision is an exact predicate on
given points, and rounding errors touch only the order of the search.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, Vector, layout
from pathopt.core.jit import inline, kernel
from pathopt.cspaces.checker import Geometry
from pathopt.planners.plane.mesh import SOLID, Holders, Mesh
from pathopt.planners.plane.predicates import widened
from pathopt.planners.plane.search import BLOCKED, DISCONNECTED, LATE, UNLOCATED, Search
from pathopt.planners.plane.triangulation import NONE, Triangulation
from pathopt.planners.plane.walls import Frame

LEFT, RIGHT = 1, -1
_CLEARLY_LESS = 1 - 1e-13
_MOST_CROSSINGS = 12  # in a row; then the cone is queued, since it may be heading the wrong way


class Ray(NamedTuple):
    tail: int
    head: int


class Cone(NamedTuple):
    root: int
    edge: int  # the half-edge that it is about to cross, into that half-edge's triangle
    left: Ray
    right: Ray


_RAY_ENDS = ("left_tail", "left_head", "right_tail", "right_head")
_CONE = np.dtype([(name, "i4") for name in ("root", "edge", *_RAY_ENDS)])
_ROOT = np.dtype([("cost", "f8"), ("query", "i8"), ("parent", "i4"), ("turn", "i4")])
_MARK = np.dtype([("holds_goal", "i8"), ("leads_to_goal", "i8")])


class Polyanya(Search):
    """In its queue, a cone goes by its row in ``cones``, and a corner v by ~v."""

    growing = ("cones",)
    mesh: Mesh
    triangulation: Triangulation
    frame: Frame
    places: Matrix  # of the vertices, in the space's own coordinates
    start: int
    goal: int
    cones: Annotated[Any, layout(_CONE)]
    size: int
    roots: Annotated[Any, layout(_ROOT)]  # for each vertex
    marks: Annotated[Any, layout(_MARK)]  # for each triangle
    holders: Holders

    def __init__(self, geometry: Geometry, standoff: float, mesh: Mesh, frame: Frame) -> None:
        super().__init__(geometry, standoff)
        self.mesh, self.triangulation, self.frame = mesh, mesh.triangulation.for_one_thread(), frame
        self.places = frame.to_space(self.triangulation.points)
        self.start, self.goal = len(self.places) - 2, len(self.places) - 1
        self.cones, self.holders = np.zeros(1024, _CONE), Holders(mesh, self.triangulation)
        self.roots = np.zeros(len(self.places), _ROOT)
        self.marks = np.zeros(len(mesh.triangles), _MARK)

    @kernel
    def solve(self, start: Vector, goal: Vector) -> int:
        self.budget.restart()
        if not self.begin(start, goal):
            return BLOCKED
        region = self._place(self.goal, goal)
        for i in range(self.holders.size):
            self._mark_way_to(self.holders.edges[i])
        start_region = self._place(self.start, start)
        if region == SOLID or start_region == SOLID:
            return UNLOCATED
        if start_region == region:
            self._leave_start()
        while self.queue.least_key() < self._cost(self.goal):
            if self.budget.late:
                return LATE
            item = self.queue.pop()
            if item < 0:
                self._turn_round(~item)
            else:
                self._propagate(self._stored(item))
        if self._cost(self.goal) == math.inf:
            return DISCONNECTED
        self._trace_back(start, goal)
        return self.finish()

    @kernel
    def is_in_mesh(self, q: Vector) -> bool:
        return self._place(self.start, q) != SOLID

    def _place(self, end: int, q: Vector) -> int:
        """Put the start or the goal at q. Find the triangles that hold it, and give its region."""
        self.frame.to_mesh(q, self.triangulation.points[end])
        return self.holders.find(end)

    def _mark_way_to(self, edge: int) -> None:
        """Mark a triangle that holds the goal, and the dead ends that lead to it."""
        self.marks[self.mesh.triangle(edge)].holds_goal = self.query
        way = self.mesh.way_out(edge)
        while way != NONE:
            self.marks[self.mesh.triangle(way)].leads_to_goal = self.query
            way = self.mesh.way_out(way ^ 1)

    def _leave_start(self) -> None:
        """Queue a cone for each side that the start faces, in the triangles that hold it."""
        triangulation, start, root = self.triangulation, self.start, self.roots[self.start]
        root.cost, root.query, self.size = 0.0, self.query, 0
        for i in range(self.holders.size):
            edge = self.holders.edges[i]
            if self._holds_goal(edge):
                self._see(start, self.goal)
            for _ in range(3):
                left, right = triangulation.head(edge), triangulation.tail(edge)
                self._see(start, left)
                if triangulation.side(edge, start) > 0.0 and self._is_worth_crossing(edge ^ 1):
                    self._enqueue(Cone(start, edge ^ 1, Ray(start, left), Ray(start, right)))
                edge = triangulation.next(edge)

    def _propagate(self, cone: Cone) -> None:
        """Cross one triangle after another, while the cone neither splits nor ends."""
        triangulation, root = self.triangulation, cone.root
        for _ in range(_MOST_CROSSINGS):
            self.budget.step(1)
            if self._holds_goal(cone.edge) and self._contains(cone, self.goal):
                self._see(root, self.goal)
            apex = triangulation.apex(cone.edge)
            left_edge = triangulation.previous(cone.edge) ^ 1
            right_edge = triangulation.next(cone.edge) ^ 1
            of_left, of_right = self._side(cone.left, apex), self._side(cone.right, apex)
            if of_left <= 0.0 <= of_right:
                self._see(root, apex)
            ray = Ray(root, apex)
            left = Cone(root, left_edge, cone.left, ray if of_right > 0.0 else cone.right)
            right = Cone(root, right_edge, ray if of_left < 0.0 else cone.left, cone.right)
            goes_left = of_left < 0.0 and self._is_worth_crossing(left_edge)
            goes_right = of_right > 0.0 and self._is_worth_crossing(right_edge)
            if not (goes_left or goes_right):
                return
            cone = left if goes_left else right
            if goes_left and goes_right:
                self._enqueue(right)
                break
        self._enqueue(cone)

    def _see(self, root: int, v: int) -> None:
        """Note the way to a vertex that a root sees, if it is a corner or the goal."""
        if not (v == self.goal or self.mesh.is_corner(v)):
            return
        cost = self.roots[root].cost + self.triangulation.distance(root, v)
        if cost < self._cost(v) * _CLEARLY_LESS:
            seen = self.roots[v]
            seen.cost, seen.query, seen.parent = cost, self.query, root
            seen.turn = 0 if v == self.goal else self._taut_turn(root, v)
            if seen.turn:
                self.queue.push(cost + self.triangulation.distance(v, self.goal), ~v)

    @inline
    def _taut_turn(self, root: int, v: int) -> int:
        """LEFT or RIGHT if a path from the root can turn round a corner that way, or else 0."""
        triangulation, corner = self.triangulation, self.mesh.corners[v]
        before = triangulation.turn(root, v, triangulation.tail(corner.arriving))
        after = triangulation.turn(root, v, triangulation.head(corner.leaving))
        if before > 0.0:
            return LEFT if after >= 0.0 else 0
        return RIGHT if after < 0.0 else 0

    def _turn_round(self, v: int) -> None:
        """Queue the cones in a corner's shadow, from its wall to the line of arrival."""
        triangulation, corner, root = self.triangulation, self.mesh.corners[v], self.roots[v]
        turn, root.turn = root.turn, 0  # so that it is expanded once for each way to it
        spoke = widened(corner.arriving if turn == LEFT else corner.leaving)
        near = triangulation.tail(spoke) if turn == LEFT else triangulation.head(spoke)
        arrival, in_shadow = Ray(widened(root.parent), v), turn != 0
        if in_shadow:
            self._see(v, near)
        while in_shadow:
            far = triangulation.apex(spoke)
            depth = turn * self._side(arrival, far)
            in_shadow = depth > 0.0
            if depth >= 0.0:
                self._see(v, far)
            if self._holds_goal(spoke):
                self._see(v, self.goal)
            inner, outer = Ray(v, near), Ray(v, far) if in_shadow else arrival
            one, other = triangulation.previous(spoke) ^ 1, triangulation.next(spoke) ^ 1
            cone = Cone(v, one, inner, outer) if turn == LEFT else Cone(v, other, outer, inner)
            if self._is_worth_crossing(cone.edge):
                self._enqueue(cone)
            spoke, near = other if turn == LEFT else one, far

    def _least_cost(self, cone: Cone) -> float:
        """A lower bound: the shortest way from the root to the goal by way of the cone's edge."""
        triangulation, root = self.triangulation, cone.root
        a, b = triangulation.tail(cone.edge), triangulation.head(cone.edge)
        # In coordinates along the edge and across it, where the goal's side does not matter.
        root_along, root_off = self._beside(a, b, root)
        goal_along, goal_off = self._beside(a, b, self.goal)
        straight = root_along + (goal_along - root_along) * root_off / (root_off + goal_off)
        first, last = self._crossing(cone.left, a, b, 0.0), self._crossing(cone.right, a, b, 1.0)
        via = min(straight, last) if straight > first else first
        there = math.sqrt((via - root_along) ** 2 + root_off**2)
        on = math.sqrt((via - goal_along) ** 2 + goal_off**2)
        return float(self.roots[root].cost + (there + on) * triangulation.distance(a, b))

    @inline
    def _beside(self, a: int, b: int, v: int) -> tuple[float, float]:
        """How far a vertex is along an edge and off it, in lengths of the edge."""
        at = self.triangulation
        x, y, dx, dy = at.x(v) - at.x(a), at.y(v) - at.y(a), at.x(b) - at.x(a), at.y(b) - at.y(a)
        scale = 1.0 / (dx * dx + dy * dy)
        return (x * dx + y * dy) * scale, abs(y * dx - x * dy) * scale

    @inline
    def _crossing(self, ray: Ray, a: int, b: int, otherwise: float) -> float:
        """How far along an edge a ray crosses it."""
        left, right = self._side(ray, a), self._side(ray, b)
        return left / (left - right) if left > right else otherwise

    @inline
    def _side(self, ray: Ray, v: int) -> float:
        return self.triangulation.turn(ray.tail, ray.head, v)

    @inline
    def _contains(self, cone: Cone, v: int) -> bool:
        return self._side(cone.left, v) <= 0.0 <= self._side(cone.right, v)

    @inline
    def _cost(self, v: int) -> float:
        return float(self.roots[v].cost) if self.roots[v].query == self.query else math.inf

    @inline
    def _is_worth_crossing(self, edge: int) -> bool:
        side = self.mesh.sides[edge]
        if side.enters_dead_end:
            return bool(self.marks[side.triangle].leads_to_goal == self.query)
        return bool(side.is_open)

    @inline
    def _holds_goal(self, edge: int) -> bool:
        return bool(self.marks[self.mesh.triangle(edge)].holds_goal == self.query)

    def _enqueue(self, cone: Cone) -> None:
        if self.size == len(self.cones):
            self.enlarge(self.size + 1)
        row = self.cones[self.size]
        row.root, row.edge = cone.root, cone.edge
        row.left_tail, row.left_head = cone.left
        row.right_tail, row.right_head = cone.right
        self.queue.push(self._least_cost(cone), self.size)
        self.size += 1

    @inline
    def _stored(self, index: int) -> Cone:
        row = self.cones[index]
        left = Ray(widened(row.left_tail), widened(row.left_head))
        right = Ray(widened(row.right_tail), widened(row.right_head))
        return Cone(widened(row.root), widened(row.edge), left, right)

    def _trace_back(self, start: Vector, goal: Vector) -> None:
        self.path.append(goal)
        v = self.roots[self.goal].parent
        while v != self.start:
            self.path.append(self.places[v])
            v = self.roots[v].parent
        self.path.append(start)
        self.path.reverse()
