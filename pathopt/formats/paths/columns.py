"""Choosing which of a file's columns are a path's coordinates.

Column names decide where they can, and the space's dimension helps. A column of numbers is left
out only if it is named like a label, or if others are named as the coordinates. It is then listed.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError

_DEGREES = ("deg", "degs", "degree", "degrees", "°")
CONVERTED_UNITS = {**dict.fromkeys(_DEGREES, math.pi / 180), "mm": 1e-3, "cm": 1e-2}
UNITS = {*CONVERTED_UNITS, "rad", "radians", "m", "km", "px", "s", "ms", "m/s", "rad/s", "-", ""}

_AXES = ("x", "y", "z")
_AXIS = re.compile(r"(?:(?:.* )?(?:p|pos|position|point|translation) ?)?([xyz])(?: pos| position)?")
_LABEL = re.compile(
    r"|id|idx|index|no|nr|name|label|point|step|time|timestamp|stamp|seq|waypoint|unnamed 0"
    r"|.* (velocity|acceleration|vel|acc|effort|torque|force)"
)
_MAYBE_LABEL = ("i", "n", "t")  # a row's number or time, unless the coordinates are i, j, k
_HEADING = "heading"
_YAW = re.compile(r"(.* )?(yaw|theta|θ|heading|psi|phi|angle|orientation|rotation|th|rz)")
_FILLERS = {"joint", "pos", "position", "angle"}
_HELD_TOLERANCE = 1e-3


class Column(NamedTuple):
    """One column of a file, with what is needed to choose it or to explain why it is unusable."""

    name: str
    values: Vector
    line: int | None = None  # of its first value
    is_text: bool = False
    fault: str | None = None  # why it cannot be a coordinate
    comma: str | None = None  # the first of its numbers that has a decimal comma
    has_point: bool = False
    optional: bool = False  # it is a coordinate only if the space needs one more
    is_joint: bool = False  # its name is a joint's, so its place says nothing


class SelectedColumns(NamedTuple):
    """An (n, d) path, and the names of the columns of numbers that are not in it."""

    path: Matrix
    left_out: list[str]


@dataclass(frozen=True)
class ColumnRequest:
    """What is known about the coordinates before the file is read.

    Attributes:
        names: the columns to take, in order, by name or by index from 0.
        names_required: if False, a file that has none of the names is read in order.
        held: for an arm, the values of its fixed joints. An arm's columns are converted to SI.
        are_poses: whether the coordinates are x, y and yaw. Degrees are converted to radians.
    """

    names: Sequence[str | int] = ()
    dimension: int | None = None
    names_required: bool = False
    held: Mapping[str, float] | None = None
    are_poses: bool = False

    def is_named_by(self, header: Sequence[str]) -> bool:
        """Does this row name the coordinates?"""
        wanted = [name for name in self.names if isinstance(name, str)]
        has_all = bool(wanted) and all(_matches(name, header) for name in wanted)
        has_units = self.held is not None and sum(_scale(name) != 1 for name in header) > 1
        return has_all or has_units or bool(_axes(header))


def select(columns: Sequence[Column], request: ColumnRequest) -> SelectedColumns:
    header = [column.name for column in columns]
    places = _by_name(columns, request) or _pose(header, request)
    places = places or _by_elimination(columns, request)
    _require_numbers([columns[i] for i in places])
    _require_held(columns, places, request.held or {})
    scales = [_scale(header[i]) if request.held is not None else 1.0 for i in places]
    if request.are_poses:
        scales[-1] = _scale(header[places[-1]])
    path = np.column_stack([columns[i].values for i in places]) * scales
    rest = (i for i, column in enumerate(columns) if i not in places and not column.is_text)
    return SelectedColumns(path, [header[i] or f"column {i}" for i in rest])


def _by_name(columns: Sequence[Column], request: ColumnRequest) -> list[int]:
    """Return the indices of the requested columns, or none if the file uses other names."""
    header = [column.name for column in columns]
    found = [_places(name, header) for name in request.names]
    names_joints = columns[0].is_joint or any(_matches(name, header) for name in request.held or ())
    if not (request.names_required or names_joints or any(found)):
        return []
    for name, places in zip(request.names, found, strict=True):
        if len(places) != 1:
            known = ", ".join(filter(None, header)) or f"only columns 0 to {len(header) - 1}"
            advice = "; --joints says which joints a path moves" if request.held is not None else ""
            raise PathoptError(f"the file must name {name!r} once, but has {known}{advice}")
    if len({place for (place,) in found}) < len(found):
        raise PathoptError(f"the columns {list(request.names)} name one column twice")
    if request.dimension not in (None, len(found)) and found:
        dimension = request.dimension
        raise PathoptError(f"the space has {dimension} coordinates, so name as many columns")
    return [place for (place,) in found]


def _pose(header: list[str], request: ColumnRequest) -> list[int]:
    """Return the indices of x, y and yaw, if they are wanted and named. A z is never the yaw."""
    axes = _axes(header) if request.are_poses else []
    yaws = [i for i, name in enumerate(header) if _YAW.fullmatch(" ".join(_words(name)))]
    if axes and len(yaws) == 1:
        return [*axes[:2], *yaws]
    if len(axes) == 3:
        raise PathoptError(
            f"a vehicle's path needs x, y and one yaw, but this has {', '.join(header)}; "
            "say which to take with --columns, or columns= in Python"
        )
    return []


def _places(name: str | int, header: list[str]) -> list[int]:
    if isinstance(name, str):
        return _matches(name, header) or _mentions(name, header)
    if not 0 <= name < len(header):
        raise PathoptError(f"there is no column {name}; they are 0 to {len(header) - 1}")
    return [name]


def _matches(name: str, header: Sequence[str]) -> list[int]:
    """Return the columns with this name, or else those with an unambiguous variant of it."""
    words = _words(name)
    core = [word for word in words if word not in _FILLERS]

    def has_core(other: str) -> bool:
        """Match variants such as `elbow`, `elbow_pos` and `ur5/elbow_joint`."""
        shorter, longer = sorted((core, [w for w in _words(other) if w not in _FILLERS]), key=len)
        return any(map(str.isalpha, "".join(shorter))) and longer[-len(shorter) :] == shorter

    for test in (
        lambda other: other == name,
        lambda other: "".join(_words(other)) == "".join(words),
        has_core,
    ):
        if places := [i for i, other in enumerate(header) if other and test(other)]:
            return places
    return []


def _mentions(name: str, header: Sequence[str]) -> list[int]:
    """Return the columns whose names contain this one, as `elbow_cmd` contains `elbow_joint`."""
    core = " ".join(word for word in _words(name) if word not in _FILLERS)
    texts = [" ".join(_words(other)) for other in header] if re.search("[a-z]{3}", core) else []
    return [i for i, t in enumerate(texts) if f" {core} " in f" {t} " and not _LABEL.fullmatch(t)]


def _by_elimination(columns: Sequence[Column], request: ColumnRequest) -> list[int]:
    """Drop more and more label-like columns until the rest match the space's dimension."""
    names = [" ".join(_words(column.name)) for column in columns]
    axes = _axes([column.name for column in columns])
    if columns[0].is_joint and request.dimension in (None, len(columns)):
        return list(range(len(columns)))
    has_header = any(column.name for column in columns)
    rest = [i for i, column in enumerate(columns) if i not in axes and not column.is_text]
    rest = [i for i in rest if not (has_header and _LABEL.fullmatch(names[i]))]
    optional = [i for i in (*axes, *rest) if columns[i].optional or names[i] == _HEADING]
    usual = [i for i in (*axes, *rest) if i not in optional]
    surely = [i for i in usual if names[i] not in _MAYBE_LABEL]
    readings = [surely, usual] if axes else [usual, surely]
    dimension = request.dimension or len(request.names) or len(readings[0])
    if request.held is None:
        readings.append(axes[:dimension])
    readings.append([i for i in (*axes, *rest) if i in surely or i in optional])
    for reading in readings:
        if reading and len(reading) == dimension:
            return _in_axis_order(reading, names)
    raise _no_reading(columns, readings[0], dimension)


