"""What rests on an obstacle at an end of a path, and how it may go on doing so near that end.

A load may touch an obstacle there, or dip into it a little. It is then tested as if lifted by the
least shift that frees it, so it can go no deeper. A load, or a link at the tip of the arm, may also
be nearer than the scene's margin. It must then keep the gap that it has.
"""

from collections.abc import Callable
from itertools import compress, product
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms.gaps import Gaps
from pathopt.cspaces.arms.geometry import NEW_EDGE, ArmGeometry
from pathopt.cspaces.arms.narrow_phase import REST
from pathopt.cspaces.arms.shapes import inverse, transform
from pathopt.cspaces.arms.solids.table import PRIMITIVE
from pathopt.cspaces.arms.vectors import frame_records, matrix, numbers

DEEPEST = 0.002  # metres that a load may dip in, beyond the radius of a cloud's points
SPARE = NEW_EDGE + 3  # rounding errors of clearance, with which a new edge can leave an end

# It must be clear once it has moved this far, and so many times what it was short by.
_RANGE, _SLOPE = 0.01, 3
_THIN = 0.01  # metres, of a load and a surface together
_UP = np.array([0, 0, 0.3])  # decides, for a load that is held from the side
_LATTICE = np.array([step for step in np.ndindex(3, 3, 3) if step != (1, 1, 1)]) - 1.0
_DIRECTIONS = _LATTICE / np.linalg.norm(_LATTICE, axis=1, keepdims=True)


def find_rests(geometry: ArmGeometry, ends: Matrix) -> Any:
    """The rows of `REST` for some configurations."""
    gaps, spare = Gaps(geometry), SPARE * geometry.probe.body.rounding
    rows = []
    for (part, frame), q in product(gaps.moving_parts(), ends):
        is_load = gaps.body.parts[part].name not in gaps.skeleton.robot.links
        if is_load or frame not in gaps.body.drives["parent"]:
            near = sorted(gaps.obstacles_near(part, gaps.pose(part, q), spare))
            rows += [
                _rest(gaps, s, o, q, is_load) for s in gaps.solids(part).tolist() for o in near
            ]
    return np.array([row for row in rows if row is not None], REST)


def _rest(gaps: Gaps, solid: int, o: int, q: Vector, is_load: bool) -> Any:
    """A row; or None if the pair needs none, or is too deep to have one."""
    part, spare = gaps.body.solid_parts[solid], SPARE * gaps.body.rounding
    pose, wanted = gaps.pose(part, q), gaps.obstacles.margin + spare
    gap, obstacle = gaps.gap(solid, o, pose, wanted), gaps.bare.each[o]
    if gap >= wanted or (gap < spare and not is_load):
        return None
    row = gaps.body.solids.each[solid]
    own, other = pose @ matrix(row["pose"]), matrix(obstacle["pose"])

    def frees(shift: Vector) -> bool:
        moved = pose.copy()
        moved[:3, 3] += shift
        return gaps.gap(solid, o, moved, spare) >= spare

    shift: Vector | None = np.zeros(3)
    if gap < spare:
        directions = np.concatenate([_DIRECTIONS @ frame[:3, :3].T for frame in (other, own)])
        deepest = DEEPEST + spare + obstacle["ball"] * (obstacle["pieces"] != PRIMITIVE)
        shift = _least_shift(frees, directions, spare, deepest)
        if shift is not None and _goes_through(
            frees, shift, _nearest_link(gaps, part, q) - own[:3, 3]
        ):
            shift = _least_shift(frees, directions[directions @ shift < 0], spare, deepest)
    if shift is None:
        return None
    corner = np.abs([numbers(row["low"]), numbers(row["high"])]).max(axis=0)
    radius, relief = np.linalg.norm(corner) + row["disc"], wanted - max(gap, spare)
    reach = _RANGE + _SLOPE * (relief + np.linalg.norm(shift))
    (place,) = frame_records((inverse(other) @ own)[None])
    return solid, o, place, radius, reach, tuple(shift @ other[:3, :3]), relief


def _goes_through(frees: Callable[[Vector], bool], shift: Vector, to_arm: Vector) -> bool:
    """A thin load in a thin surface is freed on either side. It belongs on the arm's, or above."""
    outward, direction = to_arm / (np.linalg.norm(to_arm) or 1) + _UP, shift / np.linalg.norm(shift)
    return bool(outward @ direction < 0) and frees(-_THIN * direction)


def _nearest_link(gaps: Gaps, part: int, q: Vector) -> Vector:
    """The centre of the sphere of a link that is nearest to a part."""
    centres = [
        transform(gaps.skeleton.pose(link, q), cover.centres)
        for _, link, _, cover in gaps.body.parts
    ]
    is_link = [each.name == each.link for each in gaps.body.parts]
    others = np.concatenate([np.zeros((1, 3)), *compress(centres, is_link)])
    return np.asarray(others[np.linalg.norm(others - centres[part].mean(axis=0), axis=1).argmin()])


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
