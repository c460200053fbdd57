"""How kernels ask about collisions.

A :class:`Geometry` answers. It never changes, so threads share it. A :class:`Checker` asks on
behalf of one run: it counts the work and holds the last colliding configuration.
"""

import numpy as np

from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.compile import inline, kernel
from pathopt.core.struct import Struct, virtual
from pathopt.cspaces.metric import Metric, copy, euclidean


class Geometry(Struct):
    low: Vector
    high: Vector
    exact: bool  # a free motion is proven free, and so is any part of it
    sampled: bool  # a rough check is not enough for an edge of the result
    grain: float  # about the smallest flaw that an inexact check finds
    metric: Metric

    def __init__(self, bounds: Matrix, *, exact: bool, metric: Metric | None = None) -> None:
        self.metric = metric or euclidean(len(bounds))
        self.low, self.high = bounds[:, 0].copy(), bounds[:, 1].copy()
        self.exact = exact

    @inline
    def contains(self, q: Vector) -> bool:
        inside = True
        for k in range(len(q)):
            inside &= (self.low[k] <= q[k]) & (q[k] <= self.high[k])
        return inside

    @inline
    def pin(self, q: Vector) -> None:
        """Put back the coordinates that the bounds leave no room for, such as a locked joint's."""
        for k in range(len(q)):
            q[k] = self.low[k] if self.low[k] == self.high[k] else q[k]

    @virtual
    def allows(self, q: Vector, checker: "Checker") -> bool:
        """Is this configuration, which is in bounds, free?"""
        raise NotImplementedError

    @virtual
    def allows_motion(self, a: Vector, b: Vector, checker: "Checker") -> bool:
        """Is this segment, which is in bounds, free? If not, report where, when that is known."""
        raise NotImplementedError


class Checker(Struct):
    geometry: Geometry
    budget: Budget  # counts the motion checks
    state_checks: int
    rough: bool  # only trying a shortcut: sample coarsely, and refuse what is hard to prove
    located: bool  # the last motion failed, and `witness` says where
    witness: Vector
    scratch: Vector  # these two are the geometry's to write on
    spare: Vector

    def __init__(self, geometry: Geometry, budget: Budget) -> None:
        self.geometry, self.budget = geometry, budget
        self.witness, self.scratch, self.spare = np.empty((3, len(geometry.low)))

    @inline
    def is_free(self, q: Vector) -> bool:
        self.state_checks += 1
        self.budget.step(1)
        return self.geometry.contains(q) and self.geometry.allows(q, self)

    @inline
    def is_visible(self, a: Vector, b: Vector) -> bool:
        """Is the segment from a to b free?"""
        self.budget.checks += 1
        self.budget.step(1)
        self.located = False
        if not self.geometry.contains(a):
            self.report(a)
            return False
        if not self.geometry.contains(b):
            self.report(b)
            return False
        return self.geometry.allows_motion(a, b, self)

    @inline
    def report(self, q: Vector) -> None:
        copy(q, self.witness)
        self.located = True

    @kernel
    def check_points(self, points: Matrix, free: Flags) -> None:
        for i in range(len(points)):
            free[i] = self.is_free(points[i])

    @kernel
    def check_motions(self, starts: Matrix, ends: Matrix, free: Flags, witnesses: Matrix) -> None:
        """``witnesses`` has a row for each motion, or no rows."""
        for i in range(len(starts)):
            free[i] = self.is_visible(starts[i], ends[i])
            if len(witnesses) > 0 and self.located:
                copy(self.witness, witnesses[i])
