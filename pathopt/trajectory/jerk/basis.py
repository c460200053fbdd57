"""Cubic B-splines over the times from 0 to 1.

Whatever is linear in a spline, such as its position at some time, depends on four neighbouring
control points.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads its splines only once they are used

from pathopt.core.arrays import Indices, Matrix, Vector
from pathopt.trajectory.jerk.cubic import Cubic, State

ORDER = 4
PINNED = 3  # control points at each end, which its position, velocity and acceleration fix
_OFFSETS = np.arange(ORDER)


class Forms(NamedTuple):
    """Row r stands for Σ weights[r, j]·control[first[r] + j]."""

    first: Indices
    weights: Matrix

    def of(self, control: Matrix) -> Matrix:
        return np.asarray(self.weights[:, None] @ control[self.columns])[:, 0]

    @property
    def columns(self) -> Indices:
        return self.first[:, None] + _OFFSETS

    def only(self, rows: Indices) -> "Forms":
        return Forms(self.first[rows], self.weights[rows])


class Basis:
    """The splines with these knots, which include 0 and 1.

    Attributes:
        size: the number of control points.
        is_free: (size,), false for those that are pinned.
    """

    def __init__(self, knots: Vector) -> None:
        self.knots, self.size = knots, len(knots) + ORDER - 2
        self._padded = np.concatenate([[0.0] * PINNED, knots, [1.0] * PINNED])
        numbers = np.arange(self.size)
        self.is_free = (numbers >= PINNED) & (numbers < self.size - PINNED)
        # Four neighbouring basis functions differ in their number modulo 4.
        self._spline = scipy.interpolate.BSpline(self._padded, np.eye(ORDER)[numbers % ORDER], 3)
        self._at_knots = [self.at(knots[:-1], order) for order in range(ORDER)]

    @property
    def control_times(self) -> Vector:
        """The time at which each control point has most effect (Greville's abscissae)."""
        return np.convolve(self._padded[1:-1], np.ones(3) / 3, "valid")

    def at(self, times: Vector, order: int = 0) -> Forms:
        """The position at some times, or a derivative of it."""
        first = self.knots[1:-1].searchsorted(times, side="right")
        columns = (first[:, None] + _OFFSETS) % ORDER
        return Forms(first, self._spline(times, order)[np.arange(len(times))[:, None], columns])

    def bounding(self, order: int) -> Forms:
        """The control points of a derivative, whose hull contains it."""
        if order >= 2:
            return self._at_knots[order]
        rows = np.arange(self.size - order)
        first, weights = rows.clip(max=self.size - ORDER), np.zeros((len(rows), ORDER))
        rates = 3 / (self._padded[ORDER:-1] - self._padded[1:-ORDER]) if order else 1.0
        weights[rows, rows - first] -= rates
        weights[rows, rows - first + order] = rates
        return Forms(first, weights)

    def start_offsets(self, start: State, duration: float) -> tuple[Matrix, Matrix]:
        """What the start's velocity, and its acceleration, add to the first control points."""
        first, second = self.knots[1:3] * duration
        by_velocity = np.outer((0, first / 3, (first + second) / 3), start.velocity)
        return by_velocity, np.outer((0, 0, first * second / 6), start.acceleration)

    def cubic(self, control: Matrix, duration: float) -> Cubic:
        # Relative to the start, or the derivatives of a far path would lose their precision.
        powers = np.array([forms.of(control - control[0]) for forms in self._at_knots])
        powers[0] += control[0]
        return Cubic(np.diff(self.knots), powers / np.array([1, 1, 2, 6])[:, None, None]).slowed(
            duration
        )
