"""``pathopt plan``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pathopt.cli import options
from pathopt.cli.finishing import FinishingOptions
from pathopt.cli.query import ConstraintOptions, QueryOptions
from pathopt.cli.vehicle import CostOptions, VehicleOptions
from pathopt.cli.world import SPACE_HELP, WorldOptions
from pathopt.core.errors import PathoptError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pathopt.core.arrays import Matrix
    from pathopt.cspaces import Space
    from pathopt.formats import Request
    from pathopt.trajectory import Finishing

_MOST_CHECKS = 5_000_000  # for a planner that is named
# A moving vehicle first goes straight, and then has room for a blend. In braking distances:
_STRAIGHT, _WITH_A_BLEND = 1.01, 1.3


def plan(
    space: Annotated[list[str], Argument(help=SPACE_HELP)],
    *,
    where: QueryOptions,
    constraints: ConstraintOptions,
    out: options.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    frame: options.Frame = "map",
    message: options.Message = False,
    planner: Annotated[str, Option(help="auto, rrt-connect, rrt or prm.")] = "auto",
    margin: options.Margin = 0.0,
    seed: options.Seed = 0,
    max_checks: Annotated[int | None, Option(help="The most motion checks to make.")] = None,
    time_limit: options.TimeLimit = None,
    finish: FinishingOptions,
    world: WorldOptions,
    vehicle: VehicleOptions,
    costs: CostOptions,
) -> None:
    """Find a free path: the shortest, in the plane.

    It is smoothed too for a vehicle, under a cost or a constraint, to a pose, or if it is to be
    rounded or timed. Pipe any other to `pathopt smooth -`.
    """
    import numpy as np

    from pathopt.cli import output
    from pathopt.cli.path_output import PathOutput
    from pathopt.core import inputs
    from pathopt.cspaces import ArmSpace
    from pathopt.planners import PLANNERS, Plan, find_path
    from pathopt.shortcut import smooth

    destination, cost = PathOutput(out, plot, as_json, frame=frame, message=message), costs.parsed()
    planners: dict[str, Callable[..., Plan]] = {"auto": partial(find_path, cost=cost), **PLANNERS}
    run = inputs.choice("planner", planner, planners)
    if max_checks is None and planner != "auto":
        max_checks = _MOST_CHECKS
    output.announce_compiling()
    loaded = vehicle.placed_in(world.load(space))
    plain, start, goals, poses, request = where.parsed(loaded, constraints)
    is_constrained = isinstance(plain, ArmSpace) and bool(poses or plain.constraints)
    if is_constrained and planner != "auto":
        raise PathoptError("a pose or a constraint needs --planner auto")
    if len(goals) > 1 and planner not in ("auto", "rrt-connect"):
        raise PathoptError(f"{planner} takes one --goal; auto and rrt-connect take several")
    keeps_path = bool(cost or (request and request.max_tool_speed))
    finishing = destination.finishing(finish, plain, constraints.link, keeps_path=keeps_path)
    seconds = time_limit
    if request is not None:
        finishing, seconds = _as_requested(finishing, request), time_limit or request.time_limit
    wide, goal = plain.with_margin(margin), poses or (goals if goals[1:] else goals[0])
    with output.busy("Planning"):
        lead_in = _lead_in(wide, start, finishing)
        found = run(wide, lead_in[-1], goal, seed=seed, max_checks=max_checks, time_limit=seconds)
        path, checks = found.path, found.motion_checks
        if cost or wide.own_cost or is_constrained or finishing.rounds or finishing.leaves_path:
            result = smooth(
                path, wide, cost=cost, seed=seed, time_limit=time_limit, goal=poses or None
            )
            path, checks = result.path, checks + result.motion_checks
        path = np.vstack([lead_in[:-1], path])
        finished = finishing.apply(path, wide, through=lead_in[1:2])
    path = finished.path if finished.curve else path
    figures = {"length": plain.length(path), "motion_checks": checks}
    destination.write(
        plain, {"Planned": path}, finished, figures, f"{checks} checks", cost, finish.dt
    )


def _as_requested(finishing: "Finishing", request: "Request") -> "Finishing":
    """A timing takes from the request what the options leave out."""
    if finishing.is_timed and finishing.max_tool_speed is None and request.max_tool_speed:
        finishing = replace(finishing, max_tool_speed=request.max_tool_speed, tool=request.tool)
    if finishing.is_timed and finishing.start_velocity is None:
        finishing = replace(finishing, start_velocity=request.start_velocity)
    return finishing


def _lead_in(space: "Space", start: "ArrayLike", finishing: "Finishing") -> "Matrix":
    """The start; and for a vehicle that is moving, the end of a line on which it can brake."""
    import numpy as np

    from pathopt.core import inputs
    from pathopt.cspaces import VehicleSpace

    first, speed = inputs.point("start", start, space.dimension), finishing.start_speed
    if not (speed and isinstance(space, VehicleSpace) and space.valid(first)[0]):
        return first[None]
    deceleration = inputs.positive("max_acceleration", np.min(finishing.max_acceleration or 0))
    braking = speed * abs(speed) / (2 * deceleration)
    # Unless it is a car, its first corner is rounded, and that must leave the line straight.
    distances = braking * np.array(
        [_STRAIGHT] if space.turning_radius else [_STRAIGHT, _WITH_A_BLEND]
    )
    poses = np.array([first, *(space.ahead(first, distance) for distance in distances)])
    if not space.motions_valid(first, poses[-1])[0]:
        raise PathoptError(
            f"at --start-speed {speed:g}, there is no room to brake within {abs(distances[-1]):.3g}"
        )
    return poses
