"""Inverse kinematics by damped least squares, from sixteen seeds at once.

Each step is Δq = n + Jᵀ(JJᵀ + λI)⁻¹(e − J·n). Here e is the error beyond the goal's tolerances, and
n a pull toward a preferred configuration, which acts only where it does not change the pose. The
damping λ grows with the error (Sugihara 2011). A joint that presses on its limit is left out.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Flags, Indices, Matrix, SingleBlocks, SingleMatrix, Vector, layout
from pathopt.core.jit import Struct, inline, kernel, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes
from pathopt.cspaces.arms import vectors
from pathopt.cspaces.arms.goals import PoseGoal
from pathopt.cspaces.arms.kinematics import ROOT, Kinematics
from pathopt.cspaces.arms.shapes import inverse
from pathopt.cspaces.arms.skeleton import DRIVE, Skeleton
from pathopt.cspaces.arms.vectors import FRAME, Point, cross, dot, load, minus, scaled, step

_ROWS = 6  # of the error: three of position, in units of the robot's size, and three of rotation
_ANY, _ABOUT_AN_AXIS, _FIXED = range(3)  # orientations
_TARGET = np.dtype(
    [
        ("tool", FRAME),
        ("pose", FRAME),
        ("world", FRAME),
        ("axis", vectors.DOUBLE_POINT),
        ("box", vectors.DOUBLE_POINT),
    ]
)

# The first millimetre and milliradian of a tolerance are not used, nor the last hundredth.
_UNUSED, _USED = 0.001, 0.99
_PRECISION = 1e-5
_DAMPING, _LEAST_DAMPING = 0.1, 1e-5
_LONGEST_STEP = 0.8
_POSITION_WEIGHT = 3.0
_PULL = 0.3  # of the way to the preferred configuration, in a step


class _Slack(NamedTuple):
    """An error less its tolerance, and how that responds: by scales·d + radial·(unit·d)·unit."""

    error: Point
    scales: Point
    radial: Lanes
    unit: Point


class Solver(Struct):
    """One thread's solver for one goal.

    Args:
        base: the robot's pose in the world.
        limited: whether the joints' limits hold.
    """

    kinematics: Kinematics
    drives: Annotated[Any, layout(DRIVE)]
    low: Vector
    high: Vector
    moves: Flags  # which joints move the link
    frame: int
    target: Annotated[Any, layout(_TARGET)]  # one record, in the root link's frame
    orientation: int
    is_box: bool
    distance: float  # the tolerances that are used
    angle: float
    weight: float  # of a metre
    q: SingleMatrix  # (d, 16)
    preferred: SingleMatrix
    pressing: Indices  # for each joint, the lanes in which it is held by a limit
    jacobian: SingleBlocks  # (d, 6, 16)
    error: SingleMatrix  # (6, 16)
    normal: SingleBlocks  # (6, 6, 16)
    change: SingleMatrix

    def __init__(
        self, skeleton: Skeleton, base: Matrix, goal: PoseGoal, *, limited: bool = True
    ) -> None:
        d, is_bounded = len(skeleton.joints), limited * (skeleton.periods == 0) > 0
        self.kinematics, self.drives = Kinematics(skeleton.table), skeleton.drives
        self.low, self.high = np.where(is_bounded, skeleton.bounds.T, [[-np.inf], [np.inf]]).copy()
        self.frame = skeleton.mounts[goal.link].frame
        tool = skeleton.mounts[goal.link].pose @ goal.tool
        self.moves = np.isin(skeleton.joints, skeleton.robot.movers(goal.link))
        spans = (_USED * np.asarray(goal.position_tolerance) - _UNUSED).clip(0)
        self.is_box, self.distance = spans.ndim > 0, float(spans.max())
        self.angle = 2 * math.sin(
            min(max(_USED * goal.orientation_tolerance - _UNUSED, 0), math.pi) / 2
        )
        self.orientation = (
            _ANY if goal.orientation is None else _FIXED if goal.axis is None else _ABOUT_AN_AXIS
        )
        self.weight, self.target = _POSITION_WEIGHT / skeleton.robot.span, np.zeros(1, _TARGET)
        self._to_root = inverse(base)
        self.target["tool"], self.target["world"] = vectors.frame_records(
            np.array([tool, self._to_root])
        )
        self.target["box"] = tuple(np.broadcast_to(spans, 3))
        self.target["axis"] = (0, 0, 0) if goal.axis is None else tuple(goal.axis)
        self.aim_at(goal.pose)
        self.q, self.preferred, self.change = lanes.aligned((3, d, SINGLE_WIDTH), np.float32)
        self.jacobian = lanes.aligned((d, _ROWS, SINGLE_WIDTH), np.float32)
        self.pressing = np.zeros(d, np.int64)
        self.error = lanes.aligned((_ROWS, SINGLE_WIDTH), np.float32)
        self.normal = lanes.aligned((_ROWS, _ROWS, SINGLE_WIDTH), np.float32)

    def aim_at(self, pose: Matrix) -> None:
        """Another pose in the world, with the same tolerances."""
        self.target["pose"] = vectors.frame_records((self._to_root @ pose)[None])

    @kernel
    def solve(
        self, points: Matrix, preferred: Vector, pulled: int, free: int, solved: Flags
    ) -> None:
        """Turn (n, d) seeds into solutions, by so many steps with the pull and then without."""
        for first in range(0, len(points), SINGLE_WIDTH):
            count = min(len(points) - first, SINGLE_WIDTH)
            for lane in range(SINGLE_WIDTH):
                self.put(lane, points[first + min(lane, count - 1)], preferred)
            found = self.converge(pulled, free)
            for lane in range(count):
                solved[first + lane] = found >> lane & 1
                self.take(lane, points[first + lane])

    @inline
    def put(self, lane: int, seed: Vector, preferred: Vector) -> None:
        for k in range(len(self.q)):
            self.q[k, lane], self.preferred[k, lane] = seed[k], preferred[k]

    @inline
    def take(self, lane: int, out: Vector) -> None:
        for k in range(len(self.q)):
            out[k] = min(max(self.q[k, lane], self.low[k]), self.high[k])

    def converge(self, pulled: int, free: int) -> int:
        """Returns the lanes that reach the goal."""
        for k in range(len(self.pressing)):
            self.pressing[k] = 0
        for steps in range(pulled + free + 1):
            squared = self._linearise()
            solved = squared < _PRECISION**2
            if steps == pulled + free or (steps >= pulled and solved == vectors.ALL_LANES):
                break
            self._step(squared * _DAMPING + _LEAST_DAMPING, _PULL if steps < pulled else 0.0)
        return solved

    def _linearise(self) -> Lanes:
        """Work out the error and the Jacobian. Returns the squared size of the error."""
        drives, target = self.drives, self.target[0]
        for i in range(len(drives)):
            value = lanes.load(self.q[drives[i].column]) * drives[i].multiplier + drives[i].offset
            lanes.store(self.kinematics.values[i], value)
        self.kinematics.update()
        tool = vectors.composed(vectors.load_frame(self.kinematics.frames[self.frame]), target.tool)
        # The position's error is along the world's axes, as its tolerances are.
        offset = vectors.along_axes(
            scaled(minus(tool.origin, target.pose.origin), -1.0), target.world
        )
        moving = (
            _beyond_box(offset, target.box) if self.is_box else _beyond_ball(offset, self.distance)
        )
        axis = vectors.turn(tool, target.axis)
        turning = _beyond_ball(self._rotation_left(tool, axis), self.angle)
        _store(self.error, scaled(moving.error, self.weight), turning.error)

        zero = vectors.splat(Point(0.0, 0.0, 0.0))
        for k in range(len(self.jacobian)):
            _store(self.jacobian[k], zero, zero)
        frame = self.frame
        while frame != ROOT:
            drive, frames = drives[frame - 1], self.kinematics.frames[frame]
            hinge = scaled(load(frames.w), drive.multiplier)
            velocity = (
                hinge if drive.slides else cross(hinge, minus(tool.origin, load(frames.origin)))
            )
            spin = zero if drive.slides or self.orientation == _ANY else hinge
            linear = _respond(moving, vectors.along_axes(velocity, target.world))
            angular = _respond(turning, minus(spin, scaled(axis, dot(axis, spin))))
            column = self.jacobian[drive.column]
            _store(
                column,
                step(_load(column, 0), linear, self.weight),
                step(_load(column, 3), angular, 1.0),
            )
            frame = drive.parent
        return dot(_load(self.error, 0), _load(self.error, 0)) + dot(turning.error, turning.error)  # type: ignore[no-any-return]

    @inline
    def _rotation_left(self, tool: vectors.Axes, axis: Point) -> Point:
        """Its axis, times the chord of its angle."""
        wanted = self.target[0].pose
        if self.orientation == _FIXED:
            crosses = step(cross(tool.u, wanted.u), cross(tool.v, wanted.v), 1.0)
            sine = scaled(step(crosses, cross(tool.w, wanted.w), 1.0), 0.5)
            trace = dot(tool.u, wanted.u) + dot(tool.v, wanted.v) + dot(tool.w, wanted.w)
            cosine = (trace - 1.0) * 0.5
        else:  # the axis is zero if any orientation will do
            direction = vectors.turn(wanted, self.target[0].axis)
            sine, cosine = cross(axis, direction), dot(axis, direction)
        # Near half a turn the sine vanishes, and must not be taken for a solution.
        nudged = step(
            sine,
            vectors.splat(Point(1.0, 0.0, 0.0)),
            lanes.maximum(cosine * -1.0 - 0.999, 0.0) * 50.0,
        )
        half_cosine = lanes.sqrt(lanes.maximum((cosine + 1.0) * 0.5, 1e-3))
        return Point(nudged.x / half_cosine, nudged.y / half_cosine, nudged.z / half_cosine)

    def _step(self, damping: Lanes, pull: float) -> None:
        normal, error, jacobian, zero = self.normal, self.error, self.jacobian, damping * 0.0
        for i in range(_ROWS):
            for j in range(i + 1):
                lanes.store(normal[i, j], damping if i == j else zero)
        for k in range(len(self.q)):
            pulled = (lanes.load(self.preferred[k]) - lanes.load(self.q[k])) * pull
            lanes.store(self.change[k], pulled)
            for i in range(_ROWS):
                entry = lanes.where(~self.pressing[k], lanes.load(jacobian[k, i]), 0.0)
                _add(error[i], entry * pulled * -1.0)
                for j in range(i + 1):
                    _add(normal[i, j], entry * lanes.load(jacobian[k, j]))
        _solve_symmetric(normal, error)
        squared = zero
        for k in range(len(self.q)):
            for i in range(_ROWS):
                _add(self.change[k], lanes.load(jacobian[k, i]) * lanes.load(error[i]))
            counted = lanes.where(~self.pressing[k], lanes.load(self.change[k]), 0.0)
            squared += counted * counted
        slowing = lanes.maximum(lanes.sqrt(squared) / _LONGEST_STEP, 1.0)
        for k in range(len(self.q)):
            change = lanes.load(self.change[k]) / slowing
            q = lanes.load(self.q[k]) + lanes.minimum(
                lanes.maximum(change, -_LONGEST_STEP), _LONGEST_STEP
            )
            self.pressing[k] = (q < self.low[k]) | (q > self.high[k])
            lanes.store(self.q[k], lanes.minimum(lanes.maximum(q, self.low[k]), self.high[k]))


@inline
def _beyond_ball(error: Point, radius: float) -> _Slack:
    size = lanes.sqrt(dot(error, error)) + 1e-20
    outside = ~(size < radius)
    scale = lanes.where(outside, (size - radius) / size, 0.0)
    unit = Point(error.x / size, error.y / size, error.z / size)
    radial = lanes.where(outside, scale * -1.0 + 1.0, 0.0)
    return _Slack(scaled(error, scale), Point(scale, scale, scale), radial, unit)


@inline
def _beyond_box(error: Point, half: Any) -> _Slack:
    beyond = vectors.beyond(error, _Box(scaled(half, -1.0), scaled(half, 1.0)))
    scales = Point(_outside(error.x, half.x), _outside(error.y, half.y), _outside(error.z, half.z))
    return _Slack(beyond, scales, error.x * 0.0, error)


class _Box(NamedTuple):
    low: Point
    high: Point


@inline
def _outside(x: Lanes, half: float) -> Lanes:
    return lanes.where(~(x * x < half * half), x * 0.0 + 1.0, 0.0)


@inline
def _respond(slack: _Slack, d: Point) -> Point:
    along = Point(slack.scales.x * d.x, slack.scales.y * d.y, slack.scales.z * d.z)
    return step(along, slack.unit, slack.radial * dot(slack.unit, d))


@inline
def _solve_symmetric(matrix: SingleBlocks, x: SingleMatrix) -> None:
    """By elimination on the lower triangle. Both are overwritten."""
    for i in range(_ROWS):
        for r in range(i + 1, _ROWS):
            factor = lanes.load(matrix[r, i]) / lanes.load(matrix[i, i]) * -1.0
            _add(x[r], factor * lanes.load(x[i]))
            for c in range(i + 1, r + 1):
                _add(matrix[r, c], factor * lanes.load(matrix[c, i]))
    for i in range(_ROWS - 1, -1, -1):
        rest = lanes.load(x[i])
        for r in range(i + 1, _ROWS):
            rest -= lanes.load(matrix[r, i]) * lanes.load(x[r])
        lanes.store(x[i], rest / lanes.load(matrix[i, i]))


@inline
def _add(row: Any, values: Lanes) -> None:
    lanes.store(row, lanes.load(row) + values)


@inline
def _load(rows: SingleMatrix, first: int) -> Point:
    return Point(lanes.load(rows[first]), lanes.load(rows[first + 1]), lanes.load(rows[first + 2]))


@inline
def _store(rows: SingleMatrix, linear: Point, angular: Point) -> None:
    for i, values in enumerate((linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)):
        lanes.store(rows[i], values)
