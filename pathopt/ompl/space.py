"""OMPL's states, paths and `SpaceInformation`, as pathopt's arrays and spaces."""

import atexit
import itertools
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.core.jit import interpreted
from pathopt.cspaces import Space
from pathopt.cspaces.callbacks import Callbacks, Functions
from pathopt.cspaces.compound import ANGLE, QUATERNION, VECTOR, CompoundMetric, Subspace
from pathopt.cspaces.metric import Metric, euclidean
from pathopt.cspaces.point_queue import PointQueue

base = require("ompl.base", extra="ompl", needs="RealVectorStateType")  # as OMPL 2 has
geometric = require("ompl.geometric", extra="ompl")

_KINDS = {1: VECTOR, 2: ANGLE, 3: QUATERNION}  # by StateSpace.getType()
_LEAVES = (base.RealVectorStateSpace, base.SO2StateSpace, base.SO3StateSpace)
_WEIGHTED_SUMS = (0, 4, 5)  # compound, SE2, SE3
_SINGLE_ROUNDING = float(np.finfo(np.float32).eps)


def to_array(si: Any, path: Any) -> Matrix:
    """Convert a `PathGeometric` to an (n, d) array. An SE3 row is x y z qx qy qz qw."""
    return _ScratchStates(si).read_path(path)


def to_path(si: Any, points: ArrayLike) -> Any:
    """Convert an (n, d) array, laid out as `to_array` gives it, to a `PathGeometric`."""
    return _ScratchStates(si).write_path(points)


def state_count(path: Any) -> int:
    if not isinstance(path, base.Path):
        raise PathoptError(f"path must be a PathGeometric, got {type(path).__name__}")
    return int(path.getStateCount())


class OmplSpace(Space):
    """A `SpaceInformation` as a pathopt space, with its own distance, motions and checker.

    Args:
        before_check: a function that is called before each state check, and may raise to stop.

    Attributes:
        states: the scratch OMPL states through which configurations are passed to OMPL.
        calls_python: always True, since every check goes through OMPL's Python bindings.
    """

    calls_python = True

    def __init__(self, si: Any, *, before_check: Callable[[], object] | None = None) -> None:
        self.states = _ScratchStates(si)
        leaves = list(_leaves(self.states.space, 1.0))
        bounds = np.concatenate([_bounds(leaf) for leaf, _ in leaves])
        if len(bounds) != self.states.size:
            raise PathoptError(f"cannot find the bounds of a {type(self.states.space).__name__}")
        parts = [Subspace(_KINDS[leaf.getType()], len(_bounds(leaf)), w) for leaf, w in leaves]
        metric: Metric = CompoundMetric(parts)
        if not _is_weighted_sum(self.states.space):
            metric = _curved_metric(self.states, metric)
        elif parts == [Subspace(VECTOR, len(bounds), 1.0)]:
            metric = euclidean(len(bounds))
        box = inputs.finite("the bounds", bounds)
        super().__init__(_OmplValidity(self.states, box, metric, before_check), check_cost=200)
        self._settings = _settings(si)

    @staticmethod
    def of(si: Any) -> "OmplSpace":
        """The space of the last call, if it still describes ``si``: a new one is slow to set up."""
        for space in _LATEST:
            if space.states.si is si and space._settings == _settings(si):
                return space
        _LATEST[:] = [space := OmplSpace(si)]
        return space


_LATEST: list[OmplSpace] = []
atexit.register(_LATEST.clear)  # or else the bindings report its states as leaked


def _settings(si: Any) -> list[Any]:
    """All that an `OmplSpace` copies from a `SpaceInformation`, which may be changed later."""
    space = ready(si).getStateSpace()
    return [
        *((_bounds(leaf).tolist(), weight) for leaf, weight in _leaves(space, 1.0)),
        type(si.getMotionValidator()),
        si.getStateValidityCheckingResolution(),
        space.getLongestValidSegmentLength(),
        space.getValidSegmentCountFactor(),
    ]


