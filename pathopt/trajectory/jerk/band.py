"""A symmetric matrix that is banded but for its last row, and Cholesky's method for it."""

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import Struct, inline, lanes
from pathopt.core.jit.lanes import WIDTH


class Bordered(Struct):
    """It has ``size`` + 1 rows. Vectors must be `padded` long, with the last entry at ``size``."""

    size: int
    width: int
    band: Matrix  # entry (i + j, i) is at [i, j]; once factorised, L·D with 1/D at [i, 0]
    border: Vector  # the last row
    reduced: Vector  # the border, after elimination
    scratch: Vector  # ``width`` numbers, for `add_outer`

    def __init__(self, size: int, width: int) -> None:
        self.size, self.width, self.padded = size, width, size + width + 2 * WIDTH
        self.band = np.zeros((self.padded, width + WIDTH))
        self.border, self.reduced = np.zeros((2, self.padded))
        self.scratch = np.zeros(width + WIDTH)

    def add_outer(self, first: int, scale: float) -> None:
        """Add scale·aaᵀ, where a is zero but for ``scratch``, which starts at this row."""
        for i in range(self.width):
            _subtract(
                self.band[first + i], self.scratch[i:], -scale * self.scratch[i], self.width - i
            )

    def subtract_product(self, x: Vector, out: Vector) -> None:
        """Of the band, which must not be factorised."""
        for i in range(self.size):
            column, below = self.band[i], lanes.splat(0.0)
            for j in range(1, self.width, WIDTH):
                below += lanes.load(column[j:]) * lanes.load(x[i + j :])
            for j in range(self.width):
                out[i + j] -= column[j] * x[i]
            out[i] -= lanes.total(below)

    def factorise(self) -> None:
        band, reduced = self.band, self.reduced
        for i in range(self.size):
            column = band[i]
            pivot = 1.0 / max(column[0], 1e-300)
            for j in range(1, self.width):
                _subtract(band[i + j], column[j:], column[j] * pivot, self.width - j)
            column[0] = pivot
        for i in range(self.size):
            reduced[i] = self.border[i]
        self._solve_band(reduced)
        corner = self.border[self.size] - self._along_border(reduced)
        reduced[self.size] = 1.0 / max(corner, 1e-14 * self.border[self.size])

    def solve(self, x: Vector) -> None:
        """In place."""
        last = x[self.size]
        self._solve_band(x)
        last = (last - self._along_border(x)) * self.reduced[self.size]
        for i in range(self.size):
            x[i] -= last * self.reduced[i]
        x[self.size] = last

    def _solve_band(self, x: Vector) -> None:
        band = self.band
        for i in range(self.size):
            share = x[i] * band[i, 0]
            for j in range(1, self.width):
                x[i + j] -= band[i, j] * share
        x[self.size] = 0.0
        for i in range(self.size - 1, -1, -1):
            known = lanes.splat(0.0)
            for j in range(2, self.width, WIDTH):
                known += lanes.load(band[i][j:]) * lanes.load(x[i + j :])
            x[i] = (x[i] - band[i, 1] * x[i + 1] - lanes.total(known)) * band[i, 0]

    @inline
    def _along_border(self, x: Vector) -> float:
        total = 0.0
        for i in range(self.size):
            total += self.border[i] * x[i]
        return total


@inline
def _subtract(target: Vector, source: Vector, factor: float, count: int) -> None:
    """The source has zeros beyond the count."""
    for k in range(0, count, WIDTH):
        lanes.store(target[k:], lanes.load(target[k:]) - lanes.load(source[k:]) * factor)
