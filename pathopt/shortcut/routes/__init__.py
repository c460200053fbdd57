"""What is done round the loop: choosing the route for ``auto``, and what vehicles need."""

from pathopt.core.budget import Budget
from pathopt.cspaces.space import is_known_plane
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.methods.learned import Auto
from pathopt.shortcut.path.objective import has_compiled_cost
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.routes.reroute import smooth_and_reroute
from pathopt.shortcut.routes.reversing import with_path_cost


def run(job: Job, batch: Batch, budget: Budget | None = None) -> list[Smoothed]:
    """Smooth every path. With a budget of the caller's, another thread can cancel the run."""
    if job.space.allows_contact:
        return [_smoothed(_for_ends(job, one), one, budget)[0] for one in batch.split()]
    results = _smoothed(job, batch, budget)
    if job.space.own_cost is None or callable(job.cost):
        return results
    return [with_path_cost(job, batch.points[batch.rows(i)], r) for i, r in enumerate(results)]


def _for_ends(job: Job, one: Batch) -> Job:
    return job._replace(space=job.space.with_ends(one.points[[0, -1]]))


def _smoothed(job: Job, batch: Batch, budget: Budget | None) -> list[Smoothed]:
    # The imports are late, because most spaces never need the planners for plane worlds.
    if job.corridor and job.space.own_cost is not None:
        from pathopt.shortcut.routes.follow import follow_and_smooth

        return [follow_and_smooth(job, one, budget) for one in batch.split()]
    if not isinstance(job.method, Auto):
        return job.run(batch, budget)
    if job.cost is None and is_known_plane(job.space):
        from pathopt.shortcut.routes.exact import smooth_exactly

        return [smooth_exactly(job, one, budget) for one in batch.split()]
    if job.corridor is not None:
        return job.run(batch, budget)
    if has_compiled_cost(job.space, job.cost):
        from pathopt.shortcut.routes.replan import replan_and_smooth

        return [replan_and_smooth(job, one, budget) for one in batch.split()]
    return smooth_and_reroute(job, batch, budget)
