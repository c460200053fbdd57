"""A list of configurations that a kernel can append to."""

from typing import ClassVar

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import Struct, inline


class PointList(Struct):
    """The first ``size`` rows of ``points``.

    A subclass may add arrays to ``growing`` that have a row for each point.
    """

    growing: ClassVar[tuple[str, ...]] = ("points",)
    points: Matrix
    size: int

    def __init__(self, dimension: int, capacity: int = 64) -> None:
        self.points = np.empty((capacity, dimension))

    @inline
    def clear(self) -> None:
        self.size = 0

    @inline
    def truncate(self, size: int) -> None:
        self.size = size

    @inline
    def reserve(self, size: int) -> None:
        if size > len(self.points):
            self.enlarge(size)

    @inline
    def append(self, q: Vector) -> int:
        index = self.size
        self.reserve(index + 1)
        for k in range(len(q)):
            self.points[index, k] = q[k]
        self.size += 1
        return index

    def reverse(self) -> None:
        for i in range(self.size // 2):
            a, b = self.points[i], self.points[self.size - 1 - i]
            for k in range(len(a)):
                a[k], b[k] = b[k], a[k]

    def to_array(self) -> Matrix:
        return self.points[: self.size].copy()
