"""A space whose obstacles are balls."""

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Flags, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.balltree import BallTree
from pathopt.cspaces.batch_filter import MOST_BALLS, BatchFilter
from pathopt.cspaces.checker import Checker
from pathopt.cspaces.space import ObstacleSpace

_WORTH_FILTERING = 1000  # segments


class CircleSpace(ObstacleSpace):
    """Balls in any dimension, and a round robot. Motions are tested exactly, with no sampling.

    Grazing a ball is free. Passing through the point where two balls touch, or where a ball
    touches a bound, is not. The bounds limit the robot's centre.

    Args:
        centers: (n, d).
        radii: (n,), or one number for all.
        bounds: (d, 2), a (low, high) pair for each dimension.
        robot_radius: added to every radius.

    >>> space = CircleSpace([(5, 5)], [2], bounds=[(0, 10), (0, 10)])
    >>> space.motions_valid([(1, 1), (1, 7)], [(9, 9), (9, 7)])
    array([False,  True])
    >>> space.find_collision((1, 4), (9, 4))
    array([5., 4.])
    """

    def __init__(
        self, centers: ArrayLike, radii: ArrayLike, *, bounds: ArrayLike, robot_radius: float = 0.0
    ) -> None:
        box = inputs.bounds(bounds)
        self.centers: Matrix = inputs.points("centers", centers, len(box)).copy()
        self.radii: Vector = _radii(radii, len(self.centers))
        self.robot_radius = inputs.non_negative("robot_radius", robot_radius)
        self.centers.flags.writeable = self.radii.flags.writeable = False
        reaches = self.radii + self.robot_radius
        gaps = np.linalg.norm(self.centers - self.centers.clip(*box.T), axis=1)
        matter = (reaches > 0) & (gaps <= 2 * reaches)
        self._tree = BallTree(self.centers[matter], reaches[matter], box)
        super().__init__(self._tree, check_cost=self._tree.depth)

    def with_radius(self, robot_radius: float) -> "CircleSpace":
        return CircleSpace(self.centers, self.radii, bounds=self.bounds, robot_radius=robot_radius)

    def _check_motions(self, checker: Checker, starts: Matrix, ends: Matrix, free: Flags) -> None:
        if len(self._tree.radii) <= MOST_BALLS and len(starts) >= _WORTH_FILTERING:
            BatchFilter(self._tree).check_motions(checker, starts, ends, free)
        else:
            super()._check_motions(checker, starts, ends, free)

    def __repr__(self) -> str:
        return f"<CircleSpace of {len(self.radii)} balls in {self.bounds.tolist()}>"


def _radii(value: ArrayLike, n: int) -> Vector:
    radii = inputs.finite("radii", inputs.floats("radii", value))
    if radii.shape not in ((), (n,)):
        raise PathoptError(
            f"radii must be one number, or one for each of the {n} centers; got shape {radii.shape}"
        )
    radii = np.full(n, radii)
    if (negative := np.flatnonzero(radii < 0)).size:
        raise PathoptError(
            f"radii must not be negative, but radius {negative[0]} is {radii[negative[0]]:g}"
        )
    return radii
