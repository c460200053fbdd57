"""``smooth`` and ``smooth_many``: check the input, then hand it to a job."""

from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Indices, Vector
from pathopt.core.budget import Budget, Limits
from pathopt.core.errors import PathoptError
from pathopt.core.workers import cores
from pathopt.cspaces.costs import Penalty
from pathopt.cspaces.space import Space, require_space
from pathopt.shortcut import routes
from pathopt.shortcut.job import Batch, Job
from pathopt.shortcut.methods import as_method
from pathopt.shortcut.methods.learned import Learned
from pathopt.shortcut.methods.method import Method
from pathopt.shortcut.path.objective import Cost
from pathopt.shortcut.recording.smoothed import Smoothed
from pathopt.shortcut.recording.watcher import Frame, Watch
from pathopt.shortcut.smoother import ASSUMED_VALID, NOT_CHECKED

if TYPE_CHECKING:
    from pathopt.cspaces.arms import PoseGoal

_MOST_IN_A_BATCH = 1024


def smooth(
    path: ArrayLike,
    space: Space,
    *,
    method: str | Method = "auto",
    seed: int = 0,
    max_checks: int | None = None,
    max_state_checks: int | None = None,
    time_limit: float | None = None,
    cost: Cost | Penalty | None = None,
    keep: Iterable[int] = (),
    corridor: float | None = None,
    infeasible: ArrayLike | None = None,
    assume_valid: bool = False,
    watch: Watch | None = None,
    goal: "PoseGoal | Sequence[PoseGoal] | None" = None,
) -> Smoothed:
    """Shorten a path. The input is not modified.

    The result has exactly the input's endpoints (unless there is a ``goal``), passes through the
    kept waypoints, is in bounds and free along its whole length, and costs no more than the input,
    unless that collided and was repaired.

    Args:
        path: the (n, d) waypoints.
        space: the path's, from `pathopt.cspaces`.
        method: ``auto``, ``learned``, ``greedy``, ``random``, or one with settings of your own,
            such as ``Learned(price=1e-3)``. `Auto` gives the shortest route in a known plane world.
        seed: equal input and seed give an identical result, unless ``time_limit`` cuts in.
        max_checks: the most motion checks to make. Above 150, the search tries harder to use them.
        max_state_checks: the most single configurations to test: with a point checker, its calls.
        time_limit: the most seconds to take. No limit covers compiling, the ``cost`` of the input,
            or one check of the input's own edges.
        cost: what to lower instead of the length: a `Clearance`, a `CostMap`, their sum, or a
            function ``cost(a, b) -> float`` of an edge.
        keep: indices of waypoints to pass through.
        corridor: the result follows the input, in order, within this (Fréchet) distance.
        infeasible: (m, d) configurations known to collide, such as a plan's.
        assume_valid: do not check the input's own edges.
        watch: is called with a `Frame` after each check, and with the result's at the end.
        goal: an arm's `PoseGoal`, or several. The last waypoint may move within the one it is in.

    Raises:
        PathoptError: naming the cause.

    >>> from pathopt.cspaces import CircleSpace
    >>> space = CircleSpace([(5, 0)], [1], bounds=[(-1, 10), (-5, 5)])
    >>> smooth([(0, 0), (1, 1), (2, 0)], space).path.tolist()
    [[0.0, 0.0], [2.0, 0.0]]
    """
    limits = Limits.checked(max_checks, time_limit, max_state_checks)
    job = _job(space, method, seed, limits, cost, infeasible, assume_valid, corridor)
    kept = inputs.indices("keep", keep, "waypoints")
    if watch is not None:
        job = job._replace(watch=inputs.function("watch", watch))
    batch = _batch([path], space, kept, None)
    if goal is not None:
        job = job._replace(goal=_goal_reached(job, batch.points[-1], goal))
    (result,) = routes.run(job, batch)
    if watch is not None:
        watch(Frame(result.path.copy(), None, True))
    return result


