"""The options that describe a mobile robot, and what its path should cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pathopt.core.errors import PathoptError

if TYPE_CHECKING:
    from pathopt.cspaces import Space
    from pathopt.cspaces.costs import Penalty


@dataclass(frozen=True)
class VehicleOptions:
    """With any of these, a configuration is x, y and yaw. The others override --nav2-params."""

    footprint: Annotated[
        str | None, Option(help='Vehicle: its outline, as in "[[0.5, 0.3], [-0.5, 0.3], …]".')
    ] = None
    turning_radius: Annotated[
        float | None, Option(help="Vehicle: its least turning radius; 0 turns on the spot.")
    ] = None
    reverse: Annotated[
        bool | None,
        Option("--reverse/--no-reverse", help="Vehicle: whether it may drive backward."),
    ] = None
    holonomic: Annotated[bool, Option("--holonomic", help="Vehicle: it can move sideways.")] = False
    nav2_params: Annotated[
        Path | None, Option(help="Vehicle: read its footprint and steering from Nav2's parameters.")
    ] = None

    def placed_in(self, world: "Space") -> "Space":
        if self == VehicleOptions():
            return world
        from pathopt.cspaces.vehicles.space import corners_of
        from pathopt.formats import Nav2Robot, load_nav2_robot

        radius = (self.turning_radius or 0) if self.holonomic else self.turning_radius
        robot = Nav2Robot(turning_radius=radius or 0)
        if self.nav2_params:
            robot = load_nav2_robot(self.nav2_params, turning_radius=radius)
        if self.footprint is not None:
            robot = robot._replace(footprint=corners_of(self.footprint), robot_radius=0)
        if getattr(world, "robot_radius", 0):
            robot = robot._replace(robot_radius=0)
        if self.reverse is not None:
            robot = robot._replace(reverse=self.reverse)
        return robot.space(world, holonomic=self.holonomic)


@dataclass(frozen=True)
class CostOptions:
    """What is lowered instead of the length."""

    clearance: Annotated[
        float | None, Option(help="Keep this far from obstacles, where there is room.")
    ] = None
    cost_map: Annotated[Path | None, Option(help="A ROS map, whose darker cells cost more.")] = None
    cost_weight: Annotated[
        float, Option(help="The greatest penalty of --clearance and of --cost-map.")
    ] = 3.0
    speed_mask: Annotated[
        Path | None, Option(help="A Nav2 speed mask, whose slow cells cost more.")
    ] = None

    def parsed(self) -> "Penalty | None":
        if self.cost_map and self.speed_mask:
            raise PathoptError("give either --cost-map or --speed-mask")
        from pathopt import formats
        from pathopt.shortcut import Clearance

        cost: Penalty | None = None
        if self.cost_map:
            cost = formats.load_cost_map(self.cost_map, weight=self.cost_weight)
        if self.speed_mask:
            cost = formats.load_speed_mask(self.speed_mask)
        if self.clearance is None:
            return cost
        clearance = Clearance(self.clearance, self.cost_weight)
        return clearance + cost if cost else clearance
