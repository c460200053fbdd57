"""``load_arm``: a URDF, an SRDF and a MoveIt scene, together."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pathopt.core.files import FileName
from pathopt.cspaces.arms import ArmSpace, Robot, Scene
from pathopt.cspaces.arms.scene import as_scene
from pathopt.cspaces.arms.shapes import Primitive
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
        held: values for the joints that ``joints`` leaves out. By default the scene's, or else 0.

    The other arguments are :class:`ArmSpace`'s.
    """
    robot = load_robot(urdf, srdf=srdf)
    world = load_scene(scene, robot) if isinstance(scene, str | os.PathLike) else as_scene(scene)
    return ArmSpace(
        robot,
        replace(world, held={**world.held, **(held or {})}),
        joints=joints,
        ignore_pairs=ignore_pairs,
        resolution=resolution,
        tolerance=tolerance,
    )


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
