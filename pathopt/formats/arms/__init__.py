"""Loading a robot arm from its URDF, its SRDF and MoveIt scenes."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.arms import ArmSpace, Robot, Scene
from pathopt.cspaces.arms.scene import as_scene
from pathopt.cspaces.arms.shapes import Shape
from pathopt.formats import markup, source
from pathopt.formats.arms import srdf as srdf_format
from pathopt.formats.arms import urdf as urdf_format
from pathopt.formats.source import Text

_FILE = (str, os.PathLike)


def load_arm(
    urdf: FileName,
    *,
    srdf: FileName | None = None,
    scene: FileName | Sequence[FileName] | Scene | Iterable[Shape] | None = None,
    joints: str | Sequence[str] | None = None,
    ignore_pairs: Iterable[Collection[str]] = (),
    resolution: float | None = None,
    held: Mapping[str, float] | None = None,
    tolerance: float | None = None,
) -> ArmSpace:
    """Read a robot and its surroundings into a configuration space. Meshes need the `arms` extra.

    The arguments that are not listed here are those of `ArmSpace`.

    Args:
        srdf: the file that says which links may touch. Without it, neighbouring links may.
        scene: one or several MoveIt scene files, or obstacles from `pathopt.cspaces.arms`.
        held: the values of joints that do not move, in radians or metres. Other joints that
            `joints` leaves out take their values from the scene, or else are held at 0.
    """
    robot = load_robot(urdf, srdf=srdf)
    given: Any = scene if isinstance(scene, _FILE) or not isinstance(scene, Iterable) else [*scene]
    is_files = isinstance(given, _FILE) or (
        isinstance(given, list) and given and all(isinstance(name, _FILE) for name in given)
    )
    world = load_scene(given, robot) if is_files else as_scene(given)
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


def load_robot(urdf: FileName, *, srdf: FileName | None = None) -> Robot:
    """Read a robot's links, joints and collision shapes from a URDF and an optional SRDF."""
    return _robot(*source.read_texts([urdf] if srdf is None else [urdf, srdf]))


def load_scene(file: FileName | Sequence[FileName], robot: Robot) -> Scene:
    """Read one or several MoveIt scenes into one. Their frames may name the robot's links."""
    return _scene(source.read_texts(file), robot)


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def sort_files(texts: Sequence[Text]) -> tuple[Text, Text | None, list[Text]]:
    """Tell the URDF, the SRDF and the scenes apart by their content."""
    urdfs, srdfs = list[Text](), list[Text]()
    for robot in (text for text in texts if is_xml(text.text)):
        with source.naming(robot.file):
            is_urdf = markup.parse_robot(robot.text).find("link") is not None
        (urdfs if is_urdf else srdfs).append(robot)
    if len(urdfs or srdfs) != 1 or len(srdfs) > 1:
        with source.naming(*(text.file for text in texts)):
            raise PathoptError("an arm needs one URDF, and may have one SRDF and any scenes")
    urdf, *srdf = *urdfs, *srdfs
    return urdf, next(iter(srdf), None), [text for text in texts if not is_xml(text.text)]


def read_arm(texts: Sequence[Text]) -> ArmSpace:
    urdf, srdf, scenes = sort_files(texts)
    robot = _robot(urdf, srdf)
    return ArmSpace(robot, _scene(scenes, robot) if scenes else None)


def _robot(urdf: Text, srdf: Text | None = None) -> Robot:
    with source.naming(urdf.file):
        robot = urdf_format.read(markup.parse_robot(urdf.text), Path(urdf.file).parent)
    if srdf is None:
        return robot
    with source.naming(srdf.file):
        return srdf_format.read(markup.parse_robot(srdf.text), robot)


def _scene(texts: Sequence[Text], robot: Robot) -> Scene:
    from pathopt.formats.arms import moveit  # its schema takes a tenth of a second to build

    return moveit.read(texts, robot)
