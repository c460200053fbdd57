"""Planning under a compiled cost in a plane world: for a vehicle, or for a round robot."""

import math
import weakref
from collections.abc import Iterator
from itertools import count, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget, Limits
from pathopt.core.errors import DisconnectedError, NoPathError, PathoptError
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.reuse import ReusePool
from pathopt.cspaces.space import ObstacleSpace, Space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.cspaces.vehicles.cost import ManoeuvreCost
from pathopt.planners.cost_grid import CostGrid
from pathopt.planners.hybrid import FOUND, UNFINISHED, HybridAStar
from pathopt.planners.plan import Plan, free_goals, goal_rows, out_of_budget
from pathopt.planners.shortest import shortest_path

_ACROSS = 400  # the nodes along a world that a cost map gets, if its own cells are finer
_CELL = 0.45  # of a vehicle's size, at the coarsest
_FINEST = 4  # halvings of that
_FIRST_NODES, _MOST_NODES = 4000, 5_000_000
_NEARBY = np.array(list(product((-0.5, 0, 0.5), repeat=3)))  # in sizes, and radians

_IDLE_GRIDS = ReusePool[tuple[Penalty, CostGrid]]()
_IDLE_SEARCHES = ReusePool[tuple[Penalty, HybridAStar]]()
_last_plans = weakref.WeakKeyDictionary[Space, tuple[Penalty, Matrix]]()


def is_last_plan(space: Space, path: Matrix, penalty: Penalty) -> bool:
    """Is this the path that was last planned here? Planning again would only give it again."""
    last = _last_plans.get(space)
    return last is not None and last[0] == penalty and np.array_equal(last[1], path)


def cheapest_path(
    space: Space, origin: ArrayLike, goal: ArrayLike, penalty: Penalty, seconds: float | None
) -> Plan:
    """The grid's cheapest way, or the shortest path if that costs less."""
    assert isinstance(space, ObstacleSpace)
    shortest = shortest_path(space, origin, goal, time_limit=seconds)
    start, goals = shortest.path[0], goal_rows(goal, 2)
    idle = _IDLE_GRIDS.take(space)
    if idle is None or idle[0] != penalty:
        density = penalty.density(space)
        spacing = min(density.distance / 4 if density.weight else math.inf, space.extent / 32)
        if density.has_map:
            spacing = min(spacing, max(2 * density.step, space.extent / _ACROSS))
        idle = penalty, CostGrid(space, density, spacing, Budget())
    grid, path = idle[1], shortest.path
    grid.checker.budget.limit(None, seconds)
    grid.checker.budget.restart()
    if grid.cheapest(start, goals[space.valid(goals)]):
        path = min(grid.path.to_array(), path, key=lambda way: penalty.of(way, space))
    _IDLE_GRIDS.put(space, idle)
    return Plan.of(space, path, motion_checks=len(path) - 1, state_checks=2)


def drive(
    space: Space, origin: ArrayLike, goal: ArrayLike, penalty: Penalty, limits: Limits
) -> Plan:
    """Search from each end in turn, since a search gets out of a tight spot more easily than in."""
    assert isinstance(space, VehicleSpace)
    start = inputs.point("start", origin, 3)
    goals = free_goals(space, start, goal_rows(goal, 3))
    _require_room(space, start, goals)
    idle = _IDLE_SEARCHES.take(space)
    search = idle[1] if idle and idle[0] == penalty else _new_search(space, penalty)
    budget = search.checker.budget
    budget.limit(*limits)
    budget.restart()
    path = _search_ever_harder(search, space, start, goals)
    if budget.checks < _MOST_NODES // 10:
        _IDLE_SEARCHES.put(space, (penalty, search))
    if path is not None:
        _last_plans[space] = penalty, path.copy()
        return Plan.of(space, path, motion_checks=budget.checks, state_checks=budget.states)
    if not budget.affords(16):
        raise out_of_budget(budget, space)
    raise NoPathError(
        f"no path from {start.tolist()} to {goals[0].tolist()} was found, even in steps of "
        f"{_CELL * space.size / 2**_FINEST:.2g}: the vehicle has too little room to manoeuvre"
    )


def _search_ever_harder(
    search: HybridAStar, space: VehicleSpace, start: Vector, goals: Matrix
) -> Matrix | None:
    budget, was_backward = search.checker.budget, None
    for attempt in (schedule := _Schedule(_is_tighter(space, goals, start))):
        roots, targets = (goals, start[None]) if attempt.is_backward else (start[None], goals)
        search.prepare(_CELL * space.size / 2**attempt.level, attempt.nodes, attempt.is_backward)
        outcome = search.search(roots, targets, attempt.nodes, was_backward == attempt.is_backward)
        was_backward = attempt.is_backward
        if outcome == FOUND and (path := _verified(search, space, start, goals)) is not None:
            return path
        if not budget.affords(16):
            break
        if outcome != UNFINISHED or attempt.nodes == _MOST_NODES:
            schedule.rule_out(attempt)
    return None


class _Attempt(NamedTuple):
    is_backward: bool
    level: int  # halvings of the cells
    nodes: int


class _Schedule:
    """Each round has twice the nodes, and gives a quarter as many to each finer level."""

    def __init__(self, is_backward_first: bool) -> None:
        self.coarsest = {is_backward_first: 0, not is_backward_first: 0}  # not yet ruled out

    def rule_out(self, attempt: _Attempt) -> None:
        self.coarsest[attempt.is_backward] = attempt.level + 1

    def __iter__(self) -> Iterator[_Attempt]:
        """It ends when one end has been searched to the finest level, and is shut in."""
        for effort, is_backward in ((n, way) for n in count() for way in self.coarsest):
            for level in range(_FINEST + 1):
                finer = level - self.coarsest[is_backward]
                if 0 <= finer <= effort // 2:
                    nodes = min(_FIRST_NODES << effort >> 2 * finer, _MOST_NODES)
                    yield _Attempt(is_backward, level, nodes)
            if self.coarsest[is_backward] > _FINEST:
                return


def _is_tighter(space: VehicleSpace, goals: Matrix, start: Vector) -> bool:
    """Has the first goal fewer free poses near it than the start has?"""
    nearby = _NEARBY * (space.size, space.size, 1)
    return bool(space.valid(goals[0] + nearby).sum() < space.valid(start + nearby).sum())


def _verified(
    search: HybridAStar, space: VehicleSpace, start: Vector, goals: Matrix
) -> Matrix | None:
    """The path between exactly the given ends, if the space's own motions along it are free."""
    path = search.path.to_array()
    path[0], path[-1] = start, goals[space.chart.distances(goals, path[[-1] * len(goals)]).argmin()]
    return path if space.motions_valid(path[:-1], path[1:]).all() else None


def _require_room(space: VehicleSpace, start: Vector, goals: Matrix) -> None:
    """If even its inner circle has no way, say so at once."""
    if space.covers_origin:
        try:
            shortest_path(space.inner_circle, start[:2], goals[:, :2])
        except DisconnectedError as error:
            cause = str(error).replace("the robot's radius", "the footprint's inner radius")
            raise DisconnectedError(cause) from None
        except PathoptError:  # which proves nothing about the vehicle
            return


def _new_search(space: VehicleSpace, penalty: Penalty) -> HybridAStar:
    cost, circle, budget = penalty.compiled(space), space.inner_circle, Budget()
    assert isinstance(cost, ManoeuvreCost)
    grid = CostGrid(circle, penalty.density(circle), _CELL * space.size, budget)
    return HybridAStar(space.body, cost, grid, budget)
