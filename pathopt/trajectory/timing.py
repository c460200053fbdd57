"""Time-optimal parameterisation of a curve; for each coordinate, by TOPP-RA (Pham and Pham 2018).

Only the speed along the curve is chosen, so the robot follows exactly the curve that was checked.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.display import summary
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.space import Space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import as_path, require_few
from pathopt.trajectory.rounding import corners, join
from pathopt.trajectory.speed import SpeedLimits, fastest_rates
from pathopt.trajectory.track import Track

# Where a piece is divided: finely at its ends, where the robot may have to speed up or brake.
_GRID = np.unique(
    np.concatenate([np.linspace(0, 1, 33), *(abs(e - 0.5 ** np.arange(6, 14)) for e in (0, 1))])
)
_PROBES = np.linspace(0, 1, 6)  # of a step
_TO_BERNSTEIN = np.linalg.inv(
    [[math.comb(5, k) * t**k * (1 - t) ** (5 - k) for k in range(6)] for t in _PROBES]
)
_SAFETY = 1 + 1e-7
_SAME_STOP = 1e-13  # as a fraction of the curve; two stops this near are merged
_FINEST = 1e-7  # the smallest grid step, as a fraction of the distance between two stops
# TOPP-RA's tolerances are absolute: it takes 1e-8 off each squared rate, which ruins a short step,
# and may give up on large numbers. So it is tried in units that make s′ about each of these.
_USUAL_RATES = (20, 7, 50, 2, 0.5)
_MOST_EXCESS = 1.002  # the grid is refined until no step is too fast by this factor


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
        return Track.of(np.vstack([points, points[-1:]]), space)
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
    limits = _KinematicLimits(
        _limit("max_velocity", max_velocity, route.path.shape[1]),
        _limit("max_acceleration", max_acceleration, route.path.shape[1]),
    )
    if route.end == 0:
        return Trajectory(route, np.zeros(2), np.zeros(2), np.zeros(2))
    sections = [
        _parameterise(route, start, end, limits)
        for start, end in pairwise(route.stops)
        if end - start > _SAME_STOP * route.end
    ]
    places, rates = map(np.concatenate, zip(*sections, strict=True))
    return _trajectory(route, places, rates)


class _KinematicLimits(NamedTuple):
    """The (d,) limits on the absolute velocity and acceleration of each coordinate."""

    velocity: Vector
    acceleration: Vector


def _instants(times: ArrayLike) -> Vector:
    return inputs.finite("times", inputs.floats("times", times)).ravel()


def _limit(name: str, value: ArrayLike, dimension: int) -> Vector:
    limit = inputs.finite(name, inputs.floats(name, value))
    if limit.shape not in ((), (1,), (dimension,)) or not (limit > 0).all():
        raise PathoptError(f"{name} must be one number above 0, or {dimension}; got {value!r}")
    return np.broadcast_to(limit, dimension)


def _parameterise(
    curve: Curve, start: float, end: float, limits: _KinematicLimits
) -> tuple[Vector, Vector]:
    """Return grid values of s from one stop to the next, and the path velocity s′ at each."""
    knots = curve.knots[np.searchsorted(curve.knots, start) : np.searchsorted(curve.knots, end) + 1]
    spans = np.diff(knots)[:, None]
    roomy = spans * np.minimum(_GRID, 1 - _GRID) > _FINEST * (end - start)
    places = np.unique(np.append((knots[:-1, None] + spans * _GRID)[roomy], knots))
    best, least = None, math.inf
    for usual in _USUAL_RATES:
        if (rates := _solve(curve, places, limits, usual)) is None:
            continue
        excess = _excess(curve, places, rates, limits)
        if excess.max() < least:
            best, least = (places, rates / (_SAFETY * excess.max())), excess.max()
        if least < _MOST_EXCESS:
            break
        coarse = (excess >= _MOST_EXCESS) & (np.diff(places) > 4 * _FINEST * (end - start))
        finer = places[:-1, None] + np.diff(places)[:, None] * (0.25, 0.5, 0.75)
        places = np.union1d(places, finer[coarse])
    if best is None:
        raise PathoptError("TOPP-RA found no timing; are the limits of very different sizes?")
    return best


def _solve(curve: Curve, places: Vector, limits: _KinematicLimits, usual: float) -> Vector | None:
    toppra = require("toppra", extra="timing")
    unit, chords = (places[-1] - places[0]), np.abs(curve(places[:-1], 1))
    acceleration, top = (
        float(np.median(1 / (chords / limit).max(axis=1))) for limit in limits[::-1]
    )
    speed = min(top, math.sqrt(acceleration * unit)) / usual
    section = _ToppraPath(curve, places, unit)
    constraints = [
        toppra.constraint.JointVelocityConstraint(np.minimum(limits.velocity / speed, 1e4)),
        toppra.constraint.JointAccelerationConstraint(
            np.minimum(limits.acceleration * unit / speed**2, 1e8)
        ),
    ]
    solver = toppra.algorithm.TOPPRA(constraints, section, section.grid, solver_wrapper="seidel")
    rates = solver.compute_parameterization(0, 0)[1]
    moves = rates is not None and (rates[:-1] + rates[1:] > 0).all()
    return np.asarray(speed * rates) if moves else None


class _ToppraPath:
    """The part of a curve between two stops, rescaled to [0, 1] as a TOPP-RA path."""

    def __init__(self, curve: Curve, places: Vector, unit: float) -> None:
        self.curve, self.places, self.unit = curve, places, unit
        self.grid, self.dof = (places - places[0]) / unit, curve.path.shape[1]
        self.path_interval = np.array([0, self.grid[-1]])

    def __call__(self, grid: Any, order: int = 0) -> Matrix:
        s = np.minimum(np.interp(grid, self.grid, self.places), np.nextafter(self.places[-1], 0))
        return np.asarray(self.curve(s, order) * self.unit ** (order - 1))


def _excess(curve: Curve, places: Vector, rates: Vector, limits: _KinematicLimits) -> Vector:
    """Bound the factor by which each step is too fast. TOPP-RA checks only the ends of steps.

    Within a step, the squared velocity and the acceleration are polynomials of degree at most 5,
    so their Bernstein coefficients bound them.
    """
    steps, gains = np.diff(places)[:, None], np.diff(rates**2)[:, None]
    s = np.minimum(places[:-1, None] + steps * _PROBES, np.nextafter(places[1:, None], 0))
    squared, tangent = (rates[:-1, None] ** 2 + gains * _PROBES)[..., None], curve(s, 1)
    acceleration = tangent * (gains / (2 * steps))[..., None] + curve(s, 2) * squared
    ratios = (tangent / limits.velocity) ** 2 * squared, acceleration / limits.acceleration
    return np.asarray(np.sqrt(np.abs(_TO_BERNSTEIN @ np.array(ratios)).max(axis=(0, 2, 3))))
