"""What a unit of travel costs at each pose, and the integral of that along a segment."""

import math

import numpy as np

from pathopt.core.arrays import Matrix, SingleMatrix, Vector
from pathopt.core.jit import Struct, inline, kernel
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.metric import require_shape
from pathopt.cspaces.plane.field import DistanceField, field_of
from pathopt.cspaces.plane.footprint import POINT, Footprint
from pathopt.cspaces.plane.motion import Pose, Segment, advance
from pathopt.cspaces.space import ObstacleSpace

_SAMPLES = 8  # in a clearance's distance; half as many for a footprint, which is dearer
_MOST_SAMPLES = 100_000  # across the world


class Density(Struct):
    """1 + the penalties, for a footprint that is padded by the radius of the world's robot."""

    field: DistanceField
    footprint: Footprint
    padding: float
    distance: float
    weight: float
    is_coarse: bool  # the field's grid is too coarse to give gaps within the distance
    has_map: bool
    penalties: SingleMatrix
    origin: Vector
    x_axis: Vector  # a cell's side, divided by its squared length
    step: float  # between samples; infinite if there is no penalty

    def __init__(
        self,
        world: ObstacleSpace,
        corners: Matrix | None,
        distance: float = 1.0,
        weight: float = 0.0,
    ) -> None:
        self.footprint = POINT if corners is None else Footprint(corners)
        self.padding = world.robot_radius - world.added_margin
        self.distance, self.weight = distance, weight
        reach = np.linalg.norm(self.footprint.corners, axis=1).max() + self.padding
        self.field = field_of(world, reach + distance * bool(weight))
        self.is_coarse = self.field.spacing > distance / 4
        self._least_step = world.extent / _MOST_SAMPLES
        step = distance / _SAMPLES * (2 if self.footprint.radius else 1)
        self.step = max(step, self._least_step) if weight else math.inf
        self.penalties = np.zeros((0, 0), np.float32)
        self.origin, self.x_axis = np.zeros(3), np.zeros(2)

    def add_map(self, penalties: SingleMatrix, resolution: float, origin: Vector) -> None:
        self.has_map, self.penalties, self.origin = True, penalties, origin
        self.x_axis = np.array([np.cos(origin[2]), np.sin(origin[2])]) / resolution
        self.step = min(self.step, max(resolution / 2, self._least_step))

    def at(self, points: Matrix) -> Vector:
        """For Python: the (n,) densities at (n, 2) places, heading along x."""
        values = np.empty(len(points))
        self._tabulate(points, values)
        return values

    @kernel
    def _tabulate(self, points: Matrix, out: Vector) -> None:
        require_shape(points, len(out), 2)
        for i in range(len(out)):
            x, y = points[i, 0], points[i, 1]
            out[i] = 1.0 + self.penalty(x, y, self.gap(Pose(x, y, 0.0)))

    def along(self, pose: Pose, segment: Segment, length: float) -> float:
        """By the midpoint rule, skipping the samples that are sure to have no penalty."""
        samples, total, i = math.ceil(length / self.step), 0.0, 0
        if not samples:
            return length
        stride = self.footprint.travel(segment) / samples + 1e-300
        while i < samples:
            there = advance(pose, segment, (i + 0.5) / samples)
            gap = self.gap(there)
            total += self.penalty(there.x, there.y, gap)
            clear = 0.0 if self.has_map else (gap - self.distance) / stride
            i += 1 + int(min(max(clear, 0.0), samples))
        return length * (1.0 + total / samples)

    @inline
    def gap(self, pose: Pose) -> float:
        """From the body to the obstacles; or a lower bound, if that is beyond the distance."""
        if not self.weight:
            return math.inf
        footprint, field = self.footprint, self.field
        if not (footprint.radius or self.is_coarse):
            return field.likely_gap(pose.x, pose.y) - self.padding
        reach = footprint.radius + math.sqrt(footprint.middle_x**2 + footprint.middle_y**2)
        least = field.least_gap(pose.x, pose.y) - reach - self.padding
        if least >= self.distance:
            return least
        return field.gap(footprint, pose, 2 * self.distance + self.padding) - self.padding

    @inline
    def penalty(self, x: float, y: float, gap: float) -> float:
        total = self.weight * min(max(1.0 - gap / self.distance, 0.0), 1.0) ** 2
        if self.has_map:
            dx, dy, axis = x - self.origin[0], y - self.origin[1], self.x_axis
            column, row = dx * axis[0] + dy * axis[1], dy * axis[0] - dx * axis[1]
            if 0.0 <= row < len(self.penalties) and 0.0 <= column < self.penalties.shape[1]:
                total += self.penalties[int(row), int(column)]
        return total


class LineCost(EdgeCost):
    """The cost of a round robot's straight motion."""

    density: Density

    def __init__(self, density: Density) -> None:
        self.density = density

    def of(self, a: Vector, b: Vector) -> float:
        dx, dy = b[0] - a[0], b[1] - a[1]
        line = Segment(0.0, 0.0, dx, dy)
        return self.density.along(Pose(a[0], a[1], 0.0), line, math.sqrt(dx * dx + dy * dy))
