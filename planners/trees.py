"""RRT (LaValle 1998) and RRT-Connect (Kuffner and LaValle 2000).

RRT-Connect always extends the smaller tree. If a query proves hard, it changes in three ways:

- A vertex that has failed to extend gets a *dynamic domain* (Yershova and others 2005), and is not
  extended toward samples beyond that.
- Half of the extensions are steps in a random direction from a recent vertex. These follow a narrow
  passage, which uniform samples seldom point along, and need no search for a nearest neighbour.
- Some extensions move only a run of neighbouring coordinates, such as one arm of two.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.budget import Limits
from pathopt.core.errors import PathoptError
from pathopt.core.jit import kernel
from pathopt.core.points import PointList
from pathopt.cspaces.checker import COARSE
from pathopt.cspaces.metric import copy, distance
from pathopt.cspaces.reuse import ReusePool
from pathopt.cspaces.space import Space, require_space
from pathopt.planners.informed import draw_informed_step
from pathopt.planners.plan import (
    DEFAULT_CHECKS,
    GOAL_BLOCKED,
    SEARCHING,
    SOLVED,
    Plan,
    PlannerBase,
    endpoints,
    goal_rows,
)
from pathopt.planners.tree import NONE, Tree

_ROOT = 0
_EASY = 32  # extensions, after which a query counts as hard
_DOMAIN = 4  # steps
_LOCAL, _PARTIAL = 0.5, 0.15  # the shares of the two other kinds of extension
_RECENCY = 8  # a vertex's age, as a part of the tree's, is a uniform number to this power
_LONGEST_LOCAL, _OCTAVES = 2, 3  # in steps; and how far below that local samples go
_LEAST_PROGRESS = 0.1  # steps
_DOUBLING = 800  # checks, in which an ellipse of samples doubles its excess over the direct line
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
    a, b = endpoints(space, start, goal)
    space = space.with_ends([a, b])
    trees = _Trees.for_query(space, seed, step, max_checks, time_limit, max_state_checks)
    return trees.finish(trees.rrt(a, b[None], float(goal_bias)), space, a, b[None], keep_tree)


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

    It is usually the quickest planner. Its arguments and errors are those of `rrt`, but
    ``goal`` may also be (n, d), for a path to any that is free.
    """
    dimension = require_space(space).dimension
    a, goals = inputs.point("start", start, dimension), goal_rows(goal, dimension)
    if space.allows_contact:
        space = space.with_ends([a, *goals])
    trees = _Trees.for_query(space, seed, step, max_checks, time_limit, max_state_checks)
    return trees.finish(trees.rrt_connect(a, goals, math.inf, math.inf), space, a, goals, keep_tree)


class Attempt(NamedTuple):
    """A path, if one was found, and every check that was made."""

    path: Matrix | None
    starts: Matrix
    ends: Matrix
    free: Flags
    state_checks: int
    infeasible: Matrix


def plan_within(
    space: Space,
    start: Vector,
    goal: Vector,
    lengths: tuple[float, float],
    step: float,
    seed: int,
    limits: Limits,
) -> Attempt:
    """RRT-Connect, with its uniform samples drawn where a short enough path could pass.

    The length that is short enough rises from the first of ``lengths`` to the second.
    Where motions are sampled, its edges have had only the coarse check.
    """
    trees = _Trees.for_query(space, seed, step, *limits)
    kind, trees.logs = trees.kind, True
    trees.kind = COARSE if space.geometry.sampled else kind
    is_solved = trees.rrt_connect(start, goal[None], *lengths) == SOLVED
    log, path = trees.log, trees.path.to_array() if is_solved else None
    checks = log.to_array(), log.ends[: log.size].copy(), log.free[: log.size].copy()
    attempt = Attempt(path, *checks, trees.checker.budget.states, trees.infeasible.to_array())
    trees.kind, trees.logs = kind, False
    _IDLE_TREES.put(space, trees)
    return attempt


