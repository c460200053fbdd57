"""The options that say where a path goes, and what an arm must keep to on the way."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from pathopt.cli import options
from pathopt.core.errors import PathoptError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pathopt.cspaces import ArmSpace, Space
    from pathopt.cspaces.arms import PoseGoal
    from pathopt.formats import Request

_Texts = list[str] | None


class Query(NamedTuple):
    space: "Space"
    start: "ArrayLike"
    goals: "list[ArrayLike]"
    poses: "list[PoseGoal]"
    request: "Request | None" = None


@dataclass(frozen=True)
class ConstraintOptions:
    """A group of options that ``plan`` and ``smooth`` share."""

    link: Annotated[
        str | None, Option(help="Arm: the hand or tool, which the options for a link mean.")
    ] = None
    upright: Annotated[
        float | None,
        Option(metavar="ANGLE", help="The link may tip from how it starts by this many radians."),
    ] = None

    def require_link(self, space: "Space", option: str) -> "tuple[ArmSpace, str]":
        from pathopt.cspaces import ArmSpace

        if not isinstance(space, ArmSpace):
            raise PathoptError(f"{option} is for an arm")
        if self.link is None:
            raise PathoptError(f"{option} needs --link, one of {', '.join(space.robot.links)}")
        return space, self.link

    def applied_to(self, space: "Space", start: "ArrayLike") -> "Space":
        """What must stay upright is the axis of the link that points up at the start."""
        from pathopt.cspaces.arms import Upright

        if self.upright is None:
            return space
        arm, link = self.require_link(space, "--upright")
        up = arm.pose_of(link, start).pose[:3, :3].T @ (0, 0, 1)
        return arm.with_constraint(Upright(link, up, (0, 0, 1), self.upright))


@dataclass(frozen=True)
class QueryOptions:
    """The start and the goal of ``plan``."""

    start: Annotated[str | None, Option(metavar="X Y…", help="Numbers, with spaces or commas.")] = (
        None
    )
    goal: Annotated[_Texts, Option(metavar="X Y…", help="Repeat it for any of several.")] = None
    pose: Annotated[
        _Texts,
        Option(metavar="X Y Z [QX QY QZ QW]", help="A goal for the link. Repeatable."),
    ] = None
    free_axis: Annotated[
        str | None, Option(metavar="X Y Z", help="At a pose, the link may turn about this axis.")
    ] = None
    approach: Annotated[
        str | None,
        Option(metavar="X Y Z", help="The link ends with this straight move, in the world."),
    ] = None
    retreat: Annotated[
        str | None,
        Option(metavar="X Y Z", help="The link starts with this straight move, in the world."),
    ] = None
    request: Annotated[
        Path | None, Option(help="Arm: a MoveIt MotionPlanRequest, for the start and the goal.")
    ] = None

    def __post_init__(self) -> None:
        goals = [bool(self.goal), bool(self.pose), self.request is not None]
        if sum(goals) != 1 or (self.start is None) == (self.request is None):
            raise PathoptError("give --start with --goal or an arm's --pose, or else --request")
        if self.free_axis is not None and not self.pose:
            raise PathoptError("--free-axis is for a --pose")

    def parsed(self, space: "Space", constraints: ConstraintOptions) -> Query:
        query = self._typed(space, constraints) if self.request is None else self._read(space)
        space = constraints.applied_to(query.space, query.start)
        return query._replace(space=self._with_lines(space, query, constraints))

    def _typed(self, space: "Space", constraints: ConstraintOptions) -> Query:
        from pathopt.core import inputs
        from pathopt.cspaces.arms import PoseGoal

        axis = None if self.free_axis is None else options.numbers("--free-axis", self.free_axis)
        poses = []
        for values in (options.numbers("--pose", text) for text in self.pose or ()):
            if len(values) not in (3, 7):
                raise PathoptError(
                    f"--pose takes a position, and may take a quaternion; got {values}"
                )
            link = constraints.require_link(space, "--pose")[1]
            poses.append(PoseGoal(link, values[:3], values[3:] or None, free_axis=axis))
        goals: list[ArrayLike] = [options.numbers("--goal", text) for text in self.goal or ()]
        start = options.numbers("--start", self.start or "")
        inputs.point("start", start, space.dimension)
        for goal in goals:
            inputs.point("goal", goal, space.dimension)
        return Query(space, start, goals, poses)

    def _read(self, space: "Space") -> Query:
        from pathopt.cspaces import ArmSpace
        from pathopt.formats import load_request

        if not isinstance(space, ArmSpace):
            raise PathoptError("--request is for an arm")
        request = load_request(str(self.request), space)
        if isinstance(request.goal, list):
            return Query(request.space, request.start, [], request.goal, request)
        return Query(request.space, request.start, [*request.goal], [], request)

    def _with_lines(self, space: "Space", query: Query, constraints: ConstraintOptions) -> "Space":
        from pathopt.cspaces.arms import Straight

        if self.retreat is not None:
            arm, link = constraints.require_link(space, "--retreat")
            move = options.numbers("--retreat", self.retreat)
            space = arm.with_constraint(Straight(arm.pose_of(link, query.start), move))
        if self.approach is not None:
            arm, link = constraints.require_link(space, "--approach")
            back = [-value for value in options.numbers("--approach", self.approach)]
            ends = query.poses or [arm.pose_of(link, goal) for goal in query.goals]
            space = arm.with_constraint(*(Straight(end, back) for end in ends))
        return space
