"""Repairs an input path that collides, by planning round each colliding stretch."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix
from pathopt.core.budget import Budget, Limits
from pathopt.core.errors import DisconnectedError, NoPathError, PathoptError
from pathopt.core.jit import working_time
from pathopt.cspaces.checker import FULL, Checker
from pathopt.cspaces.space import Space
from pathopt.planners import Plan, find_path

NEW = -1
_MOST_CHECKS = 20_000  # for one stretch


@dataclass(frozen=True)
class Repair:
    """A repaired path, and the work that it took."""

    path: Matrix
    kept: Flags
    rows: Indices  # of the input, that its waypoints are; NEW for the others
    changed: bool
    motion_checks: int
    state_checks: int
    left: Limits  # which planning uses up, but not the check of the input's own edges


def repair(path: Matrix, kept: Flags, space: Space, *, seed: int, limits: Limits) -> Repair:
    """A path whose every edge has passed the space's check, through the same kept waypoints."""
    checker = Checker(space.geometry, Budget())
    bad = _colliding_edges(path, checker)
    # Plan between waypoints that must stay: the ends, the kept, and those on a free edge.
    stays = kept.copy()
    stays[[0, -1]] = True
    _require_free(path, np.flatnonzero(stays), space)
    stays[:-1] |= ~bad
    stays[1:] |= ~bad

    pieces, sources = [path[:1]], [0]
    checks, states = checker.budget.checks, checker.budget.states
    for first, last in pairwise(np.flatnonzero(stays).tolist()):
        piece = path[last : last + 1]
        if bad[first]:
            started = working_time()
            plan = _plan_round(path, first, last, space, seed, limits)
            limits = limits.less(plan.motion_checks, working_time() - started, plan.state_checks)
            piece = plan.path[1:]
            checks, states = checks + plan.motion_checks, states + plan.state_checks
        pieces.append(piece)
        sources += [*[NEW] * (len(piece) - 1), last]
    rows, changed = np.array(sources), bool(bad.any())
    return Repair(
        np.concatenate(pieces), kept[rows] & (rows != NEW), rows, changed, checks, states, limits
    )


def _plan_round(
    path: Matrix, first: int, last: int, space: Space, seed: int, limits: Limits
) -> Plan:
    checks = _MOST_CHECKS if limits.max_checks is None else min(limits.max_checks, _MOST_CHECKS)
    _, seconds, states = limits
    try:
        plan = find_path(
            space,
            path[first],
            path[last],
            seed=seed,
            max_checks=checks,
            time_limit=seconds,
            max_state_checks=states,
        )
    except DisconnectedError as error:
        raise no_way_round(path, space, first, str(error)) from None
    except NoPathError as error:
        spent = f"max_checks={_MOST_CHECKS}" not in str(error)
        raise no_way_round(path, space, first, _none_found(space, spent)) from None
    if limits.max_checks is not None and plan.motion_checks > limits.max_checks:
        raise no_way_round(path, space, first, _none_found(space, True))
    return plan


def _colliding_edges(path: Matrix, checker: Checker) -> Flags:
    moves = (path[:-1] != path[1:]).any(axis=1)
    free, stands = np.empty(moves.sum(), np.bool_), np.empty((~moves).sum(), np.bool_)
    checker.check_motions(path[:-1][moves], path[1:][moves], FULL, free, path[:0].copy())
    checker.check_points(path[1:][~moves], stands)
    bad = np.empty(len(moves), np.bool_)
    bad[moves], bad[~moves] = ~free, ~stands
    return bad


def _require_free(path: Matrix, rows: np.ndarray, space: Space) -> None:
    for row in rows[~space.valid(path[rows])]:
        if row in (0, len(path) - 1):
            raise space.endpoint_error(path[row], is_goal=bool(row))
        raise PathoptError(
            f"kept waypoint {row}, {path[row].tolist()}, is {space.describe_invalid(path[row])}"
        )


def _none_found(space: Space, budget_spent: bool) -> str:
    limit = "what was left of the budget" if budget_spent else f"{_MOST_CHECKS} checks"
    way = "way round that keeps the margin" if space.added_margin else "way round"
    return f"no {way} was found within {limit}"


def no_way_round(path: Matrix, space: Space, first: int, cause: str) -> NoPathError:
    edge = path[first : first + 2]
    return NoPathError(
        f"segment {first} of the path, from {edge[0].tolist()} to {edge[1].tolist()}, "
        f"{space.describe_invalid_path(edge)}, and {cause}"
    )
