"""SRDF: which links may touch, and the groups of joints."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Robot
from pathopt.cspaces.arms.robot import Pair
from pathopt.formats.markup import attribute, parse_robot


def read(text: str, robot: Robot) -> Robot:
    """One SRDF often serves several variants, so pairs and groups that do not fit are dropped."""
    root = parse_robot(text)
    if root.find("link") is not None:
        raise PathoptError("is a URDF, but an SRDF was expected")
    named = _pairs(root, "disable_collisions")
    if named and not any(pair <= robot.links.keys() for pair in named):
        raise PathoptError(f"is for another robot: it names no two links of {robot.name!r}")
    unchecked = [
        attribute(element, "link") for element in root.findall("disable_default_collisions")
    ]
    defaults = {Pair((link, other)) for link in unchecked for other in robot.links}
    elements = {attribute(group, "name"): group for group in root.findall("group")}
    members = {name: _group(name, elements, robot) for name in elements}
    known = {*robot.leaders, *(attribute(e, "name") for e in root.findall("virtual_joint"))}
    groups = {
        name: [joint for joint in robot.free if joint in joints]
        for name, joints in members.items()
        if joints <= known
    }
    may_touch = (defaults - _pairs(root, "enable_collisions")) | named
    return replace(robot, may_touch=may_touch, groups=groups)


def _pairs(root: Element, tag: str) -> set[Pair]:
    return {Pair((attribute(e, "link1"), attribute(e, "link2"))) for e in root.findall(tag)}


def _group(name: str, groups: Mapping[str, Element], robot: Robot) -> set[str | None]:
    """Its joints; and None, if it names a link or a chain that the robot lacks."""
    members, names = set[str | None](), [name]
    for group in names:
        if group not in groups:
            raise PathoptError(f"group {name!r} includes {group!r}, which is not defined")
        members.update(_members(groups[group], robot))
        names += {attribute(inner, "name") for inner in groups[group].findall("group")} - {*names}
    return members


def _members(group: Element, robot: Robot) -> Iterator[str | None]:
    carriers = {joint.child: joint for joint in robot.joints}
    for element in group.findall("joint"):
        yield attribute(element, "name")
    for element in group.findall("link"):
        if joint := carriers.get(attribute(element, "name")):
            yield joint.name
        elif attribute(element, "name") != robot.root:
            yield None
    for chain in group.findall("chain"):
        link, base = attribute(chain, "tip_link"), attribute(chain, "base_link")
        while link != base and link in carriers:
            yield carriers[link].name
            link = carriers[link].parent
        if link != base:
            yield None
