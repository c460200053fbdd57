"""What ``pathopt smooth`` does to a short path: rounding, resampling, headings and timing."""

from typing import NamedTuple, Self

from pathopt import trajectory
from pathopt.cli import options
from pathopt.cli.deliver import Product
from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces import Space

_DT = 0.01


class Finish(NamedTuple):
    rounded: bool
    step: float | None
    headings: bool
    limits: tuple[list[float], list[float]] | None  # of velocity and acceleration
    dt: float

    @classmethod
    def of(
        cls,
        rounded: bool | None,
        step: float | None,
        headings: bool,
        velocity: str | None,
        acceleration: str | None,
        dt: float | None,
    ) -> Self:
        if velocity is None and acceleration is None and dt is None:
            return cls(bool(rounded), step, headings, None, _DT)
        if velocity is None or acceleration is None:
            raise PathoptError("timing needs both --max-velocity and --max-acceleration")
        if step is not None:
            raise PathoptError("a timed path has a row every --dt seconds, so give no --step")
        require("toppra", extra="timing")
        limits = (
            options.numbers("--max-velocity", velocity),
            options.numbers("--max-acceleration", acceleration),
        )
        return cls(
            rounded is not False,
            None,
            headings,
            limits,
            inputs.positive("dt", _DT if dt is None else dt),
        )

    def make(self, path: Matrix, space: Space, through: Matrix) -> Product:
        curve = trajectory.round_corners(path, space, through=through) if self.rounded else None
        figures: dict[str, object] = {}
        if curve is not None:
            path, figures = (
                curve.path,
                {"stops": len(curve.stops) - 2, "certified": curve.certified},
            )
        if self.limits is None:
            path = path if self.step is None else trajectory.resample(path, space, step=self.step)
            columns = {
                "position": path,
                **({"heading": trajectory.headings(path)} if self.headings else {}),
            }
            return Product(path, columns, figures, None)
        velocity, acceleration = self.limits
        motion = trajectory.timed(
            curve or path, space, max_velocity=velocity, max_acceleration=acceleration
        )
        columns = motion.sample(self.dt)._asdict()
        if self.headings:
            columns["heading"] = motion.headings(columns["time"])
        return Product(path, columns, {**figures, "duration": motion.duration}, motion)
