"""The search for a safe way to stop: a swerve is changed at random, to collide ever later."""

from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Vector
from pathopt.core.errors import CannotStopError
from pathopt.trajectory.jerk.braking import brake, swerve_and_brake
from pathopt.trajectory.jerk.cubic import Cubic, State
from pathopt.trajectory.jerk.problem import USED, Problem, Solution
from pathopt.trajectory.polylines import wrapped

_TRIES, _SAMPLES = 600, 48
_FROM_THE_BEST = 0.8  # the share of changes that are to the best swerve, and not to going on as now
_GUIDED = 4  # the weight of the way out of the collision, in half of the changes
_OCTAVES = 4  # over which the size of a change ranges


class _Swerve(NamedTuple):
    velocity: Vector
    seconds: float


def safe_stop(problem: Problem, start: State) -> Solution:
    assert problem.finder is not None
    rng, top = np.random.default_rng(0), USED * problem.limits[0]
    cubic = hardest = brake(start, problem.limits)
    longest, latest, way_out = 4 * hardest.spans.sum(), -1.0, np.zeros(len(top))
    best = swerve = _Swerve(0 * top, longest / 4)
    for _ in range(_TRIES):
        chords, when = _first_trouble(problem, cubic)
        if when is None:
            return Solution(cubic, chords)
        if when > latest:
            best, latest = swerve, when
            way_out *= problem.finder.find_way_out(cubic.at(np.array([when]))[0], way_out)
        size = 2 ** -rng.uniform(0, _OCTAVES)
        going_on = start.velocity + start.acceleration * best.seconds
        change = rng.normal(size=len(top)) + rng.integers(2) * _GUIDED * np.nan_to_num(way_out)
        velocity = (
            best.velocity if rng.random() < _FROM_THE_BEST else going_on
        ) + size * top * change
        seconds = np.clip(best.seconds * 4 ** (size * rng.normal()), latest / 4, longest)
        swerve = _Swerve(velocity.clip(-top, top), float(seconds))
        cubic = swerve_and_brake(start, problem.limits, *swerve)
    raise _cannot_stop(problem, hardest)


def _first_trouble(problem: Problem, cubic: Cubic) -> tuple[Vector, float | None]:
    """Free chords along it and None; or else about when it first collides."""
    assert problem.finder is not None
    assert problem.prover is not None
    times = np.linspace(0, cubic.spans.sum(), _SAMPLES)
    problem.finder.find_collisions(points := cubic.at(times), fractions := np.empty(_SAMPLES - 1))
    doubts = (times[:-1] + fractions * times[1])[~np.isnan(fractions)]
    if not len(doubts):
        points, doubts = problem.prover.check(problem.unweighted(cubic))
    if not len(doubts) and not problem.contains(cubic):
        doubts = times[-1:]
    return points, float(doubts[0]) if len(doubts) else None


def _cannot_stop(problem: Problem, hardest: Cubic) -> CannotStopError:
    assert problem.prover is not None
    space, times = problem.prover.space, np.linspace(0, hardest.spans.sum(), 20 * _SAMPLES)
    points = wrapped(space, problem.unweighted(hardest).at(times))
    blocked = np.flatnonzero(~space.valid(points))
    fault = "the robot collides"
    for i in blocked[:1]:
        fault = f"after {times[i]:.3g} s the robot is {space.describe_invalid(points[i])}"
    return CannotStopError(
        f"no safe motion from the start state was found; with the hardest braking, {fault}"
    )
