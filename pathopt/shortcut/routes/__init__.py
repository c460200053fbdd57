"""Choosing the route, and not only tightening it: what ``auto`` adds to the learned method."""

from pathopt.core.budget import Budget
from pathopt.cspaces.space import is_known_plane
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.methods.learned import Auto
from pathopt.shortcut.path.objective import has_compiled_cost
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.routes.reroute import smooth_and_reroute


def run(job: Job, batch: Batch, budget: Budget | None = None) -> list[Smoothed]:
    """Smooth every path. With a budget of the caller's, another thread can cancel the run."""
    if job.corridor and job.space.own_cost is not None:
        from pathopt.shortcut.routes.follow import follow_and_smooth

        return [follow_and_smooth(job, one, budget) for one in batch.split()]
    if isinstance(job.method, Auto):
        if job.cost is None and is_known_plane(job.space):
            # Imported here, because most spaces never need the exact planner.
            from pathopt.shortcut.routes.exact import smooth_exactly

            return [smooth_exactly(job, one, budget) for one in batch.split()]
        if job.corridor is None and has_compiled_cost(job.space, job.cost):
            from pathopt.shortcut.routes.replan import replan_and_smooth

            return [replan_and_smooth(job, one, budget) for one in batch.split()]
        if job.corridor is None:
            return smooth_and_reroute(job, batch, budget)
    return job.run(batch, budget)
