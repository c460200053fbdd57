"""The record of a run, check by check."""

from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Vector, layout
from pathopt.core.compile import inline
from pathopt.core.struct import Struct

_ROW = np.dtype([("length", "f8"), ("checked", "f8"), ("cost", "f8"), ("gain", "f8")])


class Trace:
    """Arrays whose entry k is the state after k motion checks. Entry 0 is the input's."""

    __slots__ = ("_rows",)

    def __init__(self, rows: Any) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def length(self) -> Vector:
        """The path's length."""
        return np.array(self._rows["length"])

    @property
    def checked(self) -> Vector:
        """The total length of the segments checked."""
        return np.array(self._rows["checked"])

    @property
    def cost(self) -> Vector:
        """The total price of the checks."""
        return np.array(self._rows["cost"])

    @property
    def utility(self) -> Vector:
        """What the path has gained (in length, or in your ``cost``), less that price."""
        return np.array(self._rows["gain"] - self._rows["cost"])


class TraceLog(Struct):
    """The traces of a batch of paths, end to end. The last row is the current state."""

    growing = ("rows",)
    rows: Annotated[Any, layout(_ROW)]
    size: int

    def __init__(self, capacity: int) -> None:
        self.rows = np.empty(capacity, _ROW)

    @inline
    def _append(self, length: float, checked: float, cost: float, gain: float) -> None:
        if self.size == len(self.rows):
            self.enlarge(self.size + 1)
        row = self.rows[self.size]
        row.length, row.checked, row.cost, row.gain = length, checked, cost, gain
        self.size += 1

    def begin(self, length: float) -> None:
        self._append(length, 0.0, 0.0, 0.0)

    def check(self, length: float, price: float) -> None:
        now = self.rows[self.size - 1]
        self._append(now.length, now.checked + length, now.cost + price, now.gain)

    @inline
    def change(self, longer: float, dearer: float) -> None:
        self.rows[self.size - 1].length += longer
        self.rows[self.size - 1].gain -= dearer
