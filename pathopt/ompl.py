"""Smoothing for OMPL's Python bindings. Needs the ``ompl`` extra.

    from pathopt.ompl import PathSimplifier, simplify_solution

    PathSimplifier(si).simplifyMax(path)  # in place, as OMPL's class does
    simplify_solution(setup)  # a SimpleSetup's solution, under its objective

Several of the bindings' calls crash the interpreter or leak when misused. So states come only from
``si.allocState``, their sizes are checked here, and a path is changed only by one final ``assign``.
"""

import math
import numbers
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.core.struct import interpreted
from pathopt.cspaces import Space
from pathopt.cspaces.callbacks import Callbacks, Functions
from pathopt.cspaces.compound import ANGLE, QUATERNION, VECTOR, CompoundMetric, Part
from pathopt.cspaces.metric import Metric, copy, euclidean
from pathopt.shortcut import Method, Smoothed, smooth

_base = require("ompl.base", extra="ompl")
_geometric = require("ompl.geometric", extra="ompl")

_KINDS = {1: VECTOR, 2: ANGLE, 3: QUATERNION}  # by StateSpace.getType()
_WEIGHTED_SUMS = (0, 4, 5)  # compound, SE2, SE3


class PathSimplifier:
    """Stands in for OMPL's class of this name.

    The result passes ``path.check()`` and, with a state validity checker alone, a check ten times
    as fine. A path that collides is repaired. If that fails, or anything raises, it is untouched.

    Args:
        si: the path's ``SpaceInformation``.
        goal: ignored. The path keeps its last state.
        obj: an ``OptimizationObjective`` whose ``motionCost`` is lowered instead of the length.

    Attributes:
        result: of the last call.
    """

    def __init__(
        self,
        si: Any,
        goal: Any = None,
        obj: Any = None,
        *,
        method: str | Method = "learned",
        seed: int = 0,
    ) -> None:
        self.si, self.objective, self.method, self.seed = _ready(si), obj, method, seed
        self.result: Smoothed | None = None

    def simplifyMax(self, path: Any) -> bool:  # noqa: N802
        """Shorten a path in place, until no check pays."""
        self.smooth(path)
        return True

    def simplify(self, path: Any, maxTime: float, atLeastOnce: bool = True) -> bool:  # noqa: N803
        """Shorten a path in place, within so many seconds whatever ``atLeastOnce`` says.

        One ``path.check()`` of the input comes on top. If time runs out, input edges that survive
        have had no finer check than that.
        """
        if not isinstance(maxTime, numbers.Real):
            raise PathoptError(f"maxTime must be a number of seconds, got {maxTime!r}")
        self.smooth(path, time_limit=float(maxTime))
        return True

    def smooth(
        self,
        path: Any,
        *,
        max_checks: int | None = None,
        time_limit: float | None = None,
        keep: Iterable[int] = (),
        assume_valid: bool = False,
    ) -> Smoothed:
        """Shorten a path in place, with the controls of :func:`pathopt.smooth`."""
        space, objective = OmplSpace(self.si), self.objective
        states = space.states

        def cost(a: Vector, b: Vector) -> float:
            return float(objective.motionCost(*states.pair(a, b)).value())

        by_length = objective is None or type(objective) is _base.PathLengthOptimizationObjective
        run = partial(
            smooth,
            space=space,
            method=self.method,
            seed=self.seed,
            max_checks=max_checks,
            cost=None if by_length else cost,
            keep=list(keep),
        )
        points = to_array(self.si, path)
        if time_limit is None or assume_valid:
            result = run(points, time_limit=time_limit, assume_valid=assume_valid)
        else:
            result = _in_time(run, space, points, time_limit, path.check)
        new = to_path(self.si, result.path)
        # Our checks include OMPL's own. Under a budget there may be no time to make sure of that.
        if time_limit is None and max_checks is None and not new.check():
            raise PathoptError("the result fails path.check(): is the checker deterministic?")
        # An objective may combine costs in its own way, and not add them.
        if by_length or result.repaired or not _is_better(objective, path, new):
            path.assign(new)
        self.result = result
        return result


