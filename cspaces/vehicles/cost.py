"""What a vehicle's motion costs."""

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.jit import kernel
from pathopt.cspaces.edge_cost import EdgeCost
from pathopt.cspaces.metric import require_shape
from pathopt.cspaces.plane.density import Density
from pathopt.cspaces.plane.motion import Pose, Segment, advance, pose_of
from pathopt.cspaces.vehicles.steering import SEGMENTS, Steering, segment_of


class ManoeuvreCost(EdgeCost):
    """Length, penalties and the price of reversing.

    A single edge is charged as if it began in forward gear, so that its cost depends on no other.
    That is an upper bound on what it adds to a path's `total`, which carries the gear along.
    """

    steering: Steering
    density: Density

    def __init__(self, steering: Steering, density: Density) -> None:
        self.steering, self.density = steering, density

    def of(self, a: Vector, b: Vector) -> float:
        return self._in_gear(a, b, 1)[0]

    @kernel
    def total(self, path: Matrix, dimension: int) -> float:
        require_shape(path, len(path), 3)
        total, gear = 0.0, 1
        for i in range(1, len(path)):
            cost, gear = self._in_gear(path[i - 1], path[i], gear)
            total += cost
        return total

    def _in_gear(self, a: Vector, b: Vector, gear: int) -> tuple[float, int]:
        """The cost of a manoeuvre that follows one in this gear, and the gear at its end."""
        pose, total = pose_of(a), 0.0
        manoeuvre = self.steering.manoeuvre(pose, pose_of(b))
        for i in range(SEGMENTS):
            segment = segment_of(manoeuvre, i)
            total += self.of_segment(pose, segment, gear)
            pose, gear = advance(pose, segment, 1.0), self.steering.gear(segment, gear)
        return total, gear

    def of_segment(self, pose: Pose, segment: Segment, gear: int) -> float:
        length = self.steering.length(segment)
        return self.density.along(pose, segment, length) + self.steering.surcharge(segment, gear)
