"""Geometric predicates that rounding errors cannot fool (Shewchuk 1997)."""

import math

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import Struct, inline

_TURN_ERROR, _CIRCLE_ERROR = 4e-16, 2e-15  # as parts of the sizes of a determinant's terms
_SPLITTER = 2.0**27 + 1


class Vertices(Struct):
    """Numbered points in the plane. It has working memory, so it serves one thread."""

    points: Matrix
    expansion: Vector  # a sum of terms whose bits do not overlap, the smallest first

    def __init__(self, points: Matrix) -> None:
        self.points, self.expansion = points, np.empty(12)

    @inline
    def x(self, v: int) -> float:
        return float(self.points[v, 0])

    @inline
    def y(self, v: int) -> float:
        return float(self.points[v, 1])

    @inline
    def distance(self, a: int, b: int) -> float:
        return math.sqrt((self.x(b) - self.x(a)) ** 2 + (self.y(b) - self.y(a)) ** 2)

    @inline
    def turn(self, a: int, b: int, c: int) -> float:
        """Twice the triangle's area: positive if c is left of the line from a to b.

        Its sign is exact, and so is a zero.
        """
        plus = (self.x(b) - self.x(a)) * (self.y(c) - self.y(a))
        minus = (self.y(b) - self.y(a)) * (self.x(c) - self.x(a))
        if abs(plus - minus) >= _TURN_ERROR * (abs(plus) + abs(minus)):
            return plus - minus
        return 0.0 if b == c else self._exact_turn(a, b, c)

    def _exact_turn(self, a: int, b: int, c: int) -> float:
        terms = 0
        for p, q in ((a, b), (b, c), (c, a)):
            terms = self._add_product(terms, self.x(p), self.y(q))
            terms = self._add_product(terms, -self.y(p), self.x(q))
        return float(self.expansion[terms - 1]) if terms else 0.0

    def _add_product(self, terms: int, a: float, b: float) -> int:
        (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
        error = a_low * b_low - (product - a_high * b_high - a_low * b_high - a_high * b_low)
        return self._add(self._add(terms, error), product)

    def _add(self, terms: int, total: float) -> int:
        """Add a number to the expansion without error, and say how many terms that has now."""
        kept = 0
        for i in range(terms):
            a, b = total, self.expansion[i]
            total = a + b
            self.expansion[kept] = (a - (total - (total - a))) + (b - (total - a))
            kept += self.expansion[kept] != 0.0
        self.expansion[kept] = total
        return kept + (total != 0.0)

    def clearly_in_circle(self, a: int, b: int, c: int, d: int) -> bool:
        """Is d inside the circle round an anticlockwise triangle, beyond any rounding error?"""
        total = size = 0.0
        for p, q, r in ((a, b, c), (b, c, a), (c, a, b)):
            lift = (self.x(p) - self.x(d)) ** 2 + (self.y(p) - self.y(d)) ** 2
            plus = (self.x(q) - self.x(d)) * (self.y(r) - self.y(d))
            minus = (self.y(q) - self.y(d)) * (self.x(r) - self.x(d))
            total, size = total + lift * (plus - minus), size + lift * (abs(plus) + abs(minus))
        return total > _CIRCLE_ERROR * size


@inline
def _halves(a: float) -> tuple[float, float]:
    """Two numbers of 26 bits that add up to a, so that their products are exact."""
    high = _SPLITTER * a - (_SPLITTER * a - a)
    return high, a - high


@inline
def widened(index: int) -> int:
    """A stored 32-bit index as an ordinary one, so that no callee is compiled for both kinds."""
    return int(np.int64(index))
