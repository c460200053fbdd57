"""Loading a robot arm from its URDF, its SRDF and the files of its scene."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.arms import ArmSpace, Robot, Scene
from pathopt.cspaces.arms.shapes import Shape
from pathopt.formats import markup, source
from pathopt.formats.arms import srdf as srdf_format
from pathopt.formats.arms import urdf as urdf_format
from pathopt.formats.arms import xacros
from pathopt.formats.arms.obstacles import is_geometry, load_geometry
from pathopt.formats.source import Text

_FILE = (str, os.PathLike)


def load_arm(
    urdf: FileName,
    *,
    srdf: FileName | None = None,
    scene: FileName | Scene | Iterable[FileName | Shape] | None = None,
    joints: str | Sequence[str] | None = None,
    ignore_pairs: Iterable[Collection[str]] = (),
    resolution: float | None = None,
    held: Mapping[str, float] | None = None,
    tolerance: float | None = None,
    xacro_args: Mapping[str, object] | None = None,
    joint_limits: FileName | None = None,
) -> ArmSpace:
    """Read a robot and its surroundings into a configuration space. Meshes need the `arms` extra.

    The arguments that are not listed here are those of `ArmSpace`.

    Args:
        urdf: if its name ends in `.xacro`, it is run as the program that it is. So is an SRDF's.
        srdf: the file that says which links may touch. Without it, neighbouring links may.
        scene: obstacles from `pathopt.cspaces.arms`, and any files that `load_scene` reads.
        held: the values of joints that do not move, in radians or metres. Other joints that
            `joints` leaves out take their values from the scene, or else are held at 0.
        xacro_args: the values of a xacro's arguments, such as `{"ur_type": "ur5e"}`.
        joint_limits: MoveIt's `joint_limits.yaml`, for velocities, accelerations and jerks.
    """
    robot = load_robot(urdf, srdf=srdf, xacro_args=xacro_args, joint_limits=joint_limits)
    world = scene if isinstance(scene, Scene) else _mixed_scene(scene, robot)
    held = Scene(held=held or {}).held
    if joints is None:
        joints = [name for name in robot.free if name not in held]
    space = ArmSpace(
        robot,
        replace(world, held={**world.held, **held}),
        joints=joints,
        ignore_pairs=ignore_pairs,
        resolution=resolution,
        tolerance=tolerance,
    )
    for name in held.keys() & space.joints:
        raise PathoptError(f"{name!r} is held, but is also among the joints that move")
    # Only values that were typed are held to the limits. A scene's are where the robot really is.
    robot.require_within_limits(held)
    return space


def load_robot(
    urdf: FileName,
    *,
    srdf: FileName | None = None,
    xacro_args: Mapping[str, object] | None = None,
    joint_limits: FileName | None = None,
) -> Robot:
    """Read a robot's links, joints and collision shapes from a URDF and an optional SRDF."""
    arguments = xacros.Arguments(xacro_args)
    texts = source.read_texts([urdf] if srdf is None else [urdf, srdf])
    if xacro_args and not any(xacros.is_xacro(text.file) for text in texts):
        raise PathoptError(f"{urdf}: is given xacro arguments, but its name does not end in .xacro")
    texts = [xacros.expanded(text, arguments) for text in texts]
    with source.naming(urdf):
        arguments.require_used()
    if joint_limits is None:
        return _robot(*texts)
    from pathopt.formats.arms.moveit import joint_limits as limits_format

    return limits_format.read(source.read_texts([joint_limits])[0], _robot(*texts))


def load_scene(file: FileName | Sequence[FileName], robot: Robot) -> Scene:
    """Read MoveIt scenes, meshes, point clouds and octomaps into one scene.

    A MoveIt scene's frames may name the robot's links. The others are in the world's frame.
    """
    others, geometry = split_off_geometry(file)
    return _scene(source.read_texts(others) if others else [], geometry, robot)


def split_off_geometry(
    file: FileName | Iterable[FileName],
) -> tuple[list[FileName], list[FileName]]:
    """The files of text, and the meshes, point clouds and octomaps."""
    names = source.file_names(file)
    return [n for n in names if not is_geometry(n)], [n for n in names if is_geometry(n)]


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def sort_files(
    texts: Sequence[Text], xacro_args: Mapping[str, object] | None = None
) -> tuple[Text, Text | None, list[Text]]:
    """Tell the URDF, the SRDF and the scenes apart by their content."""
    urdfs, srdfs = list[Text](), list[Text]()
    arguments = xacros.Arguments(xacro_args)
    for robot in (xacros.expanded(text, arguments) for text in texts if is_xml(text.text)):
        with source.naming(robot.file):
            is_urdf = markup.parse_robot(robot.text).find("link") is not None
        (urdfs if is_urdf else srdfs).append(robot)
    if len(urdfs or srdfs) != 1 or len(srdfs) > 1:
        with source.naming(*(text.file for text in texts)):
            raise PathoptError("an arm needs one URDF, and may have one SRDF and any scenes")
    urdf, *srdf = *urdfs, *srdfs
    return urdf, next(iter(srdf), None), [text for text in texts if not is_xml(text.text)]


def read_arm(texts: Sequence[Text], geometry: Sequence[FileName]) -> ArmSpace:
    urdf, srdf, scenes = sort_files(texts)
    robot = _robot(urdf, srdf)
    return ArmSpace(robot, _scene(scenes, geometry, robot))


def _robot(urdf: Text, srdf: Text | None = None) -> Robot:
    with source.naming(urdf.file):
        robot = urdf_format.read(markup.parse_robot(urdf.text), Path(urdf.file).parent)
    if srdf is None:
        return robot
    with source.naming(srdf.file):
        return srdf_format.read(markup.parse_robot(srdf.text), robot)


def _mixed_scene(given: Any, robot: Robot) -> Scene:
    is_one = isinstance(given, _FILE) or not isinstance(given, Iterable)
    items = [] if given is None else [given] if is_one else list(given)
    files = [item for item in items if isinstance(item, _FILE)]
    scene = load_scene(files, robot) if files else Scene()
    shapes = [item for item in items if not isinstance(item, _FILE)]
    return replace(scene, obstacles=(*scene.obstacles, *shapes))


def _scene(texts: Sequence[Text], geometry: Sequence[FileName], robot: Robot) -> Scene:
    scene = Scene()
    if texts:
        from pathopt.formats.arms import moveit  # its schema takes a tenth of a second to build

        scene = moveit.read(texts, robot)
    return replace(scene, obstacles=(*scene.obstacles, *map(load_geometry, geometry)))
