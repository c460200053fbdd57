"""A table of solids, each placed in some frame.

A solid is a *core* grown by a ball. The core is a shape's `Pieces`; or else it is a box, widened by
a disc in its xy plane, which is what every primitive is.
"""

import functools
import struct
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Protocol, cast

import numpy as np

from pathopt.core.arrays import Floats, Matrix, layout
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.vectors import DOUBLE_POINT, FRAME, Point, double, numbers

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
_UNMOVED = np.eye(4)
_ROW = struct.Struct("20dq")
PRIMITIVE = 0  # stands for the pieces of a solid that has none


class Core(NamedTuple):
    """A solid in its shape's own frame. ``low`` and ``high`` are relative to ``origin``."""

    low: Sequence[float]
    high: Sequence[float]
    disc: float = 0.0
    ball: float = 0.0
    pieces: Pieces | None = None
    origin: Sequence[float] = (0.0, 0.0, 0.0)


class HasRow(Protocol):
    @property
    def core(self) -> Core: ...

    @property
    def row(self) -> bytes: ...


def as_row(core: Core, pose: Matrix) -> bytes:
    """A row of `SOLID`, for a shape at a pose. Its ``pieces`` says only whether it has any."""
    (u, v, w, origin), low, high = pose[:3].T.tolist(), core.low, core.high
    origin = origin if core.pieces is None else (origin + pose[:3, :3] @ core.origin).tolist()
    return _ROW.pack(
        *u, *v, *w, *origin, *low, *high, core.disc, core.ball, core.pieces is not None
    )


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
    def of(shapes: Sequence[HasRow], frames: Floats = _UNMOVED) -> "Solids":
        """Shapes that are placed in frames: at one 4×4 pose, or at one for each."""
        each = np.frombuffer(bytearray().join([shape.row for shape in shapes]), SOLID)
        poses = numbers(each["pose"]) @ frames[..., :3, :3].mT
        poses[:, 3] += frames[..., :3, 3]
        each["pose"] = poses.reshape(-1, 12).view(FRAME)[:, 0]
        compound = np.flatnonzero(each["pieces"])
        each["pieces"][compound] = 1 + np.arange(len(compound))
        return Solids(each, [cast(Pieces, shapes[i].core.pieces) for i in compound.tolist()])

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
