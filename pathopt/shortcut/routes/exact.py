"""In a known plane world: the shortest route through the kept waypoints."""

from contextlib import suppress
from itertools import pairwise

from pathopt.core.arrays import Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError, PrecisionError
from pathopt.core.jit import working_time
from pathopt.planners.plane.index import index_of
from pathopt.planners.shortest import shortest_path
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.path.corridor import Corridor
from pathopt.shortcut.recording.ledger import Ledger
from pathopt.shortcut.recording.smoothed import CONVERGED, MAX_CHECKS, TIME_LIMIT, Smoothed
from pathopt.shortcut.verification.laps import is_lap

_ROUNDING = 1e-13  # of the length


def smooth_exactly(job: Job, one: Batch, budget: Budget | None) -> Smoothed:
    """The exact route; or else the learned method's result, or its error."""
    if budget is not None:
        budget.clock()  # which raises if the run has been cancelled
    if len(one.points) == 1:
        return job.run(one, budget)[0]
    path, (checks, seconds, _) = one.points, job.limits
    stops = one.stops()
    laps = {a: b for a, b in pairwise(stops) if is_lap(path[a : b + 1], job.space)}
    with suppress(PrecisionError):
        index_of(job.space)  # no limit covers it, as none covers compiling
    began, stop = working_time(), None
    # If there is no route, the search meets the same obstacle and names the waypoint or segment.
    with suppress(PathoptError):
        pieces = [_shortest(job, path[a : b + 1], a in laps, began) for a, b in pairwise(stops)]
        route = one.replaced_by(pieces).points
        if checks is not None and len(route) - 1 > checks:
            stop = MAX_CHECKS
        elif job.corridor is None or _is_within(job, path, stops, pieces):
            return _checked(job, path, route)
    job = job._replace(limits=job.limits.less(0, working_time() - began, 0))
    if not laps or job.corridor is not None:
        return job.run(one, budget)[0]
    kept = one.kept.copy()
    for first, last in laps.items():  # the search would shrink a lap, so it stays as it is
        kept[first:last] = True
    (result,) = job.run(one._replace(kept=kept), budget)
    stop = stop or (CONVERGED if seconds is None else TIME_LIMIT)
    return Ledger.after(result, job.space, None).result(stop, repaired=result.repaired)


def _shortest(job: Job, stretch: Matrix, is_closed: bool, began: float) -> Matrix:
    seconds = job.limits.less(0, working_time() - began, 0).time_limit
    if not is_closed:
        return shortest_path(job.space, stretch[0], stretch[-1], time_limit=seconds).path
    from pathopt.planners.taut import pulled_taut  # which needs shapely

    return pulled_taut(job.space, stretch, seconds)


def _checked(job: Job, path: Matrix, route: Matrix) -> Smoothed:
    ledger = Ledger(job.space, path, job.watch)
    collides = job.is_unchecked and not ledger.check(path).all()
    ledger.check(route)
    # Straight edges round an arc may be a little longer than those of a very good input.
    length = job.space.length(route)
    if collides or length <= ledger.length * (1 + _ROUNDING):
        ledger.improve(route, length, length)
    return ledger.result(CONVERGED, repaired=collides)


def _is_within(job: Job, path: Matrix, stops: list[int], pieces: list[Matrix]) -> bool:
    assert job.corridor is not None
    metric = job.space.geometry.metric
    corridor = Corridor.around(path, job.corridor, metric, Budget())
    return all(
        corridor.places_along(piece, float(a), float(b), metric) is not None
        for piece, (a, b) in zip(pieces, pairwise(stops), strict=True)
    )
