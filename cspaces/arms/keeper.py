"""Proves that a motion keeps to the constraints.

Each constraint has a *slack*, which is 1 at best and 0 on its edge, and a bound on how fast that
can change. A cell of a motion is safe if the slack in its middle exceeds what its ends can lose.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from pathopt.core.arrays import Matrix, SingleMatrix, Vector, layout
from pathopt.core.budget import Budget
from pathopt.core.jit import Struct, inline, lanes, virtual
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms import shapes, vectors
from pathopt.cspaces.arms.constraints import WALL, Constraint, Straight, Upright
from pathopt.cspaces.arms.kinematics import Kinematics
from pathopt.cspaces.arms.motion import LANE_NUMBERS, CellStack, Motion
from pathopt.cspaces.arms.skeleton import Skeleton
from pathopt.cspaces.arms.vectors import (
    DOUBLE_POINT,
    FRAME,
    Axes,
    Point,
    dot,
    minus,
    squared_distance,
)

# A tool, fixed in a moving frame, must be turned as ``pose`` is in the root link: about all its
# axes, or only as to ``axis``. If it has a line, that holds only in the line's tube.
_RULE = np.dtype(
    [
        *(("frame", "i8"), ("tool", FRAME), ("pose", FRAME), ("axis", DOUBLE_POINT)),
        *(("is_fixed", "i8"), ("chord", "f8"), ("line", DOUBLE_POINT), ("exit", DOUBLE_POINT)),
        *(("tolerance", "f8"), ("group", "i8")),
    ]
)
_UPRIGHT = -1  # in place of a group of tubes, which are those of one point of one link

_NEW_EDGE = 0.003  # of slack, so that proofs are short
_TIME_ROUNDING = 2.0**-23
_NUDGE = 2e-4  # radians or metres, for a difference quotient
_INSIDE, _WELL_INSIDE, _MOST_STEPS, _LONGEST_STEP = 0.3, 0.6, 12, 1.0  # of projecting


class Keeper(Struct):
    """This base class is for an arm with no constraints, which never calls it."""

    is_active: bool
    has_breach: bool  # the last motion broke a constraint, at this time
    breach: float

    @virtual
    def breaches(self, kinematics: Kinematics) -> int:
        """The lanes that break a constraint."""
        return 0

    @virtual
    def proves(self, motion: Motion, is_new: bool, tube: float, budget: Budget) -> bool:
        """Does every configuration within a distance of the motion keep to them?"""
        return True

    @virtual
    def find_escape(self, q: Vector, out: Vector) -> bool:
        """Write the least step that would mend a configuration, to first order."""
        return False

    @virtual
    def project(self, q: Vector) -> None:
        """Move a configuration until it keeps to them with room to spare, if that can be done."""


class ConstraintKeeper(Keeper):
    """One thread's tests."""

    rules: Annotated[Any, layout(_RULE)]  # those of a group are together
    rates: Matrix  # (rules, axes): the most slack that a unit of each axis can cost
    rounding: float  # of a slack
    steepest: float  # the most slack that a unit of distance can cost
    kinematics: Kinematics
    motion: Motion
    cells: CellStack
    speeds: Vector  # for each rule, in the present motion
    slacks: SingleMatrix  # the least, and the least after what a cell can lose
    gradient: Vector

    def __init__(
        self, constraints: Sequence[Constraint], skeleton: Skeleton, base: Matrix, motion: Motion
    ) -> None:
        groups = [
            (c.link, *c.goal.tool[:3, 3]) if isinstance(c, Straight) else () for c in constraints
        ]
        numbers = [groups.index(group) if group else _UPRIGHT for group in groups]
        order, to_root = np.argsort(numbers, kind="stable").tolist(), shapes.inverse(base)
        rows = [_rule(constraints[i], skeleton, to_root, numbers[i]) for i in order]
        self.rules = np.array([rule for rule, _ in rows], _RULE)
        self.rates = np.array([r for _, r in rows])
        by_joint = np.zeros((len(skeleton.joints), len(rows)))
        np.add.at(
            by_joint, skeleton.drives["column"], (self.rates * abs(skeleton.drives["multiplier"])).T
        )
        self.steepest = float(np.linalg.norm(by_joint, axis=0).max())
        self.rounding = 2.0**-23 * float(
            (self.rates @ (2 * skeleton.largest_values() + 4)).max() + 1
        )
        self.is_active, self.motion, self.kinematics = True, motion, Kinematics(skeleton.table)
        self.cells, self.speeds = CellStack(), np.zeros(len(rows))
        self.slacks = np.zeros((2, SINGLE_WIDTH), np.float32)
        self.gradient = np.zeros(len(skeleton.joints))

    def breaches(self, kinematics: Kinematics) -> int:
        self._measure(kinematics, 0.0)
        return lanes.load(self.slacks[0]) < 2 * self.rounding

    def proves(self, motion: Motion, is_new: bool, tube: float, budget: Budget) -> bool:
        fastest, needed, self.has_breach = self._bound_speeds(motion), -1.0, False
        self.cells.clear()
        start, spacing = 0.0, 1.0 / (SINGLE_WIDTH - 1)  # at first the lanes include both ends
        while budget.claim_states(SINGLE_WIDTH):
            budget.states += SINGLE_WIDTH
            budget.step(2)
            lanes.store(motion.times, lanes.load(LANE_NUMBERS) * spacing + start)
            motion.pose(self.kinematics)
            self._measure(self.kinematics, spacing / 2 + _TIME_ROUNDING)
            slacks = lanes.load(self.slacks[0])
            if needed < 0.0:
                at_ends = min(self.slacks[0, 0], self.slacks[0, SINGLE_WIDTH - 1]) / 2
                needed = (
                    min(max(at_ends, 3 * self.rounding), _NEW_EDGE + 3 * self.rounding)
                    if is_new
                    else self.rounding
                )
                needed += tube * self.steepest
            if slacks < needed * 1.25:
                worst = lanes.first_lane(~(slacks > lanes.least(slacks)))
                self.has_breach, self.breach = True, motion.times[worst]
                return False
            doubt = lanes.load(self.slacks[1]) < needed
            while doubt:
                time, doubt = np.float64(motion.times[lanes.first_lane(doubt)]), doubt & (doubt - 1)
                self.cells.push(
                    time - spacing / 2 - _TIME_ROUNDING, time + spacing / 2 + _TIME_ROUNDING
                )
            if not self.cells.size:
                return True
            start, end = self.cells.pop()
            spacing = (end - start) / SINGLE_WIDTH
            start += spacing / 2
            if spacing * fastest < self.rounding / 100 or spacing < _TIME_ROUNDING / 4:
                break
        return False

    def find_escape(self, q: Vector, out: Vector) -> bool:
        slack, squared = self._differentiate(q)
        for k in range(len(out)):
            out[k] = self.gradient[k] * (max(-slack, 0.0) + 2 * _NEW_EDGE) / squared
        return squared > 0.0

    def project(self, q: Vector) -> None:
        for _ in range(_MOST_STEPS):
            slack, squared = self._differentiate(q)
            if slack > _INSIDE or not squared > 0.0:
                return
            length = min((_WELL_INSIDE - slack) / squared, _LONGEST_STEP / math.sqrt(squared))
            for k in range(len(q)):
                q[k] += length * self.gradient[k]

    def _differentiate(self, q: Vector) -> tuple[float, float]:
        """The slack, and its gradient's squared norm. Each lane but the first nudges a joint."""
        values, squared = self.kinematics.values, 0.0
        for first in range(0, len(q), SINGLE_WIDTH - 1):
            for i in range(len(values)):
                drive = self.motion.body.drives[i]
                lanes.store(values[i], lanes.splat(np.float32(self.motion.value(i, q))))
                if first <= drive.column < first + SINGLE_WIDTH - 1:
                    values[i, 1 + drive.column - first] += drive.multiplier * _NUDGE
            self.kinematics.update()
            self._measure(self.kinematics, 0.0)
            for k in range(first, min(first + SINGLE_WIDTH - 1, len(q))):
                self.gradient[k] = (self.slacks[0, 1 + k - first] - self.slacks[0, 0]) / _NUDGE
                squared += self.gradient[k] ** 2
        return np.float64(self.slacks[0, 0]), squared

    @inline
    def _bound_speeds(self, motion: Motion) -> float:
        fastest = 0.0
        for r in range(len(self.rules)):
            self.speeds[r] = 0.0
            for i in range(len(motion.spans)):
                self.speeds[r] += self.rates[r, i] * abs(motion.spans[i])
            fastest = max(fastest, self.speeds[r])
        return fastest

    def _measure(self, kinematics: Kinematics, delta: float) -> None:
        """A point must be outside all the tubes of its group, or inside one and well turned."""
        rules, far = self.rules, lanes.splat(np.float32(np.inf))
        least = safe = outside = far
        inside, speed = far * -1.0, 0.0
        for r in range(len(rules)):
            rule = rules[r]
            tool = vectors.composed(vectors.load_frame(kinematics.frames[rule.frame]), rule.tool)
            slack, speed = _chord(tool, rule) / -rule.chord + 1.0, max(speed, self.speeds[r])
            if rule.group != _UPRIGHT:
                point = minus(tool.origin, rule.pose.origin)
                on_line = _from_segment(point, rule.exit) / -rule.tolerance + 1.0
                inside = lanes.maximum(lanes.minimum(on_line, slack), inside)
                outside = lanes.minimum(
                    _from_segment(point, rule.line) / rule.tolerance - WALL, outside
                )
                if r + 1 < len(rules) and rules[r + 1].group == rule.group:
                    continue
                slack = lanes.maximum(inside, outside)
            least, safe = lanes.minimum(slack, least), lanes.minimum(slack - speed * delta, safe)
            outside, inside, speed = far, far * -1.0, 0.0
        lanes.store(self.slacks[0], least)
        lanes.store(self.slacks[1], safe)


