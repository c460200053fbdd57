"""The pairs of solids whose spheres have met, so that their true shapes must decide."""

from typing import Annotated, Any, ClassVar

import numpy as np

from pathopt.core.arrays import Indices, layout
from pathopt.core.jit import Struct, inline

# ``a`` is one of the arm's solids. ``b`` is another, or −1 − an obstacle; and ``other`` likewise
# is a sphere or an obstacle. Masks have a bit for each lane.
_PAIR = np.dtype(
    [
        ("a", "i8"),
        ("b", "i8"),
        ("near", "i8"),  # their surfaces may touch
        ("boxed", "i8"),  # one may be wholly inside the other
        ("sphere", "i8"),  # of a, and what it has overlapped most
        ("other", "i8"),
        ("overlap", "f8"),
        ("next", "i8"),  # in its slot of the hash table
    ]
)
_SLOTS, _NONE = 512, -1


class ClosePairs(Struct):
    """The first ``size`` of ``rows``."""

    growing: ClassVar[tuple[str, ...]] = ("rows",)
    rows: Annotated[Any, layout(_PAIR)]
    size: int
    slots: Indices

    def __init__(self) -> None:
        self.rows, self.slots = np.zeros(64, _PAIR), np.full(_SLOTS, _NONE)

    @inline
    def clear(self) -> None:
        for i in range(self.size):
            self.slots[_slot(self.rows[i].a, self.rows[i].b)] = _NONE
        self.size = 0

    def add(self, a: int, b: int, near: int, boxed: int) -> int:
        """Note some lanes of a pair, and return its row."""
        i = self.slots[_slot(a, b)]
        while i != _NONE and (self.rows[i].a != a or self.rows[i].b != b):
            i = self.rows[i].next
        if i == _NONE:
            if self.size == len(self.rows):
                self.enlarge(self.size + 1)
            i, row = self.size, self.rows[self.size]
            row.a, row.b, row.near, row.boxed, row.overlap = a, b, 0, 0, -np.inf
            row.next, self.slots[_slot(a, b)], self.size = self.slots[_slot(a, b)], i, i + 1
        self.rows[i].near |= near
        self.rows[i].boxed |= boxed
        return int(i)

    @inline
    def note_overlap(self, i: int, sphere: int, other: int, overlap: float) -> None:
        row = self.rows[i]
        if overlap > row.overlap:
            row.sphere, row.other, row.overlap = sphere, other, overlap


@inline
def _slot(a: int, b: int) -> int:
    return (a * 37 + b) & (_SLOTS - 1)
