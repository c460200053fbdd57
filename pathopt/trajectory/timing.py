"""Time-optimal parameterisation of a curve.

Only the speed along the curve is chosen, so the robot follows exactly the curve that was checked.
"""

from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.space import Space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.trajectory.coordinate_limits import KinematicLimits, toppra_rates
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.limits import coordinate_limits, is_arm, joint_names, positive_limit
from pathopt.trajectory.polylines import as_path
from pathopt.trajectory.rounding import corners, join
from pathopt.trajectory.speed import SpeedLimits, fastest_rates
from pathopt.trajectory.tool_speed import ToolLimit
from pathopt.trajectory.track import Track
from pathopt.trajectory.trajectory import Trajectory

NOT_FOR_AN_ARM = (
    "max_speed (--max-speed) is for a mobile robot; for an arm, give max_velocity or max_tool_speed"
)
_PARALLEL = 1e-3  # radians


def timed(
    route: Curve | Track | ArrayLike,
    space: Space | None = None,
    *,
    max_acceleration: ArrayLike | None = None,
    max_velocity: ArrayLike | None = None,
    max_speed: float | None = None,
    max_yaw_rate: float | None = None,
    max_lateral_acceleration: float | None = None,
    start_speed: float = 0.0,
    start_velocity: ArrayLike | None = None,
    max_tool_speed: float | None = None,
    tool: str | None = None,
) -> Trajectory:
    """Find the fastest motion along a route within the limits.

    Give ``max_velocity`` to limit each coordinate; that needs the `timing` extra. An arm's own
    limits are the default, if its space is given.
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
        start_velocity: (d,), in place of ``start_speed`` under limits on each coordinate. It must
            point along the route.
        max_tool_speed: in metres per second, for the origin of an arm's link.
        tool: that link. By default the limit is on every link.

    Raises:
        CannotStopError: if the robot cannot keep to the route from ``start_velocity``.

    >>> round(timed([(0, 0), (3, 4)], max_speed=1, max_acceleration=0.5).duration, 2)
    7.0
    """
    has_own_limits = is_arm(space)
    if has_own_limits and max_speed is not None:
        raise PathoptError(NOT_FOR_AN_ARM)
    if (max_velocity is None) == (max_speed is None) and not has_own_limits:
        raise PathoptError("give either max_velocity, for each coordinate, or max_speed, overall")
    if max_acceleration is None and not has_own_limits:
        raise PathoptError("give max_acceleration")
    curve = _as_curve(route, space)
    if max_speed is not None:
        if start_velocity is not None or max_tool_speed is not None:
            raise PathoptError("start_velocity and max_tool_speed do not go with max_speed")
        (most,) = positive_limit(
            "with max_speed, max_acceleration", cast(ArrayLike, max_acceleration), 1
        )
        overall = SpeedLimits(max_speed, most, max_yaw_rate, max_lateral_acceleration, start_speed)
        return _within_speed(curve, overall)
    if isinstance(curve, Track) or max_yaw_rate or max_lateral_acceleration or start_speed:
        raise PathoptError(
            "a vehicle, max_yaw_rate, max_lateral_acceleration and start_speed need max_speed, in "
            "place of max_velocity"
        )
    velocity, acceleration, _ = coordinate_limits(
        space, curve.path.shape[1], max_velocity, max_acceleration
    )
    on_tool = None if max_tool_speed is None else ToolLimit.checked(space, tool, max_tool_speed)
    motion = _within_velocity(
        curve, KinematicLimits(velocity, acceleration, on_tool), start_velocity
    )
    return replace(motion, joints=joint_names(space))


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
    curve: Curve, limits: KinematicLimits, velocity: ArrayLike | None
) -> Trajectory:
    rate = 0.0 if velocity is None else _start_rate(curve, velocity)
    if curve.end == 0:
        return Trajectory(curve, np.zeros(2), np.zeros(2), np.zeros(2))
    return _trajectory(curve, *toppra_rates(curve, limits, rate))


def _start_rate(curve: Curve, given: ArrayLike) -> float:
    """s′ at the start."""
    velocity = inputs.point("start_velocity", given, curve.path.shape[1])
    tangent = curve([0.0], 1)[0]
    rate = max(velocity @ tangent / (tangent @ tangent), 0.0) if curve.end else 0.0
    if np.linalg.norm(velocity - rate * tangent) > _PARALLEL * np.linalg.norm(velocity):
        raise PathoptError(
            f"start_velocity must point along the route, as {tangent.round(4).tolist()} does; "
            "fastest can start in any direction"
        )
    return float(rate)
