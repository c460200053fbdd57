"""The price of a vehicle's reversing, over a whole path.

The loop needs each edge's cost to be independent of its neighbours, so it charges every edge that
begins in reverse for a change of direction. A path pays only where its direction does change.
"""

from pathopt.core.arrays import Matrix
from pathopt.shortcut.job import Job
from pathopt.shortcut.recording.ledger import Ledger
from pathopt.shortcut.recording.smoothed import STOP_REASONS, Smoothed

_ROUNDING = 1e-9  # of the cost


def with_path_cost(job: Job, given: Matrix, result: Smoothed) -> Smoothed:
    """The result with its cost as a whole path; or the input, if that is free and costs less."""
    space, cost = job.space, job.penalty.compiled(job.space)
    path, repaired = result.path, result.repaired
    after, before = cost.total(path, space.dimension), cost.total(given, space.dimension)
    if after > before * (1 + _ROUNDING) and not repaired:
        repaired = not space.motions_valid(given[:-1], given[1:]).all()
        if not repaired:
            path, after = given, before
    ledger = Ledger.after(result, space, None)
    ledger.improve(path, result.length if path is not given else space.length(path), after)
    return ledger.result(STOP_REASONS.index(result.stop_reason), repaired=repaired)
