"""Distance and straight-line motion between configurations."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core.arrays import Vector
from pathopt.core.compile import inline


def path_length(path: ArrayLike) -> float:
    """The length of an (n, d) polyline.

    >>> path_length([(0, 0), (3, 4), (3, 5)])
    6.0
    """
    return float(np.linalg.norm(np.diff(np.asarray(path, np.float64), axis=0), axis=1).sum())


@inline
def copy(source: Vector, out: Vector) -> None:
    for k in range(len(out)):
        out[k] = source[k]


@inline
def squared_distance(a: Vector, b: Vector) -> float:
    total = 0.0
    for k in range(len(a)):
        total += (b[k] - a[k]) * (b[k] - a[k])
    return total


@inline
def distance(a: Vector, b: Vector) -> float:
    return math.sqrt(squared_distance(a, b))


@inline
def interpolate(a: Vector, b: Vector, t: float, out: Vector) -> None:
    """The point a + t·(b − a). Coordinates that a and b share are kept exactly."""
    for k in range(len(out)):
        out[k] = a[k] + t * (b[k] - a[k])


@inline
def nearest_fraction(q: Vector, a: Vector, b: Vector) -> float:
    """How far along the segment from a to b it comes nearest to q."""
    along = squared = 0.0
    for k in range(len(q)):
        along += (q[k] - a[k]) * (b[k] - a[k])
        squared += (b[k] - a[k]) * (b[k] - a[k])
    return min(max(along / squared, 0.0), 1.0) if squared > 0.0 else 0.0


@inline
def squared_gap(q: Vector, a: Vector, b: Vector) -> float:
    """The squared distance from q to the segment from a to b."""
    t = nearest_fraction(q, a, b)
    total = 0.0
    for k in range(len(q)):
        offset = q[k] - a[k] - t * (b[k] - a[k])
        total += offset * offset
    return total
