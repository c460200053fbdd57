"""The geometry behind a ``FunctionSpace``: how a motion is judged by the user's functions."""

import math
import numbers
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.jit import inline, interpreted, virtual
from pathopt.cspaces.checker import COARSE, FULL, Checker, Geometry
from pathopt.cspaces.metric import Metric, copy
from pathopt.cspaces.point_queue import BatchQueue, PointQueue, verdict

REFINEMENT = 10  # a sampled motion is accepted only at this many times the resolution
FINEST = 1e-9  # of the diagonal: the smallest resolution, and the motion that stands for a point

# A proof gives up on steps shorter than this part of the resolution, or of a shorter motion.
_SHORTEST_STRICT, _SHORTEST = 1e-2, 1e-5


class _Span(NamedTuple):
    """Two distances along a motion, and the clearance at each."""

    start: float
    at_start: float
    end: float
    at_end: float


class Functions(NamedTuple):
    is_valid: Callable[[Any], object] | None = None
    motion_valid: Callable[[Any, Any], object] | None = None
    find_collision: Callable[[Any, Any], ArrayLike | None] | None = None
    clearance: Callable[[Any], object] | None = None


class Callbacks(Geometry):
    """A motion must pass every one of the user's functions."""

    resolution: float
    tests_points: bool
    tests_motions: bool
    finds_collisions: bool
    knows_clearance: bool
    batched: bool
    queue: PointQueue

    def __init__(
        self, bounds: Matrix, metric: Metric, resolution: float, ask: Functions, batched: bool
    ) -> None:
        self.ask: Any = ask
        self.tests_points, self.tests_motions, self.finds_collisions, self.knows_clearance = (
            function is not None for function in ask
        )
        judges_motions = self.tests_motions or self.finds_collisions
        super().__init__(bounds, exact=not (self.tests_points or judges_motions), metric=metric)
        self.sampled = self.tests_points and not judges_motions
        self.knows_only_points = self.sampled and not self.knows_clearance
        self.resolution, self.finest_step = resolution, resolution / REFINEMENT
        self.batched = batched
        self.queue = self.new_queue()

    def new_queue(self) -> PointQueue:
        return (BatchQueue if self.batched else PointQueue)(self.ask.is_valid, len(self.low))

    def prepared(self) -> "Callbacks":
        twin = self.twin()
        twin.queue = self.new_queue()
        return twin

    def allows(self, q: Vector, checker: Checker) -> bool:
        checker.budget.step_slowly()
        if self.tests_points:
            return self._ask_point(q)
        if self.knows_clearance:
            return self._ask_clearance(q) > 0.0
        # A segment of no length makes many checkers divide by zero.
        for k in range(len(q)):
            inward = FINEST if 2 * q[k] < self.low[k] + self.high[k] else -FINEST
            checker.scratch[k] = q[k] + inward * (self.high[k] - self.low[k])
        return self._motion_passes(q, checker.scratch, checker)

    def allows_motion_as(self, a: Vector, b: Vector, kind: int, checker: Checker) -> bool:
        if self.knows_clearance and not self._is_proven(a, b, kind, checker):
            return False
        if self.sampled:
            return self.samples_pass(a, b, kind, checker)
        if (self.tests_motions or self.finds_collisions) and not self._motion_passes(a, b, checker):
            return False
        # Motion validators commonly trust their endpoints.
        return not self.tests_points or (self._passes(b, checker) and self._passes(a, checker))

    @virtual
    def span(self, a: Vector, b: Vector) -> float:
        """The length of a motion, in units of the resolution."""
        return self.metric.distance(a, b) / self.resolution

    def samples_pass(self, a: Vector, b: Vector, kind: int, checker: Checker) -> bool:
        """Sample a motion at the resolution and then, unless the check is coarse, finely.

        Each takes the fewest equal steps that are short enough, as OMPL's validator does.
        """
        span, queue = self.span(a, b), self.queue
        coarse, fine = max(math.ceil(span), 1), math.ceil(REFINEMENT * span)
        queue.clear()
        passes = self._queue_samples(a, b, coarse, 1, checker)
        passes = passes and queue.add(b, checker) and queue.add(a, checker)
        if passes and kind != COARSE:
            passes = queue.flush(checker) and self._queue_samples(a, b, fine, coarse, checker)
        return passes and queue.flush(checker)

    def _queue_samples(self, a: Vector, b: Vector, steps: int, done: int, checker: Checker) -> bool:
        """Queue the points i / steps, middle first, except those that are also j / ``done``."""
        stride, period = 1, steps // math.gcd(steps, done)
        while 2 * stride < steps:
            stride *= 2
        while stride:
            for i in range(stride, steps, 2 * stride):
                if i % period:
                    self.sample(a, b, i, steps, checker.scratch)
                    if not self.queue.add(checker.scratch, checker):
                        return False
            stride //= 2
        return True

    @inline
    def sample(self, a: Vector, b: Vector, i: int, steps: int, out: Vector) -> None:
        """Write the point i / steps of a motion. The last is exactly its end."""
        if i == steps:
            copy(b, out)
        else:
            self.metric.interpolate(a, b, i / steps, out)

    def _passes(self, q: Vector, checker: Checker) -> bool:
        if checker.budget.exhausted():
            return False
        free = checker.allows(q)
        if not free:
            checker.report(q)
        return free

    def _is_proven(self, a: Vector, b: Vector, kind: int, checker: Checker) -> bool:
        """The free balls round some points of the motion cover it (Schwarzer and others 2005)."""
        first = self._clearance(a, checker)
        last = self._clearance(b, checker) if first >= 0.0 else first
        whole = _Span(0.0, first, self.metric.distance(a, b), last)
        return last >= 0.0 and self._covers(a, b, whole.end, whole, kind, checker)

    @virtual  # which lets it recurse
    def _covers(
        self, a: Vector, b: Vector, length: float, span: _Span, kind: int, checker: Checker
    ) -> bool:
        """Is this span of a motion free?"""
        start, at_start, end, at_end = span
        if at_start + at_end >= end - start:
            return True
        # A motion may start on a wall, where there is no clearance to cover it with.
        unit = min(self.resolution, length)  # in wide bounds, one resolution may span the motion
        from_an_end = min(end, length - start) / unit
        shortest = min(_SHORTEST_STRICT, from_an_end / 50) if kind != FULL else 0.0
        if end - start < unit * max(shortest, _SHORTEST):
            return self.tests_points and from_an_end < 100 * _SHORTEST
        middle = (start + at_start + end - at_end) / 2  # of what is not yet covered
        self.metric.interpolate(a, b, middle / length, checker.witness)
        at_middle = self._clearance(checker.witness, checker)
        if at_middle < 0.0:
            return False
        before, after = (
            _Span(start, at_start, middle, at_middle),
            _Span(middle, at_middle, end, at_end),
        )
        tighter, other = (before, after) if at_start < at_end else (after, before)
        if not self._covers(a, b, length, tighter, kind, checker):
            return False
        return self._covers(a, b, length, other, kind, checker)

    def _clearance(self, q: Vector, checker: Checker) -> float:
        """Negative if q collides, or the budget is spent."""
        if checker.budget.exhausted():
            return -1.0
        checker.count_states(1, 0)
        checker.budget.step_slowly()
        clearance = self._ask_clearance(q)
        if clearance > 0.0 or (clearance == 0.0 and self.tests_points and self._ask_point(q)):
            return clearance
        checker.report(q)
        return -1.0

    def _motion_passes(self, a: Vector, b: Vector, checker: Checker) -> bool:
        checker.budget.step_slowly()
        collides = self.finds_collisions and self._ask_collision(a, b, checker)
        return not checker.report_witness(collides) and (
            not self.tests_motions or self._ask_motion(a, b)
        )

    @interpreted
    def _ask_point(self, q: Vector) -> bool:
        answer = self.ask.is_valid(q[None] if self.batched else q)
        return answer is True or (answer is not False and verdict("is_valid", answer))

    @interpreted
    def _ask_clearance(self, q: Vector) -> float:
        answer: Any = self.ask.clearance(q[None] if self.batched else q)
        number = answer.item() if getattr(answer, "size", 0) == 1 else answer
        if isinstance(number, bool) or not isinstance(number, numbers.Real) or math.isnan(number):
            raise PathoptError(f"clearance must return a distance, got {reprlib.repr(answer)}")
        return float(number)

    @interpreted
    def _ask_motion(self, a: Vector, b: Vector) -> bool:
        answer = self.ask.motion_valid(*self._motion(a, b))
        return answer is True or (answer is not False and verdict("motion_valid", answer))

    @interpreted
    def _ask_collision(self, a: Vector, b: Vector, checker: Checker) -> bool:
        found = self.ask.find_collision(a, self._unwrapped(a, b))
        if found is not None:
            checker.witness[:] = inputs.point("find_collision's result", found, len(a))
        return found is not None

    def _motion(self, a: Vector, b: Vector) -> tuple[Any, Any]:
        b = self._unwrapped(a, b)
        return (a[None], b[None]) if self.batched else (a, b)

    def _unwrapped(self, a: Vector, b: Vector) -> Vector:
        """So that a checker which knows nothing of angles still tests the short way round."""
        if type(self.metric) is Metric and not self.metric.flat:
            for k, change in enumerate((b - a).tolist()):
                if (turn := self.metric.short_way(k, change)) != change:
                    b[k] = a[k] + turn
        return b
