"""``pathopt plan``."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from pathopt.cli import options
from pathopt.cli.world import SPACE_HELP, WorldOptions
from pathopt.core.errors import PathoptError

_MOST_CHECKS = 5_000_000  # for a planner that is named


def plan(
    space: Annotated[list[str], Argument(help=SPACE_HELP)],
    start: Annotated[str, Option(metavar="X Y…", help="Numbers, with spaces or commas.")],
    goal: Annotated[list[str], Option(metavar="X Y…", help="Repeat it for any of several.")],
    *,
    out: options.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    planner: Annotated[str, Option(help="auto, rrt-connect, rrt or prm.")] = "auto",
    margin: options.Margin = 0.0,
    seed: options.Seed = 0,
    max_checks: Annotated[int | None, Option(help="The most motion checks to make.")] = None,
    time_limit: options.TimeLimit = None,
    world: WorldOptions,
) -> None:
    """Find a free path: the shortest, in the plane. Pipe any other to `pathopt smooth -`."""
    from pathopt.cli import output
    from pathopt.cli.path_output import PathOutput
    from pathopt.core import inputs
    from pathopt.planners import PLANNERS, Plan, find_path
    from pathopt.trajectory import Finishing

    destination = PathOutput(out, plot, as_json)
    planners: dict[str, Callable[..., Plan]] = {"auto": find_path, **PLANNERS}
    run = inputs.choice("planner", planner, planners)
    a, goals = options.numbers("--start", start), [options.numbers("--goal", g) for g in goal]
    if len(goals) > 1 and planner not in ("auto", "rrt-connect"):
        raise PathoptError(f"{planner} takes one --goal; auto and rrt-connect take several")
    if max_checks is None and planner != "auto":
        max_checks = _MOST_CHECKS
    output.announce_compiling()
    loaded = world.load(space)
    with output.busy("Planning"):
        found = run(
            loaded.with_margin(margin),
            a,
            goals if goals[1:] else goals[0],
            seed=seed,
            max_checks=max_checks,
            time_limit=time_limit,
        )
    figures = {"length": found.length, "motion_checks": found.motion_checks}
    as_it_is, note = Finishing().apply(found.path, loaded), f"{found.motion_checks} checks"
    destination.write(loaded, {"Planned": found.path}, as_it_is, figures, note)
