"""What rests on an obstacle at an end of a path, and how it may go on doing so near that end.

A load may touch an obstacle there, or dip into it a little. It is then tested as if lifted by the
least shift that frees it, so it can go no deeper. A load, or a link at the tip of the arm, may also
be nearer than the scene's margin. It must then keep the gap that it has.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms.gaps import Gaps
from pathopt.cspaces.arms.geometry import NEW_EDGE, ArmGeometry
from pathopt.cspaces.arms.narrow_phase import REST
from pathopt.cspaces.arms.shapes import transform
from pathopt.cspaces.arms.solids.table import PRIMITIVE
from pathopt.cspaces.arms.vectors import numbers

DEEPEST = 0.002  # metres that a load may dip in, beyond the radius of a cloud's points
SPARE = NEW_EDGE + 3  # rounding errors of clearance, with which a new edge can leave an end

# It must be clear once it has moved this far, and so many times what it was short by.
_RANGE, _SLOPE = 0.01, 3
_LATTICE = np.array([step for step in np.ndindex(3, 3, 3) if step != (1, 1, 1)]) - 1.0
_DIRECTIONS = _LATTICE / np.linalg.norm(_LATTICE, axis=1, keepdims=True)


def find_rests(geometry: ArmGeometry, ends: Matrix) -> Any:
    """The rows of `REST` for some configurations."""
    gaps, spare = Gaps(geometry), SPARE * geometry.probe.body.rounding
    rows = []
    for (part, frame), q in product(gaps.moving_parts(), ends):
        is_load = gaps.body.parts[part].name not in gaps.skeleton.robot.links
        if is_load or frame not in gaps.body.drives["parent"]:
            pose = gaps.pose(part, q)
            pairs = product(
                gaps.solids(part).tolist(), sorted(gaps.obstacles_near(part, pose, spare))
            )
            rows += [_rest(gaps, solid, o, pose, spare, is_load) for solid, o in pairs]
    return np.array([row for row in rows if row is not None], REST)


def _rest(gaps: Gaps, solid: int, o: int, pose: Matrix, spare: float, is_load: bool) -> Any:
    """A row; or None if the pair needs none, or is too deep to have one."""
    wanted = gaps.obstacles.margin + spare
    gap, obstacle = gaps.gap(solid, o, pose, wanted), gaps.bare.each[o]
    if gap >= wanted or (gap < spare and not is_load):
        return None
    own, other = numbers(gaps.body.solids.each["pose"][solid]), numbers(obstacle["pose"])
    axes, origin = other[:3], other[3]

    def frees(shift: Vector) -> bool:
        moved = pose.copy()
        moved[:3, 3] += shift
        return gaps.gap(solid, o, moved, spare) >= spare

    directions = np.concatenate([_DIRECTIONS @ axes, _DIRECTIONS @ own[:3] @ pose[:3, :3].T])
    deepest = DEEPEST + spare + obstacle["ball"] * (obstacle["pieces"] != PRIMITIVE)
    shift = np.zeros(3) if gap >= spare else _least_shift(frees, directions, spare, deepest)
    if shift is None:
        return None
    place, relief = axes @ (transform(pose, own[3:])[0] - origin), wanted - max(gap, spare)
    reach = _RANGE + _SLOPE * (relief + np.linalg.norm(shift))
    return solid, o, tuple(place), reach, tuple(axes @ shift), relief


def _least_shift(
    frees: Callable[[Vector], bool], directions: Matrix, shortest: float, longest: float
) -> Vector | None:
    """Try ever longer shifts until one frees the load, and then shorten it by pattern search."""
    lengths = np.geomspace(1.25 * shortest, 1.1 * longest, 6)
    shift = next(filter(frees, (n * direction for n in lengths for direction in directions)), None)
    if shift is None:
        return None
    step = np.linalg.norm(shift) / 2
    while step > shortest / 8:
        tries = shift + step * directions
        sizes = np.linalg.norm(tries, axis=1)
        shorter = tries[sizes.argsort()][
            : np.count_nonzero(sizes < np.linalg.norm(shift) - step / 4)
        ]
        better = next(filter(frees, shorter), None)
        shift, step = (shift, step / 2) if better is None else (better, step)
    return np.asarray(shift) if np.linalg.norm(shift) <= longest * 1.05 else None
