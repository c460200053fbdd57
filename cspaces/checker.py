"""How kernels ask about collisions.

A `Geometry` answers. A `Checker` asks on behalf of one run, in one thread: it counts the work and
holds the last colliding configuration.
"""

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.errors import PathoptError
from pathopt.core.jit import Struct, inline, kernel, virtual
from pathopt.cspaces.metric import Metric, copy, euclidean, require_shape

# The kinds of motion check. A geometry that has only one kind need not tell them apart.
FULL = 0  # the verdict that the guarantee rests on
STRICT = 1  # for a new edge: also refuse what is free only to within rounding, or is slow to prove
COARSE = 2  # like STRICT, but a geometry that samples motions takes only its coarse samples


class Geometry(Struct):
    """The compiled collision tests of a space. Subclass it with `allows` and `allows_motion`.

    Args:
        bounds: (d, 2), the lowest and highest value of each coordinate.
        exact: a motion that passes is proven free, and so is any part of it.
        metric: the distance and the motions. By default they are Euclidean.
    """

    vectors_like = "low"
    knows_only_points = False  # it is a point checker of the user's, and nothing more
    low: Vector
    high: Vector
    slack: Vector  # how far beyond the bounds a user's own configuration may lie
    has_slack: bool
    exact: bool
    sampled: bool  # a coarse check is not enough for an edge of the result
    guides: bool  # it has find_escape
    projects: bool  # it has project
    finest_step: float  # about the smallest collision that an inexact check finds
    metric: Metric

    def __init__(self, bounds: ArrayLike, *, exact: bool, metric: Metric | None = None) -> None:
        box = inputs.bounds(bounds, locked=True)
        self.metric = metric or euclidean(len(box))
        self.low, self.high = box[:, 0].copy(), box[:, 1].copy()
        self.exact, self.slack = exact, np.zeros(len(box))

    def require_one_dimension(self) -> None:
        """A subclass may have replaced some of the arrays that kernels read side by side."""
        metric = self.metric
        arrays = self.low, self.high, self.slack, metric.low, metric.weights, metric.periods
        if len(sizes := sorted({len(array) for array in arrays})) > 1:
            raise PathoptError(
                f"the bounds and the metric of a {type(self).__name__} must have the same "
                f"dimension, but have {' and '.join(map(str, sizes))}"
            )

    def prepared(self) -> "Geometry":
        """The geometry with working memory of its own, if it needs any, for one thread."""
        return self

    @inline
    def contains(self, q: Vector) -> bool:
        inside = True
        for k in range(len(q)):
            inside &= (self.low[k] <= q[k]) & (q[k] <= self.high[k])
        return inside

    @inline
    def within_limits(self, q: Vector) -> bool:
        """Is q in bounds, or beyond them by no more than the slack?"""
        inside = True
        for k in range(len(q)):
            inside &= (self.low[k] - self.slack[k] <= q[k]) & (q[k] <= self.high[k] + self.slack[k])
        return inside

    @kernel
    def mark_within_limits(self, points: Matrix, inside: Flags) -> None:
        require_shape(points, len(inside), len(self.low))
        for i in range(len(points)):
            inside[i] = self.within_limits(points[i])

    @kernel
    def all_within_limits(self, points: Matrix) -> bool:
        require_shape(points, len(points), len(self.low))
        inside = True
        for i in range(len(points)):
            inside &= self.within_limits(points[i])
        return inside

    @inline
    def clamp(self, q: Vector) -> None:
        for k in range(len(q)):
            q[k] = min(max(q[k], self.low[k]), self.high[k])

    @inline
    def snap_to_bounds(self, q: Vector) -> None:
        """Put on the bounds each coordinate that is within the slack of them, or is locked."""
        for k in range(len(q)):
            nearest = min(max(q[k], self.low[k]), self.high[k])
            pinned = abs(q[k] - nearest) <= self.slack[k] or self.low[k] == self.high[k]
            q[k] = nearest if pinned else q[k]

    @virtual
    def allows(self, q: Vector, checker: "Checker") -> bool:
        """Is this configuration, which is in bounds, free?"""
        raise NotImplementedError

    @virtual
    def allows_motion(self, a: Vector, b: Vector, checker: "Checker") -> bool:
        """Is this segment, which is in bounds, free? If not, report where, when that is known."""
        raise NotImplementedError

    @virtual
    def allows_motion_as(self, a: Vector, b: Vector, kind: int, checker: "Checker") -> bool:
        """Override this instead of `allows_motion` to treat the kinds of check differently."""
        return self.allows_motion(a, b, checker)

    @virtual
    def find_escape(self, out: Vector) -> bool:
        """Write the least step that would undo the collision last reported, if that is known."""
        return False

    @virtual
    def project(self, q: Vector) -> None:
        """Move a planner's new configuration to where constraints hold that few samples meet."""


class Checker(Struct):
    """One thread's access to a geometry."""

    geometry: Geometry
    budget: Budget  # counts the checks
    located: bool  # the last motion failed, and `witness` says where
    witness: Vector  # the geometry may use these three as working memory
    scratch: Vector
    more_scratch: Vector

    def __init__(self, geometry: Geometry, budget: Budget) -> None:
        self.geometry, self.budget = geometry.prepared(), budget
        self.witness, self.scratch, self.more_scratch = np.empty((3, len(geometry.low)))

    @inline
    def allows(self, q: Vector) -> bool:
        """Is this configuration in bounds and free?"""
        self.count_states(1, 1)
        return self.geometry.within_limits(q) and self.geometry.allows(q, self)

    @inline
    def allows_motion(self, a: Vector, b: Vector, kind: int) -> bool:
        """Does the segment from a to b pass a check of this kind?"""
        return self.begin_motion(a, b) and self.geometry.allows_motion_as(a, b, kind, self)

    @inline
    def begin_motion(self, a: Vector, b: Vector) -> bool:
        """Count a motion check, and say whether its ends are in bounds."""
        self.budget.count_check()
        self.located = False
        if not self.geometry.within_limits(a):
            self.report(a)
        elif not self.geometry.within_limits(b):
            self.report(b)
        return not self.located

    @inline
    def count_states(self, states: int, steps: int) -> None:
        """Count configurations tested, which took so many of the budget's steps of work."""
        self.budget.states += states
        self.budget.step(steps)

    @inline
    def report(self, q: Vector) -> None:
        """Say where a motion collides."""
        copy(q, self.witness)
        self.located = True

    @inline
    def report_witness(self, collides: bool) -> bool:
        """Say whether the configuration now in ``witness`` collides, and return that."""
        self.located = collides
        return collides

    @kernel
    def check_points(self, points: Matrix, free: Flags) -> None:
        require_shape(points, len(free), len(self.witness))
        for i in range(len(points)):
            free[i] = self.allows(points[i])

    @kernel
    def check_motions(
        self, starts: Matrix, ends: Matrix, kind: int, free: Flags, witnesses: Matrix
    ) -> None:
        """``witnesses`` has a row for each motion, or no rows."""
        require_shape(starts, len(free), len(self.witness))
        require_shape(ends, len(free), len(self.witness))
        require_shape(witnesses, len(free) if len(witnesses) else 0, len(self.witness))
        for i in range(len(starts)):
            free[i] = self.allows_motion(starts[i], ends[i], kind)
            if len(witnesses) > 0 and self.located:
                copy(self.witness, witnesses[i])
