"""A space whose obstacles are the cells of a map."""

import math
import reprlib

import numpy as np
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Blocks, FlagMatrix, Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.boxtree import require_precision
from pathopt.cspaces.outline import MOST_EDGES, Outline, Raster
from pathopt.cspaces.robots import PointRobot, RoundRobot
from pathopt.cspaces.space import ObstacleSpace

MOST_CELLS = 80_000_000


class GridSpace(ObstacleSpace):
    """Occupied squares, and a round robot. Motions are tested exactly, with no sampling.

    Grazing a cell is free. Passing between two that touch, if only at a corner, is not. The map's
    edge limits the robot's centre.

    Args:
        occupied: (height, width); anything but 0 or False is blocked. ``occupied[y, x]`` covers
            [x, x + 1] × [y, y + 1] cells from the origin.
        resolution: the side of a cell.
        origin: x, y and yaw of the map's corner. ``bounds`` is the upright box round the map.
        robot_radius: in the units of ``resolution``.

    >>> space = GridSpace([[0, 1], [1, 0]])
    >>> space.motions_valid([(0.5, 0.5), (0.5, 0.5)], [(1.5, 1.5), (1.0, 0.0)])
    array([False,  True])
    >>> space.valid([(0.5, 0.5), (1.0, 0.5), (1.5, 0.5)])
    array([ True,  True, False])
    """

    def __init__(
        self,
        occupied: ArrayLike,
        *,
        resolution: float = 1.0,
        origin: ArrayLike = (0, 0, 0),
        robot_radius: float = 0.0,
    ) -> None:
        self.occupied = _cells(occupied)
        self.resolution = inputs.positive("resolution", resolution)
        self.origin = origin_pose(origin)
        self.robot_radius = radius = inputs.non_negative("robot_radius", robot_radius)
        yaw = self.origin[2]
        self._x_axis = self.resolution * np.array([math.cos(yaw), math.sin(yaw)])
        corners = self.corners()
        box = inputs.bounds(np.column_stack([corners.min(axis=0), corners.max(axis=0)]))
        require_precision(box, *box.T[:, None])
        raster = Raster(self.occupied, self.origin[:2], self._x_axis)
        edges = self.to_world(_outline(np.pad(self.occupied, 1, constant_values=radius == 0)))
        outline: Outline = (
            RoundRobot(edges, box, raster, radius) if radius else PointRobot(edges, box, raster)
        )
        super().__init__(outline, check_cost=2 * outline.depth)

    def to_world(self, cells: ArrayLike) -> Floats:
        """Convert (…, 2) positions from cells to the space. Add 0.5 for a cell's centre."""
        x, y = self._x_axis
        return inputs.floats("cells", cells) @ np.array([[x, y], [-y, x]]) + self.origin[:2]  # type: ignore[no-any-return]

    def corners(self) -> Matrix:
        height, width = self.occupied.shape
        return self.to_world([(0, 0), (width, 0), (width, height), (0, height)])

    def with_radius(self, robot_radius: float) -> "GridSpace":
        return GridSpace(
            self.occupied, resolution=self.resolution, origin=self.origin, robot_radius=robot_radius
        )

    def __repr__(self) -> str:
        height, width = self.occupied.shape
        return f"<GridSpace of {width}×{height} cells in {self.bounds.tolist()}>"


def require_size(width: int, height: int) -> None:
    if width * height > MOST_CELLS:
        raise PathoptError(f"a map may have {MOST_CELLS:,} cells, but this is {width}×{height}")


def _cells(value: ArrayLike) -> FlagMatrix:
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.empty(0)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise PathoptError(
            f"occupied must be a (height, width) array of booleans, got {reprlib.repr(value)}"
        )
    require_size(array.shape[1], array.shape[0])
    cells: FlagMatrix = np.ascontiguousarray(array != 0)
    cells.flags.writeable = False
    return cells


def origin_pose(value: ArrayLike) -> Vector:
    pose = inputs.finite("origin", inputs.floats("origin", value))
    if pose.shape not in ((2,), (3,)):
        raise PathoptError(f"origin must be (x, y) or (x, y, yaw), got shape {pose.shape}")
    return np.append(pose, 0.0)[:3]


def _outline(padded: FlagMatrix) -> Blocks:
    """(n, 2, 2) edges between free and occupied cells, with the free one on their left."""
    below, above = padded[:-1, 1:-1], padded[1:, 1:-1]
    left, right = padded[1:-1, :-1].T, padded[1:-1, 1:].T
    east, west = runs(below & ~above), runs(above & ~below)[:, ::-1]
    north, south = runs(right & ~left)[..., ::-1], runs(left & ~right)[:, ::-1, ::-1]
    return np.concatenate([east, west, north, south], dtype=np.float64)


def runs(marked: FlagMatrix) -> Blocks:
    """(n, 2, 2): the (column, row) at which each run of marks starts, and at which it ends."""
    changes = np.diff(marked, axis=1, prepend=False, append=False)
    if np.count_nonzero(changes) > MOST_EDGES // 2:
        raise PathoptError(f"the map's obstacles may have {MOST_EDGES:,} straight sides in all")
    return np.argwhere(changes)[:, ::-1].reshape(-1, 2, 2).astype(np.float64)
