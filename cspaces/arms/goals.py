"""Where a link should be."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.shapes import pose

FINEST = 2e-5  # metres or radians, that single precision can keep to


@dataclass(frozen=True, eq=False)
class PoseGoal:
    """A pose of a link in the world, with tolerances. Lengths are in metres, and angles in radians.

    Attributes:
        position: (3,).
        orientation: a quaternion (x, y, z, w). With None, any will do.
        position_tolerance: a distance; or (3,) distances along the world's axes.
        orientation_tolerance: the angle of the rotation that is left.
        free_axis: (3,), in the link's frame. The link may be turned about it by any angle.
        offset: (3,), in the link's frame: the point that must be at ``position``, such as a tool's.

    >>> down = PoseGoal("hand", (0.5, 0, 0.2), (1, 0, 0, 0), free_axis=(0, 0, 1))
    >>> down.contains(pose((0.5, 0, 0.2), (0, 1, 0, 0)))
    np.True_
    """

    link: str
    position: ArrayLike
    orientation: ArrayLike | None = None
    _: KW_ONLY
    position_tolerance: ArrayLike = 0.001
    orientation_tolerance: float = 0.001
    free_axis: ArrayLike | None = None
    offset: ArrayLike = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        _ = self.pose, self.tool
        spans = inputs.finite(
            "position_tolerance", inputs.floats("position_tolerance", self.position_tolerance)
        )
        angle = inputs.positive("orientation_tolerance", self.orientation_tolerance)
        if spans.shape not in ((), (3,)) or min(spans.min(), angle) < FINEST:
            raise PathoptError(
                f"tolerances must be at least {FINEST:g}, and position_tolerance one number or "
                f"three; got {self.position_tolerance!r} and {angle:g}"
            )
        if self.axis is not None and self.orientation is None:
            raise PathoptError("free_axis needs an orientation, which says where that axis points")

    @cached_property
    def pose(self) -> Matrix:
        """Its position and orientation, as a 4×4 matrix."""
        return pose(self.position, (0, 0, 0, 1) if self.orientation is None else self.orientation)

    @cached_property
    def tool(self) -> Matrix:
        """The 4×4 pose of ``offset`` in the link."""
        return pose(inputs.point("offset", self.offset, 3))

    @cached_property
    def axis(self) -> Vector | None:
        """``free_axis``, as a unit vector."""
        return None if self.free_axis is None else unit("free_axis", self.free_axis)

    def errors(self, poses: Floats) -> tuple[Floats, Floats]:
        """For (…, 4, 4) poses of the link: (…, 3) offsets from the position, and (…) angles."""
        placed, wanted = poses @ self.tool, self.pose[:3, :3]
        turns = placed[..., :3, :3] - wanted
        if self.axis is not None:
            chords = np.linalg.norm(turns @ self.axis, axis=-1)
        else:
            chords = (
                np.linalg.norm(turns, axis=(-2, -1)) / math.sqrt(2) * (self.orientation is not None)
            )
        return placed[..., :3, 3] - self.pose[:3, 3], 2 * np.arcsin((chords / 2).clip(max=1))

    def contains(self, poses: Floats) -> Flags:
        """Which of some (…, 4, 4) poses of the link are within the tolerances?"""
        (offsets, angles), spans = self.errors(poses), np.asarray(self.position_tolerance)
        loads = (
            np.abs(offsets / spans).max(axis=-1)
            if spans.ndim
            else np.linalg.norm(offsets, axis=-1) / spans
        )
        return (loads <= 1) & (angles <= self.orientation_tolerance)  # type: ignore[no-any-return]


def unit(name: str, value: ArrayLike) -> Vector:
    """A direction that the user gave."""
    vector = inputs.point(name, value, 3)
    if not (length := np.linalg.norm(vector)) > 0:
        raise PathoptError(f"{name} must be a direction, got {vector.tolist()}")
    return np.asarray(vector / length)


def as_pose_goals(value: object) -> list[PoseGoal] | None:
    """One or several as a list; or None if the value is something else."""
    goals = list(value) if isinstance(value, Sequence) else [value]
    if not any(isinstance(goal, PoseGoal) for goal in goals):
        return None
    if not all(isinstance(goal, PoseGoal) for goal in goals):
        raise PathoptError("goals must be all poses or all configurations")
    return goals  # type: ignore[return-value]
