"""What the planners share: their protocol, their result, and a query's checks and budget."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Blocks, Flags, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.display import attributes
from pathopt.core.errors import BlockedGoalError, NoPathError, PathoptError
from pathopt.core.jit import Struct, inline
from pathopt.core.points import PointList
from pathopt.core.random import Stream
from pathopt.cspaces.checker import FULL, STRICT, Checker
from pathopt.cspaces.metric import Metric, copy
from pathopt.cspaces.space import Space, require_space

DEFAULT_CHECKS = 200_000

# The outcome of a query.
SEARCHING, SOLVED, START_BLOCKED, GOAL_BLOCKED = range(4)


@dataclass(frozen=True, eq=False)
class Plan:
    """A free path and what it took to find.

    Attributes:
        path: (n, d), from exactly the start to exactly the goal.
        infeasible: (m, d), the colliding configurations met. ``smooth`` can use them.
        motion_checks: how many segments were tested.
        state_checks: how many single configurations were tested.
        tree: (k, 2, d), the edges that a tree planner grew, if it was asked to keep them.
    """

    path: Matrix = field(repr=False)
    infeasible: Matrix = field(repr=False)
    motion_checks: int
    state_checks: int
    _metric: Metric = field(repr=False)
    tree: Blocks | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        space: Space,
        path: ArrayLike,
        *,
        motion_checks: int = 0,
        state_checks: int = 0,
        infeasible: ArrayLike = (),
    ) -> "Plan":
        """The plan of an (n, d) path, for a planner that is written in Python."""
        points = inputs.points("path", path, require_space(space).dimension).copy()
        met = inputs.points("infeasible", infeasible, space.dimension).copy()
        return cls(points, met, motion_checks, state_checks, space.geometry.metric)

    @property
    def length(self) -> float:
        """The length of the path, in the space's distance."""
        return float(self._metric.distances(self.path[:-1], self.path[1:]).sum())

    def _repr_html_(self) -> str:
        return attributes(self, "length", "motion_checks", "state_checks")


class Planner(Protocol):
    """A function that finds a free path. It may take more options by keyword."""

    def __call__(
        self,
        space: Space,
        start: ArrayLike,
        goal: ArrayLike,
        seed: int = 0,
        *,
        max_checks: int | None = ...,
        time_limit: float | None = ...,
    ) -> Plan:
        """Plan from the (d,) start to the (d,) goal, within so many motion checks and seconds.

        Equal seeds give equal plans. If the start is the goal, the path is those two points.

        Raises:
            BlockedStartError: if the start is not valid.
            BlockedGoalError: if the goal is not valid.
            NoPathError: if a limit is reached first. The message gives its name and value.
        """


class CheckLog(PointList):
    """Motion checks: their starts, as the points, with their ends and outcomes."""

    growing = ("points", "ends", "free")
    ends: Matrix
    free: Flags

    def __init__(self, dimension: int) -> None:
        super().__init__(dimension)
        self.ends, self.free = np.empty_like(self.points), np.empty(len(self.points), np.bool_)

    def add(self, a: Vector, b: Vector, free: bool) -> None:
        row = self.append(a)
        copy(b, self.ends[row])
        self.free[row] = free


