"""The fields of MoveIt's scene messages. A field that is not listed here is refused."""

import base64
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat, model_validator

from pathopt.core.arrays import Matrix
from pathopt.cspaces.arms import pose
from pathopt.formats.documents import components

Unused = Any  # marks a field that cannot affect a collision


def _within(field: str, row: Any) -> Any:
    """The list in a message that has only that one field."""
    return row[field] if isinstance(row, dict) and row.keys() == {field} else row


def _octets(value: Any) -> Any:
    """An `int8[]` is printed as numbers, or by rosbridge in base 64."""
    if isinstance(value, str):
        return base64.b64decode(value, validate=True)
    if isinstance(value, list) and not all(type(x) is int and -128 <= x < 256 for x in value):
        raise ValueError("must list bytes; if it was cut short, echo it with --full-length")
    return bytes(x & 255 for x in value) if isinstance(value, list) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Position = Annotated[list[FiniteFloat], BeforeValidator(lambda value: components(value, "xyz"))]
Quaternion = Annotated[list[FiniteFloat], BeforeValidator(lambda value: components(value, "xyzw"))]


class Message(BaseModel):
    """A ROS message, in which a null field takes its default."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_the_empty(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if type(value) is dict else value


def _matrix(position: list[float], quaternion: list[float]) -> Matrix:
    """Return a (4, 4) pose. As in MoveIt, a quaternion of all zeros means no rotation."""
    return pose(position, quaternion) if any(quaternion) else pose(position)


class Header(Message):
    """A `std_msgs/Header`."""

    frame_id: str = ""
    stamp: Unused = None
    seq: Unused = None


class Pose(Message):
    """A `geometry_msgs/Pose`."""

    position: Position = [0, 0, 0]
    orientation: Quaternion = [0, 0, 0, 1]

    def matrix(self) -> Matrix:
        return _matrix(self.position, self.orientation)


class Transform(Message):
    """A `geometry_msgs/Transform`."""

    translation: Position = [0, 0, 0]
    rotation: Quaternion = [0, 0, 0, 1]

    def matrix(self) -> Matrix:
        return _matrix(self.translation, self.rotation)


class FixedFrame(Message):
    """A `geometry_msgs/TransformStamped`."""

    header: Header = Header()
    child_frame_id: str = ""
    transform: Transform = Transform()


class SolidPrimitive(Message):
    """A `shape_msgs/SolidPrimitive`."""

    type: str
    dimensions: list[FiniteFloat]
    polygon: Unused = None  # of a prism, which is refused


class Mesh(Message):
    """A `shape_msgs/Mesh`."""

    vertices: list[Position] = []
    triangles: list[Annotated[list[int], BeforeValidator(partial(_within, "vertex_indices"))]] = []


class Plane(Message):
    """A `shape_msgs/Plane`."""

    coef: list[FiniteFloat]


class CollisionObject(Message):
    """A `moveit_msgs/CollisionObject`."""

    id: str = ""
    header: Header = Header()
    pose: Pose | None = None
    primitives: list[SolidPrimitive] = []
    primitive_poses: list[Pose] = []
    subframe_names: list[str] = []
    subframe_poses: list[Pose] = []
    meshes: list[Mesh] = []
    mesh_poses: list[Pose] = []
    planes: list[Plane] = []
    plane_poses: list[Pose] = []
    operation: Annotated[int | str, BeforeValidator(_lower)] = 0
    type: Unused = None

    @property
    def frame(self) -> Matrix:
        """The pose in the header's frame. As in MoveIt, a single shape's pose is the default."""
        matrix = (self.pose or Pose()).matrix()
        poses = [*self.primitive_poses, *self.mesh_poses, *self.plane_poses]
        uses_shape = len(poses) == 1 and (matrix == np.eye(4)).all()
        return poses[0].matrix() if uses_shape else matrix


class AttachedObject(Message):
    """A `moveit_msgs/AttachedCollisionObject`."""

    link_name: str
    object: CollisionObject
    touch_links: list[str] = []
    detach_posture: Unused = None
    weight: Unused = None


class JointState(Message):
    """A `sensor_msgs/JointState`."""

    name: list[str] = []
    position: list[float] = []
    header: Unused = None
    velocity: Unused = None
    effort: Unused = None


class MultiJointState(Message):
    """A `sensor_msgs/MultiDOFJointState`."""

    transforms: list[Transform] = []
    header: Header = Header()
    joint_names: Unused = None
    twist: Unused = None
    wrench: Unused = None


class RobotState(Message):
    """A `moveit_msgs/RobotState`."""

    joint_state: JointState = JointState()
    multi_dof_joint_state: MultiJointState = MultiJointState()
    attached_collision_objects: list[AttachedObject] = []
    is_diff: Unused = None


class Octomap(Message):
    """An `octomap_msgs/Octomap`."""

    data: Annotated[bytes, BeforeValidator(_octets)] = b""
    binary: bool = False
    id: str = ""
    resolution: FiniteFloat = 0.0
    header: Unused = None


class PlacedOctomap(Message):
    """An `octomap_msgs/OctomapWithPose`."""

    octomap: Octomap = Octomap()
    header: Header = Header()
    origin: Pose = Pose()


class PlanningSceneWorld(Message):
    """A `moveit_msgs/PlanningSceneWorld`."""

    collision_objects: list[CollisionObject] = []
    octomap: PlacedOctomap = PlacedOctomap()

    @property
    def is_empty(self) -> bool:
        return not (self.collision_objects or self.octomap.octomap.data)


class AllowedCollisions(Message):
    """A `moveit_msgs/AllowedCollisionMatrix`."""

    entry_names: list[str] = []
    entry_values: list[Annotated[list[bool], BeforeValidator(partial(_within, "enabled"))]] = []
    default_entry_names: list[str] = []
    default_entry_values: list[bool] = []


class LinkPadding(Message):
    """A `moveit_msgs/LinkPadding`."""

    link_name: str
    padding: float


class LinkScale(Message):
    """A `moveit_msgs/LinkScale`."""

    link_name: str
    scale: float


class PlanningScene(Message):
    """A `moveit_msgs/PlanningScene`."""

    world: PlanningSceneWorld = PlanningSceneWorld()
    robot_state: RobotState = RobotState()
    allowed_collision_matrix: AllowedCollisions = AllowedCollisions()
    fixed_frame_transforms: list[FixedFrame] = []
    link_padding: list[LinkPadding] = []
    link_scale: list[LinkScale] = []
    name: Unused = None
    robot_model_name: Unused = None
    object_colors: Unused = None
    is_diff: bool = False
