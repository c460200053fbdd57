"""Time-optimal parameterisation of a curve.

Only the speed along the curve is chosen, so the robot follows exactly the curve that was checked.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.display import summary
from pathopt.core.errors import PathoptError
from pathopt.cspaces.space import Space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.trajectory.coordinate_limits import KinematicLimits, toppra_rates
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import as_path, require_few
from pathopt.trajectory.rounding import corners, join
from pathopt.trajectory.speed import SpeedLimits, fastest_rates
from pathopt.trajectory.track import Track


class Samples(NamedTuple):
    """A trajectory's state at n times.

    Attributes:
        time: (n,) seconds from the start.
        position: (n, d), in the space's units.
        velocity: (n, d), in those units per second.
        acceleration: (n, d), in those units per second squared.
    """

    time: Vector
    position: Matrix
    velocity: Matrix
    acceleration: Matrix


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A timed motion that ends at rest, as `timed` makes it.

    Attributes:
        curve: the geometric path that it follows.
    """

    curve: Curve | Track
    _places: Vector = field(repr=False)  # s, between which s″ is constant
    _rates: Vector = field(repr=False)  # s′
    _times: Vector = field(repr=False)
    joints: tuple[str, ...] = ()

    @classmethod
    def in_own_time(cls, curve: Curve, joints: tuple[str, ...]) -> "Trajectory":
        """The motion along a curve whose parameter is the time."""
        ends = np.array([0, curve.end])
        return cls(curve, ends, np.ones(2), ends, joints)

    @property
    def duration(self) -> float:
        """The time from start to goal, in seconds."""
        return float(self._times[-1])

    def at(self, times: ArrayLike) -> Samples:
        """Return the state at (n,) times in seconds. Outside the motion, the robot is at rest."""
        t = _instants(times)
        s, rate, rate_change = self._progress(t)
        tangent, bend = self.curve(s, 1), self.curve(s, 2)
        acceleration = tangent * rate_change[:, None] + bend * rate[:, None] ** 2
        position, velocity = self.curve(s * (t > 0)), tangent * rate[:, None]
        return Samples(t, position, velocity + 0.0, acceleration + 0.0)  # turns −0 into 0

    def headings(self, times: ArrayLike) -> Vector:
        """Return the (n,) unwrapped directions of travel in the first two axes, in radians."""
        tangent = self.curve(self._progress(_instants(times))[0], 1)
        if tangent.shape[1] < 2:
            raise PathoptError("headings need two coordinates")
        return np.unwrap(np.arctan2(tangent[:, 1], tangent[:, 0]))

    def _progress(self, t: Vector) -> tuple[Vector, Vector, Vector]:
        """Return s, s′ and s″ at these times."""
        i = np.searchsorted(self._times[1:-1], t, side="right")
        moving = (t >= 0) & (t < self.duration)
        elapsed, spans = (t - self._times[i]) * moving, np.diff(self._times)[i]
        rate_change = np.divide(np.diff(self._rates)[i], spans, out=np.zeros(len(t)), where=moving)
        rate = (self._rates[i] + rate_change * elapsed) * moving
        s = self._places[i] + (self._rates[i] + rate) / 2 * elapsed
        # Stay on this step, since the next piece may point elsewhere.
        s = np.minimum(s, np.nextafter(self._places[i + 1], 0))
        s[t >= self.duration] = self.curve.end
        return s, rate, rate_change

    def sample(self, dt: float = 0.01) -> Samples:
        """Return the state every `dt` seconds, up to the first such time at or after arrival."""
        steps = self.duration / inputs.positive("dt", dt)
        require_few(steps, f"dt={dt:g}, over {self.duration:g} s,")
        times = dt * np.arange(math.ceil(steps) + 1)
        times[-1] = max(times[-1], self.duration)
        return self.at(times)

    def __repr__(self) -> str:
        return f"Trajectory(duration={self.duration!r}, certified={self.curve.certified})"

    def _repr_html_(self) -> str:
        facts = {"duration": self.duration, "stops on the way": len(self.curve.stops) - 2}
        return summary("Trajectory", {**facts, "certified": self.curve.certified})


