"""A robot reduced to the frames that a chosen group of joints moves."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import FlagMatrix, Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.kinematics import AXIS, ROOT
from pathopt.cspaces.arms.robot import LIMIT_SLACK, Joint, Robot
from pathopt.cspaces.arms.shapes import transform
from pathopt.cspaces.arms.vectors import records

# An axis has the value multiplier × q[column] + offset. For a held joint the multiplier is 0.
DRIVE = np.dtype(
    [("column", "i8"), ("multiplier", "f8"), ("offset", "f8"), ("slides", "i8"), ("parent", "i8")]
)

_MOST_TURNS = 1e6  # that a continuous joint may have wound up


class Mount(NamedTuple):
    """Where a link is fixed."""

    frame: int
    pose: Matrix


class _Axis(NamedTuple):
    joint: Joint
    rest: Mount
    span: tuple[float, float]  # of its values


class Skeleton:
    """The moving frames of a robot, each turned or slid by one axis.

    Args:
        joints: those that a configuration lists, or the name of a group. By default, all.
        held: the values of the others. By default 0, or the limit nearest to it.
    """

    def __init__(
        self, robot: Robot, joints: str | Sequence[str] | None, held: Mapping[str, float]
    ) -> None:
        self.robot, self.joints = robot, _group(robot, joints)
        self.held = _held(robot, self.joints, held)
        self.bounds = np.array([robot.bounds(name) for name in self.joints], np.float64)
        self.periods = np.array([math.tau * self._wraps(name) for name in self.joints])
        self.slack = np.maximum(self.periods * _MOST_TURNS, LIMIT_SLACK)
        self.mounts = {robot.root: Mount(ROOT, np.eye(4))}
        self._axes: list[_Axis] = []
        self._mount_links()
        self.drives = np.array([(*self._drive(a.joint), a.rest.frame) for a in self._axes], DRIVE)

    @cached_property
    def table(self) -> bytes:
        """What the kinematics are compiled for. Held values are no part of it."""
        table = np.zeros(len(self._axes), AXIS)
        table["parent"] = [axis.rest.frame for axis in self._axes]
        table["slides"] = self.drives["slides"]
        # So that the cosine of a right angle is a zero that can fold away.
        poses = np.array([axis.rest.pose for axis in self._axes]).round(9) + 0.0
        for column, part in enumerate(("u", "v", "w", "origin")):
            table[part] = records(poses[:, :3, column])
        return table.tobytes()

    def poses(self, configurations: Matrix) -> dict[str, Floats]:
        """Each link's (n, 4, 4) poses in the root link, in double precision."""
        values = {**self.held, **dict(zip(self.joints, configurations.T, strict=True))}
        shape = len(configurations), 4, 4
        return {link: np.broadcast_to(p, shape) for link, p in self.robot.poses(values).items()}

    def pose(self, link: str, q: Vector) -> Matrix:
        """One link's 4×4 pose in the root link."""
        (frame, pose), drives = self.mounts[link], self.drives
        values = drives["multiplier"] * q[drives["column"]] + drives["offset"]
        for i in self.carrying_axes(frame):
            motion, (sine, cosine) = np.eye(4), (math.sin(values[i]), math.cos(values[i]))
            if drives["slides"][i]:
                motion[2, 3] = values[i]
            else:
                motion[:2, :2] = (cosine, -sine), (sine, cosine)
            pose = self._axes[i].rest.pose @ motion @ pose
        return pose

    @cached_property
    def carriers(self) -> FlagMatrix:
        """(frames, axes): which axes carry each frame."""
        carriers = np.zeros((len(self._axes) + 1, len(self._axes)), np.bool_)
        for frame, row in enumerate(carriers):
            row[self.carrying_axes(frame)] = True
        return carriers

    def carrying_axes(self, frame: int) -> list[int]:
        """The axes that carry a frame, from its own back to the root's."""
        axes = []
        while frame != ROOT:
            axes.append(frame - 1)
            frame = self._axes[frame - 1].rest.frame
        return axes

    def levers(self, frame: int, centres: Matrix, radii: Vector) -> tuple[Matrix, float]:
        """(n, axes) bounds on how fast the points of n balls move, and one on how far they get.

        Going towards the root, each ball grows to hold all the places that it can be in.
        """
        levers = np.zeros((len(centres), len(self._axes)))
        for i in self.carrying_axes(frame):
            joint, rest, (low, high) = self._axes[i]
            if joint.kind == "prismatic":
                levers[:, i] = 1.0
                centres = centres + np.array([0, 0, (low + high) / 2])
                radii = radii + (high - low) / 2
            else:
                levers[:, i] = radii = radii + np.hypot(centres[:, 0], centres[:, 1])
                centres = centres * (0, 0, 1)
            centres = transform(rest.pose, centres)
        return levers, float((np.linalg.norm(centres, axis=1) + radii).max())

    def largest_values(self) -> Vector:
        """The largest value, in size, that each axis takes."""
        return np.array([max(map(abs, axis.span)) for axis in self._axes])

    def _mount_links(self) -> None:
        """A held joint is folded into its links' mounts, unless it carries a moving one."""
        robot, carriers = self.robot, set()
        for joint in reversed(robot.outward):
            if self._moves(joint) or joint.child in carriers:
                carriers.add(joint.parent)
        for joint in robot.outward:
            frame, pose = self.mounts[joint.parent]
            if self._moves(joint) or (joint.child in carriers and joint.kind != "fixed"):
                upright = _upright(joint.direction)
                rest = Mount(frame, pose @ joint.origin @ upright)
                self._axes.append(_Axis(joint, rest, self._span(joint)))
                self.mounts[joint.child] = Mount(len(self._axes), upright.T)
            else:
                still = joint.pose(robot.value(joint, self.held))
                self.mounts[joint.child] = Mount(frame, pose @ still)

    def _moves(self, joint: Joint) -> bool:
        return self.robot.leaders[joint.name].joint in self.joints

    def _drive(self, joint: Joint) -> tuple[int, float, float, bool]:
        leader, multiplier, offset = self.robot.leaders[joint.name]
        if not self._moves(joint):
            return 0, 0.0, float(self.robot.value(joint, self.held)), joint.kind == "prismatic"
        return self.joints.index(leader), multiplier, offset, joint.kind == "prismatic"

    def _span(self, joint: Joint) -> tuple[float, float]:
        column, multiplier, offset, _ = self._drive(joint)
        beyond = math.pi if self.periods[column] else LIMIT_SLACK  # the short way crosses the seam
        low, high = sorted((self.bounds[column] + (-beyond, beyond)) * multiplier + offset)
        return low, high

    def _wraps(self, name: str) -> bool:
        """Does a full turn of this joint bring every link back to where it was, within limits?"""
        robot = self.robot
        return robot.free[name].kind == "continuous" and all(
            joint.kind != "prismatic"
            and not joint.is_limited
            and robot.leaders[joint.name].multiplier % 1 == 0
            for joint in robot.followers(name)
        )


