"""One Python point checker behind OMPL's `SpaceInformation`, and a smoother's run against it."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import ArmSpace
from pathopt.cspaces.arms.geometry import ArmGeometry
from pathopt.experiments.benchmarks import ompl_wheel

DEFAULT_RESOLUTION = 0.01  # OMPL's, as a share of the extent

_FINER = 10
_MOST_PLANNING_CALLS = 100_000

PointChecker = Callable[[Sequence[float]], bool]
Smoother = Callable[[Any, Any], object]  # shortens a path in place, given `si` and the path


class Trial(NamedTuple):
    """One run of a smoother. If it raised, the path and the length are the input's."""

    path: Matrix
    length: float
    calls: int
    seconds: float
    raised: bool
    fails_finer: bool  # it gave a result, which a check ten times as fine refuses


class BlackBox:
    """A point checker that counts its own calls. Motions are sampled at a share of the extent."""

    def __init__(self, bounds: Matrix, is_free: PointChecker, resolution: float) -> None:
        whole, tally = slice(0, len(bounds)), [0]

        # This must not refer to the box: OMPL holds it where no collector can see.
        def is_valid(state: Any) -> bool:
            tally[0] += 1
            return is_free(state[whole])

        self._tally = tally
        self._si = ompl_wheel.state_checked(bounds, is_valid, resolution)
        self._finer_si = ompl_wheel.state_checked(bounds, is_valid, resolution / _FINER)

    def plan(self, ends: Matrix, seed: int) -> Matrix | None:
        """Run OMPL's RRTConnect. Its limit is in calls, so the machine's speed does not matter."""
        limit = self._tally[0] + _MOST_PLANNING_CALLS
        return ompl_wheel.connected(self._si, ends, seed, lambda: self._tally[0] > limit)

    def run(self, smoother: Smoother, points: Matrix) -> Trial:
        path, raised = ompl_wheel.to_path(self._si, points), False
        self._tally[0], started = 0, time.perf_counter()
        try:
            smoother(self._si, path)
        except PathoptError:
            raised = True
        seconds, calls = time.perf_counter() - started, self._tally[0]
        result = points if raised else ompl_wheel.to_array(self._si, path)
        fails_finer = not raised and self.fails_finer(result)
        return Trial(result, length(result), calls, seconds, raised, fails_finer)

    def fails_finer(self, points: Matrix) -> bool:
        """Does OMPL's own `path.check()` refuse this path, at a resolution ten times as fine?"""
        return not ompl_wheel.to_path(self._finer_si, points).check()


def length(points: Matrix) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def arm_checker(space: ArmSpace) -> PointChecker:
    """Wrap the arm's kernel, which takes a few µs a call, so that it gives only a verdict."""
    geometry = space.geometry.prepared()
    assert isinstance(geometry, ArmGeometry)
    return lambda q: geometry.is_clear(np.array(q))
