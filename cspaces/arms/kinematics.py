"""Forward kinematics, compiled for one robot.

The kernel is an ordinary loop over a table of axes. For each robot it is compiled with that table
as a constant and the loop written out, so that the zeros and ones of the robot's geometry fold
away. No source text is generated.
"""

import functools
import hashlib
import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from pathopt.core import lanes
from pathopt.core.arrays import SingleMatrix, layout
from pathopt.core.compile import inline, unrolled
from pathopt.core.lanes import SINGLE_WIDTH, Lanes
from pathopt.core.struct import Struct, virtual
from pathopt.cspaces.arms.vectors import (
    FRAMES,
    POINT,
    Frame,
    Point,
    load_frame,
    splat,
    step,
    store_frame,
)

ROOT = 0  # the frame of the root link; axis i moves frame i + 1

# A joint's frame at rest, in its parent frame. It turns about, or slides along, its own w.
AXIS = np.dtype(
    [
        ("parent", "i4"),
        ("slides", "i4"),
        ("u", POINT),
        ("v", POINT),
        ("w", POINT),
        ("origin", POINT),
    ]
)

# Taylor series in x², highest power first. Within ±π/2 they are exact to single precision.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(6)))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in reversed(range(7)))


class Kinematics(Struct):
    values: SingleMatrix  # (axes, 16): of the joints
    frames: Annotated[Any, layout(FRAMES)]

    def __init__(self, table: bytes) -> None:
        """``table`` is an array of :data:`AXIS`."""
        axes = len(table) // AXIS.itemsize
        self.override(_specialised(table))
        self.values = lanes.aligned((axes, SINGLE_WIDTH), np.float32)
        self.frames = lanes.aligned((axes + 1,), FRAMES)

    @virtual
    def update(self) -> None:
        """Work out the frames from the values."""
        raise NotImplementedError


@functools.cache
def _specialised(table: bytes) -> Callable[[Kinematics], None]:
    axes = np.frombuffer(table, AXIS)

    @unrolled
    def update(self: Kinematics) -> None:
        frames = self.frames
        root = Frame(splat(1, 0, 0), splat(0, 1, 0), splat(0, 0, 1), splat(0, 0, 0))
        store_frame(frames[ROOT], root)
        for i in range(len(axes)):
            axis, value = axes[i], lanes.load(self.values[i])
            rest = _compose(load_frame(frames[axis.parent]), axis)
            store_frame(frames[i + 1], _slid(rest, value) if axis.slides else _turned(rest, value))

    # The name keeps each robot's machine code in a cache file of its own.
    update.__qualname__ = f"update_{hashlib.sha256(table).hexdigest()[:32]}"
    return update


@inline
def _compose(frame: Frame, inner: Any) -> Frame:
    zero = splat(0, 0, 0)
    return Frame(
        _walk(zero, frame, inner.u),
        _walk(zero, frame, inner.v),
        _walk(zero, frame, inner.w),
        _walk(frame.origin, frame, inner.origin),
    )


@inline
def _walk(p: Point, frame: Frame, by: Any) -> Point:
    """Go along the frame's axes. These branches are decided when the robot is compiled."""
    p = step(p, frame.u, by.x) if by.x != 0 else p
    p = step(p, frame.v, by.y) if by.y != 0 else p
    return step(p, frame.w, by.z) if by.z != 0 else p


@inline
def _slid(frame: Frame, length: Lanes) -> Frame:
    return Frame(frame.u, frame.v, frame.w, step(frame.origin, frame.w, length))


@inline
def _turned(frame: Frame, angle: Lanes) -> Frame:
    (sine, cosine), zero = _sine_and_cosine(angle), splat(0, 0, 0)
    u = step(step(zero, frame.u, cosine), frame.v, sine)
    v = step(step(zero, frame.v, cosine), frame.u, sine * -1.0)
    return Frame(u, v, frame.w, frame.origin)


@inline
def _sine_and_cosine(angle: Lanes) -> tuple[Lanes, Lanes]:
    """By way of half the angle, which needs no case for each quadrant."""
    half = angle * 0.5 - lanes.rint(angle * (1 / math.tau)) * math.pi
    sine, cosine = _series(_SINE, half * half) * half, _series(_COSINE, half * half)
    return sine * cosine * 2.0, sine * sine * -2.0 + 1.0


@inline
def _series(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    total = lanes.splat(np.float32(coefficients[0]))
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total
