"""Solids: the obstacles round an arm, the things that it carries, and its own links."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.solids.table import Core, as_row

FARTHEST = 1e9  # metres, so that squares fit single precision
_PLANE = 1e6  # metres from its centre to its edges


def pose(position: ArrayLike = (0, 0, 0), orientation: ArrayLike = (0, 0, 0, 1)) -> Matrix:
    """The 4×4 matrix for a position, and a quaternion in the order x, y, z, w."""
    quaternion, matrix = _numbers("orientation (x, y, z, w)", orientation, 4), np.eye(4)
    # Angles typed in its place would otherwise be taken for some other rotation.
    if not 0.9 < np.linalg.norm(quaternion) < 1.5:
        raise PathoptError(
            f"orientation must be a unit quaternion (x, y, z, w), got {quaternion.tolist()}"
        )
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    matrix[:3, 3] = _numbers("position", position, 3)
    return matrix


def inverse(matrices: Floats) -> Floats:
    """Of one 4×4 pose, or of each of many."""
    return np.asarray(np.linalg.inv(matrices), np.float64)


def transform(matrix: Floats, points: Floats) -> Floats:
    """(n, 3) points, moved by one 4×4 matrix; or (m, n, 3), by each of m."""
    return points @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """A solid at a pose. Lengths are in metres.

    Attributes:
        position: (3,), of its centre.
        orientation: a quaternion in the order x, y, z, w.
        name: for messages and ``ignore_pairs``.
    """

    position: ArrayLike = (0.0, 0.0, 0.0)
    orientation: ArrayLike = (0.0, 0.0, 0.0, 1.0)
    name: str = ""

    def __post_init__(self) -> None:
        _ = self.pose

    @cached_property
    def pose(self) -> Matrix:
        """Its position and orientation, as a 4×4 matrix."""
        return pose(self.position, self.orientation)

    @property
    def reach(self) -> float:
        """A bound on its distance from the origin of the frame that it is placed in."""
        raise NotImplementedError

    @property
    def core(self) -> Core:
        """Its geometry, for kernels."""
        raise NotImplementedError

    @cached_property
    def row(self) -> bytes:
        """Its pose and its core, ready for a table of solids."""
        return as_row(self.core, self.pose)

    @property
    def bounding_sphere(self) -> tuple[Vector, float]:
        """The centre and radius of a sphere that contains it."""
        low, high, disc, ball, _, origin = self.core
        centre = transform(self.pose, np.add(low, high)[None] / 2 + origin)[0]
        return centre, math.dist(low, high) / 2 + disc + ball

    def depth(self, points: Matrix, reach: float = math.inf) -> Vector:
        """How far inside each of (n, 3) points is; negative if it is outside.

        Where the surface is farther than ``reach``, the result may be cut off at that.
        """
        return self._depth((points - self.pose[:3, 3]) @ self.pose[:3, :3], reach)

    def _depth(self, points: Matrix, reach: float) -> Vector:
        raise NotImplementedError

    def placed(self, position: ArrayLike, orientation: ArrayLike | None = None) -> Self:
        """This shape at another position, and perhaps another orientation."""
        orientation = self.orientation if orientation is None else orientation
        return self._with(
            position=position, orientation=orientation, pose=pose(position, orientation)
        )

    def named(self, name: str) -> Self:
        """This shape under another name."""
        return self._with(name=name)

    def _with(self, **values: Any) -> Self:
        """Unlike ``dataclasses.replace``, this keeps a mesh's or a cloud's spatial index."""
        twin = copy(self)
        vars(twin).update(values)
        vars(twin).pop("row", None)
        return twin

    def moved(self, by: Matrix) -> Self:
        """This shape, moved by a 4×4 transform."""
        matrix = by @ self.pose
        quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat()
        return self.placed(matrix[:3, 3].tolist(), quaternion.tolist())


class RoundedBox(NamedTuple):
    """A box, widened by a disc in its xy plane, and then by a ball. Each primitive is one."""

    half: tuple[float, float, float]
    disc: float = 0.0
    ball: float = 0.0

    @property
    def extents(self) -> Vector:
        """Half the sides of the box that holds it."""
        return np.add(self.half, (self.disc, self.disc, 0.0)) + self.ball

    def depth(self, points: Matrix) -> Vector:
        """How far inside each point is, in the shape's own frame; negative if it is outside."""
        beyond = np.abs(points) - self.half
        if self.disc:
            beyond = np.column_stack([np.hypot(*points[:, :2].T) - self.disc, beyond[:, 2]])
        outside = np.linalg.norm(beyond.clip(min=0), axis=1)
        return np.asarray(self.ball - outside - beyond.max(axis=1).clip(max=0))


