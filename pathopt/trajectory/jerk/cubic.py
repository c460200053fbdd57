"""A motion whose jerk is constant between knots, and what it asks of each coordinate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pathopt.core.arrays import Blocks, Matrix, Vector
from pathopt.trajectory.curve import Piece


class State(NamedTuple):
    """Each is (d,)."""

    position: Vector
    velocity: Vector
    acceleration: Vector

    @classmethod
    def at_rest(cls, position: Vector) -> "State":
        return cls(position, np.zeros(len(position)), np.zeros(len(position)))

    @property
    def is_moving(self) -> bool:
        return bool(self.velocity.any() or self.acceleration.any())


class Cubic(NamedTuple):
    """Piece i is Σ powers[n, i]·tⁿ, for t from 0 to spans[i]."""

    spans: Vector
    powers: Blocks  # (4, pieces, d)

    @classmethod
    def joined(cls, parts: Sequence["Cubic"]) -> "Cubic":
        spans, powers = zip(*parts, strict=True)
        return cls(np.concatenate(spans), np.concatenate(powers, axis=1))

    @property
    def knots(self) -> Vector:
        return np.append(0, self.spans.cumsum())

    def at(self, times: Vector) -> Matrix:
        knots = self.knots
        i = knots[1:-1].searchsorted(times, side="right")
        (start, tangent, square, cube), t = self.powers[:, i], (times - knots[i])[:, None]
        return np.asarray(start + t * (tangent + t * (square + t * cube)))

    def slowed(self, factor: float) -> "Cubic":
        return Cubic(self.spans * factor, self.powers / factor ** np.arange(4)[:, None, None])

    def accelerations(self) -> Blocks:
        """(2, pieces, d): at the start and the end of each piece."""
        _, _, square, cube = self.powers
        return np.array([2 * square, 2 * square + 6 * cube * self.spans[:, None]])

    def peaks(self) -> Matrix:
        """(3, d): the greatest size of the velocity, the acceleration and the jerk."""
        (_, tangent, square, cube), spans = self.powers, self.spans[:, None]
        turns = np.divide(-square, 3 * cube, out=np.zeros_like(cube), where=cube != 0)
        t = np.array([0 * turns, turns.clip(0, spans), spans + 0 * turns])
        rates = tangent + t * (2 * square + 3 * t * cube), self.accelerations(), 6 * cube[None]
        return np.array([np.abs(rate).max(axis=(0, 1)) for rate in rates])

    def extent(self) -> tuple[Vector, Vector]:
        """Bounds on each coordinate, from the pieces' Bézier control points."""
        (start, tangent, square, cube), h = self.powers, self.spans[:, None]
        second, end = start + tangent * h / 3, start + h * (tangent + h * (square + h * cube))
        points = np.concatenate([start, second, second + (tangent + square * h) * h / 3, end])
        return points.min(axis=0), points.max(axis=0)

    def pieces(self) -> list[Piece]:
        return [Piece(*row) for row in zip(self.spans.tolist(), *self.powers, strict=True)]
