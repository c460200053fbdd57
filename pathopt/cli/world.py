"""The options that describe a space, and the space that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pathopt.cli import options
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName

if TYPE_CHECKING:
    from pathopt.cspaces import Space
    from pathopt.cspaces.arms import Shape

SPACE_HELP = (
    "A scene, GeoJSON, WKT, a ROS map's YAML, a Moving AI map, a URDF or a xacro; - for standard "
    "input. Give several, and all count."
)
_Texts = list[str] | None


@dataclass(frozen=True)
class WorldOptions:
    """A group of options that ``plan``, ``smooth`` and ``train`` share."""

    robot_radius: Annotated[float, Option(help="Of a round robot.")] = 0.0
    bounds: Annotated[
        str | None, Option(metavar="LOW HIGH…", help="In place of the file's: x, then y.")
    ] = None
    unknown: Annotated[str, Option(help="A ROS map's unknown cells: blocked or free.")] = "blocked"
    srdf: Annotated[
        Path | None, Option(help="Arm: its SRDF. Without one, neighbours may touch.")
    ] = None
    joint_limits: Annotated[Path | None, Option(help="Arm: MoveIt's joint_limits.yaml.")] = None
    scene: Annotated[
        list[Path] | None,
        Option(help="Arm: a MoveIt scene, a mesh, a point cloud or an octomap. Repeatable."),
    ] = None
    surface: Annotated[
        list[Path] | None,
        Option(help="Arm: a mesh of which only the surface counts, such as a room. Repeatable."),
    ] = None
    scene_scale: Annotated[
        float | None, Option(help="Arm: the metres in a unit of those meshes and clouds.")
    ] = None
    point_radius: Annotated[
        float | None, Option(help="Arm: of a cloud's points, in metres. Default: 0.0025.")
    ] = None
    move: Annotated[
        _Texts,
        Option(
            metavar="NAME=X,Y,Z[,QX,QY,QZ,QW]",
            help="Arm: the pose of an obstacle. A file's is named after it. Repeatable.",
        ),
    ] = None
    seen_at: Annotated[
        str | None,
        Option(metavar="Q…", help="Arm: remove from clouds what shows the arm at these values."),
    ] = None
    xacro: Annotated[
        _Texts, Option(metavar="NAME:=VALUE", help="Arm: an argument of its xacro. Repeatable.")
    ] = None
    joints: Annotated[
        str | None, Option(metavar="A,B…", help="Arm: those to move, or a group.")
    ] = None
    ignore: Annotated[
        _Texts, Option(metavar="A,B", help="Arm: links or objects that may touch. Repeatable.")
    ] = None
    hold: Annotated[
        _Texts, Option(metavar="JOINT=VALUE", help="Arm: a joint that stays put. Repeatable.")
    ] = None
    resolution: Annotated[
        float | None, Option(help="Arm: sample motions at this step, instead of proving them free.")
    ] = None
    tolerance: Annotated[
        float | None,
        Option(help="Arm: the metres that spheres may stick out. It affects only the speed."),
    ] = None

    def load(self, files: Sequence[str]) -> "Space":
        from pathopt.formats import load_space

        radius, unknown = self.robot_radius, self.unknown
        if self == WorldOptions(radius, self.bounds, unknown):
            return load_space(
                files, robot_radius=radius, bounds=_bounds(self.bounds), unknown=unknown
            )
        if radius or self.bounds:
            raise PathoptError(
                "an arm has its own shapes and limits; drop --robot-radius and --bounds"
            )
        return self._load_arm(files)

    def _load_arm(self, files: Sequence[str]) -> "Space":
        """From a URDF, with which its SRDF and scenes may come."""
        from pathopt.core import inputs
        from pathopt.formats import arms, load_arm, load_mesh, source

        names, geometry = arms.split_off_geometry(files)
        if not names:
            raise PathoptError(f"{geometry[0]}: is an obstacle for an arm, so give a URDF too")
        urdf, *others = names
        srdf: FileName | None = self.srdf
        scenes, more = arms.split_off_geometry(self.scene) if self.scene else ([], [])
        arguments = dict(map(_argument, self.xacro or ()))
        if others:
            texts = source.read_texts([urdf, *others, *([srdf] if srdf else [])])
            robot, semantics, rest = arms.sort_files(texts, arguments)
            urdf, srdf = robot.file, semantics.file if semantics else None
            scenes += [text.file for text in rest]
        surfaces = [load_mesh(f, scale=self.scene_scale, solid=False) for f in self.surface or ()]
        joints = None if self.joints is None else options.names(self.joints)
        settings = [_setting(text) for text in self.hold or ()]
        inputs.distinct((name for name, _ in {*settings}), "--hold gives {!r} two values")
        arm = load_arm(
            urdf,
            srdf=srdf,
            scene=[*scenes, *map(self._obstacle, (*geometry, *more)), *surfaces],
            joints=joints[0] if joints and len(joints) == 1 else joints,
            ignore_pairs=[_pair(text) for text in self.ignore or ()],
            held=dict(settings),
            resolution=self.resolution,
            tolerance=self.tolerance,
            xacro_args=arguments,
            joint_limits=self.joint_limits,
        )
        for text in self.move or ():
            arm = arm.move(*_pose(text))
        if self.seen_at is not None:
            arm = arm.without_own_points(options.numbers("--seen-at", self.seen_at))
        return arm

    def _obstacle(self, file: FileName) -> "Shape":
        from pathopt.cspaces.arms.clouds import RADIUS
        from pathopt.formats.arms.obstacles import load_geometry

        radius = RADIUS if self.point_radius is None else self.point_radius
        return load_geometry(file, scale=self.scene_scale, radius=radius)


def _argument(text: str) -> tuple[str, str]:
    name, is_given, value = text.partition("=")
    if not is_given:
        raise PathoptError(f"--xacro takes a name and a value, such as prefix:=left_; got {text!r}")
    return name.removesuffix(":").strip(), value.strip()


def _pose(text: str) -> tuple[str, list[float], list[float] | None]:
    name, _, rest = text.rpartition("=")
    if not name or len(values := options.numbers("--move", rest)) not in (3, 7):
        raise PathoptError(
            f"--move takes a name and 3 or 7 numbers, as in bin=0.5,0,0; got {text!r}"
        )
    return name.strip(), values[:3], values[3:] or None


def _bounds(text: str | None) -> list[tuple[float, float]] | None:
    values = [] if text is None else options.numbers("--bounds", text)
    if len(values) % 2:
        raise PathoptError(f"--bounds needs a low and a high for each dimension, got {text!r}")
    return list(zip(values[::2], values[1::2], strict=True)) or None


def _pair(text: str) -> list[str]:
    if len(names := options.names(text)) != 2:
        raise PathoptError(f"--ignore takes two names, such as hand,table; got {text!r}")
    return names


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        cause = f"--hold takes a joint and a value, such as lift=0.2; got {text!r}"
        raise PathoptError(cause) from None
