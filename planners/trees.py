"""RRT (LaValle 1998) and RRT-Connect (Kuffner and LaValle 2000)."""

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Indices, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.compile import kernel
from pathopt.core.errors import PathoptError
from pathopt.core.random import Stream
from pathopt.cspaces.metric import copy, distance, interpolate
from pathopt.cspaces.space import Space
from pathopt.planners.neighbours import Neighbours
from pathopt.planners.plan import DEFAULT_CHECKS, Explorer, Plan

_NONE = -1


def rrt(
    space: Space,
    start: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    step: float | None = None,
    goal_bias: float = 0.05,
    max_checks: int | None = DEFAULT_CHECKS,
    time_limit: float | None = None,
) -> Plan:
    """Grow a tree from the start toward random samples until it reaches the goal.

    Args:
        step: the longest edge. Default: the space's ``stride``.
        goal_bias: the share of samples that are the goal.
        max_checks: the most motion checks to make.
        time_limit: the most seconds to take.

    Raises:
        BlockedStartError, BlockedGoalError, NoPathError.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)])
    >>> rrt(space, (1, 1), (9, 9), seed=0).path[[0, -1]].tolist()
    [[1.0, 1.0], [9.0, 9.0]]
    """
    if inputs.positive("goal_bias", goal_bias) > 1:
        raise PathoptError(f"goal_bias must be at most 1, got {goal_bias:g}")
    grower = _Grower(space, seed, step, Budget(max_checks, time_limit))
    a, b = grower.endpoints(start, goal)
    tree = _Tree(space.dimension)
    if not grower.rrt(tree, a, b, float(goal_bias)):
        raise grower.no_path()
    return grower.plan(tree.branch())


def rrt_connect(
    space: Space,
    start: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    step: float | None = None,
    max_checks: int | None = DEFAULT_CHECKS,
    time_limit: float | None = None,
) -> Plan:
    """Grow trees from both ends, each reaching for the other's newest vertex.

    Usually the quickest planner. Arguments and errors are as for :func:`rrt`.
    """
    grower = _Grower(space, seed, step, Budget(max_checks, time_limit))
    a, b = grower.endpoints(start, goal)
    forward, backward = _Tree(space.dimension), _Tree(space.dimension)
    if not grower.rrt_connect(forward, backward, a, b):
        raise grower.no_path()
    return grower.plan(np.concatenate([forward.branch(), backward.branch()[-2::-1]]))


class _Tree(Neighbours):
    growing = ("points", "parents")
    parents: Indices

    def __init__(self, dimension: int) -> None:
        super().__init__(dimension)
        self.parents = np.empty(len(self.points), np.int64)

    def add(self, q: Vector, parent: int) -> int:
        vertex = self.insert(q)
        self.parents[vertex] = parent
        return vertex

    def nearest(self, q: Vector) -> int:
        self.search(q)
        return int(self.found[0])

    def branch(self) -> Matrix:
        """From the root to the newest vertex."""
        vertices = [self.size - 1]
        while (parent := self.parents.item(vertices[-1])) != _NONE:
            vertices.append(parent)
        return self.points.take(vertices[::-1], axis=0)


class _Grower(Explorer):
    step: float
    tip: Vector
    arrived: bool  # the last extension went all the way

    def __init__(self, space: Space, seed: int, step: float | None, budget: Budget) -> None:
        super().__init__(space, Stream(inputs.count("seed", seed)), budget)
        self.step = space.stride if step is None else inputs.positive("step", step)
        self.tip = np.empty(space.dimension)

    @kernel
    def rrt(self, tree: _Tree, start: Vector, goal: Vector, goal_bias: float) -> bool:
        newest = tree.add(start, _NONE)
        while self.checker.budget.affords(1):
            if newest != _NONE and distance(tree.points[newest], goal) <= self.step:
                near, target = newest, goal
            else:
                self.draw()
                target = goal if self.stream.random() < goal_bias else self.sample
                near = tree.nearest(target)
            newest = self._extend(tree, near, target)
            if self.arrived and distance(target, goal) == 0.0:
                return True
        return False

    @kernel
    def rrt_connect(self, one: _Tree, other: _Tree, start: Vector, goal: Vector) -> bool:
        other.add(goal, _NONE)
        if self._connect(one, one.add(start, _NONE), goal):
            return True
        while self.checker.budget.affords(1):
            self.draw()
            newest = self._extend(one, one.nearest(self.sample), self.sample)
            if newest != _NONE:
                target = one.points[newest]
                if self._connect(other, other.nearest(target), target):
                    return True
            if one.size >= other.size:  # the smaller tree is the one in a tight spot
                one, other = other, one
        return False

    def _connect(self, tree: _Tree, vertex: int, target: Vector) -> bool:
        while vertex != _NONE and self.checker.budget.affords(1):
            vertex = self._extend(tree, vertex, target)
            if self.arrived:
                return True
        return False

    def _extend(self, tree: _Tree, near: int, target: Vector) -> int:
        """Take one step from a vertex toward the target, and give the new vertex if it is free."""
        origin, step = tree.points[near], self.step
        gap = distance(origin, target)
        if gap <= step:
            copy(target, self.tip)
        else:
            interpolate(origin, target, step / gap, self.tip)
        free = self.is_visible(origin, self.tip)
        self.arrived = free and gap <= step
        return tree.add(self.tip, near) if free else _NONE