class _ScratchStates(threading.local):
    """Scratch OMPL states, through which arrays are converted. Each thread has its own."""

    def __init__(self, si: Any) -> None:
        self.si, self.space = ready(si), si.getStateSpace()
        for leaf, _ in _leaves(self.space, 1.0):
            if not isinstance(leaf, _LEAVES):
                raise PathoptError(
                    f"cannot smooth in a {type(leaf).__name__}; spaces must be made of "
                    "RealVector, SO2 and SO3 parts, as SE2, SE3, Dubins and Reeds-Shepp are"
                )
        self.first, self.second, self.third = (si.allocState() for _ in range(3))
        value = self.space.getValueAddressAtIndex
        self.size = next(i for i in itertools.count() if value(self.first, i) is None)
        self.for_checking = self.first, self.space.copyFromReals, si.isValid

    def read(self, state: Any) -> list[float]:
        return [self.space.getValueAddressAtIndex(state, i) for i in range(self.size)]

    def read_path(self, path: Any) -> Matrix:
        given = path.getStates() if state_count(path) else []
        # A path does not expose its space, so compare its states' type and their printed width.
        width = len(repr(path).partition("\n")[0].split())
        if given and (type(given[0]) is not type(self.first) or width != self.size):
            raise PathoptError("the path's states are not those of this SpaceInformation")
        return np.array([self.read(state) for state in given]).reshape(-1, self.size)

    def write_path(self, points: ArrayLike) -> Any:
        path = geometric.PathGeometric(self.si)
        for point in inputs.points("points", points, self.size):
            path.append(self.one(point))
        return path

    def one(self, q: Vector) -> Any:
        self.space.copyFromReals(self.first, q.tolist())
        return self.first

    def pair(self, a: Vector, b: Vector) -> tuple[Any, Any]:
        self.space.copyFromReals(self.second, b.tolist())
        return self.one(a), self.second


class _OmplValidity(Callbacks):
    """Calls OMPL's checkers. Stock motion validators are bypassed, to learn where motions fail."""

    segment: float  # the distance between samples, if that is all that decides their number

    def __init__(
        self,
        states: _ScratchStates,
        bounds: Matrix,
        metric: Metric,
        before_check: Callable[[], object] | None,
    ) -> None:
        self.states, self.before_check, si, space = states, before_check, states.si, states.space
        stock = type(si.getMotionValidator()).__module__.startswith("ompl.")

        def is_valid(q: Vector) -> Any:
            if before_check:
                before_check()
            return si.isValid(states.one(q))

        functions = Functions(
            is_valid, None if stock else lambda a, b: si.checkMotion(*states.pair(a, b))
        )
        resolution = si.getStateValidityCheckingResolution() * si.getMaximumExtent()
        super().__init__(bounds, metric, resolution, functions, batched=False)
        if type(space) is base.RealVectorStateSpace and space.getValidSegmentCountFactor() == 1:
            self.segment = space.getLongestValidSegmentLength()
        # OMPL's own check ignores the bounds, and planners' paths often stray by a rounding error.
        self.slack, self.has_slack = _SINGLE_ROUNDING * np.abs(bounds).max(axis=1), True

    def new_queue(self) -> PointQueue:
        return super().new_queue() if self.before_check else _StateQueue(self.ask, self.states)

    def span(self, a: Vector, b: Vector) -> float:
        return self.metric.distance(a, b) / self.segment if self.segment else self._segments(a, b)

    @interpreted
    def _segments(self, a: Vector, b: Vector) -> float:
        return float(self.states.space.validSegmentCount(*self.states.pair(a, b)))


class _StateQueue(PointQueue):
    """Hands points to OMPL with no array and no function call of our own for each."""

    def __init__(self, ask: Functions, states: _ScratchStates) -> None:
        super().__init__(ask.is_valid, states.size)
        self.states = states

    def count_free(self, count: int) -> int:
        state, write, is_valid = self.states.for_checking
        for i, values in enumerate(self.points[:count].tolist()):
            write(state, values)
            if not is_valid(state):
                return i
        return count


class _OmplMetric(Metric):
    """Calls OMPL's distance and interpolation, for spaces such as Dubins with curved motions."""

    calls_python = True
    chart: Metric

    def __init__(self, states: _ScratchStates, chart: Metric) -> None:
        super().__init__(chart.low, chart.weights, chart.periods)
        self.states, self.chart, self.parts_may_stray = states, chart, True

    def curved_distance(self, a: Vector, b: Vector) -> float:
        return self._distance(a, b)

    def curved_interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        self._interpolate(a, b, t)
        for k in range(len(out)):
            out[k] = self._interpolated(k)

    def normalise(self, out: Vector) -> None:
        self.chart.normalise(out)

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

    @interpreted
    def _interpolated(self, k: int) -> float:
        return float(self.states.space.getValueAddressAtIndex(self.states.third, k))


def _curved_metric(states: _ScratchStates, chart: Metric) -> Metric:
    ompls, kind = _OmplMetric(states, chart), type(states.space)
    if kind not in (base.DubinsStateSpace, base.ReedsSheppStateSpace):
        return ompls
    from pathopt.ompl.cars import car_metric  # which other spaces need not compile

    return car_metric(ompls, chart, reverses=kind is base.ReedsSheppStateSpace)


def ready(si: Any) -> Any:
    if not isinstance(si, base.SpaceInformation):
        raise PathoptError(f"si must be a SpaceInformation, got {type(si).__name__}")
    if not si.isSetup():
        si.setup()
    return si


def _children(space: Any) -> list[tuple[Any, float]]:
    if not isinstance(space, base.CompoundStateSpace):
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