def _in_time(
    run: Callable[..., Smoothed],
    space: Space,
    points: Matrix,
    seconds: float,
    check: Callable[[], bool],
) -> Smoothed:
    """To sample the input finely may take longer than the limit, so trust OMPL's check at first."""
    if len(points) < 2 or not space.contains(points).all() or not check():
        return run(points, time_limit=seconds)
    deadline = time.perf_counter() + inputs.non_negative("maxTime", min(seconds, 1e9))
    result = run(points, time_limit=seconds, assume_valid=True)
    given = set(pairwise(map(tuple, points.tolist())))
    for a, b in given.intersection(pairwise(map(tuple, result.path.tolist()))):
        spare = result.stop_reason != "time_limit" and time.perf_counter() < deadline
        if spare and not space.motions_valid(a, b)[0]:
            return run(points, time_limit=max(deadline - time.perf_counter(), 0))
    return result


def simplify_solution(setup: Any, seconds: float | None = None, *, seed: int = 0) -> Smoothed:
    """Shorten a ``SimpleSetup``'s solution in place, under its optimization objective."""
    if not setup.haveSolutionPath():
        raise PathoptError("the SimpleSetup has no solution; call solve() first")
    problem = setup.getProblemDefinition()
    objective = problem.getOptimizationObjective() if problem.hasOptimizationObjective() else None
    simplifier = PathSimplifier(setup.getSpaceInformation(), obj=objective, seed=seed)
    return simplifier.smooth(setup.getSolutionPath(), time_limit=seconds)


def to_array(si: Any, path: Any) -> Matrix:
    """A ``PathGeometric`` as an (n, d) array. An SE3 row is x y z qx qy qz qw."""
    if not isinstance(path, _base.Path):
        raise PathoptError(f"path must be a PathGeometric, got {type(path).__name__}")
    states = _States(si)
    return np.array([states.read(state) for state in path.getStates()]).reshape(-1, states.size)


def to_path(si: Any, points: ArrayLike) -> Any:
    """An (n, d) array as a ``PathGeometric``."""
    states, path = _States(si), _geometric.PathGeometric(si)
    for point in inputs.points("points", points, states.size):
        path.append(states.one(point))
    return path


class OmplSpace(Space):
    """A ``SpaceInformation`` as a pathopt space, with its own distance, motions and checker.

    It serves one thread.
    """

    calls_python = True

    def __init__(self, si: Any) -> None:
        self.states = _States(si)
        leaves = list(_leaves(self.states.space, 1.0))
        bounds = np.concatenate([_bounds(leaf) for leaf, _ in leaves])
        if len(bounds) != self.states.size:
            raise PathoptError(f"cannot find the bounds of a {type(self.states.space).__name__}")
        parts = [Part(_KINDS[leaf.getType()], len(_bounds(leaf)), w) for leaf, w in leaves]
        metric: Metric = CompoundMetric(parts)
        if not _is_weighted_sum(self.states.space):
            metric = _OwnMetric(self.states, metric)
        elif parts == [Part(VECTOR, len(bounds), 1.0)]:
            metric = euclidean(len(bounds))
        super().__init__(
            _Validity(self.states, inputs.finite("the bounds", bounds), metric), check_cost=200
        )


class _States:
    """Carries numbers into OMPL's states, and out."""

    def __init__(self, si: Any) -> None:
        self.si, self.space = _ready(si), si.getStateSpace()
        self.first, self.second, self.third = (si.allocState() for _ in range(3))
        value = self.space.getValueAddressAtIndex
        self.size = next(i for i in count() if value(self.first, i) is None)
        for leaf, _ in _leaves(self.space, 1.0):
            if leaf.getType() not in _KINDS:
                raise PathoptError(
                    f"cannot smooth in a {type(leaf).__name__}; spaces must be made of "
                    "RealVector, SO2 and SO3 parts, as SE2, SE3, Dubins and Reeds-Shepp are"
                )

    def read(self, state: Any) -> list[float]:
        return [self.space.getValueAddressAtIndex(state, i) for i in range(self.size)]

    def one(self, q: Vector) -> Any:
        self.space.copyFromReals(self.first, q.tolist())
        return self.first

    def pair(self, a: Vector, b: Vector) -> tuple[Any, Any]:
        self.space.copyFromReals(self.second, b.tolist())
        return self.one(a), self.second