@dataclass(frozen=True, eq=False)
class Primitive(Shape):
    """A sphere, box, cylinder, capsule or plane."""

    def __post_init__(self) -> None:
        _ = self.pose, self.rounded_box

    @cached_property
    def rounded_box(self) -> RoundedBox:
        return self._as_rounded_box()

    @property
    def reach(self) -> float:
        return math.hypot(*self.pose[:3, 3]) + math.hypot(*self.rounded_box.extents)

    @cached_property
    def core(self) -> Core:
        (x, y, z), disc, ball = self.rounded_box
        return Core((-x, -y, -z), (x, y, z), disc, ball)

    def _depth(self, points: Matrix, reach: float) -> Vector:
        return self.rounded_box.depth(points)

    def _as_rounded_box(self) -> RoundedBox:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Sphere(Primitive):
    """A ball of this ``radius``, in metres."""

    radius: float

    def _as_rounded_box(self) -> RoundedBox:
        return RoundedBox((0.0, 0.0, 0.0), ball=checked_length("radius", self.radius))


@dataclass(frozen=True, eq=False)
class Box(Primitive):
    """A box whose ``size`` is its three full sides, in metres."""

    size: ArrayLike

    def _as_rounded_box(self) -> RoundedBox:
        x, y, z = (
            checked_length("size", side) / 2 for side in _numbers("size", self.size, 3).tolist()
        )
        return RoundedBox((x, y, z))


@dataclass(frozen=True, eq=False)
class Cylinder(Primitive):
    """A cylinder of this ``radius`` and full ``length`` in metres, along its own z axis."""

    radius: float
    length: float

    def _as_rounded_box(self) -> RoundedBox:
        half = checked_length("length", self.length) / 2
        return RoundedBox((0.0, 0.0, half), disc=checked_length("radius", self.radius))


@dataclass(frozen=True, eq=False)
class Capsule(Primitive):
    """All points within ``radius`` of a segment of this ``length`` along its own z."""

    radius: float
    length: float

    def _as_rounded_box(self) -> RoundedBox:
        half = checked_length("length", self.length) / 2
        return RoundedBox((0.0, 0.0, half), ball=checked_length("radius", self.radius))


@dataclass(frozen=True, eq=False)
class Plane(Primitive):
    """Its own xy plane, which has no thickness and no edge: a floor or a wall."""

    def _as_rounded_box(self) -> RoundedBox:
        return RoundedBox((_PLANE, _PLANE, 0.0))


def _numbers(name: str, value: ArrayLike, count: int) -> Vector:
    array = inputs.floats(name, value)
    if array.shape != (count,) or not np.abs(array).max() < FARTHEST:
        raise PathoptError(f"{name} must be {count} numbers under {FARTHEST:g}, got {value!r}")
    return array


def checked_length(name: str, value: Any) -> float:
    """A length in metres that the user gave, once it has been checked."""
    if inputs.non_negative(name, value) >= FARTHEST:
        raise PathoptError(f"{name} must be under {FARTHEST:g}, got {value!r}")
    return float(value)