class PlannerBase(Struct):
    """Samples and checks a space, and remembers the collisions that a query meets."""

    checker: Checker
    stream: Stream
    infeasible: PointList
    sample: Vector
    kind: int  # of its motion checks
    logs: bool
    log: CheckLog

    def __init__(self, space: Space, seed: int) -> None:
        self.checker, self.stream = Checker(space.geometry, Budget()), Stream(seed)
        self.kind = STRICT if space.geometry.exact else FULL
        self.infeasible = PointList(space.dimension, capacity=256)
        self.sample, self.log = np.empty(space.dimension), CheckLog(space.dimension)

    def begin(self, start: Vector, goal: Vector) -> int:
        """Start a query. The outcome is SEARCHING, unless an end is blocked."""
        self.checker.budget.restart()
        self.infeasible.clear()
        self.log.clear()
        if not self.checker.allows(start):
            return START_BLOCKED
        return SEARCHING if self.checker.allows(goal) else GOAL_BLOCKED

    def draw(self) -> None:
        self.stream.in_box(self.checker.geometry.low, self.checker.geometry.high, self.sample)
        if not self.checker.geometry.metric.flat:
            self.checker.geometry.metric.normalise(self.sample)
        self.project(self.sample)

    @inline
    def project(self, q: Vector) -> None:
        if self.checker.geometry.projects:
            self.checker.geometry.project(q)

    def allows(self, q: Vector) -> bool:
        free = self.checker.allows(q)
        if not free:
            self.infeasible.append(q)
        return free

    def allows_motion(self, a: Vector, b: Vector) -> bool:
        free = self.checker.allows_motion(a, b, self.kind)
        if self.checker.located:
            self.infeasible.append(self.checker.witness)
        if self.logs:
            self.log.add(a, b, free)
        return free

    def require_solved(self, outcome: int, space: Space, start: Vector, goals: Matrix) -> None:
        if outcome == SEARCHING:
            raise out_of_budget(self.checker.budget, space)
        if outcome == START_BLOCKED:
            raise space.endpoint_error(start, is_goal=False)
        if outcome == GOAL_BLOCKED:
            raise _blocked_goals(space, goals)

    def plan(self, path: Matrix) -> Plan:
        checker, met = self.checker, self.infeasible.to_array()
        return Plan(
            path, met, checker.budget.checks, checker.budget.states, checker.geometry.metric
        )


def out_of_budget(budget: Budget, space: Space) -> NoPathError:
    spent = f"max_checks={budget.max_checks}"
    if budget.late:
        spent = f"time_limit={budget.time_limit:g}"
    elif budget.exhausted():
        spent = f"max_state_checks={budget.max_states}"
    margin = f" with the margin of {space.added_margin:g}" if space.added_margin else ""
    return NoPathError(
        f"no path found within the budget ({spent}); raise it, or check that one can exist{margin}"
    )


def free_endpoints(space: Space, start: ArrayLike, goal: ArrayLike) -> tuple[Vector, Vector]:
    """The start and goal as (d,) arrays, for a planner that is written in Python.

    Raises:
        BlockedStartError: if the start is not valid.
        BlockedGoalError: if the goal is not valid.
    """
    a, b = endpoints(space, start, goal)
    for q, is_goal in ((a, False), (b, True)):
        if not space.valid(q)[0]:
            raise space.endpoint_error(q, is_goal=is_goal)
    return a, b


def endpoints(space: Space, start: ArrayLike, goal: ArrayLike) -> tuple[Vector, Vector]:
    dimension = require_space(space).dimension
    return inputs.point("start", start, dimension), inputs.point("goal", goal, dimension)


def goal_rows(goal: ArrayLike, dimension: int) -> Matrix:
    """One (d,) goal or several, as (n, d)."""
    array = inputs.floats("goal", goal)
    if array.ndim != 2:
        return inputs.point("goal", array, dimension)[None]
    if not len(array):
        raise PathoptError("goal has no rows; give at least one configuration")
    return inputs.points("goal", array, dimension).copy()


def free_goals(space: Space, start: Vector, goals: Matrix) -> Matrix:
    """The goals that are valid. It is an error if none is, or if the start is not."""
    if not space.valid(start)[0]:
        raise space.endpoint_error(start, is_goal=False)
    if not (free := space.valid(goals)).any():
        raise _blocked_goals(space, goals)
    return goals[free]


def _blocked_goals(space: Space, goals: Matrix) -> PathoptError:
    first = space.endpoint_error(goals[0], is_goal=True)
    if len(goals) == 1:
        return first
    return BlockedGoalError(f"none of the {len(goals)} goals is free; first, {first}")
