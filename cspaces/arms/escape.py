"""The step out of a collision that a probe has just found."""

import math
from typing import NamedTuple

from pathopt.core.arrays import Vector
from pathopt.core.jit import inline, subroutine
from pathopt.cspaces.arms.kinematics import ROOT
from pathopt.cspaces.arms.probe import Probe
from pathopt.cspaces.arms.vectors import (
    Point,
    cross,
    dot,
    frame_in_lane,
    in_lane,
    minus,
    place,
    scaled,
)

_LEAST_SHARE = 0.25  # of the spheres' overlap, that the true shapes are taken to have


class Overlap(NamedTuple):
    """Of the probe's last hit."""

    centre: Point  # of the sphere
    apart: Point  # to that, from the nearest point of the other's core
    radius: float  # the sum of theirs
    padding: float  # about how much of that is not solid


@subroutine
def find_overlap(probe: Probe, lane: int) -> Overlap:
    centre, sphere = _centre(probe, probe.sphere, lane), probe.body.spheres[probe.sphere]
    radius, padding = float(sphere.radius + probe.margin), (sphere.radius - sphere.inner) / 2
    if probe.other < 0:
        radius += probe.obstacles.radius(-1 - probe.other)
        apart = probe.search.offset(-1 - probe.other, centre, radius + 2 * padding)
        return Overlap(centre, apart, radius, padding)
    other, apart = probe.body.spheres[probe.other], minus(centre, _centre(probe, probe.other, lane))
    return Overlap(centre, apart, radius + other.radius, padding + (other.radius - other.inner) / 2)


@inline
def find_escape(probe: Probe, lane: int, out: Vector) -> bool:
    """Write the least step that separates the two things, to first order.

    That is depth·g/|g|², where g is the gradient of their spheres' distance. There is none if a
    sphere's centre is inside an obstacle.
    """
    _, apart, radius, padding = find_overlap(probe, lane)
    for k in range(len(out)):
        out[k] = 0.0
    _add_gradient(probe, probe.sphere, apart, lane, out)
    if probe.other >= 0:
        _add_gradient(probe, probe.other, scaled(apart, -1.0), lane, out)
    distance, squared = math.sqrt(dot(apart, apart)), 0.0
    for k in range(len(out)):
        squared += out[k] ** 2
    depth = max(radius - distance - padding, _LEAST_SHARE * max(radius - distance, padding))
    for k in range(len(out)):
        out[k] *= depth * distance / squared
    return squared > 0.0 and depth > 0.0


@subroutine
def _add_gradient(probe: Probe, sphere: int, direction: Point, lane: int, out: Vector) -> None:
    """How fast each joint moves a sphere in this direction."""
    centre, frame = _centre(probe, sphere, lane), int(probe.body.spheres[sphere].frame)
    while frame != ROOT:
        drive, frames = probe.body.drives[frame - 1], probe.kinematics.frames[frame]
        axis, origin = in_lane(frames.w, lane), in_lane(frames.origin, lane)
        velocity = axis if drive.slides else cross(axis, minus(centre, origin))
        out[drive.column] += drive.multiplier * dot(velocity, direction)
        frame = drive.parent


@inline
def _centre(probe: Probe, index: int, lane: int) -> Point:
    sphere = probe.body.spheres[index]
    return place(frame_in_lane(probe.kinematics.frames[sphere.frame], lane), sphere.centre)
