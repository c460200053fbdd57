"""A robot as its URDF and SRDF describe it: a tree of links, and which of them may touch."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Floats, Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms.shapes import FARTHEST, Shape

KINDS = ("revolute", "continuous", "prismatic", "fixed")
MOST_LINKS = 1000
LIMIT_SLACK = 1e-4  # radians or metres: enough for limits printed to four places

Pair = frozenset[str]


class Mimic(NamedTuple):
    """Ties a joint's value to multiplier × that of another ``joint``, plus the offset."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


class Rates(NamedTuple):
    """A joint's limits on its motion, in radians or metres, and seconds."""

    velocity: float = math.inf
    acceleration: float = math.inf
    jerk: float = math.inf


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint between two links, as in a URDF.

    Attributes:
        kind: ``revolute``, ``continuous``, ``prismatic`` or ``fixed``.
        origin: its 4×4 pose in the parent link.
        axis: (3,), which it turns about or slides along.
        limits: in radians or metres. With None it ranges from −π to π, or as far as the joint
            that it mimics takes it.
        rates: the most velocity, acceleration and jerk.
    """

    name: str
    kind: str
    parent: str
    child: str
    origin: Matrix = field(default_factory=lambda: np.eye(4))
    axis: ArrayLike = (0.0, 0.0, 1.0)
    limits: tuple[float, float] | None = None
    mimic: Mimic | None = None
    rates: Rates = Rates()  # noqa: RUF009

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise self._fault(f"has the type {self.kind!r}; choose from {', '.join(KINDS)}")
        if np.shape(self.origin) != (4, 4) or not np.abs(self.origin).max() < FARTHEST:
            raise self._fault("needs an origin of finite numbers")
        if self.kind == "fixed":
            return
        axis, (low, high) = inputs.floats("axis", self.axis), self.range
        if axis.shape != (3,) or not 0 < np.linalg.norm(axis) < math.inf:
            raise self._fault(f"needs an axis of three numbers, not all 0; got {axis.tolist()}")
        if not (low <= high and low < FARTHEST and high > -FARTHEST):
            raise self._fault(f"needs limits with lower ≤ upper, got {self.limits}")
        if len(self.rates) != len(Rates._fields) or not all(rate > 0 for rate in self.rates):
            raise self._fault(f"needs rates above 0, got {self.rates}")
        if self.mimic and not abs(self.mimic.multiplier) + abs(self.mimic.offset) < FARTHEST:
            raise self._fault("needs a finite multiplier and offset")

    @property
    def range(self) -> tuple[float, float]:
        """Its limits, or −π and π."""
        return (-math.pi, math.pi) if self.limits is None else self.limits

    @property
    def is_limited(self) -> bool:
        """Has it been given a limit that binds? CAD exporters write 0 to 0 where it has none."""
        low, high = self.limits or (0, 0)
        return (
            bool(low or high) and min(abs(low), abs(high)) < FARTHEST and self.kind != "continuous"
        )

    @property
    def direction(self) -> Vector:
        """Its axis, as a unit vector."""
        return np.asarray(np.divide(self.axis, np.linalg.norm(np.asarray(self.axis))))

    def pose(self, value: ArrayLike) -> Floats:
        """The child's 4×4 pose in its parent, or one for each of many values."""
        motion = np.tile(np.eye(4), (*np.shape(value), 1, 1))
        if self.kind == "prismatic":
            motion[..., :3, 3] = np.multiply.outer(value, self.direction)
        elif self.kind != "fixed":
            turn = Rotation.from_rotvec(np.multiply.outer(value, self.direction))
            motion[..., :3, :3] = turn.as_matrix()
        return self.origin @ motion

    def _fault(self, cause: str) -> PathoptError:
        return PathoptError(f"joint {self.name!r} {cause}")


