"""MoveIt's ``PlanningScene`` message, as YAML. What could affect a collision is used or refused."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations

import numpy as np

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.cspaces.arms import Attachment, Box, Capsule, Cylinder, Robot, Scene, Sphere
from pathopt.cspaces.arms.robot import Pair
from pathopt.cspaces.arms.shapes import Primitive
from pathopt.formats import documents, moveit_schema

_WORLD = ("", "world")
_TYPES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}
_DIMENSIONS = {
    "box": ("x", "y", "z"),
    "sphere": ("radius",),
    "cylinder": ("height", "radius"),
    "capsule": ("height", "radius"),
}
_ADD = (0, 2, "\0", "\x02", "0", "2", "add", "append")

_Fixed = dict[int, moveit_schema.FixedFrame]  # by their places in the file


def read(text: str, robot: Robot) -> Scene:
    document = documents.parse(text)
    if not isinstance(document, dict):
        raise PathoptError("is not a MoveIt scene, which has a world with collision_objects")
    return _Reader(documents.validate(moveit_schema.Scene, document, text), text, robot).scene()


class _Reader:
    def __init__(self, message: moveit_schema.Scene, text: str, robot: Robot) -> None:
        self.message, self.text, self.robot = message, text, robot
        self.frames, self.base = dict.fromkeys(_WORLD, np.eye(4)), np.eye(4)
        # The base may stand in a fixed frame, and a fixed frame may hang from a link.
        unplaced = self._place_frames(dict(enumerate(message.fixed_frame_transforms)), links=())
        with self._at("robot_state"):
            self.held, self.base = self._held(), self._base()
        for i, fixed in self._place_frames(unplaced, robot.links).items():
            with self._at("fixed_frame_transforms", i):
                self._frame(fixed.child_frame_id)

    def scene(self) -> Scene:
        message, obstacles, attached = self.message, list[Primitive](), []
        self._refuse_the_unknown()
        for i, thing in enumerate(message.world.collision_objects):
            with self._at("world", "collision_objects", i):
                obstacles += _shapes(thing, self._frame(thing.header.frame_id))
        for i, load in enumerate(message.robot_state.attached_collision_objects):
            with self._at("robot_state", "attached_collision_objects", i):
                attached.append(self._attachment(load, i))
        # As in MoveIt, to attach an object is to take it out of the world.
        carried = {load.name for load in attached}
        obstacles = [shape for shape in obstacles if shape.name not in carried]
        with self._at("allowed_collision_matrix"):
            names = {*self.robot.links, *carried}
            may_touch = _may_touch(message.allowed_collision_matrix, names, obstacles)
        return Scene(obstacles, attached, self.held, self.base, may_touch)

    def _refuse_the_unknown(self) -> None:
        message = self.message
        if message.world.octomap.octomap.data:
            raise documents.fault(self.text, ("world", "octomap"), "an octomap is not supported")
        if any(entry.padding != 0 for entry in message.link_padding):
            raise documents.fault(self.text, ("link_padding",), "only 0 is supported")
        if any(entry.scale != 1 for entry in message.link_scale):
            raise documents.fault(self.text, ("link_scale",), "only 1 is supported")

    def _place_frames(self, todo: _Fixed, links: Collection[str]) -> _Fixed:
        """Gives those that are left. MoveIt names the new frame in the header, and TF in the child,
        so whichever of the two is known is taken to hold the other."""
        left = {}
        for i, fixed in todo.items():
            ends = {fixed.header.frame_id.lstrip("/"), fixed.child_frame_id.lstrip("/")}
            matrix, waits = fixed.transform.matrix(), ends & {*self.robot.links} - {*links}
            if len(ends) == 1 and not ends & {*self.robot.links}:  # MoveIt's name for the world
                self.frames.setdefault(min(ends), np.eye(4))
            known = [name for name in ends if name in self.frames or name in links]
            if waits or not known:
                left[i] = fixed
                continue
            with self._at("fixed_frame_transforms", i):
                first, last = self._frame(known[0]), self._frame(known[-1])
                for name in ends - {*known}:
                    self.frames[name] = first @ matrix
                agrees = np.allclose(first @ matrix, last) or np.allclose(last @ matrix, first)
                if len(known) == len(ends) and not agrees:
                    raise PathoptError(f"{' and '.join(map(repr, known))} lie elsewhere already")
        return left if len(left) == len(todo) else self._place_frames(left, links)

    def _held(self) -> dict[str, float]:
        state = self.message.robot_state.joint_state
        if len(state.name) != len(state.position):
            raise PathoptError(f"has {len(state.name)} joints but {len(state.position)} positions")
        for name in state.name:
            inputs.choice("joint", name, self.robot.leaders)
        values = zip(state.name, state.position, strict=True)
        return {name: value for name, value in values if name in self.robot.free}

    def _base(self) -> Matrix:
        state = self.message.robot_state.multi_dof_joint_state
        if len(state.transforms) > 1:
            raise PathoptError("only one multi-DOF joint is supported, which places the robot")
        name = state.header.frame_id.lstrip("/")
        if name == self.robot.root and not state.transforms:
            return np.eye(4)
        if not self.message.fixed_frame_transforms:  # then it can only be the world's own name
            self.frames[name] = np.eye(4)
        matrix = state.transforms[0].matrix() if state.transforms else np.eye(4)
        return self._fixed_frame(name) @ matrix

    def _fixed_frame(self, name: str) -> Matrix:
        if name not in self.frames:
            raise PathoptError(
                f"unknown frame {name!r}; use world, a link, or one that fixed_frame_transforms "
                "ties to them"
            )
        return self.frames[name]

    def _frame(self, frame_id: str) -> Matrix:
        """A link's frame is where the scene's own robot state puts it."""
        name = frame_id.lstrip("/")
        if name not in self.robot.links:
            return self._fixed_frame(name)
        if unknown := [j for j in self.robot.movers(name) if j not in self.held]:
            raise PathoptError(
                f"frame {name!r} moves, and robot_state does not give {unknown[0]!r}"
            )
        values = {**dict.fromkeys(self.robot.free, 0.0), **self.held}
        return self.base @ self.robot.poses(values)[name]

    def _attachment(self, load: moveit_schema.AttachedObject, number: int) -> Attachment:
        thing, link = load.object, load.link_name
        inputs.choice("link", link, self.robot.links)
        frame = np.eye(4)
        if thing.header.frame_id.lstrip("/") not in ("", link):
            frame = np.linalg.inv(self._frame(link)) @ self._frame(thing.header.frame_id)
        touching = [name for name in load.touch_links if name in self.robot.links]
        return Attachment(link, _shapes(thing, frame), thing.id or f"load {number}", touching)

    @contextmanager
    def _at(self, *where: str | int) -> Iterator[None]:
        try:
            yield
        except PathoptError as error:
            raise documents.fault(self.text, where, str(error)) from None


def _shapes(thing: moveit_schema.CollisionObject, frame: Matrix) -> list[Primitive]:
    if thing.meshes or thing.planes:
        kind = "meshes" if thing.meshes else "planes"
        raise PathoptError(f"{thing.id!r} has {kind}; only {', '.join(_DIMENSIONS)} are supported")
    if thing.operation not in _ADD:
        raise PathoptError(f"{thing.id!r} must be added (operation 0), got {thing.operation!r}")
    # With its own pose, an object of one shape need not give another.
    alone = len(thing.primitives) == 1 and thing.pose is not None
    poses = thing.primitive_poses or [moveit_schema.Pose()] * alone
    if not thing.primitives or len(thing.primitives) != len(poses):
        raise PathoptError(
            f"{thing.id!r} needs primitives and as many primitive_poses, "
            f"but has {len(thing.primitives)} and {len(poses)}"
        )
    frame = frame if thing.pose is None else frame @ thing.pose.matrix()
    return [
        _primitive(primitive, thing.id).moved(frame @ pose.matrix())
        for primitive, pose in zip(thing.primitives, poses, strict=True)
    ]


def _primitive(primitive: moveit_schema.Primitive, name: str) -> Primitive:
    kind, sizes = _TYPES.get(primitive.type, primitive.type.lower()), primitive.dimensions
    wanted = inputs.choice("primitive", kind, _DIMENSIONS)
    if len(sizes) != len(wanted):
        raise PathoptError(f"a {kind} has the dimensions [{', '.join(wanted)}], got {sizes}")
    if kind == "box":
        return Box(sizes, name=name)
    if kind == "sphere":
        return Sphere(*sizes, name=name)
    height, radius = sizes
    return (Cylinder if kind == "cylinder" else Capsule)(radius, height, name=name)


def _may_touch(
    matrix: moveit_schema.AllowedCollisions, parts: set[str], obstacles: Sequence[Primitive]
) -> dict[Pair, bool]:
    """An entry overrules the defaults. Of two defaults, the stricter holds."""
    names, rows = matrix.entry_names, matrix.entry_values
    if [len(row) for row in rows] != [len(names)] * len(names):
        raise PathoptError(f"entry_values must be {len(names)}×{len(names)}, like entry_names")
    if len(matrix.default_entry_names) != len(matrix.default_entry_values):
        raise PathoptError("default_entry_names and default_entry_values differ in length")
    defaults = dict(zip(matrix.default_entry_names, matrix.default_entry_values, strict=True))
    everything = parts | {shape.name for shape in obstacles}
    may_touch = {
        Pair((name, other)): True
        for name in defaults
        for other in (everything if name in parts else parts)
        if defaults[name] and defaults.get(other, True)
    }
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        may_touch[Pair((a, b))] = rows[i][j] and rows[j][i]
    return may_touch