class _Trees(PlannerBase):
    """A tree from the start and a tree from the goal, and the algorithms that grow them."""

    forward: Tree
    backward: Tree
    path: PointList
    step: float
    tip: Vector
    arrived: bool  # the last extension went all the way

    def __init__(self, space: Space) -> None:
        super().__init__(space, seed=0)
        self.forward = Tree(space.geometry.metric, inward=False)
        self.backward = Tree(space.geometry.metric, inward=True)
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

    def finish(self, outcome: int, space: Space, start: Vector, goals: Matrix, keep: bool) -> Plan:
        """The plan, with the trees' edges if ``keep``; or the error for this outcome."""
        self.require_solved(outcome, space, start, goals)
        plan = self.plan(self.path.to_array())
        if keep:
            plan = replace(plan, tree=np.concatenate([self.forward.edges(), self.backward.edges()]))
        if plan.motion_checks <= _MOST_TO_KEEP:
            _IDLE_TREES.put(space, self)
        return plan

    @kernel
    def rrt(self, start: Vector, goals: Matrix, goal_bias: float) -> int:
        outcome, tree, newest, goal = self._add_roots(start, goals), self.forward, _ROOT, goals[0]
        while outcome == SEARCHING and self.checker.budget.affords(1):
            if newest != NONE and tree.metric.distance(tree.points[newest], goal) <= self.step:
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
    def rrt_connect(self, start: Vector, goals: Matrix, first: float, longest: float) -> int:
        outcome, one, other = self._add_roots(start, goals), self.forward, self.backward
        if outcome == SEARCHING and self._connect(one, _ROOT, other.points[other.nearest(start)]):
            return self._read_path()
        extensions = 0
        while outcome == SEARCHING and self.checker.budget.affords(1):
            extensions += 1
            self._draw_within(start, goals[0], first, longest)
            if extensions <= _EASY:
                newest = self._extend(one, one.nearest(self.sample), self.sample)
            else:
                newest = self._extend_in_clutter(one)
            if newest != NONE:
                target = one.points[newest]
                if self._connect(other, other.nearest(target), target):
                    return self._read_path()
            if one.size >= other.size:  # the smaller tree is likelier to be in a narrow passage
                one, other = other, one
        return outcome

    def _extend_in_clutter(self, tree: Tree) -> int:
        self.checker.budget.step(1)
        if self.stream.random() < _LOCAL:
            near = tree.size - 1 - int(tree.size * self.stream.random() ** _RECENCY)
            self._draw_near(tree.points[near])
        else:
            near = tree.nearest_in_domain(self.sample)
        if near == NONE:
            return NONE
        if self.stream.random() < _PARTIAL:
            self._hold_some_coordinates(tree.points[near])
        newest = self._extend(tree, near, self.sample)
        if newest == NONE:
            tree.limit_domain(near, _DOMAIN * self.step)
        return newest

    def _draw_within(self, start: Vector, goal: Vector, first: float, longest: float) -> None:
        metric = self.forward.metric
        if longest == math.inf:
            self.draw()
        else:
            direct = metric.distance(start, goal)
            growth = 2 ** (self.checker.budget.checks / _DOUBLING)
            room = max(min(direct + (first - direct) * growth, longest), direct)
            draw_informed_step(metric, start, goal, direct, room, self.stream, self.sample)
            metric.interpolate(start, goal, 0.5, self.tip)
            self._step_from(self.tip)

    def _draw_near(self, q: Vector) -> None:
        size = _LONGEST_LOCAL * self.step * self.stream.octaves(_OCTAVES) / math.sqrt(len(q))
        for k in range(len(q)):
            self.sample[k] = size * self.stream.bell()
        self._step_from(q)

    def _step_from(self, q: Vector) -> None:
        """Turn the step that is in ``sample`` into the configuration that it leads to."""
        self.forward.metric.displace(q, self.sample)
        self.checker.geometry.clamp(self.sample)
        self.project(self.sample)

    def _hold_some_coordinates(self, q: Vector) -> None:
        first = self.stream.below(len(q))
        for k in range(first, first + min(1 + self.stream.below(len(q) - 1), len(q) - 1)):
            self.sample[k % len(q)] = q[k % len(q)]
        self.forward.metric.normalise(self.sample)

    def _add_roots(self, start: Vector, goals: Matrix) -> int:
        self.forward.clear()
        self.backward.clear()
        self.forward.add(start, NONE)
        outcome = self.begin(start, goals[0])
        if outcome == SEARCHING:
            self.backward.add(goals[0], NONE)
        for i in range(1, len(goals) if outcome in (SEARCHING, GOAL_BLOCKED) else 0):
            if self.checker.allows(goals[i]):
                self.backward.add(goals[i], NONE)
        return SEARCHING if self.backward.size else outcome

    def _read_path(self) -> int:
        """Join the two trees at their newest vertices, which coincide."""
        path, backward = self.path, self.backward
        path.clear()
        self.forward.trace_back(self.forward.size - 1, path)
        path.reverse()
        backward.trace_back(backward.parents[backward.size - 1], path)
        return SOLVED

    def _connect(self, tree: Tree, vertex: int, target: Vector) -> bool:
        while vertex != NONE and self.checker.budget.affords(1):
            vertex = self._extend(tree, vertex, target)
            if self.arrived:
                return True
        return False

    def _extend(self, tree: Tree, near: int, target: Vector) -> int:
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
            if self.checker.geometry.projects and not self._project_tip(target, gap):
                self.arrived = False
                return NONE
        start, end = (self.tip, origin) if tree.inward else (origin, self.tip)
        free = gap == 0.0 or self.allows_motion(start, end)  # a checker may divide by the length
        self.arrived = free and gap <= step
        return tree.add(self.tip, near) if free else NONE

    def _project_tip(self, target: Vector, gap: float) -> bool:
        """Is the step, once it keeps to the constraints, still toward the target?"""
        self.project(self.tip)
        return self.forward.metric.distance(self.tip, target) < gap - _LEAST_PROGRESS * self.step