@dataclass(frozen=True, eq=False)
class Robot:
    """A tree of links and joints. `pathopt.formats.load_robot` reads one from a URDF.

    Attributes:
        links: each link's collision shapes, in its own frame.
        may_touch: pairs of links that are not tested against each other. By default, neighbours.
        groups: named lists of joints.
        parent_frame: another name for the world, from an SRDF's virtual joint.
    """

    name: str
    links: Mapping[str, Sequence[Shape]] = field(repr=False)
    joints: Sequence[Joint] = field(repr=False)
    may_touch: Collection[Pair] | None = field(default=None, repr=False)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    parent_frame: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if len(self.links) > MOST_LINKS:
            raise PathoptError(f"a robot may have {MOST_LINKS} links, got {len(self.links)}")
        inputs.distinct([joint.name for joint in self.joints], "there are two joints named {!r}")
        inputs.distinct([joint.child for joint in self.joints], "link {!r} has two parents")
        for joint in self.joints:
            inputs.choice(f"parent of {joint.name!r},", joint.parent, self.links)
            inputs.choice(f"child of {joint.name!r},", joint.child, self.links)
        if len(self.outward) < len(self.joints):
            raise PathoptError("the joints form a loop, but a robot must be a tree")
        _ = self.leaders

    @cached_property
    def root(self) -> str:
        """The link that has no parent."""
        children = {joint.child for joint in self.joints}
        roots = [link for link in self.links if link not in children]
        if len(roots) != 1:
            raise PathoptError(f"exactly one link must have no parent, got {roots}")
        return roots[0]

    @cached_property
    def outward(self) -> list[Joint]:
        """The joints, each after the one that carries it."""
        order = self._children(self.root)
        for joint in order:
            order += self._children(joint.child)
        return order

    @cached_property
    def free(self) -> dict[str, Joint]:
        """The joints that move by themselves."""
        return {j.name: j for j in self.joints if j.kind != "fixed" and j.mimic is None}

    @cached_property
    def leaders(self) -> dict[str, Mimic]:
        """For each joint, the free joint that it mimics, directly or not; or else itself."""
        joints = {joint.name: joint for joint in self.joints}
        return {name: _leader(name, joints) for name in joints}

    @cached_property
    def exempt(self) -> frozenset[Pair]:
        """The pairs of links that are not tested against each other."""
        pairs = self._neighbours() if self.may_touch is None else self.may_touch
        return frozenset(map(Pair, pairs))

    @cached_property
    def span(self) -> float:
        """A rough size: the longest way from the root, through joints, to the edge of a shape."""
        ways = {self.root: 0.0}
        for joint in self.outward:
            ways[joint.child] = ways[joint.parent] + math.hypot(*joint.origin[:3, 3])
        edges = (ways[link] + shape.reach for link in ways for shape in self.links[link])
        return max(edges, default=0.0) or 1.0

    def carriers(self, link: str) -> list[Joint]:
        """The joints from a link back to the root."""
        joints = []
        while link in self._parent_joints:
            joints.append(self._parent_joints[link])
            link = joints[-1].parent
        return joints

    def movers(self, link: str) -> list[str]:
        """The free joints that move a link."""
        return self._movers.get(link, [])

    def followers(self, name: str) -> list[Joint]:
        """The joints that mimic a free joint, directly or through others."""
        return [j for j in self.joints if j.name != name and self.leaders[j.name].joint == name]

    def bounds(self, name: str) -> tuple[float, float]:
        """The values of a free joint that keep it, and those that mimic it, within limits."""
        joint, spans = self.free[name], {}
        for follower in self.followers(name):
            _, multiplier, offset = self.leaders[follower.name]
            if follower.is_limited and multiplier:
                spans[follower.name] = sorted(
                    (x - offset) / multiplier + 0.0 for x in follower.range
                )
        own = [joint.range] if joint.kind != "continuous" or not spans else []
        lows, highs = zip(*own, *spans.values(), strict=True)
        if max(lows) > min(highs):
            raise PathoptError(
                f"no value of joint {name!r} keeps it, and {' and '.join(map(repr, spans))} that "
                "mimics it, within their limits"
            )
        if not -FARTHEST < max(lows) <= min(highs) < FARTHEST:
            raise PathoptError(
                f"joint {name!r} needs finite limits in order to move; give it some, make it "
                "continuous, or leave it out of the joints"
            )
        return max(lows), min(highs)

    def rates(self, name: str) -> Vector:
        """The most velocity, acceleration and jerk that a free joint, and its mimics, allow."""
        ties = ((j.rates, abs(self.leaders[j.name].multiplier)) for j in self.followers(name))
        tied = [np.divide(rates, multiplier) for rates, multiplier in ties if multiplier]
        return np.asarray(np.vstack([self.free[name].rates, *tied]).min(axis=0))

    def require_within_limits(self, held: Mapping[str, float]) -> None:
        """Refuse a value of a free joint that is outside its limits."""
        for name, value in held.items():
            joint, (value,) = self.free[name], inputs.point(f"the value of {name!r}", [value], 1)
            low, high = joint.range
            if joint.kind != "continuous" and not low - LIMIT_SLACK <= value <= high + LIMIT_SLACK:
                raise PathoptError(
                    f"{name!r} is held at {value:g}, outside its limits {[low, high]}"
                )

    def value(self, joint: Joint, values: Mapping[str, ArrayLike]) -> Floats:
        """A joint's value, given those of the free joints."""
        leader, multiplier, offset = self.leaders[joint.name]
        return np.asarray(
            np.multiply(values[leader] if leader in self.free else 0, multiplier) + offset
        )

    def poses(self, values: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        """Each link's pose in the root link, given a value, or n values, for each free joint."""
        poses = {self.root: np.eye(4)}
        for joint in self.outward:
            poses[joint.child] = poses[joint.parent] @ joint.pose(self.value(joint, values))
        return poses

    @cached_property
    def _movers(self) -> dict[str, list[str]]:
        movers: dict[str, list[str]] = {self.root: []}
        for joint in self.outward:
            leader = self.leaders[joint.name].joint
            movers[joint.child] = [leader] * (leader in self.free) + movers[joint.parent]
        return movers

    @cached_property
    def _parent_joints(self) -> dict[str, Joint]:
        return {joint.child: joint for joint in self.joints}

    def _children(self, link: str) -> list[Joint]:
        return [joint for joint in self.joints if joint.parent == link]

    def _neighbours(self) -> Iterator[Pair]:
        """Links that meet at a joint. Welded links count as one, and bare ones are passed over."""
        bodies, solid = {self.root: [self.root]}, self.links
        for joint in self.outward:
            bodies[joint.child] = bodies[joint.parent] if joint.kind == "fixed" else []
            bodies[joint.child].append(joint.child)
        carriers: dict[str, list[str]] = {self.root: []}  # the nearest solid body towards the root
        for joint in self.outward:
            bare = joint.kind == "fixed" or not any(solid[link] for link in bodies[joint.parent])
            carriers[joint.child] = carriers[joint.parent] if bare else bodies[joint.parent]
        for a, b in combinations(carriers, 2):
            if a in carriers[b] or b in carriers[a]:
                yield Pair((a, b))


def _leader(name: str, joints: Mapping[str, Joint]) -> Mimic:
    found = Mimic(name)
    for _ in joints:
        joint = inputs.choice("joint to mimic,", found.joint, joints)
        if joint.mimic is None or joint.kind == "fixed":
            return found
        leader, multiplier, offset = joint.mimic
        found = Mimic(
            leader, found.multiplier * multiplier, found.multiplier * offset + found.offset
        )
    raise PathoptError(f"joint {name!r} mimics a ring of joints, so nothing drives it")
