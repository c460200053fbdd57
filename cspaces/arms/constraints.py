"""What a link must keep to along a whole motion, besides being free."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.goals import PoseGoal, unit

WALL = 3.0  # the outer radius of a `Straight`'s tube, in tolerances
_FINEST_ANGLE, _FINEST_LENGTH = 1e-3, 2e-4


@dataclass(frozen=True, eq=False)
class Upright:
    """A link's axis stays within an angle of a direction, as a carried cup's must.

    Attributes:
        axis: (3,), in the link's frame.
        direction: (3,), in the world's.
        tolerance: the angle, in radians.
    """

    link: str
    axis: ArrayLike = (0.0, 0.0, 1.0)
    direction: ArrayLike = (0.0, 0.0, 1.0)
    tolerance: float = 0.1

    def __post_init__(self) -> None:
        vars(self).update(axis=unit("axis", self.axis), direction=unit("direction", self.direction))
        if not _FINEST_ANGLE <= inputs.positive("tolerance", self.tolerance) < math.pi:
            raise PathoptError(
                f"tolerance must be from {_FINEST_ANGLE:g} to π radians, got {self.tolerance:g}"
            )

    @property
    def orientation(self) -> Vector:
        """A quaternion that turns the axis into the direction."""
        turn, _ = Rotation.align_vectors(np.array([self.direction]), np.array([self.axis]))
        return np.asarray(turn.as_quat())

    def tilts(self, poses: Floats) -> Floats:
        """The angles, for (…, 4, 4) poses of the link."""
        axes = poses[..., :3, :3] @ np.asarray(self.axis)
        chords = np.linalg.norm(axes - np.asarray(self.direction), axis=-1)
        return np.asarray(2 * np.arcsin((chords / 2).clip(max=1)))

    def describe_breach(self, pose: Matrix) -> str:
        """What is wrong with a pose of the link, or nothing."""
        tilt = float(self.tilts(pose))
        cause = (
            f"tilted: {self.link!r} is {tilt:.3g} rad from upright, but may be {self.tolerance:g}"
        )
        return cause if tilt > 0.99 * self.tolerance else ""


@dataclass(frozen=True, eq=False)
class Straight:
    """A link comes to a pose, or leaves it, only along a straight line and without turning.

    The line is inside a thin tube, open at its far end, whose wall the link's point may not cross.

    Attributes:
        goal: the pose. The link may still turn about a ``free_axis``.
        offset: (3,) metres in the world's frame, from the pose to the far end of the line.
        tolerance: how far the link's point may be from the line, in metres.
        angle: how far it may turn, in radians, beyond the goal's own tolerance.
    """

    goal: PoseGoal
    offset: ArrayLike
    _: KW_ONLY
    tolerance: float = 0.001
    angle: float = 0.01

    def __post_init__(self) -> None:
        if not isinstance(self.goal, PoseGoal):
            raise PathoptError(f"goal must be a PoseGoal, as from space.pose_of; got {self.goal!r}")
        unit("offset", self.offset)
        vars(self).update(offset=inputs.point("offset", self.offset, 3))
        if (
            inputs.positive("tolerance", self.tolerance) < _FINEST_LENGTH
            or inputs.positive("angle", self.angle) < _FINEST_ANGLE
        ):
            raise PathoptError(
                f"tolerance must be at least {_FINEST_LENGTH:g}, and angle {_FINEST_ANGLE:g}"
            )
        if np.max(self.goal.position_tolerance) > max(self.tolerance, 0.001):
            raise PathoptError("the goal's position_tolerance must be within the line's tolerance")

    @property
    def link(self) -> str:
        """The link that it is for."""
        return self.goal.link

    @property
    def most_turn(self) -> float:
        """The angle by which the link may be off the goal's orientation."""
        return min(self.angle + self.goal.orientation_tolerance, math.pi)

    @property
    def exit(self) -> Vector:
        """The offset of a point on the line that is well out of the tube."""
        return np.add(self.offset, unit("offset", self.offset) * (WALL + 2) * self.tolerance)

    def places(self, poses: Floats) -> Floats:
        """How far toward the exit (…, 4, 4) poses of the link are, from 0 to 1; NaN outside."""
        offsets = self.goal.errors(poses)[0]
        shares = (offsets @ self.exit / (self.exit @ self.exit)).clip(0, 1)
        gaps = np.linalg.norm(offsets - shares[..., None] * self.exit, axis=-1)
        return np.where(gaps < WALL * self.tolerance, shares, np.nan)

    def describe_breach(self, pose: Matrix) -> str:
        """What may be wrong with a pose of the link, or nothing."""
        cause = f"beside the straight line of {self.link!r}, but off it or turned"
        return "" if np.isnan(self.places(pose)) else cause


Constraint = Upright | Straight
