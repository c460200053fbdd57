"""A space whose obstacles are shapely geometries."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pathopt.core import inputs
from pathopt.core.arrays import Blocks
from pathopt.core.errors import PathoptError
from pathopt.core.shapes import single_parts
from pathopt.cspaces.boxtree import require_precision
from pathopt.cspaces.outline import MOST_EDGES, NO_RASTER, Outline
from pathopt.cspaces.robots import PointRobot, RoundRobot
from pathopt.cspaces.space import ObstacleSpace

_SLIVER = 1e-14  # of the largest coordinate


class PolygonSpace(ObstacleSpace):
    """Polygons, walls and posts in the plane, and a round robot. Motions are tested exactly.

    Grazing an obstacle is free. Passing where two obstacles touch, or an obstacle and a bound, is
    not. The bounds limit the robot's centre.

    Args:
        obstacles: a shapely geometry, or several. Polygons may overlap and have holes, and lines
            are walls. A polygon that crosses itself is repaired by ``shapely.make_valid``.
        bounds: (2, 2), a (low, high) pair for x and for y.
        robot_radius: in the same units.

    >>> from shapely import LineString
    >>> space = PolygonSpace([LineString([(5, 0), (5, 8)])], bounds=[(0, 10), (0, 10)])
    >>> space.motions_valid([(1, 1), (1, 8), (1, 0)], [(9, 1), (9, 8), (9, 0)])
    array([False,  True, False])
    """

    def __init__(
        self,
        obstacles: shapely.Geometry | Iterable[shapely.Geometry],
        *,
        bounds: ArrayLike,
        robot_radius: float = 0.0,
    ) -> None:
        box = inputs.bounds(bounds)
        if len(box) != 2:
            raise PathoptError(f"a PolygonSpace needs bounds in 2 dimensions, got {len(box)}")
        self.robot_radius = radius = inputs.non_negative("robot_radius", robot_radius)
        # What is far outside the bounds could only cost precision.
        margin = 2 * radius + np.ptp(box, axis=1) / 8
        near = shapely.box(*(box[:, 0] - margin), *(box[:, 1] + margin))
        repaired = shapely.make_valid(_geometries(obstacles), method="structure")
        self._given = parts = _slivers_as_walls(single_parts(repaired), np.abs(box).max())
        self.obstacles: Any = single_parts(shapely.intersection(shapely.union_all(parts), near))
        lows, highs = np.hsplit(shapely.bounds(self.obstacles), 2)
        require_precision(box, lows - radius, highs + radius)
        kinds = shapely.get_dimensions(self.obstacles)
        self.posts, self.walls, self.solids = (self.obstacles[kinds == kind] for kind in range(3))
        walls = _wall_edges(self.walls)
        outline: Outline
        if radius > 0:
            points = shapely.get_coordinates(self.posts)[:, None].repeat(2, axis=1)
            edges = np.concatenate([ring_edges(self.solids)[:, ::-1], walls, points])
            outline = RoundRobot(edges, box, NO_RASTER, radius)
        else:
            inside = shapely.box(*box.T.flat)
            free = single_parts(shapely.difference(inside, shapely.multipolygons(self.solids)))
            edges = np.concatenate([ring_edges(free), walls])
            outline = PointRobot(edges, box, NO_RASTER)
        super().__init__(outline, check_cost=4 * outline.depth)

    def with_radius(self, robot_radius: float) -> "PolygonSpace":
        return PolygonSpace(self._given, bounds=self.bounds, robot_radius=robot_radius)

    def __repr__(self) -> str:
        return f"<PolygonSpace of {len(self.obstacles)} obstacles in {self.bounds.tolist()}>"


def _geometries(value: object) -> Any:
    given = list(value) if isinstance(value, Iterable) else [value]
    for number, geometry in enumerate(given):
        if not isinstance(geometry, shapely.Geometry):
            raise PathoptError(
                f"obstacle {number} must be a shapely geometry, such as shapely.Polygon(points); "
                f"got {reprlib.repr(geometry)}"
            )
    geometries = shapely.force_2d(np.array(given, object))
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    for number in owners[~(np.abs(points) < inputs.LARGEST).all(axis=1)]:
        raise PathoptError(f"obstacle {number} has a coordinate that is not finite")
    if len(points) > MOST_EDGES:
        raise PathoptError(f"obstacles may have {MOST_EDGES:,} points in all, got {len(points):,}")
    return geometries


def _slivers_as_walls(parts: Any, size: float) -> Any:
    """shapely's union may lose a polygon that is only rounding errors thick, but keeps a line."""
    is_sliver = shapely.area(parts) < _SLIVER * size * shapely.length(parts)
    is_sliver &= shapely.get_dimensions(parts) == 2
    return single_parts(np.where(is_sliver, shapely.boundary(parts), parts))


def line_edges(lines: Any) -> Blocks:
    """The (n, 2, 2) edges of lines."""
    points, owners = shapely.get_coordinates(lines, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[owners[:-1] == owners[1:]]  # type: ignore[no-any-return]


def ring_edges(polygons: Any) -> Blocks:
    """The (n, 2, 2) edges of polygons, which are on their left."""
    return line_edges(shapely.get_rings(shapely.orient_polygons(polygons)))


def _wall_edges(walls: Any) -> Blocks:
    edges = line_edges(walls)
    return np.concatenate([edges, edges[:, ::-1]])
