"""Proving that a footprint's whole sweep is free (Schwarzer, Saha and Latombe 2005).

If no point of the robot travels farther between two poses than the sum of its gaps at them, it
touches nothing on the way. Otherwise the motion is halved, and each half is proven alike.
"""

import math
from typing import NamedTuple

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.budget import Budget
from pathopt.core.jit import inline, kernel, virtual
from pathopt.cspaces.checker import Checker, Geometry
from pathopt.cspaces.metric import Metric
from pathopt.cspaces.outline import NO_RASTER, Outline
from pathopt.cspaces.plane.field import DistanceField
from pathopt.cspaces.plane.footprint import Footprint
from pathopt.cspaces.plane.motion import Pose, Segment, advance, pose_of, short_angle
from pathopt.cspaces.vehicles.steering import SEGMENTS, Steering, segment_of

TOUCHING = 1e-4  # of the vehicle's size: a smaller gap counts as contact


class _Span(NamedTuple):
    """Two fractions of a segment, and a lower bound on the gap at each."""

    start: float
    at_start: float
    end: float
    at_end: float


class VehicleGeometry(Geometry):
    """It is not ``exact``, only because a part of a manoeuvre need not be a manoeuvre itself.

    Args:
        padding: the footprint is grown by this much.
        anchor: (2,), a point of the footprint, which tells whether it is wholly inside an obstacle.
    """

    steering: Steering
    footprint: Footprint
    field: DistanceField
    solids: Outline
    has_solids: bool
    padding: float
    touching: float
    anchor: Vector
    rounding: float

    def __init__(
        self,
        bounds: Matrix,
        metric: Metric,
        steering: Steering,
        footprint: Footprint,
        field: DistanceField,
        padding: float,
        anchor: Vector,
    ) -> None:
        super().__init__(np.vstack([bounds, (-math.pi, math.pi)]), exact=False, metric=metric)
        self.steering, self.footprint, self.field = steering, footprint, field
        self.has_solids, self.padding, self.anchor = field.outline is not None, padding, anchor
        no_solids = np.empty((0, 2, 2)), bounds, NO_RASTER
        self.solids = field.outline or Outline(*no_solids, reach=0.0, encloses_free=False)
        self.touching = TOUCHING * steering.size
        self.rounding = 1e-9 * steering.size + 1e-14 * np.abs(bounds).max()
        self.slack, self.has_slack = np.array([0, 0, math.inf]), True  # any angle is a heading

    def allows(self, q: Vector, checker: Checker) -> bool:
        pose = pose_of(q)
        if not (self._is_on_map(pose) and self.gap(pose, 2 * self.touching) >= self.touching):
            return False
        cos, sin, anchor = math.cos(pose.yaw), math.sin(pose.yaw), checker.scratch
        anchor[0] = pose.x + self.anchor[0] * cos - self.anchor[1] * sin
        anchor[1] = pose.y + self.anchor[0] * sin + self.anchor[1] * cos
        return not (self.has_solids and self.solids.is_solid(anchor, checker))

    def allows_motion(self, a: Vector, b: Vector, checker: Checker) -> bool:
        for end in (b, a):
            if not self.allows(end, checker):
                checker.report(end)
                return False
        pose = pose_of(a)
        manoeuvre = self.steering.manoeuvre(pose, pose_of(b))
        for i in range(SEGMENTS):
            segment = segment_of(manoeuvre, i)
            if not self.allows_segment(pose, segment, checker):
                return False
            pose = advance(pose, segment, 1.0)
        return True

    def allows_arc(self, start: Vector, drive: float, turn: float) -> bool:
        """For Python: is an arc free, given that it starts outside every obstacle?"""
        start = inputs.point("start", start, 3)
        return self._allows_arc(start, float(drive), float(turn), Checker(self, Budget()))

    @kernel
    def _allows_arc(self, start: Vector, drive: float, turn: float, checker: Checker) -> bool:
        return self.allows_segment(pose_of(start), Segment(drive, turn, 0.0, 0.0), checker)

    def allows_segment(self, pose: Pose, segment: Segment, checker: Checker) -> bool:
        """Is a segment free, given that it starts outside every obstacle?"""
        travel = self.footprint.travel(segment)
        if travel == 0.0:
            return True
        end = advance(pose, segment, 1.0)
        if not self._is_on_map(end):
            return self._report(end, checker)
        if not self._stays_on_map(pose, segment, checker):
            return False
        at_start = self.gap(pose, travel + self.touching)
        at_end = self.gap(end, max(travel - at_start, self.touching) + self.touching)
        if at_end < self.touching:
            return self._report(end, checker)
        return self._covers(pose, segment, travel, _Span(0.0, at_start, 1.0, at_end), checker)

    @virtual  # which lets it recurse
    def _covers(
        self, pose: Pose, segment: Segment, travel: float, span: _Span, checker: Checker
    ) -> bool:
        start, at_start, end, at_end = span
        uncovered = travel * (end - start) + self.touching - at_start - at_end
        if uncovered <= 0.0:
            return True
        checker.count_states(1, 5)
        middle = min(max((start + end + (at_start - at_end) / travel) / 2, start), end)
        there = advance(pose, segment, middle)
        at_middle = self.gap(there, uncovered / 2 + 2 * self.touching)
        if at_middle < self.touching:
            return self._report(there, checker)
        before, after = (
            _Span(start, at_start, middle, at_middle),
            _Span(middle, at_middle, end, at_end),
        )
        tighter, other = (before, after) if at_start < at_end else (after, before)
        if not self._covers(pose, segment, travel, tighter, checker):
            return False
        return self._covers(pose, segment, travel, other, checker)

    def gap(self, pose: Pose, enough: float) -> float:
        """A lower bound on the gap, which is exact where that is small and below ``enough``."""
        footprint, cos, sin = self.footprint, math.cos(pose.yaw), math.sin(pose.yaw)
        x = pose.x + footprint.middle_x * cos - footprint.middle_y * sin
        y = pose.y + footprint.middle_x * sin + footprint.middle_y * cos
        quick = self.field.least_gap(x, y) - footprint.radius - self.padding
        if quick >= min(enough, self.steering.size / 2):
            return quick
        enough = min(enough, 2 * self.steering.size)
        return self.field.gap(footprint, pose, enough + self.padding) - self.padding

    def _is_on_map(self, pose: Pose) -> bool:
        """The bounds limit the vehicle's origin, as they do a round robot's centre."""
        bounds = self.field.obstacles.bounds
        for i in range(len(bounds)):
            dx, dy = pose.x - bounds[i].x, pose.y - bounds[i].y
            if dx * bounds[i].normal_x + dy * bounds[i].normal_y > self.rounding:
                return False
        return True

    def _stays_on_map(self, pose: Pose, segment: Segment, checker: Checker) -> bool:
        """Between its ends, an arc is outermost where it heads along a side of the map."""
        if segment.drive == 0.0 or segment.turn == 0.0:
            return True
        sign, normal = math.copysign(1.0, segment.turn), self.field.obstacles.bounds[0].normal
        angle = short_angle(4 * sign * (normal - pose.yaw) - math.pi) / 4 + math.pi / 4
        while angle < abs(segment.turn):
            there = advance(pose, segment, angle / abs(segment.turn))
            if not self._is_on_map(there):
                return self._report(there, checker)
            angle += math.pi / 2
        return True

    @inline
    def _report(self, pose: Pose, checker: Checker) -> bool:
        """Say where a motion collides, and give False."""
        witness = checker.witness
        witness[0], witness[1], witness[2] = pose.x, pose.y, short_angle(pose.yaw)
        return not checker.report_witness(True)
