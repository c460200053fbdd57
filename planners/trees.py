"""RRT (LaValle 1998) and RRT-Connect (Kuffner and LaValle 2000)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Blocks, Indices, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.jit import kernel
from pathopt.core.points import PointList
from pathopt.cspaces.metric import Metric, copy, distance
from pathopt.cspaces.reuse import ReusePool
from pathopt.cspaces.space import Space, require_space
from pathopt.planners.neighbours import Neighbours
from pathopt.planners.plan import DEFAULT_CHECKS, SEARCHING, SOLVED, Plan, PlannerBase, endpoints

_ROOT, _NONE = 0, -1
_MOST_TO_KEEP = 10_000  # checks, after which the trees hold too much memory
_IDLE_TREES = ReusePool["_Trees"]()  # building them takes longer than an easy query


def rrt(
    space: Space,
    start: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    step: float | None = None,
    goal_bias: float = 0.05,
    max_checks: int | None = DEFAULT_CHECKS,
    max_state_checks: int | None = None,
    time_limit: float | None = None,
    keep_tree: bool = False,
) -> Plan:
    """Grow a tree from the start toward random samples until it reaches the goal.

    It raises the errors of any `Planner`.

    Args:
        start: (d,).
        goal: (d,).
        step: the longest edge that one extension adds, in the space's distance. By default it is
            `Space.default_step`.
        goal_bias: the share of samples that are the goal.
        max_checks: the most motion checks to make.
        max_state_checks: the most single configurations to test, beyond the start and the goal.
        time_limit: the most seconds to take.
        keep_tree: put its edges in the plan, to be drawn.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)])
    >>> rrt(space, (1, 1), (9, 9), seed=0).path[[0, -1]].tolist()
    [[1.0, 1.0], [9.0, 9.0]]
    """
    if inputs.positive("goal_bias", goal_bias) > 1:
        raise PathoptError(f"goal_bias must be at most 1, got {goal_bias:g}")
    trees = _Trees.for_query(space, seed, step, max_checks, time_limit, max_state_checks)
    a, b = endpoints(space, start, goal)
    return trees.finish(trees.rrt(a, b, float(goal_bias)), space, a, b, keep_tree)


def rrt_connect(
    space: Space,
    start: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    step: float | None = None,
    max_checks: int | None = DEFAULT_CHECKS,
    max_state_checks: int | None = None,
    time_limit: float | None = None,
    keep_tree: bool = False,
) -> Plan:
    """Grow trees from both ends, each reaching for the other's newest vertex.

    It is usually the quickest planner. Its arguments and errors are those of `rrt`.
    """
    trees = _Trees.for_query(space, seed, step, max_checks, time_limit, max_state_checks)
    a, b = endpoints(space, start, goal)
    return trees.finish(trees.rrt_connect(a, b), space, a, b, keep_tree)


class _Tree(Neighbours):
    """Vertices, each but the root with a parent."""

    growing = ("points", "parents")
    parents: Indices
    inward: bool  # its edges are travelled toward the root, and a car cannot simply reverse

    def __init__(self, metric: Metric, *, inward: bool) -> None:
        super().__init__(metric)
        self.inward = inward
        self.parents = np.empty(len(self.points), np.int64)

    def add(self, q: Vector, parent: int) -> int:
        vertex = self.insert(q)
        self.parents[vertex] = parent
        return vertex

    def nearest(self, q: Vector) -> int:
        self.search(q)
        return int(self.found[0])

    def edges(self) -> Blocks:
        """The (n − 1, 2, d) edges."""
        return np.stack([self.points[self.parents[1 : self.size]], self.points[1 : self.size]], 1)

    def trace_back(self, vertex: int, path: PointList) -> None:
        """Append the way from a vertex to the root."""
        while vertex != _NONE:
            path.append(self.points[vertex])
            vertex = self.parents[vertex]


class _Trees(PlannerBase):
    """A tree from the start and a tree from the goal, and the algorithms that grow them."""

    forward: _Tree
    backward: _Tree
    path: PointList
    step: float
    tip: Vector
    arrived: bool  # the last extension went all the way

    def __init__(self, space: Space) -> None:
        super().__init__(space, seed=0)
        self.forward = _Tree(space.geometry.metric, inward=False)
        self.backward = _Tree(space.geometry.metric, inward=True)
        self.path, self.tip = PointList(space.dimension), np.empty(space.dimension)

    @staticmethod
    def for_query(
        space: Space,
        seed: int,
        step: float | None,
        checks: int | None,
        seconds: float | None,
        states: int | None,
    ) -> "_Trees":
        trees = _IDLE_TREES.take(require_space(space)) or _Trees(space)
        trees.checker.budget.limit(checks, seconds, states)
        trees.stream.seed(inputs.count("seed", seed) % 2**63)
        trees.step = space.default_step if step is None else inputs.positive("step", step)
        return trees

    def finish(self, outcome: int, space: Space, start: Vector, goal: Vector, keep: bool) -> Plan:
        """The plan, with the trees' edges if ``keep``; or the error for this outcome."""
        self.require_solved(outcome, space, start, goal)
        plan = self.plan(self.path.to_array())
        if keep:
            plan = replace(plan, tree=np.concatenate([self.forward.edges(), self.backward.edges()]))
        if plan.motion_checks <= _MOST_TO_KEEP:
            _IDLE_TREES.put(space, self)
        return plan

    @kernel
    def rrt(self, start: Vector, goal: Vector, goal_bias: float) -> int:
        outcome, tree, newest = self._add_roots(start, goal), self.forward, _ROOT
        while outcome == SEARCHING and self.checker.budget.affords(1):
            if newest != _NONE and tree.metric.distance(tree.points[newest], goal) <= self.step:
                near, target = newest, goal
            else:
                self.draw()
                target = goal if self.stream.random() < goal_bias else self.sample
                near = tree.nearest(target)
            newest = self._extend(tree, near, target)
            if self.arrived and distance(target, goal) == 0.0:
                return self._read_path()
        return outcome

    @kernel
    def rrt_connect(self, start: Vector, goal: Vector) -> int:
        outcome, one, other = self._add_roots(start, goal), self.forward, self.backward
        if outcome == SEARCHING and self._connect(one, _ROOT, goal):
            return self._read_path()
        while outcome == SEARCHING and self.checker.budget.affords(1):
            self.draw()
            newest = self._extend(one, one.nearest(self.sample), self.sample)
            if newest != _NONE:
                target = one.points[newest]
                if self._connect(other, other.nearest(target), target):
                    return self._read_path()
            if one.size >= other.size:  # the smaller tree is likelier to be in a narrow passage
                one, other = other, one
        return outcome

    def _add_roots(self, start: Vector, goal: Vector) -> int:
        for tree, root in ((self.forward, start), (self.backward, goal)):
            tree.clear()
            tree.add(root, _NONE)
        return self.begin(start, goal)

    def _read_path(self) -> int:
        """Join the two trees at their newest vertices, which coincide."""
        path, backward = self.path, self.backward
        path.clear()
        self.forward.trace_back(self.forward.size - 1, path)
        path.reverse()
        backward.trace_back(backward.parents[backward.size - 1], path)
        return SOLVED

    def _connect(self, tree: _Tree, vertex: int, target: Vector) -> bool:
        while vertex != _NONE and self.checker.budget.affords(1):
            vertex = self._extend(tree, vertex, target)
            if self.arrived:
                return True
        return False

    def _extend(self, tree: _Tree, near: int, target: Vector) -> int:
        """Take one step from a vertex toward the target, and give the new vertex if it is free."""
        origin, step = tree.points[near], self.step
        start, end = (target, origin) if tree.inward else (origin, target)
        gap = tree.metric.distance(start, end)
        if gap <= step:
            copy(target, self.tip)
        else:
            t = 1 - step / gap if tree.inward else step / gap
            tree.metric.interpolate(start, end, t, self.tip)
            if self.checker.geometry.has_slack:
                self.checker.geometry.snap_to_bounds(self.tip)
        start, end = (self.tip, origin) if tree.inward else (origin, self.tip)
        free = self.allows_motion(start, end)
        self.arrived = free and gap <= step
        return tree.add(self.tip, near) if free else _NONE
