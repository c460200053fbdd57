"""URDF, read through yourdfpy: a robot's joints and its collision shapes."""

import difflib
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from pathopt.core.arrays import Blocks
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms import Box, Cylinder, Joint, Mesh, Mimic, Robot, Sphere
from pathopt.cspaces.arms.shapes import Shape
from pathopt.formats import markup, source

_MESHES = (".stl", ".obj", ".dae", ".ply", ".off", ".glb")
_MOST_TRIANGLES = 2_000_000

# What matters here. The rest is dropped unread, so that a flaw in a <visual> stops nothing.
_KEPT = {
    "link": ("collision",),
    "joint": ("parent", "child", "origin", "axis", "limit", "mimic"),
    "collision": ("origin", "geometry"),
    "geometry": ("sphere", "box", "cylinder", "mesh"),
}
_ATTRIBUTES = {
    "origin": ("xyz", "rpy"),
    "mesh": ("filename", "scale"),
    "mimic": ("joint", "multiplier", "offset"),
}
_TRIPLES = ("xyz", "rpy", "size")


def read(text: str, folder: Path) -> Robot:
    """Meshes are looked for from this folder."""
    root = markup.parse_robot(text)
    if root.find("link") is None:
        raise PathoptError("has no <link>; is it an SRDF, given in place of the URDF?")
    links: dict[str, list[Shape]] = {}
    joints = []
    for element in root.findall("link"):
        with _within(element) as name:
            if name in links:
                raise PathoptError("is given twice")
            collisions = _parse(element).links[0].collisions
            links[name] = [_shape(collision, folder) for collision in collisions]
    for element in root.findall("joint"):
        with _within(element):
            for end in ("parent", "child"):
                if element.find(f"{end}[@link]") is None:
                    raise PathoptError(f'lacks its <{end} link="…"/>')
            parsed = _parse(element).joints[0]
        joints.append(_joint(parsed))
    return Robot(root.get("name", "robot"), links, joints)


@contextmanager
def _within(element: ElementTree.Element) -> Iterator[str]:
    name = markup.attribute(element, "name")
    with source.naming(f"{element.tag} {name!r}"):
        yield name


def _parse(element: ElementTree.Element) -> Any:
    """One element at a time, because yourdfpy's errors do not say where they are."""
    yourdfpy = require("yourdfpy", extra="arms")
    robot = ElementTree.Element("robot", name="robot")
    robot.append(_essence(element))
    try:
        return yourdfpy.URDF.load(
            io.BytesIO(ElementTree.tostring(robot)), build_scene_graph=False
        ).robot
    except KeyError as error:
        raise PathoptError(f"lacks a {error}") from None
    except (ValueError, TypeError, IndexError) as error:
        raise PathoptError(f"cannot be read: {error}") from None


def _essence(element: ElementTree.Element) -> ElementTree.Element:
    """A copy of what matters, checked for the flaws that yourdfpy would pass over."""
    copy, kept = ElementTree.Element(element.tag, element.attrib), _KEPT.get(element.tag, ())
    tags = [child.tag for child in element]
    if element.tag == "geometry" and (len(tags) != 1 or tags[0] not in kept):
        raise PathoptError(f"a <geometry> must hold one of {', '.join(kept)}; got {tags}")
    if element.tag == "collision" and tags.count("geometry") != 1:
        raise PathoptError("a <collision> must hold one <geometry>")
    for tag in {*tags} - {*kept}:
        for meant in difflib.get_close_matches(tag, kept, cutoff=0.8):
            raise PathoptError(f"has a <{tag}>; is that meant to be <{meant}>?")
    for name in element.attrib.keys() - _ATTRIBUTES.get(element.tag, element.attrib):
        known = ", ".join(_ATTRIBUTES[element.tag])
        raise PathoptError(f"<{element.tag}> may have {known}, but has {name!r}")
    if len(element.get("scale", "1").split()) not in (1, 3):
        raise PathoptError(f"scale must be one number or three, got {element.get('scale')!r}")
    for name in element.attrib.keys() & _TRIPLES:
        words = element.attrib[name].split()
        if len(words) != 3:
            raise PathoptError(f"{name} must be three numbers with spaces, got {copy.get(name)!r}")
        copy.set(name, " ".join(word.rstrip(",") for word in words))
    copy.extend([_essence(child) for child in element if child.tag in kept])
    return copy


