"""What rests on an obstacle at an end of a path, and how it may go on doing so near that end.

A load may touch an obstacle there, or dip into it a little. It is then tested as if lifted by the
least shift that frees it, so it can go no deeper. A load, or a link at the tip of the arm, may also
be nearer than the scene's margin. It must then keep the gap that it has.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms.geometry import NEW_EDGE, ArmGeometry
from pathopt.cspaces.arms.kinematics import ROOT
from pathopt.cspaces.arms.narrow_phase import REST
from pathopt.cspaces.arms.obstacles import MAY_TOUCH
from pathopt.cspaces.arms.shapes import transform
from pathopt.cspaces.arms.skeleton import Skeleton
from pathopt.cspaces.arms.solids.proximity import Proximity
from pathopt.cspaces.arms.solids.table import PRIMITIVE, Solids
from pathopt.cspaces.arms.vectors import numbers

DEEPEST = 0.002  # metres that a load may dip in, beyond the radius of a cloud's points
SPARE = NEW_EDGE + 3  # rounding errors of clearance, with which a new edge can leave an end

# It must be clear once it has moved this far, and so many times what it was short by.
_RANGE, _SLOPE = 0.01, 3
_LATTICE = np.array([step for step in np.ndindex(3, 3, 3) if step != (1, 1, 1)]) - 1.0
_DIRECTIONS = _LATTICE / np.linalg.norm(_LATTICE, axis=1, keepdims=True)


class RestFinder:
    """Finds the rows of `REST` for one arm in one scene."""

    def __init__(self, skeleton: Skeleton, geometry: ArmGeometry) -> None:
        self.skeleton, self.body = skeleton, geometry.probe.body
        self.obstacles, self.spare = geometry.probe.obstacles, SPARE * self.body.rounding
        self.proximity, rows = Proximity(self.body.rounding / 4), self.obstacles.solids.each.copy()
        rows["ball"] -= self.obstacles.margin
        self.bare = Solids(rows, self.obstacles.solids.pieces[1:])

    def at(self, q: Vector) -> Any:
        return np.array(list(self._rests(q)), REST)

    def _rests(self, q: Vector) -> Iterator[tuple[Any, ...]]:
        body = self.body
        for solid, index in enumerate(body.solid_parts.tolist()):
            part = body.parts[index]
            (frame, mount), is_load = self.skeleton.mounts[part.link], part.name != part.link
            if frame == ROOT or not (is_load or frame not in body.drives["parent"]):
                continue
            pose = self.skeleton.pose(part.link, q) @ np.linalg.inv(mount)
            spheres = body.spheres[body.spheres["solid"] == solid]
            centres = transform(pose, numbers(spheres["centre"]))
            for o in self.obstacles.within(centres, spheres["radius"] + self.spare):
                if self.obstacles.rules[index, o] != MAY_TOUCH:
                    yield from self._rest(solid, o, pose, is_load)

    def _rest(self, solid: int, o: int, pose: Matrix, is_load: bool) -> Iterator[tuple[Any, ...]]:
        """``pose`` is that of the solid's moving frame."""
        own, other = (
            numbers(self.body.solids.each["pose"][solid]),
            numbers(self.bare.each["pose"][o]),
        )
        wanted = self.obstacles.margin + self.spare

        def gap(shift: Vector, far: float) -> float:
            moved = pose.copy()
            moved[:3, 3] += shift
            return self.proximity.between(self.body.solids, solid, self.bare, o, moved, far)

        shift: Vector | None = np.zeros(3)
        least = gap(np.zeros(3), wanted)
        if least >= wanted or (least < self.spare and not is_load):
            return
        if least < self.spare:
            row = self.bare.each[o]
            deepest = DEEPEST + self.spare + row["ball"] * (row["pieces"] != PRIMITIVE)
            directions = np.concatenate(
                [_DIRECTIONS @ other[:3], _DIRECTIONS @ own[:3] @ pose[:3, :3].T]
            )
            shift = _least_shift(
                lambda s: gap(s, self.spare) >= self.spare, directions, self.spare, deepest
            )
        if shift is not None:
            place = other[:3] @ (transform(pose, own[3:])[0] - other[3])
            relief = wanted - max(least, self.spare)
            reach = _RANGE + _SLOPE * (relief + np.linalg.norm(shift))
            yield solid, o, tuple(place), reach, tuple(other[:3] @ shift), relief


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
