"""A convex quadratic programme over a spline's control points and its duration.

    minimise ½·xᵀHx + cᵀx + θ    subject to    A·(x, θ) ≤ b

Here x is the change of the control points, and θ the relative change of the duration. Each row of A
touches four neighbouring control points, so Newton's equations are banded. The method is Mehrotra's
(1992) predictor-corrector. Rows are slightly soft, so that there always is a solution.
"""

from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector, layout
from pathopt.core.jit import Struct, inline, kernel
from pathopt.trajectory.jerk.band import Bordered
from pathopt.trajectory.jerk.basis import ORDER

# A row is a *limit* on one coordinate, or else a *cut* along the normal of that number. It may be
# exceeded by its softness times its multiplier.
ROW = np.dtype(
    [
        *(("first", "i4"), ("coordinate", "i4"), ("weights", "f8", ORDER)),
        *(("duration", "f8"), ("bound", "f8"), ("softness", "f8")),
    ]
)
# ½·weight·|offset + change|² at one sample. Along the tangent, the weight is only `along`.
PULL = np.dtype([("first", "i8"), ("weights", "f8", ORDER), ("weight", "f8"), ("along", "f8")])

_RIDGE = 1e-9
_MOST_STEPS = 40
_GAP, _RESIDUAL = 1e-3, 1e-6  # at which it stops
_SHORT_OF_THE_EDGE = 0.995
_FIRST_SLACK, _FIRST_TOTAL = 0.5, 5.0  # and the multipliers' sum