def _in_axis_order(places: list[int], names: list[str]) -> list[int]:
    """Sort columns whose names differ only by x, y or z, such as `world y` and `world x`."""
    stems = {re.sub(r"\b[xyz]\b", "x", names[i]) for i in places}
    return sorted(places, key=names.__getitem__) if len(stems) == 1 else places


def _no_reading(columns: Sequence[Column], places: list[int], dimension: int) -> PathoptError:
    line = f"line {columns[0].line}: " if columns[0].line else ""
    if len(places) < dimension or not places:
        _require_numbers([columns[i] for i in places])
    names = [columns[i].name or str(i) for i in places]
    keys = [n if len(n.split()) == 1 else str(i) for i, n in zip(places, names, strict=True)]
    such_as = f", as in --columns {','.join(keys[:dimension])}" if len(places) > dimension else ""
    return PathoptError(
        f"{line}has {len(places)} columns of coordinates ({', '.join(names)}), but the space has "
        f"{dimension or 'some'}; say which to take with --columns, or columns= in Python{such_as}"
    )


def _axes(header: Sequence[str]) -> list[int]:
    """Return the indices of x, y and any z; or none, unless x and y each occur once."""
    found = [_AXIS.fullmatch(" ".join(_words(name))) for name in header]
    places = [[i for i, match in enumerate(found) if match and match[1] == axis] for axis in _AXES]
    counts = [len(some) for some in places]
    return [place for some in places for place in some] if counts in ([1, 1, 0], [1, 1, 1]) else []


def _words(name: str) -> list[str]:
    """Split a column's name into lower-case words, without its unit."""
    words = _all_words(re.sub(r"(?<=\S)\s*[(\[]\D*[)\]]\s*$", "", name))
    return words[:-1] if len(words) > 1 and words[-1] in UNITS else words


def _all_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _scale(name: str) -> float:
    """The factor that converts a column to SI, by the unit that ends its name."""
    words = _all_words(name)
    return CONVERTED_UNITS.get(words[-1], 1.0) if len(words) > 1 else 1.0


def _require_numbers(columns: Sequence[Column]) -> None:
    for column in columns:
        if column.fault:
            raise PathoptError(column.fault)
    comma = next((column.comma for column in columns if column.comma), None)
    if comma and any(column.has_point for column in columns):  # so it may well mark thousands
        raise PathoptError(
            f"{comma} has a comma, but other numbers have a point; use one decimal mark, and none "
            "for thousands"
        )


def _require_held(columns: Sequence[Column], taken: list[int], held: Mapping[str, float]) -> None:
    """Refuse a path that moves a held joint, since it would be checked in the wrong place."""
    for joint, value in held.items():
        for i in {*_matches(joint, [column.name for column in columns])} - {*taken}:
            values = columns[i].values * _scale(columns[i].name)
            for other in values[np.abs(values - value) > _HELD_TOLERANCE][:1]:
                raise PathoptError(
                    f"the path has {joint!r} at {other:g}, but that joint is held at {value:g}; "
                    f"add it to --joints, or give --hold {joint}={other:g}"
                )
