"""The robot in a Nav2 parameter file."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
import pydantic
from pydantic import Field

from pathopt.core.arrays import Matrix
from pathopt.core.errors import PathoptError
from pathopt.core.files import FileName
from pathopt.cspaces.space import ObstacleSpace, Space
from pathopt.cspaces.vehicles.space import VehicleSpace, corners_of
from pathopt.formats import documents, source

_PADDING, _RADIUS = 0.01, 0.1  # Nav2's defaults
_SMAC, _MPPI = 0.4, 0.2  # and their default turning radii
_LENGTH = pydantic.TypeAdapter[float](Annotated[float, Field(ge=0, lt=1e6)])

Where = tuple[str, ...]
T = TypeVar("T")


class Nav2Robot(NamedTuple):
    """What a parameter file says of the robot.

    Attributes:
        footprint: (n, 2), with its padding; or None for a round robot.
        robot_radius: of a round robot, with its padding; or else 0.
        turning_radius: 0 for a differential drive.
        reverse: whether its planner may reverse.
    """

    footprint: Matrix | None = None
    robot_radius: float = 0.0
    turning_radius: float = 0.0
    reverse: bool = True

    def space(self, world: Space, *, holonomic: bool = False) -> VehicleSpace:
        """This robot in a plane world."""
        if self.robot_radius and isinstance(world, ObstacleSpace):
            world = world.with_radius(self.robot_radius).with_margin(world.added_margin)
        return VehicleSpace(
            world,
            footprint=self.footprint,
            turning_radius=self.turning_radius,
            reverse=self.reverse,
            holonomic=holonomic,
        )


def load_nav2_robot(file: FileName, *, turning_radius: float | None = None) -> Nav2Robot:
    """Read the global costmap's footprint or radius, and how the robot steers.

    Args:
        turning_radius: takes the place of the file's. A lattice planner needs it.
    """
    with source.naming(file):
        text = source.read_text(file)
        sections = dict(_sections(documents.parse(text), ()))
        costmaps = [
            w for w, values in sections.items() if {"footprint", "robot_radius"} & {*values}
        ]
        costmaps = [w for w in costmaps if "global_costmap" in "".join(w)] or costmaps
        if not costmaps:
            raise PathoptError("has no costmap with a footprint or a robot_radius")
        body = _only({where: _body(where, sections[where], text) for where in costmaps})
        steerings = _steerings(sections, text)
        if turning_radius is not None:
            return Nav2Robot(*body, turning_radius, all(s.reverse for s in steerings.values()))
        radius, reverse = _only(steerings)
        if radius is None:
            raise PathoptError(
                "a lattice planner's turning radius is not among its parameters; give "
                "--turning-radius, or turning_radius= in Python, with 0 for a differential drive"
            )
        return Nav2Robot(*body, radius, reverse)


def _only(readings: dict[Where, T]) -> T:
    if len({repr(reading) for reading in readings.values()}) > 1:
        names = " and ".join(".".join(where) for where in readings)
        raise PathoptError(f"describes different robots, in {names}; keep only one")
    return next(iter(readings.values()))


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


class _Steering(NamedTuple):
    radius: float | None  # None, if another file has it
    reverse: bool


def _steerings(sections: dict[Where, dict[str, Any]], text: str) -> dict[Where, _Steering]:
    """By the hybrid planners; or if there is none, by MPPI; or else by the lattice planners."""
    hybrid, mppi, lattice = {}, {}, {}
    for where, values in sections.items():
        plugin = str(values.get("plugin")).lower()
        if "smacplannerhybrid" in plugin:
            hybrid[where] = _hybrid_steering(where, values, text)
        elif "smacplannerlattice" in plugin:
            reverse = str(values.get("allow_reverse_expansion")).lower() == "true"
            lattice[where] = _Steering(None, reverse)
        elif str(values.get("motion_model")).strip().lower() == "ackermann":
            inner = [w for w in sections if w[:-1] == where and "min_turning_r" in sections[w]]
            at = inner[0] if inner else where
            mppi[where] = _Steering(_length(at, sections[at], "min_turning_r", _MPPI, text), True)
    return hybrid or mppi or lattice or {(): _Steering(0.0, True)}


def _hybrid_steering(where: Where, values: dict[str, Any], text: str) -> _Steering:
    model = str(values.get("motion_model_for_search", "DUBIN")).strip().upper()
    if model not in ("DUBIN", "REEDS_SHEPP"):
        cause = f"must be DUBIN or REEDS_SHEPP, got {model!r}"
        raise documents.fault(text, (*where, "motion_model_for_search"), cause)
    radius = _length(where, values, "minimum_turning_radius", _SMAC, text)
    return _Steering(radius, model != "DUBIN")


def _length(where: Where, values: dict[str, Any], key: str, default: float, text: str) -> float:
    try:
        return _LENGTH.validate_python(values.get(key, default))
    except pydantic.ValidationError:
        cause = f"must be a length that is not negative, got {values[key]!r}"
        raise documents.fault(text, (*where, key), cause) from None
