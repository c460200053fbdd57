"""The least cost under a `Clearance` on a grid, by scikit-fmm's fast marching."""

from typing import Any

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt

from pathopt.core.arrays import Matrix
from pathopt.core.extras import require
from pathopt.cspaces import GridSpace
from pathopt.shortcut import Clearance

_SOURCE = 4  # cells: the radius of the circle from which the front starts


class Marching:
    """Its nodes are the cells' corners, from which the distances to the cells are exact."""

    def __init__(self, space: GridSpace, cost: Clearance) -> None:
        cells, self.space = np.pad(space.occupied, 1), space
        solid = cells[1:, 1:] | cells[:-1, 1:] | cells[1:, :-1] | cells[:-1, :-1]
        self.gaps = distance_transform_edt(~solid) * space.resolution - space.robot_radius
        self.density = 1 + cost.weight * (1 - self.gaps / cost.distance).clip(0, 1) ** 2

    def least_cost(self, nodes: Matrix) -> float:
        """Between the (column, row) of two nodes. The first must have no penalty near it."""
        (x, y), (goal_x, goal_y), side = *nodes.astype(int), self.space.resolution
        rows, columns = np.indices(self.gaps.shape)
        front = np.ma.MaskedArray(np.hypot(columns - x, rows - y) - _SOURCE, self.gaps < 0)
        times = require("skfmm", extra="dev").travel_time(front, 1 / self.density, dx=side)
        return float(times.filled(np.inf)[goal_y, goal_x] + _SOURCE * side)


def cost_by_shapely(path: Matrix, obstacles: Any, radius: float, cost: Clearance) -> float:
    """By the midpoint rule, in steps of a fiftieth of the distance."""
    points = shapely.get_coordinates(shapely.LineString(path).segmentize(cost.distance / 50))
    middles = np.asarray(shapely.points((points[1:] + points[:-1]) / 2))
    tree, gaps = shapely.STRtree(shapely.get_parts(obstacles)), np.full(len(middles), np.inf)
    (near, _), found = tree.query_nearest(middles, cost.distance + radius, return_distance=True)
    gaps[near] = found - radius
    densities = 1 + cost.weight * (1 - gaps / cost.distance).clip(0, 1) ** 2
    return float(densities @ np.linalg.norm(np.diff(points, axis=0), axis=1))
