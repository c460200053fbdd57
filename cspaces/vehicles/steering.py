"""How a vehicle gets from one pose to another when nothing is in its way."""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Blocks, Matrix, Vector
from pathopt.core.jit import Struct, inline, kernel
from pathopt.cspaces.metric import Metric, copy, require_shape
from pathopt.cspaces.plane.motion import Pose, Segment, advance, pose_of, short_angle
from pathopt.cspaces.vehicles.curves import Five, dubins, reeds_shepp

SEGMENTS = 5  # in a manoeuvre; those that it does not need have no length
_STILL = 1e-9  # of the vehicle's size: a shorter drive is a rounding error, with no direction
NEGLIGIBLE = 1e-5  # of its size: shorter reversing is a rounding error too


class Manoeuvre(NamedTuple):
    """The segments from one pose to another."""

    drives: Five
    turns: Five
    slide_x: float  # in the first
    slide_y: float
    is_tied: bool  # see Word


@inline
def segment_of(manoeuvre: Manoeuvre, i: int) -> Segment:
    slides = 1.0 if i == 0 else 0.0
    drive, turn = manoeuvre.drives[i], manoeuvre.turns[i]
    return Segment(drive, turn, slides * manoeuvre.slide_x, slides * manoeuvre.slide_y)


class Steering(Struct):
    """The shortest manoeuvres of one kind of vehicle, and the price of its reversing.

    Args:
        turning_radius: 0 for a differential drive, which turns, drives straight and turns again.
        size: turning on the spot by a radian counts as this distance.
        reverse_cost: what a unit of length costs in reverse.
        reversal_cost: what each stretch of reversing costs on top, for the changes of direction.
    """

    turning_radius: float
    size: float
    reverses: bool
    slides: bool
    reverse_cost: float
    reversal_cost: float

    def __init__(
        self,
        turning_radius: float,
        size: float,
        *,
        reverses: bool,
        slides: bool = False,
        reverse_cost: float = 1.0,
        reversal_cost: float = 0.0,
    ) -> None:
        self.turning_radius, self.size = turning_radius, size
        self.reverses, self.slides = reverses, slides
        self.reverse_cost, self.reversal_cost = reverse_cost, reversal_cost

    def manoeuvre(self, a: Pose, b: Pose) -> Manoeuvre:
        dx, dy, turn = b.x - a.x, b.y - a.y, short_angle(b.yaw - a.yaw)
        is_still = dx * dx + dy * dy < (_STILL * self.size) ** 2
        if self.slides or (is_still and not (self.turning_radius and turn)):
            return Manoeuvre((0.0, 0.0, 0.0, 0.0, 0.0), (turn, 0.0, 0.0, 0.0, 0.0), dx, dy, False)
        if not self.turning_radius:
            return self._turn_drive_turn(dx, dy, a.yaw, b.yaw)
        r, cos, sin = self.turning_radius, math.cos(a.yaw), math.sin(a.yaw)
        goal = Pose((dx * cos + dy * sin) / r, (dy * cos - dx * sin) / r, turn)
        (p, q, s, t, u), steer, _, is_tied = reeds_shepp(goal) if self.reverses else dubins(goal)
        turns = p * steer[0], q * steer[1], s * steer[2], t * steer[3], u * steer[4]
        return Manoeuvre((r * p, r * q, r * s, r * t, r * u), turns, 0.0, 0.0, is_tied)

    def _turn_drive_turn(self, dx: float, dy: float, yaw: float, last_yaw: float) -> Manoeuvre:
        bearing, drive = math.atan2(dy, dx), math.sqrt(dx * dx + dy * dy)
        first, last = short_angle(bearing - yaw), short_angle(last_yaw - bearing)
        if self.reverses and abs(first) + abs(last) > math.pi + 1e-9:
            first, drive, last = short_angle(first + math.pi), -drive, short_angle(last + math.pi)
        return Manoeuvre((0.0, drive, 0.0, 0.0, 0.0), (first, 0.0, last, 0.0, 0.0), 0.0, 0.0, False)

    @inline
    def length(self, segment: Segment) -> float:
        if segment.drive != 0.0:
            return abs(segment.drive)
        return math.sqrt(segment.slide_x**2 + segment.slide_y**2 + (self.size * segment.turn) ** 2)

    def total_length(self, manoeuvre: Manoeuvre) -> float:
        total = 0.0
        for i in range(SEGMENTS):
            total += self.length(segment_of(manoeuvre, i))
        return total

    @inline
    def gear(self, segment: Segment, before: int) -> int:
        """1 forward, or −1 in reverse. A segment that does not drive keeps the gear from before."""
        if abs(segment.drive) < NEGLIGIBLE * self.size:
            return before
        return 1 if segment.drive > 0.0 else -1

    @inline
    def surcharge(self, segment: Segment, before: int) -> float:
        """What a segment costs beyond its length, after one in this gear."""
        if segment.drive > -NEGLIGIBLE * self.size:
            return 0.0
        return (1.0 - self.reverse_cost) * segment.drive + self.reversal_cost * (before > 0)

    def follow(self, pose: Pose, manoeuvre: Manoeuvre, t: float) -> Pose:
        """The pose after a fraction of a manoeuvre's length."""
        left = t * self.total_length(manoeuvre)
        for i in range(SEGMENTS):
            segment = segment_of(manoeuvre, i)
            length = self.length(segment)
            if min(left, length) > 0.0:
                pose, left = advance(pose, segment, min(left / length, 1.0)), left - length
        return pose

    def segments(self, path: Matrix) -> Blocks:
        """The (n − 1, 5, 4) segments of a path's manoeuvres, with the fields of a `Segment`."""
        table = np.empty((len(path) - 1, SEGMENTS, len(Segment._fields)))
        self._tabulate(np.array(path, np.float64, order="C"), table)
        return table

    @kernel
    def _tabulate(self, path: Matrix, table: Blocks) -> None:
        require_shape(path, len(table) + 1, 3)
        for edge in range(len(table)):
            manoeuvre = self.manoeuvre(pose_of(path[edge]), pose_of(path[edge + 1]))
            for i in range(SEGMENTS):
                segment = segment_of(manoeuvre, i)
                for field in range(len(segment)):
                    table[edge, i, field] = segment[field]


def pose_chart(size: float) -> tuple[Vector, Vector, Vector]:
    """The arguments of a `Metric` on (x, y, yaw), in which a radian counts as this distance."""
    return np.array([0, 0, -math.pi]), np.array([1, 1, size]), np.array([0, 0, math.tau])


class SteeredMetric(Metric):
    """The distance between two poses is the length of the manoeuvre between them."""

    steering: Steering

    def __init__(self, steering: Steering) -> None:
        super().__init__(*pose_chart(steering.size))
        self.steering, self.chart = steering, Metric(*pose_chart(steering.size))
        self.parts_may_stray = True  # where two manoeuvres are equally short

    def curved_distance(self, a: Vector, b: Vector) -> float:
        return self.steering.total_length(self.steering.manoeuvre(pose_of(a), pose_of(b)))

    def curved_interpolate(self, a: Vector, b: Vector, t: float, out: Vector) -> None:
        self.write_point(a, b, self.steering.manoeuvre(pose_of(a), pose_of(b)), t, out)

    def write_point(
        self, a: Vector, b: Vector, manoeuvre: Manoeuvre, t: float, out: Vector
    ) -> None:
        if t == 1.0:
            copy(b, out)
        else:
            out[0], out[1], out[2] = self.steering.follow(pose_of(a), manoeuvre, t)
            self.wrap(out)
