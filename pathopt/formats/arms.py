"""``load_arm``: a URDF, an SRDF and a MoveIt scene, together."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.arms import ArmSpace, Robot, Scene
from pathopt.cspaces.arms.scene import as_scene
from pathopt.cspaces.arms.shapes import Primitive
from pathopt.cspaces.arms.skeleton import LIMIT_SLACK
from pathopt.formats import source
from pathopt.formats import srdf as srdf_format
from pathopt.formats import urdf as urdf_format


def load_arm(
    urdf: FileName,
    *,
    srdf: FileName | None = None,
    scene: FileName | Scene | Iterable[Primitive] | None = None,
    joints: str | Sequence[str] | None = None,
    ignore_pairs: Iterable[Collection[str]] = (),
    resolution: float | None = None,
    held: Mapping[str, float] | None = None,
    tolerance: float | None = None,
) -> ArmSpace:
    """Read a robot and its surroundings. Needs the ``arms`` extra.

    Args:
        srdf: says which links may touch. Without it, neighbours may.
        scene: a MoveIt scene's YAML file, or obstacles from :mod:`pathopt.cspaces.arms`.
        held: values of joints that stay put. Others that ``joints`` leaves out take the scene's
            values, or else 0.

    The other arguments are :class:`ArmSpace`'s.
    """
    robot = load_robot(urdf, srdf=srdf)
    world = load_scene(scene, robot) if isinstance(scene, str | os.PathLike) else as_scene(scene)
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
    for name, value in held.items():
        joint = robot.free[name]
        if name in space.joints:
            raise PathoptError(f"{name!r} is held, but is also among the joints that move")
        low, high = joint.limits
        if joint.kind != "continuous" and not low - LIMIT_SLACK <= value <= high + LIMIT_SLACK:
            raise PathoptError(f"{name!r} is held at {value:g}, outside its limits {[low, high]}")
    return space


def load_robot(urdf: FileName, *, srdf: FileName | None = None) -> Robot:
    with source.naming(urdf):
        robot = urdf_format.read(_text(urdf), Path(urdf).parent)
    if srdf is None:
        return robot
    with source.naming(srdf):
        return srdf_format.read(_text(srdf), robot)


def load_scene(file: FileName, robot: Robot) -> Scene:
    """A MoveIt scene. It may refer to the robot's links."""
    from pathopt.formats import moveit  # its schema takes a tenth of a second to build

    with source.naming(file):
        return moveit.read(_text(file), robot)


def _text(file: FileName) -> str:
    return source.decode(source.read_bytes(file))
