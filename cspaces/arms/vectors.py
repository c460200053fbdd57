"""Points and frames in three dimensions, for one configuration or for sixteen at once.

In registers they are named tuples, of numbers or of lanes. In memory they are records with the
same fields. Where lanes and numbers meet in a function, the lanes come first.
"""

from typing import Any, NamedTuple

import numpy as np

from pathopt.core.arrays import Floats
from pathopt.core.jit import inline, lanes
from pathopt.core.jit.lanes import SINGLE_WIDTH, Lanes

ALL_LANES = (1 << SINGLE_WIDTH) - 1


class Point(NamedTuple):
    x: Any
    y: Any
    z: Any


class Axes(NamedTuple):
    """A frame: its x, y and z axes, and its origin."""

    u: Point
    v: Point
    w: Point
    origin: Point


POINT = np.dtype([(axis, "f4") for axis in Point._fields])
DOUBLE_POINT = np.dtype([(axis, "f8") for axis in Point._fields])
POINTS = np.dtype([(axis, "f4", SINGLE_WIDTH) for axis in Point._fields])
FRAME = np.dtype([(part, DOUBLE_POINT) for part in Axes._fields])
FRAMES = np.dtype([(part, POINTS) for part in Axes._fields])


def records(points: Floats, kind: np.dtype[Any] = POINT) -> Any:
    """(…, 3) numbers as (…) records."""
    return np.array(points, kind["x"], order="C").view(kind)[..., 0]


def numbers(points: Any) -> Floats:
    """(…) records of points as (…, 3) numbers; or of frames, as (…, 4, 3)."""
    if points.dtype == FRAME:
        return np.array(points)[..., None].view(np.float64).reshape(*points.shape, 4, 3)
    return np.asarray(np.array(points)[..., None].view(points.dtype["x"]), np.float64)


def matrix(frame: Any) -> Floats:
    """A `FRAME` record as a 4×4 matrix."""
    return np.vstack([numbers(frame).T, (0, 0, 0, 1)])


def frame_records(poses: Floats) -> Any:
    """(n, 4, 4) matrices as (n,) `FRAME` records."""
    return np.array(poses[:, :3].mT, np.float64, order="C").reshape(-1, 12).view(FRAME)[:, 0]


@inline
def splat(p: Any) -> Point:
    x, y, z = np.float32(p.x), np.float32(p.y), np.float32(p.z)
    return Point(lanes.splat(x), lanes.splat(y), lanes.splat(z))


@inline
def load(points: Any) -> Point:
    return Point(lanes.load(points.x), lanes.load(points.y), lanes.load(points.z))


@inline
def store(points: Any, p: Point) -> None:
    lanes.store(points.x, p.x)
    lanes.store(points.y, p.y)
    lanes.store(points.z, p.z)


@inline
def load_frame(frames: Any) -> Axes:
    return Axes(load(frames.u), load(frames.v), load(frames.w), load(frames.origin))


@inline
def double(p: Any) -> Point:
    return Point(np.float64(p.x), np.float64(p.y), np.float64(p.z))


@inline
def write(record: Any, p: Any) -> None:
    record.x, record.y, record.z = p.x, p.y, p.z


@inline
def write_frame(record: Any, frame: Any) -> None:
    write(record.u, frame.u)
    write(record.v, frame.v)
    write(record.w, frame.w)
    write(record.origin, frame.origin)


@inline
def in_lane(points: Any, lane: int) -> Point:
    """One of sixteen stored points."""
    return double(Point(points.x[lane], points.y[lane], points.z[lane]))


@inline
def frame_in_lane(frames: Any, lane: int) -> Axes:
    u, v, w = in_lane(frames.u, lane), in_lane(frames.v, lane), in_lane(frames.w, lane)
    return Axes(u, v, w, in_lane(frames.origin, lane))


@inline
def dot(a: Any, b: Any) -> Any:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Any, b: Any) -> Point:
    return Point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def minus(a: Any, b: Any) -> Point:
    return Point(a.x - b.x, a.y - b.y, a.z - b.z)


@inline
def scaled(a: Any, factor: Any) -> Point:
    return Point(a.x * factor, a.y * factor, a.z * factor)


@inline
def squared_distance(a: Any, b: Any) -> Any:
    offset = minus(a, b)
    return dot(offset, offset)


@inline
def step(start: Any, direction: Any, length: Any) -> Point:
    return Point(
        start.x + direction.x * length,
        start.y + direction.y * length,
        start.z + direction.z * length,
    )


@inline
def midpoint(a: Any, b: Any) -> Point:
    return step(a, minus(b, a), 0.5)


@inline
def place(frame: Any, p: Any) -> Point:
    """A point that is given in this frame."""
    return step(step(step(frame.origin, frame.u, p.x), frame.v, p.y), frame.w, p.z)


@inline
def turn(frame: Any, d: Any) -> Point:
    """A direction that is given in this frame."""
    return step(step(scaled(frame.u, d.x), frame.v, d.y), frame.w, d.z)


@inline
def along_axes(d: Any, frame: Any) -> Point:
    """A direction's coordinates in a frame."""
    return Point(dot(d, frame.u), dot(d, frame.v), dot(d, frame.w))


@inline
def seen_from(p: Any, frame: Any) -> Point:
    """A point's coordinates in a frame."""
    return along_axes(minus(p, frame.origin), frame)


@inline
def composed(outer: Any, inner: Any) -> Axes:
    """A frame that is given in another."""
    u, v, w = turn(outer, inner.u), turn(outer, inner.v), turn(outer, inner.w)
    return Axes(u, v, w, place(outer, inner.origin))


@inline
def squared_chord(a: Any, b: Any) -> Any:
    """(2·sin(θ/2))², for the angle θ of the rotation between two frames."""
    return (
        squared_distance(a.u, b.u) + squared_distance(a.v, b.v) + squared_distance(a.w, b.w)
    ) * 0.5


@inline
def relative(frame: Any, to: Any) -> Axes:
    """A frame's coordinates in another."""
    u, v, w = along_axes(frame.u, to), along_axes(frame.v, to), along_axes(frame.w, to)
    return Axes(u, v, w, seen_from(frame.origin, to))


@inline
def beyond(p: Point, box: Any) -> Point:
    """The vector to each of sixteen points from the nearest point of a box."""
    low, high = box.low, box.high
    x, y = _beyond(p.x, low.x, high.x), _beyond(p.y, low.y, high.y)
    return Point(x, y, _beyond(p.z, low.z, high.z))


@inline
def clamped(p: Any, box: Any) -> Point:
    """The point of a box that is nearest to one point."""
    low, high = box.low, box.high
    x, y = min(max(p.x, low.x), high.x), min(max(p.y, low.y), high.y)
    return Point(x, y, min(max(p.z, low.z), high.z))


@inline
def _beyond(x: Lanes, low: Lanes | float, high: Lanes | float) -> Lanes:
    return x - lanes.minimum(lanes.maximum(x, low), high)
