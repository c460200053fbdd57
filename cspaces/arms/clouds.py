"""Shapes that come from a depth camera: its points, and the occupied cells of a map of them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.meshes import Compound
from pathopt.cspaces.arms.shapes import Shape, checked_length, inverse
from pathopt.cspaces.arms.solids.pieces import Pieces
from pathopt.cspaces.arms.solids.table import Core

MOST_POINTS = 10_000_000
RADIUS = 0.0025  # metres


@dataclass(frozen=True, eq=False)
class Cloud(Compound):
    """Something small at each of many points, of which there may be none."""

    points: ArrayLike = field(repr=False)

    def __len__(self) -> int:
        return len(np.asarray(self.points))

    def __bool__(self) -> bool:
        return True

    @property
    def core(self) -> Core:
        """An empty cloud is given a point, which `ArmSpace` lets everything touch."""
        return super().core if len(self) else Core((0, 0, 0), (0, 0, 0))

    def _depth(self, points: Matrix, reach: float) -> Vector:
        return super()._depth(points, reach) if len(self) else np.full(len(points), -np.inf)

    @property
    def reach(self) -> float:
        centre, radius = self.bounding_sphere
        return math.hypot(*centre) + radius

    @property
    def radii(self) -> ArrayLike:
        """How far each thing reaches from its point."""
        raise NotImplementedError

    def without(self, shapes: Iterable[Shape], within: float) -> Self:
        """The same, less the points whose balls or voxels may come this near to some shapes."""
        points, kept = np.asarray(self.points, np.float64), np.ones(len(self), np.bool_)
        reaches = np.broadcast_to(np.add(self.radii, within), len(self))
        reach, to_cloud = float(reaches.max(initial=0)), inverse(self.pose)
        for shape in (shape.moved(to_cloud) for shape in shapes):
            centre, radius = shape.bounding_sphere
            near = np.flatnonzero(cdist([centre], points)[0] <= radius + reach)
            kept[near] &= shape.depth(points[near], 2 * reach + 1e-3) < -reaches[near]
        return self._only(kept)

    def _only(self, kept: Flags) -> Self:
        return replace(self, points=np.asarray(self.points)[kept])

    def _checked_points(self) -> Matrix:
        points = inputs.floats("points", self.points)
        if points.size and (points.shape[-1:] != (3,) or points.ndim > 3):
            raise PathoptError(
                f"points must have shape (n, 3) or (height, width, 3), got {points.shape}"
            )
        if points.size > 3 * MOST_POINTS:
            raise PathoptError(f"a cloud may have {MOST_POINTS:,} points, got {points.size // 3:,}")
        return points.reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class PointCloud(Cloud):
    """A ball round each of many points. Every point counts: none is merged with another.

    Attributes:
        points: (n, 3) or (height, width, 3), in metres. Those with a NaN or an infinity, which is
            how cameras report no depth, are left out.
        radius: of each ball, in metres.
    """

    radius: float = RADIUS

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_length("radius", self.radius)
        points = self._checked_points()
        if not np.isfinite(points).all():
            x, y, z = np.isfinite(points).T
            points = points.compress(x & y & z, axis=0)
        self._keep("points", points)

    @property
    def radii(self) -> float:
        return self.radius

    def _pieces(self) -> tuple[Pieces, float]:
        points = np.asarray(self.points, np.float64)
        return Pieces(points, points), float(self.radius)


@dataclass(frozen=True, eq=False)
class Voxels(Cloud):
    """Cubes whose faces lie along the axes, such as an octomap's occupied cells.

    Attributes:
        points: (n, 3) centres, in metres.
        size: the side of every cube, or (n,) sides.
    """

    size: ArrayLike = field(repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        points, sides = self._checked_points(), inputs.floats("size", self.size)
        if sides.shape not in ((), (len(points),)) or (sides < 0).any():
            raise PathoptError(f"size must be one length, or one for each of {len(points)} points")
        self._keep("points", points)
        self._keep("size", np.broadcast_to(sides, len(points)))

    @property
    def radii(self) -> ArrayLike:
        return np.multiply(self.size, math.sqrt(3) / 2)

    def _only(self, kept: Flags) -> Self:
        return replace(self, points=np.asarray(self.points)[kept], size=np.asarray(self.size)[kept])

    def _pieces(self) -> tuple[Pieces, float]:
        centres, sides = np.asarray(self.points, np.float64), np.asarray(self.size, np.float64)
        return Pieces(centres - sides[:, None] / 2, centres + sides[:, None] / 2), 0.0
