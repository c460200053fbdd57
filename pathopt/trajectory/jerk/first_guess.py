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
    steps = np.abs(np.diff(path.points, axis=0))
    by_edge = (steps[None] / limits[:, None]).max(axis=2)
    cruising, speeding, jerking = by_edge.sum(axis=1).tolist()
    ramp = min(speeding / (cruising or 1), math.sqrt(speeding))
    easing = float((acceleration / jerk).max())
    duration = speeding / (ramp or 1) + ramp
    duration = (
        max(duration + min(easing, duration), (32 * jerking) ** (1 / 3)) if easing else duration
    )
    braking = np.abs(start.velocity) / acceleration + np.abs(start.acceleration) / jerk
    braking += np.abs(start.acceleration) / acceleration * 1e-3
    duration = max(duration, 2 * braking.max())
    by_speed, by_acceleration, by_jerk = by_edge
    with_stops = (
        by_speed + 2 * np.sqrt(by_acceleration) + np.cbrt(32 * by_jerk)
    ).sum() + 6 * braking.max()
    length = path.arcs[-1] + braking.max() * np.linalg.norm(
        start.velocity + braking * start.acceleration
    )

    wanted = _IN_A_RAMP * duration / float((velocity / acceleration).min())
    spans = min(
        max(wanted, _FEWEST_SPANS), _FEWEST_SPANS + _AN_EDGE * (len(steps) - 1), _MOST_SPANS
    )
    shortest = max(easing / duration * spans, _FINEST_AT_REST)
    first, last = (
        _growing(least) for least in (_FINEST_IF_MOVING if start.is_moving else shortest, shortest)
    )
    knots = np.cumsum([0, *first, *np.ones(round(spans - sum(first) - sum(last))), *last[::-1]])
    efforts = np.append(0, by_edge[0].cumsum()) / (cruising or 1)
    share = float(np.clip(ramp / duration, 0.01, 0.5))
    return Guess(
        knots / knots[-1],
        duration,
        with_stops,
        float(length),
        share,
        efforts,
        path.arcs,
        spans / _FEWEST_SPANS,
    )


def _growing(span: float) -> list[float]:
    """Spans from this one up to the usual one, which is 1."""
    return [span, *_growing(span * _GROWTH)] if span < 0.8 else []
