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
from pathopt.trajectory.polylines import headings, resample
from pathopt.trajectory.rounding import round_corners
from pathopt.trajectory.spacing import spaced
from pathopt.trajectory.timing import Trajectory, timed
from pathopt.trajectory.track import FINE, Track

_DT = 0.01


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

    def __post_init__(self) -> None:
        if not self._limits and self.dt is None:
            return
        if (self.max_velocity is None) == (self.max_speed is None) or self.max_acceleration is None:
            raise PathoptError(
                "timing needs both --max-velocity and --max-acceleration, or both --max-speed and "
                "--max-acceleration (in Python, max_velocity=, max_speed= and max_acceleration=)"
            )
        if self.step is not None:
            raise PathoptError("a timed path has a row every dt seconds, so give no --step")
        inputs.positive("dt", _DT if self.dt is None else self.dt)
        if self.max_velocity is not None:
            require("toppra", extra="timing")

    @property
    def _limits(self) -> dict[str, Any]:
        """The arguments for `timed` that were given."""
        given = {
            n: value
            for n, value in vars(self).items()
            if n.startswith("max_") and value is not None
        }
        return given | ({"start_speed": self.start_speed} if self.start_speed else {})

    @property
    def rounds(self) -> bool:
        """Whether it rounds the corners."""
        return bool(self._limits) if self.rounded is None else self.rounded

    def apply(
        self, path: ArrayLike, space: Space, *, through: ArrayLike = (), size: float | None = None
    ) -> Finished:
        """Finish a free (n, d) path. ``through`` and ``size`` are those of `round_corners`."""
        curve = round_corners(path, space, size=size, through=through) if self.rounds else None
        points, motion = curve.path if curve else inputs.floats("path", path), None
        if self._limits:
            motion = timed(curve or points, space, **self._limits)
            columns = motion.sample(self.dt or _DT)._asdict()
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