def _group(robot: Robot, joints: str | Sequence[str] | None) -> tuple[str, ...]:
    if isinstance(joints, str):
        choices = {**{name: [name] for name in robot.free}, **robot.groups}
        joints = inputs.choice("group or joint", joints, choices)
    names = tuple(robot.free if joints is None else joints)
    for name in names:
        inputs.choice("free joint", name, robot.free)
    inputs.distinct(names, "joints lists {!r} twice")
    if not names:
        raise PathoptError("there is no joint to move")
    return names


def _held(robot: Robot, moving: Sequence[str], given: Mapping[str, float]) -> dict[str, float]:
    held = {name: float(np.clip(0.0, *joint.range)) for name, joint in robot.free.items()}
    for name, value in given.items():
        inputs.choice("joint to hold,", name, robot.free)
        held[name] = float(inputs.point(f"the value of {name!r}", [value], 1)[0])
    return {name: value for name, value in held.items() if name not in moving}


def _upright(direction: Vector) -> Matrix:
    """A rotation that takes z to this direction. It is exact if the direction is an axis."""
    across = np.cross(np.eye(3)[np.abs(direction).argmin()], direction)
    u, rotation = across / np.linalg.norm(across), np.eye(4)
    rotation[:3, :3] = np.column_stack([u, np.cross(direction, u), direction])
    return rotation
