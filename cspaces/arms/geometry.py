"""How an arm's motion is checked: by samples, and then by finer ones wherever there is doubt."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pathopt.core.arrays import Flags, Matrix, SingleVector, Vector
from pathopt.core.jit import inline, kernel, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH
from pathopt.cspaces.arms.body import Body
from pathopt.cspaces.arms.constraints import Constraint, Upright
from pathopt.cspaces.arms.escape import find_escape, find_overlap
from pathopt.cspaces.arms.keeper import ConstraintKeeper, Keeper
from pathopt.cspaces.arms.motion import LANE_NUMBERS, CellStack, Motion
from pathopt.cspaces.arms.narrow_phase import REST, NarrowPhase, TrueShapes
from pathopt.cspaces.arms.obstacles import MAY_REST, Obstacles
from pathopt.cspaces.arms.probe import Probe
from pathopt.cspaces.arms.skeleton import Skeleton
from pathopt.cspaces.arms.vectors import ALL_LANES, step
from pathopt.cspaces.checker import COARSE, FULL, Checker, Geometry
from pathopt.cspaces.metric import Metric, require_shape

_FIRST_STEP = 0.08  # of the arm's size: how far a sphere may go between a proof's first samples
_MOST_ROUNDS = 16  # of those samples
_AT_ONCE = 4  # cells in doubt that share the lanes
_TIME_ROUNDING = 2.0**-24

# The clearance that a proof asks for, in rounding errors. A configuration needs 2. A new edge needs
# more and any other edge less, so that each part of a new edge passes when it is checked again.
NEW_EDGE, _ANY_EDGE = 5.0, 1.0


class ArmGeometry(Geometry):
    """Chooses the configurations that the probe tests. The ``probe`` module has the proof."""

    probe: Probe
    narrow: NarrowPhase
    keeper: Keeper
    breach: Vector  # where the last motion broke a constraint, if it did
    resolution: float
    extra_clearance: float  # metres that a proof asks for, beyond its own
    tube: float  # and the distance from the motion within which the constraints must hold
    always_collides: bool  # things collide that no joint can separate
    motion: Motion
    deltas: SingleVector  # half the length of their cells, once those are divided
    doubts: CellStack

    def __init__(
        self,
        skeleton: Skeleton,
        body: Body,
        obstacles: Obstacles,
        *,
        resolution: float | None,
        always_collides: bool,
        constraints: Sequence[Constraint],
        base: Matrix,
    ) -> None:
        bounds = skeleton.bounds
        metric = Metric(bounds[:, 0], np.ones(len(bounds)), skeleton.periods)
        super().__init__(bounds, exact=resolution is None, metric=metric)
        self.slack, self.has_slack = skeleton.slack, True
        self.always_collides, self.guides = always_collides, not always_collides
        self.sampled, self.resolution = resolution is not None, resolution or 0.0
        self.finest_step = self.resolution / 10
        self.skeleton, self.rests = skeleton, np.zeros(0, REST)
        self.constraints, self.base = constraints, base
        self.projects = any(isinstance(constraint, Upright) for constraint in constraints)
        self._allocate(body, obstacles)

    def prepared(self) -> "ArmGeometry":
        twin = self.twin()
        twin._allocate(self.probe.body, self.probe.obstacles)
        return twin

    def with_clearance(self, metres: float, tube: float = 0.0) -> "ArmGeometry":
        """A geometry whose proofs ask for this much more clearance."""
        wider = self.twin()
        wider.extra_clearance, wider.tube = metres, tube
        return wider

    def with_rests(self, rests: Any) -> "ArmGeometry":
        """A geometry in which these solids may rest on these obstacles too."""
        twin, body, obstacles = self.twin(), self.probe.body, self.probe.obstacles.twin()
        twin.rests, rules = np.concatenate([self.rests, rests]), obstacles.rules.copy()
        rules[body.solid_parts[rests["solid"]], rests["obstacle"]] = MAY_REST
        obstacles.rules = rules
        twin._allocate(body, obstacles)
        return twin

    def _allocate(self, body: Body, obstacles: Obstacles) -> None:
        self.probe, self.doubts = Probe(body, obstacles), CellStack()
        self.motion, self.deltas = Motion(body, self.metric), np.zeros(SINGLE_WIDTH, np.float32)
        if body.is_all_spheres and not (obstacles.has_inside or len(self.rests)):
            self.narrow = NarrowPhase(self.probe)
        else:
            self.narrow = TrueShapes(self.probe, self.rests, body.rounding / 4)
        self.keeper, self.breach = Keeper(), np.zeros(len(self.low))
        if self.constraints:
            self.keeper = ConstraintKeeper(self.constraints, self.skeleton, self.base, self.motion)

    def allows(self, q: Vector, checker: Checker) -> bool:
        return self.is_clear(q) and not self._breaches()

    def project(self, q: Vector) -> None:
        self.keeper.project(q)
        self.metric.normalise(q)
        self.clamp(q)

    @inline
    def _breaches(self) -> int:
        """The lanes of the last scan that break a constraint."""
        return self.keeper.breaches(self.probe.kinematics) if self.keeper.is_active else 0

    @kernel
    def locate_contact(self, out: Vector) -> None:
        """Write about where the probe's hit is: on the obstacle, or between the two spheres."""
        centre, apart, radius, _ = find_overlap(self.probe, _middle_lane(self.probe.hit))
        own = self.probe.body.spheres[self.probe.sphere].radius
        out[0], out[1], out[2] = step(
            centre, apart, -own / radius if self.probe.other >= 0 else -1.0
        )

    @kernel
    def is_clear(self, q: Vector) -> bool:
        """Is q free? If not, the probe says what was hit."""
        self.motion.set(q, q)
        self.probe.prepare_for_points(False)
        self._scan()
        self._decide_lanes(1)
        return not (self.probe.hit or self.always_collides)

    @kernel
    def check_points(self, points: Matrix, free: Flags) -> None:
        """Test sixteen configurations at a time."""
        require_shape(points, len(free), len(self.low))
        probe, values = self.probe, self.probe.kinematics.values
        probe.prepare_for_points(True)
        for first in range(0, len(points), SINGLE_WIDTH):
            count = min(len(points) - first, SINGLE_WIDTH)
            for lane in range(SINGLE_WIDTH):
                for i in range(len(values)):
                    values[i, lane] = self.motion.value(i, points[first + min(lane, count - 1)])
            probe.kinematics.update()
            probe.scan()
            self._decide_lanes((1 << count) - 1)
            blocked = probe.hit | self._breaches()
            for lane in range(count):
                clear = not (blocked >> lane & 1 or self.always_collides)
                free[first + lane] = clear and self.within_limits(points[first + lane])

    def allows_motion_as(self, a: Vector, b: Vector, kind: int, checker: Checker) -> bool:
        self.motion.set(a, b)
        if self.always_collides:
            self.metric.interpolate(a, b, 0.0, checker.witness)
            return not checker.report_witness(True)
        if self.keeper.is_active and not self._keeps_constraints(a, b, kind, checker):
            return False
        if self.sampled and kind == COARSE:
            rounds = math.ceil((self.metric.distance(a, b) / self.resolution + 1) / SINGLE_WIDTH)
            free = self._samples_pass(rounds, 0.0, self.probe.margin, checker)
        else:
            free = self._is_proven(NEW_EDGE if kind != FULL or self.sampled else _ANY_EDGE, checker)
        if self.probe.hit:
            self.metric.interpolate(
                a, b, self.motion.times[_middle_lane(self.probe.hit)], checker.witness
            )
            checker.report_witness(True)
        return free

    def find_escape(self, out: Vector) -> bool:
        if self.keeper.has_breach:
            return self.keeper.find_escape(self.breach, out)
        lane = _middle_lane(self.probe.hit)
        return not self.always_collides and find_escape(self.probe, lane, out)

    @inline
    def _keeps_constraints(self, a: Vector, b: Vector, kind: int, checker: Checker) -> bool:
        keeps = self.keeper.proves(self.motion, kind != FULL, self.tube, checker.budget)
        if self.keeper.has_breach:
            self.metric.interpolate(a, b, self.keeper.breach, self.breach)
            checker.report(self.breach)
        return keeps

    @inline
    def _is_proven(self, roundings: float, checker: Checker) -> bool:
        body, fastest = self.probe.body, self.probe.bound_speeds(self.motion.spans)
        clearance = roundings * body.rounding + self.extra_clearance
        rounds = min(int(fastest / (_FIRST_STEP * body.size * SINGLE_WIDTH)) + 1, _MOST_ROUNDS)
        if not self._samples_pass(rounds, 0.5, clearance, checker):
            return False
        while self.doubts.size:
            # Below this, the doubt comes from the clearance asked for, and finer cells cannot help.
            if self._divide_doubts() * fastest < body.rounding / 2 or not self._passes(checker):
                return False
        spacing = 1.0 / (rounds * SINGLE_WIDTH - 1)
        return not self.probe.close.size or self.narrow.proves(
            self.motion, spacing, clearance, checker.budget
        )

    @inline
    def _samples_pass(self, rounds: int, delta: float, clearance: float, checker: Checker) -> bool:
        """Test rounds of 16 evenly spaced samples, each round shifted a little from the last.

        ``delta`` is the half-length of a sample's cell, as a part of the spacing of all samples.
        """
        spacing = 1.0 / (rounds * SINGLE_WIDTH - 1)
        self.probe.prepare(lanes.splat(np.float32(delta * spacing)), clearance, False)
        self.doubts.clear()
        for shift in range(rounds - 1, -1, -1):
            lanes.store(
                self.motion.times, lanes.load(LANE_NUMBERS) * (rounds * spacing) + shift * spacing
            )
            if not self._passes(checker):
                return False
            if not delta and self._decide_lanes(ALL_LANES):
                return False
        return True

    @inline
    def _divide_doubts(self) -> float:
        """Share the lanes among the latest cells in doubt. Gives the least δ."""
        cells = _AT_ONCE if self.doubts.size >= _AT_ONCE else min(self.doubts.size, 2)
        pieces = SINGLE_WIDTH // cells
        for first in range(0, SINGLE_WIDTH, pieces):
            start, end = self.doubts.pop()
            delta = (end - start) / (2 * pieces)
            for piece in range(pieces):
                self.motion.times[first + piece] = start + (2 * piece + 1) * delta
                self.deltas[first + piece] = delta
        self.probe.prepare(lanes.load(self.deltas), self.probe.extra, True)
        return lanes.least(lanes.load(self.deltas))

    @inline
    def _passes(self, checker: Checker) -> bool:
        """Test the lanes, and keep the cells that are in doubt for later."""
        if not checker.budget.claim_states(SINGLE_WIDTH):
            self.probe.hit = 0
            return False
        checker.count_states(SINGLE_WIDTH, 4)
        self._scan()
        doubt = 0 if self.probe.hit else self.probe.doubt
        while doubt:
            lane, doubt = lanes.first_lane(doubt), doubt & (doubt - 1)
            time = np.float64(self.motion.times[lane])
            delta = self.probe.deltas[lane] + _TIME_ROUNDING
            self.doubts.push(time - delta, time + delta)
        return self.probe.hit == 0

    def _scan(self) -> None:
        self.motion.pose(self.probe.kinematics)
        self.probe.scan()

    @inline
    def _decide_lanes(self, wanted: int) -> bool:
        """After a scan of single configurations, let the true shapes decide. Is any lane hit?"""
        if self.probe.close.size:
            self.narrow.test_lanes(wanted)
            self.probe.close.clear()
        return self.probe.hit != 0


@inline
def _middle_lane(mask: int) -> int:
    """The middle one of the lanes that are set, which is likely to be deep in the collision."""
    ahead = mask & (mask - 1)
    while ahead:
        mask, ahead = mask & (mask - 1), ahead & (ahead - 1)
        ahead &= ahead - 1
    return lanes.first_lane(mask)
