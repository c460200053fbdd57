"""Poses in the plane, and the simple motions between them."""

import math
from typing import NamedTuple

from pathopt.core.arrays import Vector
from pathopt.core.jit import inline


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float


class Segment(NamedTuple):
    """A motion at constant rates: a line, an arc, a turn on the spot, or a slide."""

    drive: float  # the distance along the heading; negative in reverse
    turn: float  # the change of heading
    slide_x: float  # the displacement of a holonomic base, in the world's frame
    slide_y: float


@inline
def pose_of(q: Vector) -> Pose:
    return Pose(q[0], q[1], q[2])


@inline
def short_angle(angle: float) -> float:
    """The same direction, from −π up to π."""
    return angle - math.tau * math.floor(angle * (1 / math.tau) + 0.5)


@inline
def advance(pose: Pose, segment: Segment, t: float) -> Pose:
    """The pose after a fraction of a segment. The chord of an arc is along its mean heading."""
    half, chord = t * segment.turn / 2, t * segment.drive
    x, y = pose.x + t * segment.slide_x, pose.y + t * segment.slide_y
    if chord != 0.0:
        chord *= math.sin(half) / half if half != 0.0 else 1.0
        x, y = x + chord * math.cos(pose.yaw + half), y + chord * math.sin(pose.yaw + half)
    return Pose(x, y, pose.yaw + 2 * half)
