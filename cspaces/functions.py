"""A space defined by a collision checker of your own."""

import math
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.struct import interpreted
from pathopt.cspaces.checker import Checker, Geometry
from pathopt.cspaces.metric import distance, interpolate
from pathopt.cspaces.space import Space

PointTest = Callable[[Vector], object]
MotionTest = Callable[[Vector, Vector], object]
CollisionFinder = Callable[[Vector, Vector], ArrayLike | None]

REFINEMENT = 10  # a motion is accepted only at this many times the resolution
_FINEST = 1e-9  # of the diagonal: the smallest resolution, and the motion that stands for a point


class FunctionSpace(Space):
    """A box and your own collision checker. Any one of the three functions is enough.

    Each call gets fresh arrays, always inside the bounds. An exception that it raises reaches you
    unchanged.

    Args:
        bounds: one (low, high) a dimension.
        is_valid: ``is_valid(q) -> bool``. With nothing else, motions are sampled, middle first: at
            ``resolution`` and then, if they pass, ten times as finely.
        motion_valid: ``motion_valid(a, b) -> bool``.
        find_collision: ``find_collision(a, b)`` gives a colliding configuration on the segment,
            or None. Knowing where saves checks, so it is preferred to ``motion_valid``.
        resolution: the step between samples. Default: 1% of the bounds' diagonal.
        check_cost: see :class:`Space`. The default suits a check of 20 µs or more.

    >>> space = FunctionSpace(bounds=[(0, 10), (0, 10)], is_valid=lambda q: abs(q[0] - 5) > 1)
    >>> space.motions_valid([(1, 1), (1, 1)], [(9, 1), (1, 9)])
    array([False,  True])
    """

    calls_python = True

    def __init__(
        self,
        *,
        bounds: ArrayLike,
        is_valid: PointTest | None = None,
        motion_valid: MotionTest | None = None,
        find_collision: CollisionFinder | None = None,
        resolution: float | None = None,
        check_cost: float = 200.0,
    ) -> None:
        if is_valid is None and motion_valid is None and find_collision is None:
            raise PathoptError("FunctionSpace needs is_valid, motion_valid or find_collision")
        box = inputs.bounds(bounds)
        diagonal = distance(box[:, 0], box[:, 1])
        self.resolution = inputs.positive(
            "resolution", diagonal / 100 if resolution is None else resolution
        )
        if self.resolution < _FINEST * diagonal:
            raise PathoptError(
                f"resolution must be at least {_FINEST:g} of the bounds' diagonal "
                f"({_FINEST * diagonal:g}), got {resolution:g}"
            )
        callbacks = _Callbacks(
            box,
            self.resolution,
            inputs.function("is_valid", is_valid),
            inputs.function("motion_valid", motion_valid),
            inputs.function("find_collision", find_collision),
        )
        super().__init__(callbacks, check_cost=check_cost)

    def __repr__(self) -> str:
        return f"<FunctionSpace in {self.bounds.tolist()}>"


class _Callbacks(Geometry):
    resolution: float
    tests_points: bool
    tests_motions: bool
    finds_collisions: bool

    def __init__(
        self,
        bounds: Matrix,
        resolution: float,
        is_valid: PointTest | None,
        motion_valid: MotionTest | None,
        find_collision: CollisionFinder | None,
    ) -> None:
        super().__init__(bounds, exact=False)
        self.resolution = resolution
        self.is_valid: Any = is_valid
        self.motion_valid: Any = motion_valid
        self.find_collision: Any = find_collision
        self.tests_points = is_valid is not None
        self.tests_motions = motion_valid is not None
        self.finds_collisions = find_collision is not None

    def allows(self, q: Vector, checker: Checker) -> bool:
        if self.tests_points:
            checker.budget.step_slowly()
            return self._ask_point(q)
        # A segment of no length makes many checkers divide by zero.
        for k in range(len(q)):
            inward = _FINEST if 2 * q[k] < self.low[k] + self.high[k] else -_FINEST
            checker.scratch[k] = q[k] + inward * (self.high[k] - self.low[k])
        return self._motion_passes(q, checker.scratch, checker)

    def allows_motion(self, a: Vector, b: Vector, checker: Checker) -> bool:
        if self.tests_motions or self.finds_collisions:
            # Motion validators commonly trust their endpoints.
            free = self._motion_passes(a, b, checker)
            return free and (not self.tests_points or self._ends_pass(a, b, checker))
        # The fine samples include the coarse ones, so the coarse check passes as it stands.
        steps = max(1, math.ceil(distance(a, b) / self.resolution))
        return (
            self._samples_pass(a, b, steps, 0, checker)
            and self._ends_pass(a, b, checker)
            and (checker.rough or self._samples_pass(a, b, steps * REFINEMENT, REFINEMENT, checker))
        )

    def _samples_pass(self, a: Vector, b: Vector, steps: int, skip: int, checker: Checker) -> bool:
        """Test the points i / steps for 0 < i < steps, middle first, but for multiples of skip."""
        stride = 1
        while 2 * stride < steps:
            stride *= 2
        while stride:
            for i in range(stride, steps, 2 * stride):
                if skip == 0 or i % skip:
                    interpolate(a, b, i / steps, checker.witness)
                    if checker.budget.late or not self._passes(checker.witness, checker):
                        return False
            stride //= 2
        return True

    def _ends_pass(self, a: Vector, b: Vector, checker: Checker) -> bool:
        return self._passes(b, checker) and self._passes(a, checker)

    def _passes(self, q: Vector, checker: Checker) -> bool:
        checker.state_checks += 1
        free = self.allows(q, checker)
        if not free:
            checker.report(q)
        return free

    def _motion_passes(self, a: Vector, b: Vector, checker: Checker) -> bool:
        checker.budget.step_slowly()
        checker.located = self.finds_collisions and self._ask_collision(a, b, checker)
        return not checker.located and (not self.tests_motions or self._ask_motion(a, b))

    @interpreted
    def _ask_point(self, q: Vector) -> bool:
        answer = self.is_valid(q)
        return answer is True or (answer is not False and _verdict("is_valid", answer))

    @interpreted
    def _ask_motion(self, a: Vector, b: Vector) -> bool:
        answer = self.motion_valid(a, b)
        return answer is True or (answer is not False and _verdict("motion_valid", answer))

    @interpreted
    def _ask_collision(self, a: Vector, b: Vector, checker: Checker) -> bool:
        found = self.find_collision(a, b)
        if found is not None:
            checker.witness[:] = inputs.point("find_collision's result", found, len(a))
        return found is not None


def _verdict(name: str, answer: object) -> bool:
    if isinstance(answer, np.bool_):
        return bool(answer)
    # A clearance or a tuple would be truthy even in collision.
    array = np.asarray(answer, object)
    if array.size != 1 or array.item() not in (0, 1):
        raise PathoptError(f"{name} must return True or False, got {reprlib.repr(answer)}")
    return bool(array.item())
