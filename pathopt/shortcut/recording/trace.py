"""The record of a run, check by check."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from pathopt.core.arrays import Flags, Indices, Vector, layout
from pathopt.core.jit import Struct, inline

ROW = np.dtype(
    [
        ("length", "f8"),
        ("checked", "f8"),
        ("cost", "f8"),
        ("gain", "f8"),
        ("states", "i8"),
        ("chance", "f4"),
        ("move", "i2"),
        ("free", "?"),
    ],
    align=True,
)
NO_MOVE = -1


class Trace:
    """A run's history, as (checks + 1,) arrays. Entry k is the state after k motion checks."""

    __slots__ = ("move_names", "rows")

    def __init__(self, rows: Any, moves: Sequence[str]) -> None:
        self.rows, self.move_names = rows, moves

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def length(self) -> Vector:
        """The path's length."""
        return np.array(self.rows["length"])

    @property
    def checked(self) -> Vector:
        """The total length of the segments checked."""
        return np.array(self.rows["checked"])

    @property
    def state_checks(self) -> Indices:
        """How many single configurations have been tested."""
        return np.array(self.rows["states"])

    @property
    def cost(self) -> Vector:
        """The total price of the checks."""
        return np.array(self.rows["cost"])

    @property
    def utility(self) -> Vector:
        """What the path has gained (in length, or in your ``cost``), less that price."""
        return np.array(self.rows["gain"] - self.rows["cost"])

    @property
    def free(self) -> Flags:
        """Whether check k passed."""
        return np.array(self.rows["free"])

    @property
    def move(self) -> NDArray[np.str_]:
        """The name of the move that check k was for; empty if it verified an edge of the path."""
        names = [*self.move_names, ""]
        return np.array([names[kind] for kind in self.rows["move"].tolist()])

    @property
    def chance(self) -> Vector:
        """How likely check k was thought to pass; NaN if it was for no move."""
        return self.rows["chance"].astype(np.float64)  # type: ignore[no-any-return]


class TraceLog(Struct):
    """The traces of a batch of paths, end to end. The last row is the current state."""

    growing = ("rows",)
    rows: Annotated[Any, layout(ROW)]
    size: int

    def __init__(self, capacity: int) -> None:
        self.rows = np.empty(capacity, ROW)

    @inline
    def _append(self, length: float, checked: float, cost: float, gain: float) -> None:
        if self.size == len(self.rows):
            self.enlarge(self.size + 1)
        row = self.rows[self.size]
        row.length, row.checked, row.cost, row.gain = length, checked, cost, gain
        row.states, row.chance, row.move, row.free = 0, math.nan, NO_MOVE, True
        self.size += 1

    def to_array(self) -> Any:
        # As bytes, because NumPy copies padded records field by field.
        return np.frombuffer(self.rows[: self.size].tobytes(), ROW)

    def clear(self) -> None:
        self.size = 0

    def begin(self, length: float) -> None:
        self._append(length, 0.0, 0.0, 0.0)

    @inline
    def check(self, length: float, price: float, free: bool, states: int) -> None:
        now = self.rows[self.size - 1]
        self._append(now.length, now.checked + length, now.cost + price, now.gain)
        row = self.rows[self.size - 1]
        row.free, row.states = free, states

    @inline
    def attribute(self, move: int, chance: float) -> None:
        row = self.rows[self.size - 1]
        row.move, row.chance = move, chance

    @inline
    def change(self, longer: float, costlier: float) -> None:
        self.rows[self.size - 1].length += longer
        self.rows[self.size - 1].gain -= costlier
