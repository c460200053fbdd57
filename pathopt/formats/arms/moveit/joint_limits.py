"""MoveIt's `joint_limits.yaml`, which adds to a URDF's limits and replaces some."""

import math
from dataclasses import replace
from typing import Any

from pydantic import FiniteFloat

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Joint, Rates, Robot
from pathopt.formats import documents, source
from pathopt.formats.arms.moveit.schema import Message, Unused
from pathopt.formats.source import Text

_KEY = "joint_limits"


class _Limits(Message):
    """One joint's. A value counts unless its `has_…_limits` is false."""

    has_position_limits: bool | None = None
    min_position: float = -math.inf
    max_position: float = math.inf
    has_velocity_limits: bool | None = None
    max_velocity: FiniteFloat | None = None
    has_acceleration_limits: bool | None = None
    max_acceleration: FiniteFloat | None = None
    has_deceleration_limits: bool | None = None
    max_deceleration: FiniteFloat | None = None
    has_jerk_limits: bool | None = None
    max_jerk: FiniteFloat | None = None
    has_effort_limits: Unused = None
    max_effort: Unused = None
    angle_wraparound: Unused = None

    def rate(self, name: str, default: float) -> float:
        has, value = getattr(self, f"has_{name}_limits"), getattr(self, f"max_{name}")
        if has is False or (value is None and (has is None or default < math.inf)):
            return default
        if not value:
            raise PathoptError(f"needs a max_{name} other than 0, or has_{name}_limits: false")
        return abs(float(value))  # a deceleration is written as negative


def read(text: Text, robot: Robot) -> Robot:
    with source.naming(text.file):
        where, table = _find(documents.parse(text.text), ())
        if not (isinstance(table, dict) and table):
            raise PathoptError(f"has no {_KEY}, with an entry for each joint")
    joints = {joint.name.lower(): joint for joint in robot.joints}
    # A file may list a hand that this robot lacks, but a misspelt name must not lose a limit.
    lacks_some = any(name.lower() not in table for name in robot.free)
    changed = dict[str, Joint]()
    for name in (name for name in table if name in joints or lacks_some):
        with documents.field(text, *where, name):
            joint = inputs.choice("joint", name, joints)
            changed[joint.name] = _limited(
                joint, documents.validate(_Limits, table[name] or {}, "")
            )
    return replace(robot, joints=[changed.get(joint.name, joint) for joint in robot.joints])


def _find(node: Any, where: tuple[str, ...]) -> tuple[tuple[str, ...], Any]:
    """ROS 2 puts the table under names such as `robot_description_planning`."""
    if isinstance(node, dict):
        if _KEY in node:
            return (*where, _KEY), node[_KEY]
        for key, child in node.items():
            if (found := _find(child, (*where, key)))[0]:
                return found
    return (), None


def _limited(joint: Joint, limits: _Limits) -> Joint:
    velocity, acceleration, jerk = map(limits.rate, Rates._fields, joint.rates)
    rates = Rates(velocity, min(acceleration, limits.rate("deceleration", math.inf)), jerk)
    low, high = limits.min_position, limits.max_position
    if limits.has_position_limits is False or joint.kind == "fixed" or -low == high == math.inf:
        return replace(joint, rates=rates)
    if joint.kind == "continuous":
        return replace(joint, kind="revolute", limits=(low, high), rates=rates)
    least, most = joint.limits or (low, high)
    return replace(joint, limits=(max(low, least), min(high, most)), rates=rates)
