"""The robot in a Nav2 parameter file, and the costs in Nav2's maps and masks."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic
from pydantic import Field

from pathopt.core import inputs
from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.costs import CostMap
from pathopt.cspaces.space import ObstacleSpace, Space
from pathopt.cspaces.vehicles.space import VehicleSpace, corners_of
from pathopt.formats import documents, source
from pathopt.formats.spaces import ros

_PADDING, _RADIUS, _TURNING_RADIUS = 0.01, 0.1, 0.4  # Nav2's defaults
_SLOWEST = 0.01  # of the top speed
_LENGTH = pydantic.TypeAdapter[float](Annotated[float, Field(ge=0, lt=1e6)])

Where = tuple[str, ...]


class Nav2Robot(NamedTuple):
    """What a parameter file says of the robot.

    Attributes:
        footprint: (n, 2), with its padding; or None for a round robot.
        robot_radius: of a round robot, with its padding; or else 0.
        turning_radius: that of a Smac hybrid planner; or 0, if there is none.
        reverse: False if that planner's model is ``DUBIN``.
    """

    footprint: Matrix | None
    robot_radius: float
    turning_radius: float
    reverse: bool

    def space(self, world: Space) -> VehicleSpace:
        """This robot in a plane world."""
        if self.robot_radius and isinstance(world, ObstacleSpace):
            world = world.with_radius(self.robot_radius)
        return VehicleSpace(
            world,
            footprint=self.footprint,
            turning_radius=self.turning_radius,
            reverse=self.reverse,
        )


def load_nav2_robot(file: FileName) -> Nav2Robot:
    """Read the global costmap's footprint or radius, and the planner's turning radius."""
    with source.naming(file):
        text = source.read_text(file)
        sections = list(_sections(documents.parse(text), ()))
        costmaps = [s for s in sections if {"footprint", "robot_radius"} & s[1].keys()]
        costmaps = [s for s in costmaps if "global_costmap" in "".join(s[0])] or costmaps
        planners = [s for s in sections if "smacplannerhybrid" in str(s[1].get("plugin")).lower()]
        if not costmaps:
            raise PathoptError("has no costmap with a footprint or a robot_radius")
        bodies = [_body(*costmap, text) for costmap in costmaps]
        steerings = {_steering(*planner, text) for planner in planners} or {(0.0, True)}
        if len({repr(body) for body in bodies}) > 1 or len(steerings) > 1:
            names = [".".join(where) for where, _ in (planners if len(steerings) > 1 else costmaps)]
            raise PathoptError(
                f"describes different robots, in {' and '.join(names)}; keep only one"
            )
        return Nav2Robot(*bodies[0], *steerings.pop())


def _sections(node: Any, where: Where) -> Iterator[tuple[Where, dict[str, Any]]]:
    if isinstance(node, dict):
        yield where, node
        for key, child in node.items():
            yield from _sections(child, (*where, key))


def _body(where: Where, values: dict[str, Any], text: str) -> tuple[Matrix | None, float]:
    """As in Nav2, a footprint comes before a radius, and padding moves each coordinate outward."""
    given = values.get("footprint")
    padding = _length(where, values, "footprint_padding", _PADDING, text)
    if not given or str(given).replace(" ", "") == "[]":
        return None, _length(where, values, "robot_radius", _RADIUS, text) + padding
    try:
        corners = corners_of(given)
    except PathoptError as error:
        raise documents.fault(text, (*where, "footprint"), str(error)) from None
    return corners + np.sign(corners) * padding, 0.0


def _steering(where: Where, values: dict[str, Any], text: str) -> tuple[float, bool]:
    model = str(values.get("motion_model_for_search", "DUBIN")).strip().upper()
    if model not in ("DUBIN", "REEDS_SHEPP"):
        cause = f"must be DUBIN or REEDS_SHEPP, got {model!r}"
        raise documents.fault(text, (*where, "motion_model_for_search"), cause)
    return _length(where, values, "minimum_turning_radius", _TURNING_RADIUS, text), model != "DUBIN"


def _length(where: Where, values: dict[str, Any], key: str, default: float, text: str) -> float:
    try:
        return _LENGTH.validate_python(values.get(key, default))
    except pydantic.ValidationError:
        cause = f"must be a length that is not negative, got {values[key]!r}"
        raise documents.fault(text, (*where, key), cause) from None


def load_cost_map(file: FileName, *, weight: float = 3.0) -> CostMap:
    """Read a ROS map as a cost. A cell of value 100 has the penalty ``weight``, and others less.

    The map is usually in ``scale`` or ``raw`` mode. Unknown cells count as 100.
    """
    values, resolution, origin = _read_values(file)
    penalties = inputs.non_negative("weight", weight) * np.nan_to_num(values, nan=100) / 100
    return CostMap(penalties, resolution, origin)


def load_speed_mask(file: FileName, *, base: float = 100.0, multiplier: float = -1.0) -> CostMap:
    """Read a mask of Nav2's speed filter, as the cost of the time that each cell takes.

    A cell's limit is ``base + multiplier·value`` percent of the top speed. There is none
    where the value is 0 or unknown, or where that gives no percentage. Less than 1% counts as 1%.
    """
    if not math.isfinite(base + multiplier):
        raise PathoptError(f"base and multiplier must be finite, got {base} and {multiplier}")
    values, resolution, origin = _read_values(file)
    shares = (base + multiplier * values) / 100
    shares = np.where((values > 0) & (shares >= 0) & (shares <= 1), shares, 1).clip(_SLOWEST)
    return CostMap(1 / shares - 1, resolution, origin)


def _read_values(file: FileName) -> tuple[Matrix, float, ros.Origin]:
    with source.naming(file):
        if Path(file).suffix.lower() in (".pgm", ".png", ".bmp"):
            raise PathoptError("an image has no scale; give the map's YAML file instead")
        text = source.read_text(file)
        if not isinstance(document := documents.parse(text), dict):
            raise PathoptError("is not the YAML file of a ROS map")
        return ros.read_values(document, text, Path(file).parent)
