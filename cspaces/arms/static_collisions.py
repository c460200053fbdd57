"""Collisions that no moving joint affects. The kernel skips them, so they are looked for once.

No path can make them better or worse, and a base's mesh often dips into the table that it is bolted
to. So only deep overlaps count: those of the inner spheres, less an allowance.
"""

from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from pathopt.core.arrays import Matrix, Vector
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.kinematics import ROOT
from pathopt.cspaces.arms.obstacles import MAY_TOUCH, Obstacles
from pathopt.cspaces.arms.robot import Pair
from pathopt.cspaces.arms.scene import Scene
from pathopt.cspaces.arms.shapes import transform
from pathopt.cspaces.arms.skeleton import Skeleton

_ALLOWANCE = 0.008  # of the robot's span, for shapes other than spheres


class _Interior(NamedTuple):
    """Spheres deep inside a part, in its moving frame. A thin part's have negative radii."""

    centres: Matrix
    radii: Vector


class StaticCollisions:
    """Each finding is the names of two things that collide, or None."""

    def __init__(self, skeleton: Skeleton, body: Body, exempt: Collection[Pair]) -> None:
        self._skeleton, self._body = skeleton, body
        self._frames = [skeleton.mounts[part.link].frame for part in body.parts]
        self._fixed = {i: self._interior(i) for i, f in enumerate(self._frames) if f == ROOT}
        self.in_itself = self._in_itself(exempt)

    def in_obstacle(self, scene: Scene, obstacles: Obstacles) -> tuple[str, str] | None:
        for i, (centres, radii) in self._fixed.items():
            for o in obstacles.within(centres, radii.clip(min=0)):
                if obstacles.rules[i, o] == MAY_TOUCH:
                    continue
                depths = scene.obstacles[o].depth(
                    transform(scene.base, centres), 2 * np.abs(radii).max()
                )
                if (depths > -radii).any():
                    return self._body.parts[i].name, scene.names[o]
        return None

    def _in_itself(self, exempt: Collection[Pair]) -> tuple[str, str] | None:
        """Links with only held joints between them. Welded ones, and a grasp, overlap by design."""
        parts, robot = self._body.parts, self._skeleton.robot
        for i, j in combinations(range(len(parts)), 2):
            a, b = parts[i], parts[j]
            if self._frames[i] != self._frames[j] or Pair((a.name, b.name)) in exempt:
                continue
            is_held_between = robot.movers(a.link) != robot.movers(b.link)
            if is_held_between and {a.name, b.name} <= robot.links.keys():
                one, other = self._interior(i), self._interior(j)
                if (cdist(one.centres, other.centres) < one.radii[:, None] + other.radii).any():
                    return a.name, b.name
        return None

    def _interior(self, part: int) -> _Interior:
        _, link, _, cover = self._body.parts[part]
        allowance = _ALLOWANCE * self._skeleton.robot.span * (cover.inner < cover.radii)
        radii = cover.inner - allowance - 2 * self._body.rounding
        return _Interior(transform(self._skeleton.mounts[link].pose, cover.centres), radii)