@inline
def _chord(tool: Axes, rule: Any) -> Lanes:
    """2·sin(angle/2), for the angle that the tool is off by."""
    if not rule.is_fixed:
        return lanes.sqrt(
            squared_distance(vectors.turn(tool, rule.axis), vectors.turn(rule.pose, rule.axis))
        )
    return lanes.sqrt(vectors.squared_chord(tool, rule.pose))


@inline
def _from_segment(p: Point, end: Any) -> Lanes:
    share = lanes.minimum(lanes.maximum(dot(p, end) / dot(end, end), 0.0), 1.0)
    return lanes.sqrt(squared_distance(p, Point(share * end.x, share * end.y, share * end.z)))


def _rule(
    constraint: Constraint, skeleton: Skeleton, to_root: Matrix, group: int
) -> tuple[Any, Vector]:
    """A row of `_RULE`, and its rates."""
    (frame, tool), rule = skeleton.mounts[constraint.link], np.zeros((), _RULE)
    rates = np.zeros(len(skeleton.drives))
    if isinstance(constraint, Upright):
        angle, pose = constraint.tolerance, shapes.pose((0, 0, 0), constraint.orientation)
        rule["axis"] = tuple(np.asarray(constraint.axis))
    else:
        goal, tool = constraint.goal, tool @ constraint.goal.tool
        angle, pose = constraint.most_turn, goal.pose
        rule["axis"] = (0, 0, 0) if goal.axis is None else tuple(goal.axis)
        rule["is_fixed"] = goal.axis is None and goal.orientation is not None
        rule["tolerance"] = constraint.tolerance
        rule["line"] = tuple(to_root[:3, :3] @ np.asarray(constraint.offset))
        rule["exit"] = tuple(to_root[:3, :3] @ constraint.exit)
        rates = skeleton.levers(frame, tool[None, :3, 3], np.zeros(1))[0][0] / constraint.tolerance
    rule["frame"], rule["group"], rule["chord"] = frame, group, 2 * math.sin(angle / 2)
    rule["tool"], rule["pose"] = vectors.frame_records(np.array([tool, to_root @ pose]))
    turns = skeleton.carriers[frame] & (skeleton.drives["slides"] == 0)
    return rule, np.maximum(rates, turns / rule["chord"])