def _joint(joint: Any) -> Joint:
    kind, limits, mimic = str(joint.type).lower(), (-math.pi, math.pi), joint.mimic
    if kind in ("revolute", "prismatic") and mimic is None:
        if joint.limit is None or joint.limit.lower is joint.limit.upper is None:
            raise PathoptError(f'joint {joint.name!r} lacks its <limit lower="…" upper="…"/>')
        limits = (joint.limit.lower or 0.0, joint.limit.upper or 0.0)
    return Joint(
        joint.name,
        kind,
        joint.parent,
        joint.child,
        np.eye(4) if joint.origin is None else joint.origin,
        joint.axis,
        limits,
        mimic and Mimic(mimic.joint, mimic.multiplier, mimic.offset),
    )


def _shape(collision: Any, folder: Path) -> Shape:
    geometry, shape = collision.geometry, Shape()
    if geometry.sphere:
        shape = Sphere(geometry.sphere.radius)
    elif geometry.box:
        shape = Box(geometry.box.size.tolist())
    elif geometry.cylinder:
        shape = Cylinder(geometry.cylinder.radius, geometry.cylinder.length)
    else:
        scale = 1.0 if geometry.mesh.scale is None else geometry.mesh.scale
        shape = Mesh(_triangles(_locate(geometry.mesh.filename or "", folder)) * scale)
    return shape if collision.origin is None else shape.moved(collision.origin)


def _locate(address: str, folder: Path) -> Path:
    """``package://name/rest`` is looked for in and above this folder, and on ROS's own paths."""
    scheme, _, name = address.replace("\\", "/").rpartition("://")
    places = [folder / name]
    if scheme in ("package", "model"):
        above = [folder.resolve(), *folder.resolve().parents]
        shares = [Path(prefix, "share") for prefix in _listed("AMENT_PREFIX_PATH")]
        places += [root / name for root in (*above, *_listed("ROS_PACKAGE_PATH"), *shares)]
        # The package's folder may have been given another name.
        places += [root / name.partition("/")[2] for root in above[:3]]
    for place in places:
        if place.is_file():
            return place
    raise PathoptError(f"cannot find the collision mesh {address!r} from {folder}")


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _triangles(file: Path) -> Blocks:
    trimesh, suffix = require("trimesh", extra="arms"), file.suffix.lower()
    with source.naming(file):
        if suffix not in _MESHES:
            raise PathoptError(f"a mesh must be one of {', '.join(_MESHES)}")
        # trimesh would misplace or drop the faces in these three cases.
        data = source.read_bytes(file)
        if suffix == ".obj" and re.search(rb"(?m)^\s*f\s(.*\s)?-\d", data):
            raise PathoptError("has faces with negative indices; save it as STL")
        stream = io.BytesIO(data.replace(b"\t", b" ") if suffix == ".obj" else data)
        try:
            scene = trimesh.load_scene(stream, suffix[1:], process=False, skip_materials=True)
            # Of these formats, only COLLADA states its unit.
            scene = scene.convert_units("m") if suffix == ".dae" and scene.units else scene
            triangles = np.asarray(scene.triangles, np.float64)
        except Exception as error:  # each format's parser has errors of its own
            raise PathoptError(f"is not a mesh that can be read: {error}") from None
        if suffix == ".stl" and data.lower().count(b"outer loop") > len(triangles):
            raise PathoptError("is cut short: its last solid has no end")
        if not 0 < len(triangles) <= _MOST_TRIANGLES:
            raise PathoptError(
                f"must have 1 to {_MOST_TRIANGLES:,} triangles, has {len(triangles):,}"
            )
    return triangles
