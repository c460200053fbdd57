"""For Python: the true gaps from an arm's solids to the obstacles, at one configuration."""

from collections.abc import Iterator

import numpy as np

from pathopt.core.arrays import Indices, Matrix, Vector
from pathopt.cspaces.arms.geometry import ArmGeometry
from pathopt.cspaces.arms.kinematics import ROOT
from pathopt.cspaces.arms.obstacles import MAY_TOUCH
from pathopt.cspaces.arms.shapes import inverse, transform
from pathopt.cspaces.arms.solids.proximity import Proximity
from pathopt.cspaces.arms.solids.table import Solids
from pathopt.cspaces.arms.vectors import numbers


class Gaps:
    """The scene's margin plays no part here. A ``pose`` is that of a part's moving frame."""

    def __init__(self, geometry: ArmGeometry) -> None:
        self.skeleton, self.body = geometry.skeleton, geometry.probe.body
        self.obstacles = geometry.probe.obstacles
        self._proximity = Proximity(self.body.rounding / 4)
        rows = self.obstacles.solids.each.copy()
        rows["ball"] -= self.obstacles.margin
        self.bare = Solids(rows, self.obstacles.solids.pieces[1:])

    def moving_parts(self) -> Iterator[tuple[int, int]]:
        """Each with its frame."""
        frames = (self.skeleton.mounts[part.link].frame for part in self.body.parts)
        return ((part, frame) for part, frame in enumerate(frames) if frame != ROOT)

    def solids(self, part: int) -> Indices:
        return np.flatnonzero(self.body.solid_parts == part)

    def pose(self, part: int, q: Vector) -> Matrix:
        link = self.body.parts[part].link
        return self.skeleton.pose(link, q) @ inverse(self.skeleton.mounts[link].pose)

    def obstacles_near(self, part: int, pose: Matrix, reach: float) -> set[int]:
        """Those that it must not touch, and that may be within reach of it."""
        spheres = self.body.spheres[self.body.spheres["part"] == part]
        centres = transform(pose, numbers(spheres["centre"]))
        near = self.obstacles.within(centres, spheres["radius"] + reach)
        return {o for o in near if self.obstacles.rules[part, o] != MAY_TOUCH}

    def gap(self, solid: int, obstacle: int, pose: Matrix, far: float) -> float:
        """From 0 to ``far``."""
        return self._proximity.between(self.body.solids, solid, self.bare, obstacle, pose, far)
