"""A robot's outline, and its distance from a segment."""

import math

import numpy as np

from pathopt.core.arrays import Matrix
from pathopt.core.jit import Struct, inline
from pathopt.cspaces.plane.motion import Segment


class Footprint(Struct):
    """A polygon in the robot's frame, which need not be convex; or a single point."""

    corners: Matrix  # with the first one again at the end
    middle_x: float  # of its bounding box
    middle_y: float
    half_length: float
    half_width: float
    radius: float  # of a circle round that middle

    def __init__(self, corners: Matrix) -> None:
        self.corners = np.vstack([corners, corners[:1]])
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        self.middle_x, self.middle_y = middle
        self.half_length, self.half_width = np.ptp(corners, axis=0) / 2
        self.radius = np.linalg.norm(corners - middle, axis=1).max()

    @inline
    def squared_box_gap(self, x: float, y: float) -> float:
        """From a point to the bounding box, which is no farther than the footprint."""
        along = max(abs(x - self.middle_x) - self.half_length, 0.0)
        across = max(abs(y - self.middle_y) - self.half_width, 0.0)
        return along * along + across * across

    def gap(self, x: float, y: float, end_x: float, end_y: float) -> float:
        """The distance from a segment, which is 0 if that crosses the outline or starts inside."""
        least, is_inside = math.inf, False
        for i in range(len(self.corners) - 1):
            ax, ay = self.corners[i, 0] - x, self.corners[i, 1] - y
            bx, by = self.corners[i + 1, 0] - x, self.corners[i + 1, 1] - y
            dx, dy, ex, ey = end_x - x, end_y - y, bx - ax, by - ay
            start_side, end_side = ay * ex - ax * ey, (ay - dy) * ex - (ax - dx) * ey
            if (dx * ay - dy * ax) * (dx * by - dy * bx) < 0.0 and start_side * end_side < 0.0:
                return 0.0
            is_inside ^= (ay > 0.0) != (by > 0.0) and (start_side < 0.0) == (ey > 0.0)
            least = min(least, squared_offset(ax, ay, dx, dy), squared_offset(-ax, -ay, ex, ey))
            least = min(least, squared_offset(dx - ax, dy - ay, ex, ey))
        return 0.0 if is_inside else math.sqrt(least)

    def travel(self, segment: Segment) -> float:
        """The farthest that any of its points goes in a segment."""
        most = 0.0
        for i in range(len(self.corners) - 1):
            along = segment.drive - segment.turn * self.corners[i, 1]
            most = max(most, along**2 + (segment.turn * self.corners[i, 0]) ** 2)
        return math.sqrt(most) + math.sqrt(segment.slide_x**2 + segment.slide_y**2)


@inline
def nearest_share(x: float, y: float, dx: float, dy: float) -> float:
    """How far along the segment from the origin to (dx, dy) a point is nearest."""
    return min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)


@inline
def squared_offset(x: float, y: float, dx: float, dy: float) -> float:
    """The squared distance of the point from that segment."""
    t = nearest_share(x, y, dx, dy)
    return (x - t * dx) ** 2 + (y - t * dy) ** 2


POINT = Footprint(np.zeros((1, 2)))
