"""Where spheres meet, the true shapes decide: at one configuration, or along a stretch of motion.

Take a stretch in which no point of solid a travels more than 2s relative to solid b, and the joints
between them turn through 2θ in all. The points' accelerations are then bounded as in `probe`, and
none strays from its chord by more than s·θ, its *bulge*. The chords lie in the hull of a's two
poses. So the stretch is free if that hull is farther from b than the bulge. If it is not, and the
solids are apart in the middle of the stretch, each half is tried in turn.

The bulge falls as the square of the stretch, so a link can slide along a surface in few steps.
"""

import math
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import SingleVector, layout
from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, inline, lanes, virtual
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.kinematics import ROOT, Kinematics
from pathopt.cspaces.arms.motion import CellStack, Motion
from pathopt.cspaces.arms.obstacles import MAY_REST
from pathopt.cspaces.arms.probe import Probe
from pathopt.cspaces.arms.solids.proximity import Proximity
from pathopt.cspaces.arms.solids.table import Solid
from pathopt.cspaces.arms.vectors import (
    ALL_LANES,
    DOUBLE_POINT,
    FRAME,
    Axes,
    composed,
    frame_in_lane,
    relative,
    squared_chord,
    squared_distance,
    step,
)

# A solid may rest on an obstacle while none of its points, which are within ``radius`` of its
# origin, is as far as ``range`` from where it is at ``pose``, in the obstacle's frame. It is then
# tested as if moved by ``shift``, and for a gap less by ``relief``.
REST = np.dtype(
    [
        *(("solid", "i8"), ("obstacle", "i8"), ("pose", FRAME), ("radius", "f8"), ("range", "f8")),
        *(("shift", DOUBLE_POINT), ("relief", "f8")),
    ]
)

_START, _MIDDLE, _END = 0, 1, 2  # the lanes that hold a stretch
_TIME_ROUNDING = 2.0**-23
_STEPS = 4  # of the budget, that a test takes


class NarrowPhase(Struct):
    """Decides the probe's close pairs. This base class is for probes that never find any."""

    probe: Probe

    def __init__(self, probe: Probe) -> None:
        self.probe = probe

    @virtual
    def test_lanes(self, wanted: int) -> None:
        """Add to the probe's hits the lanes of its last scan in which solids touch."""

    @virtual
    def proves(self, motion: Motion, spacing: float, clearance: float, budget: Budget) -> bool:
        """Do the pairs keep this far apart? The probe's samples were evenly spaced, lane by lane.

        If they touch, the probe has that as its hit.
        """
        return True

    @virtual
    def lower_gaps(self, i: int, credit: float, out: SingleVector) -> None:
        """Lower each lane's value to the gap of pair i, plus a credit, where the pair is near."""


