"""In a known plane world: the shortest route through the kept waypoints."""

from itertools import pairwise

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import working_time
from pathopt.planners.plane.index import index_of
from pathopt.planners.shortest import shortest_path
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.path.corridor import Corridor
from pathopt.shortcut.recording.ledger import Ledger
from pathopt.shortcut.recording.smoothed import CONVERGED, Smoothed
from pathopt.shortcut.verification.laps import is_lap
from pathopt.shortcut.verification.repair import repair

_ROUNDING = 1e-13  # of the length


def smooth_exactly(job: Job, one: Batch, budget: Budget | None) -> Smoothed:
    """The exact route; or the learned method's result, if that route cannot be had or used."""
    if budget is not None:
        budget.clock()  # which raises if the run has been cancelled
    if len(one.points) > 1 and job.limits.time_limit != 0:
        index_of(job.space)  # no limit covers it, as none covers compiling
        began = working_time()
        if (result := _exact_result(job, one, began)) is not None:
            return result
        job = job._replace(limits=job.limits.less(0, working_time() - began, 0))
    return job.run(one, budget)[0]


def _exact_result(job: Job, one: Batch, began: float) -> Smoothed | None:
    space, path = job.space, one.points
    stops = [0, *(np.flatnonzero(one.kept[1:-1]) + 1).tolist(), len(path) - 1]
    try:
        pieces = [_shortest(job, path[a : b + 1], began) for a, b in pairwise(stops)]
    except PathoptError:
        return None  # the search meets the same obstacle, and names the waypoint or the segment
    route = np.concatenate([path[:1], *(piece[1:] for piece in pieces)])
    if job.limits.max_checks is not None and len(route) - 1 > job.limits.max_checks:
        return None
    if job.corridor is not None and not _is_within(job, path, stops, pieces):
        return None
    ledger = Ledger(space, path, job.watch)
    collides = job.is_unchecked and not ledger.check(path).all()
    ledger.check(route)
    # Straight edges round an arc may be a little longer than those of a very good input.
    length = space.length(route)
    is_better = collides or length <= ledger.length * (1 + _ROUNDING)
    if is_better:
        ledger.improve(route, length, length)
    return ledger.result(CONVERGED, repaired=collides)


def _shortest(job: Job, stretch: Matrix, began: float) -> Matrix:
    limits = job.limits.less(0, working_time() - began, 0)
    if not is_lap(stretch, job.space):
        return shortest_path(job.space, stretch[0], stretch[-1], time_limit=limits.time_limit).path
    from pathopt.planners.plane.taut import pulled_taut  # which needs shapely

    free = repair(stretch, np.zeros(len(stretch), np.bool_), job.space, seed=0, limits=limits)
    return pulled_taut(job.space, free.path, limits.time_limit)


def _is_within(job: Job, path: Matrix, stops: list[int], pieces: list[Matrix]) -> bool:
    assert job.corridor is not None
    metric = job.space.geometry.metric
    corridor = Corridor.around(path, job.corridor, metric)
    return all(
        corridor.places_along(piece, float(a), float(b), metric) is not None
        for piece, (a, b) in zip(pieces, pairwise(stops), strict=True)
    )
