"""The steps from a short path to a table for a controller, in one call."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces import Space, VehicleSpace
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.fastest import fastest
from pathopt.trajectory.limits import coordinate_limits, is_arm
from pathopt.trajectory.polylines import headings, resample
from pathopt.trajectory.rounding import round_corners
from pathopt.trajectory.spacing import spaced
from pathopt.trajectory.timing import NOT_FOR_AN_ARM, timed
from pathopt.trajectory.track import FINE, Track
from pathopt.trajectory.trajectory import DT, Trajectory

_FOR_FASTEST = {
    "max_velocity",
    "max_acceleration",
    "max_jerk",
    "start_velocity",
    "start_acceleration",
}
_NEEDS_BOTH = (
    "timing needs both --max-velocity and --max-acceleration, or both --max-speed and "
    "--max-acceleration (in Python, max_velocity=, max_speed= and max_acceleration=)"
)


class Finished(NamedTuple):
    """The result of `Finishing.apply`.

    Attributes:
        path: (n, d), the rounded or resampled path.
        columns: the table, with m rows: ``position`` (m, d); if timed, ``time`` (m,), ``velocity``
            and ``acceleration``; and ``heading`` (m,) in radians, if that was asked for.
        curve: if the corners were rounded.
        trajectory: if the path was timed.
    """

    path: Matrix
    columns: dict[str, Floats]
    curve: Curve | Track | None
    trajectory: Trajectory | None


@dataclass(frozen=True, kw_only=True)
class Finishing:
    """Rounds a path's corners, then resamples or times it, as ``pathopt smooth`` does.

    Attributes:
        rounded: whether to round the corners. By default they are rounded if the path is timed.
        step: add points that are at most this far apart.
        even: with ``step``, space them evenly, as `spaced` does. A vehicle's always are.
        headings: add the direction of travel, or a vehicle's yaw.
        max_velocity: one limit, or (d,) limits, in units a second. It asks for timing.
        max_speed: the overall limit, which asks for timing instead. It and the next four are as
            for `timed`.
        max_acceleration: in units a second squared.
        max_yaw_rate: in radians a second.
        max_lateral_acceleration: across the path.
        start_speed: along the path.
        dt: the seconds between timed rows; 0.01 by default.
        fastest: time it with `fastest`, which may leave the path. ``max_jerk`` and
            ``start_acceleration`` ask for that too.
        max_jerk: for `fastest`.
        start_velocity: (d,), for either.
        start_acceleration: (d,), for `fastest`.
        max_tool_speed: for `timed`, as is ``tool``.
        tool: the link whose speed is limited.
    """

    rounded: bool | None = None
    step: float | None = None
    even: bool = False
    headings: bool = False
    max_velocity: ArrayLike | None = None
    max_speed: float | None = None
    max_acceleration: ArrayLike | None = None
    max_yaw_rate: float | None = None
    max_lateral_acceleration: float | None = None
    start_speed: float = 0.0
    dt: float | None = None
    fastest: bool = False
    max_jerk: ArrayLike | None = None
    start_velocity: ArrayLike | None = None
    start_acceleration: ArrayLike | None = None
    max_tool_speed: float | None = None
    tool: str | None = None

    def __post_init__(self) -> None:
        if not self.is_timed:
            return
        has_both = self.max_velocity is not None and self.max_speed is not None
        if has_both or (self.max_speed is not None and self.max_acceleration is None):
            raise PathoptError(_NEEDS_BOTH)
        if self.step is not None:
            raise PathoptError("a timed path has a row every dt seconds, so give no --step")
        inputs.positive("dt", DT if self.dt is None else self.dt)
        on_path = [f"--{n.replace('_', '-')}" for n in self._limits if n not in _FOR_FASTEST]
        on_path += [] if self.rounded is None else ["--round" if self.rounded else "--no-round"]
        if self.leaves_path and on_path:
            raise PathoptError(
                f"{on_path[0]} is for a motion that keeps to its path, so it does not go with "
                "--fastest, --max-jerk or --start-acceleration"
            )
        if self.max_speed is None and not self.leaves_path:
            require("toppra", extra="timing")

    @property
    def _limits(self) -> dict[str, Any]:
        """The arguments for `timed` or `fastest` that were given."""
        given = {n: v for n, v in vars(self).items() if n.startswith(("max_", "start_", "tool"))}
        given["start_speed"] = self.start_speed or None
        return {name: value for name, value in given.items() if value is not None}

    @property
    def is_timed(self) -> bool:
        """Whether it makes a trajectory."""
        return bool(self.fastest or self._limits) or self.dt is not None

    @property
    def leaves_path(self) -> bool:
        """Whether it times with `fastest`."""
        return self.fastest or self.max_jerk is not None or self.start_acceleration is not None

    def require_limits(self, space: Space) -> None:
        """Refuse a timing for which neither it nor the space has enough limits."""
        if self.max_speed is not None and is_arm(space):
            raise PathoptError(NOT_FOR_AN_ARM)
        if self.is_timed and self.max_speed is None:
            given = self.max_velocity, self.max_acceleration
            if any(limit is None for limit in given) and not is_arm(space):
                raise PathoptError(_NEEDS_BOTH)
            coordinate_limits(space, space.dimension, *given)

    @property
    def rounds(self) -> bool:
        """Whether it rounds the corners."""
        return self.is_timed if self.rounded is None else self.rounded

    def apply(
        self, path: ArrayLike, space: Space, *, through: ArrayLike = (), size: float | None = None
    ) -> Finished:
        """Finish a free (n, d) path. ``through`` and ``size`` are those of `round_corners`."""
        self.require_limits(space)
        curve, motion = None, None
        if self.leaves_path:
            if np.size(through) or size is not None:
                raise PathoptError("--fastest may leave the path, so give no --keep or --corridor")
            motion = fastest(path, space, **self._limits)
            curve = motion.curve
        elif self.rounds:
            curve = round_corners(path, space, size=size, through=through)
        points = curve.path if curve else inputs.floats("path", path)
        if self.is_timed:
            motion = motion or timed(curve or points, space, **self._limits)
            columns = motion.sample(self.dt or DT)._asdict()
        else:
            points = self._spaced(points, curve, space)
            columns = {"position": points}
        if self.headings and isinstance(space, VehicleSpace):
            columns["heading"] = np.unwrap(columns["position"][:, 2])
        elif self.headings:
            columns["heading"] = motion.headings(columns["time"]) if motion else headings(points)
        return Finished(points, columns, curve, motion)

    def _spaced(self, points: Matrix, curve: Curve | Track | None, space: Space) -> Matrix:
        if self.step is None:
            if isinstance(curve, Track):
                return spaced(curve, space, step=FINE * curve.size)
            return points
        if self.even or isinstance(space, VehicleSpace):
            return spaced(curve or round_corners(points, space, size=0), space, step=self.step)
        return resample(points, space, step=self.step)