class TrueShapes(NarrowPhase):
    """One thread's tests of true shapes."""

    body: Body
    kinematics: Kinematics
    proximity: Proximity
    cells: CellStack
    rests: Annotated[Any, layout(REST)]

    def __init__(self, probe: Probe, rests: Any, tolerance: float) -> None:
        super().__init__(probe)
        self.body, self.kinematics, self.rests = probe.body, probe.kinematics, rests
        self.proximity, self.cells = Proximity(tolerance), CellStack()

    def test_lanes(self, wanted: int) -> None:
        probe = self.probe
        for i in range(probe.close.size):
            pair = probe.close.rows[i]
            left = (pair.near | pair.boxed) & wanted & ~probe.hit
            self.proximity.forget()
            while left and (probe.all_lanes or not probe.hit):
                lane, left = lanes.first_lane(left), left & (left - 1)
                is_far = not pair.near >> lane & 1
                is_apart = is_far or self._is_apart(i, lane, lane, probe.margin, 0.0)
                if not is_apart or self._is_enclosed(i, lane):
                    probe.note_hit(1 << lane, pair.sphere, pair.other)

    def proves(self, motion: Motion, spacing: float, clearance: float, budget: Budget) -> bool:
        probe, width = self.probe, (1.0 + spacing) / SINGLE_WIDTH  # of a lane's samples
        for i in range(probe.close.size):
            near = probe.close.rows[i].near
            if near:
                # Spheres can overlap only between a sample that is near and its neighbours.
                first, last = lanes.first_lane(near), lanes.last_lane(near)
                self.cells.clear()
                self.cells.push(first * width - spacing, (last + 1) * width)
                if not self._stays_apart(i, motion, clearance, budget):
                    return False
        # Surfaces that never touch are nested either all the time or not at all.
        for i in range(probe.close.size):
            pair = probe.close.rows[i]
            if pair.boxed == ALL_LANES and self._is_enclosed(i, _MIDDLE):
                probe.note_hit(1 << _MIDDLE, pair.sphere, pair.other)
                return False
        return True

    def lower_gaps(self, i: int, credit: float, out: SingleVector) -> None:
        pair = self.probe.close.rows[i]
        a, b, left = self._solid(pair.a), self._solid(pair.b), pair.near
        self.proximity.forget()
        while left:
            lane, left = lanes.first_lane(left), left & (left - 1)
            self.proximity.hold(self._pose(i, lane))
            out[lane] = self.proximity.gap(a, b, 0.0, out[lane] - credit) + credit

    @inline
    def _stays_apart(self, i: int, motion: Motion, clearance: float, budget: Budget) -> bool:
        probe, rounding = self.probe, self.body.rounding
        speed, turning = self._bound_speed(i, motion.spans)
        self.proximity.forget()
        while self.cells.size:
            if not budget.claim_states(1):
                return False
            budget.states += 1
            budget.step(_STEPS)
            start, end = self.cells.pop()
            middle, delta = (start + end) / 2, (end - start) / 2 + _TIME_ROUNDING
            motion.times[_START], motion.times[_MIDDLE], motion.times[_END] = start, middle, end
            motion.pose(self.kinematics)
            bulge = self._bulge(i, delta * speed, delta * turning, clearance)
            if self._is_apart(i, _START, _END, clearance, bulge):
                continue
            if not self._is_apart(i, _MIDDLE, _MIDDLE, clearance + rounding, 0.0):
                probe.note_hit(1 << _MIDDLE, probe.close.rows[i].sphere, probe.close.rows[i].other)
                return False
            if (end - start) * speed < rounding / 2 or end - start < _TIME_ROUNDING:
                return False
            self.cells.push(middle, end)
            self.cells.push(start, middle)
        return True

    @inline
    def _bound_speed(self, i: int, spans: SingleVector) -> tuple[float, float]:
        """The pair's relative speed, and the angle that the joints between them turn through."""
        body, a, b = self.body, self.probe.close.rows[i].a, self.probe.close.rows[i].b
        carry_a, carry_b = body.carriers[self._frame(a)], body.carriers[self._frame(b)]
        speed = turning = 0.0
        for k in range(len(spans)):
            if carry_a[k] != carry_b[k]:
                speed += abs(spans[k]) * body.solid_levers[a if carry_a[k] else b, k]
                turning += 0.0 if body.drives[k].slides else abs(spans[k])
        return speed, turning

    @inline
    def _bulge(self, i: int, travel: float, angle: float, clearance: float) -> float:
        """In a frame that turns, the Coriolis and centrifugal accelerations come on top."""
        if self.probe.close.rows[i].b < 0:
            return travel * angle
        return angle * (2 * travel * (1 + angle) + angle * (clearance + self._balls(i)))

    def _is_apart(self, i: int, first: int, last: int, clearance: float, bulge: float) -> bool:
        """Is the hull of a's poses in two lanes that far from b, or resting on it as it may?"""
        pair, proximity = self.probe.close.rows[i], self.proximity
        a, b, gap = self._solid(pair.a), self._solid(pair.b), clearance + bulge
        start, end = self._pose(i, first), self._pose(i, last)
        proximity.sweep(start, end, first != last)
        if not self._may_rest(i):
            return proximity.are_apart(a, b, gap)
        # Nesting may come and go as the test changes its form, so it is tested each time.
        if proximity.are_apart(a, b, gap) and not proximity.is_enclosed(a, b):
            return True
        for rest in self.rests:
            if _applies(rest, pair, start, bulge) and _applies(rest, pair, end, bulge):
                proximity.sweep(_shifted(start, rest), _shifted(end, rest), first != last)
                if proximity.are_apart(a, b, gap - rest.relief) and not proximity.is_enclosed(a, b):
                    return True
        return False

    def _is_enclosed(self, i: int, lane: int) -> bool:
        pair = self.probe.close.rows[i]
        a, b = self._solid(pair.a), self._solid(pair.b)
        if not (a.pieces.has_inside or b.pieces.has_inside):
            return False
        if self._may_rest(i):
            return not self._is_apart(i, lane, lane, self.body.rounding, 0.0)
        self.proximity.hold(self._pose(i, lane))
        return self.proximity.is_enclosed(a, b)

    @inline
    def _may_rest(self, i: int) -> bool:
        a, b = self.probe.close.rows[i].a, self.probe.close.rows[i].b
        return bool(
            b < 0 and self.probe.obstacles.rules[self.body.solid_parts[a], -1 - b] == MAY_REST
        )

    def _pose(self, i: int, lane: int) -> Axes:
        """Of a pair's first solid, in the frame of the second."""
        a, b = self.probe.close.rows[i].a, self.probe.close.rows[i].b
        if b < 0:
            return relative(self._placed(a, lane), self.probe.obstacles.solids.each[-1 - b].pose)
        return relative(self._placed(a, lane), self._placed(b, lane))

    @inline
    def _placed(self, solid: int, lane: int) -> Axes:
        frame = frame_in_lane(self.kinematics.frames[self.body.solid_frames[solid]], lane)
        return composed(frame, self.body.solids.each[solid].pose)

    @inline
    def _solid(self, index: int) -> Solid:
        table = self.body.solids if index >= 0 else self.probe.obstacles.solids
        return table.solid(index if index >= 0 else -1 - index)

    @inline
    def _frame(self, solid: int) -> int:
        return int(self.body.solid_frames[solid]) if solid >= 0 else ROOT

    @inline
    def _balls(self, i: int) -> float:
        pair = self.probe.close.rows[i]
        return self._solid(pair.a).ball + self._solid(pair.b).ball


@inline
def _applies(rest: Any, pair: Any, pose: Axes, bulge: float) -> bool:
    if rest.solid != pair.a or rest.obstacle != -1 - pair.b:
        return False
    moved = math.sqrt(squared_distance(pose.origin, rest.pose.origin))
    moved += rest.radius * math.sqrt(squared_chord(pose, rest.pose))
    return bool(moved + bulge < rest.range)


@inline
def _shifted(pose: Axes, rest: Any) -> Axes:
    return Axes(pose.u, pose.v, pose.w, step(pose.origin, rest.shift, 1.0))
