"""What a vehicle's motion costs."""

from pathopt.core.arrays import Vector
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.plane.density import Density
from pathopt.cspaces.plane.motion import Pose, Segment, advance, pose_of
from pathopt.cspaces.vehicles.steering import SEGMENTS, Steering, segment_of


class ManoeuvreCost(EdgeCost):
    """Length, penalties and the price of reversing.

    Each manoeuvre is charged as if it began in forward gear. So its cost depends on no other edge,
    and no change of direction at a waypoint is free.
    """

    steering: Steering
    density: Density

    def __init__(self, steering: Steering, density: Density) -> None:
        self.steering, self.density = steering, density

    def of(self, a: Vector, b: Vector) -> float:
        pose, gear, total = pose_of(a), 1, 0.0
        manoeuvre = self.steering.manoeuvre(pose, pose_of(b))
        for i in range(SEGMENTS):
            segment = segment_of(manoeuvre, i)
            total += self.of_segment(pose, segment, gear)
            pose, gear = advance(pose, segment, 1.0), self.steering.gear(segment, gear)
        return total

    def of_segment(self, pose: Pose, segment: Segment, gear: int) -> float:
        length = self.steering.length(segment)
        return self.density.along(pose, segment, length) + self.steering.surcharge(segment, gear)
