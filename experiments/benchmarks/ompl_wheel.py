"""OMPL's Python wheel as a peer. Each of its checks is a call into Python."""

import importlib.metadata
import importlib.util
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.extras import require
from pathopt.experiments.measurement import Measured, seconds


def version() -> str | None:
    return importlib.metadata.version("ompl") if importlib.util.find_spec("ompl") else None


@cache
def _modules() -> tuple[Any, Any]:
    util = require("ompl.util", extra="ompl")
    util.noOutputHandler()
    util.RNG.setSeed(1)
    return require("ompl.base", extra="ompl"), require("ompl.geometric", extra="ompl")


def _adapter() -> Any:
    """Import the adapter late, because the benchmarks also run without OMPL."""
    return importlib.import_module("pathopt.ompl")


def _information(bounds: Matrix) -> Any:
    base, _ = _modules()
    states = base.RealVectorStateSpace(0)
    for low, high in bounds.tolist():
        states.addDimension(low, high)
    return base.SpaceInformation(states)


def state_checked(bounds: Matrix, is_valid: Callable[[Any], bool], resolution: float) -> Any:
    """Make a `SpaceInformation` that samples motions at this share of its extent."""
    si = _information(bounds)
    si.setStateValidityChecker(is_valid)
    si.setStateValidityCheckingResolution(resolution)
    si.setup()
    return si


def point_checked(bounds: Matrix, is_free: Callable[[float, float], bool], step: float) -> Any:
    """Make a planar `SpaceInformation` that samples motions at this step."""
    extent = _information(bounds).getMaximumExtent()
    return state_checked(bounds, lambda q: is_free(q[0], q[1]), step / extent)


def to_path(si: Any, points: Matrix) -> Any:
    return _adapter().to_path(si, points)


def to_array(si: Any, path: Any) -> Matrix:
    return np.asarray(_adapter().to_array(si, path))


def space(si: Any) -> Any:
    return _adapter().OmplSpace.of(si)


def simplifier(si: Any, *, ours: bool = False) -> Any:
    """Make OMPL's `PathSimplifier`, or ours."""
    return (_adapter() if ours else _modules()[1]).PathSimplifier(si)


def simplified(si: Any, points: Matrix, *, ours: bool = False) -> tuple[Matrix, float]:
    """Run OMPL's `simplifyMax` or ours, and return the new path and the seconds taken."""
    path = to_path(si, points)
    taken = seconds(partial(simplifier(si, ours=ours).simplifyMax, path))
    return to_array(si, path), taken


def connected(si: Any, ends: Matrix, seed: int, gives_up: Callable[[], bool]) -> Matrix | None:
    """Join a (2, d) start and goal by OMPL's RRTConnect, or return None. Seeds start at 1."""
    base, _ = _modules()
    require("ompl.util", extra="ompl").RNG.setSeed(seed)
    solver, problem = _posed("RRTConnect", si, ends)
    solver.solve(base.PlannerTerminationCondition(gives_up))
    return to_array(si, problem.getSolutionPath()) if problem.hasExactSolution() else None


def _posed(planner: str, si: Any, ends: Matrix) -> tuple[Any, Any]:
    """Return a planner that is ready to solve, and the problem that will hold its solution."""
    base, geometric = _modules()
    problem, states = base.ProblemDefinition(si), to_path(si, ends)
    problem.setStartAndGoalStates(*states.getStates())
    solver = getattr(geometric, planner)(si)
    solver.setProblemDefinition(problem)
    solver.setup()
    return solver, problem


class Peer:
    """OMPL with exact motion checks: `find(a, b)` returns a collision on the motion, or None."""

    def __init__(self, bounds: Matrix, find: Callable[[Any, Any], object]) -> None:
        self.base, self.geometric = _modules()
        whole, tally = slice(0, len(bounds)), [0]

        # These closures must not refer to the peer: OMPL holds them where no collector can see.
        def check_motion(_: Any, a: Any, b: Any) -> bool:
            tally[0] += 1
            return find(a[whole], b[whole]) is None

        self.tally, self.si = tally, _information(bounds)
        validator = type("Validator", (self.base.MotionValidator,), {"checkMotion": check_motion})
        self.si.setStateValidityChecker(lambda q: find(q[whole], q[whole]) is None)
        self.si.setMotionValidator(validator(self.si))
        self.si.setup()

    def plan(self, planner: str, paths: Sequence[Matrix]) -> Measured:
        """Join the ends of each path. Only `solve` is timed."""
        rows = []
        for path in paths:
            solver, problem = _posed(planner, self.si, path[[0, -1]])
            # Under a second, OMPL reads the clock in place instead of starting a thread.
            effort = self._effort(partial(solver.solve, 0.99))
            solved = problem.hasExactSolution()
            rows.append((*effort, problem.getSolutionPath().length() if solved else np.nan))
        return Measured(*np.array(rows).T)

    def simplify(self, routine: str, paths: Sequence[Matrix], *arguments: float) -> Measured:
        simplify, rows = getattr(self.geometric.PathSimplifier(self.si), routine), []
        for points in paths:
            path = to_path(self.si, points)
            rows.append((*self._effort(partial(simplify, path, *arguments)), path.length()))
        return Measured(*np.array(rows).T)

    def _effort(self, work: Callable[[], object]) -> tuple[float, int]:
        self.tally[0] = 0
        return seconds(work), self.tally[0]
