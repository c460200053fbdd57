"""Reading MoveIt's `MotionPlanRequest`. A region is replaced by one of ours that lies inside it."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.arms import ArmSpace, Box, Cylinder, PoseGoal, Rates, Sphere, Upright
from pathopt.formats import documents, source
from pathopt.formats.arms import moveit
from pathopt.formats.arms.moveit import request_schema as schema
from pathopt.formats.arms.moveit import shapes
from pathopt.formats.arms.moveit.frames import Frames
from pathopt.formats.arms.moveit.schema import Pose, RobotState, SolidPrimitive

_WRAPPERS = ("motion_plan_request", "request")  # of a service and of an action
_ANY_ANGLE = 3.14  # a tolerance that leaves a rotation free, as people type π
_FINEST_ON_A_PATH = 0.002  # radians
_AT_REST = 1e-9


class Request(NamedTuple):
    """A planning problem, for `find_path`, `smooth` and `fastest` or `timed`.

    Attributes:
        space: the arm, with the request's group, loads, path constraints and scaled limits.
        start: (d,).
        goal: poses, or (n, d) configurations.
        start_velocity: (d,), or None if the arm is at rest.
        time_limit: the seconds allowed for planning, if any are given.
        max_tool_speed: the limit on the speed of ``tool``, if there is one.
        tool: a link, or None for every link.
    """

    space: ArmSpace
    start: Vector
    goal: list[PoseGoal] | Matrix
    start_velocity: Vector | None
    time_limit: float | None
    max_tool_speed: float | None
    tool: str | None


def load_request(file: FileName, arm: ArmSpace) -> Request:
    """Read a MoveIt ``MotionPlanRequest`` for an arm, from YAML or JSON.

    A joint that its start state leaves out has the value that the arm's scene gives.
    """
    if not isinstance(arm, ArmSpace):
        raise PathoptError(f"a request needs an arm, from load_arm; got {arm!r}")
    (text,) = source.read_texts([file])
    with source.naming(file):
        message = documents.validate(schema.MotionPlanRequest, _unwrapped(text.text), text.text)
    with documents.field(text, "start_state"):
        arm, frames = _in_state(arm, message)
        for name in (name for name in arm.joints if name not in frames.held):
            raise PathoptError(f"has no position for {name!r}")
        start = np.array([frames.held[name] for name in arm.joints])
        velocity = _velocity(message.start_state, arm)
    for i, wanted in enumerate(message.path_constraints.orientation_constraints):
        with documents.field(text, "path_constraints", "orientation_constraints", i):
            arm = arm.with_constraint(*_uprights(wanted, frames))
    poses, configurations = list[PoseGoal](), list[Vector]()
    for i, goal in enumerate(message.goal_constraints):
        with documents.field(text, "goal_constraints", i):
            if goal.joint_constraints:
                configurations.append(_configuration(goal, arm, start))
            if goal.position_constraints or goal.orientation_constraints or not configurations:
                poses += _poses(goal, frames)
            if poses and configurations:
                raise PathoptError("goals must be all poses or all joint values")
    return Request(
        arm,
        start,
        poses or np.array(configurations),
        velocity,
        message.allowed_planning_time or None,
        message.max_cartesian_speed or None,
        message.cartesian_speed_limited_link or message.cartesian_speed_end_effector_link or None,
    )


def _unwrapped(text: str) -> Any:
    document = documents.parse(text)
    if not isinstance(document, dict):
        raise PathoptError("is not a MotionPlanRequest, which has goal_constraints")
    if len(document) == 1 and (key := next(iter(document))) in _WRAPPERS:
        return document[key]
    return document


def _in_state(arm: ArmSpace, message: schema.MotionPlanRequest) -> tuple[ArmSpace, Frames]:
    """The arm with the request's group and limits, and with the start state's loads."""
    state, robot, scene = message.start_state, arm.robot, arm.scene
    factors = message.max_velocity_scaling_factor, message.max_acceleration_scaling_factor, 1
    if (scaling := np.where(factors, factors, 1)).min() < 1:  # as in MoveIt, 0 stands for 1
        joints = [replace(j, rates=Rates(*(scaling * j.rates).tolist())) for j in robot.joints]
        robot = replace(robot, joints=joints)
    frames = Frames(robot, [])
    frames.base = scene.base
    frames.hold({**scene.held, **moveit.joint_values(state.joint_state, robot)})
    frames.place_base(state.multi_dof_joint_state)
    loads = {load.name: load for load in scene.attached}
    for item in state.attached_collision_objects:
        if item.object.primitives or item.object.meshes or item.object.id not in loads:
            load = moveit.attachment(item, len(loads), frames, scene.obstacles)
            loads[load.name] = load
    obstacles = [shape for shape in scene.obstacles if shape.name not in loads]
    scene = replace(
        scene, obstacles=obstacles, attached=[*loads.values()], held=frames.held, base=frames.base
    )
    group: dict[str, Any] = (
        {"joints": message.group_name} if message.group_name in robot.groups else {}
    )
    return ArmSpace(robot, scene, **arm.options() | group), frames


def _velocity(state: RobotState, arm: ArmSpace) -> Vector | None:
    names, given = state.joint_state.name, state.joint_state.velocity or []
    if not len(given := inputs.floats("velocity", given)):
        return None
    by_name = dict(zip(names, inputs.point("velocity", given, len(names)), strict=True))
    velocity = np.array([by_name.get(name, 0.0) for name in arm.joints])
    return velocity if np.abs(velocity).max() > _AT_REST else None


def _configuration(goal: schema.GoalConstraints, arm: ArmSpace, start: Vector) -> Vector:
    """A joint with no constraint stays where it is."""
    q, columns = start.copy(), {name: k for k, name in enumerate(arm.joints)}
    inputs.distinct((c.joint_name for c in goal.joint_constraints), "{!r} is given twice")
    for wanted in goal.joint_constraints:
        q[inputs.choice("moving joint", wanted.joint_name, columns)] = wanted.position
    return q


def _poses(goal: schema.GoalConstraints, frames: Frames) -> list[PoseGoal]:
    """One for each part of the region."""
    if not goal.position_constraints:
        raise PathoptError("needs joint_constraints, or one of position_constraints")
    (place,), turn = goal.position_constraints, dict[str, Any]()
    inputs.choice("link", place.link_name, frames.robot.links)
    for wanted in goal.orientation_constraints:
        if wanted.link_name != place.link_name:
            raise PathoptError("the position and the orientation must be those of one link")
        rotation, axis, angle = _orientation(wanted, frames)
        if angle < math.inf:
            turn = {"orientation": rotation.as_quat(), "free_axis": axis}
            turn["orientation_tolerance"] = angle
    region, frame = place.constraint_region, frames.find(place.header.frame_id)
    if len(region.primitives) != len(region.primitive_poses):
        raise PathoptError("constraint_region needs as many primitive_poses as primitives")
    poses = [frame @ pose.matrix() for pose in region.primitive_poses]
    return [
        PoseGoal(
            place.link_name,
            pose[:3, 3],
            position_tolerance=_room(primitive, pose),
            offset=place.target_point_offset,
            **turn,
        )
        for primitive, pose in zip(region.primitives, poses, strict=True)
    ]


def _room(primitive: SolidPrimitive, pose: Matrix) -> ArrayLike:
    """A box that is square to the world stays whole. Any other shape gives its inner sphere."""
    shape, turn = shapes.of_primitive(primitive), np.abs(pose[:3, :3])
    if isinstance(shape, Box):
        halves = np.divide(shape.size, 2)
        return turn.round() @ halves if np.allclose(turn, turn.round(), atol=1e-9) else halves.min()
    if isinstance(shape, Cylinder):
        return min(shape.radius, shape.length / 2)
    if not isinstance(shape, Sphere):
        raise PathoptError("a constraint_region may hold spheres, boxes and cylinders")
    return shape.radius


def _orientation(
    wanted: schema.OrientationConstraint, frames: Frames
) -> tuple[Rotation, Vector | None, float]:
    """The link's orientation, an axis about which it may turn freely, and the angle allowed."""
    pose = frames.find(wanted.header.frame_id) @ Pose(orientation=wanted.orientation).matrix()
    angles = np.array([getattr(wanted, f"absolute_{axis}_axis_tolerance") for axis in "xyz"])
    is_free = angles >= _ANY_ANGLE
    axis = np.eye(3)[angles.argmax()] if is_free.any() else None
    # Far round the free axis, a tilt lengthens a rotation vector's other parts by up to π/2.
    share = 2 / math.pi if wanted.parameterization and is_free.any() else 1
    angle = math.inf if is_free.all() else share * float(angles.min())
    return Rotation.from_matrix(pose[:3, :3]), axis, angle


def _uprights(wanted: schema.OrientationConstraint, frames: Frames) -> list[Upright]:
    """With no free axis, two axes are held; the whole turn is then at most √2 times either's."""
    rotation, free, angle = _orientation(wanted, frames)
    if angle < _FINEST_ON_A_PATH:
        raise PathoptError(f"along a path, tolerances must be at least {_FINEST_ON_A_PATH:g}")
    axes, angle = (np.eye(3)[:2], angle / math.sqrt(2)) if free is None else (free[None], angle)
    return [Upright(wanted.link_name, a, rotation.apply(a), angle) for a in axes if angle < math.pi]