def smooth_many(
    paths: Iterable[ArrayLike],
    space: Space,
    *,
    workers: int | None = None,
    method: str | Method = "auto",
    seed: int = 0,
    max_checks: int | None = None,
    max_state_checks: int | None = None,
    time_limit: float | None = None,
    cost: Cost | Penalty | None = None,
    keep: Iterable[int] = (),
    corridor: float | None = None,
    infeasible: ArrayLike | None = None,
    assume_valid: bool = False,
) -> list[Smoothed]:
    """Smooth several paths in one space, on several threads.

    Each result is what `smooth` would give for that path, however many workers there are. The
    other arguments are those of `smooth`, and apply to each path by itself.

    Args:
        workers: the number of threads. By default one for each core, but only one if your checker
            or cost is called, since few collision checkers are safe to call from two threads.
    """
    limits = Limits.checked(max_checks, time_limit, max_state_checks)
    job = _job(space, method, seed, limits, cost, infeasible, assume_valid, corridor)
    if workers is None:
        workers = 1 if space.calls_python or callable(cost) else cores()
    workers = inputs.count("workers", workers, least=1)
    paths, kept = list(paths), inputs.indices("keep", keep, "waypoints")
    # Several batches a worker even out the load.
    count = max(-(-len(paths) // _MOST_IN_A_BATCH), 1 if workers == 1 else 4 * workers)
    cuts = sorted({len(paths) * i // count for i in range(count + 1)})
    batches = [_batch(paths[a:b], space, kept, a) for a, b in pairwise(cuts)]
    if workers == 1:
        return [result for batch in batches for result in routes.run(job, batch)]
    return _run_in_threads(job, batches, workers)


def _run_in_threads(job: Job, batches: list[Batch], workers: int) -> list[Smoothed]:
    budgets = [Budget(*job.limits) for _ in batches]

    def cancel() -> None:
        for budget in budgets:
            budget.cancel()

    def run(batch: Batch, budget: Budget) -> list[Smoothed]:
        try:
            return routes.run(job, batch, budget)
        except KeyboardInterrupt:  # which the caller would see only after the earlier batches
            cancel()
            raise

    with ThreadPoolExecutor(workers) as pool:
        try:
            return [result for part in pool.map(run, batches, budgets) for result in part]
        except CancelledError:
            raise KeyboardInterrupt from None
        finally:  # after an error or Ctrl-C, the other threads stop too
            cancel()


def _job(
    space: Space,
    method: str | Method,
    seed: int,
    limits: Limits,
    cost: Cost | Penalty | None,
    infeasible: ArrayLike | None,
    assume_valid: bool,
    corridor: float | None,
) -> Job:
    dimension = require_space(space).dimension
    known = np.empty((0, dimension))
    if infeasible is not None:
        known = inputs.points("infeasible", infeasible, dimension)
    seed = inputs.count("seed", seed)
    if not isinstance(cost, Penalty):
        inputs.function("cost", cost)
    radius = None if corridor is None else inputs.non_negative("corridor", corridor)
    status = ASSUMED_VALID if assume_valid else NOT_CHECKED
    return Job(space, as_method(method), seed, limits, cost, known, status, radius)


def _goal_reached(job: Job, end: Vector, goal: object) -> "PoseGoal":
    from pathopt.planners.solutions import require_goals  # arms take long to import

    arm, goals = require_goals(job.space, goal)
    if job.corridor is not None or not isinstance(job.method, Learned):
        raise PathoptError("goal needs the method auto or learned, and no corridor")
    for each in goals:
        if each.contains(pose := arm.link_pose(each.link, end)):
            return each
    offset, angle = goals[-1].errors(pose)
    raise PathoptError(
        f"the path does not end in the goal, but {1000 * np.linalg.norm(offset):.3g} mm and "
        f"{angle:.2g} rad from it; find_path gives one that does"
    )


def _batch(paths: list[Any], space: Space, keep: Indices, first: int | None) -> Batch:
    """Check all paths at once. Only if one is bad, go through them to say which and why."""
    try:
        points = inputs.rows("path", np.concatenate(paths), space.dimension)
        sizes = list(map(len, paths))
        good = min(sizes) >= (np.maximum(keep + 1, -keep).max() if keep.size else 1)
    except (TypeError, ValueError):
        good = False
    if not good or not space.geometry.all_within_limits(points):
        for i, path in enumerate(paths):
            _check_path("path" if first is None else f"path {first + i}", path, space, keep)
    ends, kept = np.array(list(accumulate(sizes))), np.zeros(len(points), np.bool_)
    if keep.size:
        kept[(ends - sizes)[:, None] + keep % np.array(sizes)[:, None]] = True
    return Batch(points, kept, ends, first)


def _check_path(name: str, value: ArrayLike, space: Space, keep: Indices) -> None:
    path = inputs.rows(name, value, space.dimension)
    if not len(path):
        raise PathoptError(f"{name} has no points; it needs at least row 0")
    for row in np.flatnonzero(~space.contains(inputs.finite(name, path))):
        raise PathoptError(
            f"{name}: row {row}, {path[row].tolist()}, is {space.describe_invalid(path[row])}"
        )
    for index in keep[(keep >= len(path)) | (keep < -len(path))]:
        raise PathoptError(f"keep has index {index}, but {name} has only {len(path)} waypoints")
