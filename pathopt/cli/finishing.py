"""The options that say what is done to a short path."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pathopt.cli import options

if TYPE_CHECKING:
    from pathopt.trajectory import Finishing

_NAV_PATH_STEP = 0.05  # metres
_LISTS = ("max_velocity", "max_acceleration", "max_jerk", "start_velocity", "start_acceleration")


@dataclass(frozen=True)
class FinishingOptions:
    """A group of options that ``plan`` and ``smooth`` share."""

    rounded: Annotated[
        bool | None, Option("--round/--no-round", help="Round the corners. Default: if timed.")
    ] = None
    step: Annotated[float | None, Option(help="Add points, at most this far apart.")] = None
    headings: Annotated[bool, Option("--headings", help="Add a column of headings.")] = False
    max_velocity: Annotated[
        str | None,
        Option(metavar="V…", help="Time the path: one limit, or one for each coordinate."),
    ] = None
    max_speed: Annotated[
        float | None, Option(help="Time the path: the limit on overall speed.")
    ] = None
    max_acceleration: Annotated[str | None, Option(metavar="A…")] = None
    max_yaw_rate: Annotated[
        float | None, Option(help="With --max-speed: the limit on turning, in rad/s.")
    ] = None
    max_lateral_acceleration: Annotated[
        float | None, Option(help="With --max-speed: the limit on sideways acceleration.")
    ] = None
    start_speed: Annotated[
        float, Option(help="With --max-speed: the speed at the start; negative in reverse.")
    ] = 0.0
    dt: Annotated[float | None, Option(help="Seconds between timed rows. Default: 0.01.")] = None
    fastest: Annotated[
        bool, Option("--fastest", help="Find a quick, smooth trajectory, which may leave the path.")
    ] = False
    max_jerk: Annotated[str | None, Option(metavar="J…", help="It implies --fastest.")] = None
    start_velocity: Annotated[
        str | None, Option(metavar="V…", help="Of each coordinate, if the robot is moving.")
    ] = None
    start_acceleration: Annotated[
        str | None, Option(metavar="A…", help="It implies --fastest.")
    ] = None
    max_tool_speed: Annotated[
        float | None, Option(help="Arm: time the path, with this limit on --link or on all links.")
    ] = None

    def parsed(self, *, for_nav2: bool, link: str | None) -> "Finishing":
        """Nav2's controllers want poses close together, and few turns on the spot."""
        from pathopt.trajectory import Finishing

        values = dict(vars(self))
        for name in (name for name in _LISTS if values[name] is not None):
            values[name] = options.numbers(f"--{name.replace('_', '-')}", values[name])
        if self.max_tool_speed is not None:
            values["tool"] = link
        if for_nav2 and self.max_speed is None and self.max_velocity is None:
            values["step"] = _NAV_PATH_STEP if self.step is None else self.step
            values |= {"rounded": self.rounded is not False, "even": True}
        elif for_nav2 and self.dt is None and (self.max_speed or 0) > 0:
            values["dt"] = _NAV_PATH_STEP / values["max_speed"]
        return Finishing(**values)
