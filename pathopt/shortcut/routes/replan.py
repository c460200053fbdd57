"""For a vehicle, or under a compiled cost: start from the planner's route, if that is cheaper."""

from contextlib import suppress
from itertools import pairwise

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import working_time
from pathopt.planners import find_path
from pathopt.planners.priced import is_last_plan
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.recording.ledger import Ledger
from pathopt.shortcut.recording.smoothed import STOP_REASONS, Smoothed
from pathopt.shortcut.smoother import FULLY_CHECKED
from pathopt.shortcut.verification.laps import is_lap

_MOST_CHECKS = 200_000  # of a planner's short motions, to improve on a path that is free
_SHARE, _SHORTENING_SHARE = 0.7, 0.05  # of a time limit


def replan_and_smooth(job: Job, one: Batch, budget: Budget | None) -> Smoothed:
    space, path, began = job.space, one.points, working_time()
    stops = one.stops()
    stretches = [path[a : b + 1] for a, b in pairwise(stops)]
    is_counted = job.limits.max_checks is not None or job.limits.max_state_checks is not None
    if len(path) == 1 or is_counted or any(is_lap(stretch, space) for stretch in stretches):
        return job.run(one, budget)[0]
    if budget is not None:
        budget.clock()  # which raises if the run has been cancelled
    ledger = Ledger(space, path, job.watch, job.penalty.of(path, space))
    free = ledger.check(path) if job.is_unchecked else np.ones(len(path) - 1, np.bool_)
    routes = [
        _route(job, stretch, bool(free[a:b].all()), began)
        for stretch, (a, b) in zip(stretches, pairwise(stops), strict=True)
    ]
    job = job._replace(limits=job.limits.less(0, working_time() - began, 0))
    pieces = [route for route in routes if route is not None]
    if len(pieces) < len(routes):  # the search tries to mend it, and names the segment if it fails
        return job.run(one, budget)[0]
    job = job._replace(input_status=FULLY_CHECKED, watch=job.watch and ledger.watch_run)
    result = Smoothed(job.search(one.replaced_by(pieces), budget), 0)
    ledger.add_run(result)
    ledger.improve(result.path, result.length, result.cost)
    return ledger.result(STOP_REASONS.index(result.stop_reason), repaired=not free.all())


def _route(job: Job, stretch: Matrix, is_free: bool, began: float) -> Matrix | None:
    """The cheaper of a stretch and a new plan; or None, if there is no free one."""
    penalty = job.penalty
    if is_last_plan(job.space, stretch, penalty):
        return stretch
    routes = [stretch] if is_free else []
    seconds = job.limits.share(_SHARE).less(0, working_time() - began, 0).time_limit
    checks = _MOST_CHECKS if is_free else None
    with suppress(PathoptError):
        plan = find_path(
            job.space, stretch[0], stretch[-1], time_limit=seconds, max_checks=checks, cost=penalty
        )
        routes.append(plan.path)
    if job.space.geometry.guides:  # an arm's plans are jagged, and length is far quicker to lower
        routes += [_shortened(job, route) for route in routes]
    return min(routes, key=lambda route: penalty.of(route, job.space), default=None)


def _shortened(job: Job, route: Matrix) -> Matrix:
    limits, kept = job.limits.share(_SHORTENING_SHARE), np.zeros(len(route), np.bool_)
    by_length = job._replace(
        cost=None, limits=limits, input_status=FULLY_CHECKED, watch=None, goal=None
    )
    return by_length.search(Batch.of(route, kept), None).path
