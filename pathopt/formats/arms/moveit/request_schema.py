"""The fields of MoveIt's `MotionPlanRequest`. A field that is not listed here is refused."""

from typing import Annotated

from pydantic import AfterValidator, Field, FiniteFloat

from pathopt.formats.arms.moveit.schema import (
    Header,
    Message,
    Pose,
    Position,
    Quaternion,
    RobotState,
    SolidPrimitive,
    Unused,
)


def _refuse(items: list[Unused]) -> list[Unused]:
    if items:
        raise ValueError("is not supported here")
    return items


Unsupported = Annotated[list[Unused], AfterValidator(_refuse)]
Size = Annotated[FiniteFloat, Field(ge=0)]
Factor = Annotated[float, Field(ge=0, le=1)]


class JointConstraint(Message):
    """A `moveit_msgs/JointConstraint`."""

    joint_name: str
    position: FiniteFloat = 0.0
    tolerance_above: Unused = None
    tolerance_below: Unused = None
    weight: Unused = None


class BoundingVolume(Message):
    """A `moveit_msgs/BoundingVolume`."""

    primitives: Annotated[list[SolidPrimitive], Field(min_length=1)]
    primitive_poses: list[Pose]
    meshes: Unsupported = []
    mesh_poses: Unused = None


class PositionConstraint(Message):
    """A `moveit_msgs/PositionConstraint`."""

    link_name: str
    constraint_region: BoundingVolume
    header: Header = Header()
    target_point_offset: Position = [0, 0, 0]
    weight: Unused = None


class OrientationConstraint(Message):
    """A `moveit_msgs/OrientationConstraint`."""

    link_name: str
    orientation: Quaternion = [0, 0, 0, 1]
    header: Header = Header()
    absolute_x_axis_tolerance: Size = 0.0
    absolute_y_axis_tolerance: Size = 0.0
    absolute_z_axis_tolerance: Size = 0.0
    parameterization: int = 0  # Euler angles, or else a rotation vector
    weight: Unused = None


class PathConstraints(Message):
    """A `moveit_msgs/Constraints` that holds along the whole path."""

    orientation_constraints: list[OrientationConstraint] = []
    joint_constraints: Unsupported = []
    position_constraints: Unsupported = []
    visibility_constraints: Unsupported = []
    name: Unused = None


class GoalConstraints(Message):
    """A `moveit_msgs/Constraints` that holds at the end."""

    joint_constraints: list[JointConstraint] = []
    position_constraints: Annotated[list[PositionConstraint], Field(max_length=1)] = []
    orientation_constraints: Annotated[list[OrientationConstraint], Field(max_length=1)] = []
    visibility_constraints: Unsupported = []
    name: Unused = None


class TrajectoryConstraints(Message):
    """A `moveit_msgs/TrajectoryConstraints`."""

    constraints: Unsupported = []


class MotionPlanRequest(Message):
    """A `moveit_msgs/MotionPlanRequest`."""

    goal_constraints: Annotated[list[GoalConstraints], Field(min_length=1)]
    start_state: RobotState = RobotState()
    path_constraints: PathConstraints = PathConstraints()
    trajectory_constraints: TrajectoryConstraints = TrajectoryConstraints()
    group_name: str = ""
    allowed_planning_time: Size = 0.0
    max_velocity_scaling_factor: Factor = 0.0
    max_acceleration_scaling_factor: Factor = 0.0
    max_cartesian_speed: Size = 0.0
    cartesian_speed_limited_link: str = ""
    cartesian_speed_end_effector_link: str = ""  # its name before 2023
    workspace_parameters: Unused = None  # which bound only a mobile base
    reference_trajectories: Unused = None
    pipeline_id: Unused = None
    planner_id: Unused = None
    num_planning_attempts: Unused = None
    smoothness_level: Unused = None
