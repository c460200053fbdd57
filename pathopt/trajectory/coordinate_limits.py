"""Timing under limits on each coordinate: TOPP-RA (Pham and Pham 2018)."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.core.errors import CannotStopError, PathoptError
from pathopt.core.extras import require
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.tool_speed import ToolLimit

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
_MOST_EXCESS_IF_MOVING = 1 + 1e-6


class KinematicLimits(NamedTuple):
    """The (d,) limits on the absolute velocity and acceleration of each coordinate."""

    velocity: Vector
    acceleration: Vector
    tool: ToolLimit | None = None

    def loads(self, points: Floats, velocities: Floats) -> Floats:
        """The signed parts of the velocity limits that are used, and then of the tool's."""
        on_tool = [self.tool.loads(points, velocities)] if self.tool else []
        return np.concatenate([velocities / self.velocity, *on_tool], axis=-1)


def toppra_rates(curve: Curve, limits: KinematicLimits, start_rate: float) -> tuple[Vector, Vector]:
    """Grid values of s, and the rate s′ at each."""
    sections = [
        _parameterise(curve, start, end, limits, 0.0 if start else start_rate)
        for start, end in pairwise(curve.stops)
        if end - start > _SAME_STOP * curve.end
    ]
    places, rates = map(np.concatenate, zip(*sections, strict=True))
    return places, rates


def _parameterise(
    curve: Curve, start: float, end: float, limits: KinematicLimits, first: float
) -> tuple[Vector, Vector]:
    """Return grid values of s from one stop to the next, and the path velocity s′ at each."""
    knots = curve.knots[np.searchsorted(curve.knots, start) : np.searchsorted(curve.knots, end) + 1]
    spans = np.diff(knots)[:, None]
    roomy = spans * np.minimum(_GRID, 1 - _GRID) > _FINEST * (end - start)
    places = np.unique(np.append((knots[:-1, None] + spans * _GRID)[roomy], knots))
    best, least, most = None, math.inf, _MOST_EXCESS_IF_MOVING if first else _MOST_EXCESS
    aimed_at = _with_room(curve, limits, first) if first else limits
    for usual in _USUAL_RATES:
        if (rates := _solve(curve, places, aimed_at, usual, first)) is None:
            continue
        excess = _excess(curve, places, rates, limits)
        if first and excess.max() < most:
            return places, np.append(first, rates[1:])
        if not first and excess.max() < least:
            best, least = (places, rates / (_SAFETY * excess.max())), excess.max()
        if least < most:
            break
        coarse = (excess >= most) & (np.diff(places) > 4 * _FINEST * (end - start))
        finer = places[:-1, None] + np.diff(places)[:, None] * (0.25, 0.5, 0.75)
        places = np.union1d(places, finer[coarse])
    if best is None and first:
        raise CannotStopError(
            "from start_velocity, the robot cannot brake in time to keep to the route; fastest may "
            "leave it"
        )
    if best is None:
        raise PathoptError("TOPP-RA found no timing; are the limits of very different sizes?")
    return best


def _with_room(curve: Curve, limits: KinematicLimits, first: float) -> KinematicLimits:
    """Lower limits, since a motion whose start is given cannot be slowed down afterwards."""
    load = np.abs(limits.loads(curve([0.0]), first * curve([0.0], 1))).max()
    if load > _MOST_EXCESS_IF_MOVING:
        raise PathoptError(f"start_velocity is {load:.3g} times as much as a limit allows")
    share = max(1 / _MOST_EXCESS, _SAFETY * load)
    tool = limits.tool and limits.tool._replace(speed=share * limits.tool.speed)
    return KinematicLimits(share * limits.velocity, limits.acceleration / _MOST_EXCESS, tool)


def _solve(
    curve: Curve, places: Vector, limits: KinematicLimits, usual: float, first: float
) -> Vector | None:
    toppra = require("toppra", extra="timing")
    unit, points, tangents = places[-1] - places[0], curve(places[:-1]), curve(places[:-1], 1)
    acceleration = float(np.median(1 / abs(tangents / limits.acceleration).max(axis=1)))
    top = float(np.median(1 / abs(limits.loads(points, tangents)).max(axis=1)))
    speed = min(top, math.sqrt(acceleration * unit)) / usual
    section = _ToppraPath(curve, places, unit, limits.tool)
    for_tool = np.ones(section.dof - len(limits.velocity))
    velocities = np.append(limits.velocity, for_tool) / speed
    accelerations = np.append(limits.acceleration * unit / speed**2, np.inf * for_tool)
    constraints = [
        toppra.constraint.JointVelocityConstraint(np.minimum(velocities, 1e4)),
        toppra.constraint.JointAccelerationConstraint(np.minimum(accelerations, 1e8)),
    ]
    solver = toppra.algorithm.TOPPRA(constraints, section, section.grid, solver_wrapper="seidel")
    rates = solver.compute_parameterization(first / speed, 0)[1]
    moves = rates is not None and (rates[:-1] + rates[1:] > 0).all()
    return np.asarray(speed * rates) if moves else None


class _ToppraPath:
    """The part of a curve between two stops, rescaled to [0, 1] as a TOPP-RA path.

    A tool is one more coordinate, whose velocity is the part of its limit that is used.
    """

    def __init__(self, curve: Curve, places: Vector, unit: float, tool: ToolLimit | None) -> None:
        self.curve, self.places, self.unit, self.tool = curve, places, unit, tool
        self.grid, self.dof = (places - places[0]) / unit, curve.path.shape[1] + bool(tool)
        self.path_interval = np.array([0, self.grid[-1]])

    def __call__(self, grid: Any, order: int = 0) -> Matrix:
        s = np.minimum(np.interp(grid, self.grid, self.places), np.nextafter(self.places[-1], 0))
        values = self.curve(s, order) * self.unit ** (order - 1)
        if self.tool is None:
            return values
        last = self.tool.loads(self.curve(s), values) if order == 1 else 0 * values[..., :1]
        return np.append(values, last, axis=-1)


def _excess(curve: Curve, places: Vector, rates: Vector, limits: KinematicLimits) -> Vector:
    """Bound the factor by which each step is too fast. TOPP-RA checks only the ends of steps.

    Within a step, the squared velocity and the acceleration are polynomials of degree at most 5,
    so their Bernstein coefficients bound them. A tool's squared speed is very nearly one.
    """
    steps, gains = np.diff(places)[:, None], np.diff(rates**2)[:, None]
    s = np.minimum(places[:-1, None] + steps * _PROBES, np.nextafter(places[1:, None], 0))
    squared, tangent = (rates[:-1, None] ** 2 + gains * _PROBES)[..., None], curve(s, 1)
    acceleration = tangent * (gains / (2 * steps))[..., None] + curve(s, 2) * squared
    ratios = limits.loads(curve(s), tangent) ** 2 * squared, acceleration / limits.acceleration
    return np.asarray(np.sqrt(abs(_TO_BERNSTEIN @ np.concatenate(ratios, axis=2)).max(axis=(1, 2))))
