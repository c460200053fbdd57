"""Evenly spaced points on a curve, for a controller that follows a list of poses."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.space import Space, require_space
from pathopt.cspaces.vehicles import VehicleSpace
from pathopt.trajectory.curve import Curve
from pathopt.trajectory.polylines import require_few, wrapped
from pathopt.trajectory.track import Track

_MOST_TURN = math.pi / 4  # between a vehicle's poses
_PARTS = np.arange(32) / 32  # of a piece, over which its length is integrated
_HALVINGS = 16


def spaced(curve: Curve | Track, space: Space, *, step: float) -> Matrix:
    """Return (n, d) points on a curve, evenly spaced from each stop to the next.

    More are added where the motion or the straight line between two of them would collide. A
    vehicle has a pose for every 45° that it turns, at least.

    Args:
        curve: what `round_corners` gives.
        step: the largest distance between points; for a vehicle, in the plane.

    >>> from pathopt.cspaces import CircleSpace
    >>> from pathopt.trajectory import round_corners
    >>> space = CircleSpace([], [], bounds=[(0, 9), (0, 9)])
    >>> spaced(round_corners([(1, 1), (4, 1)], space), space, step=2).tolist()
    [[1.0, 1.0], [2.5, 1.0], [4.0, 1.0]]
    """
    if not isinstance(curve, Curve | Track):
        raise PathoptError("spaced takes what round_corners gives; for a path, use resample")
    judges = [require_space(space).with_ends(curve([0.0, curve.end]))]
    if isinstance(space, VehicleSpace) and not space.holonomic:
        judges.append(space.sliding)
    places = _even_places(curve, inputs.positive("step", step))
    return curve(_refined(curve, places, judges))


def _even_places(curve: Curve | Track, step: float) -> Vector:
    knots = curve.knots
    grid = np.append(knots[:-1, None] + np.diff(knots)[:, None] * _PARTS, curve.end)
    tangents = curve((grid[:-1] + grid[1:]) / 2, 1)
    rates = np.linalg.norm(tangents[:, : 2 if curve.size else None], axis=1) / step
    if curve.size:
        rates = np.maximum(rates, np.abs(tangents[:, 2]) / _MOST_TURN)
    steps = np.append(0, np.cumsum(rates * np.diff(grid)))  # that are needed so far
    require_few(steps[-1], f"a step of {step:g}")
    inner = [
        np.interp(np.linspace(a, b, math.ceil(b - a - 1e-9) + 1)[1:-1], steps, grid)
        for a, b in pairwise(np.interp(curve.stops, grid, steps))
    ]
    return np.unique(np.concatenate([curve.stops, *inner]))


def _refined(curve: Curve | Track, places: Vector, judges: Sequence[Space]) -> Vector:
    """Halve each step that collides, for as long as its ends are free."""
    starts, ends, added = places[:-1], places[1:], [places]
    for _ in range(_HALVINGS):
        a, b = wrapped(judges[0], curve(starts)), wrapped(judges[0], curve(ends))
        collides = ~np.all([judge.motions_valid(a, b) for judge in judges], axis=0)
        collides[collides] = judges[0].valid(a[collides]) & judges[0].valid(b[collides])
        if not collides.any():
            break
        added.append(middles := (starts + ends)[collides] / 2)
        starts, ends = np.append(starts[collides], middles), np.append(middles, ends[collides])
    return np.unique(np.concatenate(added))
