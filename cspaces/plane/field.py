"""How far the obstacles of a known plane world are."""

import math
import weakref
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import layout
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.circles import CircleSpace
from pathopt.cspaces.outline import Outline
from pathopt.cspaces.plane.capsules import ROOT, Capsules
from pathopt.cspaces.plane.footprint import POINT, Footprint, nearest_share, squared_offset
from pathopt.cspaces.plane.motion import Pose
from pathopt.cspaces.space import ObstacleSpace

NOTHING = -1
_NODES = 500_000

_fields = weakref.WeakKeyDictionary[ObstacleSpace, "DistanceField"]()


def field_of(world: ObstacleSpace, reach: float) -> "DistanceField":
    """The field of a world, which holds every obstacle within this reach of its bounds."""
    bare = world.without_margin()
    assert isinstance(bare, ObstacleSpace)
    if bare not in _fields or _fields[bare].reach < reach:
        _fields[bare] = DistanceField(bare, max(2 * reach, bare.extent / 16))
    return _fields[bare]


class DistanceField(Struct):
    """Distances to the obstacles' outlines, which take no account of the robot's radius.

    A grid remembers which capsule is nearest to each node, once that has been asked. Threads may
    share it, since they would all write the same number.
    """

    obstacles: Capsules
    point: Footprint
    nearest: Annotated[Any, layout(np.int32, 2)]  # the capsule's number plus 1; 0 if unknown
    left: float
    bottom: float
    spacing: float

    def __init__(self, world: ObstacleSpace, reach: float) -> None:
        self.reach, self.point = reach, POINT
        self.outline: Outline | None = None
        if isinstance(world, CircleSpace):
            solid = world.radii + world.robot_radius > 0
            edges, radii = world.centers[solid, None].repeat(2, axis=1), world.radii[solid]
        else:
            # A round robot's outline has the obstacles alone, where a point's has the bounds too.
            outline = world.with_radius(reach).geometry
            assert isinstance(outline, Outline)
            self.outline, edges, radii = outline, outline.edges, np.zeros(len(outline.edges))
        self.obstacles = Capsules(edges, radii, world.corners(), standoff=0.0)
        sides = np.ptp(world.bounds, axis=1)
        self.spacing = max(math.sqrt(sides.prod() / _NODES), sides.max() / _NODES)
        self.left, self.bottom = world.bounds[:, 0]
        self.nearest = np.zeros((sides[::-1] / self.spacing).astype(int) + 2, np.int32)

    def gap(self, footprint: Footprint, pose: Pose, enough: float) -> float:
        """From a footprint, exactly; but at most ``enough``, which saves time."""
        return self._search(footprint, pose, enough)[0]

    @inline
    def least_gap(self, x: float, y: float) -> float:
        """A lower bound for a point, which is short by at most the diagonal of a cell."""
        row, column = self._cell(x + self.spacing / 2, y + self.spacing / 2, 1)
        node_x, node_y = self.left + column * self.spacing, self.bottom + row * self.spacing
        off = math.sqrt((x - node_x) ** 2 + (y - node_y) ** 2)
        return self.gap_to(self._nearest_to_node(row, column), node_x, node_y) - off

    @inline
    def likely_gap(self, x: float, y: float) -> float:
        """For a point: exact, unless an obstacle is nearest only between the nodes round it."""
        row, column = self._cell(x, y, 2)
        first = self._nearest_to_node(row, column)
        gap = self.gap_to(first, x, y)
        for corner in range(1, 4):
            other = self._nearest_to_node(row + (corner >> 1), column + (corner & 1))
            gap = min(gap, self.gap_to(other, x, y)) if other != first else gap
        return gap

    def nearest_capsule(self, x: float, y: float) -> int:
        return self._search(self.point, Pose(x, y, 0.0), math.inf)[1]

    @inline
    def gap_to(self, index: int, x: float, y: float) -> float:
        if index == NOTHING:
            return math.inf
        capsule = self.obstacles.capsules[index]
        dx, dy = capsule.end_x - capsule.x, capsule.end_y - capsule.y
        return float(
            math.sqrt(squared_offset(x - capsule.x, y - capsule.y, dx, dy)) - capsule.radius
        )

    def moved_away(self, index: int, x: float, y: float, by: float) -> tuple[float, float]:
        """A point, moved straight away from a capsule."""
        capsule = self.obstacles.capsules[index]
        dx, dy = capsule.end_x - capsule.x, capsule.end_y - capsule.y
        t = nearest_share(x - capsule.x, y - capsule.y, dx, dy)
        away_x, away_y = x - capsule.x - t * dx, y - capsule.y - t * dy
        scale = by / math.sqrt(away_x**2 + away_y**2 + 1e-300)
        return x + scale * away_x, y + scale * away_y

    @inline
    def _cell(self, x: float, y: float, spare: int) -> tuple[int, int]:
        rows, columns = self.nearest.shape
        row = min(max((y - self.bottom) / self.spacing, 0.0), rows - spare)
        return int(row), int(min(max((x - self.left) / self.spacing, 0.0), columns - spare))

    @inline
    def _nearest_to_node(self, row: int, column: int) -> int:
        if not self.nearest[row, column]:
            x, y = self.left + column * self.spacing, self.bottom + row * self.spacing
            self.nearest[row, column] = self.nearest_capsule(x, y) + 1
        return int(self.nearest[row, column] - 1)

    def _search(self, footprint: Footprint, pose: Pose, least: float) -> tuple[float, int]:
        """Branch and bound, nearer child first. A bit of ``returning`` marks each second child."""
        obstacles, found, node, returning = self.obstacles, NOTHING, ROOT, 0
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        while True:
            circle = obstacles.nodes[node]
            x, y = _seen_from(pose, cos, sin, circle.x, circle.y)
            reach = max(least, 0.0) + circle.radius
            is_near = reach > 0.0 and footprint.squared_box_gap(x, y) < reach * reach
            if is_near and node < obstacles.first_leaf:
                is_second = obstacles.gap(2 * node + 1, pose.x, pose.y) < obstacles.gap(
                    2 * node, pose.x, pose.y
                )
                node, returning = 2 * node + is_second, 2 * returning
                continue
            first, end = obstacles.first_in(node), obstacles.first_in(node + 1)
            for i in range(first, end if is_near else first):
                capsule = obstacles.capsules[i]
                x, y = _seen_from(pose, cos, sin, capsule.x, capsule.y)
                end_x, end_y = _seen_from(pose, cos, sin, capsule.end_x, capsule.end_y)
                gap = footprint.gap(x, y, end_x, end_y) - capsule.radius
                if gap < least:
                    least, found = gap, i
            while returning & 1:
                node, returning = node >> 1, returning >> 1
            if node == ROOT:
                return least, found
            node, returning = node ^ 1, returning | 1


@inline
def _seen_from(pose: Pose, cos: float, sin: float, x: float, y: float) -> tuple[float, float]:
    return (x - pose.x) * cos + (y - pose.y) * sin, (y - pose.y) * cos - (x - pose.x) * sin
