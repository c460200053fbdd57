"""URDF: a robot's joints, their limits, and its collision shapes.

Nothing else is read, so a flaw in a `<visual>` or a `<gazebo>` block stops nothing. What is
read is checked strictly, because an unnoticed typo would lose or misplace a shape.
"""

import difflib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Box, Capsule, Cylinder, Joint, Mesh, Mimic, Rates, Robot, Sphere
from pathopt.cspaces.arms.shapes import Shape
from pathopt.formats import markup, source
from pathopt.formats.arms import meshes
from pathopt.formats.arms.packages import Packages
from pathopt.formats.markup import attribute

_SHAPES = ("sphere", "box", "cylinder", "capsule", "mesh")
_CHILDREN = {
    "robot": ("link", "joint"),
    "link": ("collision",),
    "collision": ("origin", "geometry"),
    "joint": ("parent", "child", "origin", "axis", "limit", "mimic", "safety_controller"),
}
_ATTRIBUTES = {
    "origin": ("xyz", "rpy"),
    "mesh": ("filename", "scale"),
    "mimic": ("joint", "multiplier", "offset"),
}


def read(root: Element, folder: Path) -> Robot:
    """Build a robot from a URDF's root. Meshes are looked for relative to `folder`."""
    if root.find("link") is None:
        raise PathoptError("has no <link>; is it an SRDF, given in place of the URDF?")
    _require_known(root)
    for place in ("collision", "link/visual/collision", "link/inertial/collision", "link/link"):
        if root.find(place) is not None:
            raise PathoptError(f"has a <{place.replace('/', '><')}>, which is out of place")
    packages = Packages(folder, [mesh.get("filename", "") for mesh in root.iter("mesh")])
    links: dict[str, list[Shape]] = {}
    for element in root.findall("link"):
        with _within(element) as name:
            if name in links:
                raise PathoptError("is given twice")
            links[name] = [_shape(part, packages) for part in element.findall("collision")]
    return Robot(root.get("name", "robot"), links, [*map(_joint, root.findall("joint"))])


@contextmanager
def _within(element: Element) -> Iterator[str]:
    name = attribute(element, "name")
    with source.naming(f"{element.tag} {name!r}"):
        _require_known(element)
        yield name


def _require_known(element: Element) -> None:
    """Refuse xacro macros, misspelt tags, and unknown attributes that could move a shape."""
    markup.refuse_macros(element)
    wanted = _CHILDREN.get(element.tag, ())
    for tag in {child.tag for child in element} - {*wanted}:
        for meant in difflib.get_close_matches(tag, wanted, cutoff=0.8):
            raise PathoptError(f"has a <{tag}>; is that meant to be <{meant}>?")
    for name in element.attrib.keys() - _ATTRIBUTES.get(element.tag, element.attrib):
        if ":" not in name:  # a prefixed attribute belongs to another program
            known = ", ".join(_ATTRIBUTES[element.tag])
            raise PathoptError(f"<{element.tag}> may have {known}, but has {name!r}")


def _child(parent: Element, tag: str) -> Element:
    """Return the only child with this tag, or an empty element if there is none."""
    first, *others = parent.findall(tag) or [Element(tag)]
    if any(other.attrib != first.attrib or len(other) for other in others):
        raise PathoptError(f"<{parent.tag}> has more than one <{tag}>")
    _require_known(first)
    return first


def _numbers(element: Element, name: str, counts: Sequence[int], default: str = "") -> list[float]:
    text = attribute(element, name) if element.get(name) or not default else default
    try:
        numbers = [float(word.rstrip(",")) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) not in counts or np.isnan(numbers).any():
        wanted = " or ".join({1: "one number", 3: "three numbers with spaces"}[n] for n in counts)
        raise PathoptError(f"<{element.tag}>'s {name} must be {wanted}, got {text!r}")
    return numbers


def _number(element: Element, name: str, default: float | None = None) -> float:
    return _numbers(element, name, [1], "" if default is None else repr(default))[0]


def _origin(parent: Element) -> Matrix:
    element, matrix = _child(parent, "origin"), np.eye(4)
    xyz, rpy = (_numbers(element, name, [3], "0 0 0") for name in ("xyz", "rpy"))
    if not np.isfinite([xyz, rpy]).all():
        raise PathoptError("its <origin> must be finite")
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return matrix


def _joint(element: Element) -> Joint:
    with _within(element) as name:
        kind, follows = attribute(element, "type").lower(), _child(element, "mimic")
        parent, child = (attribute(_child(element, end), "link") for end in ("parent", "child"))
        origin, axis, limits, mimic = _origin(element), [1.0, 0.0, 0.0], None, None
        if kind != "fixed":
            given = _child(element, "axis")
            axis = _numbers(given, "xyz", [3]) if given.attrib else axis
        if kind != "fixed" and follows.attrib:
            scale, offset = _number(follows, "multiplier", 1.0), _number(follows, "offset", 0.0)
            mimic = Mimic(attribute(follows, "joint"), scale, offset)
        if kind in ("revolute", "prismatic"):
            limits = _limits(element)
        # Exporters write a velocity of 0 where they know none.
        rates = Rates(abs(_number(_child(element, "limit"), "velocity", 0.0)) or math.inf)
    if limits and mimic is None and element.find("limit") is None:
        raise PathoptError(f'joint {name!r} lacks its <limit lower="…" upper="…"/>')
    return Joint(name, kind, parent, child, origin, axis, limits, mimic, rates)


def _limits(joint: Element) -> tuple[float, float]:
    """Return the hard limits, narrowed by a safety controller's soft limits as in MoveIt."""
    hard, soft = _child(joint, "limit"), _child(joint, "safety_controller")
    for element, names in ((hard, "lower upper"), (soft, "soft_lower_limit soft_upper_limit")):
        for name in element.attrib.keys() - {*names.split()}:
            for meant in difflib.get_close_matches(name, names.split(), cutoff=0.8):
                raise PathoptError(f"<{element.tag}> has {name!r}; is that meant to be {meant!r}?")
    low, high = -math.inf, math.inf
    if {"lower", "upper"} & hard.attrib.keys():
        low, high = _number(hard, "lower", 0.0), _number(hard, "upper", 0.0)
    low = max(low, _number(soft, "soft_lower_limit", low))
    high = min(high, _number(soft, "soft_upper_limit", high))
    return low, high


def _shape(collision: Element, packages: Packages) -> Shape:
    _require_known(collision)
    if len(collision.findall("geometry")) != 1:
        raise PathoptError("a <collision> must hold one <geometry>")
    tags = [child.tag for child in _child(collision, "geometry")]
    if len(tags) != 1 or tags[0] not in _SHAPES:
        raise PathoptError(f"a <geometry> must hold one of {', '.join(_SHAPES)}; got {tags}")
    element, shape = _child(_child(collision, "geometry"), tags[0]), Shape()
    if element.tag == "sphere":
        shape = Sphere(_number(element, "radius"))
    elif element.tag == "box":
        shape = Box(_numbers(element, "size", [3]))
    elif element.tag == "mesh":
        scale = _numbers(element, "scale", [1, 3], "1")
        shape = Mesh(meshes.read(packages.locate(attribute(element, "filename"))) * scale)
    else:
        solid = Cylinder if element.tag == "cylinder" else Capsule
        shape = solid(_number(element, "radius"), _number(element, "length"))
    return shape.moved(_origin(collision))