def timed(
    route: Curve | Track | ArrayLike,
    space: Space | None = None,
    *,
    max_acceleration: ArrayLike,
    max_velocity: ArrayLike | None = None,
    max_speed: float | None = None,
    max_yaw_rate: float | None = None,
    max_lateral_acceleration: float | None = None,
    start_speed: float = 0.0,
) -> Trajectory:
    """Find the fastest motion along a route within the limits.

    Give ``max_velocity`` to limit each coordinate, as for an arm; that needs the `timing` extra.
    Give ``max_speed`` to limit the robot as a whole, as for a mobile robot.

    Args:
        route: what `round_corners` gives, or an (n, d) path with a stop at each corner.
        space: a path's space. With it, angles go the short way round, and waypoints are merged
            into one edge only where that edge is free. A vehicle's path needs it.
        max_acceleration: in units per second squared. With ``max_velocity``, one limit or (d,).
            With ``max_speed``, the limit overall; or along the path, if sideways has its own.
        max_velocity: one limit or (d,), for each coordinate, in its units per second.
        max_speed: the limit overall, in units per second.
        max_yaw_rate: in radians per second. For a round robot, it limits how fast its course turns.
        max_lateral_acceleration: across the path.
        start_speed: along the path; negative if a vehicle is reversing.

    >>> round(timed([(0, 0), (3, 4)], max_speed=1, max_acceleration=0.5).duration, 2)
    7.0
    """
    if (max_velocity is None) == (max_speed is None):
        raise PathoptError("give either max_velocity, for each coordinate, or max_speed, overall")
    curve = _as_curve(route, space)
    if max_speed is not None:
        acceleration = float(_limit("with max_speed, max_acceleration", max_acceleration, 1)[0])
        limits = SpeedLimits(
            max_speed, acceleration, max_yaw_rate, max_lateral_acceleration, start_speed
        )
        return _within_speed(curve, limits)
    if isinstance(curve, Track) or max_yaw_rate or max_lateral_acceleration or start_speed:
        raise PathoptError(
            "a vehicle, max_yaw_rate, max_lateral_acceleration and start_speed need max_speed, in "
            "place of max_velocity"
        )
    assert max_velocity is not None
    return _within_velocity(curve, max_velocity, max_acceleration)


def _as_curve(route: Curve | Track | ArrayLike, space: Space | None) -> Curve | Track:
    if isinstance(route, Curve | Track):
        return route
    points = as_path(route, space)
    if isinstance(space, VehicleSpace) and not space.holonomic:
        is_free = space.motions_valid(points, np.vstack([points[1:], points[-1:]])).all()
        return Track.of(points, space, certified=bool(is_free))
    curve = join(corners(points, np.zeros(len(points), np.bool_), space))
    return replace(curve, size=space.size) if isinstance(space, VehicleSpace) else curve


def _within_speed(curve: Curve | Track, limits: SpeedLimits) -> Trajectory:
    if curve.end == 0 and not limits.start_speed:
        return Trajectory(curve, np.zeros(2), np.zeros(2), np.zeros(2))
    return _trajectory(curve, *fastest_rates(curve, limits))


def _trajectory(curve: Curve | Track, places: Vector, rates: Vector) -> Trajectory:
    means = (rates[:-1] + rates[1:]) / 2  # 0 between two sections, which takes no time
    times = np.append(0, np.cumsum(np.diff(places) / np.where(means > 0, means, np.inf)))
    return Trajectory(curve, places, rates, times)


def _within_velocity(
    route: Curve, max_velocity: ArrayLike, max_acceleration: ArrayLike
) -> Trajectory:
    limits = KinematicLimits(
        _limit("max_velocity", max_velocity, route.path.shape[1]),
        _limit("max_acceleration", max_acceleration, route.path.shape[1]),
    )
    if route.end == 0:
        return Trajectory(route, np.zeros(2), np.zeros(2), np.zeros(2))
    return _trajectory(route, *toppra_rates(route, limits))


def _instants(times: ArrayLike) -> Vector:
    return inputs.finite("times", inputs.floats("times", times)).ravel()


def _limit(name: str, value: ArrayLike, dimension: int) -> Vector:
    limit = inputs.finite(name, inputs.floats(name, value))
    if limit.shape not in ((), (1,), (dimension,)) or not (limit > 0).all():
        raise PathoptError(f"{name} must be one number above 0, or {dimension}; got {value!r}")
    return np.broadcast_to(limit, dimension)
