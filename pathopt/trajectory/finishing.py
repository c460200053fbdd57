"""The steps from a short path to a table for a controller, in one call."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces import Space
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import headings, resample
from pathopt.trajectory.rounding import round_corners
from pathopt.trajectory.timing import Trajectory, timed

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
    curve: Curve | None
    trajectory: Trajectory | None


@dataclass(frozen=True, kw_only=True)
class Finishing:
    """Rounds a path's corners, then resamples or times it, as ``pathopt smooth`` does.

    Attributes:
        rounded: whether to round the corners. By default they are rounded if the path is timed.
        step: add points that are at most this far apart.
        headings: add the direction of travel.
        max_velocity: one limit, or (d,) limits, in units a second. It asks for timing.
        max_acceleration: likewise, in units a second squared.
        dt: the seconds between timed rows; 0.01 by default.
    """

    rounded: bool | None = None
    step: float | None = None
    headings: bool = False
    max_velocity: ArrayLike | None = None
    max_acceleration: ArrayLike | None = None
    dt: float | None = None

    def __post_init__(self) -> None:
        if self.max_velocity is None and self.max_acceleration is None and self.dt is None:
            return
        if self.max_velocity is None or self.max_acceleration is None:
            raise PathoptError(
                "timing needs both --max-velocity and --max-acceleration (in Python, max_velocity= "
                "and max_acceleration=)"
            )
        if self.step is not None:
            raise PathoptError("a timed path has a row every dt seconds, so give no --step")
        inputs.positive("dt", _DT if self.dt is None else self.dt)
        require("toppra", extra="timing")

    @property
    def rounds(self) -> bool:
        """Whether it rounds the corners."""
        return self.max_velocity is not None if self.rounded is None else self.rounded

    def apply(
        self, path: ArrayLike, space: Space, *, through: ArrayLike = (), size: float | None = None
    ) -> Finished:
        """Finish a free (n, d) path. ``through`` and ``size`` are those of `round_corners`."""
        velocity, acceleration, motion = self.max_velocity, self.max_acceleration, None
        curve = round_corners(path, space, size=size, through=through) if self.rounds else None
        points = curve.path if curve else inputs.floats("path", path)
        if velocity is None or acceleration is None:
            points = points if self.step is None else resample(points, space, step=self.step)
            columns = {"position": points}
        else:
            motion = timed(
                curve or points, space, max_velocity=velocity, max_acceleration=acceleration
            )
            columns = motion.sample(self.dt or _DT)._asdict()
        if self.headings:
            columns["heading"] = motion.headings(columns["time"]) if motion else headings(points)
        return Finished(points, columns, curve, motion)
