"""``pathopt smooth``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pathopt.cli import options
from pathopt.core.errors import PathoptError

_FIGURES = ("length", "motion_checks", "state_checks", "certified", "repaired", "stop_reason")


def smooth(
    path: Annotated[str, Argument(help="CSV, OMPL's text, JSON or .npy; - for standard input.")],
    space: Annotated[str, Option(help=options.SPACE_HELP)],
    out: options.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    method: Annotated[str, Option(help="learned, greedy or random.")] = "learned",
    model: Annotated[Path | None, Option(help="A file from `pathopt train`.")] = None,
    price: Annotated[float | None, Option(help="Of a check, as a part of the length.")] = None,
    keep: Annotated[str, Option(metavar="I…", help="Waypoints to pass through, from 0.")] = "",
    robot_radius: options.RobotRadius = 0.0,
    bounds: options.Bounds = None,
    unknown: options.Unknown = "blocked",
    seed: options.Seed = 0,
    max_checks: Annotated[int | None, Option(help="The most motion checks to make.")] = None,
    time_limit: options.TimeLimit = None,
    srdf: options.Srdf = None,
    scene: options.Scene = None,
    joints: options.Joints = None,
    ignore: options.Ignore = None,
    hold: options.Hold = None,
    resolution: options.Resolution = None,
    tolerance: options.Tolerance = None,
) -> None:
    """Shorten a path, and prove the result free."""
    from pathopt import shortcut
    from pathopt.cli import output
    from pathopt.cli.deliver import Delivery
    from pathopt.cli.world import Arm, load
    from pathopt.cspaces import ArmSpace
    from pathopt.formats import load_path

    if path == space == "-":
        raise PathoptError("only one of the path and the space can come from standard input")
    chosen: str | shortcut.Method = method
    if model is not None or price is not None:
        if method != "learned":
            raise PathoptError("--model and --price are for the learned method")
        trained = shortcut.Model.load(model) if model else shortcut.Model.default()
        chosen = shortcut.Learned(price=price, model=trained)
    kept = [int(i) if i.is_integer() else i for i in options.numbers("--keep", keep or "0")]
    delivery = Delivery(out, plot, as_json)
    output.announce_compiling()
    arm = Arm(srdf, scene, joints, ignore, hold, resolution, tolerance)
    world = load(space, arm, robot_radius, bounds, unknown)
    before = load_path(path, columns=world.joints if isinstance(world, ArmSpace) else ())
    with output.busy("Smoothing"):
        result = shortcut.smooth(
            before,
            world,
            method=chosen,
            seed=seed,
            max_checks=max_checks,
            time_limit=time_limit,
            keep=kept,  # type: ignore[arg-type]
        )
    figures = {name: getattr(result, name) for name in _FIGURES}
    figures["input_length"] = world.length(before)
    note = f"{result.motion_checks} checks; stopped: {result.stop_reason}"
    note += "; proven free" if result.certified else ""
    note += "; the input collided and was repaired" if result.repaired else ""
    delivery.send(world, {"Before": before, "After": result.path}, figures, note)
