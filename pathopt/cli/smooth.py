"""``pathopt smooth``."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pathopt.cli import options
from pathopt.cli.finishing import FinishingOptions
from pathopt.cli.query import ConstraintOptions
from pathopt.cli.vehicle import CostOptions, VehicleOptions
from pathopt.cli.world import SPACE_HELP, WorldOptions
from pathopt.core.errors import PathoptError

if TYPE_CHECKING:
    from pathopt.shortcut import Method

_FIGURES = (
    "length",
    "cost",
    "motion_checks",
    "state_checks",
    "certified",
    "repaired",
    "stop_reason",
)
_FOR_BLENDS = 0.3  # of a corridor, if the corners are to be rounded
_PATH_HELP = "A table, JSON, .npy, a ROS message, GeoJSON or WKT; - for standard input."
_KEEP_HELP = "Waypoints to pass through, from 0; ranges such as 3-7; or all."


@dataclass(frozen=True)
class SearchOptions:
    """How shortcuts are chosen, and for how long."""

    method: Annotated[str, Option(help="auto, learned, greedy or random.")] = "auto"
    model: Annotated[Path | None, Option(help="A file from `pathopt train`.")] = None
    price: Annotated[float | None, Option(help="Of a check, as a part of the length.")] = None
    max_checks: Annotated[int | None, Option(help="The most motion checks to make.")] = None
    time_limit: options.TimeLimit = None
    seed: options.Seed = 0

    def chosen_method(self) -> "str | Method":
        from pathopt.shortcut import Auto, Learned, Model

        if self.model is None and self.price is None:
            return self.method
        if self.method not in ("auto", "learned"):
            raise PathoptError("--model and --price are for the learned and auto methods")
        return (Auto if self.method == "auto" else Learned)(
            price=self.price, model=Model.load(self.model) if self.model else Model.default()
        )


def smooth(
    path: Annotated[str, Argument(help=_PATH_HELP)],
    space: Annotated[list[str], Option(help=SPACE_HELP)],
    *,
    columns: Annotated[
        str | None, Option(metavar="A,B…", help="The path's coordinates: names, or places from 0.")
    ] = None,
    out: options.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    frame: options.Frame = "map",
    message: options.Message = False,
    animate: Annotated[Path | None, Option(help="In the plane: film the run to this .gif.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="I…", help=_KEEP_HELP)] = None,
    corridor: Annotated[
        float | None,
        Option(help="Follow the input within this distance, rounded corners included."),
    ] = None,
    margin: options.Margin = 0.0,
    search: SearchOptions,
    finish: FinishingOptions,
    constraints: ConstraintOptions,
    world: WorldOptions,
    vehicle: VehicleOptions,
    costs: CostOptions,
) -> None:
    """Shorten a path and prove it free; and round its corners and time it, if asked."""
    from pathopt import shortcut
    from pathopt.cli import output
    from pathopt.cli.path_output import PathOutput
    from pathopt.formats import paths

    if path == "-" and "-" in space:
        raise PathoptError("only one of the path and the space can come from standard input")
    destination = PathOutput(out, plot, as_json, animate, frame, message)
    method = search.chosen_method()
    output.announce_compiling()
    plain, cost = vehicle.placed_in(world.load(space)), costs.parsed()
    keeps_path = bool(keep or cost) or corridor is not None
    finishing = destination.finishing(finish, plain, constraints.link, keeps_path=keeps_path)
    wanted = [int(name) if name.isdecimal() else name for name in options.names(columns or "")]
    before, left_out = paths.read_path(path, paths.request(wanted, plain))
    kept = options.waypoints(keep or (), len(before))
    wide = constraints.applied_to(plain, before[0]).with_margin(margin)
    frames = list[shortcut.Frame]()
    if animate and plain.dimension != 2:
        raise PathoptError("--animate is for a space of 2 dimensions")
    size = None
    if corridor is not None and corridor >= 0 and finishing.rounds:
        # A blend strays by under half its size.
        corridor, size = corridor * (1 - _FOR_BLENDS), 2 * _FOR_BLENDS * corridor
    with output.busy("Smoothing"):
        result = shortcut.smooth(
            before,
            wide,
            method=method,
            seed=search.seed,
            max_checks=search.max_checks,
            time_limit=search.time_limit,
            cost=cost,
            keep=kept,
            corridor=corridor,
            watch=frames.append if animate else None,
        )
        finished = finishing.apply(result.path, wide, through=before[kept], size=size)
    figures = {name: getattr(result, name) for name in _FIGURES}
    figures |= {"input_length": plain.length(before), "columns_left_out": left_out}
    if finished.curve:
        figures["length"] = plain.length(finished.path)
    note = f"{result.motion_checks} checks; stopped: {result.stop_reason}"
    note += "; proven free" if result.certified else ""
    note += (
        f"\nThe input {wide.describe_invalid_path(before)}, so it was repaired"
        if result.repaired
        else ""
    )
    note += f"\nColumns left out: {', '.join(left_out)}" if left_out else ""
    destination.write(
        plain, {"Before": before, "After": finished.path}, finished, figures, note, cost, finish.dt
    )
    destination.animate(plain, frames)
