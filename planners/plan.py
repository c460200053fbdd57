"""What the planners share: a query's checks, its budget and its result."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import NoPathError
from pathopt.core.points import PointList
from pathopt.core.random import Stream
from pathopt.core.struct import Struct
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.metric import path_length
from pathopt.cspaces.space import Space, require_space

DEFAULT_CHECKS = 200_000


@dataclass(frozen=True, eq=False)
class Plan:
    """A free path and what it took to find.

    Attributes:
        path: (n, d), from exactly the start to exactly the goal.
        infeasible: (m, d), the colliding configurations met. ``smooth`` can use them.
    """

    path: Matrix = field(repr=False)
    infeasible: Matrix = field(repr=False)
    motion_checks: int
    state_checks: int

    @property
    def length(self) -> float:
        return path_length(self.path)


class Explorer(Struct):
    """Samples and checks a space for one query, and remembers the collisions."""

    checker: Checker
    stream: Stream
    infeasible: PointList
    sample: Vector

    def __init__(self, space: Space, stream: Stream, budget: Budget) -> None:
        self.space = require_space(space)
        self.checker, self.stream = Checker(space.geometry, budget), stream
        self.infeasible = PointList(space.dimension, capacity=256)
        self.sample = np.empty(space.dimension)

    def draw(self) -> None:
        self.stream.in_box(self.checker.geometry.low, self.checker.geometry.high, self.sample)

    def is_free(self, q: Vector) -> bool:
        free = self.checker.is_free(q)
        if not free:
            self.infeasible.append(q)
        return free

    def is_visible(self, a: Vector, b: Vector) -> bool:
        free = self.checker.is_visible(a, b)
        if self.checker.located:
            self.infeasible.append(self.checker.witness)
        return free

    def endpoints(self, start: ArrayLike, goal: ArrayLike) -> tuple[Vector, Vector]:
        a = inputs.point("start", start, self.space.dimension)
        b = inputs.point("goal", goal, self.space.dimension)
        free = np.empty(2, np.bool_)
        self.checker.check_points(np.array([a, b]), free)
        if not free.all():
            raise self.space.blocked(b if free[0] else a, is_goal=bool(free[0]))
        return a, b

    def plan(self, path: Matrix) -> Plan:
        checker = self.checker
        return Plan(path, self.infeasible.to_array(), checker.budget.checks, checker.state_checks)

    def no_path(self) -> NoPathError:
        budget = self.checker.budget
        spent = (
            f"time_limit={budget.time_limit:g}"
            if budget.late
            else f"max_checks={budget.max_checks}"
        )
        return NoPathError(
            f"no path found within the budget ({spent}); raise it, or check that one can exist"
        )
