"""A rough timing of a path, from which the knots of a spline are chosen."""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.trajectory.jerk.cubic import State
from pathopt.trajectory.jerk.reference import Reference

_FEWEST_SPANS, _MOST_SPANS = 22, 1500
_IN_A_RAMP = 1.5  # spans, in the time that it takes to reach full speed
_AN_EDGE = 8  # the most spans for each edge, beyond the fewest
_GROWTH = 2.5  # of the spans, away from an end
_FINEST_AT_REST, _FINEST_IF_MOVING = 1 / 8, 1 / 16  # of the usual span
_GENEROUS = 1.2  # a factor, since a spline with few knots is slower than the best motion
_SOME_TIME = 1e-3  # seconds to undo an acceleration, even if jerk has no limit


class Guess(NamedTuple):
    knots: Vector
    duration: float
    with_stops: float  # more than it takes to stop at every waypoint
    length: float  # the size of the motion
    ramp: float  # the part of the duration that is spent in speeding up
    efforts: Vector  # at each waypoint: the part of the time at full speed that has passed
    arcs: Vector
    detail: float  # how many times more spans there are than for a simple path

    def places(self, times: Vector) -> Vector:
        """Where on the path a trapezoid of speed is at some times, from 0 to 1."""
        ramp = self.ramp
        lost = (ramp - times).clip(0) ** 2 - (ramp - 1 + times).clip(0) ** 2
        efforts = (times - ramp / 2 + lost / (2 * ramp)) / (1 - ramp)
        return np.asarray(np.interp(efforts, self.efforts, self.arcs))


def of(path: Reference, start: State, limits: Matrix) -> Guess:
    velocity, acceleration, jerk = limits
    duration, ramp = rough_timing(path.points, start, limits)
    braking = _braking_times(start, limits)
    by_speed, by_acceleration, by_jerk = _loads(path.points, limits)
    with_stops = (by_speed + 2 * np.sqrt(by_acceleration) + np.cbrt(32 * by_jerk)).sum()
    overshoot = braking.max() * np.linalg.norm(start.velocity + braking * start.acceleration)

    wanted = _IN_A_RAMP * duration / float((velocity / acceleration).min())
    most = min(_FEWEST_SPANS + _AN_EDGE * (len(by_speed) - 1), _MOST_SPANS)
    spans, easing = min(max(wanted, _FEWEST_SPANS), most), float((acceleration / jerk).max())
    last = _growing(max(easing / duration * spans, _FINEST_AT_REST))
    first = _growing(_FINEST_IF_MOVING) if start.is_moving else last
    knots = np.cumsum([0, *first, *np.ones(round(spans - sum(first) - sum(last))), *last[::-1]])
    return Guess(
        knots=knots / knots[-1],
        duration=duration,
        with_stops=_GENEROUS * with_stops + 6 * braking.max(),
        length=float(path.arcs[-1] + overshoot),
        ramp=float(np.clip(ramp / duration, 0.01, 0.5)),
        efforts=np.append(0, by_speed.cumsum()) / (by_speed.sum() or 1),
        arcs=path.arcs,
        detail=spans / _FEWEST_SPANS,
    )


def rough_timing(points: Matrix, start: State, limits: Matrix) -> tuple[float, float]:
    """The seconds in all, and those of speeding up, as if the path were straight."""
    cruising, speeding, jerking = _loads(points, limits).sum(axis=1).tolist()
    _, acceleration, jerk = limits
    ramp = min(speeding / (cruising or 1), math.sqrt(speeding))
    duration = speeding / (ramp or 1) + ramp
    if easing := float((acceleration / jerk).max()):
        duration = max(duration + min(easing, duration), (32 * jerking) ** (1 / 3))
    return max(duration, 2 * float(_braking_times(start, limits).max())), ramp


def _loads(points: Matrix, limits: Matrix) -> Matrix:
    """(3, edges): each edge's length over each limit, in its slowest coordinate."""
    return np.asarray((np.abs(np.diff(points, axis=0)) / limits[:, None]).max(axis=2))


def _braking_times(start: State, limits: Matrix) -> Vector:
    _, acceleration, jerk = limits
    easing = 1 / jerk + _SOME_TIME / acceleration
    return np.asarray(np.abs(start.velocity) / acceleration + np.abs(start.acceleration) * easing)


def _growing(span: float) -> list[float]:
    """Spans from this one up to the usual one, which is 1."""
    return [span, *_growing(span * _GROWTH)] if span < 0.8 else []
