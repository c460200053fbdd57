"""The time from a scene to a smoothed path."""

import time
from collections.abc import Callable
from statistics import median

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms import ArmSpace
from pathopt.planners import find_path
from pathopt.shortcut import smooth

_TIME_LIMIT = 2.0  # seconds, for a plan


def plan_and_smooth(
    build: Callable[[], ArmSpace], start: Vector, goal: Vector, *, rounds: int
) -> tuple[Matrix, float]:
    """The last seed's path, and the median seconds to build the space, plan and smooth."""
    times = []
    for seed in range(rounds):
        began = time.perf_counter()
        plan = find_path(space := build(), start, goal, seed=seed, time_limit=_TIME_LIMIT)
        path = smooth(plan.path, space, seed=seed).path
        times.append(time.perf_counter() - began)
    return path, median(times)
