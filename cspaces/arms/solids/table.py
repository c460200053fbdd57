"""A table of solids, each placed in some frame.

A solid is a *core* grown by a ball. The core is a shape's `Pieces`; or else it is a box, widened by
a disc in its xy plane, which is what every primitive is.
"""

import functools
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from pathopt.core.arrays import Blocks, Matrix, layout
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.vectors import DOUBLE_POINT, FRAME, Point, double, frame_records, records

SOLID = np.dtype(
    [
        ("pose", FRAME),
        ("low", DOUBLE_POINT),
        ("high", DOUBLE_POINT),
        ("disc", "f8"),
        ("ball", "f8"),
        ("pieces", "i8"),
    ]
)
PRIMITIVE = 0  # stands for the pieces of a solid that has none


class Core(NamedTuple):
    """A solid in its shape's own frame. ``low`` and ``high`` are relative to ``origin``."""

    low: Sequence[float]
    high: Sequence[float]
    disc: float = 0.0
    ball: float = 0.0
    pieces: Pieces | None = None
    origin: Sequence[float] = (0.0, 0.0, 0.0)


class HasCore(Protocol):
    @property
    def core(self) -> Core: ...


class Solid(NamedTuple):
    """A row of the table, as kernels pass it round."""

    low: Point
    high: Point
    disc: float
    ball: float
    pieces: Pieces
    root: int  # of the hierarchy; the only piece, if it is a primitive
    is_primitive: bool


class Solids(Struct):
    """Threads share it."""

    each: Annotated[Any, layout(SOLID)]
    pieces: tuple[Pieces, ...]

    def __init__(self, each: Any, pieces: Sequence[Pieces]) -> None:
        self.each, self.pieces = each, (_no_pieces(), *pieces)

    @staticmethod
    def of(shapes: Sequence[HasCore], poses: Blocks) -> "Solids":
        """Shapes at (n, 4, 4) poses."""
        cores, each = [shape.core for shape in shapes], np.zeros(len(shapes), SOLID)
        table: Matrix = np.reshape(
            [(*c.low, *c.high, *c.origin, c.disc, c.ball, c.pieces is not None) for c in cores],
            (-1, 12),
        )
        lows, highs, origins, (discs, balls, has_pieces) = *np.hsplit(table[:, :9], 3), table.T[9:]
        poses = poses.copy()
        poses[:, :3, 3] += np.einsum("nij,nj->ni", poses[:, :3, :3], origins)
        each["pose"], each["disc"], each["ball"] = frame_records(poses), discs, balls
        each["low"], each["high"] = records(lows, DOUBLE_POINT), records(highs, DOUBLE_POINT)
        each["pieces"] = has_pieces * has_pieces.cumsum()
        return Solids(each, [core.pieces for core in cores if core.pieces is not None])

    def joined(self, other: "Solids") -> "Solids":
        """These solids, and then the other's."""
        more = other.each.copy()
        more["pieces"] += (more["pieces"] != PRIMITIVE) * (len(self.pieces) - 1)
        return Solids(np.concatenate([self.each, more]), (*self.pieces[1:], *other.pieces[1:]))

    @inline
    def solid(self, index: int) -> Solid:
        row = self.each[index]
        pieces, is_primitive = self.pieces[row.pieces], row.pieces == PRIMITIVE
        root = 0 if is_primitive else pieces.tree.root
        low, high = double(row.low), double(row.high)
        return Solid(low, high, row.disc, row.ball, pieces, root, is_primitive)


@functools.cache
def _no_pieces() -> Pieces:
    """One piece that is never looked at."""
    return Pieces(np.zeros((1, 3)), np.zeros((1, 3)))