class _Validity(Callbacks):
    """OMPL's own validators sample the state checker, which we do ourselves, to learn where."""

    def __init__(self, states: _States, bounds: Matrix, metric: Metric) -> None:
        self.states, si = states, states.si
        stock = type(si.getMotionValidator()).__module__.startswith("ompl.")
        functions = Functions(
            lambda q: si.isValid(states.one(q)),
            None if stock else lambda a, b: si.checkMotion(*states.pair(a, b)),
        )
        resolution = si.getStateValidityCheckingResolution() * si.getMaximumExtent()
        super().__init__(bounds, metric, resolution, functions, batched=False)

    def steps(self, a: Vector, b: Vector) -> int:
        return self._segments(a, b)

    @interpreted
    def _segments(self, a: Vector, b: Vector) -> int:
        return max(int(self.states.space.validSegmentCount(*self.states.pair(a, b))), 1)


class _OwnMetric(Metric):
    """Asks OMPL, for a space such as a car's whose motions are not straight in its parts."""

    calls_python = True
    chart: Metric
    answer: Vector

    def __init__(self, states: _States, chart: Metric) -> None:
        super().__init__(chart.low, chart.weights, chart.periods)
        self.states, self.chart, self.erratic = states, chart, True
        self.answer = np.empty(states.size)

    def curved_distance(self, a: Vector, b: Vector) -> float:
        return self._distance(a, b)

    def curved_interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        self._interpolate(a, b, t)
        copy(self.answer, out)

    def settle(self, q: Vector) -> None:
        self.chart.settle(q)

    @interpreted
    def _distance(self, a: Vector, b: Vector) -> float:
        # OMPL aborts on a car's path between states that are not numbers.
        if not math.isfinite(a.sum() + b.sum()):
            return math.inf
        return float(self.states.si.distance(*self.states.pair(a, b)))

    @interpreted
    def _interpolate(self, a: Vector, b: Vector, t: float) -> None:
        states = self.states
        states.space.interpolate(*states.pair(a, b), t, states.third)
        self.answer[:] = states.read(states.third)


def _ready(si: Any) -> Any:
    if not isinstance(si, _base.SpaceInformation):
        raise PathoptError(f"si must be a SpaceInformation, got {type(si).__name__}")
    if not si.isSetup():
        si.setup()
    return si


def _children(space: Any) -> list[tuple[Any, float]]:
    if not isinstance(space, _base.CompoundStateSpace):
        return []
    return list(zip(space.getSubspaces(), space.getSubspaceWeights(), strict=True))


def _leaves(space: Any, weight: float) -> Iterator[tuple[Any, float]]:
    if not _children(space):
        yield space, weight
    for child, share in _children(space):
        yield from _leaves(child, weight * share)


def _is_weighted_sum(space: Any) -> bool:
    known = space.getType() in (*_WEIGHTED_SUMS, *_KINDS)
    return known and all(_is_weighted_sum(child) for child, _ in _children(space))


def _bounds(leaf: Any) -> Matrix:
    kind = _KINDS[leaf.getType()]
    if kind == VECTOR:
        return np.column_stack([leaf.getBounds().low, leaf.getBounds().high])
    return np.array([(-math.pi, math.pi)] if kind == ANGLE else [(-1 - 1e-9, 1 + 1e-9)] * 4)


def _is_better(objective: Any, path: Any, other: Any) -> bool:
    return bool(objective.isCostBetterThan(path.cost(objective), other.cost(objective)))
