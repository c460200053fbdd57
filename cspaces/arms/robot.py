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

Pair = frozenset[str]


class Mimic(NamedTuple):
    """A joint's value is multiplier × that of ``joint``, plus the offset."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """It sits at ``origin`` in its parent link, and turns about or slides along ``axis``."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Matrix = field(default_factory=lambda: np.eye(4))
    axis: ArrayLike = (0.0, 0.0, 1.0)
    limits: tuple[float, float] = (-math.pi, math.pi)
    mimic: Mimic | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise self._fault(f"has the type {self.kind!r}; choose from {', '.join(KINDS)}")
        if np.shape(self.origin) != (4, 4) or not np.abs(self.origin).max() < FARTHEST:
            raise self._fault("needs an origin of finite numbers")
        if self.kind == "fixed":
            return
        axis, (low, high) = inputs.floats("axis", self.axis), self.limits
        if axis.shape != (3,) or not 0 < np.linalg.norm(axis) < math.inf:
            raise self._fault(f"needs an axis of three numbers, not all 0; got {axis.tolist()}")
        if not -FARTHEST < low <= high < FARTHEST:
            raise self._fault(f"needs finite limits with lower ≤ upper, got {self.limits}")
        if self.mimic and not abs(self.mimic.multiplier) + abs(self.mimic.offset) < FARTHEST:
            raise self._fault("needs a finite multiplier and offset")

    @property
    def direction(self) -> Vector:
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
    """Args:
    links: each link's collision shapes, in its own frame.
    may_touch: pairs of links that are not tested against each other. By default, neighbours.
    groups: named lists of joints.
    """

    name: str
    links: Mapping[str, Sequence[Shape]] = field(repr=False)
    joints: Sequence[Joint] = field(repr=False)
    may_touch: Collection[Pair] | None = field(default=None, repr=False)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)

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
        """For each joint, the one that it follows in the end; which may be itself."""
        joints = {joint.name: joint for joint in self.joints}
        return {name: _leader(name, joints) for name in joints}

    @cached_property
    def exempt(self) -> frozenset[Pair]:
        return frozenset(
            map(Pair, self._neighbours() if self.may_touch is None else self.may_touch)
        )

    @cached_property
    def span(self) -> float:
        """A rough size: the longest way from the root, through joints, to the edge of a shape."""
        ways = {self.root: 0.0}
        for joint in self.outward:
            ways[joint.child] = ways[joint.parent] + math.hypot(*joint.origin[:3, 3])
        edges = (ways[link] + shape.reach for link in ways for shape in self.links[link])
        return max(edges, default=0.0) or 1.0

    def movers(self, link: str) -> list[str]:
        """The free joints that move a link."""
        carriers, movers = {joint.child: joint for joint in self.joints}, []
        while link in carriers:
            movers.append(self.leaders[carriers[link].name].joint)
            link = carriers[link].parent
        return [name for name in movers if name in self.free]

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
