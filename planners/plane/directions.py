"""A set of directions in the plane, which shrinks."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import layout
from pathopt.core.jit import Struct, inline

_INTERVAL = np.dtype([("low", "f8"), ("high", "f8")])


@inline
def wrapped(angle: float) -> float:
    """The same direction, from 0 to 2π."""
    return angle - math.tau * math.floor(angle * (1 / math.tau))


class Directions(Struct):
    """Disjoint intervals of angles, in order, measured anticlockwise from ``base``."""

    growing = ("intervals",)
    intervals: Annotated[Any, layout(_INTERVAL)]
    size: int
    base: float

    def __init__(self) -> None:
        self.intervals = np.zeros(256, _INTERVAL)

    def reset(self, base: float, width: float) -> None:
        self.base, self.size = base, 1
        self.intervals[0].low, self.intervals[0].high = 0.0, width

    def clear(self) -> None:
        self.size = 0

    def meets(self, low: float, width: float) -> bool:
        """Does it hold any direction from ``low`` to ``low + width``?"""
        low = wrapped(low - self.base)
        first = self._first_reaching(low)
        if first < self.size and self.intervals[first].low <= low + width:
            return True
        return self.size > 0 and self.intervals[0].low <= low + width - math.tau

    def remove(self, low: float, width: float) -> None:
        low = wrapped(low - self.base)
        if width > 0.0:
            self._cut(low, low + width)
        if low + width > math.tau:
            self._cut(-1.0, low + width - math.tau)

    def _cut(self, low: float, high: float) -> None:
        first = end = self._first_reaching(low)
        while end < self.size and self.intervals[end].low < high:
            end += 1
        if end == first:
            return
        lowest, highest = self.intervals[first].low, self.intervals[end - 1].high
        self._shift(end, first + (lowest < low) + (highest > high))
        if lowest < low:
            self.intervals[first].high = low
            first += 1
        if highest > high:
            self.intervals[first].low, self.intervals[first].high = high, highest

    def _shift(self, source: int, target: int) -> None:
        """Move the intervals from one index on, so that they begin at another."""
        count = self.size - source
        self.size = target + count
        if self.size > len(self.intervals):
            self.enlarge(self.size)
        for n in range(count if source != target else 0):
            i = n if target < source else count - 1 - n
            self.intervals[target + i] = self.intervals[source + i]

    @inline
    def _first_reaching(self, angle: float) -> int:
        first, end = 0, self.size
        while first < end:
            middle = (first + end) >> 1
            if self.intervals[middle].high < angle:
                first = middle + 1
            else:
                end = middle
        return first
