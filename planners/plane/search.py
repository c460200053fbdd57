"""What the exact searches share: their outcomes, and the last check of a path."""

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.heap import Heap
from pathopt.core.jit import Struct, inline, kernel
from pathopt.core.points import PointList
from pathopt.cspaces.checker import FULL, Checker, Geometry
from pathopt.cspaces.metric import copy, squared_gap

FOUND, DISCONNECTED, LATE, BLOCKED, UNLOCATED, COLLIDES, UNFINISHED = range(7)

_NEEDLESS = 8  # standoffs; a waypoint this near the line through its neighbours is dropped


class Search(Struct):
    """The working memory of one thread.

    Args:
        standoff: how far a path keeps from what it may not touch, far above any rounding error.
    """

    checker: Checker
    budget: Budget
    queue: Heap
    path: PointList
    standoff: float
    query: int  # counts them, so that what an earlier one left need not be cleared

    def __init__(self, geometry: Geometry, standoff: float) -> None:
        self.budget, self.standoff = Budget(), standoff
        self.checker, self.queue, self.path = Checker(geometry, self.budget), Heap(), PointList(2)

    def solve(self, start: Vector, goal: Vector) -> int:
        """Leave the shortest path in ``path``, and give the outcome."""
        raise NotImplementedError

    def begin(self, start: Vector, goal: Vector) -> bool:
        """Start a query, and say whether both ends are free."""
        self.queue.clear()
        self.path.clear()
        self.query += 1
        return self.checker.allows(start) and self.checker.allows(goal)

    @kernel
    def adopt(self, path: Matrix) -> int:
        """Finish a path that has been put together outside the search."""
        self.path.clear()
        for i in range(len(path)):
            self.path.append(path[i])
        return self.finish()

    def finish(self) -> int:
        """Drop the needless waypoints, and let the space's own check judge every edge."""
        points, last, kept = self.path.points, self.path.size - 1, 0
        for i in range(1, last + 1):
            if i < last and self._is_needless(points[kept], points[i], points[i + 1]):
                continue
            if not self.checker.allows_motion(points[kept], points[i], FULL):
                return COLLIDES
            kept += 1
            copy(points[i], points[kept])
        self.path.truncate(kept + 1)
        return FOUND

    @inline
    def _is_needless(self, a: Vector, b: Vector, c: Vector) -> bool:
        is_in_line = squared_gap(b, a, c) < (_NEEDLESS * self.standoff) ** 2
        return is_in_line and self.checker.allows_motion(a, c, FULL)
