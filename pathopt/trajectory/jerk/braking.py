"""Ways to stop. In the quickest, each coordinate brakes alone, in three phases of constant jerk.

Where that collides, the robot may swerve first: it makes for another velocity for a short time.
"""

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.trajectory.jerk.cubic import Cubic, State

_QUICKEST = 1e-3  # seconds, in which an acceleration with no limit on its jerk is changed
_NEARLY = 1 - 1e-6  # of a limit, so that finite differences do not exceed it by rounding


def brake(start: State, limits: Matrix) -> Cubic:
    return _reach_velocity(start, limits, 0 * start.velocity)[0]


def swerve_and_brake(start: State, limits: Matrix, velocity: Vector, seconds: float) -> Cubic:
    swerve, state = _reach_velocity(start, limits, velocity, seconds)
    return Cubic.joined([swerve, brake(state, limits)])


def _reach_velocity(
    start: State, limits: Matrix, wanted: Vector, seconds: float | None = None
) -> tuple[Cubic, State]:
    """For so many seconds, or else until it is reached; with the state then."""
    (position, velocity, acceleration), (_, most, jerk) = start, limits * _NEARLY
    jerk = np.minimum(jerk, most / _QUICKEST)
    # Turn each coordinate so that it would be too fast, once its acceleration is taken off.
    signs = np.where(velocity + acceleration * np.abs(acceleration) / (2 * jerk) < wanted, -1, 1)
    v, a = signs * (velocity - wanted), signs * acceleration
    hardest = np.minimum(np.sqrt((jerk * v + a**2 / 2).clip(0)), np.maximum(most, -a))
    holding = (v + (a**2 / 2 - hardest**2) / jerk) / hardest.clip(1e-300)
    ends = np.array([(a + hardest) / jerk, holding, hardest / jerk]).clip(0).cumsum(axis=0)

    last = max(ends.max(), _QUICKEST) if seconds is None else seconds
    knots = np.unique([0.0, *ends.clip(max=last).flat, last])
    spans, powers = np.diff(knots), []
    for middle, h in zip(knots[:-1] + spans / 2, spans.tolist(), strict=True):
        j = signs * jerk * np.array([-1, 0, 1, 0])[(middle > ends).sum(axis=0)]
        powers.append((position, velocity, acceleration / 2, j / 6))
        position = position + h * (velocity + h * (acceleration / 2 + h * j / 6))
        velocity, acceleration = velocity + h * (acceleration + h * j / 2), acceleration + h * j
    return Cubic(spans, np.swapaxes(powers, 0, 1)), State(position, velocity, acceleration)