class Programme(Struct):
    """Its memory serves any number of programmes for one spline."""

    dimension: int
    hessian: Bordered
    newton: Bordered
    linear: Vector  # c, and then 1
    x: Vector  # and then θ
    step: Vector
    rows: Annotated[Any, layout(ROW)]  # the limits, and then the cuts
    limits: int
    normals: Matrix
    # For each row:
    slacks: Vector
    multipliers: Vector
    residuals: Vector
    scalings: Vector
    slack_steps: Vector
    multiplier_steps: Vector
    work: Vector

    def __init__(self, controls: int, dimension: int) -> None:
        self.dimension = dimension
        self.hessian, self.newton = (
            Bordered(controls * dimension, ORDER * dimension) for _ in range(2)
        )
        self.linear, self.x, self.step = np.zeros((3, self.newton.padded))

    def solve(
        self, rows: Any, normals: Matrix, pulls: Any, tangents: Matrix, offsets: Matrix
    ) -> tuple[Matrix, float]:
        """The last rows are cuts, one for each normal. Each pull has a tangent and an offset."""
        self.rows, self.limits, self.normals = rows, len(rows) - len(normals), normals
        self.slacks, self.multipliers, self.residuals, self.scalings = np.empty((4, len(rows)))
        self.slack_steps, self.multiplier_steps, self.work = np.zeros((3, len(rows)))
        self._solve(pulls, tangents, offsets)
        size = self.newton.size
        return self.x[:size].reshape(-1, self.dimension), float(self.x[size])

    @kernel
    def _solve(self, pulls: Any, tangents: Matrix, offsets: Matrix) -> None:
        self._set_objective(pulls, tangents, offsets)
        _fill(self.x, 0.0)
        for r in range(len(self.rows)):
            self.slacks[r] = max(self.rows[r].bound, _FIRST_SLACK)
            self.multipliers[r] = _FIRST_TOTAL / (len(self.rows) * self.slacks[r])
        for _ in range(_MOST_STEPS):
            gap = self._gap_after(0.0)
            if self._update_residuals() < _RESIDUAL and gap < _GAP:
                return
            self._factorise()
            _fill(self.slack_steps, 0.0)
            self._find_step(0.0)
            centring = (self._gap_after(min(self._longest_step(), 1.0)) / gap) ** 3
            self._find_step(max(centring * gap, _GAP / 4) / len(self.rows))
            self._advance(min(_SHORT_OF_THE_EDGE * self._longest_step(), 1.0))

    def _set_objective(self, pulls: Any, tangents: Matrix, offsets: Matrix) -> None:
        band, d = self.hessian.band, self.dimension
        _fill(self.linear, 0.0)
        for i in range(self.hessian.size):
            _fill(band[i], 0.0)
            band[i, 0] = _RIDGE
        self.linear[self.hessian.size] = 1.0
        for p in range(len(pulls)):
            pull, tangent, along = pulls[p], tangents[p], 0.0
            self._add_outer(self.hessian, pull, tangent, pull.along - pull.weight)
            for k in range(d):
                self._add_for_coordinate(self.hessian, pull, k, pull.weight)
                along += tangent[k] * offsets[p, k]
            for j in range(ORDER):
                for k in range(d):
                    force = (
                        pull.weight * offsets[p, k]
                        + (pull.along - pull.weight) * along * tangent[k]
                    )
                    self.linear[(pull.first + j) * d + k] += pull.weights[j] * force

    def _update_residuals(self) -> float:
        """Of the rows. Returns the largest."""
        self._multiply(self.x, self.residuals)
        largest = 0.0
        for r in range(len(self.rows)):
            allowed = self.rows[r].bound + self.rows[r].softness * self.multipliers[r]
            self.residuals[r] += self.slacks[r] - allowed
            largest = max(largest, abs(self.residuals[r]))
        return largest

    def _factorise(self) -> None:
        """H + AᵀDA, where D holds the scalings."""
        newton, size = self.newton, self.newton.size
        for i in range(size):
            for j in range(newton.width):
                newton.band[i, j] = self.hessian.band[i, j]
        for r in range(len(self.rows)):
            row, multiplier = self.rows[r], self.multipliers[r]
            scaling = self.scalings[r] = multiplier / (self.slacks[r] + row.softness * multiplier)
            self.work[r] = scaling * row.duration
            if r < self.limits:
                self._add_for_coordinate(newton, row, row.coordinate, scaling)
            else:
                self._add_outer(newton, row, self.normals[r - self.limits], scaling)
        _fill(newton.border, 0.0)
        self._add_transposed(self.work, newton.border)
        newton.factorise()

    def _find_step(self, target: float) -> None:
        """Newton's step toward slack × multiplier = target, corrected by the last such step."""
        s, z, ds, dz = self.slacks, self.multipliers, self.slack_steps, self.multiplier_steps
        for r in range(len(s)):
            ds[r] = (target - ds[r] * dz[r]) / z[r] - s[r]
            self.work[r] = -z[r] - self.scalings[r] * (self.residuals[r] + ds[r])
        self._set_descent(self.step)
        self._add_transposed(self.work, self.step)
        self.newton.solve(self.step)
        self._multiply(self.step, self.work)
        for r in range(len(s)):
            dz[r] = self.scalings[r] * (self.work[r] + self.residuals[r] + ds[r])
            ds[r] -= s[r] * dz[r] / z[r]

    @inline
    def _set_descent(self, out: Vector) -> None:
        """Minus the gradient of the objective."""
        for i in range(len(out)):
            out[i] = -self.linear[i]
        self.hessian.subtract_product(self.x, out)

    def _longest_step(self) -> float:
        most = 1e-9
        for r in range(len(self.slacks)):
            by_slack = -self.slack_steps[r] / self.slacks[r]
            most = max(most, max(by_slack, -self.multiplier_steps[r] / self.multipliers[r]))
        return 1.0 / most

    def _gap_after(self, length: float) -> float:
        gap = 0.0
        for r in range(len(self.slacks)):
            slack = self.slacks[r] + length * self.slack_steps[r]
            gap += slack * (self.multipliers[r] + length * self.multiplier_steps[r])
        return gap

    @inline
    def _advance(self, length: float) -> None:
        for i in range(self.newton.size + 1):
            self.x[i] += length * self.step[i]
        for r in range(len(self.slacks)):
            self.slacks[r] += length * self.slack_steps[r]
            self.multipliers[r] += length * self.multiplier_steps[r]

    def _multiply(self, x: Vector, out: Vector) -> None:
        """out = A·x"""
        d, theta = self.dimension, x[self.newton.size]
        for r in range(self.limits):
            out[r] = self.rows[r].duration * theta + _combined(
                self.rows[r], x, self.rows[r].coordinate, d
            )
        for r in range(self.limits, len(self.rows)):
            out[r] = self.rows[r].duration * theta
            for k in range(d):
                out[r] += self.normals[r - self.limits, k] * _combined(self.rows[r], x, k, d)

    def _add_transposed(self, y: Vector, out: Vector) -> None:
        """out += Aᵀ·y"""
        d, theta = self.dimension, 0.0
        for r in range(len(self.rows)):
            theta += self.rows[r].duration * y[r]
            if r < self.limits:
                _spread(self.rows[r], y[r], out, self.rows[r].coordinate, d)
            else:
                for k in range(d):
                    _spread(self.rows[r], y[r] * self.normals[r - self.limits, k], out, k, d)
        out[self.newton.size] += theta

    @inline
    def _add_for_coordinate(self, matrix: Bordered, row: Any, k: int, scale: float) -> None:
        """Add scale·aaᵀ, where a is the row's weights on coordinate k."""
        d = self.dimension
        for i in range(ORDER):
            for j in range(i, ORDER):
                matrix.band[(row.first + i) * d + k, (j - i) * d] += (
                    scale * row.weights[i] * row.weights[j]
                )

    def _add_outer(self, matrix: Bordered, row: Any, direction: Vector, scale: float) -> None:
        """Add scale·aaᵀ, where a is the row's weights along a direction."""
        d, a = self.dimension, matrix.scratch
        for i in range(ORDER):
            for k in range(d):
                a[i * d + k] = row.weights[i] * direction[k]
        matrix.add_outer(row.first * d, scale)


@inline
def _combined(row: Any, x: Vector, k: int, d: int) -> float:
    total = 0.0
    for j in range(ORDER):
        total += row.weights[j] * x[(row.first + j) * d + k]
    return total


@inline
def _spread(row: Any, value: float, out: Vector, k: int, d: int) -> None:
    for j in range(ORDER):
        out[(row.first + j) * d + k] += row.weights[j] * value


@inline
def _fill(vector: Vector, value: float) -> None:
    for i in range(len(vector)):
        vector[i] = value
