"""Shapes that are made of triangles."""

import math
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Blocks, Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.shapes import FARTHEST, Shape, checked_length, transform
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.solids.table import Core

MOST_TRIANGLES = 2_000_000

_CONE_ERROR = 5e-5  # metres
_FEWEST_SIDES, _MOST_SIDES = 16, 3000


@dataclass(frozen=True, eq=False)
class Compound(Shape):
    """A shape of many pieces. They are indexed when first needed, once for all its moved copies."""

    def __post_init__(self) -> None:
        _ = self.pose
        vars(self)["_built"] = []

    @property
    def core(self) -> Core:
        built: list[Core] = vars(self)["_built"]
        if not built:
            pieces, ball = self._pieces()
            low, high, origin = (p.tolist() for p in (pieces.low, pieces.high, pieces.tree.origin))
            built.append(Core(low, high, 0.0, ball, pieces, origin))
        return built[0]

    def _pieces(self) -> tuple[Pieces, float]:
        """The pieces, and the radius that they are grown by."""
        raise NotImplementedError

    def _depth(self, points: Matrix, reach: float) -> Vector:
        pieces, ball = self.core.pieces, self.core.ball
        assert pieces is not None
        return pieces.depths(points, reach + ball) + ball

    def _keep(self, name: str, array: Floats) -> None:
        """As a copy, since the caller may go on to change its own array."""
        if not max(array.max(initial=0), -array.min(initial=0)) < FARTHEST:
            inputs.finite(name, array)
            raise PathoptError(f"{name} must be under {FARTHEST:g} metres in size")
        vars(self)[name] = kept = array.copy()
        kept.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Mesh(Compound):
    """Triangles, and whatever they enclose. It may be concave, and may have holes.

    Attributes:
        triangles: (n, 3, 3) corners, in metres.
        solid: if false, only the surface counts, as for a room that is round the robot.
    """

    triangles: ArrayLike = field(repr=False)
    _: KW_ONLY
    solid: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        corners = inputs.floats("triangles", self.triangles)
        if corners.shape[1:] != (3, 3) or not len(corners):
            raise PathoptError(
                f"triangles must have shape (n, 3, 3), as vertices[faces] has; got {corners.shape}"
            )
        if len(corners) > MOST_TRIANGLES:
            raise PathoptError(
                f"a mesh may have {MOST_TRIANGLES:,} triangles, got {len(corners):,}"
            )
        self._keep("triangles", corners)

    @property
    def reach(self) -> float:
        corners = transform(self.pose, np.reshape(self.triangles, (-1, 3)))
        return float(np.linalg.norm(corners, axis=1).max())

    def _pieces(self) -> tuple[Pieces, float]:
        corners = np.asarray(self.triangles, np.float64)
        return Pieces(corners.min(axis=1), corners.max(axis=1), corners, solid=self.solid), 0.0


@dataclass(frozen=True, eq=False)
class Cone(Mesh):
    """A cone of this ``radius`` and ``length`` in metres, with its tip at z = length / 2.

    It is held as a pyramid of many sides that contains it.
    """

    triangles: ArrayLike = field(init=False, repr=False)
    radius: float
    length: float

    def __post_init__(self) -> None:
        radius = checked_length("radius", self.radius)
        half = checked_length("length", self.length) / 2
        sides = math.ceil(math.pi * math.sqrt(radius / (2 * _CONE_ERROR)))
        sides = min(max(sides, _FEWEST_SIDES), _MOST_SIDES)
        angles, corner = np.arange(sides) * math.tau / sides, radius / math.cos(math.pi / sides)
        rim = np.column_stack([corner * np.cos(angles), corner * np.sin(angles), [-half] * sides])
        vars(self)["triangles"] = np.concatenate([_fan(rim, half), _fan(rim[::-1], -half)])
        super().__post_init__()


def _fan(rim: Matrix, height: float) -> Blocks:
    apex = np.broadcast_to((0.0, 0.0, height), rim.shape)
    return np.stack([rim, np.roll(rim, -1, axis=0), apex], axis=1)
