"""A priority queue for kernels."""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import layout
from pathopt.core.jit import Struct, inline

_ENTRY = np.dtype([("key", "f8"), ("item", "i8")])


class Heap(Struct):
    """A binary heap of integers, the one with the least key first."""

    growing = ("entries",)
    entries: Annotated[Any, layout(_ENTRY)]
    size: int

    def __init__(self) -> None:
        self.entries = np.empty(1024, _ENTRY)

    @inline
    def clear(self) -> None:
        self.size = 0

    @inline
    def least_key(self) -> float:
        """Infinity, if the heap is empty."""
        return float(self.entries[0].key) if self.size else math.inf

    def push(self, key: float, item: int) -> None:
        if self.size == len(self.entries):
            self.enlarge(self.size + 1)
        self.size += 1
        self._sift_up(self.size - 1, key, item)

    def pop(self) -> int:
        """The hole sinks to a leaf, which takes one comparison a level, and the last fills it."""
        entries, hole = self.entries, 0
        self.size -= 1
        first, last = entries[0].item, entries[self.size]
        while 2 * hole + 1 < self.size:
            child = 2 * hole + 1
            child += entries[child + 1].key < entries[child].key
            entries[hole] = entries[child]
            hole = child
        self._sift_up(hole, last.key, last.item)
        return int(first)

    @inline
    def _sift_up(self, hole: int, key: float, item: int) -> None:
        entries = self.entries
        while hole > 0 and entries[(hole - 1) >> 1].key > key:
            entries[hole] = entries[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        entries[hole].key, entries[hole].item = key, item
